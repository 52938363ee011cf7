"""Models placed in the world, and their pieces as one camera sees them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gameod.content.animation import Poses, Posing
from gameod.content.codecs.mesh.arrays import dot
from gameod.ui.render.assets.model_arrays import (
    FLASH,
    GLOWS,
    OWN,
    SHEEN,
    TINT,
    DecodedPart,
    ModelArrays,
)
from gameod.ui.render.camera import NEAR, Camera, Floats, Indices
from gameod.ui.render.draw_list import Figure

PAINT = 0.16
"""How much of its tint a figure takes on, however dark its texture."""


class Instances(NamedTuple):
    """The game's figures, and after them the scene's things."""

    models: Sequence[ModelArrays]
    model: Indices
    """Of each instance."""
    matrices: Floats
    """(instances, 3, 4)"""
    figures: Sequence[Figure]
    brightness: float = 1
    scale: float = 1
    """By which the scene has been enlarged."""

    @property
    def has_things(self) -> bool:
        return len(self.model) > len(self.figures)


class Pieces(NamedTuple):
    """Each copy of each part of each instance. All but `parts` have a row for each."""

    parts: Sequence[DecodedPart]
    part: Indices
    instance: Indices
    matrices: Floats
    """From its shape's vertices to the world."""
    paints: NDArray[np.float32]
    centres: Floats
    radii: Floats
    distances: Floats
    pixels: Floats
    """Its radius in the picture."""


def pieces_of(instances: Instances, camera: Camera, most: int) -> Pieces:
    """Of the first instances, as many as have at most so many. There must be some instance."""
    models = instances.models
    sizes = np.array([len(model.part) for model in models], np.intp)
    counts = sizes[instances.model]
    ends = counts.cumsum()
    counts[max(1, int(ends.searchsorted(most, "right"))) :] = 0
    instance = np.arange(len(counts)).repeat(counts)
    firsts = (sizes.cumsum() - sizes)[instances.model]
    row = (firsts - ends + counts)[instance] + np.arange(len(instance))

    part_counts = np.array([len(model.parts) for model in models], np.intp)
    part = np.concatenate([model.part for model in models])
    part += (part_counts.cumsum() - part_counts).repeat(sizes)
    outer = instances.matrices.take(instance, axis=0)
    placed = outer[:, :, :3] @ np.concatenate([model.frames for model in models]).take(row, axis=0)
    placed[:, :, 3:] += outer[:, :, 3:]
    scales = lengths(instances.matrices[:, :, 0])
    radii = np.concatenate([model.radii for model in models])[row] * scales[instance]
    centres = placed[:, :, 4]
    distances = lengths(centres - camera.position)
    paints = np.concatenate([model.paints for model in models]).take(row, axis=0)
    _paint(paints, instance, instances)
    return Pieces(
        parts=[each for model in models for each in model.parts],
        part=part[row],
        instance=instance,
        matrices=placed[:, :, :4],
        paints=paints,
        centres=centres,
        radii=radii,
        distances=distances,
        pixels=camera.focal * radii / np.maximum(distances, np.maximum(radii, NEAR)),
    )


def lengths(vectors: Floats) -> Floats:
    """Of rows. `np.linalg.norm` takes several times as long on small arrays."""
    return np.sqrt(dot(vectors, vectors))


def poses_of(instances: Instances, shown: Indices, seconds: float) -> dict[int, tuple[Poses, int]]:
    """For each of these instances that has a rig, its model's poses and its own row in them."""
    poses: dict[int, tuple[Poses, int]] = {}
    figures = instances.figures
    for number, model in enumerate(instances.models):
        if not model.animator:
            continue
        users = np.unique(shown[instances.model[shown] == number]).tolist()
        own = [user for user in users if user < len(figures)]
        posings = [Posing(figures[user].clips, figures[user].morphs) for user in own]
        if len(own) < len(users):
            posings.append(Posing())  # the things share it
        if posings:
            posed = model.animator.poses(posings, seconds)
            poses.update((user, (posed, min(row, len(own)))) for row, user in enumerate(users))
    return poses


def _paint(paints: NDArray[np.float32], instance: Indices, instances: Instances) -> None:
    own = int(instance.searchsorted(len(instances.figures)))
    if instances.brightness != 1:
        paints[own:, TINT] *= instances.brightness
    if not own:
        return
    table = np.array([(*figure.tint, figure.flash) for figure in instances.figures], np.float32)
    table = table.take(instance[:own], axis=0)
    tints = table[:, :3] / 255
    mine = paints[:own]
    is_tinted = tints.min(axis=1, keepdims=True) < 1
    mine[:, SHEEN] = PAINT * is_tinted * tints * mine[:, TINT]
    whiteness = 0.06 + 0.5 * mine[:, GLOWS, None]
    mine[:, TINT] *= whiteness + (1 - whiteness) * tints
    mine[:, FLASH] = table[:, 3]
    mine[:, OWN] = 1


def placements(at: Floats, yaw: Floats, roll: ArrayLike, sizes: Floats) -> Floats:
    """Matrices of shape (n, 3, 4)."""
    cos, sin = np.cos(np.radians(yaw)) * sizes, np.sin(np.radians(yaw)) * sizes
    up, side = np.cos(np.radians(roll)), np.sin(np.radians(roll))
    rows = [
        (cos, -sin * up, sin * side, at[:, 0]),
        (sin, cos * up, -cos * side, at[:, 1]),
        (0 * sizes, side * sizes, up * sizes, at[:, 2]),
    ]
    return np.array(rows).transpose(2, 0, 1)


def figure_placements(figures: Sequence[Figure], models: Sequence[ModelArrays]) -> Floats:
    rows = [
        (*figure.at, *figure.size, *model.bounds, figure.yaw, figure.roll)
        for figure, model in zip(figures, models, strict=True)
    ]
    table = np.array(rows, float).reshape(-1, 14)
    at, room, low, high = (table[:, k : k + 3] for k in range(0, 12, 3))
    sizes = (room / np.maximum(high - low, 1e-30)).min(1)
    matrices = placements(at, table[:, 12], table[:, 13], sizes)
    origin = (low + high) / 2
    origin[:, 2] = low[:, 2]
    matrices[:, :, 3:] -= matrices[:, :, :3] @ origin[:, :, None]
    return matrices
