"""A room: one match, its players at this mirror, and the order of work in a tick."""

from collections import deque
from collections.abc import Mapping
from random import Random

from msgspec.structs import replace

from gameod.content.delivery.pack_server import PackServer
from gameod.game import TICK_RATE
from gameod.net.endpoint import TlsConnection
from gameod.net.handshake import Contact, Farewell
from gameod.protocol.events import SEED_BITS, AdminEvent, Join, Release, Verb
from gameod.protocol.game_codec import GameCodecs
from gameod.protocol.mirror_master import MasterHello
from gameod.protocol.mirror_mirror import BanList
from gameod.protocol.mirror_player import (
    FULL_SPEED,
    MAX_FROM_PLAYER,
    REMOVED,
    Commands,
    MirrorList,
    PlayerHello,
    Said,
    Welcome,
)
from gameod.server.admin.bans import Bans
from gameod.server.admin.results import Results, RoomResults
from gameod.server.admin.scoreboard import STOPPED
from gameod.server.cluster.failover import SEND_TICKS, Failover
from gameod.server.cluster.match import Match
from gameod.server.masters.feed import Feed
from gameod.server.masters.master_sessions import MasterSessions
from gameod.server.overload import RoomLoad
from gameod.server.players.changes import ChangeTracker
from gameod.server.players.dispatch import Dispatcher
from gameod.server.players.home import Home, no_seat
from gameod.server.players.player_session import PlayerSession, introduce, seat_token
from gameod.server.room_content import RoomContent
from gameod.server.room_context import RoomContext
from gameod.server.settings import ServerSettings
from gameod.server.simulation.settled_timeline import SettledTimeline
from gameod.versions import version_of

HANDOVER_SECONDS = 2.0
DRAIN_SECONDS = 3.0
"""A mirror that is stopping waits so long for its players to move, and so long in all."""
MAX_PLAYER_BACKLOG = 4 << 20
KEPT_CHAT = 20
MAX_SETTLING_TICKS = 90
"""A mirror whose settling is further behind stops publishing, and a quicker majority cuts it."""
LONGEST_SLEEP = 0.08
"""Seconds between two updates to players, even while game time is slow or stands still."""


