"""Where a shot ends. It arrives at once, and stops at the first obstacle or fighter."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from gameod.game import Track
from gameod.games.brawl.ruins.plan import HEIGHTS, TILE
from gameod.games.brawl.state import (
    EYES,
    FULL_TURN,
    REWIND,
    TALL,
    WEAPONS,
    Fighter,
    Fire,
    Fired,
    LiveBout,
    Shot,
    Sighting,
)
from gameod.games.brawl.walking import advanced
from gameod.space.geometry import HEADINGS, UNIT

LENGTH = 10 * UNIT
"""Of a ray's direction on the ground."""
TARGET = 550
"""The radius within which a fighter is hit."""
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
    def aimed(cls, body: Fighter, fire: Fire) -> "Ray":
        level, up = direction(fire.pitch)
        return cls(body.x, body.y, *direction(fire.yaw), up * LENGTH // level)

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

    def meets(self, body: Fighter) -> int | None:
        """The distance at which it would hit a fighter."""
        x, y = body.x - self.x, body.y - self.y
        along, aside = (x * self.dx + y * self.dy) // LENGTH, (x * self.dy - y * self.dx) // LENGTH
        if along < 0 or abs(aside) > TARGET:
            return None
        half = math.isqrt(TARGET * TARGET - aside * aside)
        near, far = max(along - half, 0), along + half
        return near if min(self.height(near), self.height(far)) <= TALL + GRAZE else None


def shoot(body: Fighter, fire: Fire, others: Iterable[Fighter]) -> Shot:
    """The shot has no number until it counts."""
    ray = Ray.aimed(body, fire)
    ends = [(ray.clear(WEAPONS[fire.weapon].range), 0)]
    for other in others:
        distance = ray.meets(other)
        if distance is not None and other.life != body.life:
            ends.append((distance, other.life))
    distance, victim = min(ends)
    return Shot(0, fire.weapon, victim, *ray.point(distance))


def trace(player: int, fire: Fire, nearby: LiveBout) -> Fired:
    """At the shooter's home: its mark stands where it was seen, and the rest where they are."""
    bodies = dict(nearby.derived(fighters))
    shooter, mark = bodies[player], fire.mark
    if mark and mark.player in bodies:
        bodies[mark.player] = rewound(nearby.tracks[mark.player], mark, nearby.tick)
    return Fired(shooter.life, fire.yaw % FULL_TURN, shoot(shooter, fire, bodies.values()))


def rewound(track: Track[Fighter], sighting: Sighting, now: int) -> Fighter:
    """Whatever a client claims, this is a place that some screen could have shown of late."""
    heard = max(now - REWIND, min(sighting.heard, now))
    seen = max(heard, min(sighting.seen, now))
    return track.at(heard) if track.resting else advanced(track.at(heard), seen - heard)


def fighters(nearby: LiveBout) -> dict[int, Fighter]:
    return {player: track.at(nearby.tick) for player, track in nearby.tracks.items()}


def in_sight(x: int, y: int, other_x: int, other_y: int) -> bool:
    """Whether nothing at the height of the eyes stands between two places."""
    dx, dy = other_x - x, other_y - y
    distance = math.isqrt(dx * dx + dy * dy) or 1
    ray = Ray(x, y, dx * LENGTH // distance, dy * LENGTH // distance)
    return ray.clear(distance) == distance
