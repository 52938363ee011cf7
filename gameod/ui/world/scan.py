"""Finds the pixels that triangles cover, row by row.

A triangle is three linear functions of the pixel, made from its corners before any division by
depth. They are all positive just where it is in front of the camera, so one that passes behind
the camera needs no cutting. Their sum is the inverse of the depth.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gameod.ui.camera import Camera, Floats, Indices
from gameod.ui.world.faces import cross

MOST_ROWS = 120_000
MOST_PIXELS = 1_200_000
MOST_LAYERS = 10
"""Of all triangles together, and as a multiple of the picture. Those past a limit are left out."""

_AHEAD = 1e-6


class Spans(NamedTuple):
    """Level runs of pixels, in the order of their faces."""

    face: Indices
    y: Floats
    x: Floats
    length: Indices

    def only(self, chosen: Indices | slice) -> "Spans":
        return Spans(self.face[chosen], self.y[chosen], self.x[chosen], self.length[chosen])


class Rows:
    """The rows of a picture that have some span.

    Above the row `coarse`, which is even, every second one stands for the next as well.
    """

    def __init__(self, spans: Spans, height: int, coarse: int) -> None:
        taken = np.zeros(height + 1, np.bool_)
        taken[spans.y.astype(np.intp)] = True
        self.taken, self.coarse = taken, coarse
        self.y: Indices = np.flatnonzero(taken)
        self.before: Indices = taken.cumsum() - taken
        """For each row of the picture, how many of them are above it."""

    def bands(self) -> Iterator[tuple[slice, int, int]]:
        """Unbroken runs of them, each with its top in the picture and the height of its rows."""
        y, heights = self.y, 1 + (self.y < self.coarse)
        breaks = np.flatnonzero((y[1:] != (y + heights)[:-1]) | (y[1:] == self.coarse)) + 1
        for first, end in pairwise([0, *breaks.tolist(), len(y)] if len(y) else []):
            yield slice(first, end), int(y[first]), int(heights[first])


class Scan(NamedTuple):
    edges: Floats
    """(3, 3, n): the factors of x, y and 1 in the function of each corner."""
    volume: Floats
    """Twice a triangle's area in pixels, times the depths of its corners."""
    spans: Spans
    pixels: int
    """How many there would be with no limit."""


def boxes(corners: Floats, camera: Camera) -> tuple[Floats, Floats]:
    """(2, n) twice: the least and the greatest x and y, within the picture."""
    size, depth = np.array(camera.size)[:, None], corners[2]
    points = corners[:2] * (camera.focal / np.maximum(depth, _AHEAD)) + size[:, None] / 2
    low, high = points.min(1), points.max(1)
    if len(cut := np.flatnonzero(depth.min(0) < _AHEAD)):
        # An edge that passes behind the camera runs out of the picture, on the side where it does.
        a = corners[:, :, cut]
        b, ahead = a[:, [1, 2, 0]], a[2] >= _AHEAD
        crosses = ahead != (b[2] >= _AHEAD)
        side = a[:2] + (b[:2] - a[:2]) * (a[2] / np.where(crosses, a[2] - b[2], 1))
        ends = np.hstack([points[:, :, cut], np.copysign(1e9, side)])
        valid = np.vstack([ahead, crosses])
        low[:, cut] = ends.min(1, initial=1e9, where=valid)
        high[:, cut] = ends.max(1, initial=-1e9, where=valid)
    return np.rint(np.clip(low, 0, size)), np.rint(np.clip(high, 0, size))


def scan(corners: Floats, low: Floats, high: Floats, camera: Camera, coarse: int) -> Scan:
    """The pixels whose centres are within each triangle, and within its box.

    Above the row `coarse`, the odd rows are left out.
    """
    width, height = camera.size
    corners = corners * np.array([camera.focal, camera.focal, 1])[:, None, None]
    corners[:2] += np.multiply.outer((width / 2 - 0.5, height / 2 - 0.5), corners[2])
    edges = cross(corners.take((1, 2, 0), 1), corners.take((2, 0, 1), 1))
    volume = (edges[:, 0] * corners[:, 0]).sum(0)
    volume[volume == 0] = 1e-30
    rows = np.append(np.arange(0.0, coarse, 2), np.arange(coarse, height))
    first, last = (
        np.maximum(np.ceil(y / 2), y - coarse // 2).astype(np.intp) for y in (low[1], high[1])
    )
    counts = last - first
    counts *= counts.cumsum() <= MOST_ROWS
    face = np.arange(len(counts)).repeat(counts)
    row = np.arange(len(face)) + (first - counts.cumsum() + counts).repeat(counts)
    y = rows.take(row)
    # Neighbours get the very same numbers for the edge that they share, so no crack opens.
    across, down, rest = edges * np.sign(volume)
    across = np.where(np.abs(across) < 1e-12, np.copysign(1e-12, down), across)
    start, end = low[0].take(face), high[0].take(face)
    for slope, offset, side in zip(-down / across, -rest / across, across > 0, strict=True):
        x = slope.take(face)
        x *= y
        x += offset.take(face)
        bound = np.where(side, np.inf, -np.inf).take(face)
        np.maximum(start, np.minimum(x, bound), out=start)
        np.minimum(end, np.maximum(x, bound, out=x), out=end)
    start, end = np.ceil(start), np.ceil(end)
    some = np.flatnonzero(end > start)
    spans = Spans(face[some], y[some], start[some], (end[some] - start[some]).astype(np.intp))
    most = min(MOST_PIXELS, MOST_LAYERS * width * height)
    if (pixels := int(spans.length.sum())) > most:
        spans = spans.only(slice(spans.length.cumsum().searchsorted(most)))
    return Scan(edges / volume, volume, spans, pixels)
