"""Judges the other mirrors: whom to found a match with, keep, admit, or start again for."""

import math

from gameod.game import TICK_RATE
from gameod.mirror.match import Match
from gameod.mirror.peers import Peer, Peers
from gameod.wire.events import Member
from gameod.wire.mirroring import View

STRAGGLER_SECONDS = 1.5
"""With a majority linked, how long the founder waits for the rest."""
BEHIND_SECONDS = 0.75
LAG_SECONDS = 2.0
"""A mirror whose events are `BEHIND_SECONDS` late, beyond the round trip, for this long is cut."""
STUCK_SECONDS = 3.0
"""How long a majority of the configured mirrors, none with a working match, waits to start anew."""


class _Since:
    """How long a condition has held."""

    def __init__(self) -> None:
        self._since = math.inf

    def __call__(self, holds: bool, now: float) -> float:
        self._since = min(self._since, now) if holds else math.inf
        return now - self._since


def _view(peer: Peer) -> View | None:
    return peer.standing.view if peer.standing else None


def _leaving(peer: Peer) -> bool:
    return bool(peer.standing and peer.standing.leaving)


class Membership:
    def __init__(self, peers: Peers) -> None:
        self._peers = peers
        self.alive: list[Peer] = []
        """In order of name."""
        self.members: list[Peer] = []
        """Those of them who are in this mirror's view."""
        self.working = False
        self._could_found, self._stuck, self._needs_change = _Since(), _Since(), _Since()

    def look(self, match: Match | None, now: float) -> None:
        self.alive = [peer for _, peer in sorted(self._peers.linked.items()) if peer.alive(now)]
        self.members = [
            peer
            for peer in self.alive
            if match and peer.member in match.view.members and peer.in_match(match.id)
        ]
        self.working = bool(
            match
            and match.view.is_quorum({match.me, *(peer.member for peer in self.members)})
            and (match.state or any(p.standing and p.standing.has_state for p in self.members))
        )

    def founders(self, now: float) -> tuple[Member, ...] | None:
        """Who should start a match now, if this mirror, which has none, is the one to say so."""
        me, configured = self._peers.me, self._peers.configured
        group = sorted([me, *self._newcomers([])])
        possible = 2 * len(group) > configured and group[0] == me and not self._any_working()
        waited = self._could_found(possible, now)
        return (
            tuple(group)
            if waited >= (STRAGGLER_SECONDS if len(group) < configured else 0)
            else None
        )

    def reason_to_restart(self, match: Match, now: float) -> str | None:
        mine = match.view
        for peer in self.alive:
            theirs = _view(peer)
            if theirs is None or peer.standing is None:
                continue
            if theirs.match != mine.match:
                ours = self.working, len(mine.members), mine.match
                if peer.standing.working and (True, len(theirs.members), theirs.match) > ours:
                    return f"mirror {peer.member.name} is in another match, which takes precedence"
            elif theirs.number > mine.number and match.me not in theirs.members:
                return "the others went on without this mirror"
        enough = 2 * (1 + len(self.alive)) > self._peers.configured
        stuck = self._stuck(enough and not self.working and not self._any_working(), now)
        if stuck > STUCK_SECONDS + 2 * self._round_trip():
            return "too many of the match's mirrors are gone for it to continue"
        return None

    def change(self, match: Match, leaving: bool, time: float, now: float) -> bool:
        """Propose a new view if one is needed and it is this mirror's turn; true if it did."""
        view, ballots = match.view, match.ballots
        sound = [peer for peer in self.members if not self._lags(peer, match, time, now)]
        staying = [peer for peer in sound if not _leaving(peer)]
        keep = {peer.member for peer in staying} | (set() if leaving else {match.me})
        joiners = [] if leaving else self._newcomers(staying)
        joiners = [new for new in joiners if new.name not in {member.name for member in keep}]
        needed = keep != set(view.members) or bool(joiners) or ballots.promised is not None
        voters = {match.me, *(peer.member for peer in sound)}
        waited = self._needs_change(needed and bool(keep) and view.is_quorum(voters), now)
        # Lower names go first, so that two proposers seldom undo each other's ballots.
        turn = (0.1 + 2 * self._round_trip()) * sum(member < match.me for member in keep)
        retry = 0.25 + 2 * max((peer.link.timeout for peer in self.members), default=0)
        if waited < (0 if leaving else turn) or now - ballots.active_at < retry + turn:
            return False
        ballots.propose(keep, joiners, int(time * TICK_RATE), now)
        return True

    def _lags(self, peer: Peer, match: Match, time: float, now: float) -> bool:
        age = time - match.streams[peer.member].frontier / TICK_RATE
        link = peer.link
        allowed = BEHIND_SECONDS + link.timing.least_rtt * (1 + 8 * link.pacer.loss)
        if age < allowed or peer.member in match.ballots.frozen or now - link.acked_at > 1:
            peer.behind_since = math.inf
        else:
            peer.behind_since = min(peer.behind_since, now)
        return match.settings.cut_slow_mirrors and now - peer.behind_since > LAG_SECONDS

    def _newcomers(self, members: list[Peer]) -> list[Member]:
        """Mirrors without a match that are linked both ways to these members and to each other."""
        group = list(members)
        for peer in self.alive:
            if _view(peer) is None and not _leaving(peer) and peer not in self.members:  # noqa: SIM102
                if self._hears(peer, self._peers.me) and all(
                    self._hears(peer, other.member) and self._hears(other, peer.member)
                    for other in group
                ):
                    group.append(peer)
        return [peer.member for peer in group[len(members) :]]

    @staticmethod
    def _hears(peer: Peer, member: Member) -> bool:
        return peer.standing is not None and member in peer.standing.linked

    def _any_working(self) -> bool:
        return any(peer.standing and peer.standing.working for peer in self.alive)

    def _round_trip(self) -> float:
        return max((peer.link.timing.rtt for peer in self.alive), default=0)
