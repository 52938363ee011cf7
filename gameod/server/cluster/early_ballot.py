"""The ballot that comes before all others in a view. It has no proposer, which saves two trips.

When a mirror's process ends, every other sees its stream close at about the same time. Each then
promises this ballot unasked, and tells all the rest. One that has the same promise from every
member that it keeps drafts the decision from those alone, accepts it, and tells all the rest.

A member promises it at most once, and those who draft need a quorum of promises that agree on whom
to keep. Any two quorums share a member, so all drafts are the same. No ballot is lower, so none
can have been decided. To any later ballot it is like one that had a proposer.
"""

from collections.abc import Mapping

from gameod.net.message import Malformed
from gameod.protocol.events import Member, Range
from gameod.protocol.mirror_mirror import Ballot, ClusterView, EarlyPromise
from gameod.server.events.event_log import EventLog

TAIL_TICKS = 12
"""Of a lost mirror's events, in each promise: what the loss of a few datagrams may have kept from
another member. If one lacks more, an ordinary ballot must ask what."""


class EarlyBallot:
    """What one member has heard of it."""

    def __init__(self, view: ClusterView) -> None:
        self._view = view
        self.ballot = Ballot(view.number, -1, view.members[0])
        self.promises: dict[Member, EarlyPromise] = {}
        self.accepted: set[Member] = set()

    def promise(self, keep: list[Member], event_logs: Mapping[Member, EventLog]) -> EarlyPromise:
        ranges = []
        for member in self._view.members:
            log = event_logs[member]
            tail = 0 if member in keep else min(TAIL_TICKS, log.frontier - log.floor)
            ranges.append(log.between(log.frontier - tail, log.frontier))
        return EarlyPromise(self.ballot, keep, ranges)

    def add(self, voter: Member, promise: EarlyPromise) -> None:
        view, keep = self._view, set(promise.keep)
        fits = promise.ballot == self.ballot and len(promise.ranges) == len(view.members)
        if not (fits and voter in keep and keep < set(view.members) and view.is_quorum(keep)):
            raise Malformed("a promise does not fit its view")
        self.promises.setdefault(voter, promise)

    def kept_by(self, member: Member) -> list[Member]:
        """Empty unless it has promised."""
        return self.promises[member].keep if member in self.promises else []

    def ranges(self, keep: list[Member]) -> list[tuple[Member, Range]] | None:
        """For the decision, once all of `keep` have promised. None if this ballot can make none."""
        promises = [self.promises[voter] for voter in keep]
        if any(promise.keep != keep for promise in promises):
            return None
        ranges = []
        for index, member in enumerate(self._view.members):
            reports = [promise.ranges[index] for promise in promises]
            least = min(report.hi for report in reports)
            piece = Range(least, least) if member in keep else max(reports, key=_extent)
            if piece.lo > least:
                return None
            ranges.append((member, piece))
        return ranges


def _extent(piece: Range) -> tuple[int, int]:
    return piece.hi, -piece.lo
