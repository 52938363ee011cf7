"""What a client and a home share of actions and effects: limits, encoding, and bots that act."""

from random import Random
from typing import Any, Literal

from gameod.game import AnyGame, Bot, Held, Nearby
from gameod.net.message import Malformed
from gameod.protocol.codec.game_codec import Codec, InputCodec, StateCodec, WrongType
from gameod.protocol.codec.limits import check_size

MAX_ACTION_BYTES = 4 << 10
"""Of one action or effect: enough for a deck list or a pen stroke."""
MAX_UNSETTLED_ACTIONS = 1024
MAX_UNSETTLED_BYTES = 64 << 10
"""Of one player's actions that have yet to reach `step`."""


class OnceCodec:
    """For a game's `action_type` or `effect_type`, either of which may be None."""

    def __init__(self, game: AnyGame, name: Literal["action", "effect"]) -> None:
        self._name, self._game_name = name, type(game).__name__
        self._codec: Codec[Any] | None = None
        if name == "action" and game.action_type:
            self._codec = InputCodec(game.action_type, name)
        elif name == "effect" and game.effect_type:
            self._codec = StateCodec(game.effect_type, name, public=False)

    def encode(self, value: Any) -> bytes:
        """Raises TypeError or ValueError for what no mirror would take."""
        name = self._name
        if self._codec is None:
            raise WrongType(f"{self._game_name} has no {name}_type, so it takes no {name}s")
        data = self._codec.encode(value)
        check_size(f"the {name}", len(data), MAX_ACTION_BYTES)
        return data

    def decode(self, data: bytes) -> Any:
        """Raises Malformed."""
        if self._codec is None or len(data) > MAX_ACTION_BYTES:
            raise Malformed(f"the game takes no such {self._name}")
        return self._codec.decode(data)


def think(
    game: AnyGame, nearby: Nearby[Any, Any], player: int, skill: int, random: Random, waiting: int
) -> tuple[Bot[Any], Any]:
    """One thought of a bot, at a server or a client: the bot with its actions, and its command."""
    track = nearby.tracks.get(player)
    state = track.at(nearby.tick) if track else None
    body: Any = state.input if isinstance(state, Held) else state
    bot = Bot(player, body, skill, random, waiting)
    if track:
        return bot, game.think(bot, nearby)
    game.think_without_body(bot, nearby)
    return bot, None
