"""The match log's lines, their running digest, and which of them a majority agrees on."""

import hashlib
from collections import deque
from collections.abc import Iterable, Iterator

import msgspec

from gameod.game import Outcome
from gameod.protocol.events import Member
from gameod.protocol.log_lines import log_line
from gameod.protocol.mirror_mirror import ClusterView, Digest
from gameod.server.cluster.line_history import Line, LineHistory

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
        """`lines` and their `details` are the newest, up to number `count`, as in a `Snapshot`."""
        self.room, self._match = room, match
        self.count = count
        kept = [Line(*line, given) for line, given in zip(lines, details, strict=False)]
        self.confirmed = count - len(kept)
        self.history = LineHistory(first=self.confirmed + 1)
        for line in kept:
            self.history.append(line)
        self.digest = Digest(match, count, kept[-1].digest if kept else b"")
        self._agreed: dict[Member, int] = {}
        self.differing: dict[Member, Digest] = {}

    def add(self, outcome: Outcome) -> bytes:
        fields = log_line(outcome, room=self.room, match=self._match, seq=self.count + 1)
        line = msgspec.json.encode(fields)
        digest = hashlib.sha256(self.digest.digest + line).digest()[:16]
        self.history.append(Line(line, digest, msgspec.json.encode(dict(outcome.details))))
        self.history.trim(needed_after=self.confirmed - KEPT_CONFIRMED)
        self.count += 1
        self.digest = Digest(self._match, self.count, digest)
        return line

    def compare(self, member: Member, reports: deque[Digest]) -> bool:
        """Take the reports that this mirror has caught up with. True on the first mismatch."""
        agreed = member not in self.differing
        while reports and reports[0].count <= self.count:
            report = reports.popleft()
            if report.match != self._match or report.count < self.history.first:
                continue
            if self.history[report.count].digest == report.digest:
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
            yield self.confirmed, self.history[self.confirmed].text
