"""A map of square tiles, and a box that slides along its walls for any number of ticks."""

from collections.abc import Iterable
from typing import TypeVar

from attrs import field, frozen

from gameod.space.fixed import ONE, Fixed, Number, parts

N = TypeVar("N", int, float, Fixed)


def _rows(rows: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(rows.split() if isinstance(rows, str) else rows)


@frozen
class TileMap:
    """Rows of characters, one for each tile, whose side is `tile`. All around it is wall.

    `rows` may also be one text, which is split at white space. Row 0 begins at y = 0.
    """

    rows: tuple[str, ...] = field(converter=_rows)
    tile: int
    walls: str = "#"
    """The characters that are solid."""

    def __attrs_post_init__(self) -> None:
        if self.tile < 1:
            raise ValueError(f"a tile's side must be at least 1, not {self.tile}")
        for number, row in enumerate(self.rows):
            if len(row) != len(self.rows[0]):
                raise ValueError(
                    f"row {number} of the map has {len(row)} tiles, and row 0 {len(self.rows[0])}"
                )

    def is_wall(self, column: int, row: int) -> bool:
        inside = 0 <= row < len(self.rows) and 0 <= column < len(self.rows[row])
        return not inside or self.rows[row][column] in self.walls

    def with_tile(self, column: int, row: int, character: str) -> "TileMap":
        """A copy with one tile changed. Raises IndexError outside the map."""
        if min(column, row) < 0:
            raise IndexError(f"the map has no tile at column {column}, row {row}")
        rows, tiles = list(self.rows), list(self.rows[row])
        tiles[column] = character
        rows[row] = "".join(tiles)
        return TileMap(rows, self.tile, self.walls)

    def slide(
        self, x: N, y: N, dx: N, dy: N, ticks: int, radius: int | tuple[int, int]
    ) -> tuple[N, N]:
        """Where a box's centre is after `ticks` of moving by (dx, dy), along x and then along y.

        `radius` is half its side, or half its width and height. It stops flush with a wall and
        slides along it, at any speed, and may leave a wall that it is in. Two slides equal one of
        their sum, and the work grows only with the tiles that it crosses. Floats move in steps of
        1/65,536, as a `Fixed` does.
        """
        half_width, half_height = radius if isinstance(radius, tuple) else (radius, radius)
        if min(half_width, half_height) <= 0:
            raise ValueError(f"a box's radius must be above 0, not {radius}")
        across = _Axis(parts(x), parts(dx), parts(half_width), self.tile * ONE)
        down = _Axis(parts(y), parts(dy), parts(half_height), self.tile * ONE)
        while ticks > 0:
            columns, rows = across.covered, down.covered
            moved_x = across.move(self._first_wall(across.entering, rows, turned=False))
            moved_y = down.move(self._first_wall(down.entering, across.covered, turned=True))
            ticks -= 1
            steady = moved_x in (0, across.speed) and moved_y in (0, down.speed)
            if steady and (columns, rows) == (across.covered, down.covered):
                # Until an edge comes to another tile, each tick goes as this one did.
                leap = min(across.ticks_within(moved_x, ticks), down.ticks_within(moved_y, ticks))
                across.centre += moved_x * leap
                down.centre += moved_y * leap
                ticks -= leap
        return _like(across.centre, x, dx), _like(down.centre, y, dy)

    def _first_wall(self, lines: range, beside: range, turned: bool) -> int | None:
        """The first of these columns that has a wall in those rows or, if `turned`, the reverse."""
        for line in lines:
            for other in beside:
                if self.is_wall(other, line) if turned else self.is_wall(line, other):
                    return line
        return None


class _Axis:
    """The box along x or y, in parts of a `Fixed`. Its upper edge is outside it."""

    def __init__(self, centre: int, speed: int, radius: int, tile: int) -> None:
        self.centre, self.speed = centre, speed
        self._radius, self._tile = radius, tile

    def _covered_at(self, centre: int) -> range:
        low, high = centre - self._radius, centre + self._radius - 1
        return range(low // self._tile, high // self._tile + 1)

    @property
    def covered(self) -> range:
        return self._covered_at(self.centre)

    @property
    def entering(self) -> range:
        """The lines of tiles that the next move would bring it to, nearest first."""
        now, then = self.covered, self._covered_at(self.centre + self.speed)
        if self.speed > 0:
            return range(now.stop, then.stop)
        return range(now.start - 1, then.start - 1, -1)

    def move(self, wall: int | None) -> int:
        """One tick, or as far as the wall. Returns the distance."""
        before = self.centre
        if wall is None:
            self.centre += self.speed
        elif self.speed > 0:
            self.centre = wall * self._tile - self._radius
        else:
            self.centre = (wall + 1) * self._tile + self._radius
        return self.centre - before

    def ticks_within(self, speed: int, most: int) -> int:
        """For how many ticks at this speed it covers the same tiles."""
        if not speed:
            return most
        edges = self.centre - self._radius, self.centre + self._radius - 1
        offsets = [edge % self._tile for edge in edges]
        room = self._tile - 1 - max(offsets) if speed > 0 else min(offsets)
        return min(room // abs(speed), most)


def _like(count: int, place: N, speed: Number) -> N:
    """The number of so many parts, in the type that `place + speed` has."""
    if isinstance(place, Fixed) or isinstance(speed, Fixed):
        return Fixed.of_parts(count)  # type: ignore[return-value]
    if isinstance(place, int) and isinstance(speed, int):
        return count // ONE
    return count / ONE  # type: ignore[return-value]
