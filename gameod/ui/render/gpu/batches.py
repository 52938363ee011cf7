"""Groups the pieces of models into instanced draws, each as detailed as its size deserves."""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from gameod.content.codecs.mesh.arrays import Flags
from gameod.ui.render.assets.assets import Assets
from gameod.ui.render.assets.culling import LARGEST, TOO_LARGE
from gameod.ui.render.assets.decoding import DecodedImage, DecodedShape
from gameod.ui.render.assets.instances import Instances, Pieces, pieces_of
from gameod.ui.render.assets.model_arrays import BLENDED, INSIDE_OUT, OWN, TWO_SIDED, DecodedPart
from gameod.ui.render.camera import Camera, Indices
from gameod.ui.render.gpu.commands import CommandBuffer
from gameod.ui.render.gpu.device import State
from gameod.ui.render.gpu.uniforms import ShadowView
from gameod.ui.render.gpu.uploads import Sampling, Uploads

PIECE_TEXELS = 8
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
MOST_TEXELS = 2048
MOST_MOVING = 12
"""Surfaces that are deformed in one picture."""
MOVING_TRIANGLES = 512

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
            gaps = np.linalg.norm(pieces.centres - shadow.middle, axis=1) - pieces.radii
            casts = gaps < 1.4 * shadow.radius
        seen = camera.touches(pieces.centres.T, pieces.radii) & (pieces.pixels > 0.5)
        kept = np.flatnonzero((seen | casts) & (pieces.radii < largest))
        if not len(kept):
            return []
        tiers = self._tiers(pieces, seen, kept)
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

        starts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
        runs = zip(
            keys[starts].tolist(),
            (first + PIECE_TEXELS * starts).tolist(),
            np.diff(starts, append=len(kept)).tolist(),
            np.add.reduceat(casts[kept], starts, dtype=np.intp).tolist(),
            np.maximum.reduceat((pieces.pixels * seen)[kept], starts).tolist(),
            blended[order][starts].tolist(),
            strict=True,
        )
        return [self._batch(pieces.parts[key // (4 * TIERS)], key, *run) for key, *run in runs]

    def _tiers(self, pieces: Pieces, seen: Flags, kept: Indices) -> Indices:
        """The power of TIER_RATIO that each may have in triangles, within the picture's budget."""
        capacity = self._assets.pace.capacity
        detail = DETAIL[0] + (DETAIL[1] - DETAIL[0]) * capacity
        budget = TRIANGLES[0] + (TRIANGLES[1] - TRIANGLES[0]) * capacity
        # What only casts a shadow needs less.
        pixels = (pieces.pixels * (1 + pieces.paints[:, OWN]) * (0.1 + 0.9 * seen))[kept]
        wishes = np.maximum(detail * pixels, 1)
        tiers = (np.log(wishes) / np.log(TIER_RATIO) + 0.7).astype(np.intp).clip(0, TIERS - 1)
        finest = np.array([part.shape.counts[-1] for part in pieces.parts])[pieces.part[kept]]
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
        pixels: float,
        blended: bool,
    ) -> Batch:
        flags, tier = key // TIERS % 4, TIERS - 1 - key % TIERS
        mesh, triangles = self._mesh(part.shape, min(TIER_RATIO**tier, MOST_TRIANGLES))
        self._assets.triangles += triangles * total
        return Batch(
            mesh,
            first,
            total,
            casters,
            0 if part.source.two_sided else _CULLING[flags & 1],
            self.texture(part.image, Sampling(), 16 * pixels),
            self.texture(part.emissive_image, Sampling(), 16 * pixels),
            flags >= 2,
            blended,
        )

    def texture(self, image: DecodedImage | None, sampling: Sampling, texels: float) -> int:
        """Also asks for so many texels across."""
        if not image:
            return self._uploads.white
        if image.wanted < texels and not self._uploads.full:
            image.wanted = max(image.wanted, min(texels, MOST_TEXELS))
        return self._uploads.texture(image, sampling)

    def _mesh(self, shape: DecodedShape, wish: int) -> tuple[int, int]:
        if shape.moves:
            wish = min(wish, MOVING_TRIANGLES)
        if shape.wanted < wish and not self._uploads.full:
            shape.wanted = wish
        level = bisect_right(shape.counts, wish, 1) - 1
        # The finest tier of a part comes first, and the others share its deformed mesh.
        if shape.moves and shape not in self._moved and len(self._moved) < MOST_MOVING:
            mesh = shape.mesh_at(level, self._assets.seconds)
            self._moved[shape] = self._uploads.deformed(shape, level, 0, mesh), len(mesh.faces)
        return self._moved.get(shape) or self._uploads.mesh(shape, level)
