"""Makes this mirror's events, from its players' input and its bots' commands.

Seats are handled by comparing what is settled with what is wanted, so that a change of home,
a lost mirror or a restart needs no case of its own.
"""

import hashlib
from collections.abc import Mapping
from random import Random
from typing import Any

from msgspec.structs import replace

from gameod.game import TICK_RATE, Simulation, Track
from gameod.net.handshake import Farewell
from gameod.net.player_key import key_fingerprint, player_id
from gameod.net.text import checked_name
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.events import (
    AdminEvent,
    Affected,
    Event,
    Join,
    Leave,
    Move,
    Present,
    Release,
    Stored,
)
from gameod.protocol.inputs.actions import OnceCodec
from gameod.protocol.inputs.local_world import is_foreseeable
from gameod.protocol.mirror_player import PlayerHello
from gameod.server.cluster.match import Match, MatchState
from gameod.server.overload import RoomLoad
from gameod.server.players.action_queue import ActionQueue
from gameod.server.players.bots import BotQueue
from gameod.server.players.choices import encoded_choices
from gameod.server.players.effects import EffectApplier
from gameod.server.players.forecast import Forecast
from gameod.server.players.player_input import InputSchedule, PlayerInput
from gameod.server.players.player_session import PlayerSession, seat_token
from gameod.server.saves.grants import Grants
from gameod.server.settings import ServerSettings
from gameod.server.simulation.admin_state import name_keys
from gameod.server.simulation.seat import Seat
from gameod.server.simulation.settled_timeline import SettledTimeline
from gameod.server.simulation.views import Views

NAMES_A_MIRROR = 16
COMPARE_TICKS = 6
"""Between two looks at the seats and the chat, and as many again for each step of batching."""
ABSENT_TICKS = TICK_RATE
"""Settled ticks for which a player who went without a farewell may yet prove to have moved."""
SUPERSEDED = Farewell("a newer connection has the seat", final=False)
_SEATED_ELSEWHERE = Farewell("the seat is at another mirror", final=False)


def no_seat(settings: ServerSettings, timeline: SettledTimeline | None, join: Join) -> Farewell:
    if timeline and not timeline.seating.admits(join):
        return Farewell("the roster is locked")
    return Farewell(f"the room is full: all {settings.max_players} seats are taken")


