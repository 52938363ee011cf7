"""Commands that wait for their tick. The home and the client's prediction share this code."""

from collections import deque
from typing import Any, NamedTuple

from gameod.game import AnyGame, Nearby

MAX_QUEUED = 64
MAX_OVERDUE = 4
"""Commands that the game may put off. Past this the oldest go, so control soon returns."""


class Queued(NamedTuple):
    number: int
    tick: int
    command: Any


class CommandQueue:
    def __init__(self, game: AnyGame) -> None:
        self._game = game
        self._queue: deque[Queued] = deque()
        self.applied = 0
        """The number of the last command that was applied or dropped."""

    @property
    def due(self) -> int | None:
        """The tick of the next command."""
        return self._queue[0].tick if self._queue else None

    def push(self, queued: Queued) -> None:
        if queued.number > (self._queue[-1].number if self._queue else self.applied):
            self._queue.append(queued)
            if len(self._queue) > MAX_QUEUED:
                self._drop()

    def apply(self, body: Any, tick: int, nearby: Nearby[Any, Any]) -> Any:
        """The body after the commands that are due at `tick`, in the order they were given."""
        queue = self._queue
        while queue and queue[0].tick <= tick:
            after = self._game.control(body, queue[0].command, nearby)
            if after is not None:
                body = after
            elif len(queue) <= MAX_OVERDUE or queue[MAX_OVERDUE].tick > tick:
                break
            self._drop()
        return body

    def _drop(self) -> None:
        self.applied = self._queue.popleft().number
