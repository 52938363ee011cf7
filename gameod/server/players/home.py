"""Makes this mirror's events, from its players' commands and wishes and its bots' thoughts.

Seats are handled by comparing what is settled with what is wanted, so that a change of home,
a lost mirror or a restart needs no case of its own.
"""

import hashlib
from random import Random
from typing import Any

from msgspec.structs import replace

from gameod.game import TICK_RATE, Track
from gameod.net.handshake import Farewell
from gameod.net.message import Malformed
from gameod.protocol.commands import MAX_QUEUED, CommandQueue, Queued
from gameod.protocol.events import AdminEvent, Event, Join, Leave, Member, Move, Ready, Release, Say
from gameod.protocol.game_codec import GameCodecs
from gameod.protocol.mirror_player import Commands
from gameod.server.admin.admin_state import name_keys
from gameod.server.cluster.match import MatchState
from gameod.server.overload import RoomLoad
from gameod.server.players.bots import BotQueue
from gameod.server.players.command_reader import CommandReader
from gameod.server.players.player_session import PlayerSession
from gameod.server.settings import ServerSettings
from gameod.server.simulation.settled_timeline import Seat, SettledTimeline

COMPARE_TICKS = 6
"""Between two looks at the seats and the chat, and as many again for each step of batching."""
ABSENT_TICKS = TICK_RATE
"""Settled ticks for which a player who went without a farewell may yet prove to have moved."""
MAX_EARLY = TICK_RATE // 2
"""A command stamped further ahead than this is taken as stamped this far ahead."""


def no_seat(settings: ServerSettings, timeline: SettledTimeline | None, name: str) -> Farewell:
    if timeline and not timeline.admits(name):
        return Farewell("the roster is locked")
    return Farewell(f"the room is full: all {settings.max_players} seats are taken")


