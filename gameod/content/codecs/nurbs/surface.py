"""What defines a NURBS surface and its movement."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike, NDArray

MAX_SIDE = 32
MAX_DEGREE = 5
MAX_TRACKS = 128
MAX_KEYS = 256
MAX_MS = 86_400_000
LARGEST = 1e6
"""Of a coordinate or a weight; and a weight is at least its inverse."""

Reals = NDArray[np.float64]


def _reals(values: ArrayLike, shape: tuple[int, ...], problem: str) -> Reals:
    """Rounded to the 32 bits in which they travel. In `shape`, -1 stands for any length."""
    try:
        array = np.array(values, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(problem) from error
    if array.ndim != len(shape) or any(
        wanted not in (-1, length) for wanted, length in zip(shape, array.shape, strict=True)
    ):
        raise ValueError(problem)
    if not (np.abs(array) <= LARGEST).all():
        raise ValueError(f"{problem}, with no number beyond {LARGEST:,.0f}")
    return array.astype(np.float32).astype(np.float64)


@frozen(eq=False, init=False)
class Track:
    """Moves some control points together, evenly from key to key, and starts again at the last."""

    points: tuple[tuple[int, int], ...]
    """The row and column of each."""
    ms: tuple[int, ...]
    """When each key is, rising from 0."""
    offsets: Reals
    """(keys, 3): from where the points rest."""

    def __init__(
        self, points: Sequence[Sequence[int]], ms: Sequence[int], offsets: ArrayLike
    ) -> None:
        if not 2 <= len(ms) <= MAX_KEYS:
            raise ValueError(f"a track has 2 to {MAX_KEYS} keys")
        if ms[0] or ms[-1] > MAX_MS or (np.diff(ms) <= 0).any():
            raise ValueError("a track's times must rise from 0, and end within a day")
        self.__attrs_init__(
            tuple(sorted({(int(row), int(column)) for row, column in points})),
            tuple(map(int, ms)),
            _reals(offsets, (len(ms), 3), f"offsets must be {len(ms)} of [x, y, z], one a key"),
        )


@frozen(eq=False, init=False)
class Surface:
    """A grid of control points. Raises ValueError saying what is wrong.

    Seen from the front, as in its texture, the rows go from top to bottom and each runs from left
    to right. In `degrees` and `knots`, the first is down the rows and the second is along them.
    By default the degrees are 3 or as near as the grid allows, and the knots are even and clamped.
    """

    points: Reals
    """(rows, columns, 3)"""
    degrees: tuple[int, int]
    knots: tuple[Reals, Reals]
    weights: Reals
    """(rows, columns)"""
    tracks: tuple[Track, ...]

    def __init__(
        self,
        points: ArrayLike,
        degrees: Sequence[int] | None = None,
        knots: Sequence[ArrayLike] | None = None,
        weights: ArrayLike | None = None,
        tracks: Sequence[Track] = (),
    ) -> None:
        grid = _reals(points, (-1, -1, 3), "points must be rows, of equal length, of [x, y, z]")
        shape = rows, columns = grid.shape[:2]
        if min(shape) < 2 or max(shape) > MAX_SIDE:
            raise ValueError(f"points must have 2 to {MAX_SIDE} rows and columns")
        down, along = degrees or (min(3, rows - 1), min(3, columns - 1))
        if not (0 < down < rows and 0 < along < columns and max(down, along) <= MAX_DEGREE):
            most = [min(side - 1, MAX_DEGREE) for side in shape]
            raise ValueError(f"degrees must be from [1, 1] to {most}, for this grid of points")
        problem = f"weights must be {rows} rows of {columns} numbers above 0"
        heavy = _reals(np.ones(shape) if weights is None else weights, shape, problem)
        if heavy.min() < 0.999 / LARGEST:
            raise ValueError(problem)
        if len(tracks) > MAX_TRACKS:
            raise ValueError(f"a surface has at most {MAX_TRACKS} tracks")
        if not all(0 <= r < rows and 0 <= c < columns for t in tracks for r, c in t.points):
            raise ValueError(f"a track's points must be from [0, 0] to {[rows - 1, columns - 1]}")
        first, second = (None, None) if knots is None else knots
        both = _knots(first, rows, down), _knots(second, columns, along)
        self.__attrs_init__(grid, (down, along), both, heavy, tuple(tracks))

    def reach(self) -> Reals:
        """(2, 3): the least and greatest coordinates that it can have at any time."""
        low, high = self.points.copy(), self.points.copy()
        for track in self.tracks:
            where = tuple(np.array(track.points, int).reshape(-1, 2).T)
            low[where] += np.minimum(track.offsets.min(0), 0)
            high[where] += np.maximum(track.offsets.max(0), 0)
        return np.stack([low.min((0, 1)), high.max((0, 1))])


def _knots(given: Any, count: int, degree: int) -> Reals:
    if given is None:
        given = np.arange(-degree, count + 1).clip(0, count - degree)
    problem = f"knots for {count} points of degree {degree} must be {count + degree + 1} numbers"
    knots = _reals(given, (count + degree + 1,), problem)
    if (np.diff(knots) < 0).any() or knots[degree] == knots[count]:
        raise ValueError(f"{problem} that never fall, and are not all alike")
    return knots


def waving_flag(width: float = 3, height: float = 2, seconds: float = 2) -> Surface:
    """With z up, it faces along x and flies along y from a pole on the z axis, from z = 0 up."""
    # At the knots' Greville points, in ninths, so that the texture lies evenly.
    ninths, keys = (0, 1, 3, 6, 8, 9), 8
    points = [[(0, width * n / 9, height * (1 - row / 2)) for n in ninths] for row in range(3)]
    ms = np.linspace(0, seconds * 1000, keys + 1).round().astype(int).tolist()
    tracks = []
    for column, n in enumerate(ninths[1:], 1):
        # The wave travels outwards, a ninth with each key. Round numbers deflate well.
        wave = np.sin((np.arange(keys + 1) - n) * 2 * np.pi / keys).round(1)
        swing = width * (0.04 if column == 1 else 0.16)
        offsets = np.outer(wave, (swing, 0, swing / 4)) + 0.0
        tracks.append(Track([(row, column) for row in range(3)], ms, offsets))
    return Surface(points, tracks=tracks)
