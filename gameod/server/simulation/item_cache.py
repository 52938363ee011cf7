"""Keeps the scenery's encoding, so that a newcomer to a large world does not hold up the match."""

from collections.abc import Iterable
from typing import Any

from gameod.protocol.codec.game_codec import Codec
from gameod.space.scenery import Scenery


class ItemCache:
    """Only immutable items are kept. Those hold no `Dice`, so every codec writes them alike."""

    def __init__(self) -> None:
        self._items: dict[int, Any] = {}
        self._encodings: dict[int, bytes] = {}

    def encode(
        self, scenery: Scenery[Any], keys: Iterable[int], codec: Codec[Any]
    ) -> dict[int, bytes]:
        """Those of these keys that the scenery has, in their order. The others are forgotten."""
        items, known, encodings = scenery._items, self._items, self._encodings
        if keys is scenery:
            chosen = items
        else:
            chosen = {}
            for key in keys:
                if key in items:
                    chosen[key] = items[key]
                else:
                    known.pop(key, None)
                    encodings.pop(key, None)
        return {
            key: encodings[key] if known.get(key) is item else self._add(key, item, codec)
            for key, item in chosen.items()
        }

    def _add(self, key: int, item: Any, codec: Codec[Any]) -> bytes:
        encoding = codec.encode(item)
        self.remember(key, item, encoding)
        return encoding

    def remember(self, key: int, item: Any, encoding: bytes) -> None:
        try:
            hash(item)  # fails unless it and all that it holds are frozen
        except TypeError:
            return
        self._items[key] = item
        self._encodings[key] = encoding
