"""Poses a mesh without a GPU."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gameod.content.codecs.animation.transforms import normal_matrices
from gameod.content.codecs.mesh.arrays import unit_rows
from gameod.content.codecs.shapes import Mesh


def deform(mesh: Mesh, joints: NDArray[Any], weights: NDArray[Any]) -> Mesh:
    """A still mesh: moved by its morph targets' `weights`, then by the (joints, 3, 4) matrices."""
    positions, normals = mesh.positions, mesh.normals
    if mesh.morphs is not None:
        count = min(len(weights), len(mesh.morphs))
        positions = positions + np.tensordot(weights[:count], mesh.morphs[:count], 1)
        if normals is not None and mesh.morph_normals is not None:
            normals = normals + np.tensordot(weights[:count], mesh.morph_normals[:count], 1)
    if mesh.joints is not None and mesh.weights is not None and len(joints):
        shares = mesh.weights / mesh.weights.sum(1, keepdims=True)
        matrices = np.einsum("vk,vkij->vij", shares, joints.take(mesh.joints, 0, mode="clip"))
        positions = np.einsum("vij,vj->vi", matrices[..., :3], positions) + matrices[..., 3]
        if normals is not None:
            normals = np.einsum("vij,vj->vi", normal_matrices(matrices[..., :3]), normals)
    if normals is not None:
        normals, _ = unit_rows(normals)
    return Mesh(positions, mesh.faces, mesh.uv, mesh.colours, normals)
