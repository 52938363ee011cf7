"""Finds which of many points are near which of many boxes, without measuring every pair."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class NearPairs(NamedTuple):
    """For each pair, the index of its point and of its box, and the square of their distance."""

    points: NDArray[np.intp]
    boxes: NDArray[np.intp]
    gaps: Floats


def boxes_around(extents: Floats, owners: NDArray[np.intp]) -> Floats:
    """One box for each owner, around its extents. These begin with each owner's first, in order.

    An extent is a row (x0, y0, x1, y1, radius), and only the radius of an owner's first counts.
    """
    count = owners.max() + 1
    lows = np.minimum(extents[:, 0:2], extents[:, 2:4])
    highs = np.maximum(extents[:, 0:2], extents[:, 2:4])
    np.minimum.at(lows, owners[count:], lows[count:])
    np.maximum.at(highs, owners[count:], highs[count:])
    radii = extents[:count, 4:]
    return np.hstack((lows[:count] - radii, highs[:count] + radii))


def near_pairs(points: Floats, boxes: Floats, radius: float) -> NearPairs:
    """Those within `radius`. A point is a row (x, y), and a box a row (x0, y0, x1, y1).

    It is sweep and prune: with the points in order of x, each box has one run of them to test.
    """
    order = np.argsort(points[:, 0])
    xs, ys = points[order].T.copy()
    left, low, right, high = boxes.T.copy()
    starts = np.searchsorted(xs, left - radius, side="left")
    counts = np.searchsorted(xs, right + radius, side="right") - starts
    point = np.repeat(starts - (np.cumsum(counts) - counts), counts)
    point += np.arange(len(point))
    y = ys[point]
    in_band = (y >= np.repeat(low - radius, counts)) & (y <= np.repeat(high + radius, counts))
    box = np.repeat(np.arange(len(boxes)), counts)[in_band]
    point = point[in_band]
    x, y = xs[point], ys[point]
    dx = np.clip(x, left[box], right[box]) - x
    dy = np.clip(y, low[box], high[box]) - y
    gaps = dx * dx + dy * dy
    near = gaps <= radius * radius
    return NearPairs(points=order[point[near]], boxes=box[near], gaps=gaps[near])
