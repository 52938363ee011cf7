"""One seat's actions at its home, until they are published."""

from collections import deque
from typing import Any

from gameod.game import TICK_RATE, AnyGame, Nearby
from gameod.net.message import Malformed
from gameod.net.token_bucket import TokenBucket
from gameod.protocol.events import Act
from gameod.protocol.inputs.actions import MAX_UNSETTLED_ACTIONS, MAX_UNSETTLED_BYTES, OnceCodec
from gameod.protocol.inputs.commands import describe_error
from gameod.protocol.mirror_player import Actions
from gameod.server.cluster.match import Match
from gameod.server.players.player_input import MAX_EARLY
from gameod.server.simulation.seat import Seat

BYTES_RATE, BYTES_BURST = 4 << 10, 8 << 10
"""A second, and at once. Actions go to every mirror, so those beyond this wait their turn."""
OVERHEAD_BYTES = 24
"""An event's own fields, which also hold the smallest actions to about 150 a second."""
MAX_PER_TICK = 16


class ActionQueue:
    """Takes each number once and in order, starting after the last that the seat has settled.

    It belongs to one stay of the seat at this home. What it has not published when that ends, the
    client sends to the next home.
    """

    def __init__(self, game: AnyGame, codec: OnceCodec, seat: Seat, match: Match) -> None:
        self._game, self._codec, self._match = game, codec, match
        self.refusal: str | None = None
        """Why `check_action` last failed, until that has been logged."""
        self._joined = seat.joined
        self.last = seat.acted
        """The number of the newest action that it has taken."""
        self._waiting: deque[tuple[int, int, bytes]] = deque()
        """(number, tick, action)"""
        self._bytes = 0
        self._budget = TokenBucket(BYTES_RATE, BYTES_BURST, match.frontier / TICK_RATE)

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    def has_room_for(self, data: bytes) -> bool:
        fits = self._bytes + len(data) <= MAX_UNSETTLED_BYTES
        return fits and len(self._waiting) < MAX_UNSETTLED_ACTIONS

    def receive(self, message: Actions) -> None:
        """Those that are out of turn are repeats, or will be sent again. Raises Malformed."""
        if message.joined != self._joined:
            return
        for number, (tick, data) in enumerate(message.actions, message.first):
            if number == self.last + 1:
                if not self.has_room_for(data):
                    raise Malformed("too many actions at once")
                self._codec.decode(data)  # so that no mirror fails on it later
                self.push(min(tick, self._match.frontier + MAX_EARLY), data)

    def push(self, tick: int, data: bytes) -> None:
        self.last += 1
        self._waiting.append((self.last, tick, data))
        self._bytes += len(data)

    def take(self, player: int, nearby: Nearby[Any, Any]) -> list[Act]:
        """The events of this tick. An action is never published before its own."""
        tick = nearby.tick
        events: list[Act] = []
        while self._waiting and len(events) < MAX_PER_TICK:
            number, due, data = self._waiting[0]
            if due > tick or not self._budget.allows(tick / TICK_RATE):
                break
            self._waiting.popleft()
            self._bytes -= len(data)
            checked = self._checked(player, data, nearby)
            self._budget.spend(max(len(data), len(checked)) + OVERHEAD_BYTES)
            events.append(Act(tick, player, number, checked))
        return events

    def _checked(self, player: int, data: bytes, nearby: Nearby[Any, Any]) -> bytes:
        """Empty for an action that is dropped: no player may end a room."""
        try:
            action = self._game.check_action(player, self._codec.decode(data), nearby)
            return b"" if action is None else self._codec.encode(action)
        except Exception as error:
            self.refusal = describe_error(error)
            return b""
