"""Segments that games often draw."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from gameod.ui.render.camera import Floats


def ring(x: float, y: float, radius: float, z: float = 0, sides: int = 28) -> tuple[Floats, Floats]:
    """The segments of a level circle."""
    points = _circle(sides) * radius + (x, y, z)
    return points[:-1], points[1:]


@cache
def _circle(sides: int) -> Floats:
    angles = np.linspace(0, math.tau, sides + 1)
    return np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)


def grid(low: Sequence[float], high: Sequence[float], step: float) -> tuple[Floats, Floats]:
    """The floor's lines at multiples of `step`, between two corners."""
    xs, ys = (np.arange(math.ceil(low[k] / step) * step, high[k] + 1e-6, step) for k in (0, 1))
    ends = np.zeros((2, len(xs) + len(ys), 3))
    ends[0, :, :2], ends[1, :, :2] = low[:2], high[:2]
    ends[:, : len(xs), 0], ends[:, len(xs) :, 1] = xs, ys
    return ends[0], ends[1]
