"""Joins a mesh's triangles into a surface, whichever vertices its file happened to share."""

import numpy as np
from attrs import frozen

from gameod.content.codecs.mesh.arrays import (
    Flags,
    Floats,
    Ints,
    ahead,
    behind,
    group_starts,
    leads,
    number_rows,
    pair_keys,
)
from gameod.content.codecs.mesh.grid import Has, Quantiser
from gameod.content.codecs.shapes import Mesh

_WELD_BITS = 20
"""Finer than the grid, so that a tiny triangle keeps three corners."""
_JOINT_TURNS = (1.3, 2.1, 2.9)
"""Radians from one joint to the next, which put any two joints' traits well apart."""


@frozen(eq=False)
class Topology:
    """Simplifying changes `point` and `paint` in place."""

    places: Ints
    """(points, 3), on the grid."""
    palette: Ints
    """Each paint that occurs. It has no columns if the mesh is bare."""
    traits: Floats | None
    """Of each paint: what simplifying should not blur."""
    point: Ints
    """Of each corner."""
    paint: Ints
    """Of each corner."""
    border: Flags
    """Whether the edge from each corner to the next has no face beyond it."""
    seam: Flags
    """Whether the paint changes across that edge."""


def join(mesh: Mesh, grid: Quantiser) -> Topology:
    """A point is one fan of corners, so solids that only touch stay apart."""
    vertex = mesh.faces.ravel().astype(np.int64)
    low = mesh.positions.min(0)
    side = (mesh.positions - low).max() or 1
    fine = np.rint((mesh.positions - low) / side * (1 << _WELD_BITS)).astype(np.int64)
    spot = number_rows(fine)[1][vertex]
    across = _pair_edges(spot)
    first, point = np.unique(_fans(across), return_inverse=True)

    palette, paint = number_rows(grid.snap_paint(mesh))
    paint = paint[vertex]
    following = ahead(np.arange(len(vertex)))
    seam = (paint != paint[following[across]]) | (paint[following] != paint[across])
    places = grid.snap(mesh.positions)[vertex[first]]
    return Topology(
        places=places,
        palette=palette,
        traits=_traits(palette, grid),
        point=point,
        paint=paint,
        border=across < 0,
        seam=seam & (across >= 0),
    )


def _traits(palette: Ints, grid: Quantiser) -> Floats | None:
    """Paints that look or move very differently are about 1 apart in these columns."""
    columns = [palette[:, grid.columns[Has.COLOURS]] / 255]
    if grid.skin:
        joints, weights = grid.skin.restore(palette[:, grid.columns[Has.SKIN]])
        directions = np.cos(joints[..., None] * np.array(_JOINT_TURNS))
        columns.append((weights[..., None] * directions).sum(1))
    if grid.morphs:
        morphs, _ = grid.morphs.restore(palette[:, grid.columns[Has.MORPHS]])
        columns.append(np.abs(morphs).sum(0) / (np.abs(morphs).max() or 1))
    traits = np.hstack(columns)
    return traits if traits.size else None


def _pair_edges(spot: Ints) -> Ints:
    """For the edge that leaves each corner, the corner whose edge runs back along it, or -1.

    Where many faces share an edge, the nth each way pair up: files keep a solid's faces together.
    """
    each = np.arange(len(spot))
    end = spot[ahead(each)]
    sound = (spot != end).reshape(-1, 3).all(1).repeat(3)
    keys = np.where(sound, pair_keys(spot, end), -1)
    order = keys.argsort(kind="stable")
    keys = keys[order]
    back = pair_keys(end, spot)[order]
    nth = each - group_starts(leads(keys))
    match = keys.searchsorted(back) + nth
    found = (keys.take(match, mode="clip") == back) & (match < len(keys)) & (keys >= 0)
    across = np.full(len(spot), -1)
    across[order[found]] = order[match[found]]
    return across


def _fans(across: Ints) -> Ints:
    """The lowest corner that each can reach by turning about its point."""
    each = np.arange(len(across))
    left = across[behind(each)]
    left = np.where(left < 0, each, left)
    right = np.where(across < 0, each, ahead(across))
    lowest = each
    while True:
        lower: Ints = np.minimum(lowest, np.minimum(lowest[left], lowest[right]))
        if (lower == lowest).all():
            return lower
        lowest, left, right = lower, left[left], right[right]
