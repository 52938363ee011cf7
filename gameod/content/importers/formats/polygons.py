"""Cuts polygons into triangles. A fan will do for most, but would cover a concave one's hollow."""

import numpy as np
from numpy.typing import NDArray

from gameod.content.codecs.mesh.arrays import Floats, Ints, cross, dot, starts

MAX_CONCAVE = 1000
"""A polygon with more corners is made a fan whatever its shape, since ears take too long."""


def triangulate(places: Floats, sizes: Ints) -> Ints:
    """The polygons' corners lie end to end in `places`, and the triangles index them.

    A polygon of n corners, which must be 3 or more, always gives n - 2 triangles.
    """
    each, firsts = np.arange(len(places)), starts(sizes)
    hubs = firsts.repeat(sizes)
    faces: Ints = np.column_stack([hubs, each - 1, each])[each >= hubs + 2]
    if len(faces) == len(sizes):
        return faces
    a, b, c = places[faces.T]
    normals, rows = cross(b - a, c - a), starts(sizes - 2)
    facing = np.add.reduceat(normals, rows)
    turns = np.minimum.reduceat(dot(normals, facing.repeat(sizes - 2, 0)), rows)
    for n in np.flatnonzero((turns < -1e-9 * dot(facing, facing)) & (sizes <= MAX_CONCAVE)):
        up = int(np.abs(facing[n]).argmax())
        flat = places[firsts[n] : firsts[n] + sizes[n], [(up + 1) % 3, (up + 2) % 3]]
        flat = flat - flat[0]
        outline = flat[:, 0] + 1j * np.sign(facing[n, up]) * flat[:, 1]
        faces[rows[n] : rows[n] + sizes[n] - 2] = firsts[n] + np.array(_ears(outline))
    return faces


def _ears(outline: NDArray[np.complex128]) -> list[list[int]]:
    """The outline runs anticlockwise. If it crosses itself, what has no ear becomes a fan."""
    left, ears, misses = list(range(len(outline))), [], 0
    while len(left) > 3 and misses < len(left):
        a, b, c = outline[left[:3]]
        others = outline[left[3:]]
        inside = (others != a) & (others != b) & (others != c)
        for start, end in (a, b), (b, c), (c, a):
            inside &= (np.conj(end - start) * (others - start)).imag >= 0
        if (np.conj(b - a) * (c - a)).imag > 0 and not inside.any():
            ears.append(left[:3])
            del left[1]
            misses = 0
        else:
            misses += 1
        left.append(left.pop(0))
    return ears + [[left[0], left[n - 1], left[n]] for n in range(2, len(left))]
