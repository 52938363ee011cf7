"""Projects a world in metres, with z up, onto a surface."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gameod.space.viewpoint import Viewpoint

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
        right, down = (sin, -cos, 0), (cos * rise, sin * rise, -flat)
        forward = cos * flat, sin * flat, rise
        self.axes = np.array([right, down, forward])
        self.right, self.forward = self.axes[0], self.axes[2]
        x, y, focal = size[0] / 2, size[1] / 2, self.focal
        self._centre = x, y
        self._factors = [
            *(focal * side + x * ahead for side, ahead in zip(right, forward, strict=True)),
            *(focal * side + y * ahead for side, ahead in zip(down, forward, strict=True)),
            *forward,
        ]
        self._eye: list[float] = self.position.tolist()

    # Most pictures on a GPU need none of these arrays.

    @cached_property
    def _lens(self) -> Floats:
        return np.array(self._factors).reshape(3, 3)

    @cached_property
    def _planes(self) -> Floats:
        """The normals of the near plane and the four sides, pointing inwards."""
        wide, high = ((half + 0.5) / self.focal for half in self._centre)
        planes = (0, 0, 1), (1, 0, wide), (-1, 0, wide), (0, 1, high), (0, -1, high)
        normals: Floats = np.array(planes) @ self.axes
        return normals

    @cached_property
    def _offsets(self) -> Floats:
        offsets: Floats = self._planes @ self.position
        offsets[0] += NEAR
        return offsets

    @cached_property
    def _lengths(self) -> Floats:
        return np.array([[math.hypot(*normal)] for normal in self._planes.tolist()])

    @classmethod
    def above(cls, size: tuple[int, int], x: float, y: float, span: float) -> "Camera":
        """Looks straight down, with y up the screen and `span` metres from top to bottom."""
        return cls(size, (x, y, 10 * span), 90, -90, math.degrees(2 * math.atan(1 / 20)))

    @classmethod
    def at(cls, size: tuple[int, int], viewpoint: Viewpoint, flat: bool = False) -> "Camera":
        """A spectator's camera. A `flat` one looks straight down at the same place."""
        if flat:
            return cls.above(size, *viewpoint.focus, viewpoint.span)
        return cls(size, *viewpoint[:4])

    def resized(self, size: tuple[int, int]) -> "Camera":
        """The same view from top to bottom, on another surface."""
        fov = 2 * math.degrees(math.atan2(self.size[1] / 2, self.focal))
        return Camera(size, self.position, self.yaw, self.pitch, fov)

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

    def columns(self, points: Floats) -> Floats:
        """As `project`, but from (..., 3, n) to (..., 2, n), which is faster for many points."""
        seen = self._lens @ (points - self.position[:, None])
        pixels: Floats = seen[..., :2, :] / seen[..., 2:, :]
        return pixels

    def spot(self, point: Sequence[float], radius: float = 0) -> tuple[float, float, float] | None:
        """The pixel and depth of a ball that is partly in view, and all beyond the near plane."""
        x, y, depth = self._seen(point)
        slack, (width, height) = 2 * (radius * self.focal + depth), self.size
        within = -slack < x < width * depth + slack and -slack < y < height * depth + slack
        return (x / depth, y / depth, depth) if within and depth - radius > NEAR else None

    def sees(self, points: Floats) -> NDArray[np.bool_]:
        return np.asarray((points @ self._planes.T > self._offsets).all(axis=-1))

    def touches(self, centres: Floats, radii: Floats) -> NDArray[np.bool_]:
        """Which balls are at least partly in view. `centres` has a column for each."""
        reach = self._lengths * radii
        return np.asarray((self._planes @ centres + reach > self._offsets[:, None]).all(axis=0))

    def clip(self, a: Floats, b: Floats, height: float = 0) -> tuple[Floats, Floats, Indices]:
        """The visible parts of the segments from `a` to `b`, and which segments they are from.

        With a `height`, each stands for a strip that reaches so far up and down: the part kept
        covers what is in view of the strip, and all of it lies beyond the near plane.
        """
        slack = -self._offsets[:, None]
        if height:
            slack += (height * np.abs(self._planes[:, 2]) * (-1, 1, 1, 1, 1))[:, None]
        at_a, at_b = self._planes @ a.T + slack, self._planes @ b.T + slack
        ins_a, ins_b = at_a >= 0, at_b >= 0
        whole = np.logical_and.reduce(ins_a & ins_b)
        kept = np.logical_and.reduce(ins_a | ins_b).nonzero()[0]
        a, b = np.asarray(a, float).take(kept, 0), np.asarray(b, float).take(kept, 0)
        cut = (~whole.take(kept)).nonzero()[0]
        if not len(cut):
            return a, b, kept
        at_a, at_b = at_a.take(source := kept[cut], 1), at_b.take(source, 1)
        crossing = at_a / np.where(at_a == at_b, 1, at_a - at_b)
        start = np.maximum.reduce(crossing * (at_a < 0))
        end = np.minimum.reduce(np.where(at_b < 0, crossing, 1))
        first = a[cut]
        along = b[cut] - first
        a[cut], b[cut] = first + along * start[:, None], first + along * end[:, None]
        if (start < end).all():
            return a, b, kept
        left = np.ones(len(kept), np.bool_)
        left[cut] = start < end
        some = left.nonzero()[0]
        return a.take(some, 0), b.take(some, 0), kept[some]

    def outline(self, corners: ArrayLike) -> list[tuple[float, float]]:
        """The pixels of the visible part of a convex polygon or a line; empty if there is none."""
        points, (width, height) = list(map(self._seen, np.asarray(corners).tolist())), self.size
        wide, high = width + 2, height + 2
        edges = (1, 0, 2, 0), (-1, 0, wide, 0), (0, 1, 2, 0), (0, -1, high, 0)
        beyond = [
            (depth < NEAR, x < -2 * depth, x > wide * depth, y < -2 * depth, y > high * depth)
            for x, y, depth in points
        ]
        sides = list(zip(*beyond, strict=True))
        if any(map(all, sides)):
            return []
        for p, q, r, least in compress(((0, 0, 1, NEAR), *edges), map(any, sides)):
            margins = [p * x + q * y + r * depth - least for x, y, depth in points]
            if max(margins) < 0:
                return []
            if min(margins) >= 0:
                continue
            cut, (a, at_a) = [], (points[-1], margins[-1])
            for b, at_b in zip(points, margins, strict=True):
                if (at_a >= 0) != (at_b >= 0):
                    share = at_a / (at_a - at_b)
                    (x, y, z), (u, v, w) = a, b
                    cut.append((x + (u - x) * share, y + (v - y) * share, z + (w - z) * share))
                if at_b >= 0:
                    cut.append(b)
                a, at_a = b, at_b
            points = cut
        return [(x / depth, y / depth) for x, y, depth in points]

    def _seen(self, point: Sequence[float]) -> tuple[float, float, float]:
        """Its pixel times its depth, and its depth. For a few points, numpy would be slower."""
        x, y, z = point[0] - self._eye[0], point[1] - self._eye[1], point[2] - self._eye[2]
        a, b, c, d, e, f, g, h, i = self._factors
        return a * x + b * y + c * z, d * x + e * y + f * z, g * x + h * y + i * z


def ease(seconds: float, lag: float) -> float:
    """The share of a gap to close in `seconds`, so as to trail by `lag` at any frame rate."""
    return 1 - math.exp(-seconds / lag)
