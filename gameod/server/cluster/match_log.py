"""The match log's lines, their running digest, and which of them a majority agrees on."""

import hashlib
from collections import deque
from collections.abc import Iterable, Iterator

import msgspec

from gameod.game import Outcome
from gameod.protocol.events import Member
from gameod.protocol.log_lines import log_line
from gameod.protocol.mirror_mirror import ClusterView, Digest

HISTORY_BYTES = 512 << 10
"""How much of the log is kept for mirrors that join."""
KEPT_CONFIRMED = 64
"""Lines that stay however large they are, to compare with a peer whose report is behind."""


class MatchLog:
    """A line is written out only once it is `confirmed`, so a wrong mirror logs nothing."""

    def __init__(
        self,
        room: str,
        match: str,
        count: int,
        lines: list[tuple[bytes, bytes]],
        details: Iterable[bytes] = (),
    ) -> None:
        self.room, self._match = room, match
        self.count = count
        self.lines = deque(lines)
        """The newest lines, up to number `count`, each with the digest of the log so far."""
        self.details = deque(details)
        """For each of `lines`, the details that players were given, as JSON."""
        self._bytes = sum(len(line) for line, _ in lines)
        self.confirmed = count - len(lines)
        self._agreed: dict[Member, int] = {}
        self.differing: dict[Member, Digest] = {}

    @property
    def digest(self) -> Digest:
        return Digest(self._match, self.count, self.lines[-1][1] if self.lines else b"")

    def add(self, outcome: Outcome) -> bytes:
        fields = log_line(outcome, room=self.room, match=self._match, seq=self.count + 1)
        line = msgspec.json.encode(fields)
        self.details.append(msgspec.json.encode(dict(outcome.details)))
        self.lines.append((line, hashlib.sha256(self.digest.digest + line).digest()[:16]))
        self.count += 1
        self._bytes += len(line)
        least = self.count - self.confirmed + KEPT_CONFIRMED
        while self._bytes > HISTORY_BYTES and len(self.lines) > least:
            self._bytes -= len(self.lines.popleft()[0])
            self.details.popleft()
        return line

    def compare(self, member: Member, reports: deque[Digest]) -> bool:
        """Take the reports that this mirror has caught up with. True on the first mismatch."""
        agreed = member not in self.differing
        while reports and reports[0].count <= self.count:
            report = reports.popleft()
            back = self.count - report.count
            if report.match != self._match or back >= len(self.lines):
                continue
            if self.lines[-1 - back][1] == report.digest:
                self._agreed[member] = report.count
            else:
                self.differing[member] = report
        return agreed and member in self.differing

    def keep_only(self, members: tuple[Member, ...]) -> None:
        self._agreed = {m: count for m, count in self._agreed.items() if m in members}
        self.differing = {m: report for m, report in self.differing.items() if m in members}

    def confirm(self, view: ClusterView, me: Member) -> Iterator[tuple[int, bytes]]:
        """The lines, with their numbers, that a quorum has newly agreed on."""
        while self.confirmed < self.count:
            agreeing = {member for member, n in self._agreed.items() if n > self.confirmed}
            if not view.is_quorum(agreeing | {me}):
                break
            self.confirmed += 1
            yield self.confirmed, self.lines[self.confirmed - self.count - 1][0]
