"""Judges the other mirrors: whom to found a match with, keep, admit, or start again for."""

import math

from gameod.game import TICK_RATE
from gameod.protocol.events import Member
from gameod.protocol.mirror_player import FULL_SPEED
from gameod.server.cluster.match import Match
from gameod.server.cluster.peers import Peer, Peers

STRAGGLER_SECONDS = 1.5
"""With a majority linked, how long the founder waits for the rest."""
BEHIND_SECONDS = 0.75
"""A mirror whose events are so late, beyond the round trip, for `max_lag_seconds` is cut."""
TRIPS_AT_FULL_LOSS = 8
"""Resending makes events late too: each eighth of the datagrams lost excuses a round trip."""
MAX_BACKOFF = 4
"""Each new ballot voids the answers to the last, which on a narrow link may still be on their way.
So the wait grows with the attempts, up to so many times."""
TURN_SECONDS, RETRY_SECONDS = 0.1, 0.25
"""Beyond the network's delays: the wait for each lower name to propose, and for a ballot to end."""
SNAPSHOT_SECONDS = 60
"""A joiner that has no state after so long starts again."""
PAUSE_ITEMS, PAUSE_SECONDS, MAX_PAUSE_SECONDS = 40_000, 0.5, 2.0
"""For each so many items of scenery, writing or reading a snapshot may keep a slow machine silent
so long. A joiner that was cut for that would be cut again at every try."""
STUCK_SECONDS = 3.0
"""How long a majority of the configured mirrors, none with a working match, waits to start anew."""


class _Since:
    """How long a condition has held, overlooking breaks that are shorter than `grace`.

    While it does not hold, that is minus infinity, which is less than any wait.
    """

    def __init__(self, grace: float = 0) -> None:
        self._grace, self._since, self._held_at = grace, math.inf, -math.inf

    def __call__(self, holds: bool, now: float) -> float:
        if holds:
            self._since, self._held_at = min(self._since, now), now
        elif now - self._held_at >= self._grace:
            self._since = math.inf
        return now - self._since if holds else -math.inf


