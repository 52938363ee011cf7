"""Models placed in the world, and their pieces as one camera sees them."""

import math
import operator
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gameod.content.animation import Poses, Posing
from gameod.content.pack.scene import Thing
from gameod.ui.render.assets.model_arrays import (
    FLASH,
    GLOWS,
    OWN,
    SHEEN,
    TINT,
    DecodedPart,
    ModelArrays,
    ModelTable,
)
from gameod.ui.render.camera import NEAR, Camera, Floats, Indices
from gameod.ui.render.draw_list import Figure

PAINT = 0.16
"""How much of its tint a figure takes on, however dark its texture."""
_ONES = np.ones(3)

Matrix = tuple[tuple[float, float, float, float], ...]
"""Three rows."""
Finish = tuple[float, ...]
"""Of a figure: its tint's red, green and blue, its flash, and whether it is tinted at all."""


class Instances(NamedTuple):
    """The game's figures, and after them the scene's things."""

    table: ModelTable
    model: Indices
    """Of each instance."""
    matrices: Floats
    """(instances, 3, 4)"""
    figures: Sequence[Figure]
    brightness: float = 1
    scale: float = 1
    """By which the scene has been enlarged."""
    moving: Mapping[int, Thing] = {}
    """Those of the things that follow keys, by their instances in rising order."""
    is_whole: bool = True
    """False if a thing is left out because it or its model is not ready."""

    @property
    def has_things(self) -> bool:
        return len(self.model) > len(self.figures)


class Pieces(NamedTuple):
    """Each copy of each part of each instance. All but `parts` have a row for each."""

    parts: Sequence[DecodedPart]
    part: Indices
    instance: Indices
    row: Indices
    """In the table of models."""
    matrices: Floats
    """From its shape's vertices to the world."""
    paints: NDArray[np.float32]
    centres: Floats
    radii: Floats
    distances: Floats
    pixels: Floats
    """Its radius in the picture."""


def pieces_of(instances: Instances, camera: Camera, most: int) -> Pieces:
    """Of the first instances, as many as have at most so many."""
    table = instances.table
    counts = table.sizes[instances.model]
    ends = counts.cumsum()
    if len(ends) and ends[-1] > most:
        counts[max(1, int(ends.searchsorted(most, "right"))) :] = 0
    instance = np.arange(len(counts)).repeat(counts)
    row = (table.ends[instances.model] - ends)[instance] + np.arange(len(instance))

    placed = instances.matrices.take(instance, axis=0) @ table.frames.take(row, axis=0)
    centres = placed[:, :, 4]
    radii = lengths(placed[:, :, 5])
    distances = lengths(centres - camera.position)
    paints = table.paints.take(row, axis=0)
    own = int(instance.searchsorted(len(instances.figures)))
    if own:
        paint_figures(paints[:own], instance[:own], figure_finishes(instances.figures))
    if instances.brightness != 1:
        paints[own:, TINT] *= instances.brightness
    return Pieces(
        parts=table.parts,
        part=table.part[row],
        instance=instance,
        row=row,
        matrices=placed[:, :, :4],
        paints=paints,
        centres=centres,
        radii=radii,
        distances=distances,
        pixels=camera.focal * radii / np.maximum(distances, np.maximum(radii, NEAR)),
    )


def lengths(vectors: Floats) -> Floats:
    """Of rows. `np.linalg.norm` takes several times as long on small arrays."""
    return np.sqrt((vectors * vectors) @ _ONES)


def poses_of(instances: Instances, shown: Indices, seconds: float) -> dict[int, tuple[Poses, int]]:
    """For each of these instances that has a rig, its model's poses and its own row in them."""
    poses: dict[int, tuple[Poses, int]] = {}
    figures = instances.figures
    for number, model in enumerate(instances.table.models):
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


def figure_finishes(figures: Sequence[Figure]) -> list[Finish]:
    return [(*figure.tint, figure.flash, min(figure.tint) < 255) for figure in figures]


def paint_figures(paints: NDArray[np.float32], figure: Indices, finishes: list[Finish]) -> None:
    """Change the models' own paints of some pieces to those of the figures that they are of."""
    # A column for each piece, since numpy is slow along short rows.
    table = np.array(finishes, np.float32).T.take(figure, axis=1)
    tints, flashes, is_tinted = table[:3] / 255, table[3], table[4]
    mine = paints.T
    mine[SHEEN] = PAINT * is_tinted * tints * mine[TINT]
    whiteness = 0.06 + 0.5 * mine[GLOWS]
    mine[TINT] *= whiteness + (1 - whiteness) * tints
    mine[FLASH] = flashes
    mine[OWN] = 1


def placement(at: Sequence[float], yaw: float, roll: float, size: float) -> Matrix:
    cos, sin = math.cos(math.radians(yaw)) * size, math.sin(math.radians(yaw)) * size
    up, side = math.cos(math.radians(roll)), math.sin(math.radians(roll))
    return (
        (cos, -sin * up, sin * side, at[0]),
        (sin, cos * up, -cos * side, at[1]),
        (0, side * size, up * size, at[2]),
    )


def thing_placement(thing: Thing, seconds: float) -> Matrix:
    """At a game time, before the scene is enlarged."""
    *at, turn = thing.place(seconds)
    return placement(at, turn, 0, thing.scale)


def figure_placement(figure: Figure, model: ModelArrays) -> list[float]:
    """The twelve numbers of its matrix."""
    size = min(map(operator.truediv, figure.size, model.sides))
    x, y, z = model.foot
    numbers: list[float] = []
    for a, b, c, shift in placement(figure.at, figure.yaw, figure.roll, size):
        numbers += a, b, c, shift - a * x - b * y - c * z
    return numbers
