"""Takes a surface down to its base, in passes of half-edge collapses that do not touch.

A collapse moves a point, the child, onto a neighbour, its parent. None is forbidden for what it
does to the topology: holes close and small solids vanish when that is the cheapest thing left,
so any mesh reaches a small base. Every cost is an area times a squared distance.
"""

import numpy as np
from attrs import frozen

from gameod.content.codecs.mesh.arrays import (
    Floats,
    Ints,
    ahead,
    behind,
    corners_of,
    cross,
    dot,
    pair_keys,
    spans,
    starts,
    unit_rows,
)
from gameod.content.codecs.mesh.fans import MAX_FAN
from gameod.content.codecs.mesh.grid import STEPS
from gameod.content.codecs.mesh.surface import Topology

CHEAPEST = 0.5
"""The share of the points that a pass may choose from."""
BORDER, SEAM = 2.0, 0.04
"""How firmly borders and seams are held."""
SPRING = 1e-4
"""Holds points near where they were, so that flat regions lose their short edges first."""
SHRINK = 1.0
"""The price of lost area, which is all that holds a pole's length."""
FOLD = 10.0
"""The price of area turned inside out."""
TINT = 0.1
"""The price of area that goes from black to white, or from one joint to another."""
_BATCH = 16_384
_ROW, _COLUMN = np.triu_indices(4)


@frozen(eq=False)
class CollapsePass:
    """What is needed to undo one. The corners of its lost faces stay as they were before it."""

    children: Ints
    parents: Ints
    moved: Ints
    """The corners that went from a child to its parent."""
    moved_point: Ints
    moved_paint: Ints
    lost: Ints
    """Faces."""


