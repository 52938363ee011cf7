"""Agreement on the next view: one round of Paxos among the members of the last.

At most one decision is made, since any two quorums share a member, and a proposer adopts the
latest decision that one of its voters has accepted.

No cut falls before a settled tick. A mirror settles only what a quorum holds (`Match.settleable`),
a promise freezes the logs that may be cut, and each is cut at the furthest that a quorum reports.
"""

import math
from collections.abc import Callable, Iterable, Mapping

from attrs import Factory, define

from gameod.net.message import Malformed
from gameod.protocol.events import Member, Range
from gameod.protocol.mirror_mirror import (
    Accept,
    Accepted,
    Ballot,
    ClusterView,
    Decision,
    EarlyPromise,
    Prepare,
    Promise,
    Vote,
)
from gameod.server.cluster.early_ballot import EarlyBallot
from gameod.server.events.event_log import EventLog

MAX_FORMER = 32
"""Cut members that a view lists. One that was cut longer ago has long since restarted."""


@define
class _Proposal:
    """This member's own ballot, and the answers to it so far."""

    prepare: Prepare
    joiners: list[Member]
    earlier: tuple[Ballot, Decision] | None
    promises: dict[Member, Promise] = Factory(dict)
    decision: Decision | None = None
    accepted: set[Member] = Factory(set)


