"""The disks that hold the store: this mirror's own and, over links of their own, the others'."""

import itertools
from concurrent.futures import Future
from random import Random
from typing import Any

from attrs import Factory, define

from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.protocol.events import Member
from gameod.protocol.mirror_mirror import FromPeer, MirrorHello
from gameod.protocol.store import (
    Failed,
    ListChanges,
    Peek,
    Request,
    StoreReply,
    StoreRequest,
    StoreStatus,
)
from gameod.server.cluster.peers import Peer, Peers
from gameod.server.disk import Disk, needs_store
from gameod.server.room_context import RoomContext
from gameod.server.settings import ServerSettings

STORE_ROOM = ""
"""What the hello of such a link has for a room. No player can open a room of that name."""
MAX_UNANSWERED = 4096
"""Requests to one other mirror."""


def _answered(reply: Failed) -> Future[Any]:
    future: Future[Any] = Future()
    future.set_result(reply)
    return future


@define
class _Remote:
    """Another mirror's disk, for as long as one link lasts."""

    status: StoreStatus | None = None
    asked: dict[int, Future[Any]] = Factory(dict)
    serving: list[tuple[int, Future[Any]]] = Factory(list)


class Replicas:
    """Rooms drop their links when they begin anew, so the store cannot use those."""

    def __init__(
        self, endpoint: Endpoint, settings: ServerSettings, disk: Disk, random: Random
    ) -> None:
        self.disk, self.me = disk, settings.name
        self.votes = disk.votes or not needs_store(settings.game)
        """Whether this mirror's disk counts. An empty one may have forgotten its promises."""
        self.saving = False
        self._remotes: dict[Peer, _Remote] = {}
        self._numbers = itertools.count()
        context = RoomContext(endpoint, STORE_ROOM, wanted=False)  # the main room logs failures
        member = Member(settings.name, random.getrandbits(32))
        self._peers = Peers(context, settings, member, lambda *_: None, self._received)

    @property
    def others(self) -> dict[Member, StoreStatus]:
        """The other mirrors in reach."""
        remotes = self._remotes.items()
        return {peer.member: remote.status for peer, remote in remotes if remote.status}

    @property
    def names(self) -> list[str]:
        """Of the disks in reach."""
        return [self.me, *(member.name for member in self.others)]

    @property
    def size(self) -> int:
        """How many disks there are, in reach or not. A view may shrink, but this does not."""
        return max([self._own_size, *(status.size for status in self.others.values())])

    @property
    def _own_size(self) -> int:
        return 1 if self.disk.shared else max(self._peers.configured, 1 + len(self._peers.linked))

    @property
    def majority(self) -> int:
        return self.size // 2 + 1

    @property
    def busy(self) -> bool:
        """Whether another mirror awaits this one's disk."""
        return any(remote.serving for remote in self._remotes.values())

    def ask(self, name: str, request: Request) -> Future[Any]:
        if name == self.me:
            return self._ask_own(request)
        peer = self._peers.linked.get(name)
        remote = self._remotes.get(peer) if peer else None
        if not (peer and remote) or len(remote.asked) >= MAX_UNANSWERED:
            return _answered(Failed(f"mirror {name} is out of reach"))
        number = next(self._numbers)
        remote.asked[number] = Future()
        peer.link.send_message(StoreRequest(number, request))
        return remote.asked[number]

    def _ask_own(self, request: Request) -> Future[Any]:
        is_copying = isinstance(request, Peek) and request.any_disk
        if not (self.votes or is_copying or isinstance(request, ListChanges)):
            return _answered(Failed(f"the disk of mirror {self.me} is new, and has to catch up"))
        return self.disk.submit(request)

    def answer(self, connection: TlsConnection, hello: MirrorHello, now: float) -> None:
        self._peers.answer(connection, hello, now)

    def tick(self, now: float) -> None:
        if self.disk.shared:
            return
        self._peers.tick(now)
        for peer in [peer for peer in self._remotes if self._peers.of(peer.member) is not peer]:
            for asked in self._remotes.pop(peer).asked.values():
                self._resolve(asked, Failed(f"mirror {peer.member.name} is out of reach"))
        status = StoreStatus(self._own_size, self.votes, self.saving)
        for peer in self._peers.linked.values():
            peer.send_if_changed(status)
            self._send_replies(peer, self._remotes.setdefault(peer, _Remote()))

    def flush(self, now: float) -> None:
        self._peers.flush(now)

    def _send_replies(self, peer: Peer, remote: _Remote) -> None:
        serving, remote.serving = remote.serving, []
        for number, future in serving:
            if future.done():
                peer.link.send_message(StoreReply(number, future.result()))
            else:
                remote.serving.append((number, future))

    def _received(self, peer: Peer, message: FromPeer, now: float) -> None:
        remote = self._remotes.setdefault(peer, _Remote())
        if isinstance(message, StoreStatus):
            remote.status = message
        elif isinstance(message, StoreRequest):
            remote.serving.append((message.number, self._ask_own(message.request)))
        elif isinstance(message, StoreReply) and (asked := remote.asked.pop(message.number, None)):
            self._resolve(asked, message.reply)

    @staticmethod
    def _resolve(asked: Future[Any], reply: object) -> None:
        if not asked.cancelled():
            asked.set_result(reply)
