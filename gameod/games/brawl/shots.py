"""Where a shot ends. It arrives at once, and stops at the first obstacle or fighter."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from gameod.games.brawl.ruins.plan import HEIGHTS, TILE
from gameod.games.brawl.state import EYES, FULL_TURN, TALL, WEAPONS, Fighter, Shot
from gameod.space.geometry import HEADINGS, UNIT

LENGTH = 10 * UNIT
"""Of a ray's direction on the ground."""
TARGET = 550
"""The radius within which a fighter is hit."""
BENEFIT = 1800
"""The same for the shooter's mark, if it is in plain sight: as far as it can stray from its
predicted place in an eighth of a second. A false mark wins nothing that a true aim would not."""
GRAZE = 150
"""By how much a shot may pass over a head, and still hit."""


def direction(tenths: int) -> tuple[int, int]:
    degrees, part = divmod(tenths % FULL_TURN, 10)
    (ax, ay), (bx, by) = HEADINGS[degrees], HEADINGS[(degrees + 1) % 360]
    return ax * (10 - part) + bx * part, ay * (10 - part) + by * part


class Ray(NamedTuple):
    """From eyes at (x, y). Distances are along the ground; it gains `rise` in each `LENGTH`."""

    x: int
    y: int
    dx: int
    dy: int
    rise: int = 0

    @classmethod
    def aimed(cls, body: Fighter) -> "Ray":
        level, up = direction(body.pitch)
        return cls(body.x, body.y, *direction(body.yaw), up * LENGTH // level)

    def height(self, distance: int) -> int:
        return EYES + self.rise * distance // LENGTH

    def point(self, distance: int) -> tuple[int, int, int]:
        x, y = self.x + self.dx * distance // LENGTH, self.y + self.dy * distance // LENGTH
        return x, y, self.height(distance)

    def clear(self, limit: int) -> int:
        """How far it goes, up to `limit`, before it meets the ground or an obstacle."""
        x, y, dx, dy, rise = self
        column, row, entered = x // TILE, y // TILE, 0
        while entered < limit and 0 <= column < len(HEIGHTS) and 0 <= row < len(HEIGHTS):
            across = ((column + (dx > 0)) * TILE - x) * LENGTH // dx if dx else limit
            up = ((row + (dy > 0)) * TILE - y) * LENGTH // dy if dy else limit
            top, left = HEIGHTS[column][row], min(across, up, limit)
            if self.height(entered) < top:
                return entered
            if self.height(left) < top:
                return (top - EYES) * LENGTH // rise
            if across < up:
                column += 1 if dx > 0 else -1
            else:
                row += 1 if dy > 0 else -1
            entered = left
        return limit

    def meets(self, body: Fighter, radius: int = TARGET) -> int | None:
        """The distance at which it would hit a fighter."""
        x, y = body.x - self.x, body.y - self.y
        along, aside = (x * self.dx + y * self.dy) // LENGTH, (x * self.dy - y * self.dx) // LENGTH
        if along < 0 or abs(aside) > radius:
            return None
        half = math.isqrt(radius * radius - aside * aside)
        near, far = max(along - half, 0), along + half
        return near if min(self.height(near), self.height(far)) <= TALL + GRAZE else None


def shoot(body: Fighter, weapon: int, others: Iterable[Fighter], mark: int = 0) -> Shot:
    ray = Ray.aimed(body)
    ends = [(ray.clear(WEAPONS[weapon].range), 0)]
    for other in others:
        distance = ray.meets(other)
        if distance is None and other.life == mark and in_sight(body.x, body.y, other.x, other.y):
            distance = ray.meets(other, BENEFIT)
        if distance is not None and other.life != body.life:
            ends.append((distance, other.life))
    distance, victim = min(ends)
    return Shot(body.shot.number + 1 if body.shot else 1, weapon, victim, *ray.point(distance))


def in_sight(x: int, y: int, other_x: int, other_y: int) -> bool:
    """Whether nothing at the height of the eyes stands between two places."""
    dx, dy = other_x - x, other_y - y
    distance = math.isqrt(dx * dx + dy * dy) or 1
    ray = Ray(x, y, dx * LENGTH // distance, dy * LENGTH // distance)
    return ray.clear(distance) == distance