class Membership:
    """What this mirror makes of its peers. `look` brings the attributes up to date."""

    def __init__(self, peers: Peers, max_lag_seconds: float) -> None:
        self._peers, self._max_lag_seconds = peers, max_lag_seconds
        self.alive: list[Peer] = []
        """In order of name."""
        self.members: list[Peer] = []
        """Those of them who are in this mirror's view."""
        self.working = False
        """Whether a quorum of the view is in reach, and one of them has the state."""
        self.stranded = False
        """Whether players would do better elsewhere, which is not so while a match is founded."""
        self.occupied = False
        """Whether people play in this mirror's match, or wait here to. The room says so."""
        self.broadcast = False
        """Whether a master relay has ever followed the room, here or at another mirror."""
        self.abandoned = ""
        self.rivals: list[Peer] = []
        """Those in another working match that takes precedence, while people keep this one going.
        Newcomers are sent to them."""
        self._has_worked = False
        self._left_out = _Since()
        self._behind_since: dict[tuple[int, Member], float] = {}
        self._could_found, self._stuck, self._needs_change = _Since(), _Since(), _Since()
        self._idle = _Since()
        # Each mirror that starts anew drops its links for a moment, which must not delay the rest.
        self._enough = _Since(grace=STUCK_SECONDS)

    def look(self, match: Match | None, now: float) -> None:
        pause = self._snapshot_pause(match)
        linked = sorted(self._peers.linked.items())
        self.alive = [peer for _, peer in linked if peer.alive(now, pause)]
        self.members = [
            peer
            for peer in self.alive
            if match and peer.member in match.view.members and peer.in_match(match.id)
        ]
        self.working = bool(
            match
            and match.view.is_quorum({match.me, *(peer.member for peer in self.members)})
            and (match.state or any(peer.status.has_state for peer in self.members))
        )
        self._has_worked |= self.working
        self.broadcast |= any(peer.status.broadcast for peer in self.alive)
        left_out = self._left_out(not self.working and self._any_working(), now)
        self.stranded = not self.working and (self._has_worked or left_out > STRAGGLER_SECONDS)
        self.rivals = [peer for peer in self.alive if match and self._outranks(peer, match)]

    def _snapshot_pause(self, match: Match | None) -> float:
        """How much longer than usual a peer may be silent, while a member awaits a snapshot."""
        if not (match and match.state) or all(peer.status.has_state for peer in self.members):
            return 0
        items = len(match.state.timeline.scenery)
        return min(items // PAUSE_ITEMS * PAUSE_SECONDS, MAX_PAUSE_SECONDS)

    def speed(self, own: float) -> float:
        """The fastest that a majority can keep up with. A slower member lags, and is cut."""
        speeds = sorted([own, *(peer.status.speed / FULL_SPEED for peer in self.members)])
        return speeds[(len(speeds) - 1) // 2]

    def founders(self, now: float) -> tuple[Member, ...] | None:
        """Who should start a match now, if this mirror, which has none, is the one to say so."""
        me, configured = self._peers.me, self._peers.configured
        group = sorted([me, *self._newcomers([])])
        possible = 2 * len(group) > configured and group[0] == me and not self._any_working()
        waited = self._could_found(possible, now)
        wait = STRAGGLER_SECONDS if len(group) < configured else 0
        return tuple(group) if waited >= wait else None

    def reason_to_restart(self, match: Match | None, now: float) -> str | None:
        if match is None:
            views = (peer.status.view for peer in self.alive)
            cut = any(view and self._peers.me in view.former for view in views)
            return "the others gave up waiting for this mirror" if cut else None
        for peer in self.alive:
            theirs = peer.status.view
            later = theirs and theirs.match == match.id and theirs.number > match.view.number
            if theirs and later and match.me not in theirs.members:
                return "the others went on without this mirror"
        # A match that people play is never given up for another, nor for a moment's silence.
        idle = self._idle(not self.working, now)
        if self.rivals and (not self.occupied or idle > STUCK_SECONDS):
            name = self.rivals[0].member.name
            return f"mirror {name} is in another match, which takes precedence"
        if not match.state and match.frontier - match.floor > SNAPSHOT_SECONDS * TICK_RATE:
            return "no snapshot came"
        enough = self._enough(2 * (1 + len(self.alive)) > self._peers.configured, now)
        stuck = self._stuck(not self.working and not self._any_working(), now)
        if any(peer.status.abandoned == match.id for peer in self.alive):
            enough = math.inf  # that one saw enough mirrors, and now waits for this one
        if min(enough, stuck) > STUCK_SECONDS + 2 * self._round_trip() and self._may_abandon():
            self.abandoned = match.id
            return "too many of the match's mirrors are gone for it to continue"
        return None

    def is_alternative(self, peer: Peer) -> bool:
        """Whether players may be sent to this peer, which may be waiting to join the match."""
        return True

    def _may_abandon(self) -> bool:
        return True

    def _select(
        self, match: Match, keep: set[Member], joiners: list[Member]
    ) -> tuple[set[Member], list[Member]]:
        """Of the members that could stay and those that could join, the ones that should."""
        return keep, joiners

    def change(self, match: Match, leaving: bool, time: float, now: float) -> bool:
        """Propose a new view if one is needed and it is this mirror's turn; true if it did."""
        view, view_change = match.view, match.view_change
        healthy = self._healthy(match, time, now)
        if not view.is_quorum({match.me, *(peer.member for peer in healthy)}):
            healthy = self.members  # a slow majority can still cut a lost mirror, and go on
        staying = [peer for peer in healthy if not peer.status.leaving]
        keep = {peer.member for peer in staying} | (set() if leaving else {match.me})
        spent = {*view.members, *view.former}
        joiners = [] if leaving else self._newcomers(staying)
        taken = {member.name for member in keep}
        joiners = [new for new in joiners if new.name not in taken and new not in spent]
        keep, joiners = self._select(match, keep, joiners)
        needed = keep != set(view.members) or bool(joiners) or view_change.promised is not None
        keeps_state = any(peer.status.has_state for peer in staying)
        keeps_state |= bool(match.state and not leaving)
        voters = {match.me, *(peer.member for peer in healthy)}
        waited = self._needs_change(needed and keeps_state and view.is_quorum(voters), now)
        lost = set(view.members) - keep
        have_closed = lost and not any(map(self._peers.of, lost)) and not leaving
        if have_closed and waited >= 0 and not joiners and view_change.promised is None:
            view_change.promise_early(keep, now)
            return True
        # Lower names go first, so that two proposers seldom undo each other's ballots.
        turn = (TURN_SECONDS + 2 * self._round_trip()) * sum(member < match.me for member in keep)
        if not match.state:  # only those who have it know how long a snapshot may take to write
            turn += MAX_PAUSE_SECONDS
        retry = RETRY_SECONDS + 2 * max((peer.link.timeout for peer in self.members), default=0)
        retry *= min(max(view_change.attempts, 1), MAX_BACKOFF)
        gives_up = any(map(view_change.is_held_up_by, lost))
        is_too_soon = now - view_change.active_at < retry + turn and not gives_up
        if waited < (0 if leaving else turn) or is_too_soon:
            return False
        view_change.propose(keep, joiners, int(time * TICK_RATE), now)
        return True

    def _healthy(self, match: Match, time: float, now: float) -> list[Peer]:
        """The members in reach that have not lagged, or held up a ballot, for long.

        A new view or a silence forgives.
        """
        healthy, behind = [], {}
        time = min(time, (match.frontier + 1) / TICK_RATE)  # all may lag alike under one load
        for peer in self.members:
            link, key = peer.link, (match.view.number, peer.member)
            age = time - match.event_logs[peer.member].frontier / TICK_RATE
            resending = link.timing.least_rtt * (1 + TRIPS_AT_FULL_LOSS * link.congestion.loss)
            is_excused = link.sleep.drowsy or peer.member in match.view_change.frozen
            if age > BEHIND_SECONDS + resending and not is_excused:
                behind[key] = self._behind_since.get(key, now)
            lagged = now - behind.get(key, now)
            held_up = match.view_change.waited_for(peer.member, now) - BEHIND_SECONDS
            if max(lagged, held_up) <= self._max_lag_seconds + resending:
                healthy.append(peer)
        self._behind_since = behind
        return healthy

    def _newcomers(self, members: list[Peer]) -> list[Member]:
        """Mirrors without a match that are linked both ways to these members and to each other."""
        group = list(members)
        for peer in self.alive:
            status = peer.status
            free = status.view is None and not status.leaving and peer not in self.members
            mutual = all(
                other.member in status.linked and peer.member in other.status.linked
                for other in group
            )
            if free and mutual and self._peers.me in status.linked:
                group.append(peer)
        return [peer.member for peer in group[len(members) :]]

    def _outranks(self, peer: Peer, match: Match) -> bool:
        """Of two matches, one that works comes first, then one with people, then the larger."""
        status = peer.status
        if not status.view or status.view.match == match.id or not status.working:
            return False
        ours = self.working, self.occupied, len(match.view.members), match.id
        return (True, status.occupied, len(status.view.members), status.view.match) > ours

    def _any_working(self) -> bool:
        return any(peer.status.working for peer in self.alive)

    def _round_trip(self) -> float:
        return max((peer.link.timing.rtt for peer in self.alive), default=0)