class Room:
    def __init__(
        self,
        context: RoomContext,
        settings: ServerSettings,
        pack_servers: Mapping[str, PackServer],
        bans: Bans,
        results: Results,
        random: Random,
    ) -> None:
        self.context, self._endpoint = context, context.endpoint
        self._settings, self._bans, self._random = settings, bans, random
        self._codecs = GameCodecs(settings.game)
        self.failover = Failover(context, settings, self._codecs, bans, random)
        self.sessions: dict[bytes, PlayerSession] = {}
        self._results = RoomResults(context, results)
        self._supply = RoomContent(context, pack_servers)
        self.masters = MasterSessions(context.endpoint, settings, self._supply)
        self.chat: deque[Said] = deque(maxlen=KEPT_CHAT)
        self.age = 0.0
        """The mean age of the frontiers in seconds, over about the last second of updates."""
        self.load = RoomLoad(settings.work_clock, self._endpoint.now)
        self.drained = False
        self.due = self._endpoint.now
        """When it should next tick."""
        self.tick = context.guarded(self._tick, hearing=False)
        self._draining_since: float | None = None
        self._stop_tick: int | None = None
        self._home: Home | None = None
        self._tracker: ChangeTracker | None = None
        self._feed: Feed | None = None
        self._dispatch: Dispatcher | None = None
        self._update_due, self._updated_at = 0, self._endpoint.now
        self._advice = MirrorList([], False, True)
        self._banned: BanList | None = bans.shared
        """The list against which every guest has been checked."""

    @property
    def timeline(self) -> SettledTimeline | None:
        return self._tracker.state.timeline if self._tracker else None

    @property
    def has_people(self) -> bool:
        players = self.timeline.players.values() if self.timeline else ()
        return bool(self.sessions) or any(not player.skill for player in players)

    def name_of(self, token: bytes) -> str | None:
        """The name that is shown for a seat, which may not be the one that was asked for."""
        timeline = self.timeline
        if not timeline or token not in timeline.by_token:
            return None
        return timeline.players[timeline.by_token[token]].name

    def admit(self, connection: TlsConnection, hello: PlayerHello, now: float) -> None:
        """The hello's name has been checked, and its password."""
        if refusal := self._refusal(hello):
            self._endpoint.disconnect(connection, refusal)
            return
        settings, content = self._settings, bool(self._supply.scene)
        sharers = hello.shares and any(session.hello.shares for session in self.sessions.values())
        version = version_of(settings.game)
        self._endpoint.send(
            connection, Welcome(settings.name, settings.game_name, content, sharers, version)
        )
        link = self._endpoint.link(connection, MAX_FROM_PLAYER, now)
        take = self.context.guarded(self._take_commands)
        session = PlayerSession(hello, connection.security.host, link, settings.game, take)
        if old := self.sessions.get(session.token):
            self._dismiss(old, Farewell("a newer connection has the seat", final=False))
            session.queue, session.epoch, session.wake = old.queue, old.epoch, old.wake
        self.sessions[session.token] = session
        self._note(session, f"has connected from {session.host}")
        self._supply.open(connection, link, hello.eager, now)
        if self._home:
            self._home.changed = True

    def admit_master(self, connection: TlsConnection, hello: MasterHello, now: float) -> None:
        if self._draining_since is not None or self.failover.membership.stranded:
            reason = "this mirror is stopping or has no majority"
            self._endpoint.disconnect(connection, Farewell(reason, False, self._others()))
        else:
            self.masters.admit(connection, hello, now)

    def order(self, order: AdminEvent) -> int:
        """Returns the tick at which it takes effect. Raises ValueError."""
        if not (self._home and self.failover.match and self.failover.membership.working):
            raise ValueError("this mirror has no majority, so it can change nothing")
        if order.verb is Verb.RESTART:
            order = replace(order, seed=self._random.getrandbits(SEED_BITS))
        self._home.orders.append(order)
        return self.failover.match.frontier + 1

    def drain(self, now: float) -> None:
        if self._draining_since is None:
            self._draining_since = now

    def close(self, farewell: Farewell) -> None:
        self._results.cut_short("fault" if self.context.fault else "closed")
        for session in list(self.sessions.values()):
            self._dismiss(session, farewell)
        for master in list(self.masters):
            self.masters.dismiss(master, Farewell(farewell.reason, final=False))
        self.failover.peers.close(farewell)

    def _tick(self, now: float) -> None:
        failover = self.failover
        failover.speed = round(self.load.speed * FULL_SPEED)
        failover.membership.occupied = self.has_people
        failover.review(now)
        tick = failover.keep_time(now)
        self._follow_state()
        if match := failover.match:
            self._catch_up(match, tick, now)
            failover.exchange(now)
        self._tend_guests(now)
        if timeline := self.timeline:  # after the updates, which must not wait behind content
            self._supply.tick(timeline.admin_state.arena, now, tick / TICK_RATE)
        if self._draining_since is not None and not self.drained:
            self._drain(now - self._draining_since)
        failover.peers.flush(now)
        # With nobody waiting for its events, a room does the ticks between two updates in one go.
        alone = not (failover.peers.linked or self._supply.busy or tick < failover.hurry_until)
        wake = max(self._update_due, tick + 1) if alone and match else tick + 1
        wait = wake / TICK_RATE - max(failover.clock.time(now), tick / TICK_RATE)
        self.due = (
            now
            if match and self.load.lag
            else now + min(wait / failover.clock.speed, LONGEST_SLEEP)
        )

    def _catch_up(self, match: Match, tick: int, now: float) -> None:
        """Publish and settle up to `tick`, or until the room's turn is over."""
        before = self._progress(match)
        self._settle(match)
        while match.frontier < tick and not self.load.out_of_time():
            self._publish(match, now)
            self._settle(match)
        # The other mirrors wait for this one's events, so a slow step must not hold those back.
        self.load.extend_turn()
        while match.frontier < tick and match.unsettled < MAX_SETTLING_TICKS:
            self._publish(match, now)
            if self.load.out_of_time():
                break
        lag = max(tick - match.frontier, 0) + match.unsettled
        self.load.progressed(self._progress(match) - before, lag)

    def _progress(self, match: Match) -> int:
        return self.timeline.tick if self.timeline else match.frontier

    def _refusal(self, hello: PlayerHello) -> Farewell | None:
        token, timeline = seat_token(hello.token), self.timeline
        if self._draining_since is not None:
            return Farewell("the server is stopping", False, self._others())
        if reason := self._kick_reason(token):
            return Farewell(reason)
        if hello.visit > 1 and not self.failover.membership.working:
            return Farewell("this mirror has no majority", False, self._others())
        if (old := self.sessions.get(token)) and old.hello.visit >= hello.visit:
            return Farewell("a newer connection has the seat", final=False)
        seated = timeline.by_token if timeline else {}
        if token in seated or old:
            return None
        if rivals := self.failover.membership.rivals:
            contacts = [peer.contact for peer in rivals][:64]
            return Farewell("this mirror's match is ending", final=False, mirrors=contacts)
        full = len({*seated, *self.sessions}) >= self._settings.max_players
        if full or (timeline and not timeline.admits(hello.name)):
            return no_seat(self._settings, timeline, hello.name)
        return None

    def _others(self) -> list[Contact]:
        """The mirrors that a player could move to: while this one works, those of its match."""
        match, membership = self.failover.match, self.failover.membership
        peers = [peer for peer in membership.alive if not peer.standing.leaving]
        if match and membership.working and self._draining_since is None:
            peers = [peer for peer in peers if peer.in_match(match.id)]
        return [peer.contact for peer in peers][:64]

    def _follow_state(self) -> None:
        """Begin afresh whenever this mirror gains or loses its copy of the match."""
        match = self.failover.match
        state = match.state if match else None
        if state is (self._tracker.state if self._tracker else None):
            return
        self._home = self._tracker = self._feed = self._dispatch = None
        for master in self.masters:
            master.queue = None
        for session in self.sessions.values():
            session.reset()
        if match and state:
            self._results.follow(match.id, state.timeline)
            self._banned = None
            settings, codecs = self._settings, self._codecs
            self._home = Home(
                settings, codecs, match.me, state, self.sessions, self.load, self._random
            )
            self._tracker = ChangeTracker(match.id, state, codecs.public)
            self._feed, self._update_due = Feed(match.id, self._tracker), 0
            self._dispatch = Dispatcher(settings, self._tracker)

    def _publish(self, match: Match, now: float) -> None:
        tick, draining = match.frontier + 1, self._draining_since is not None
        events = self._home.events(tick, draining, now) if self._home else []
        match.publish(tick, events)
        worth_it = self.failover.peers.linked or not self.load.batch
        if worth_it and any(isinstance(event, Join | Release) for event in events):
            self.failover.hurry()

    def _settle(self, match: Match) -> None:
        for settled in match.settle(self.load.out_of_time):
            if self._home and self._tracker and self._feed:
                self._tracker.add(settled)
                self._feed.add(settled)
                if settled.players or settled.placed:
                    self._home.changed = True
            self.chat += settled.said
            for result in settled.results:
                self._results.add(result)
            if match.state and settled.players:
                self._remove_unwelcome(match.state.timeline, settled.players)

    def _remove_unwelcome(self, timeline: SettledTimeline, players: set[int]) -> None:
        for player in sorted(players):
            seat = timeline.seats.get(player)
            session = self.sessions.get(seat.token) if seat else None
            if session and (reason := self._reason_to_remove(session)):
                self._dismiss(session, Farewell(reason))

    def _reason_to_remove(self, session: PlayerSession) -> str | None:
        if ban := self._bans.find(self.name_of(session.token) or session.hello.name, session.host):
            return "the operator has banned you" + (ban.reason and f": {ban.reason}")
        return self._kick_reason(session.token)

    def _kick_reason(self, token: bytes) -> str | None:
        timeline = self.timeline
        if not (timeline and (kick := timeline.admin_state.kick_of(token, timeline.tick))):
            return None
        return REMOVED + (kick.reason and f": {kick.reason}")

    def _take_commands(self, session: PlayerSession, commands: Commands) -> None:
        if self._home and self.failover.match:
            self._home.take_commands(session, commands, self.failover.match.frontier)

    def _tend_guests(self, now: float) -> None:
        match = self.failover.match
        while self._home and self._home.dismissed:
            self._dismiss(*self._home.dismissed.pop())
        tick = match.frontier if match else 0
        hurried = tick < self.failover.hurry_until
        if tick < self._update_due and not hurried and now - self._updated_at < LONGEST_SLEEP:
            return
        # One tick after mirrors send to each other, so that what players get is at its freshest.
        self._update_due, self._updated_at = tick - (tick - 1) % SEND_TICKS + SEND_TICKS, now
        membership = self.failover.membership
        leave = self._draining_since is not None or membership.stranded
        if self._advice != (advice := MirrorList(self._others(), leave, membership.working)):
            self._advice = advice
        self.masters.tend(self._advice, now)
        sessions, dispatch = self.sessions.values(), self._dispatch
        if not dispatch or dispatch.changes_due(self.load.batch):
            self._check_guests(self._advice, now)
            if dispatch and self._tracker and self._feed:
                changes = self._tracker.difference()
                dispatch.settled(changes, sessions, tick)
                self._feed.update(changes, self.masters, tick)
        if match and dispatch:
            age = match.mean_age(tick / TICK_RATE, own=True)
            self.age += (age - self.age) / 20
            dispatch.live(sessions, tick, round(1000 * age), now)

    def _check_guests(self, advice: MirrorList, now: float) -> None:
        new_bans, self._banned = self._banned is not self._bans.shared, self._bans.shared
        for session in list(self.sessions.values()):
            link = session.link
            if refusal := session.queue.refusal:
                session.queue.refusal = None
                who = f"player {session.hello.name!r} in room {self.context.name}"
                self._endpoint.warn(f"refused a command of {who}: {refusal}", now)
            if self._dispatch:
                session.time.tell(self.failover.clock, now)
            own = replace(advice, again=True) if self._supply.outdated(link) else advice
            if session.expired(now) or link.backlog > MAX_PLAYER_BACKLOG:
                self._dismiss(session, Farewell("the connection timed out", final=False))
            elif new_bans and (reason := self._reason_to_remove(session)):
                self._dismiss(session, Farewell(reason))
            elif session.told is not own and session.told != own:
                session.told = own
                link.send_message(own)
            elif not session.introduced and isinstance(link.path, tuple):
                introduce(session, self.sessions.values(), self._random)

    def _note(self, session: PlayerSession, text: str) -> None:
        name = session.hello.name
        self.context.note(f"player {name!r} {text}", player=name, address=session.host)

    def _dismiss(self, session: PlayerSession, farewell: Farewell) -> None:
        self._endpoint.disconnect(session.link, farewell)
        self._supply.close(session.link)
        if self._dispatch:
            self._dispatch.part(session)
        if self.sessions.get(session.token) is session:
            del self.sessions[session.token]
            self._note(
                session, "has left" if session.gone else f"was disconnected: {farewell.reason}"
            )
        if self._home:
            self._home.changed = True
            match = self.failover.match
            if match and (session.gone or farewell.final or len(match.view.members) == 1):
                self._home.departed[session.token] = match.frontier

    def _drain(self, waited: float) -> None:
        failover = self.failover
        staying = [p for p in failover.membership.members if not p.standing.leaving]
        if not staying and waited < DRAIN_SECONDS and self._awaits_result():
            return
        if not self.sessions or waited > HANDOVER_SECONDS:
            failover.stopping = True
        if not staying or not failover.membership.working or waited > DRAIN_SECONDS:
            failover.stopping, others = True, self._others()
            for session in list(self.sessions.values()):
                self._dismiss(session, Farewell("the server has stopped", not others, others))
            if failover.match and not staying:
                self._results.cut_short(STOPPED)
            self.drained = True

    def _awaits_result(self) -> bool:
        """The last mirrors end the match by an event, so that their logs have the same result."""
        match = self.failover.match
        if not (match and match.state and self._home and self.failover.membership.working):
            return False
        timeline, match_log = match.state.timeline, match.state.match_log
        if self._stop_tick is None:
            if not timeline.scoreboard.scored:
                return False
            self._stop_tick = self.order(AdminEvent(0, Verb.STOP))
        return timeline.tick < self._stop_tick or match_log.confirmed < match_log.count
