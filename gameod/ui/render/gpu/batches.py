"""Turns a selection of pieces into instanced draws, with meshes and textures that the GPU has."""

from bisect import bisect_right
from collections import Counter
from itertools import groupby
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from gameod.content.animation import Poses
from gameod.content.codecs.shapes import Mesh
from gameod.content.pack.scene import Sampler
from gameod.ui.render.assets.assets import MOST_MOVING, Assets
from gameod.ui.render.assets.decoding import DecodedImage, DecodedShape
from gameod.ui.render.assets.model_arrays import FIRST_JOINT, JOINTS, DecodedPart
from gameod.ui.render.draw_list import DrawList
from gameod.ui.render.gpu.commands import CommandBuffer
from gameod.ui.render.gpu.device import Floats32, State
from gameod.ui.render.gpu.selection import PAINT, TIER_RATIO, TIERS, Group, Selection
from gameod.ui.render.gpu.uniforms import ShadowView, has_mirror
from gameod.ui.render.gpu.uploads import Look, Uploads

PIECE_TEXELS, JOINT_TEXELS = 8, 3
MOST_TRIANGLES = 1 << 17
"""Of one shape. Decoding a record of a finer one would hold up a frame."""
TEXELS_TO_A_TRIANGLE = 0.4
"""Across a texture, since both wishes grow with the piece's radius in the picture."""
MOST_TEXELS = 2048
MOVING_TRIANGLES = 512
MORPHED_TRIANGLES = 32_000
"""Of one picture. The processor morphs them, so each has at most half of what is left."""

_CULLING = State.CULL_BACK.value, State.CULL_FRONT.value
_SKIN = slice(PAINT.start + FIRST_JOINT, PAINT.start + JOINTS + 1)

Batch = tuple[Look, int, int, int]
"""Pieces of one look: their first texel, how many there are, and how many of the first are near
enough to cast shadows."""


@frozen(eq=False)
class Run:
    """Batches that are drawn one after another. The same object serves while they are the same."""

    batches: list[Batch]
    own: bool
    """Whether they are of figures."""


class Batches(NamedTuple):
    """Of one picture."""

    figures: Run
    things: Run
    blended: list[Run]
    """From far to near. The others are opaque."""
    triangles: int


class Batcher:
    """Makes the batches of one camera's pictures, and keeps what the next picture can use."""

    def __init__(self) -> None:
        self._selection: Selection | None = None
        self._selected_for: object = None
        self._looks: list[Look] = []
        """Of each group of the selection."""
        self._edition = 0
        """That of the uploads, when they were found."""
        self._batched_for: object = None
        self._batches = _batches([], [], first=0)

    def select(self, draw_list: DrawList, assets: Assets, shadow: ShadowView | None) -> Selection:
        """It also tells the server where the camera is."""
        scale = assets.look(draw_list)
        figures = assets.figures(draw_list.figures)
        without = [tuple(at) for at in draw_list.without]
        # All that a selection depends on, but for where the camera and the pieces are.
        conditions = (
            assets,
            assets.scene_edition,
            round(assets.pace.capacity, 1),
            scale,
            without,
            draw_list.brightness,
            draw_list.weather.sight,
            draw_list.camera.size,
            shadow and shadow.radius,
            has_mirror(draw_list),
            figures.table.models,
            [(figure.name, *figure.size) for figure in figures.figures],
        )
        last = self._selection
        if last and conditions == self._selected_for and last.follow(draw_list.camera, figures):
            return last
        speed = last.speed if last else 0
        self._selection = Selection(assets, evolve(draw_list, without=without), shadow, speed)
        self._selected_for = conditions
        return self._selection

    def batches(self, selection: Selection, looks: "Looks", commands: CommandBuffer) -> Batches:
        """It also writes their records."""
        groups = selection.groups
        morphs = _pose(selection, looks.assets, commands)
        first, records = commands.reserve(len(selection.records), PIECE_TEXELS)
        records[:] = selection.records

        conditions, edition = (selection, first, looks.uploads), looks.uploads.edition
        if conditions == self._batched_for and edition == self._edition:
            found = self._looks.copy()
            for index in selection.deformed:
                found[index] = looks.of(groups[index], morphs.get(groups[index].start))
        else:
            found = [looks.of(group, morphs.get(group.start)) for group in groups]
        if conditions != self._batched_for or found != self._looks:
            self._batches = _batches(groups, found, first)
        self._batched_for, self._edition, self._looks = conditions, edition, found
        return self._batches


def _batches(groups: list[Group], looks: list[Look], first: int) -> Batches:
    figures: list[Batch] = []
    things: list[Batch] = []
    blended: list[Batch] = []
    triangles = 0
    for group, look in zip(groups, looks, strict=True):
        kind = blended if look.blended else figures if look.own else things
        kind.append((look, first + PIECE_TEXELS * group.start, group.total, group.casters))
        triangles += group.total * look.triangles
    runs = [Run(list(run), own) for own, run in groupby(blended, key=lambda batch: batch[0].own)]
    return Batches(Run(figures, own=True), Run(things, own=False), runs, triangles)


