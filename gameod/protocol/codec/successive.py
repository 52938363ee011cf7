"""Decodes one state after another, at a cost that follows what has changed between them."""

import functools
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from msgspec import Raw

from gameod import classes
from gameod.net.memo import Memo
from gameod.net.message import decoder
from gameod.protocol.codec.game_codec import CACHED_CLASSES, Codec
from gameod.protocol.codec.shared import KEPT_WORLD_BYTES

T = TypeVar("T")
_read_fields = decoder(list[Raw])


def _split(data: bytes) -> tuple[bytes, ...]:
    return tuple(map(bytes, _read_fields(data)))


_fields = Memo(_split, lambda data, _: 2 * len(data), KEPT_WORLD_BYTES)


@functools.lru_cache(CACHED_CLASSES)
def _field_codecs(cls: type) -> list[tuple[str, Codec[Any]]]:
    """For each field that is sent: the constructor's name for it, and its codec."""
    hints = classes.field_types(cls)
    return [(field.argument, Codec(hints[field.name])) for field in classes.sent_fields(cls)]


class SuccessiveDecoder(Generic[T]):
    """A field whose bytes are as they last were keeps its value, so the states are read only."""

    def __init__(self, cls: type[T], codec: Codec[T]) -> None:
        self._cls: Callable[..., T] = cls
        self._codec = codec
        self._encoded: dict[str, bytes] = {}
        self._values: dict[str, Any] = {}

    def decode(self, data: bytes) -> T:
        """What the codec's `decode` would return or raise."""
        try:
            return self._decode_fields(data)
        except Exception:  # a union, a class as an earlier version recorded it, or bad input
            return self._codec.decode(data)

    def _decode_fields(self, data: bytes) -> T:
        for (name, codec), field in zip(_field_codecs(self._cls), _fields[data], strict=True):
            if self._encoded.get(name) != field:
                self._values[name] = codec.decode(field)
                self._encoded[name] = field
        return self._cls(**self._values)
