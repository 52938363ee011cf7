"""What a mesh must be, to be encoded."""

import numpy as np
from attrs import evolve

from gameod.content.codecs.mesh.deformation import MAX_INFLUENCES, MAX_JOINTS, MAX_MORPHS
from gameod.content.codecs.mesh.grid import FARTHEST, FARTHEST_UV
from gameod.content.codecs.mesh.level import MAX_TRIANGLES
from gameod.content.codecs.shapes import Mesh, with_faces


def checked_mesh(mesh: Mesh) -> Mesh:
    """In the codec's types, and without the vertices that no face uses. Raises ValueError."""
    faces = mesh.faces
    if faces.shape[1:] != (3,) or not 1 <= len(faces) <= MAX_TRIANGLES:
        raise ValueError(f"a mesh must have 1 to {MAX_TRIANGLES:,} triangles")
    _check_shapes(mesh)
    if faces.min() < 0 or faces.max() >= len(mesh.positions):
        raise ValueError("a face names a vertex that the mesh does not have")
    mesh = with_faces(mesh, faces)
    for field, name, limit in (
        ("positions", "positions", FARTHEST),
        ("uv", "UVs", FARTHEST_UV),
        ("normals", "normals", FARTHEST),
        ("weights", "weights", FARTHEST),
        ("morphs", "morph targets", FARTHEST),
        ("morph_normals", "morph targets", FARTHEST),
    ):
        if (given := getattr(mesh, field)) is None:
            continue
        numbers = given.astype(np.float64)
        if not (np.abs(numbers) <= limit).all():
            raise ValueError(f"a mesh's {name} must be numbers between -{limit:g} and {limit:g}")
        mesh = evolve(mesh, **{field: numbers})
    if mesh.joints is not None and mesh.weights is not None:
        if mesh.weights.min() < 0 or not mesh.weights.any(1).all():
            raise ValueError("a vertex's weights must not be negative, nor all zero")
        used = mesh.joints[mesh.weights > 0]
        if used.min() < 0 or used.max() >= MAX_JOINTS:
            raise ValueError(f"a mesh's joints must be from 0 to {MAX_JOINTS - 1:,}")
    return evolve(mesh, colours=None if mesh.colours is None else mesh.colours.astype(np.uint8))


def _check_shapes(mesh: Mesh) -> None:
    count = len(mesh.positions)
    if (mesh.joints is None) != (mesh.weights is None):
        raise ValueError("a mesh needs both joints and weights, or neither")
    if mesh.morph_normals is not None and (mesh.morphs is None or mesh.normals is None):
        raise ValueError("a mesh with morph_normals needs morphs and normals")
    influences = 1 if mesh.joints is None else mesh.joints.shape[-1]
    targets = 1 if mesh.morphs is None else len(mesh.morphs)
    for values, shape in (
        (mesh.positions, (count, 3)),
        (mesh.uv, (count, 2)),
        (mesh.colours, (count, 4)),
        (mesh.normals, (count, 3)),
        (mesh.joints, (count, min(max(influences, 1), MAX_INFLUENCES))),
        (mesh.weights, (count, influences)),
        (mesh.morphs, (targets, count, 3)),
        (mesh.morph_normals, (targets, count, 3)),
    ):
        if values is not None and values.shape != shape:
            raise ValueError(f"a mesh has an array of shape {values.shape}, not {shape}")
    if not 1 <= targets <= MAX_MORPHS:
        raise ValueError(f"a mesh may have 1 to {MAX_MORPHS} morph targets")
