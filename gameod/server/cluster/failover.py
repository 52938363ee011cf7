"""Keeps one room's match in step with the other mirrors, and replaces it when it must."""

import math
from collections.abc import Callable
from random import Random
from typing import NamedTuple

from gameod.game import TICK_RATE
from gameod.net.address import DEFAULT_ROOM
from gameod.net.handshake import MAX_CONTACTS, Contact
from gameod.net.message import Malformed, encode
from gameod.net.node import MatchLogEntry
from gameod.net.timing import GameClock
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.codec.limits import MAX_STATE_BYTES, TooLarge, check_size
from gameod.protocol.events import SEED_BITS, Join, Member, Release
from gameod.protocol.mirror_mirror import (
    BanList,
    Checksum,
    ClusterView,
    Decision,
    Digest,
    FromPeer,
    MirrorAddress,
    MirrorStatus,
    Snapshot,
    StateDump,
    Sync,
    Vote,
    WantSnapshot,
)
from gameod.protocol.mirror_player import FULL_SPEED
from gameod.protocol.store import Lease
from gameod.server.bans import Bans
from gameod.server.cluster.friends_membership import FriendsMembership
from gameod.server.cluster.match import Match
from gameod.server.cluster.membership import Membership
from gameod.server.cluster.peers import Peer, Peers
from gameod.server.room_context import RoomContext
from gameod.server.settings import ServerSettings
from gameod.server.simulation.settled_timeline import SettledTimeline

HURRY_TICKS = 10
"""For this long after a change of home begins, mirrors send on every tick, to end it sooner."""
MAX_UNSETTLED_SECONDS = 8.0
"""Game time stops this far past what can be settled, which bounds every event log."""
REVIEW_SECONDS, LONE_REVIEW_SECONDS = 0.04, 0.25
"""Between looks at the members: little beside a link's silence, and more for a lone mirror."""


class Opening(NamedTuple):
    """What a new match begins with."""

    rules: tuple[str, ...]
    """Each `RULE=VALUE` that the room's opener picked."""
    timeline: SettledTimeline | None = None
    """In place of the game's `start`."""
    lease: Lease = Lease()


