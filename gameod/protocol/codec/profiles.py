"""The encoding of a game's profiles."""

import functools
from typing import Any

from gameod.game import AnyGame
from gameod.protocol.codec.fields import holds
from gameod.protocol.codec.game_codec import Codec, StateCodec
from gameod.space.dice import Dice

_KEPT_CLASSES = 16


def profile_codec(game: AnyGame, public: bool = False) -> Codec[Any]:
    return _codec(game.profile_type or int, public)


def public_profile(game: AnyGame, data: bytes) -> bytes:
    """A profile as its own player may have it."""
    if not _has_dice(game.profile_type):
        return data
    return profile_codec(game, public=True).encode(profile_codec(game).decode(data))


@functools.lru_cache(_KEPT_CLASSES)
def _codec(kind: type, public: bool) -> Codec[Any]:
    return StateCodec(kind, "profile", public)


@functools.lru_cache(_KEPT_CLASSES)
def _has_dice(kind: type) -> bool:
    return holds(kind, Dice)
