"""Maps: the solid obstacles of an arena, and the size of its zone.

A map scales with the arena, so it is measured in thousandths of the side, from the centre. Each
obstacle stands four times, a quarter turn apart, so that no side of the arena is better.
"""

import functools
import math
import unicodedata
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

from attrs import field, frozen, validators

from gameod.game import Between, FileRule
from gameod.space.geometry import HEADINGS, UNIT, Line

SIDE = 1000
"""The arena's side in a map's units."""
START_RADIUS = 400
"""Cars start on this circle."""
START_CLEARANCE = 30
"""No obstacle may be nearer than this to that circle."""
MAX_OBSTACLES = 24
"""Before they are repeated. A map travels in the rules, and those must fit in one datagram."""
MAX_NAME = 24
_OCTAGON_EDGE = 414
"""In thousandths of the octagon's width."""

_Coordinate = Annotated[int, Between(-SIDE // 2, SIDE // 2)]
_Length = Annotated[int, Between(1, SIDE)]


class Edge(NamedTuple):
    """One face of an obstacle, in the race's units."""

    line: Line
    length: int


Outline = tuple[Edge, ...]
"""Anticlockwise, and exactly closed."""


@frozen
class Obstacle:
    """A rectangular block, or an eight-sided pillar that is `width` across."""

    x: _Coordinate
    y: _Coordinate
    length: _Length
    width: _Length
    angle: Annotated[int, range(360)] = 0
    pillar: bool = False

    def distance(self, x: int, y: int) -> int:
        """From a point, in a map's units. It is 0 within."""
        dx, dy = x - self.x, y - self.y
        if self.pillar:
            return max(math.isqrt(dx * dx + dy * dy) - self.width * 11 // 20, 0)
        ux, uy = HEADINGS[self.angle]
        along = max(abs(dx * ux + dy * uy) // UNIT - self.length // 2, 0)
        across = max(abs(dy * ux - dx * uy) // UNIT - self.width // 2, 0)
        return math.isqrt(along * along + across * across)

    def outline(self, size: int) -> Outline:
        """Around the origin, in an arena whose side is `size` micrometres."""
        if self.pillar:
            half = [(turn, self.width * _OCTAGON_EDGE) for turn in range(0, 180, 45)]
        else:
            half = [(0, self.length * 1000), (90, self.width * 1000)]
        x, y = self.x * size // SIDE, self.y * size // SIDE
        sides = []
        for turn, millionths in half:
            heading = (self.angle + turn) % 360
            half_length = max(millionths * size // (2 * SIDE * 1000 * UNIT), 1)
            sides.append((heading, 2 * half_length))
            x, y = Line(x, y, heading).point(-half_length)
        sides += [((heading + 180) % 360, length) for heading, length in sides]
        edges = []
        for heading, length in sides:
            edges.append(Edge(Line(x, y, heading), length))
            x, y = edges[-1].line.point(length)
        return tuple(edges)


@frozen
class Map(FileRule):
    """What stands in the arena."""

    name: str = field(default="open", validator=validators.max_len(MAX_NAME))
    zone: Annotated[int, Between(10, SIDE // 2)] = 220
    """The radius of the zone, which is in the centre."""
    obstacles: tuple[Obstacle, ...] = field(default=(), validator=validators.max_len(MAX_OBSTACLES))

    @classmethod
    def presets(cls) -> "list[Map]":
        return [cls.from_table(name, table) for name, table in _PRESETS.items()]

    @classmethod
    def from_table(cls, name: str, table: Mapping[str, Any]) -> "Map":
        _check_keys(table, ("name", "zone", "block", "pillar"))
        name = table.get("name", name[:MAX_NAME])
        if not (isinstance(name, str) and 0 < len(name) <= MAX_NAME):
            raise ValueError(f"name must be text of 1 to {MAX_NAME} characters, in quotes")
        if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
            raise ValueError("name must be one line of plain text")
        listed = [(kind, _tables(table, kind)) for kind in ("block", "pillar")]
        if sum(len(tables) for _, tables in listed) > MAX_OBSTACLES:
            raise ValueError(f"a map has at most {MAX_OBSTACLES} blocks and pillars")
        obstacles = []
        for kind, tables in listed:
            for number, each in enumerate(tables, 1):
                try:
                    obstacles.append(_read_obstacle(kind, each))
                except ValueError as error:
                    raise ValueError(f"{kind} {number}: {error}") from None
        zone = _percent("zone", table.get("zone", 22), low=1, high=50)
        return cls(name, zone, tuple(obstacles))

    def clearance(self, x: int, y: int) -> int:
        """The distance from a point to the nearest obstacle, in a map's units."""
        points = [turned(x, y, quarters) for quarters in range(4)]
        distances = (each.distance(*point) for each in self.obstacles for point in points)
        return min(distances, default=SIDE)


def turned(x: int, y: int, quarters: int) -> tuple[int, int]:
    """A point after so many quarter turns, anticlockwise about the origin."""
    return ((x, y), (-y, x), (-x, -y), (y, -x))[quarters % 4]


@functools.lru_cache(8)
def outlines(plan: Map, size: int) -> tuple[Outline, ...]:
    """Every obstacle where it stands. Cars collide with these edges, and the view draws them."""
    centre = size // 2
    found: dict[frozenset[Edge], Outline] = {}
    for obstacle in plan.obstacles:
        for quarters in range(4):
            edges = []
            for line, length in obstacle.outline(size):
                x, y = turned(line.x, line.y, quarters)
                heading = (line.heading + 90 * quarters) % 360
                edges.append(Edge(Line(centre + x, centre + y, heading), length))
            found.setdefault(frozenset(edges), tuple(edges))  # one in the centre is its own copy
    return tuple(found.values())


def _tables(table: Mapping[str, Any], kind: str) -> list[Mapping[str, Any]]:
    tables = table.get(kind, [])
    if not (isinstance(tables, list) and all(isinstance(each, dict) for each in tables)):
        raise ValueError(f"begin each {kind} with the line [[{kind}]], in double brackets")
    return tables


def _read_obstacle(kind: str, table: Mapping[str, Any]) -> Obstacle:
    needed = ("x", "y", "width") if kind == "pillar" else ("x", "y", "length", "width")
    _check_keys(table, (*needed, "angle"))
    if missing := [key for key in needed if key not in table]:
        raise ValueError(f"it needs {' and '.join(missing)}")
    angle = table.get("angle", 0)
    if type(angle) not in (int, float) or not -360 <= angle <= 360 or angle % 1:
        raise ValueError("angle must be whole degrees, from -360 to 360")
    width = _percent("width", table["width"], low=0.1, high=100)
    obstacle = Obstacle(
        x=_percent("x", table["x"], low=-50, high=50),
        y=_percent("y", table["y"], low=-50, high=50),
        length=_percent("length", table.get("length", table["width"]), low=0.1, high=100),
        width=width,
        angle=int(angle) % 360,
        pillar=kind == "pillar",
    )
    circle = ((x * START_RADIUS // UNIT, y * START_RADIUS // UNIT) for x, y in HEADINGS)
    if any(obstacle.distance(x, y) < START_CLEARANCE for x, y in circle):
        inner, outer = (
            (START_RADIUS - START_CLEARANCE) // 10,
            (START_RADIUS + START_CLEARANCE) // 10,
        )
        raise ValueError(
            f"it is where cars start: keep all of it under {inner} or over {outer} from the centre"
        )
    return obstacle


def _check_keys(table: Mapping[str, Any], known: tuple[str, ...]) -> None:
    for key in table:
        if key in ("version", "name", "zone") and key not in known:
            raise ValueError(f"{key} belongs at the top, above the first table")
        if key not in known:
            raise ValueError(f"unknown key {key!r:.40}; the keys are {', '.join(known)}")


def _percent(key: str, value: object, low: float, high: float) -> int:
    """A percentage of the side, in a map's units."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
        raise ValueError(
            f"{key} must be a number from {low} to {high}, without quotes, not {value!r:.40}; "
            "it is in per cent of the arena's side"
        )
    return round(value * SIDE / 100)


def _block(x: float, y: float, length: float, width: float, angle: int = 0) -> dict[str, float]:
    return {"x": x, "y": y, "length": length, "width": width, "angle": angle}


def _pillar(x: float, y: float, width: float) -> dict[str, float]:
    return {"x": x, "y": y, "width": width}


_PRESETS: dict[str, dict[str, Any]] = {
    "open": {},
    "pillars": {"pillar": [_pillar(22, 22, 8), _pillar(26, 0, 6), _pillar(39, 39, 8)]},
    "cross": {"block": [_block(26, 0, 18, 3), _block(40, 40, 14, 3, angle=45)]},
    "fort": {
        "zone": 21,
        "block": [_block(23, 20, 9, 3, angle=90), _block(18.5, 23, 6, 3)],
        "pillar": [_pillar(0, 0, 4)],
    },
    "pinwheel": {"block": [_block(6, 26, 26, 3, angle=-12), _block(39, 39, 8, 8, angle=45)]},
}
