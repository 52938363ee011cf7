"""Headings and exact straight-line tests, in integers so that every machine agrees."""

import math
from fractions import Fraction
from typing import NamedTuple, Protocol

from gameod.space.grid import Extent

__all__ = ["HEADINGS", "UNIT", "Exact", "Line", "crossing", "first_touch", "offset_along", "within"]

UNIT = 1000
"""The length of a heading's vector: a distance in millimetres gives a position in micrometres."""

# No product is near a half, so a last-bit difference between maths libraries rounds the same.
HEADINGS = tuple(
    (round(UNIT * math.cos(math.radians(degrees))), round(UNIT * math.sin(math.radians(degrees))))
    for degrees in range(360)
)
"""The vector of each whole degree, anticlockwise from the x axis."""

Exact = int | Fraction


class Line(NamedTuple):
    """The points at any distance from (x, y) along a heading."""

    x: int
    y: int
    heading: int

    def point(self, distance: int) -> tuple[int, int]:
        dx, dy = HEADINGS[self.heading]
        return self.x + dx * distance, self.y + dy * distance

    def stretch(self, start: int, end: int) -> Extent:
        """The part between two distances."""
        x, y, heading = self
        dx, dy = HEADINGS[heading]
        return x + dx * start, y + dy * start, x + dx * end, y + dy * end, 0


class HasLine(Protocol):
    """A `Line`, or anything else with its three fields."""

    @property
    def x(self) -> int: ...
    @property
    def y(self) -> int: ...
    @property
    def heading(self) -> int: ...


def crossing(a: Line, b: Line) -> tuple[Fraction, Fraction] | None:
    """The distances along `a` and along `b` at which they cross; None if they are parallel."""
    (ax, ay), (bx, by) = HEADINGS[a.heading], HEADINGS[b.heading]
    across = ax * by - ay * bx
    if not across:
        return None
    dx, dy = b.x - a.x, b.y - a.y
    return Fraction(dx * by - dy * bx, across), Fraction(dx * ay - dy * ax, across)


def offset_along(a: Line, b: Line) -> Fraction | None:
    """The distance along `a` of the origin of `b`; None if that point is not on `a`."""
    ax, ay = HEADINGS[a.heading]
    dx, dy = b.x - a.x, b.y - a.y
    return None if dx * ay != dy * ax else Fraction(dx * ax + dy * ay, ax * ax + ay * ay)


def first_touch(path: Line, start: Exact, end: Exact, wall: HasLine, length: Exact) -> Exact | None:
    """The first distance in (start, end] at which `path` touches the first `length` of `wall`.

    `wall` is a `Line`, or anything else with its three fields.
    The open start lets a path leave its own corner; the closed ends let nothing through a joint.
    """
    (ax, ay), (bx, by) = HEADINGS[path.heading], HEADINGS[wall.heading]
    across = ax * by - ay * bx
    dx, dy = wall.x - path.x, wall.y - path.y
    if across:  # `crossing`, without the cost of fractions for the many misses
        here, there = dx * by - dy * bx, dx * ay - dy * ax
        if across < 0:
            across, here, there = -across, -here, -there
        if start * across < here <= end * across and 0 <= there <= length * across:
            return Fraction(here, across)
        return None
    if dx * ay != dy * ax:
        return None
    norm = ax * ax + ay * ay  # `offset_along`, likewise: these distances are times `norm`
    origin, span = dx * ax + dy * ay, length * norm
    near = origin if path.heading == wall.heading else origin - span
    if near + span > start * norm and near <= end * norm and start < end:
        return max(Fraction(near, norm), start)
    return None


def within(x: int, y: int, radius: int, line: Line, start: int, end: int) -> bool:
    """Whether (x, y) is at most `radius` from the part of `line` between two distances."""
    ux, uy = HEADINGS[line.heading]
    dx, dy = x - line.x, y - line.y
    norm, along = ux * ux + uy * uy, dx * ux + dy * uy
    if start * norm <= along <= end * norm:
        return (dx * uy - dy * ux) ** 2 <= radius * radius * norm
    nearest = start if along < start * norm else end
    return (dx - ux * nearest) ** 2 + (dy - uy * nearest) ** 2 <= radius * radius
