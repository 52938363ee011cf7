"""Commands that wait for their tick. The home and the client's prediction share this code."""

import traceback
from collections import deque
from typing import Any, NamedTuple

from gameod.game import AnyGame, Nearby
from gameod.protocol.codec.game_codec import Codec, WrongType
from gameod.protocol.codec.limits import MAX_BODY_BYTES, TooLarge, check_size

MAX_QUEUED = 64
MAX_OVERDUE = 4
"""Commands that the game may put off. Past this the oldest go, so control soon returns."""


class Queued(NamedTuple):
    """A command, with its sequence number and the tick that it is meant for."""

    number: int
    tick: int
    command: Any


class CommandRefused(NamedTuple):
    """Stands for a command that is not applied, and yet counts as dealt with."""

    reason: str


def describe_error(error: Exception) -> str:
    """One line for the log. For the game's own exception, it says where that was raised."""
    if isinstance(error, TooLarge | WrongType):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{frame.filename}, line {frame.lineno}"
    return f"{frame.name} raised {type(error).__name__}: {error!s:.200} ({place})"


class CommandQueue:
    def __init__(self, game: AnyGame) -> None:
        self._game = game
        self._queue: deque[Queued] = deque()
        self.applied = 0
        """The number of the last command that was applied or dropped."""
        self.refusal: str | None = None
        """Why a command was last refused, until the home has logged that."""

    @property
    def due(self) -> int | None:
        """The tick of the next command."""
        return self._queue[0].tick if self._queue else None

    def push(self, queued: Queued) -> None:
        if queued.number > (self._queue[-1].number if self._queue else self.applied):
            self._queue.append(queued)
            if len(self._queue) > MAX_QUEUED:
                self._drop()

    def apply(self, body: Any, tick: int, nearby: Nearby[Any, Any], codec: Codec[Any]) -> Any:
        """The body after the commands that are due at `tick`, in the order they were given."""
        queue = self._queue
        while queue and queue[0].tick <= tick:
            after = self._control(body, queue[0].command, nearby, codec)
            if after is not None:
                body = after
            elif len(queue) <= MAX_OVERDUE or queue[MAX_OVERDUE].tick > tick:
                break
            self._drop()
        return body

    def _control(self, body: Any, command: Any, nearby: Nearby[Any, Any], codec: Codec[Any]) -> Any:
        """A command that fails leaves the body as it was: no player may end a room."""
        if isinstance(command, CommandRefused):
            self.refusal = command.reason
            return body
        try:
            after = self._game.control(body, command, nearby)
            if after is not None and after is not body:
                check_size("the body that it gives", len(codec.encode(after)), MAX_BODY_BYTES)
                self._game.critical(body, after)
                self._game.pose(self._game.advance(after, 1))
        except Exception as error:
            self.refusal = describe_error(error)
            return body
        return after

    def _drop(self) -> None:
        self.applied = self._queue.popleft().number