class Simplifier:
    def __init__(self, surface: Topology) -> None:
        self.faces = np.arange(len(surface.point) // 3)
        """Those that are left."""
        self.passes: list[CollapsePass] = []
        self._surface, self._places = surface, surface.places / STEPS - 0.5
        self._quadrics = _quadrics(surface, self._places)
        homogeneous = np.column_stack([self._places, np.ones(len(self._places))])
        twice = np.where(_ROW == _COLUMN, 1, 2)
        self._terms = homogeneous[:, _ROW] * homogeneous[:, _COLUMN] * twice

    def reduce(self, faces: int) -> None:
        """To so many, or a few less."""
        while len(self.faces) > faces:
            self._pass((len(self.faces) - faces + 1) // 2)

    def _pass(self, most: int) -> None:
        surface, faces, corners = self._surface, self.faces, corners_of(self.faces)
        shape = _Shape(surface.point[corners], self._places)
        traits = None if surface.traits is None else surface.traits[surface.paint[corners]]
        choices = shape.collapses(self._quadrics, self._terms, traits)
        children, parents = shape.independent(*choices, most)
        target = np.full(len(self._places), -1)
        target[children] = parents
        goal = target[shape.point]
        lost = ((goal == shape.next) | (goal == shape.previous)).reshape(-1, 3).any(1)
        if not min(len(faces) // 100, most - 1) < lost.sum() < len(faces):
            # A tangle, in which every point has too many faces: its smallest faces go as they are.
            children = parents = children[:0]
            goal[:], lost[:] = -1, False
            lost[shape.area.argsort(kind="stable")[: len(faces) // 8 + 1]] = True
        self._quadrics[parents] += self._quadrics[children]
        moved = corners[(goal >= 0) & ~lost.repeat(3)]
        self.passes.append(
            CollapsePass(
                children, parents, moved, surface.point[moved], surface.paint[moved], faces[lost]
            )
        )
        if surface.palette.size:
            _repaint(surface, moved, corners[(goal >= 0) & lost.repeat(3)], target)
        surface.point[moved] = target[surface.point[moved]]
        self.faces = faces[~lost]


def _repaint(surface: Topology, moved: Ints, dying: Ints, target: Ints) -> None:
    """A moved corner takes its parent's paint from a lost face on its own side of any seam.

    With no such face it keeps its paint, so no triangle ever spans two regions of a texture.
    """
    if not len(dying):
        return
    point, paint = surface.point, surface.paint
    heir = np.where(point[ahead(dying)] == target[point[dying]], ahead(dying), behind(dying))
    keys = pair_keys(point[dying], paint[dying])
    wanted = pair_keys(point[moved], paint[moved])
    order = keys.argsort(kind="stable")
    match = order.take(keys[order].searchsorted(wanted), mode="clip")
    paint[moved] = np.where(keys[match] == wanted, paint[heir[match]], paint[moved])


def _sums(groups: Ints, rows: Floats, count: int) -> Floats:
    return np.column_stack([np.bincount(groups, column, count) for column in rows.T])


def _planes(normals: Floats, through: Floats, weights: Floats) -> Floats:
    """The quadric of each plane: the upper triangle of a symmetric 4 by 4 matrix."""
    planes = np.column_stack([normals, -dot(normals, through)])
    quadrics: Floats = planes[:, _ROW] * planes[:, _COLUMN] * weights[:, None]
    return quadrics


def _quadrics(surface: Topology, places: Floats) -> Floats:
    shape, count = _Shape(surface.point, places), len(places)
    by_face = _planes(shape.normal, places[shape.point[::3]], shape.area / 3)
    quadrics: Floats = np.zeros((count, 10))
    for corner in range(3):
        quadrics += _sums(shape.point[corner::3], by_face, count)

    rim = np.flatnonzero(surface.border | surface.seam)
    start, end = shape.point[rim], shape.next[rim]
    outwards, length = unit_rows(cross(places[end] - places[start], shape.normal[rim // 3]))
    firmness = np.where(surface.border[rim], BORDER, SEAM)
    weights = firmness * np.minimum(length**2, shape.area[rim // 3])
    by_edge = _planes(outwards, places[start], weights)
    quadrics += _sums(start, by_edge, count) + _sums(end, by_edge, count)

    area = np.bincount(shape.point, shape.area.repeat(3) / 3, count)
    for axis in np.eye(3):
        quadrics += _planes(np.tile(axis, (count, 1)), places, SPRING * area.astype(float))
    return quadrics


class _Shape:
    """The surface as one pass finds it. Its corners are numbered afresh."""

    def __init__(self, point: Ints, places: Floats) -> None:
        faces = point.reshape(-1, 3)
        self.places, self.point = places, point
        self.next, self.previous = faces[:, [1, 2, 0]].ravel(), faces[:, [2, 0, 1]].ravel()
        opposite = places.take(self.previous, 0) - places.take(self.next, 0)
        self.normal, twice = unit_rows(cross(opposite[::3], opposite[1::3]))
        self.area = twice / 2
        self.slope = cross(self.normal.repeat(3, 0), opposite) / 2
        """How a face's area changes as each corner moves."""
        self.valence = np.bincount(point, minlength=len(places))
        self.first = starts(self.valence)
        self.around = point.argsort(kind="stable")

    def collapses(
        self, quadrics: Floats, terms: Floats, traits: Floats | None
    ) -> tuple[Ints, Ints, Floats]:
        """The child, parent and cost of every one that is possible."""
        count = len(self.places)
        on_border = np.bincount(self.point, self.next - self.previous, count) != 0
        extra = np.flatnonzero(on_border[self.point])
        each = np.arange(len(self.point))
        start, end = np.concatenate([each, extra]), np.concatenate([ahead(each), behind(extra)])
        allowed = self.valence[self.point[start]] + self.valence[self.point[end]] <= MAX_FAN
        start, end = start[allowed], end[allowed]
        child, parent = self.point[start], self.point[end]

        costs = dot(quadrics, terms)[parent]
        slopes = _sums(self.point, self.slope, count)
        for at in range(0, len(child), _BATCH):
            q, p = child[at : at + _BATCH], parent[at : at + _BATCH]
            move = self.places.take(p, 0) - self.places.take(q, 0)
            costs[at : at + _BATCH] += (
                dot(quadrics.take(q, 0), terms.take(p, 0))
                + SHRINK * dot(slopes.take(q, 0), move) ** 2
                + FOLD * self._folded(q, move) ** 2
            )
        if traits is not None:
            change = traits[start] - traits[end]
            area = np.bincount(self.point, self.area.repeat(3) / 3, count)
            costs += TINT * dot(change, change) * area[child] ** 2
        return child, parent, costs

    def _folded(self, child: Ints, move: Floats) -> Floats:
        sizes = self.valence[child]
        corners = self.around[spans(self.first[child], sizes)]
        areas = self.area[corners // 3] + dot(self.slope.take(corners, 0), move.repeat(sizes, 0))
        return np.add.reduceat(np.minimum(areas, 0), starts(sizes))

    def independent(self, child: Ints, parent: Ints, costs: Floats, most: int) -> tuple[Ints, Ints]:
        """Cheap children, of which no two share a face, and their parents, all different."""
        least = np.full(len(self.places), np.inf)
        np.minimum.at(least, child, costs)
        points = int(np.count_nonzero(self.valence))
        rank, most = int(CHEAPEST * points), min(most, points // 4)
        cheap = np.flatnonzero(costs <= np.partition(least, rank)[rank])
        cheap = cheap[costs[cheap].argsort(kind="stable")]

        neighbours = np.column_stack([self.next, self.previous])[self.around].ravel().data
        first, valence = (2 * self.first).data, (2 * self.valence).data
        held: set[int] = set()
        chosen: dict[int, int] = {}
        for q, p in zip(child[cheap].tolist(), parent[cheap].tolist(), strict=True):
            if q not in held and p not in chosen:
                chosen[p] = q
                held.add(q)
                held.update(neighbours[first[q] : first[q] + valence[q]])
                if len(chosen) >= most:
                    break
        return np.array(list(chosen.values()), np.int64), np.array(list(chosen), np.int64)