class Failover:
    """Founds, joins and leaves matches, and carries their messages to and from the peers."""

    def __init__(
        self,
        context: RoomContext,
        settings: ServerSettings,
        codecs: GameCodecs,
        bans: Bans,
        random: Random,
        opening: Callable[[float], Opening | None],
    ) -> None:
        """`opening` is asked by the founder, and may give None while it reads the store."""
        self._opening = opening
        self._endpoint, self._settings, self._codecs = context.endpoint, settings, codecs
        self._context, self._bans, self._random = context, bans, random
        handlers = context.guarded(self._sync_received), context.guarded(self._message_received)
        self.peers = Peers(context, settings, self._new_member(), *handlers)
        kind = FriendsMembership if settings.friends else Membership
        self.membership = kind(self.peers, settings.max_lag_seconds)
        self._resumed = settings.resumed if context.name == DEFAULT_ROOM else None
        """What a match that this mirror founds goes on with."""
        self.match: Match | None = None
        self.clock = GameClock(context.endpoint.now)
        self.stopping = False
        """Set to leave the match for good."""
        self.hurry_until = 0
        """Until this tick, it sends on every tick."""
        self.speed = FULL_SPEED
        """The fastest that this mirror can keep up with."""
        self._resigning = False
        """Whether its state is outvoted, so that it leaves the view to come back with another's."""
        self._was_working = self._had_rivals = False
        self._logged = "", 0
        """The match and the number of the last line that went to the match log."""
        self._successors: list[Contact] = []
        """Those that went on when this mirror stopped, for players who were slow to move."""
        self._departed: Member | None = None
        """Who this mirror was when it stopped. A late copy of an earlier view still names them."""
        self._reviewed_at = -math.inf

    @property
    def is_handing_over(self) -> bool:
        """Whether it has left the match by a decision that no other mirror has confirmed."""
        return bool(self._successors and self.membership.alive)

    def hurry(self) -> None:
        if self.match:
            self.hurry_until = self.match.frontier + HURRY_TICKS

    def alternatives(self) -> list[Contact]:
        """The mirrors that a player could move to: while this one works, those of its match."""
        peers = [peer for peer in self.membership.alive if not peer.status.leaving]
        peers = [peer for peer in peers if self.membership.is_alternative(peer)]
        if self.match and self.membership.working and not self._context.draining:
            peers = [peer for peer in peers if peer.in_match(self.match.id)]
        return [peer.contact for peer in peers[:MAX_CONTACTS]] or self._successors

    def keep_time(self, now: float) -> int:
        """Follow the lowest-named member's clock. Returns the tick to publish up to."""
        match = self.match
        speed = self.membership.speed(self.speed / FULL_SPEED)
        leaders = self.membership.alive
        if match:
            leaders = [peer for peer in self.membership.members if peer.member < match.me]
        for peer in leaders:
            if peer.status.view and (reference := peer.time.theirs(now)) is not None:
                self.clock.follow(reference, now)
                speed = peer.time.their_speed
                break
        self.clock.set_speed(speed, now)
        if match and len(match.view.members) > 1:
            latest = max(match.settleable, match.view.at) / TICK_RATE + MAX_UNSETTLED_SECONDS
            if self.clock.time(now) > latest:
                self.clock.set(latest, now)
        elif match and self.clock.time(now) > match.frontier / TICK_RATE + MAX_UNSETTLED_SECONDS:
            self.clock.set(match.frontier / TICK_RATE, now)  # this process was suspended
        return int(self.clock.time(now) * TICK_RATE + 1e-6)

    def review(self, now: float) -> None:
        """Look at the links and the members, and act on what has changed."""
        hurried = self.match and self.match.frontier < self.hurry_until
        alone = self.match and self.peers.configured == 1 and not self.peers.linked
        interval = LONE_REVIEW_SECONDS if alone else REVIEW_SECONDS
        closing = any(peer.link.stream_lost_at is not None for peer in self.peers.linked.values())
        if now - self._reviewed_at < interval and not (hurried or closing):
            return
        self._reviewed_at = now
        self.peers.tick(now)
        membership = self.membership
        membership.look(self.match, now)
        if reason := membership.reason_to_restart(self.match, now):
            self.restart(reason)
        elif match := self.match:
            if membership.change(match, self._leaving, self.clock.time(now), now):
                self.hurry()
                self._follow_vote(match)
        elif not self.stopping and (members := membership.founders(now)):
            self._found(members, now)
        membership.look(self.match, now)
        self._log_changes()
        self._send_status(now)

    def _found(self, members: tuple[Member, ...], now: float) -> None:
        resumed = self._resumed
        opening = Opening(self._context.rules, resumed) if resumed else self._opening(now)
        if opening is None:
            return
        match_id, timeline = f"{self._random.getrandbits(64):016x}", opening.timeline
        first_tick = timeline.tick + 1 if timeline else 1
        decision = Decision(
            view=ClusterView(match=match_id, number=1, at=first_tick, members=members),
            ranges=[],
            seed=self._random.getrandbits(SEED_BITS),
            rules=opening.rules,
            state=timeline.snapshot() if timeline else b"",
            lease=opening.lease,
        )
        self._decide(decision, now)

    def exchange(self, match: Match, now: float) -> None:
        """Send this mirror's events, and log the outcomes that a majority agrees on."""
        self._compare_states(match)
        self._confirm_outcomes(match)
        self._share_state(match)
        hurried = match.frontier < self.hurry_until
        for member in match.view.members:
            if not (peer := self.peers.of(member)):
                continue
            if peer.event_sender is None and peer.link.path is not None:
                peer.event_sender = self._settings.make_event_sender(peer.link, match.packer, now)
            if sender := peer.event_sender:
                sender.acknowledged(match.floor, now)  # it has that much, or a decision brings it
                if (hurried or sender.due(now)) and peer.link.ready(now):
                    sender.send(match.status(member), now)

    # What peers send

    def _sync_received(self, peer: Peer, sync: Sync, now: float) -> None:
        match = self.match
        if match and match.accepts(peer.member, sync):
            if sync.ack > max(match.frontier, match.view.at):
                raise Malformed("an acknowledgement of events that were never published")
            if peer.event_sender:
                peer.event_sender.answered(sync.ack, now)
            for event in match.receive(peer.member, sync):
                if isinstance(event, Join | Release):
                    self.hurry()

    def _message_received(self, peer: Peer, message: FromPeer, now: float) -> None:
        match = self.match
        if isinstance(message, Decision):
            self._decide(message, now)
        elif isinstance(message, StateDump):
            self._context.warn(f"the state of mirror {peer.member.name}: {message.state}")
        elif isinstance(message, BanList):
            self._bans.receive(peer.member.name, message)
        elif isinstance(message, WantSnapshot):
            peer.wants_snapshot = message.view
        elif isinstance(message, Digest):
            peer.digests.append(message)
        elif not match or not peer.in_match(match.id):
            return
        elif isinstance(message, Checksum):
            if peer.member in match.view.members:
                match.checksums.receive(peer.member, message)
        elif isinstance(message, Snapshot):
            match.offer_snapshot(message)
        elif isinstance(message, Vote):
            match.view_change.receive(peer.member, message, now)
            self.hurry()
            self._follow_vote(match)

    def _send_vote(self, member: Member, vote: Vote) -> None:
        if peer := self.peers.of(member):
            peer.link.send_message(vote)
            peer.link.flush(self._endpoint.now)

    # Views

    @property
    def _leaving(self) -> bool:
        return self.stopping or self._resigning

    def _follow_vote(self, match: Match) -> None:
        if match.view_change.decided:
            self._decide(match.view_change.decided, self._endpoint.now)

    def _decide(self, decision: Decision, now: float) -> None:
        view, match, me = decision.view, self.match, self.peers.me
        if match and (view.match, view.number) == (match.id, match.view.number + 1):
            self._announce(decision, match.view.members)
            if me not in view.members:
                if self.stopping:
                    self._hand_over(now)
                else:
                    self.restart("the others go on without this mirror")
                return
            match.install(decision)
        elif not match and me in view.members and me != self._departed:
            if view.number == 1:
                self.clock.set((view.at - 1) / TICK_RATE, now)
                self._context.rules = decision.rules
            self.match = Match(
                self._settings, self._codecs, self._context.name, me, decision, self._send_vote
            )
            self._context.begun = True
            self._announce(decision, ())
        else:
            return
        self.hurry()
        self.membership.look(self.match, now)
        names = ", ".join(member.name for member in view.members)
        self._context.log(f"match {view.match}, view {view.number}: {names}", match=view.match)

    def _announce(self, decision: Decision, last: tuple[Member, ...]) -> None:
        for member in sorted({*decision.view.members, *last}):
            if peer := self.peers.of(member):
                peer.send_if_changed(decision)
                peer.link.flush(self._endpoint.now)

    def _hand_over(self, now: float) -> None:
        """Keep the links until a peer has the decision, which it may be unable to make alone.

        Its status then names this mirror as a former member, which is a reason to restart.
        """
        self._successors, self._departed = self.alternatives(), self.peers.me
        self.match, self.hurry_until = None, 0
        self.membership.look(None, now)

    def restart(self, reason: str) -> None:
        """Leave the match without a vote, and begin again as a new member."""
        if self._settings.friends and self.match and self.match.state:
            snapshot = self.match.state.timeline.snapshot()
            self._resumed = SettledTimeline.restore(self._settings.game, self._codecs, snapshot)
            self._resumed.seating.await_new_clients()
        self.match, self.hurry_until = None, 0
        self._resigning = self._was_working = False
        self.peers.become(self._new_member())
        self.membership.look(None, self._endpoint.now)
        if not self.stopping:
            self._context.warn(f"{reason}; joining again as a new member")

    def _new_member(self) -> Member:
        return Member(self._settings.name, self._random.getrandbits(32))

    def _log_changes(self) -> None:
        match, membership = self.match, self.membership
        if match and self._was_working and not membership.working:
            self._context.warn("no majority in reach: nothing is settled or logged until there is")
        self._was_working = membership.working
        if membership.rivals and not self._had_rivals:
            self._context.warn(
                f"mirror {membership.rivals[0].member.name} is in another match, where newcomers "
                "are sent; this one goes on until its players have left"
            )
        self._had_rivals = bool(membership.rivals)

    def _send_status(self, now: float) -> None:
        match, membership = self.match, self.membership
        status = MirrorStatus(
            view=match.view if match else None,
            working=membership.working,
            has_state=bool(match and match.state),
            leaving=self._leaving,
            linked=tuple(peer.member for peer in membership.alive),
            occupied=membership.occupied,
            abandoned=membership.abandoned,
            speed=self.speed,
            broadcast=membership.broadcast,
        )
        for peer in self.peers.linked.values():
            if match:
                peer.time.tell(self.clock, now)
                if peer.member in match.view.members:  # its link may be newer than the view
                    peer.send_if_changed(match.decision)
            peer.send_if_changed(status)
            if self._endpoint.public_address:  # which may be newer than the link
                peer.send_if_changed(MirrorAddress(self.peers.contact), self.peers.me.name)
            if self._bans.shared.bans and self._context.name == self._settings.main_room:
                peer.send_if_changed(self._bans.shared)
            if peer.alive(now):
                self._introduce_others(peer)

    def _introduce_others(self, peer: Peer) -> None:
        """Tell it how to reach the mirrors that it is not linked to."""
        for other in self.membership.alive:
            if other is not peer and other.member not in peer.status.linked:
                peer.send_if_changed(MirrorAddress(other.contact), other.member.name)

    # State

    def _share_state(self, match: Match) -> None:
        members = self.membership.members
        donors = (peer for peer in members if peer.status.has_state)
        if not match.state and (donor := next(donors, None)):
            donor.send_if_changed(WantSnapshot(match.view.number))
        for peer in members:
            if peer.wants_snapshot == match.view.number and (snapshot := match.snapshot()):
                self._send_snapshot(peer, encode(snapshot))
                peer.wants_snapshot = 0

    def _send_snapshot(self, peer: Peer, snapshot: bytes) -> None:
        try:
            check_size("the match's state", len(snapshot), MAX_STATE_BYTES)
        except TooLarge as error:
            self._context.warn(f"mirror {peer.member.name} cannot join: {error}")
            peer.link.send_message(StateDump(str(error)))
        else:
            peer.link.send_message(snapshot)

    def _compare_states(self, match: Match) -> None:
        checksums = match.checksums
        for member, tick, fields in checksums.compare():
            self._settings.observer.differed(match.id, match.me, member, fields)
            where = f"at tick {tick}, in {', '.join(fields)}"
            self._context.warn(f"the state differs from that of mirror {member.name} {where}")
            self._stop_pruning(match, "the mirrors' states differ")
        if checksums.others_stopped_pruning:
            self._stop_pruning(match, "another mirror has found that the states differ")
        if latest := checksums.latest:
            for peer in self.membership.members:
                peer.send_if_changed(latest)
        if not self._resigning and checksums.outvoted(match.view):
            self._resigning = True
            self._context.warn("this mirror's state is outvoted, so it will take the others'")

    def _stop_pruning(self, match: Match, reason: str) -> None:
        if match.packer.pruning:
            match.stop_pruning()
            self._context.warn(
                f"pruning is off for the rest of this match, since {reason}: "
                "check_game shows whether the game's `obsolete` is the cause"
            )

    def _confirm_outcomes(self, match: Match) -> None:
        if not match.state:
            return
        match_log = match.state.match_log
        digest = match_log.digest
        for peer in self.membership.members:
            peer.send_if_changed(digest)
            if peer.digests and match_log.compare(peer.member, peer.digests):
                state = match.describe()
                name = peer.member.name
                self._context.warn(f"outcomes differ from those of mirror {name}; here: {state}")
                peer.link.send_message(StateDump(state))
                self._stop_pruning(match, "the mirrors' outcomes differ")
        self._resigning = self._resigning or match.view.outvotes(match_log.differing)
        for number, line in match_log.confirm(match.view, match.me):
            if match.id != self._logged[0] or number > self._logged[1]:
                self._logged = match.id, number
                self._endpoint.act(MatchLogEntry(match.id, number, line))
