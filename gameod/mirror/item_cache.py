"""Keeps the scenery's encoding, so that a newcomer to a large world does not hold up the match."""

from collections.abc import Iterable, Mapping
from typing import Any

from gameod.wire.codec import Codec


class ItemCache:
    """Only immutable items are kept. Those hold no `Dice`, so every codec writes them alike."""

    def __init__(self) -> None:
        self._items: dict[int, Any] = {}
        self._encodings: dict[int, bytes] = {}

    def encode(
        self, scenery: Mapping[int, Any], keys: Iterable[int], codec: Codec[Any]
    ) -> dict[int, bytes]:
        """Those of these keys that the scenery has, in their order. The others are forgotten."""
        known, encodings = self._items, self._encodings
        encoded = {}
        for key in keys:
            try:
                item = scenery[key]
            except KeyError:
                known.pop(key, None)
                encodings.pop(key, None)
                continue
            if known.get(key) is item:
                encoded[key] = encodings[key]
            else:
                encoded[key] = codec.encode(item)
                self.remember(key, item, encoded[key])
        return encoded

    def remember(self, key: int, item: Any, encoding: bytes) -> None:
        try:
            hash(item)  # fails unless it and all that it holds are frozen
        except TypeError:
            return
        self._items[key] = item
        self._encodings[key] = encoding
