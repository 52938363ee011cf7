"""A room: one match at this mirror, and the order of work in a tick."""

from collections import deque
from collections.abc import Mapping
from random import Random
from typing import Any

from msgspec.structs import replace

from gameod.content.delivery.pack_server import PackServer
from gameod.game import TICK_RATE
from gameod.net.endpoint import TlsConnection
from gameod.net.handshake import Farewell
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.events import SEED_BITS, AdminEvent, Join, Release, Verb
from gameod.protocol.mirror_master import MasterHello
from gameod.protocol.mirror_player import FULL_SPEED, MirrorList, Said
from gameod.rules import change_rules
from gameod.server.bans import Bans
from gameod.server.cluster.failover import Failover
from gameod.server.cluster.match import Match
from gameod.server.events.event_sender import MAX_SEND_GAP, SEND_TICKS
from gameod.server.hosted_match import HostedMatch
from gameod.server.masters.master_sessions import MasterSessions
from gameod.server.overload import RoomLoad
from gameod.server.results import Results, RoomResults
from gameod.server.room_content import RoomContent
from gameod.server.room_context import RoomContext
from gameod.server.room_players import RoomPlayers
from gameod.server.room_sleep import RoomSleep
from gameod.server.saves.match_saves import SLICE_SECONDS, MatchSaves
from gameod.server.saves.room_saves import RoomSaves
from gameod.server.settings import ServerSettings
from gameod.server.simulation.scoreboard import STOPPED
from gameod.server.simulation.settled_timeline import SettledTimeline
from gameod.server.store.store import Store

HANDOVER_SECONDS = 2.0
DRAIN_SECONDS = 3.0
"""A mirror that is stopping waits so long for its players to move, and so long in all."""
KEPT_CHAT = 20
"""Lines, for the status page."""
MAX_SETTLING_TICKS = 90
"""A mirror whose settling is further behind stops publishing, and a quicker majority cuts it."""
MAX_HURRIED = 64
"""So many players get an update on every tick while anyone joins or moves. In a larger crowd
someone always does, and that would triple its cost."""
UPDATES_A_SECOND = TICK_RATE // SEND_TICKS


