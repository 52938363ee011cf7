"""Lets the clients of one process decode once what they are all sent, as bots and guests are."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from gameod.game import AnyGame
from gameod.protocol.codec.game_codec import Codec, GameCodecs

T = TypeVar("T")
KEPT_VALUES = 1024
"""More than a crowd makes in the few updates within which all its clients read the same one."""
KEPT_WORLDS = 2
"""Encoded ones, which may be large: the newest, and the last for a client that is behind."""

_codecs: WeakValueDictionary[int, GameCodecs] = WeakValueDictionary()
"""By the identity of their game, which they keep alive."""


def shared_codecs(game: AnyGame) -> GameCodecs:
    """The same for all who play this game, for as long as any does."""
    return _codecs.setdefault(id(game), GameCodecs(game))


def shared_decoder(codec: Codec[T]) -> Callable[[bytes], T]:
    """As `codec.decode`, but a value that cannot be changed is shared by all who read it."""
    return functools.partial(_decode, codec) if codec.immutable else codec.decode


@functools.lru_cache(KEPT_VALUES)
def _decode(codec: Codec[Any], data: bytes) -> Any:
    return codec.decode(data)
