"""Critically damped springs, which give a camera weight. They are solved exactly for each step."""

import math

from gameod.space.viewpoint import shortest_turn


def _settle(gap: float, rate: float, seconds: float, lag: float) -> tuple[float, float]:
    push, fade = (rate + gap / lag) * seconds, math.exp(-seconds / lag)
    return (gap + push) * fade, (rate - push / lag) * fade


class Tracker:
    """Keeps up with a point that moves steadily, and rounds off its corners and its stops."""

    LAG = 0.2

    def __init__(self) -> None:
        self._point: tuple[float, float] | None = None
        self._velocity: complex | None = None
        self._gaps = [(0.0, 0.0), (0.0, 0.0)]

    def follow(
        self, point: tuple[float, float], seconds: float, slack: float
    ) -> tuple[float, float]:
        """A place within `slack` of the point."""
        if self._point and seconds > 0:
            velocity = (complex(*point) - complex(*self._point)) / seconds
            jolt = 0j if self._velocity is None else velocity - self._velocity
            self._velocity = velocity
            self._gaps = [
                _settle(gap, rate - change, seconds, self.LAG)
                for (gap, rate), change in zip(self._gaps, (jolt.real, jolt.imag), strict=True)
            ]
        self._point = point
        (dx, _), (dy, _) = self._gaps
        share = slack / math.hypot(dx, dy, slack)
        return point[0] + dx * share, point[1] + dy * share


class Heading:
    """Swings after a direction."""

    LAG = 0.35

    def __init__(self) -> None:
        self._degrees: float | None = None
        self._rate = 0.0

    def follow(self, degrees: float, seconds: float) -> float:
        gap = 0 if self._degrees is None else shortest_turn(degrees, self._degrees)
        gap, self._rate = _settle(gap, self._rate, seconds, self.LAG)
        self._degrees = degrees + gap
        return self._degrees
