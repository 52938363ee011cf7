"""The boxes that hold an animated model: at rest, and in any pose of its clips."""

import itertools
from collections.abc import Iterable

import numpy as np

from gameod.content.codecs.animation.blending import BoundClip, Playing, blend
from gameod.content.codecs.animation.curves import Curves
from gameod.content.codecs.animation.deform import deform
from gameod.content.codecs.animation.skeleton import Skeleton
from gameod.content.codecs.mesh.arrays import Floats
from gameod.content.codecs.shapes import Mesh

SAMPLES = 33
"""Of each clip, evenly in time."""
_CORNERS = np.array(list(itertools.product((False, True), repeat=3)))


def box_of(points: Floats) -> Floats:
    """(2, 3): the least and the greatest coordinates."""
    points = points.reshape(-1, 3)
    return np.stack([points.min(0), points.max(0)])


def box_corners(boxes: Floats) -> Floats:
    """(..., 8, 3)"""
    return np.where(_CORNERS, boxes[..., 1:, :], boxes[..., :1, :])


class Reach:
    """Measures meshes that one rig and its clips move."""

    def __init__(self, skeleton: Skeleton, clips: Iterable[Curves]) -> None:
        self._skeleton = skeleton
        self._joints = [skeleton.joint_matrices(skeleton.rest[None])]
        self._weights = [skeleton.weights(skeleton.rest[None])]
        for curves in clips:
            bound = {"": BoundClip.of(skeleton, curves)}
            times = np.linspace(0, curves.seconds, SAMPLES).tolist()
            instances = [[Playing("", seconds, loop=False)] for seconds in times]
            channels = blend(skeleton, instances, bound.__getitem__)
            self._joints.append(skeleton.joint_matrices(channels))
            self._weights.append(skeleton.weights(channels))

    def at_rest(self, mesh: Mesh, morph_node: str) -> Floats:
        weights = self._weights[0][0, self._skeleton.weights_of(morph_node)]
        return box_of(deform(mesh, self._joints[0][0], weights).positions)

    def in_motion(self, mesh: Mesh, morph_node: str) -> Floats:
        """A view may also set any morph target's weight from 0 to 1."""
        low = high = mesh.positions
        if mesh.morphs is not None:
            weights = np.vstack(self._weights)[:, self._skeleton.weights_of(morph_node)]
            extremes = np.array([weights.min(0, initial=0), weights.max(0, initial=1)])
            for target, (least, most) in zip(mesh.morphs, extremes.T, strict=True):
                low = low + np.minimum(least * target, most * target)
                high = high + np.maximum(least * target, most * target)
        if mesh.joints is None or mesh.weights is None:
            return box_of(np.array([low, high]))
        # A vertex lies between the places to which its joints would each take it.
        vertices, slots = np.nonzero(mesh.weights)
        joints, group = np.unique(mesh.joints[vertices, slots], return_inverse=True)
        boxes = np.full((len(joints), 2, 3), np.array([[np.inf], [-np.inf]]))
        np.minimum.at(boxes[:, 0], group, low[vertices])
        np.maximum.at(boxes[:, 1], group, high[vertices])
        corners = np.concatenate([box_corners(boxes), np.ones((len(joints), 8, 1))], axis=2)
        moved = [box_of(corners @ each[:, joints].swapaxes(2, 3)) for each in self._joints]
        return box_of(np.array(moved))
