"""What a player has asked for. The session puts it in, and the home takes it out as events."""

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from gameod.game import TICK_RATE, AnyGame, Nearby
from gameod.net.message import Malformed
from gameod.net.text import CHAT_BURST
from gameod.protocol.codec.game_codec import Codec
from gameod.protocol.events import Event, Ready, Say
from gameod.protocol.inputs.commands import MAX_QUEUED, Queued
from gameod.protocol.inputs.input_queue import queue_for
from gameod.protocol.mirror_player import Commands, Speak
from gameod.server.cluster.match import Match
from gameod.server.players.command_reader import CommandReader

MAX_EARLY = TICK_RATE // 2
"""A command stamped further ahead than this is taken as stamped this far ahead."""
MAX_PER_MESSAGE = 8 * MAX_QUEUED
"""Far more commands than a client keeps, so no honest one sends them."""


class InputSchedule(NamedTuple):
    """What a home shares with its players' inputs."""

    match: Match
    nearby: Nearby[Any, Any]
    due: dict[int, int]
    """The tick from which each player may have an event, so that idle ones cost nothing."""


class PlayerInput:
    """One player's commands, readiness and chat, until they are published."""

    def __init__(self, game: AnyGame, codec: Codec[Any], schedule: InputSchedule | None) -> None:
        self._game, self._codec = game, codec
        self.chat: deque[Speak] = deque(maxlen=CHAT_BURST)
        self.ready: bool | None = None
        self.reset(schedule)

    def reset(self, schedule: InputSchedule | None) -> None:
        """Forget what belongs to one copy of a match. There is no schedule between two."""
        self._schedule = schedule
        self._reader: CommandReader | None = None
        self.player: int | None = None
        """Set by the home while it has the player's seat."""
        self.asked_at: int | None = None
        """The tick at which the home last asked for the seat."""
        self.queue = queue_for(self._game)
        self.epoch = -1
        """That of the body which the queued commands are for."""
        self.wake = 0
        """The tick at which the player would have a resting body move again."""

    def take_over(self, old: "PlayerInput") -> None:
        """The player has reconnected, and no command may be lost or applied twice."""
        self.queue, self.epoch, self.wake = old.queue, old.epoch, old.wake

    def add_commands(self, message: Commands) -> None:
        """A command is applied at its tick or, if that has been published, at the next."""
        if len(message.commands) > MAX_PER_MESSAGE:
            raise Malformed("too many commands at once")
        if self._schedule is None or self.player is None:
            return
        match, nearby, due = self._schedule
        track = nearby.tracks.get(self.player)
        if track is None or track.epoch != message.epoch:
            return
        latest = match.frontier + MAX_EARLY
        if self.epoch != message.epoch:
            self.queue = queue_for(self._game)
            self.epoch = message.epoch
            self.wake = min(message.tick, latest)
        time = match.frontier / TICK_RATE
        reader = self._reader = self._reader or CommandReader(self._codec, time)
        for number, tick, data in message.commands[-MAX_QUEUED:]:
            self.queue.push(Queued(number, min(tick, latest), reader.read(data, time)))
        due[self.player] = 0 if track.resting else self.queue.due or 0

    def take_requests(self, tick: int, player: int) -> Iterator[Event]:
        """The events for whatever needs a seat but no body."""
        if self.ready is not None:
            yield Ready(tick, player, self.ready)
            self.ready = None
        if self.chat:
            line = self.chat.popleft()
            yield Say(tick, player, line.text, line.team)
