"""Groups the pieces of models into instanced draws, each as detailed as its size deserves."""

import math
from bisect import bisect_right
from collections import Counter
from typing import NamedTuple

import numpy as np
from attrs import evolve

from gameod.content.animation import Poses
from gameod.content.codecs.mesh.arrays import Flags
from gameod.content.codecs.shapes import Mesh
from gameod.content.pack.scene import Sampler
from gameod.ui.render.assets.assets import Assets
from gameod.ui.render.assets.culling import LARGEST, TOO_LARGE
from gameod.ui.render.assets.decoding import DecodedImage, DecodedShape
from gameod.ui.render.assets.instances import Instances, Pieces, lengths, pieces_of
from gameod.ui.render.assets.model_arrays import (
    BLENDED,
    FIRST_JOINT,
    INSIDE_OUT,
    JOINTS,
    OWN,
    TWO_SIDED,
    DecodedPart,
)
from gameod.ui.render.camera import Camera, Indices
from gameod.ui.render.gpu.commands import CommandBuffer
from gameod.ui.render.gpu.device import Floats32, State
from gameod.ui.render.gpu.uniforms import ShadowView
from gameod.ui.render.gpu.uploads import Uploads

PIECE_TEXELS, JOINT_TEXELS = 8, 3
MOST_PIECES = 20_000
TRIANGLES = 60_000, 1_000_000
"""What a picture may have, at a capacity of 0 and of 1."""
MOST_TRIANGLES = 1 << 17
"""Of one shape. Decoding a record of a finer one would hold up a frame."""
DETAIL = 40, 120
"""Triangles to a pixel of a piece's radius, at a capacity of 0 and of 1."""
TIER_RATIO = 4
"""Pieces whose wishes for triangles are within this factor share a level, and so a draw."""
TIERS = 10
TEXELS_TO_A_TRIANGLE = 0.4
"""Across a texture, since both wishes grow with the piece's radius in the picture."""
MOST_TEXELS = 2048
MOST_MOVING = 12
"""Surfaces that are deformed in one picture."""
MOVING_TRIANGLES = 512
MOST_MORPHED = 32
MORPHED_TRIANGLES = 32_000
"""Of one picture. The processor morphs them, so each has at most half of what is left."""

_CULLING = State.CULL_BACK.value, State.CULL_FRONT.value


class Batch(NamedTuple):
    """Pieces of one part and level."""

    mesh: int
    first: int
    total: int
    casters: int
    """So many of the first are near enough to cast shadows."""
    culling: int
    image: int
    emissive_image: int
    own: bool
    blended: bool


