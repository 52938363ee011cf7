"""Copies to this mirror's disk whatever the others' have that it lacks, for as long as it runs."""

from collections.abc import Callable, Iterator

from gameod.protocol.events import Member
from gameod.protocol.store import Changed, ListChanges, Peek, Record
from gameod.server.disk import BeginVoting, Compare, Merge, is_room
from gameod.server.store.replicas import Replicas
from gameod.server.store.tasks import Steps, Unavailable, answer_of

ROUND_SECONDS = 2.0
"""A record that a room is still writing has moved on after so long, and needs no copy."""
PAGE_SECONDS = 0.02
"""Between two pages, once the disk votes and there is no hurry."""
RETRY_SECONDS = 0.1
MAX_BEHIND = 256
"""Records that wait a round. With more, the disk has surely missed them."""
COPIED_AT_ONCE = 32


class CatchUp:
    """An empty disk votes once it has copied from one of every majority that it was part of.

    Disks that are all new wait for every mirror, since one that is absent may have the saves.
    """

    def __init__(self, replicas: Replicas, log: Callable[[str], None]) -> None:
        self._replicas, self._log = replicas, log
        self._read_up_to: dict[Member, int] = {}
        self._behind: dict[Member, list[Record]] = {}
        self._copied: set[str] = set()
        """The mirrors whose every record this disk has had since it was opened."""
        self._has_copies = False

    def run(self) -> Steps[None]:
        replicas = self._replicas
        while True:
            for member in replicas.others:
                try:
                    yield from self._follow(member)
                except Unavailable:
                    continue
            for member in self._read_up_to.keys() - replicas.others.keys():
                del self._read_up_to[member]
                self._behind.pop(member, None)
            if not replicas.votes and self._may_vote():
                yield from self._begin_voting()
            yield ROUND_SECONDS if replicas.votes else RETRY_SECONDS

    def _may_vote(self) -> bool:
        size, others = self._replicas.size, self._replicas.others
        copied = [status for member, status in others.items() if member.name in self._copied]
        if len(copied) == size - 1:
            return True
        return sum(status.votes for status in copied) >= size - size // 2

    def _begin_voting(self) -> Steps[None]:
        try:
            yield from answer_of(self._replicas.disk.submit(BeginVoting()))
        except Unavailable:
            return
        self._replicas.votes = True
        if self._has_copies:
            self._log("this mirror's disk was empty, and has caught up with the others")

    def _follow(self, member: Member) -> Steps[None]:
        replicas = self._replicas
        yield from self._copy(member, self._behind.get(member, []))
        behind = self._behind[member] = []
        while True:
            request = ListChanges(self._read_up_to.get(member, 0))
            page: Changed = yield from answer_of(replicas.ask(member.name, request))
            behind += yield from self._newer(page.records)
            if not replicas.votes or len(behind) > MAX_BEHIND:
                yield from self._copy(member, behind)
                behind.clear()
            self._read_up_to[member] = page.last
            if not page.more:
                break
            yield PAGE_SECONDS if replicas.votes else 0
        self._copied.add(member.name)

    def _newer(self, records: list[Record]) -> Steps[list[Record]]:
        if not records:
            return []
        newer: list[Record] = yield from answer_of(self._replicas.disk.submit(Compare(records)))
        return newer

    def _copy(self, member: Member, listed: list[Record]) -> Steps[None]:
        replicas = self._replicas
        newer = yield from self._newer(listed)
        for some in _batches(newer):
            asked = [replicas.ask(member.name, Peek(each.key, any_disk=True)) for each in some]
            records = []
            for each, future in zip(some, asked, strict=True):
                while not future.done():
                    yield 0
                records.append(_copy_of(each, future.result()))
            yield from answer_of(replicas.disk.submit(Merge(records)))
            self._has_copies = True


def _batches(records: list[Record]) -> Iterator[list[Record]]:
    """A room goes alone: several large ones would be more than a link may hold."""
    profiles = [record for record in records if not is_room(record.key)]
    yield from ([record] for record in records if is_room(record.key))
    for start in range(0, len(profiles), COPIED_AT_ONCE):
        yield profiles[start : start + COPIED_AT_ONCE]


def _copy_of(listed: Record, reply: object) -> Record:
    """Of a damaged record only the promise is taken. Another disk of its majority has the rest."""
    if isinstance(reply, Record):
        return reply
    if getattr(reply, "damaged", False):
        return Record(listed.key, listed.promised)
    raise Unavailable("a record could not be copied")
