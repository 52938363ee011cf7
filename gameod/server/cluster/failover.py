"""Keeps one room's match in step with the other mirrors, and replaces it when it must."""

import math
from random import Random

from gameod.game import TICK_RATE
from gameod.net.address import DEFAULT_ROOM
from gameod.net.message import Malformed, encode
from gameod.net.node import MatchLogEntry
from gameod.net.timing import GameClock
from gameod.protocol.events import SEED_BITS, Join, Member, Release
from gameod.protocol.game_codec import GameCodecs
from gameod.protocol.limits import MAX_STATE_BYTES, TooLarge, check_size
from gameod.protocol.mirror_mirror import (
    BanList,
    Checksum,
    Decision,
    Digest,
    FromPeer,
    MirrorAddress,
    MirrorStatus,
    Snapshot,
    StateDump,
    Sync,
    View,
    Vote,
    WantSnapshot,
)
from gameod.protocol.mirror_player import FULL_SPEED
from gameod.server.admin.bans import Bans
from gameod.server.cluster.event_sender import EventSender
from gameod.server.cluster.match import Match
from gameod.server.cluster.membership import Membership
from gameod.server.cluster.peers import Peer, Peers
from gameod.server.room_context import RoomContext
from gameod.server.settings import ServerSettings

SEND_TICKS = 3
HURRY_TICKS = 10
"""For this long after a change of home begins, mirrors send on every tick, to end it sooner."""
MAX_UNSETTLED_SECONDS = 8.0
"""Game time stops this far past what can be settled, which bounds every stream."""


