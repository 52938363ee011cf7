"""Normals as two whole numbers each, by the octahedral map.

A normal that the geometry implies is only marked as such. That is its triangle's own or, in a
*smooth* mesh, the mean of those around its point by their areas. A mark costs next to nothing, and
stays right on the larger triangles of a coarse level.
"""

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from gameod.content.codecs.mesh.arrays import (
    Flags,
    Floats,
    Ints,
    Vectors,
    cross,
    dot,
    number_rows,
    unit_rows,
)
from gameod.content.codecs.mesh.steps import Steps, at_once, mesh_by_parts, slices
from gameod.content.codecs.shapes import Mesh, with_vertices

HALF = 127
"""The numbers run from 0 to twice this, so a normal is within a degree and the axes are exact."""
IMPLIED = 255
"""Stands in place of both numbers."""
_IMPLIED_COSINE = np.cos(np.radians(2))
_MOST_EXCEPTIONS = 0.2
"""Of a smooth mesh's normals. Marks that are strewn among numbers cost more than they save."""


def to_octahedral(normals: Floats) -> Ints:
    """A zero normal gives IMPLIED."""
    size = np.abs(normals).sum(1, keepdims=True)
    square = normals[:, :2] / np.maximum(size, 1e-300)
    square = np.where(normals[:, 2:] < 0, _folded(square), square)
    codes: Ints = np.where(size > 0, np.rint(square * HALF) + HALF, IMPLIED).astype(np.int64)
    return codes


def from_octahedral(codes: Ints) -> Floats:
    """IMPLIED gives a zero normal."""
    square = (codes - HALF) / HALF
    z = 1 - np.abs(square).sum(1, keepdims=True)
    normals, _ = unit_rows(np.hstack([np.where(z < 0, _folded(square), square), z]))
    normals[(codes == IMPLIED).any(1)] = 0
    return normals


def _folded(square: Floats) -> Floats:
    """The lower half of the octahedron lies in the corners of the square."""
    folded: Floats = (1 - np.abs(square[:, ::-1])) * np.where(square < 0, -1, 1)
    return folded


def without_implied_normals(mesh: Mesh, places: Ints, point: Ints) -> tuple[Mesh, bool]:
    """With zero for each normal that the geometry implies, and whether those are the smooth ones.

    `places` are the vertices on the grid, and `point` is that of each corner.
    """
    assert mesh.normals is not None
    normals, _ = unit_rows(mesh.normals)
    corners = mesh.faces.ravel()
    flat = _face_normals(places, mesh.faces).repeat(3, 0).astype(np.float64)
    smooth = np.column_stack([np.bincount(point, column) for column in flat.T])[point]
    # Vertices that a file keeps apart must be marked alike, or a seam would open between them.
    _, group = number_rows(np.hstack([places, to_octahedral(normals)]))

    def needed(implied: Floats) -> Flags:
        directions, lengths = unit_rows(implied)
        differs = (dot(directions, normals[corners]) < _IMPLIED_COSINE) & (lengths > 0)
        groups = np.zeros(len(normals), np.bool_)
        groups[group[corners[differs]]] = True
        return groups[group]

    kept, unless_smooth = needed(flat), needed(smooth.astype(np.float64))
    # A zero normal is flat, so a mesh that has one cannot mark smooth ones.
    fewer = unless_smooth.sum() < min(kept.sum(), _MOST_EXCEPTIONS * len(normals))
    is_smooth = bool(fewer and normals.any(1).all())
    if is_smooth:
        kept = unless_smooth
    elif mesh.morph_normals is not None:  # a target's offsets need a normal to add to
        kept[:] = True
    return evolve(mesh, normals=normals * kept[:, None]), is_smooth


def with_flat_normals(mesh: Mesh, everywhere: bool) -> Mesh:
    """Gives corners whose normals are zero their triangles' own, on vertices of their own.

    Unless `everywhere`, a triangle with three such corners is left, since it is lit as flat.
    """
    return at_once(flat_normals_in_steps(mesh, everywhere))


def flat_normals_in_steps(mesh: Mesh, everywhere: bool) -> Steps[Mesh]:
    assert mesh.normals is not None
    count, normals = len(mesh.positions), mesh.normals
    is_zero = (normals[:, 0] == 0) & (normals[:, 1] == 0) & (normals[:, 2] == 0)
    if not is_zero.any():
        return mesh
    yield
    new_faces = mesh.faces.copy()
    sources: list[NDArray[np.signedinteger]] = [np.arange(count)]
    own_normals = [normals]
    for some in slices(len(new_faces), width=9):
        flat = is_zero.take(mesh.faces[some])
        if not everywhere:
            flat &= ~(flat[:, :1] & flat[:, 1:2] & flat[:, 2:])
        faces, corners = np.nonzero(flat)
        own, lengths = unit_rows(_face_normals(mesh.positions, mesh.faces[some][faces]))
        own[lengths < 1e-30] = 0, 0, 1  # a triangle of no area may face any way
        own_normals.append(own)
        sources.append(mesh.faces[some][faces, corners])
        new_faces[some][faces, corners] = count + np.arange(len(faces))
        count += len(faces)
        yield
    if count == len(mesh.positions):
        return mesh
    source, all_normals = np.concatenate(sources), np.concatenate(own_normals)
    yield
    used = np.zeros(count, np.bool_)
    used[new_faces] = True
    yield
    renumbered = (used.cumsum(dtype=np.int32) - 1).take(new_faces)
    yield

    def make(vertices: Ints) -> Mesh:
        part = with_vertices(mesh, source[vertices], renumbered[:0])
        return evolve(part, normals=all_normals[vertices])

    width = 8 if mesh.morphs is None else 8 + 3 * len(mesh.morphs)
    return (yield from mesh_by_parts(np.flatnonzero(used), make, renumbered, width))


def _face_normals(positions: Vectors, faces: NDArray[np.int32]) -> Vectors:
    """Each is twice as long as its face's area."""
    a, b, c = positions.take(faces.T, 0)
    normals: Vectors = cross(b - a, c - a)
    return normals
