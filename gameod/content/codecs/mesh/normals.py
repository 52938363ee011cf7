"""Normals as two whole numbers each, by the octahedral map.

A normal that is its triangle's own is not stored. It is marked FLAT, and the decoder works it out.
That costs next to nothing, and stays right on the larger triangles of a coarse level.
"""

import numpy as np
from attrs import evolve

from gameod.content.codecs.mesh.arrays import Floats, Ints, cross, dot, number_rows, unit_rows
from gameod.content.codecs.shapes import Mesh, with_vertices

HALF = 127
"""The numbers run from 0 to twice this, so a normal is within a degree and the axes are exact."""
FLAT = 255
"""Stands in place of both numbers."""
_FLAT_COSINE = np.cos(np.radians(1.5))


def to_octahedral(normals: Floats) -> Ints:
    """A zero normal gives FLAT."""
    size = np.abs(normals).sum(1, keepdims=True)
    square = normals[:, :2] / np.maximum(size, 1e-300)
    square = np.where(normals[:, 2:] < 0, _folded(square), square)
    codes: Ints = np.where(size > 0, np.rint(square * HALF) + HALF, FLAT).astype(np.int64)
    return codes


def from_octahedral(codes: Ints) -> Floats:
    """FLAT gives a zero normal."""
    square = (codes - HALF) / HALF
    z = 1 - np.abs(square).sum(1, keepdims=True)
    normals, _ = unit_rows(np.hstack([np.where(z < 0, _folded(square), square), z]))
    normals[(codes == FLAT).any(1)] = 0
    return normals


def _folded(square: Floats) -> Floats:
    """The lower half of the octahedron lies in the corners of the square."""
    folded: Floats = (1 - np.abs(square[:, ::-1])) * np.where(square < 0, -1, 1)
    return folded


def _face_codes(places: Ints, faces: Ints) -> Ints:
    a, b, c = (places.take(faces[:, corner], 0) for corner in range(3))
    return to_octahedral(cross(b - a, c - a).astype(np.float64))


def without_flat_normals(mesh: Mesh, places: Ints) -> Mesh:
    """With zero for each normal that all its triangles have as their own, on the grid."""
    assert mesh.normals is not None
    normals, _ = unit_rows(mesh.normals)
    corners = mesh.faces.ravel()
    own = from_octahedral(_face_codes(places, mesh.faces.astype(np.int64))).repeat(3, 0)
    differs = (dot(own, normals[corners]) < _FLAT_COSINE) & own.any(1)
    # Vertices that a file keeps apart must be marked alike, or a seam would open between them.
    _, group = number_rows(np.hstack([places, to_octahedral(normals)]))
    kept = np.zeros(len(normals), np.bool_)
    kept[group[corners[differs]]] = True
    return evolve(mesh, normals=normals * kept[group, None])


def with_flat_normals(mesh: Mesh, places: Ints) -> Mesh:
    """With each zero normal replaced by its triangles'. A vertex splits where those differ."""
    assert mesh.normals is not None
    vertex = mesh.faces.ravel().astype(np.int64)
    flat = np.count_nonzero(mesh.normals, axis=1) == 0
    if not flat.any():
        return mesh
    codes = _face_codes(places, mesh.faces.astype(np.int64))
    codes[codes[:, 0] == FLAT] = HALF  # a triangle of no area may face any way
    keys = vertex << 16 | (codes[:, 0] << 8 | codes[:, 1]).repeat(3) * flat[vertex]
    keys, corners = np.unique(keys, return_inverse=True)
    vertices = (keys >> 16).astype(np.intp)
    own = from_octahedral(np.column_stack([keys >> 8 & 255, keys & 255]))
    normals = np.where(flat[vertices, None], own, mesh.normals[vertices])
    return evolve(with_vertices(mesh, vertices, corners), normals=normals)
