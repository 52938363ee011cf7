"""Projects a world in metres, with z up, onto a surface."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

NEAR = 0.3
"""Nothing closer to the camera than this is drawn."""


class Camera:
    """A pinhole. In degrees: `yaw` from the x axis, `pitch` upwards, `fov` from top to bottom."""

    def __init__(
        self, size: tuple[int, int], position: ArrayLike, yaw: float, pitch: float, fov: float = 60
    ) -> None:
        self.size, self.yaw, self.pitch = size, yaw, pitch
        self.position = np.array(position, float)
        self.focal = size[1] / 2 / math.tan(math.radians(fov) / 2)
        """Pixels to a metre, at a depth of one metre."""
        turn, tilt = math.radians(yaw), math.radians(pitch)
        cos, sin, flat, rise = math.cos(turn), math.sin(turn), math.cos(tilt), math.sin(tilt)
        self.right, down, self.forward = self.axes = np.array(
            [(sin, -cos, 0), (cos * rise, sin * rise, -flat), (cos * flat, sin * flat, rise)]
        )
        self._centre = np.array(size) / 2
        wide, high = (self._centre + 2) / self.focal
        edges = ((wide, self.right), (wide, -self.right), (high, down), (high, -down))
        self._planes = np.array([self.forward, *(self.forward * k + axis for k, axis in edges)])
        self._offsets = self._planes @ self.position + (NEAR, 0, 0, 0, 0)

    @classmethod
    def above(cls, size: tuple[int, int], x: float, y: float, span: float) -> "Camera":
        """Looks straight down, with y up the screen and `span` metres from top to bottom."""
        return cls(size, (x, y, 10 * span), 90, -90, math.degrees(2 * math.atan(1 / 20)))

    @property
    def horizon(self) -> float:
        """The row of the horizon, which may be far off the surface."""
        return self.size[1] / 2 + self.focal * math.tan(math.radians(max(-89, min(self.pitch, 89))))

    def depth(self, points: ArrayLike) -> Floats:
        depths: Floats = (np.asarray(points) - self.position) @ self.forward
        return depths

    def project(self, points: ArrayLike) -> Floats:
        """The pixels of points of shape (..., 3), which must lie beyond the near plane."""
        seen = (np.asarray(points) - self.position) @ self.axes.T
        pixels: Floats = seen[..., :2] * (self.focal / seen[..., 2:]) + self._centre
        return pixels

    def sees(self, points: ArrayLike, radius: float = 0) -> NDArray[np.bool_]:
        """Which balls are partly in view, and wholly beyond the near plane."""
        slack = radius * np.array([-1, 2, 2, 2, 2])
        return np.asarray((self._inside(np.asarray(points)) + slack > 0).all(axis=-1))

    def touches(self, centres: Floats, radii: Floats) -> NDArray[np.bool_]:
        """Which balls are at least partly in view. `centres` has a column for each."""
        reach = np.linalg.norm(self._planes, axis=1)[:, None] * radii
        return np.asarray((self._planes @ centres + reach > self._offsets[:, None]).all(axis=0))

    def clip(self, a: Floats, b: Floats, height: float = 0) -> tuple[Floats, Floats, Indices]:
        """The visible parts of the segments from `a` to `b`, and which segments they are from.

        With a `height`, each stands for a strip that reaches so far up and down: the part kept
        covers what is in view of the strip, and all of it lies beyond the near plane.
        """
        slack = (height * np.abs(self._planes[:, 2]) * (-1, 1, 1, 1, 1) - self._offsets)[:, None]
        at_a, at_b = self._planes @ a.T + slack, self._planes @ b.T + slack
        kept = np.flatnonzero((np.maximum(at_a, at_b) > 0).all(axis=0))
        at_a, at_b = at_a[:, kept], at_b[:, kept]
        crossing = at_a / np.where(at_a == at_b, 1, at_a - at_b)
        start = np.where(at_a < 0, crossing, 0).max(axis=0)
        end = np.where(at_b < 0, crossing, 1).min(axis=0)
        some = start < end
        kept = kept[some]
        a, along = a[kept], b[kept] - a[kept]
        return a + along * start[some, None], a + along * end[some, None], kept

    def outline(self, corners: ArrayLike) -> Sequence[Sequence[float]]:
        """The pixels of the visible part of a convex polygon; empty if there is none."""
        points = np.asarray(corners, float)
        margins = self._inside(points)
        if margins.max(axis=0).min() < 0:
            return []
        rows = np.hstack([margins, points]).tolist()
        for plane in np.flatnonzero(margins.min(axis=0) < 0).tolist():
            cut = []
            for a, b in zip(rows, rows[1:] + rows[:1], strict=True):
                if a[plane] >= 0:
                    cut.append(a)
                if (a[plane] >= 0) != (b[plane] >= 0):
                    share = a[plane] / (a[plane] - b[plane])
                    cut.append([p + (q - p) * share for p, q in zip(a, b, strict=True)])
            rows = cut
        return self.project([row[-3:] for row in rows]).tolist() if len(rows) > 2 else []

    def _inside(self, points: Floats) -> Floats:
        margins: Floats = points @ self._planes.T - self._offsets
        return margins


def ease(seconds: float, lag: float) -> float:
    """The share of a gap to close in `seconds`, so as to trail by `lag` at any frame rate."""
    return 1 - math.exp(-seconds / lag)


def shortest_turn(start: float, end: float) -> float:
    return (end - start + 180) % 360 - 180
