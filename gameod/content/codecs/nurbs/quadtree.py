"""The quadtree of a surface's samples: their order, their triangles and their coefficients.

Level n has 2**n by 2**n cells. Samples are numbered level by level, and in z-order within each, so
the samples of any level are a prefix of them all.
"""

import functools

import numpy as np
from numpy.typing import NDArray

from gameod.content.codecs.nurbs.surface import Reals, Surface

MAX_LEVEL = 6
_SIDE = 2**MAX_LEVEL


def count(level: int) -> int:
    """Of the samples down to this level."""
    return ((1 << level) + 1) ** 2


@functools.cache
def _order() -> NDArray[np.intp]:
    """(samples, 2): the row and column of each in the finest grid."""
    rows, columns = np.divmod(np.arange(count(MAX_LEVEL)), _SIDE + 1)
    z = np.zeros_like(rows)
    for bit in range(MAX_LEVEL + 1):
        z |= (2 * (rows >> bit & 1) + (columns >> bit & 1)) << 2 * bit
    either = rows | columns | _SIDE
    spacing = either & -either
    return np.stack([rows, columns], axis=1)[np.lexsort((z, -spacing))]


@functools.cache
def places() -> Reals:
    """(samples, 2): how far down and along the surface each is, from 0 to 1."""
    return np.asarray(_order() / _SIDE, np.float64)


@functools.cache
def faces(level: int) -> NDArray[np.int32]:
    numbers = np.empty((_SIDE + 1, _SIDE + 1), np.int32)
    numbers[tuple(_order().T)] = np.arange(count(MAX_LEVEL))
    grid = numbers[:: _SIDE >> level, :: _SIDE >> level]
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    triangles: NDArray[np.int32] = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    triangles.flags.writeable = False
    return triangles


def _spans(surface: Surface, axis: int, samples: slice) -> tuple[Reals, NDArray[np.intp]]:
    """Each sample's parameter, and the knot that starts its span."""
    knots, degree = surface.knots[axis], surface.degrees[axis]
    low, high = knots[degree], knots[-degree - 1]
    t = (low + (high - low) * places()[samples, axis]).clip(low, high)
    last = np.searchsorted(knots, high) - 1
    return t, np.minimum(np.searchsorted(knots, t, side="right") - 1, last)


def _basis(surface: Surface, axis: int, samples: slice) -> Reals:
    """(samples, degree + 1): the B-splines that are not zero there, by Cox and de Boor."""
    knots = surface.knots[axis]
    t, span = (column[:, None] for column in _spans(surface, axis, samples))
    values = np.ones((len(t), 1))
    for degree in range(1, surface.degrees[axis] + 1):
        ends = span + np.arange(1, degree + 1)
        rising = values * (t - knots[ends - degree]) / (knots[ends] - knots[ends - degree])
        falling, values = values - rising, np.zeros((len(t), degree + 1))
        values[:, :-1] = falling
        values[:, 1:] += rising
    return values.clip(0, 1)


def blend(surface: Surface, samples: slice, factors: Reals, values: Reals) -> Reals:
    """For each sample, the control points' `values` summed by its deformation coefficients.

    A coefficient is how far the sample moves when that point moves by 1. Its `factors` are the
    sample's B-splines, down and then along.
    """
    p, q = surface.degrees
    down = _spans(surface, 0, samples)[1][:, None, None] + np.arange(-p, 1)[:, None]
    along = _spans(surface, 1, samples)[1][:, None, None] + np.arange(-q, 1)
    near = factors[:, : p + 1, None] * factors[:, None, p + 1 :] * surface.weights[down, along]
    coefficients = near / near.sum((1, 2), keepdims=True)
    blended: Reals = np.einsum("sij,sijv->sv", coefficients, values[down, along])
    return blended


def sample(surface: Surface, samples: slice) -> Reals:
    """A row for each sample: where it rests, and the factors of its coefficients."""
    factors = np.hstack([_basis(surface, axis, samples) for axis in (0, 1)])
    resting = blend(surface, samples, factors, surface.points)
    return np.hstack([resting, factors])
