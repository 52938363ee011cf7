"""A `Simulation`'s inputs that wait for their tick. Each is held for one tick at least."""

from typing import Any

from gameod.game import AnyGame, Held, Nearby, Simulation
from gameod.protocol.codec.game_codec import Codec
from gameod.protocol.inputs.commands import CommandQueue, CommandRefused
from gameod.space.analog import same_presses


class InputQueue(CommandQueue):
    """Inputs that are due together take a tick each, unless only a stick or a mouse has moved."""

    def apply(self, body: Any, tick: int, nearby: Nearby[Any, Any], codec: Codec[Any]) -> Any:
        """`body` says which input it holds, so one that an earlier home applied is passed over."""
        queue = self._queue
        while queue and queue[0].number <= body.number:
            self._drop()
        if not queue or queue[0].tick > tick:
            return body
        while self._is_superseded(tick):
            self._drop()
        number, _, command = queue[0]
        self._drop()
        held: Held = self._control(body, command, nearby, codec)
        return type(body)(number, held.input)

    def _is_superseded(self, tick: int) -> bool:
        queue = self._queue
        if len(queue) < 2 or queue[1].tick > tick or isinstance(queue[1].command, CommandRefused):
            return False
        return same_presses(queue[0].command, queue[1].command)


def queue_for(game: AnyGame) -> CommandQueue:
    return InputQueue(game) if isinstance(game, Simulation) else CommandQueue(game)
