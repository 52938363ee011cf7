"""Rotations as quaternions (x, y, z, w) and transforms as 4 by 4 matrices, many at once."""

import numpy as np

from gameod.content.codecs.mesh.arrays import Flags, Floats

_LEAST_ANGLE = 1e-4
"""Radians. Below it, a slerp's sines would be too small to divide by."""


def _rotation_terms() -> Floats:
    """What each product of two of a quaternion's numbers adds to each entry of its matrix."""
    x, y, z, w = range(4)
    terms = np.zeros((4, 4, 3, 3))
    for i, j, k in (x, y, z), (y, z, x), (z, x, y):
        terms[w, w, i, i] = terms[i, i, i, i] = 1
        terms[j, j, i, i] = terms[k, k, i, i] = -1
        terms[i, j, i, j] = terms[i, j, j, i] = 2
        terms[k, w, j, i] = 2
        terms[k, w, i, j] = -2
    return terms.reshape(16, 9)


_ROTATION_TERMS = _rotation_terms()


def normalised(quaternions: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("...i,...i->...", quaternions, quaternions))
    unit: Floats = quaternions / np.maximum(lengths, 1e-30)[..., None]
    return unit


def slerp(start: Floats, end: Floats, share: Floats) -> Floats:
    """By the shorter way. `share` lacks the quaternions' last axis."""
    cosine = np.einsum("...i,...i->...", start, end)
    angle = np.maximum(np.arccos(np.minimum(np.abs(cosine), 1)), _LEAST_ANGLE)
    of_start = np.sin((1 - share) * angle)
    of_end = np.copysign(np.sin(share * angle), cosine)
    return normalised(start * of_start[..., None] + end * of_end[..., None])


def mix(start: Floats, end: Floats, share: Floats, rotates: Flags) -> Floats:
    """Arrays of shape (instances, channels, 4). The channels that are rotations get a slerp."""
    mixed = start + (end - start) * share[..., None]
    if rotates.any():
        mixed[:, rotates] = slerp(start[:, rotates], end[:, rotates], share[:, rotates])
    return mixed


def compose(translation: Floats, rotation: Floats, scale: Floats) -> Floats:
    """Matrices that scale, then rotate, then translate."""
    shape = rotation.shape[:-1]
    products = (rotation[..., :, None] * rotation[..., None, :]).reshape(-1, 16)
    matrices = np.zeros((*shape, 4, 4))
    matrices[..., :3, :3] = (products @ _ROTATION_TERMS).reshape(*shape, 3, 3) * scale[..., None, :]
    matrices[..., :3, 3] = translation
    matrices[..., 3, 3] = 1
    return matrices


def decompose(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """The translation, rotation and scale of one matrix. Any shear is lost."""
    scale = np.linalg.norm(matrix[:3, :3], axis=0)
    if np.linalg.det(matrix[:3, :3]) < 0:
        scale[0] = -scale[0]
    axes = matrix[:3, :3] / np.where(scale == 0, 1, scale)
    # The quaternion whose matrix agrees most with these axes maximises this quadratic form.
    form = (_ROTATION_TERMS @ axes.ravel()).reshape(4, 4)
    _, vectors = np.linalg.eigh(form + form.T)
    return matrix[:3, 3], vectors[:, -1], scale


def normal_matrices(linear: Floats) -> Floats:
    """What turns normals, for 3 by 3 matrices: the inverse transpose, up to a positive factor."""
    columns = np.moveaxis(linear, -1, 0)
    cofactors = np.cross(columns[[1, 2, 0]], columns[[2, 0, 1]])
    determinant = (columns[0] * cofactors[0]).sum(-1)
    signs = np.where(determinant < 0, -1, 1)[..., None, None]
    matrices: Floats = np.moveaxis(cofactors, 0, -1) * signs
    return matrices