def _pose(selection: Selection, assets: Assets, commands: CommandBuffer) -> dict[int, Floats32]:
    """Send the joints, and tell each piece's record where its own are.

    Returns the morph weights of the records that have any.
    """
    poses = assets.poses(selection.instances, selection.owners)
    if not poses:
        return {}
    firsts: dict[Poses, int] = {}
    skins = np.zeros((len(selection.instances.model), 2), np.float32)
    for instance, (posed, row) in poses.items():
        count, joints = posed.joints.shape[:2]
        if posed not in firsts:
            firsts[posed], records = commands.reserve(count * joints, JOINT_TEXELS)
            records[:] = posed.joints.reshape(-1, 12)
        skins[instance] = firsts[posed] + JOINT_TEXELS * joints * row, joints
    selection.records[:, _SKIN] = skins[selection.owners]

    morphs = {}
    for group in selection.groups:
        if group.morphed and (pose := poses.get(int(selection.owners[group.start]))):
            posed, row = pose
            weights = posed.morph_weights(group.part.source.morph_node)[row]
            if weights.any():
                morphs[group.start] = weights
    return morphs


class Looks:
    """Finds the meshes and textures of one picture, and asks for finer ones."""

    def __init__(self, assets: Assets, uploads: Uploads) -> None:
        self.assets, self.uploads = assets, uploads
        self._moved: dict[DecodedShape, tuple[int, int]] = {}
        self._morphed: Counter[DecodedShape] = Counter()
        self._morphed_triangles = 0

    def of(self, group: Group, morph_weights: Floats32 | None) -> Look:
        """That of a part which is not deformed is kept from picture to picture."""
        key = part, style = group[:2]
        if morph_weights is not None or part.shape.moves:
            return self._look(part, style, morph_weights)
        look = self.uploads.known.get(key)
        if not look:
            look = self._look(part, style, None)
            self.uploads.known[key] = look
        return look

    def _look(self, part: DecodedPart, style: int, morph_weights: Floats32 | None) -> Look:
        flags, tier = divmod(style, TIERS)
        wish, source = TIER_RATIO ** (TIERS - 1 - tier), part.source
        texels = wish * TEXELS_TO_A_TRIANGLE
        mesh, triangles = self._mesh(part.shape, min(wish, MOST_TRIANGLES), morph_weights)
        return Look(
            mesh=mesh,
            triangles=triangles,
            culling=0 if source.two_sided else _CULLING[flags & 1],
            image=self.texture(part.image, source.sampler, texels),
            emissive_image=self.texture(part.emissive_image, source.emissive_sampler, texels),
            own=flags >= 2,
            blended=source.blended,
        )

    def texture(self, image: DecodedImage | None, sampler: Sampler, texels: float) -> int:
        """Also asks for so many texels across."""
        if not image:
            return self.uploads.white
        if image.wanted < texels and not self.uploads.full:
            image.wanted = max(image.wanted, min(texels, MOST_TEXELS))
        return self.uploads.texture(image, sampler)

    def _mesh(self, shape: DecodedShape, wish: int, weights: Floats32 | None) -> tuple[int, int]:
        """Its handle and its triangles."""
        if weights is not None:
            wish = min(wish, (MORPHED_TRIANGLES - self._morphed_triangles) // 2)
        if shape.moves:
            wish = min(wish, MOVING_TRIANGLES)
        if shape.wanted < wish and not self.uploads.full:
            shape.wanted = wish
        level = bisect_right(shape.counts, wish, 1) - 1
        if weights is not None:
            self._morphed[shape] += 1
            self._morphed_triangles += shape.counts[level]
            mesh = _morphed(shape.levels[level], weights)
            return self.uploads.morphed(shape, level, self._morphed[shape], mesh), len(mesh.faces)
        # The finest tier of a part comes first, and the others share its deformed mesh.
        if shape.moves and shape not in self._moved and len(self._moved) < MOST_MOVING:
            handle = self.uploads.moving(shape, level, self.assets.seconds)
            self._moved[shape] = handle, shape.counts[level]
        return self._moved.get(shape) or self.uploads.mesh(shape, level)


def _morphed(mesh: Mesh, weights: Floats32) -> Mesh:
    """Its joints are left to the GPU."""
    assert mesh.morphs is not None
    used = np.flatnonzero(weights[: len(mesh.morphs)])
    positions = mesh.positions + np.tensordot(weights[used], mesh.morphs[used], 1)
    normals = mesh.normals
    if normals is not None and mesh.morph_normals is not None:
        normals = normals + np.tensordot(weights[used], mesh.morph_normals[used], 1)
    return evolve(mesh, positions=positions, normals=normals)
