"""The standing things of a world."""

from collections.abc import Callable, Iterator, Mapping
from typing import Generic, TypeVar

from gameod.space.grid import Extent, Grid

Item = TypeVar("Item")


class Scenery(Mapping[int, Item], Generic[Item]):
    """The things that stand in a world, such as walls, by key and by place.

    A game changes it in `Game.step`; clients are sent the changes.
    """

    def __init__(self, cell: int, extent: Callable[[Item], Extent]) -> None:
        self._cell = cell
        self._extent = extent
        self._items: dict[int, Item] = {}
        self._grid = Grid(cell)
        self._sprawling: set[int] = set()
        """The keys of items too large for the grid, which count as near everything."""
        self._changed: set[int] = set()
        self._unchecked: set[int] | None = None
        """The keys changed since mirrors last compared it. None stands for all."""
        self._unsaved: set[int] | None = None
        """Likewise, since it was last saved."""
        self.generation = 0
        """Rises whenever an item is replaced or removed. Until then items are only appended."""

    def __getitem__(self, key: int) -> Item:
        return self._items[key]

    def __iter__(self) -> Iterator[int]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def put(self, key: int, item: Item) -> None:
        self.remove(key)
        self._items[key] = item
        if self._grid.sprawls(extent := self._extent(item)):
            self._sprawling.add(key)
        else:
            self._grid.add(key, extent)
        self._touch(key)

    def remove(self, key: int) -> None:
        if key in self._items:
            del self._items[key]
            self._grid.discard(key)
            self._sprawling.discard(key)
            self._touch(key)
            self.generation += 1

    def clear(self) -> None:
        self._changed.update(self._items)
        self._unchecked = self._unsaved = None
        self._items, self._grid, self._sprawling = {}, Grid(self._cell), set()
        self.generation += 1

    def near(self, extent: Extent) -> list[Item]:
        """Every item that touches `extent`, and some that only come close, in order of key."""
        return [self._items[key] for key in self._keys_near(extent)]

    def _keys_near(self, extent: Extent) -> list[int]:
        keys = self._grid.near(extent)
        return sorted(self._sprawling.union(keys)) if self._sprawling else keys

    def _touch(self, key: int) -> None:
        self._changed.add(key)
        if self._unchecked is not None:
            self._unchecked.add(key)
        if self._unsaved is not None:
            self._unsaved.add(key)

    def _follow(self, items: Mapping[int, bytes | None], read: Callable[[bytes], Item]) -> None:
        """Take a mirror's changes into a copy, which passes on none. None removes an item."""
        for key, item in items.items():
            if item is None:
                self.remove(key)
            else:
                self.put(key, read(item))
        self._changed.clear()

    def _take_unsaved(self) -> set[int] | None:
        unsaved, self._unsaved = self._unsaved, set()
        return unsaved

    def _forget_saved(self) -> None:
        self._unsaved = None

    def _take_unchecked(self) -> set[int] | None:
        unchecked, self._unchecked = self._unchecked, set()
        return unchecked

    def _stop_checking(self) -> None:
        self._unchecked = None

    def _take_changes(self) -> list[int]:
        """The keys put or removed since the last call. For the framework, not for games."""
        changed, self._changed = sorted(self._changed), set()
        return changed
