"""Meshes and images as arrays: what encoders take, and decoders give."""

from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""(height, width, 4): RGBA, not premultiplied, the top row first."""


@frozen(eq=False)
class Mesh:
    """Triangles, with what their vertices have."""

    positions: NDArray[np.float64]
    """(vertices, 3)"""
    faces: NDArray[np.int32]
    """(triangles, 3), anticlockwise from outside."""
    uv: NDArray[np.float64] | None = None
    """(vertices, 2), from the image's top left, as in glTF. Outside 0 to 1 the image repeats."""
    colours: NDArray[np.uint8] | None = None
    """(vertices, 4), RGBA."""
    normals: NDArray[np.float64] | None = None
    """(vertices, 3). Without them, or where one is zero, a triangle is lit as flat."""
    joints: NDArray[np.integer[Any]] | None = None
    """(vertices, 1 to 4): which joints of the model's rig move each vertex."""
    weights: NDArray[np.float64] | None = None
    """How much each of those joints does. They are scaled to sum to 1."""
    morphs: NDArray[np.float64] | None = None
    """(targets, vertices, 3): how far each morph target moves each vertex, at a weight of 1."""
    morph_normals: NDArray[np.float64] | None = None
    """The same for the normals."""


def with_vertices(mesh: Mesh, vertices: NDArray[Any], faces: NDArray[Any]) -> Mesh:
    """A mesh of these vertices of another. `faces` count within `vertices`."""

    def taken(array: NDArray[Any] | None, axis: int = 0) -> NDArray[Any] | None:
        return None if array is None else array.take(vertices, axis)

    return Mesh(
        positions=mesh.positions.take(vertices, 0),
        faces=faces.reshape(-1, 3).astype(np.int32),
        uv=taken(mesh.uv),
        colours=taken(mesh.colours),
        normals=taken(mesh.normals),
        joints=taken(mesh.joints),
        weights=taken(mesh.weights),
        morphs=taken(mesh.morphs, axis=1),
        morph_normals=taken(mesh.morph_normals, axis=1),
    )


def with_faces(mesh: Mesh, faces: NDArray[Any]) -> Mesh:
    """A mesh of these faces of another, without the vertices that they do not use."""
    used = np.zeros(len(mesh.positions), np.bool_)
    used[faces] = True
    return with_vertices(mesh, np.flatnonzero(used), (used.cumsum() - 1).take(faces))
