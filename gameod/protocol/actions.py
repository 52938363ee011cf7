"""What a client and a home share of actions and effects: limits, encoding, and bots that act."""

from random import Random
from typing import Any

from gameod.game import AnyGame, Bot, Nearby
from gameod.net.message import Malformed
from gameod.protocol.fields import misfit
from gameod.protocol.game_codec import Codec, WrongType
from gameod.protocol.limits import check_size

MAX_ACTION_BYTES = 4 << 10
"""Of one action or effect: enough for a deck list or a pen stroke."""
MAX_UNSETTLED_ACTIONS = 1024
MAX_UNSETTLED_BYTES = 64 << 10
"""Of one player's actions that have yet to reach `step`."""


class OnceCodec:
    """For a game's `action_type` or `effect_type`, either of which may be None."""

    def __init__(self, game: AnyGame, name: str) -> None:
        self._name, self._game_name = name, type(game).__name__
        self._kind = getattr(game, f"{name}_type")
        self._codec: Codec[Any] | None = None if self._kind is None else Codec(self._kind)

    def encode(self, value: Any) -> bytes:
        """Raises TypeError or ValueError for what no mirror would take."""
        name = self._name
        if self._codec is None:
            raise WrongType(f"{self._game_name} has no {name}_type, so it takes no {name}s")
        if not isinstance(value, self._kind):
            kind = getattr(self._kind, "__name__", self._kind)
            raise WrongType(f"the {name} is {value!r:.80}, but {name}_type is {kind}")
        try:
            data = self._codec.encode(value)
            self._codec.decode(data)
        except (Malformed, TypeError, ValueError, OverflowError, AttributeError) as error:
            raise WrongType(misfit(name, value, type(value)) or f"{name}: {error}") from None
        check_size(f"the {name}", len(data), MAX_ACTION_BYTES)
        return data

    def decode(self, data: bytes) -> Any:
        """Raises Malformed, whatever a validator of the game's raises."""
        if self._codec is None or len(data) > MAX_ACTION_BYTES:
            raise Malformed(f"the game takes no such {self._name}")
        try:
            return self._codec.decode(data)
        except Exception as error:
            raise Malformed(f"a bad {self._name}: {error!s:.200}") from error


def think(
    game: AnyGame, nearby: Nearby[Any, Any], player: int, skill: int, random: Random, waiting: int
) -> tuple[Bot[Any], Any]:
    """One thought of a bot, at a server or a client: the bot with its actions, and its command."""
    track = nearby.tracks.get(player)
    bot: Bot[Any] = Bot(player, track and track.at(nearby.tick), skill, random, waiting)
    if track:
        return bot, game.think(bot, nearby)
    game.think_without_body(bot, nearby)
    return bot, None
