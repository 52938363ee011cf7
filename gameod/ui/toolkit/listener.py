"""How loud a sound is in each ear, by where it comes from."""

import math
from collections.abc import Mapping
from typing import NamedTuple

Place = tuple[float, float]

MOST_HUMS = 4


class Hum(NamedTuple):
    """A lasting sound, such as an engine."""

    hertz: float
    loudness: float
    at: Place


class Listener(NamedTuple):
    """In metres and degrees."""

    x: float = 0
    y: float = 0
    yaw: float = 90

    def gains(self, at: Place | None) -> tuple[float, float]:
        """For the left and the right."""
        dx, dy = (at[0] - self.x, at[1] - self.y) if at else (0, 0)
        distance, angle = math.hypot(dx, dy), math.radians(self.yaw)
        right = (dx * math.sin(angle) - dy * math.cos(angle)) / (distance + 3)
        loudness = 1 / (1 + distance / 25)
        return math.sqrt((1 - right) / 2) * loudness, math.sqrt((1 + right) / 2) * loudness

    def nearest(self, hums: Mapping[int, Hum]) -> list[int]:
        """The keys of those that are heard."""
        return sorted(hums, key=lambda key: math.dist(hums[key].at, (self.x, self.y)))[:MOST_HUMS]
