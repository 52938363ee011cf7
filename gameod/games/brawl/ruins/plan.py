"""Where everything stands, on a grid of tiles. Lengths are millimetres.

It is the same in every match, because the pack is, and because `advance` is given no world.
"""

import enum
import zlib
from collections.abc import Iterator
from typing import NamedTuple

METRE = 1000
TILE = 2000
BLOCK = 16
"""Tiles along a side of a block. Its outermost tiles are left free, as streets."""
BLOCKS = 10
TILES = BLOCK * BLOCKS + 2
"""Along a side of the world, with the rampart at each end."""
SIDE = TILES * TILE

Place = tuple[int, int]


class Form(enum.Enum):
    """The kinds of structure that stand in the ruins."""

    PARAPET = enum.auto()
    CRATE = enum.auto()
    WALL = enum.auto()
    COLUMN = enum.auto()
    HEAD = enum.auto()
    PALM = enum.auto()
    OBELISK = enum.auto()
    RAMPART = enum.auto()

    @property
    def height(self) -> int:
        """Of its solid box. What stands on a plinth is above every shot that could hit anyone."""
        return {"PARAPET": 1000, "CRATE": 2000, "WALL": 3400, "RAMPART": 6000}.get(self.name, 2100)


class Gift(enum.IntEnum):
    """What a pickup gives."""

    HEALTH = 0
    CHARGE = 1


class Obstacle(NamedTuple):
    """A solid box, in tiles. `turn` is where its ornament faces, in degrees."""

    form: Form
    column: int
    row: int
    width: int = 1
    depth: int = 1
    turn: int = 0

    @property
    def middle(self) -> Place:
        return (2 * self.column + self.width) * TILE // 2, (2 * self.row + self.depth) * TILE // 2


class _Design(NamedTuple):
    """A block: its obstacles stand in it `copies` times, turned about its middle."""

    copies: int
    obstacles: list[Obstacle]
    gifts: list[tuple[Gift, int, int]]


_O = Obstacle
_PLAZA = _Design(
    4,
    [
        _O(Form.HEAD, 2, 2, turn=45),
        _O(Form.PARAPET, 5, 3, 2),
        _O(Form.CRATE, 10, 4),
        _O(Form.PALM, 9, 1),
    ],
    [(Gift.HEALTH, 1, 1), (Gift.HEALTH, 14, 14)],
)
_TEMPLE = _Design(
    4,
    [_O(Form.WALL, 3, 3, 4), _O(Form.WALL, 9, 3, 3), _O(Form.OBELISK, 1, 1)],
    [(Gift.CHARGE, 7, 8), (Gift.HEALTH, 10, 5)],
)
_COLONNADE = _Design(
    2,
    [*(_O(Form.COLUMN, column, 5) for column in (2, 6, 10, 14)), _O(Form.PARAPET, 4, 2, 3)],
    [(Gift.HEALTH, 8, 8)],
)
_AVENUE = _Design(
    2,
    [*(_O(Form.HEAD, column, 4, turn=90) for column in (3, 7, 11)), _O(Form.PARAPET, 1, 7, 1, 2)],
    [(Gift.HEALTH, 7, 7)],
)
_CAMP = _Design(
    2,
    [
        _O(Form.CRATE, 3, 3),
        _O(Form.CRATE, 4, 4),
        _O(Form.CRATE, 11, 6),
        _O(Form.PARAPET, 7, 3, 3),
        _O(Form.PALM, 13, 2),
    ],
    [(Gift.HEALTH, 4, 3)],
)
_ALLEYS = _Design(
    2,
    [_O(Form.WALL, 2, 2, 4), _O(Form.WALL, 2, 3, 1, 3), _O(Form.WALL, 9, 2, 1, 4)],
    [(Gift.HEALTH, 3, 3)],
)
_GROVE = _Design(
    2,
    [_O(Form.PALM, 3, 4), _O(Form.PALM, 8, 2), _O(Form.PALM, 10, 6), _O(Form.PARAPET, 12, 3, 2)],
    [],
)
_DESIGNS = _TEMPLE, _COLONNADE, _AVENUE, _CAMP, _ALLEYS, _GROVE


def lot(*numbers: int) -> int:
    """A number that looks random, and is the same on every machine."""
    return zlib.crc32(repr(numbers).encode()) * 2654435761 >> 16 & 0x3FFFFFFF


def middle_of(column: int, row: int) -> Place:
    return column * TILE + TILE // 2, row * TILE + TILE // 2


def is_free(corner: Place, opposite: Place) -> bool:
    """Whether nothing stands in the rectangle between two tiles, and it is within the world."""
    (left, right), (bottom, top) = map(sorted, zip(corner, opposite, strict=True))
    if left < 0 or bottom < 0:
        return False
    return not any(any(column[bottom : top + 1]) for column in HEIGHTS[left : right + 1])


def _turned(obstacle: Obstacle, quarters: int) -> Obstacle:
    form, column, row, width, depth, turn = obstacle
    for _ in range(quarters):
        column, row, width, depth, turn = BLOCK - row - depth, column, depth, width, turn + 90
    return Obstacle(form, column, row, width, depth, turn % 360)


def _blocks() -> Iterator[tuple[_Design, int, int]]:
    """Each with the tile of its corner. No two neighbours are alike."""
    for across in range(BLOCKS):
        for up in range(BLOCKS):
            plaza = across % 3 == 1 and up % 3 == 1
            design = _PLAZA if plaza else _DESIGNS[(across + 2 * up + up // 3) % len(_DESIGNS)]
            yield design, 1 + across * BLOCK, 1 + up * BLOCK


def _obstacles() -> Iterator[Obstacle]:
    for design, left, bottom in _blocks():
        first = lot(left, bottom) % 2
        for quarters in range(first, first + 4, 4 // design.copies):
            for each in (_turned(obstacle, quarters) for obstacle in design.obstacles):
                yield each._replace(column=left + each.column, row=bottom + each.row)
    for edge in (0, TILES - 1):
        for along in range(1, TILES - 1, 4):
            yield Obstacle(Form.RAMPART, along, edge, 4, 1)
            yield Obstacle(Form.RAMPART, edge, along, 1, 4)
        yield from (Obstacle(Form.RAMPART, edge, other) for other in (0, TILES - 1))


def _gifts() -> Iterator[tuple[Gift, Place]]:
    for design, left, bottom in _blocks():
        for gift, column, row in design.gifts:
            spot = _turned(Obstacle(Form.CRATE, column, row), lot(left, bottom) % 2)
            yield gift, middle_of(left + spot.column, bottom + spot.row)


def _heights() -> list[list[int]]:
    heights = [[0] * TILES for _ in range(TILES)]
    for form, column, row, width, depth, _ in OBSTACLES:
        for line in heights[column : column + width]:
            line[row : row + depth] = [form.height] * depth
    return heights


OBSTACLES = tuple(_obstacles())
HEIGHTS = _heights()
"""By column and then row; 0 where the ground is free."""
GIFTS = tuple(_gifts())
PLAZAS = tuple(
    ((left + BLOCK // 2) * TILE, (bottom + BLOCK // 2) * TILE)
    for design, left, bottom in _blocks()
    if design is _PLAZA
)
