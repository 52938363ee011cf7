"""A cell grid that finds what may lie near a place."""

import math
from collections import defaultdict
from collections.abc import Iterable

Cell = tuple[int, int]
Extent = tuple[float, float, float, float, float]
"""(x0, y0, x1, y1, radius): the points within `radius` of a segment."""
_Whole = tuple[int, int, int, int, int]

MAX_CELLS = 4096
_NONE: set[int] = set()


def _whole(extent: Extent) -> _Whole:
    """One of whole numbers that covers it."""
    x0, y0, x1, y1, radius = extent
    if type(x0 + y0 + x1 + y1 + radius) is int:
        return extent  # type: ignore[return-value]
    return round(x0), round(y0), round(x1), round(y1), math.ceil(radius) + 1


class Grid:
    """Integer keys, filed under every cell that their extents touch."""

    def __init__(self, cell: int) -> None:
        self._cell = cell
        self._keys: defaultdict[Cell, set[int]] = defaultdict(set)
        self._cells: dict[int, tuple[Cell, ...]] = {}
        """Tuples, which the garbage collector skips. A set for each key would make it pause long
        enough for a mirror to be cut."""

    def add(self, key: int, extent: Extent) -> list[Cell]:
        """File `key` under `extent`, as well as wherever it already is. Returns those cells."""
        cells = self._covering(_whole(extent))
        new_cells = []
        for cell in cells:
            keys = self._keys[cell]
            if key not in keys:
                keys.add(key)
                new_cells.append(cell)
        self._cells[key] = self._cells.get(key, ()) + tuple(new_cells)
        return cells

    def discard(self, key: int) -> None:
        for cell in self._cells.pop(key, ()):
            keys = self._keys[cell]
            keys.remove(key)
            if not keys:  # or a world without end would keep every cell that it has ever used
                del self._keys[cell]

    def near(self, extent: Extent) -> list[int]:
        """Every key whose extent touches this one, and some that only come close, in order."""
        x0, y0, x1, y1, radius = extent = _whole(extent)
        size = self._cell
        cell = x0 // size, y0 // size
        if not radius and cell == (x1 // size, y1 // size):  # nearly every step of a body
            return sorted(self._keys.get(cell, ()))
        return sorted(self._cells if self.sprawls(extent) else self.within(self._covering(extent)))

    def sprawls(self, extent: Extent) -> bool:
        """Whether it touches too many cells to list."""
        x0, y0, x1, y1, radius = extent
        width = 2 * abs(radius) // self._cell + 1
        return ((abs(x1 - x0) + abs(y1 - y0)) // self._cell + width) * width > MAX_CELLS

    def within(self, cells: Iterable[Cell]) -> set[int]:
        """The keys filed under any of these cells."""
        return _NONE.union(*filter(None, map(self._keys.get, cells)))

    def _covering(self, extent: _Whole) -> list[Cell]:
        x0, y0, x1, y1, radius = extent
        size = self._cell
        if x1 < x0:
            x0, y0, x1, y1 = x1, y1, x0, y0
        first, last = (x0 - radius) // size, (x1 + radius) // size
        if y0 == y1 and not radius:
            return [(column, y0 // size) for column in range(first, last + 1)]
        cells = []
        for column in range(first, last + 1):
            low, high, slack = y0, y1, radius
            if first != last and x0 != x1:  # only the part of the segment over this column
                left, right = column * size - radius, (column + 1) * size + radius
                if left > x0:
                    low = y0 + (y1 - y0) * (left - x0) // (x1 - x0)
                if right < x1:
                    high = y0 + (y1 - y0) * (right - x0) // (x1 - x0)
                slack += 1
            if high < low:
                low, high = high, low
            for row in range((low - slack) // size, (high + slack) // size + 1):
                cells.append((column, row))
        return cells