class ViewChange:
    """This member's part in choosing the view that follows `view`."""

    def __init__(
        self,
        me: Member,
        view: ClusterView,
        event_logs: Mapping[Member, EventLog],
        send: Callable[[Member, Vote], None],
    ) -> None:
        self._me, self._view = me, view
        self._event_logs, self._send_to_peer = event_logs, send
        self.promised: Ballot | None = None
        self.frozen: set[Member] = set()
        """Whose logs may not grow. No ballot unfreezes one, since an earlier may yet be decided."""
        self.decided: Decision | None = None
        self.attempts = 0
        """Ballots that this member has proposed."""
        self.active_at = -math.inf
        """When a ballot last made progress here."""
        self.early = EarlyBallot(view)
        self._accepted: tuple[Ballot, Decision] | None = None
        self._proposal: _Proposal | None = None
        self._awaited_since: dict[Member, float] = {}

    def propose(self, keep: Iterable[Member], joiners: list[Member], tick: int, now: float) -> None:
        """`tick` numbers the ballot, so that it exceeds even those that were never heard here."""
        number = max(tick, self.promised.number + 1 if self.promised else 0)
        frontiers = [self._event_logs[member].frontier for member in self._view.members]
        ballot = Ballot(self._view.number, number, self._me)
        self.attempts += 1
        earlier = self._accepted
        prepare = Prepare(ballot, sorted(keep), frontiers, earlier[0] if earlier else None)
        self._proposal = _Proposal(prepare, joiners, earlier)
        self._broadcast(prepare, now)

    def promise_early(self, keep: Iterable[Member], now: float) -> None:
        """Unless it has promised already. `keep` is a quorum, with this member and without some."""
        if self.promised is None:
            self.promised, self.active_at = self.early.ballot, now
            self.frozen.update(set(self._view.members).difference(keep))
            self._broadcast(self.early.promise(sorted(keep), self._event_logs), now)

    def waited_for(self, member: Member, now: float) -> float:
        """How long this member's ballots have had a quorum, but not that one's promise."""
        return now - self._awaited_since.get(member, now)

    def is_held_up_by(self, member: Member) -> bool:
        """Whether the latest ballot is this member's own, and waits for that one."""
        proposal = self._proposal
        if self.promised == self.early.ballot:
            return member in self.early.kept_by(self._me)
        if not proposal or proposal.decision or self.promised != proposal.prepare.ballot:
            return False
        return member in proposal.prepare.keep and member in self._awaited_since

    def receive(self, sender: Member, vote: Vote, now: float) -> None:
        if vote.ballot.view != self._view.number or sender not in self._view.members:
            return
        proposal = self._proposal
        if isinstance(vote, Prepare | Accept):
            if self.promised is None or vote.ballot >= self.promised:
                self.promised, self.active_at = vote.ballot, now
                self._send(sender, self._answer(vote), now)
        elif isinstance(vote, EarlyPromise):
            self._count_early_promise(sender, vote, now)
        elif isinstance(vote, Accepted) and vote.ballot == self.early.ballot:
            self.early.accepted.add(sender)
            if self._accepted and self._accepted[0] == vote.ballot:
                self._decide_if_quorum(self.early.accepted, self._accepted[1])
        elif proposal and vote.ballot == proposal.prepare.ballot:
            self.active_at = now
            if isinstance(vote, Promise):
                self._count_promise(proposal, sender, vote, now)
            else:
                proposal.accepted.add(sender)
                self._decide_if_quorum(proposal.accepted, proposal.decision)

    def _decide_if_quorum(self, accepted: set[Member], decision: Decision | None) -> None:
        if self._view.is_quorum(accepted):
            self.decided = decision

    def _count_early_promise(self, voter: Member, vote: EarlyPromise, now: float) -> None:
        """The lowest name's promise is copied, as if it had proposed. Others' are only counted."""
        early = self.early
        early.add(voter, vote)
        if voter == self._view.members[0] and self._me in vote.keep:
            self.promise_early(vote.keep, now)
        keep = early.kept_by(self._me)
        if self.promised != early.ballot or self._accepted or set(keep) - early.promises.keys():
            return
        if ranges := early.ranges(keep):
            self._accepted, self.active_at = (early.ballot, self._decision(keep, ranges)), now
            self._broadcast(Accepted(early.ballot), now)
        else:
            self.active_at = -math.inf  # so that an ordinary ballot begins at once

    def _answer(self, vote: Prepare | Accept) -> Vote:
        if isinstance(vote, Accept):
            self._accepted = vote.ballot, vote.decision
            return Accepted(vote.ballot)
        members = self._view.members
        if len(vote.frontiers) != len(members):
            raise Malformed("a ballot does not fit its view")
        self.frozen.update(set(members).difference(vote.keep))
        if self._accepted or vote.accepted:  # an earlier decision stands, so no events are needed
            mine = self._accepted
            news = mine and (vote.accepted is None or mine[0] > vote.accepted)
            return Promise(vote.ballot, [Range(0, 0)] * len(members), mine if news else None)
        event_logs = (self._event_logs[member] for member in members)
        ranges = [
            log.between(min(theirs, log.frontier), log.frontier)
            for log, theirs in zip(event_logs, vote.frontiers, strict=True)
        ]
        return Promise(vote.ballot, ranges, accepted=None)

    def _count_promise(self, proposal: _Proposal, voter: Member, vote: Promise, now: float) -> None:
        if len(vote.ranges) != len(self._view.members):
            raise Malformed("a promise does not fit its view")
        promises = proposal.promises
        promises[voter] = vote
        self._awaited_since.pop(voter, None)
        voters = set(promises)
        if proposal.decision or not self._view.is_quorum(voters):
            return
        reported = proposal.earlier, *(promise.accepted for promise in promises.values())
        if earlier := [accepted for accepted in reported if accepted]:
            proposal.decision = max(earlier, key=lambda accepted: accepted[0])[1]
        elif voters.issuperset(proposal.prepare.keep):  # so it knows what each survivor lacks
            proposal.decision = self._draft(proposal)
        else:
            for member in set(proposal.prepare.keep) - voters:
                self._awaited_since.setdefault(member, now)
            return
        self._broadcast(Accept(vote.ballot, proposal.decision), now)

    def _draft(self, proposal: _Proposal) -> Decision:
        """Two ranges of each log take every voter from its own frontier to the furthest."""
        view, prepare = self._view, proposal.prepare
        ranges: list[tuple[Member, Range]] = []
        for index, member in enumerate(view.members):
            reports = [promise.ranges[index] for promise in proposal.promises.values()]
            mine = prepare.frontiers[index]
            least = min(mine, *(report.hi for report in reports))
            ranges.append((member, self._event_logs[member].between(least, mine)))
            ranges.append((member, max(reports, key=lambda report: report.hi)))
        return self._decision([*prepare.keep, *proposal.joiners], ranges)

    def _decision(self, chosen: list[Member], ranges: list[tuple[Member, Range]]) -> Decision:
        view, members = self._view, tuple(sorted(chosen))
        at = max(view.at, *(piece.hi for _, piece in ranges)) + 1
        former = (*view.former, *(m for m in view.members if m not in members))[-MAX_FORMER:]
        return Decision(ClusterView(view.match, view.number + 1, at, members, former), ranges)

    def _broadcast(self, vote: Vote, now: float) -> None:
        self.receive(self._me, vote, now)
        for member in self._view.members:
            if member != self._me:
                self._send_to_peer(member, vote)

    def _send(self, member: Member, vote: Vote, now: float) -> None:
        if member == self._me:
            self.receive(member, vote, now)
        else:
            self._send_to_peer(member, vote)
