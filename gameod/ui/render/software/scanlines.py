"""Finds the pixels that triangles cover, row by row.

A triangle is three linear functions of the pixel, made from its corners before any division by
depth. They are all positive just where it is in front of the camera, so one that passes behind
the camera needs no cutting. Their sum is the inverse of the depth.
"""

from typing import NamedTuple

import numpy as np

from gameod.ui.render.camera import Camera, Floats, Indices
from gameod.ui.render.software.faces import cross

MOST_ROWS = 120_000
MOST_PIXELS = 1_200_000
MOST_LAYERS = 10
"""Of all triangles together, and as a multiple of the picture. Those past a limit are left out."""
BAND_ROWS = 64

_AHEAD = 1e-6


class Spans(NamedTuple):
    """Level runs of pixels, in the order of their faces."""

    face: Indices
    row: Indices
    column: Indices
    length: Indices

    def only(self, chosen: Indices | slice) -> "Spans":
        return Spans(self.face[chosen], self.row[chosen], self.column[chosen], self.length[chosen])


class Band(NamedTuple):
    """Rows that are kept as one rectangle. Each stands for `height` rows of the picture."""

    cells: slice
    top: int
    height: int
    left: int
    width: int


class Rows:
    """Where a picture's pixels are in a buffer that holds only the bands with some span.

    Above the row `coarse`, which is even, every second row stands for the next as well.
    """

    def __init__(self, spans: Spans, size: tuple[int, int], coarse: int) -> None:
        self.coarse = coarse
        self.lefts, self.rights = np.full(size[1] + 1, size[0]), np.zeros(size[1] + 1, np.intp)
        """Of each row of the picture: its first column in the buffer, and one past its last."""
        np.minimum.at(self.lefts, spans.row, spans.column)
        np.maximum.at(self.rights, spans.row, spans.column + spans.length)
        y = self.y = self.rights.nonzero()[0]
        """The rows that are kept."""
        heights, begins = 1 + (y < coarse), np.ones(len(y), np.bool_)
        begins[1:] = (y[1:] != (y + heights)[:-1]) | (y[1:] == coarse)
        begins |= (y > coarse) & (y % BAND_ROWS == 0)
        firsts, band = begins.nonzero()[0], begins.cumsum() - 1
        lefts = self.lefts[y] = np.minimum.reduceat(self.lefts[y], firsts)[band]
        rights = self.rights[y] = np.maximum.reduceat(self.rights[y], firsts)[band]
        self.widths: Indices = rights - lefts
        self._ends = self.widths.cumsum()
        self.origins = np.zeros(size[1] + 1, np.intp)
        """Of each row of the picture: the cell that its column 0 would have."""
        self.origins[y] = self._ends - rights
        table = np.array([self._ends - self.widths, y, heights, lefts, self.widths]).T[firsts]
        stops = [*table[1:, 0].tolist(), int(self.widths.sum())]
        self.bands = [
            Band(slice(start, stop), *rest)
            for (start, *rest), stop in zip(table.tolist(), stops, strict=False)
        ]

    def above(self, row: int) -> int:
        """How many cells are."""
        return int(self.widths[: self.y.searchsorted(row)].sum())

    def pixels(self, cells: Indices) -> tuple[Indices, Indices]:
        """The x and y of cells, which are in rising order."""
        ends = cells.searchsorted(self._ends)
        ends[1:] -= ends[:-1].copy()
        y = self.y.repeat(ends)
        return cells - self.origins.take(y), y


class Scan(NamedTuple):
    """The rows of pixels that a batch of triangles covers."""

    edges: Floats
    """(3, 3, n): the factors of x, y and 1 in the function of each corner."""
    volume: Floats
    """Twice a triangle's area in pixels, times the depths of its corners."""
    spans: Spans
    pixels: int
    """How many there would be with no limit."""


def boxes(corners: Floats, camera: Camera) -> tuple[Floats, Floats]:
    """(2, n) twice: the least and the greatest x and y in the picture; outside it, in reverse."""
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
    return np.rint(np.maximum(low, 0)), np.rint(np.minimum(high, size))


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
    half, bounds = coarse // 2, np.array([low[1], high[1]], np.intp)
    first, last = np.maximum(bounds + 1 >> 1, bounds - half)
    counts = last - first
    counts *= counts.cumsum() <= MOST_ROWS
    face = np.arange(len(counts)).repeat(counts)
    row = (first - counts.cumsum() + counts).take(face)
    row += np.arange(len(face))
    row += np.minimum(row, half)
    # Neighbours get the very same numbers for the edge that they share, so no crack opens.
    across, down, rest = edges * np.sign(volume)
    across = np.where(np.abs(across) < 1e-12, np.copysign(1e-12, down), across)
    slopes, offsets, opens = -down / across, -rest / across, across > 0
    y, start, end = row.astype(float), low[0].take(face), high[0].take(face)
    for slope, offset, bound in zip(slopes, offsets, np.where(opens, np.inf, -np.inf), strict=True):
        x, limit = slope.take(face), bound.take(face)
        x *= y
        x += offset.take(face)
        np.maximum(start, np.minimum(x, limit), out=start)
        np.minimum(end, np.maximum(x, limit, out=x), out=end)
    np.ceil(start, out=start)
    np.ceil(end, out=end)
    end -= start
    some = (end > 0).nonzero()[0]
    column, length = start.take(some).astype(np.intp), end.take(some).astype(np.intp)
    spans = Spans(face.take(some), row.take(some), column, length)
    most = min(MOST_PIXELS, MOST_LAYERS * width * height)
    if (pixels := int(spans.length.sum())) > most:
        spans = spans.only(slice(spans.length.cumsum().searchsorted(most)))
    return Scan(edges / volume, volume, spans, pixels)