class Failover:
    def __init__(
        self,
        context: RoomContext,
        settings: ServerSettings,
        codecs: GameCodecs,
        bans: Bans,
        random: Random,
    ) -> None:
        self._endpoint, self._settings, self._codecs = context.endpoint, settings, codecs
        self._context, self._bans, self._random = context, bans, random
        hearers = context.guarded(self._sync), context.guarded(self._message)
        self.peers = Peers(context, settings, self._new_life(), *hearers)
        self.membership = Membership(self.peers)
        self.match: Match | None = None
        self.clock = GameClock(context.endpoint.now)
        self.stopping = False
        """Set to leave the match for good."""
        self.hurry_until = 0
        self.speed = FULL_SPEED
        """The fastest that this mirror can keep up with."""
        self._resigning = self._was_working = self._had_rivals = False
        self._logged = "", 0
        self._reviewed_at = -math.inf

    def hurry(self) -> None:
        if self.match:
            self.hurry_until = self.match.frontier + HURRY_TICKS

    def keep_time(self, now: float) -> int:
        """Follow the lowest-named member's clock. Returns the tick to publish up to."""
        match, speed = self.match, self.membership.speed(self.speed / FULL_SPEED)
        for peer in self.membership.members if match else self.membership.alive:
            if not match or peer.member < match.me:
                reference = peer.time.theirs(now) if peer.standing.view else None
                if reference is not None:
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
        if now - self._reviewed_at < (0.25 if alone else 0.04) and not hurried:
            return
        self._reviewed_at = now
        self.peers.tick(now)
        membership = self.membership
        membership.look(self.match, now)
        if reason := membership.reason_to_restart(self.match, now):
            self._restart(reason)
        elif match := self.match:
            if membership.change(match, self._leaving, self.clock.time(now), now):
                self.hurry()
                self._collect(match)
        elif not self.stopping and (members := membership.founders(now)):
            view = View(f"{self._random.getrandbits(64):016x}", 1, 1, members)
            self._decide(Decision(view, [], self._random.getrandbits(SEED_BITS)), now)
        membership.look(self.match, now)
        self._tell_standing(now)

    def exchange(self, now: float) -> None:
        """Send this mirror's events, and log the outcomes that a majority agrees on."""
        if not (match := self.match):
            return
        self._compare_states(match)
        self._keep_ledger(match)
        self._share_state(match)
        tick = match.frontier
        for member in match.view.members:
            peer = self.peers.of(member)
            if peer and peer.outbox is None and peer.link.path is not None:
                peer.outbox = EventSender(
                    peer.link, match.floor, self._settings.resend == "repeat", now
                )
            if not peer or not peer.outbox:
                continue
            peer.outbox.acknowledged(match.floor, now)  # it has that much, or a decision brings it
            due = tick >= peer.sync_due or tick < self.hurry_until
            if (due or now - peer.synced_at > 0.08) and peer.link.ready(now):
                peer.outbox.send(match.status(member), tick, match.parts, now)
                peer.sync_due, peer.synced_at = tick - tick % SEND_TICKS + SEND_TICKS, now

    # What peers send

    def _sync(self, peer: Peer, sync: Sync, now: float) -> None:
        match = self.match
        if match and match.accepts(peer.member, sync):
            if sync.ack > max(match.frontier, match.view.at):
                raise Malformed("an acknowledgement of events that were never published")
            if peer.outbox:
                peer.outbox.acknowledged(sync.ack, now)
            for event in match.receive(peer.member, sync):
                if isinstance(event, Join | Release):
                    self.hurry()

    def _message(self, peer: Peer, message: FromPeer, now: float) -> None:
        match = self.match
        if isinstance(message, Decision):
            self._decide(message, now)
        elif isinstance(message, StateDump):
            self._context.note(f"the state of mirror {peer.member.name}: {message.state}", True)
        elif isinstance(message, BanList):
            self._bans.hear(peer.member.name, message)
        elif isinstance(message, WantSnapshot):
            peer.wants_snapshot = message.view
        elif isinstance(message, Digest):
            peer.digests.append(message)
        elif not match or not peer.in_match(match.id):
            return
        elif isinstance(message, Checksum):
            if peer.member in match.view.members:
                match.checksums.hear(peer.member, message)
        elif isinstance(message, Snapshot):
            match.offer_snapshot(message)
        elif isinstance(message, Vote):
            match.view_change.receive(peer.member, message, now)
            self.hurry()
            self._collect(match)

    def _send(self, member: Member, vote: Vote) -> None:
        if peer := self.peers.of(member):
            peer.link.send_message(vote)
            peer.link.flush(self._endpoint.now)

    # Views

    @property
    def _leaving(self) -> bool:
        return self.stopping or self._resigning

    def _collect(self, match: Match) -> None:
        if match.view_change.decided:
            self._decide(match.view_change.decided, self._endpoint.now)

    def _decide(self, decision: Decision, now: float) -> None:
        view, match, me = decision.view, self.match, self.peers.me
        if match and (view.match, view.number) == (match.id, match.view.number + 1):
            self._announce(decision, match.view.members)
            if me not in view.members:
                self._restart("the others go on without this mirror")
                return
            match.install(decision)
        elif not match and me in view.members:
            if view.number == 1:
                self.clock.set(0, now)
            self.match = Match(
                self._settings, self._codecs, self._context.name, me, decision, self._send
            )
            self._announce(decision, ())
        else:
            return
        self.hurry()
        self.membership.look(self.match, now)
        names = ", ".join(member.name for member in view.members)
        self._context.note(f"match {view.match}, view {view.number}: {names}", match=view.match)

    def _announce(self, decision: Decision, last: tuple[Member, ...]) -> None:
        for member in sorted({*decision.view.members, *last}):
            if peer := self.peers.of(member):
                peer.tell(decision)
                peer.link.flush(self._endpoint.now)

    def _restart(self, reason: str) -> None:
        self.match, self._resigning, self._was_working, self.hurry_until = None, False, False, 0
        self.peers.become(self._new_life())
        self.membership.look(None, self._endpoint.now)
        if not self.stopping:
            self._context.note(f"{reason}; joining again as a new member", True)

    def _new_life(self) -> Member:
        return Member(self._settings.name, self._random.getrandbits(32))

    def _tell_standing(self, now: float) -> None:
        match, membership = self.match, self.membership
        if match and self._was_working and not membership.working:
            self._context.note(
                "no majority in reach: nothing is settled or logged until there is", True
            )
        self._was_working = membership.working
        if membership.rivals and not self._had_rivals:
            self._context.note(
                f"mirror {membership.rivals[0].member.name} is in another match, where newcomers "
                "are sent; this one goes on until its players have left",
                True,
            )
        self._had_rivals = bool(membership.rivals)
        standing = MirrorStatus(
            match.view if match else None,
            membership.working,
            bool(match and match.state),
            self._leaving,
            tuple(peer.member for peer in membership.alive),
            occupied=membership.occupied,
            abandoned=membership.abandoned,
            speed=self.speed,
        )
        for peer in self.peers.linked.values():
            if match:
                peer.time.tell(self.clock, now)
                if peer.member in match.view.members:  # its link may be newer than the view
                    peer.tell(match.decision)
            peer.tell(standing)
            if self._bans.shared.bans and self._context.name == DEFAULT_ROOM:
                peer.tell(self._bans.shared)
            for other in membership.alive if peer.alive(now) else ():
                if other is not peer and other.member not in peer.standing.linked:
                    peer.tell(MirrorAddress(other.contact), other.member.name)

    # State

    def _share_state(self, match: Match) -> None:
        members = self.membership.members
        donors = (peer for peer in members if peer.standing.has_state)
        if not match.state and (donor := next(donors, None)):
            donor.tell(WantSnapshot(match.view.number))
        for peer in members:
            if peer.wants_snapshot == match.view.number and (snapshot := match.snapshot()):
                self._send_snapshot(peer, encode(snapshot))
                peer.wants_snapshot = 0

    def _send_snapshot(self, peer: Peer, snapshot: bytes) -> None:
        try:
            check_size("the match's state", len(snapshot), MAX_STATE_BYTES)
        except TooLarge as error:
            self._context.note(f"mirror {peer.member.name} cannot join: {error}", True)
            peer.link.send_message(StateDump(str(error)))
        else:
            peer.link.send_message(snapshot)

    def _compare_states(self, match: Match) -> None:
        checksums = match.checksums
        for member, tick, fields in checksums.compare():
            self._settings.observer.differed(match.id, match.me, member, fields)
            where = f"at tick {tick}, in {', '.join(fields)}"
            self._context.note(f"the state differs from that of mirror {member.name} {where}", True)
            self._stop_pruning(match, "the mirrors' states differ")
        if checksums.others_stopped_pruning:
            self._stop_pruning(match, "another mirror has found that the states differ")
        if latest := checksums.latest:
            for peer in self.membership.members:
                peer.tell(latest)
        if not self._resigning and checksums.outvoted(match.view):
            self._resigning = True
            self._context.note("this mirror's state is outvoted, so it will take the others'", True)

    def _stop_pruning(self, match: Match, reason: str) -> None:
        if match.checksums.pruned_until is None:
            match.checksums.pruned_until = match.frontier
            self._context.note(
                f"pruning is off for the rest of this match, since {reason}: "
                "check_game shows whether the game's `obsolete` is the cause",
                True,
            )

    def _keep_ledger(self, match: Match) -> None:
        if not match.state:
            return
        match_log = match.state.match_log
        digest = match_log.digest
        for peer in self.membership.members:
            peer.tell(digest)
            if peer.digests and match_log.compare(peer.member, peer.digests):
                state = match.describe()
                name = peer.member.name
                self._context.note(
                    f"outcomes differ from those of mirror {name}; here: {state}", True
                )
                peer.link.send_message(StateDump(state))
                self._stop_pruning(match, "the mirrors' outcomes differ")
        self._resigning = self._resigning or match.view.outvotes(match_log.differing)
        for number, line in match_log.confirm(match.view, match.me):
            if match.id != self._logged[0] or number > self._logged[1]:
                self._logged = match.id, number
                self._endpoint.act(MatchLogEntry(match.id, number, line))