class Room:
    """In each tick it publishes, settles, sends events to mirrors, and then updates viewers."""

    def __init__(
        self,
        context: RoomContext,
        settings: ServerSettings,
        pack_servers: Mapping[str, PackServer],
        bans: Bans,
        results: Results,
        store: Store | None,
        random: Random,
    ) -> None:
        self.context, self._settings, self._random = context, settings, random
        now = context.endpoint.now
        self._codecs = codecs = GameCodecs(settings.game)
        self._results = RoomResults(context, results)
        self._content = content = RoomContent(context, pack_servers)
        self.saves = RoomSaves(context, settings, codecs, store)
        self.failover = Failover(context, settings, codecs, bans, random, self.saves.opening)
        self.players = RoomPlayers(context, settings, codecs, self.failover, content, bans, random)
        self.masters = MasterSessions(context.endpoint, settings, content)
        self.sleep = RoomSleep(context, settings.game, self.failover, self.players)
        context.wake = self.wake
        self.chat: deque[Said] = deque(maxlen=KEPT_CHAT)
        self.age = 0.0
        """The mean age of the frontiers in seconds, over about the last second of updates."""
        self.load = RoomLoad(settings.work_clock, now)
        self.drained = False
        self.due = now
        """When it should next tick."""
        self.tick = context.guarded(self._tick, from_link=False)
        self._hosted: HostedMatch | None = None
        self._drain_began = now
        self._stop_tick: int | None = None
        self._update_due = 0
        self._updated_at = now
        self._mirror_list = MirrorList([], leave=False, working=True)

    @property
    def timeline(self) -> SettledTimeline | None:
        return self._hosted.state.timeline if self._hosted else None

    @property
    def next_rules(self) -> Any:
        """Those that it was opened with, unless the operator has changed them."""
        ordered = self.timeline.admin_state.rules if self.timeline else None
        if ordered is None:
            return change_rules(self._settings.rules, self.context.rules)
        return self._codecs.rules.decode(ordered)

    @property
    def has_people(self) -> bool:
        if self.players.sessions:
            return True
        if not (timeline := self.timeline):
            return False
        return bool(timeline.away) or any(not player.skill for player in timeline.players.values())

    @property
    def _unfit(self) -> bool:
        """Whether players and master relays would do better at another mirror."""
        return self.context.draining or self.failover.membership.stranded

    def wake(self, now: float) -> None:
        """The ticks that it slept through are over, so that nothing can be put into them."""
        if self.sleep.asleep:
            self._publish_nothing_before(self.failover.keep_time(now))
            self.due = now
        self.sleep.wake(now)

    def admit_master(self, connection: TlsConnection, hello: MasterHello, now: float) -> None:
        self.wake(now)
        if self._unfit:
            reason = "this mirror is stopping or has no majority"
            farewell = Farewell(reason, final=False, mirrors=self.failover.alternatives())
            self.context.endpoint.disconnect(connection, farewell)
        else:
            self.masters.admit(connection, hello, now)
            self.failover.membership.broadcast = True

    def submit(self, event: AdminEvent) -> int:
        """Returns the tick at which it takes effect. Raises ValueError."""
        if not (self._hosted and self.failover.match and self.failover.membership.working):
            raise ValueError("this mirror has no majority, so it can change nothing")
        self.wake(self.context.endpoint.now)
        if event.verb is Verb.RESTART:
            event = replace(event, seed=self._random.getrandbits(SEED_BITS))
        self._hosted.home.own_events.append(event)
        return self.failover.match.frontier + 1

    def drain(self, now: float) -> None:
        if not self.context.draining:
            self.wake(now)
            self.context.draining = True
            self._drain_began = now

    def close(self, farewell: Farewell, comes_back: bool = False) -> None:
        """If it `comes_back`, its players keep trying to rejoin."""
        self.saves.follow(None)
        self._end_match("fault" if self.context.fault else "closed")
        to_players = Farewell(farewell.reason, final=False) if comes_back else farewell
        self.players.disconnect_all(to_players)
        for master in list(self.masters):
            self.masters.disconnect(master, Farewell(farewell.reason, final=False))
        self.failover.peers.close(farewell)

    def _end_match(self, reason: str) -> None:
        """Only a lone mirror can add to the match log now: others would not have the same line."""
        result = self._results.cut_short(reason)
        match, hosted = self.failover.match, self._hosted
        if match and hosted and match.state is hosted.state and len(match.view.members) == 1:
            if result:
                hosted.state.match_log.add(result.outcome)
            self.failover.exchange(match, self.context.endpoint.now)

    def _tick(self, now: float) -> None:
        failover = self.failover
        failover.speed = round(self.load.speed * FULL_SPEED)
        failover.membership.occupied = self.has_people
        failover.review(now)
        if self.saves.match and self.saves.match.stopped:
            self._await_last_save(self.saves.match, now)
            return
        tick = failover.keep_time(now)
        self._follow_state()
        if match := failover.match:
            self._catch_up(match, tick, now)
            failover.exchange(match, now)
            self._save(match, now)
        while self._hosted and self._hosted.home.refused:
            self.players.disconnect(*self._hosted.home.refused.pop())
        self._update_viewers(match, now)
        if timeline := self.timeline:  # after the updates, which must not wait behind content
            self._content.tick(timeline.admin_state.arena, now, tick / TICK_RATE)
        if self.context.draining and not self.drained:
            self._drain(now - self._drain_began)
        must_watch = self.context.name == self._settings.main_room or self.context.draining
        is_awaited = self.masters or self._content.busy
        self.sleep.review(None if must_watch or is_awaited else self._hosted, now)
        failover.peers.flush(now)
        self.due = now if match and self.load.lag else self._next_turn(tick, now)
        self.due = min(self.due, self._content.due(now))
        if self.saves.match and self.saves.match.busy:
            self.due = min(self.due, now + SLICE_SECONDS)

    def _save(self, match: Match, now: float) -> None:
        saves = self.saves.match
        if not (saves and self._hosted):
            return
        others = (peer for peer in self.failover.membership.members if peer.status.has_state)
        leads = all(match.me < peer.member for peer in others)
        self._hosted.home.own_events += saves.tick(leads, now)

    def _await_last_save(self, saves: MatchSaves, now: float) -> None:
        """Nothing more is settled, so that nobody hears of what the save lacks."""
        saves.tick(leads=False, now=now)
        if saves.finished and not self.drained:
            self.drained = True
            if not saves.last_saved:
                self.context.warn(
                    f"the last save could not be stored: {saves.trouble or 'no answer'}"
                )
        self.failover.peers.flush(now)
        self.due = now + SLICE_SECONDS

    def _next_turn(self, tick: int, now: float) -> float:
        """With nobody waiting for its events, a room does the ticks between updates in one go."""
        if self.sleep.asleep:
            return self.sleep.next_turn(now)
        failover, wake = self.failover, tick + 1
        awaited = failover.peers.linked or self._content.busy or tick < failover.hurry_until
        if failover.match and not awaited:
            wake = max(self._update_due, wake)
        wait = wake / TICK_RATE - max(failover.clock.time(now), tick / TICK_RATE)
        return now + min(wait / failover.clock.speed, MAX_SEND_GAP)

    def _follow_state(self) -> None:
        """Begin afresh whenever this mirror gains or loses its copy of the match."""
        if self.saves.match and self.saves.match.fenced and self.failover.match:
            self.failover.restart("another has taken the room's lease, so it goes back to its save")
        match = self.failover.match
        state = match.state if match else None
        if state is (self._hosted.state if self._hosted else None):
            return
        self._hosted = None
        self.saves.follow(match)
        if match and state:
            self._results.follow(match.id, state.timeline)
            self._hosted = HostedMatch(
                self._settings,
                self._codecs,
                match,
                state,
                self.load,
                self._random,
                self.saves.grants,
            )
            self._update_due = 0
        self.players.follow(self._hosted)
        for master in self.masters:
            master.queue = None

    def _catch_up(self, match: Match, tick: int, now: float) -> None:
        """Publish and settle up to `tick`, or until the room's turn is over."""
        before = self._progress(match)
        if self.sleep.asleep:
            self._publish_nothing_before(tick)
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

    def _publish_nothing_before(self, tick: int) -> None:
        if (match := self.failover.match) and match.frontier < tick - 1:
            match.publish(tick - 1, [])

    def _publish(self, match: Match, now: float) -> None:
        tick = match.frontier + 1
        events = []
        if self._hosted:
            sessions = self.players.sessions
            events = self._hosted.home.events(tick, sessions, self.context.draining, now)
        match.publish(tick, events)
        if events:
            self.sleep.wake(now)
        may_hurry = self.failover.peers.linked or not self.load.batch
        if may_hurry and any(isinstance(event, Join | Release) for event in events):
            self.failover.hurry()

    def _settle(self, match: Match) -> None:
        for settled in match.settle(self.load.out_of_time):
            if self._hosted:
                self._hosted.add(settled)
            if self.saves.match:
                self.saves.match.settled(self.sleep.asleep)
            self.chat += settled.said
            for result in settled.results:
                self._results.add(result)
            if match.state and settled.players:
                self.players.remove_unwelcome(match.state.timeline, settled.players)

    def _update_viewers(self, match: Match | None, now: float) -> None:
        """Send players and master relays what is new, if it is time."""
        failover, hosted = self.failover, self._hosted
        tick = match.frontier if match else 0
        hurried = tick < failover.hurry_until and len(self.players.sessions) <= MAX_HURRIED
        due = tick >= self._update_due or hurried
        if not due and now - self._updated_at < MAX_SEND_GAP:
            return
        # One tick after mirrors send to each other, so that what players get is at its freshest.
        self._update_due = tick - (tick - 1) % SEND_TICKS + SEND_TICKS
        self._updated_at = now
        mirror_list = MirrorList(failover.alternatives(), self._unfit, failover.membership.working)
        if mirror_list != self._mirror_list:  # sessions compare it by identity, which is quicker
            self._mirror_list = mirror_list
        self.masters.review(self._mirror_list, now)
        if not (match and hosted):
            self.players.review(self._mirror_list, now)
            return
        sessions = self.players.sessions.values()
        if hosted.settled_due(self.load.batch):
            self.players.review(self._mirror_list, now)
            hosted.send_settled(sessions, self.masters, tick, failover.membership.broadcast)
        age = match.mean_age(tick / TICK_RATE, own=True)
        age = min(age, self.age + self.sleep.awake_for(now))
        self.age += (age - self.age) / UPDATES_A_SECOND
        hosted.send_live(sessions, tick, round(1000 * age), now)

    def _drain(self, waited: float) -> None:
        failover = self.failover
        if failover.is_handing_over and waited < DRAIN_SECONDS:
            return
        last = all(peer.status.leaving for peer in failover.membership.members)
        if last and waited < DRAIN_SECONDS and self._awaits_result():
            return
        if not self.players.sessions or waited > HANDOVER_SECONDS:
            failover.stopping = True
        if last or not failover.membership.working or waited > DRAIN_SECONDS:
            failover.stopping = True
            others = failover.alternatives()
            farewell = Farewell("the server has stopped", final=not others, mirrors=others)
            self.players.disconnect_all(farewell)
            if failover.match and last:
                self._results.cut_short(STOPPED)
            if self.saves.match:
                closed = last and failover.membership.working
                self.saves.match.stop(closed, self.context.endpoint.now)
            else:
                self.drained = True

    def _awaits_result(self) -> bool:
        """The last mirrors end the match by an event, so that their logs have the same result."""
        if not (self._hosted and self.failover.membership.working):
            return False
        timeline, match_log = self._hosted.state.timeline, self._hosted.state.match_log
        if self._stop_tick is None:
            if not timeline.scoreboard.scored:
                return False
            self._stop_tick = self.submit(AdminEvent(0, Verb.STOP))
        return timeline.tick < self._stop_tick or match_log.confirmed < match_log.count
