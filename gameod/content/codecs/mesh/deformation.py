"""A vertex's joints, weights and morph targets as whole numbers."""

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from gameod.content.codecs.mesh.arrays import Floats, Ints
from gameod.content.codecs.shapes import Mesh

MAX_JOINTS = 1024
MAX_INFLUENCES = 4
"""Joints at one vertex, as in WebGL viewers."""
MAX_MORPHS = 64
"""Of one mesh. A face for performance capture has 52."""
WEIGHT_STEPS = 1020
"""A multiple of 255, so weights that a file holds as bytes are exact."""
MORPH_ZERO = 1 << 15
"""The number that stands for no movement."""
NORMAL_ZERO, NORMAL_STEP = 256, 1 / 128
"""The same for a normal, which may change by 2 at most."""


@frozen
class SkinGrid:
    """The columns are a vertex's joints, rising, and the weights of all but the first."""

    influences: int
    last_joint: int

    @classmethod
    def around(cls, mesh: Mesh) -> "SkinGrid":
        joints, weights = _snapped(mesh)
        return cls(int(np.count_nonzero(weights, axis=1).max()), int(joints.max()))

    @property
    def tops(self) -> list[int]:
        return [self.last_joint] * self.influences + [WEIGHT_STEPS] * (self.influences - 1)

    def snap(self, mesh: Mesh) -> Ints:
        joints, weights = _snapped(mesh)
        return np.hstack([joints[:, : self.influences], weights[:, 1 : self.influences]])

    def restore(self, columns: Ints) -> tuple[NDArray[np.uint16], Floats]:
        joints = np.zeros((len(columns), MAX_INFLUENCES), np.uint16)
        joints[:, : self.influences] = columns[:, : self.influences]
        weights = np.zeros(joints.shape)
        weights[:, 1 : self.influences] = columns[:, self.influences :]
        weights[:, 0] = np.maximum(WEIGHT_STEPS - weights.sum(1), 0)
        return joints, weights / weights.sum(1, keepdims=True)


def _snapped(mesh: Mesh) -> tuple[Ints, Ints]:
    """Joints of no weight come last, as joint 0. Rounding keeps the weights' sum."""
    assert mesh.joints is not None and mesh.weights is not None
    running = mesh.weights.astype(np.float64).cumsum(1)
    steps = np.rint(running / running[:, -1:] * WEIGHT_STEPS).astype(np.int64)
    weights = np.diff(steps, axis=1, prepend=0)
    joints = mesh.joints.astype(np.int64)
    order = np.where(weights > 0, joints, MAX_JOINTS).argsort(axis=1, kind="stable")
    weights = np.take_along_axis(weights, order, 1)
    return np.take_along_axis(joints, order, 1) * (weights > 0), weights


@frozen
class MorphGrid:
    """The columns are each target's x, y and z, and then the same for normals if it moves them."""

    targets: int
    step: float
    moves_normals: bool

    @classmethod
    def around(cls, mesh: Mesh, position_step: float) -> "MorphGrid":
        assert mesh.morphs is not None
        step = max(position_step, float(np.abs(mesh.morphs).max()) / (MORPH_ZERO - 1))
        return cls(len(mesh.morphs), step, mesh.morph_normals is not None)

    @property
    def tops(self) -> list[int]:
        tops = [2 * MORPH_ZERO] * 3 * self.targets
        return tops + [2 * NORMAL_ZERO] * 3 * self.targets * self.moves_normals

    def snap(self, mesh: Mesh) -> Ints:
        assert mesh.morphs is not None
        layers = [*(mesh.morphs / (self.step or 1) + MORPH_ZERO)]
        if mesh.morph_normals is not None:
            layers += [*(mesh.morph_normals.clip(-2, 2) / NORMAL_STEP + NORMAL_ZERO)]
        columns: Ints = np.rint(np.hstack(layers)).astype(np.int64)
        return columns

    def restore(self, columns: Ints) -> tuple[Floats, Floats | None]:
        layers = columns.reshape(len(columns), len(self.tops) // 3, 3).swapaxes(0, 1).astype(float)
        morphs = (layers[: self.targets] - MORPH_ZERO) * self.step
        if not self.moves_normals:
            return morphs, None
        return morphs, (layers[self.targets :] - NORMAL_ZERO) * NORMAL_STEP
