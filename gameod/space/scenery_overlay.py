"""Scenery that a step may change without changing what lies under it."""

import itertools
from collections.abc import Iterator

from gameod.space.grid import Extent
from gameod.space.scenery import Item, Scenery

_GENERATIONS = itertools.count(1 << 48)
"""Each change has a new one, so that what is cached from one prediction is not used for another."""


class SceneryOverlay(Scenery[Item]):
    """Holds only what has been put and removed, so that a new one costs nothing."""

    def __init__(self, base: Scenery[Item]) -> None:
        super().__init__(base._cell, base._extent)
        self._base = base
        self.touched: set[int] = set()
        """The keys that have been put or removed. What the base has for them does not count."""
        self.generation = base.generation

    def __getitem__(self, key: int) -> Item:
        if key in self.touched:
            return self._items[key]
        return self._base[key]

    def __iter__(self) -> Iterator[int]:
        yield from (key for key in self._base if key not in self.touched)
        yield from self._items

    def __len__(self) -> int:
        hidden = sum(key in self._base for key in self.touched)
        return len(self._base) - hidden + len(self._items)

    def remove(self, key: int) -> None:
        if key in self:
            super().remove(key)
            self._touch(key)

    def clear(self) -> None:
        super().clear()
        self.touched.update(self._base)
        self.generation = next(_GENERATIONS)

    def _touch(self, key: int) -> None:
        self.touched.add(key)
        self.generation = next(_GENERATIONS)

    def near(self, extent: Extent) -> list[Item]:
        if not self.touched:
            return self._base.near(extent)
        keys = {*self._base._keys_near(extent)} - self.touched
        return [self[key] for key in sorted(keys.union(self._keys_near(extent)))]
