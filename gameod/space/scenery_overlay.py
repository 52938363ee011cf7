"""Scenery that a step may change without changing what lies under it."""

from collections.abc import Iterator

from gameod.space.grid import Extent
from gameod.space.scenery import Item, Scenery


class SceneryOverlay(Scenery[Item]):
    """Holds only what has been put and removed, so that a new one costs nothing."""

    def __init__(self, base: Scenery[Item]) -> None:
        super().__init__(base._cell, base._extent)
        self._base = base
        self._hidden: set[int] = set()
        """The keys of the base whose items have been removed or replaced."""
        self.generation = base.generation

    @property
    def changed(self) -> bool:
        return bool(self._items or self._hidden)

    def __getitem__(self, key: int) -> Item:
        if key in self._items or key in self._hidden:
            return self._items[key]
        return self._base[key]

    def __iter__(self) -> Iterator[int]:
        yield from (key for key in self._base if key not in self._hidden)
        yield from self._items

    def __len__(self) -> int:
        return len(self._base) - len(self._hidden) + len(self._items)

    def remove(self, key: int) -> None:
        super().remove(key)
        if key in self._base and key not in self._hidden:
            self._hidden.add(key)
            self.generation += 1

    def clear(self) -> None:
        super().clear()
        self._hidden = set(self._base)

    def near(self, extent: Extent) -> list[Item]:
        if not self.changed:
            return self._base.near(extent)
        keys = {*self._base._keys_near(extent)} - self._hidden
        return [self[key] for key in sorted(keys.union(self._keys_near(extent)))]
