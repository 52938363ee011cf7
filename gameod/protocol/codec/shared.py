"""Lets the clients of one process decode once what they are all sent, as bots and guests are."""

import functools
from collections.abc import Callable
from typing import TypeVar
from weakref import WeakValueDictionary

from gameod.game import AnyGame
from gameod.net.memo import Memo
from gameod.protocol.codec.game_codec import Codec, GameCodecs

T = TypeVar("T")
KEPT_BYTES = 256 << 10
"""Of one kind of value, as it is encoded. A crowd makes less in the few updates within which all
its clients read the same one."""
KEPT_WORLD_BYTES = 1 << 20
"""Enough for many rooms' worlds, or for a crowd's last few, which a client that is behind reads."""
KEPT_DECODERS = 16
"""A game has two, and each reload of it makes them anew."""

_codecs: WeakValueDictionary[int, GameCodecs] = WeakValueDictionary()
"""By the identity of their game, which they keep alive."""


def shared_codecs(game: AnyGame) -> GameCodecs:
    """The same for all who play this game, for as long as any does."""
    return _codecs.setdefault(id(game), GameCodecs(game))


@functools.lru_cache(KEPT_DECODERS)
def shared_decoder(codec: Codec[T]) -> Callable[[bytes], T]:
    """As `codec.decode`, but a value that cannot be changed is shared by all who read it."""
    if not codec.immutable:
        return codec.decode
    return Memo(codec.decode, lambda data, _: len(data), KEPT_BYTES).__getitem__
