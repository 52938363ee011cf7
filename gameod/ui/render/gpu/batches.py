"""Groups the pieces of models into instanced draws, each as detailed as its size deserves."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable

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
from gameod.ui.render.gpu.uploads import Look, Uploads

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
STYLES = 4 * TIERS
"""Of a part: a tier, whether it is inside out, and whether it is of a figure."""
TEXELS_TO_A_TRIANGLE = 0.4
"""Across a texture, since both wishes grow with the piece's radius in the picture."""
MOST_TEXELS = 2048
MOST_MOVING = 12
"""Surfaces that are deformed in one picture."""
MOVING_TRIANGLES = 512
MOST_MORPHED = 32
MORPHED_TRIANGLES = 32_000
"""Of one picture. The processor morphs them, so each has at most half of what is left."""

_TIER_TRIANGLES = float(TIER_RATIO) ** np.arange(TIERS)
_CULLING = State.CULL_BACK.value, State.CULL_FRONT.value

Batch = tuple[Look, int, int, int]
"""Pieces of one look: their first texel, how many there are, and how many of the first are near
enough to cast shadows."""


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
        paints = pieces.paints.take(kept, axis=0)
        flags = (paints[:, INSIDE_OUT] + 2 * paints[:, OWN]).astype(np.intp)
        keys = pieces.part[kept] * STYLES + flags * TIERS + (TIERS - 1 - tiers)
        depths = np.where(paints[:, BLENDED], -pieces.distances[kept], -np.inf)
        order = np.lexsort((~casts[kept], keys, depths))
        kept, keys = kept[order], keys[order]
        casts = casts[kept]
        first, records = self._commands.reserve(len(kept), PIECE_TEXELS)
        records[:, :12] = pieces.matrices.take(kept, axis=0).reshape(-1, 12)
        records[:, 12:] = paints.take(order, axis=0)[:, :TWO_SIDED]

        begins = np.concatenate([[True], keys[1:] != keys[:-1]])
        if morphs:  # each has a mesh of its own
            alone = np.isin(kept, list(morphs))
            begins[1:] |= alone[1:] | alone[:-1]
        starts = begins.nonzero()[0]
        totals = np.concatenate([starts[1:], [len(kept)]]) - starts
        casters = np.add.reduceat(casts, starts, dtype=np.intp)
        looks = self._looks(pieces, keys[starts], map(morphs.get, kept[starts].tolist()))
        self._assets.triangles += int(totals @ [look.triangles for look in looks])
        firsts = first + PIECE_TEXELS * starts
        return list(zip(looks, firsts.tolist(), totals.tolist(), casters.tolist(), strict=True))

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
        while np.minimum(_TIER_TRIANGLES[tiers], finest).sum() > budget and tiers.any():
            tiers = np.maximum(tiers - 1, 0)
        return tiers

    def _looks(
        self, pieces: Pieces, keys: Indices, morphs: Iterable[Floats32 | None]
    ) -> list[Look]:
        """That of a part which is not deformed is kept from picture to picture."""
        known, looks = self._uploads.known, []
        for key, weights in zip(keys.tolist(), morphs, strict=True):
            part, style = pieces.parts[key // STYLES], key % STYLES
            look = known.get((part, style)) if weights is None else None
            if not look:
                look = self._look(part, style, weights)
                if weights is None and not part.shape.moves:
                    known[part, style] = look
            looks.append(look)
        return looks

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