class Home:
    """The only source of this mirror's events. It takes from each `PlayerInput` what is due."""

    def __init__(
        self,
        settings: ServerSettings,
        codecs: GameCodecs,
        match: Match,
        state: MatchState,
        load: RoomLoad,
        random: Random,
        views: Views | None,
        grants: Grants,
    ) -> None:
        self._grants = grants
        self._settings, self._codecs, self._load = settings, codecs, load
        self._match, self._me = match, match.me
        self._timeline, self._nearby = state.timeline, state.live.nearby
        self.schedule = InputSchedule(match, self._nearby, due={})
        self.own_events: list[AdminEvent | Stored] = []
        """This mirror's, that come from no player. They are given the next tick."""
        self.seats_changed = True
        """Set when seats or sessions have changed, so that they are compared on the next tick."""
        self.refused: list[tuple[PlayerSession, Farewell]] = []
        """Those who can have no seat here, for the room to disconnect."""
        random = Random(random.getrandbits(64))
        game, work_clock = settings.game, load.work_clock
        forecast = None
        if isinstance(game, Simulation) and is_foreseeable(game):
            forecast = Forecast(game, codecs, state.timeline)
        self._own_bots = BotQueue(game, load.own_bots, work_clock, random, views, forecast)
        self._adopted_bots = BotQueue(game, load.adopted_bots, work_clock, random, views, forecast)
        self._bots = [_bot(settings, number) for number in range(1, settings.bots + 1)]
        self._absent_since: dict[int, int] = {}
        self._departed: dict[bytes, int] = {}
        """The tick at which each player left for good, by token, until that tick is settled."""
        self._farewells: set[bytes] = set()
        """The tokens of those who said goodbye or were removed, while they have a seat."""
        self._asked: dict[object, int] = {}
        """The tick of each request that may not be settled yet."""
        self._driven: dict[int, tuple[Seat, PlayerInput | None]] = {}
        """The players whose bodies this mirror moves. A bot has no input."""
        self._actions: dict[int, ActionQueue] = {}
        """Of the seats that this mirror has, and has not asked to give up."""
        self._action_codec = OnceCodec(settings.game, "action")
        self._effects = EffectApplier(settings.game, codecs.body)

    @property
    def is_idle(self) -> bool:
        """Whether it will make no event until it is given something, or the settled match moves."""
        return not (
            self.own_events
            or self.schedule.due
            or self._absent_since
            or any(queue.busy for queue in self._actions.values())
            or any(bots.may_think(self._nearby) for bots in (self._own_bots, self._adopted_bots))
        )

    def disconnected(self, token: bytes, for_good: bool) -> None:
        self.seats_changed = True
        if for_good:
            self._farewells.add(token)
        if for_good or len(self._match.view.members) == 1:
            self._departed[token] = self._match.frontier

    def events(
        self, tick: int, sessions: Mapping[bytes, PlayerSession], stopping: bool, now: float
    ) -> list[Event]:
        events: list[Event] = [replace(event, tick=tick) for event in self.own_events]
        self.own_events.clear()
        if self.seats_changed or tick % (COMPARE_TICKS * (1 + self._load.batch)) == 0:
            self.seats_changed = False
            self._compare_seats(tick, sessions, stopping, events)
            events += self._answer_doubts(tick, sessions, now)
        nearby, schedule = self._nearby, self.schedule.due
        nearby._move_on(tick)
        commands = self._think(now)
        for player, queue in self._actions.items():
            if queue.busy:
                events += queue.take(player, nearby)
        busy = [p for p, due in schedule.items() if due <= tick and p in self._driven]
        for player in sorted({*busy, *commands}):
            schedule.pop(player, None)
            if not (track := nearby.tracks.get(player)):
                continue
            seat, given = self._driven[player]
            events += self._drive(player, seat, track, given, commands.get(player))
            if track.resting:
                schedule[player] = tick
            elif given and (due := given.queue.due) is not None:
                schedule[player] = due
        return events

    def _think(self, now: float) -> dict[int, Any]:
        """Queues the bots' actions, and returns their commands."""
        commands = {}
        for bots in self._own_bots, self._adopted_bots:
            for bot, command in bots.think(self._nearby, self._unsettled_actions, now):
                if command is not None:
                    commands[bot.player] = command
                for data in map(self._action_codec.encode, bot.actions):
                    if (queue := self._actions[bot.player]).has_room_for(data):
                        queue.push(self._nearby.tick, data)
        return commands

    def _new_action_queue(self, seat: Seat) -> ActionQueue:
        return ActionQueue(self._settings.game, self._action_codec, seat, self._match)

    def _unsettled_actions(self, player: int) -> int:
        queue = self._actions.get(player)
        return queue.last - self._timeline.seats[player].acted if queue else 0

    def _drive(
        self, player: int, seat: Seat, track: Track[Any], given: PlayerInput | None, command: Any
    ) -> list[Event]:
        """A person's commands are in `given`. A bot has a `command`, or None."""
        game, nearby, codec = self._settings.game, self._nearby, self._codecs.body
        tick = nearby.tick
        due = not given or _is_due(given, seat, track, tick)
        effects = self._effects.take(player, seat) if due or not track.resting else []
        if not (due or effects):
            return []
        before = track.at(tick)
        body = after = self._effects.apply(before, effects)
        if given and given.epoch == track.epoch:
            after = given.queue.apply(body, tick, nearby, codec)
        elif not given and command is not None:
            after = game.control(body, command, nearby)
        after = body if after is None else after
        if effects:
            move = Move(tick, player, track.epoch, codec.encode(after), critical=True)
            affected = Affected(tick, player, track.epoch, len(effects))
            self._settings.observer.affected(self._match.id, affected, effects)
            return [move, affected]
        if after == before and not track.resting:
            return []
        critical = track.resting or game.critical(before, after)
        return [Move(tick, player, track.epoch, codec.encode(after), critical)]

    def _compare_seats(
        self,
        tick: int,
        sessions: Mapping[bytes, PlayerSession],
        stopping: bool,
        events: list[Event],
    ) -> None:
        timeline = self._timeline
        self._asked = {key: at for key, at in self._asked.items() if at > timeline.tick}
        self._driven.clear()
        self.schedule.due.clear()
        absent_since, self._absent_since = self._absent_since, {}
        actions, self._actions = self._actions, {}
        self._effects.keep_only(timeline.seats)
        for player, seat in timeline.seats.items():
            if seat.home != self._me or player in self._asked:
                continue
            session = sessions.get(seat.token)
            is_bot = bool(timeline.players[player].skill)
            if seat.heir:
                events.append(Release(tick, player, rest=stopping or is_bot))
            elif session or is_bot:
                self._driven[player] = seat, session.input if session else None
                if seat.resting or seat.effects:
                    self.schedule.due[player] = 0
                elif session and (due := session.input.queue.due) is not None:
                    self.schedule.due[player] = due
                if is_bot and self._settings.game.action_type:
                    self._actions[player] = actions.get(player) or self._new_action_queue(seat)
                continue
            else:
                since = self._absent_since[player] = absent_since.get(player, tick)
                queue = actions.get(player)
                lingers = seat.token not in self._departed or (queue and queue.busy)
                if lingers and timeline.tick < since + ABSENT_TICKS:
                    if queue:  # a last action before leaving still counts
                        self._actions[player] = queue
                    continue
                events.append(Leave(tick, player, away=seat.token not in self._farewells))
            self._asked[player] = tick
        self._departed = {token: at for token, at in self._departed.items() if at > timeline.tick}
        self._farewells = (self._farewells & timeline.by_token.keys()) - sessions.keys()
        self._grants.keep_only(sessions.keys() - timeline.by_token.keys())
        self._assign_bots()
        for session in sessions.values():
            self._serve(session, tick, stopping, events)
        if not stopping:
            self._seat_bots(tick, events)

    def _answer_doubts(
        self, tick: int, sessions: Mapping[bytes, PlayerSession], now: float
    ) -> list[Event]:
        """Where another client of a player asks for their seat, keep it only if this answers."""
        events: list[Event] = []
        for player, (seat, _) in self._driven.items():
            if seat.doubted <= seat.answered or not (session := sessions.get(seat.token)):
                continue
            answers = session.answers(seat.doubted, now)
            if answers:
                events.append(Present(tick, player, seat.doubted))
            elif answers is False:
                self.refused.append((session, SUPERSEDED))
                self._departed[seat.token] = tick
        return events

    def _assign_bots(self) -> None:
        own = {bot.token for bot in self._bots}
        bots = {player: seat.token for player, (seat, given) in self._driven.items() if not given}
        self._own_bots.assign([player for player, token in bots.items() if token in own])
        self._adopted_bots.assign([player for player, token in bots.items() if token not in own])

    def _seat_bots(self, tick: int, events: list[Event]) -> None:
        """Also takes this mirror's bots back from a survivor that adopted them."""
        for bot in self._bots:
            if seat := self._seat(bot.token):
                wanted = self._me not in (seat.home, seat.heir)
            else:
                wanted = self._timeline.seating.has_seat_for(bot)
            if wanted and bot.token not in self._asked:
                self._asked[bot.token] = tick
                events.append(replace(bot, tick=tick))

    def _seat(self, token: bytes) -> Seat | None:
        return self._timeline.seats.get(self._timeline.by_token.get(token, 0))

    def _serve(
        self, session: PlayerSession, tick: int, stopping: bool, events: list[Event]
    ) -> None:
        """Ask for the session's seat or, once this mirror has it, publish its requests."""
        timeline, hello, given = self._timeline, session.hello, session.input
        seat = self._seat(session.token)
        if seat and seat.visit > hello.visit:
            if seat.home != self._me:
                self.refused.append((session, _SEATED_ELSEWHERE))
            elif given.player is not None:  # the mirror that it was moving to has been lost
                self._take_requests(session, seat, tick, events)
        elif seat and seat.visit == hello.visit and self._me in (seat.home, seat.heir):
            session.first_asked = None
            if seat.home == self._me and session.updates:
                self._take_requests(session, seat, tick, events)
        elif given.asked_at is None or given.asked_at <= timeline.tick:
            session.first_asked = session.first_asked or tick
            join = join_of(self._settings, hello, session.host, tick, since=session.first_asked)
            if not seat and given.asked_at is not None and not timeline.seating.has_seat_for(join):
                self.refused.append((session, no_seat(self._settings, timeline, join)))
            elif not stopping and (granted := self._with_profile(session, join)):
                given.asked_at, given.player, session.actions = tick, None, None
                events.append(granted)

    def _with_profile(self, session: PlayerSession, join: Join) -> Join | None:
        """None until the store has given the profile that a new seat needs."""
        seating = self._timeline.seating
        id = seating.newcomer_id(join) if self._settings.game.profile_type else None
        if id is None or not seating.has_seat_for(join):
            return join
        grant = self._grants.grant(session.token, id, join.name)
        if isinstance(grant, Farewell):
            self.refused.append((session, grant))
            return None
        return replace(join, grant=grant) if grant else None

    def _take_requests(
        self, session: PlayerSession, seat: Seat, tick: int, events: list[Event]
    ) -> None:
        player = session.input.player = self._timeline.by_token[session.token]
        events += session.input.take_requests(tick, player)
        if self._settings.game.action_type and player in self._driven:
            session.actions = session.actions or self._new_action_queue(seat)
            self._actions[player] = session.actions