class Batcher:
    """Makes the batches of one picture: the opaque, and then the blended from far to near."""

    def __init__(self, assets: Assets, uploads: Uploads, commands: CommandBuffer) -> None:
        self._assets, self._uploads, self._commands = assets, uploads, commands
        self._moved: dict[DecodedShape, tuple[int, int]] = {}
        self._morphed: Counter[DecodedShape] = Counter()
        self._morphed_triangles = 0

    def batches(
        self, instances: Instances, camera: Camera, shadow: ShadowView | None
    ) -> list[Batch]:
        if not len(instances.model):
            return []
        pieces = pieces_of(instances, camera, MOST_PIECES)
        largest = LARGEST * instances.scale
        if pieces.radii.max(initial=0) >= largest:
            self._assets.complain(TOO_LARGE)
        casts = np.zeros(len(pieces.part), np.bool_)
        if shadow:
            gaps = lengths(pieces.centres - shadow.middle) - pieces.radii
            casts = gaps < 1.4 * shadow.radius
        seen = camera.touches(pieces.centres.T, pieces.radii) & (pieces.pixels > 0.5)
        kept = ((seen | casts) & (pieces.radii < largest)).nonzero()[0]
        if not len(kept):
            return []
        tiers = self._tiers(pieces, seen, kept)
        morphs = self._pose(instances, pieces, kept)
        paints = pieces.paints[kept]
        flags = (paints[:, INSIDE_OUT] + 2 * paints[:, OWN]).astype(np.intp)
        keys = (pieces.part[kept] * 4 + flags) * TIERS + (TIERS - 1 - tiers)
        blended = paints[:, BLENDED] > 0
        depths = np.where(blended, -pieces.distances[kept], -np.inf)
        order = np.lexsort((~casts[kept], keys, depths))
        kept, keys = kept[order], keys[order]
        first, records = self._commands.reserve(len(kept), PIECE_TEXELS)
        records[:, :12] = pieces.matrices[kept].reshape(-1, 12)
        records[:, 12:] = paints[order, :TWO_SIDED]

        begins = np.concatenate([[True], keys[1:] != keys[:-1]])
        if morphs:  # each has a mesh of its own
            alone = np.isin(kept, list(morphs))
            begins[1:] |= alone[1:] | alone[:-1]
        starts = np.flatnonzero(begins)
        runs = zip(
            keys[starts].tolist(),
            (first + PIECE_TEXELS * starts).tolist(),
            (np.concatenate([starts[1:], [len(kept)]]) - starts).tolist(),
            np.add.reduceat(casts[kept], starts, dtype=np.intp).tolist(),
            blended[order][starts].tolist(),
            map(morphs.get, kept[starts].tolist()),
            strict=True,
        )
        return [self._batch(pieces.parts[key // (4 * TIERS)], key, *run) for key, *run in runs]

    def _pose(self, instances: Instances, pieces: Pieces, kept: Indices) -> dict[int, Floats32]:
        """Send the joints, and tell each piece's paint where its own are.

        Returns the morph weights of the largest pieces that have any.
        """
        poses = self._assets.poses(instances, pieces.instance[kept])
        if not poses:
            return {}
        firsts: dict[Poses, int] = {}
        skins = np.zeros((len(instances.model), 2), np.float32)
        for instance, (posed, row) in poses.items():
            count, joints = posed.joints.shape[:2]
            if posed not in firsts:
                firsts[posed], records = self._commands.reserve(count * joints, JOINT_TEXELS)
                records[:] = posed.joints.reshape(-1, 12)
            skins[instance] = firsts[posed] + JOINT_TEXELS * joints * row, joints
        pieces.paints[:, FIRST_JOINT : JOINTS + 1] = skins[pieces.instance]

        morphing = np.array([part.shape.levels[0].morphs is not None for part in pieces.parts])
        candidates = kept[morphing[pieces.part[kept]]]
        morphs = {}
        for piece in candidates[np.argsort(-pieces.pixels[candidates])][:MOST_MORPHED].tolist():
            if pose := poses.get(int(pieces.instance[piece])):
                node = pieces.parts[pieces.part[piece]].source.morph_node
                if (weights := pose[0].morph_weights(node)[pose[1]]).any():
                    morphs[piece] = weights
        return morphs

    def _tiers(self, pieces: Pieces, seen: Flags, kept: Indices) -> Indices:
        """The power of TIER_RATIO that each may have in triangles, within the picture's budget."""
        capacity = self._assets.pace.capacity
        detail = DETAIL[0] + (DETAIL[1] - DETAIL[0]) * capacity
        budget = TRIANGLES[0] + (TRIANGLES[1] - TRIANGLES[0]) * capacity
        # What only casts a shadow needs less.
        pixels = (pieces.pixels * (1 + pieces.paints[:, OWN]) * (0.1 + 0.9 * seen))[kept]
        wishes = np.maximum(detail * pixels, 1)
        powers = np.log(wishes) / math.log(TIER_RATIO)
        tiers: Indices = np.minimum(powers + 0.7, TIERS - 1).astype(np.intp)
        counts = np.array([part.shape.counts[-1] for part in pieces.parts], float)
        finest = counts[pieces.part[kept]]
        while tiers.any() and np.minimum(TIER_RATIO**tiers, finest).sum() > budget:
            tiers = np.maximum(tiers - 1, 0)
        return tiers

    def _batch(
        self,
        part: DecodedPart,
        key: int,
        first: int,
        total: int,
        casters: int,
        blended: bool,
        morph_weights: Floats32 | None,
    ) -> Batch:
        flags, tier = divmod(key % (4 * TIERS), TIERS)
        known = self._uploads.known
        handles = known.get((part, tier)) if morph_weights is None else None
        if not handles:
            wish, source = TIER_RATIO ** (TIERS - 1 - tier), part.source
            texels = wish * TEXELS_TO_A_TRIANGLE
            handles = (
                *self._mesh(part.shape, min(wish, MOST_TRIANGLES), morph_weights),
                self.texture(part.image, source.sampler, texels),
                self.texture(part.emissive_image, source.emissive_sampler, texels),
            )
            if morph_weights is None and not part.shape.moves:
                known[part, tier] = handles
        mesh, triangles, image, emissive_image = handles
        self._assets.triangles += triangles * total
        culling = 0 if part.source.two_sided else _CULLING[flags & 1]
        return Batch(
            mesh, first, total, casters, culling, image, emissive_image, flags >= 2, blended
        )

    def texture(self, image: DecodedImage | None, sampler: Sampler, texels: float) -> int:
        """Also asks for so many texels across."""
        if not image:
            return self._uploads.white
        if image.wanted < texels and not self._uploads.full:
            image.wanted = max(image.wanted, min(texels, MOST_TEXELS))
        return self._uploads.texture(image, sampler)

    def _mesh(self, shape: DecodedShape, wish: int, weights: Floats32 | None) -> tuple[int, int]:
        """Its handle and its triangles."""
        if weights is not None:
            wish = min(wish, (MORPHED_TRIANGLES - self._morphed_triangles) // 2)
        if shape.moves:
            wish = min(wish, MOVING_TRIANGLES)
        if shape.wanted < wish and not self._uploads.full:
            shape.wanted = wish
        level = bisect_right(shape.counts, wish, 1) - 1
        if weights is not None:
            self._morphed[shape] += 1
            self._morphed_triangles += shape.counts[level]
            mesh = _morphed(shape.levels[level], weights)
            return self._uploads.deformed(shape, level, self._morphed[shape], mesh), len(mesh.faces)
        # The finest tier of a part comes first, and the others share its deformed mesh.
        if shape.moves and shape not in self._moved and len(self._moved) < MOST_MOVING:
            mesh = shape.mesh_at(level, self._assets.seconds)
            self._moved[shape] = self._uploads.deformed(shape, level, 0, mesh), len(mesh.faces)
        return self._moved.get(shape) or self._uploads.mesh(shape, level)


def _morphed(mesh: Mesh, weights: Floats32) -> Mesh:
    """Its joints are left to the GPU."""
    assert mesh.morphs is not None
    used = np.flatnonzero(weights[: len(mesh.morphs)])
    positions = mesh.positions + np.tensordot(weights[used], mesh.morphs[used], 1)
    normals = mesh.normals
    if normals is not None and mesh.morph_normals is not None:
        normals = normals + np.tensordot(weights[used], mesh.morph_normals[used], 1)
    return evolve(mesh, positions=positions, normals=normals)