class Home:
    def __init__(
        self,
        settings: ServerSettings,
        codecs: GameCodecs,
        me: Member,
        state: MatchState,
        sessions: dict[bytes, PlayerSession],
        load: RoomLoad,
        random: Random,
    ) -> None:
        self._settings, self._codecs, self._me, self._sessions = settings, codecs, me, sessions
        self._timeline, self._live = state.timeline, state.live
        self._load, random = load, Random(random.getrandbits(64))
        self._own_bots = BotQueue(settings.game, load.own_bots, load.work_clock, random)
        self._adopted_bots = BotQueue(settings.game, load.adopted_bots, load.work_clock, random)
        self._absent_since: dict[int, int] = {}
        self.departed: dict[bytes, int] = {}
        """The tick at which each player left for good, by token, until that tick is settled."""
        self._asked: dict[object, int] = {}
        """The tick of each request that may not be settled yet."""
        self._driven: dict[int, tuple[Seat, PlayerSession | None]] = {}
        self._busy: dict[int, int] = {}
        """From when each may have an event: bodies at rest, and players with commands."""
        self._bots = [self._bot(number) for number in range(1, settings.bots + 1)]
        self.dismissed: list[tuple[PlayerSession, Farewell]] = []
        self.orders: list[AdminEvent] = []
        self.changed = True
        """Set when seats or guests have changed, so that they are compared on the next tick."""

    def _bot(self, number: int) -> Join:
        settings = self._settings
        name = f"bot-{settings.name}{number}"
        token = hashlib.sha256(f"{settings.name}/{number}".encode()).digest()[:8]
        skill = settings.bot_skill or 1 + number % 3
        return Join(0, token, 0, name, token[0], skill, True, settings.max_players, name_keys(name))

    def take_commands(self, session: PlayerSession, message: Commands, frontier: int) -> None:
        """A command is applied at its tick or, if that has been published, at the next."""
        if len(message.commands) > 8 * MAX_QUEUED:
            raise Malformed("too many commands at once")
        track = self._live.nearby.tracks.get(session.player or 0)
        if track is None or track.epoch != message.epoch:
            return
        latest = frontier + MAX_EARLY
        if session.epoch != message.epoch:
            session.queue, session.epoch = CommandQueue(self._settings.game), message.epoch
            session.wake = min(message.tick, latest)
        time = frontier / TICK_RATE
        reader = session.reader = session.reader or CommandReader(self._codecs.command, time)
        for number, tick, data in message.commands[-MAX_QUEUED:]:
            session.queue.push(Queued(number, min(tick, latest), reader.read(data, time)))
        if session.player in self._driven:
            self._busy[session.player] = 0 if track.resting else session.queue.due or 0

    def events(self, tick: int, stopping: bool, now: float) -> list[Event]:
        events: list[Event] = [replace(order, tick=tick) for order in self.orders]
        self.orders.clear()
        if self.changed or tick % (COMPARE_TICKS * (1 + self._load.batch)) == 0:
            self.changed = False
            self._compare_seats(tick, stopping, events)
        nearby = self._live.nearby
        nearby._move_on(tick)
        thoughts = self._own_bots.think(nearby, now) | self._adopted_bots.think(nearby, now)
        busy = [player for player, due in self._busy.items() if due <= tick]
        for player in sorted({*busy, *thoughts}):
            (seat, session), track = self._driven[player], nearby.tracks.get(player)
            if track and (move := self._drive(player, seat, track, session, thoughts.get(player))):
                events.append(move)
            due = session.queue.due if session else None
            if track and track.resting:
                due = tick
            if track and due is not None:
                self._busy[player] = due
            else:
                self._busy.pop(player, None)
        return events

    def _drive(
        self,
        player: int,
        seat: Seat,
        track: Track[Any],
        session: PlayerSession | None,
        thought: Any,
    ) -> Move | None:
        """`thought` is a bot's command, if it has one."""
        game, nearby = self._settings.game, self._live.nearby
        tick = nearby.tick
        if session is None:
            before = track.at(tick)
            after = before if thought is None else game.control(before, thought, nearby)
        else:
            current = session.epoch == track.epoch
            due = session.queue.due if current else None
            if track.resting:
                asked = session.wake if current else None
                due = seat.wake_by if asked is None else min(asked, seat.wake_by)
            if due is None or due > tick:
                return None
            before = track.at(tick)
            after = (
                session.queue.apply(before, tick, nearby, self._codecs.body) if current else before
            )
        after = before if after is None else after
        if after == before and not track.resting:
            return None
        critical = track.resting or game.critical(before, after)
        return Move(tick, player, track.epoch, self._codecs.body.encode(after), critical)

    def _compare_seats(self, tick: int, stopping: bool, events: list[Event]) -> None:
        timeline = self._timeline
        self._asked = {key: at for key, at in self._asked.items() if at > timeline.tick}
        self._driven, self._busy = {}, {}
        absent_since, self._absent_since = self._absent_since, {}
        for player, seat in timeline.seats.items():
            if seat.home != self._me or player in self._asked:
                continue
            session = self._sessions.get(seat.token)
            if seat.heir:
                is_bot = bool(timeline.players[player].skill)
                events.append(Release(tick, player, rest=stopping or is_bot))
            elif session or timeline.players[player].skill:
                self._driven[player] = seat, session
                if seat.resting or (session and session.queue.due is not None):
                    self._busy[player] = 0
                continue
            else:
                since = self._absent_since[player] = absent_since.get(player, tick)
                if seat.token not in self.departed and timeline.tick < since + ABSENT_TICKS:
                    continue
                events.append(Leave(tick, player))
            self._asked[player] = tick
        self.departed = {token: at for token, at in self.departed.items() if at > timeline.tick}
        self._assign_bots()
        for session in self._sessions.values():
            self._serve(session, tick, stopping, events)
        if not stopping:
            self._seat_bots(tick, events)

    def _assign_bots(self) -> None:
        own = {bot.token for bot in self._bots}
        bots = {
            player: seat.token for player, (seat, session) in self._driven.items() if not session
        }
        self._own_bots.assign([player for player, token in bots.items() if token in own])
        self._adopted_bots.assign([player for player, token in bots.items() if token not in own])

    def _seat_bots(self, tick: int, events: list[Event]) -> None:
        """Also takes this mirror's bots back from a survivor that adopted them."""
        timeline = self._timeline
        for bot in self._bots:
            seat = self._seat(bot.token)
            wanted = (
                self._me not in (seat.home, seat.heir)
                if seat
                else len(timeline.seats) < bot.limit and timeline.admits(bot.name)
            )
            if wanted and bot.token not in self._asked:
                self._asked[bot.token] = tick
                events.append(replace(bot, tick=tick))

    def _seat(self, token: bytes) -> Seat | None:
        return self._timeline.seats.get(self._timeline.by_token.get(token, 0))

    def _serve(
        self, session: PlayerSession, tick: int, stopping: bool, events: list[Event]
    ) -> None:
        timeline, hello, seat = self._timeline, session.hello, self._seat(session.token)
        if seat and seat.visit > hello.visit:
            if seat.home != self._me:
                self.dismissed.append((session, Farewell("the seat is at another mirror", False)))
        elif seat and seat.visit == hello.visit and self._me in (seat.home, seat.heir):
            if seat.home == self._me and session.updates:
                self._attend(session, timeline.by_token[session.token], tick, events)
        elif session.asked_at is None or session.asked_at <= timeline.tick:
            full = len(timeline.seats) >= self._settings.max_players
            closed = full or not timeline.admits(hello.name)
            if not seat and session.asked_at is not None and closed:
                self.dismissed.append((session, no_seat(self._settings, timeline, hello.name)))
            elif not stopping:
                session.asked_at, session.player, limit = tick, None, self._settings.max_players
                events.append(
                    Join(
                        tick=tick,
                        token=session.token,
                        visit=hello.visit,
                        name=hello.name,
                        colour=hello.colour,
                        skill=0,
                        ready=hello.ready,
                        limit=limit,
                        keys=name_keys(hello.name),
                        address=session.host,
                    )
                )

    def _attend(self, session: PlayerSession, player: int, tick: int, events: list[Event]) -> None:
        session.player = player
        if session.ready is not None:
            events.append(Ready(tick, player, session.ready))
            session.ready = None
        if session.chat:
            events.append(Say(tick, player, session.chat.popleft()))