def _is_due(given: PlayerInput, seat: Seat, track: Track[Any], tick: int) -> bool:
    """Whether a person's body may have an event now. Commands for another epoch never count."""
    current = given.epoch == track.epoch
    if track.resting:
        return seat.wake_by <= tick or (current and given.wake <= tick)
    due = given.queue.due
    return current and due is not None and due <= tick


def join_of(settings: ServerSettings, hello: PlayerHello, host: str, tick: int, since: int) -> Join:
    return Join(
        tick=tick,
        token=seat_token(hello),
        visit=hello.visit,
        name=hello.name,
        colour=hello.colour,
        skill=0,
        ready=hello.ready,
        limit=settings.max_players,
        keys=name_keys(hello.name),
        address=host,
        id=player_id(hello.key, hello.name),
        key=key_fingerprint(hello.key),
        since=since,
        choices=encoded_choices(settings.game, hello.choices),
    )


def _bot_name(settings: ServerSettings, number: int) -> str:
    """Mirrors `a`, `b` and so on begin at different places. Seating numbers any that repeat."""
    names = settings.game.bot_names
    if not names:
        return f"bot-{settings.name}{number}"
    first = (sum(settings.name.encode()) - ord("a")) * NAMES_A_MIRROR
    return checked_name(names[(first + number - 1) % len(names)])


def _bot(settings: ServerSettings, number: int) -> Join:
    name = _bot_name(settings, number)
    token = hashlib.sha256(f"{settings.name}/{number}".encode()).digest()[:8]
    return Join(
        tick=0,
        token=token,
        visit=0,
        name=name,
        colour=0,
        skill=settings.bot_skill or 1 + number % 3,
        ready=True,
        limit=settings.max_players,
        keys=name_keys(name),
    )
