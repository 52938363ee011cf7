"""Chooses the pieces that a camera draws, their order and their detail, for several pictures."""

import math
from typing import NamedTuple

import numpy as np

from gameod.content.codecs.mesh.arrays import Flags
from gameod.ui.render.assets.assets import Assets
from gameod.ui.render.assets.culling import LARGEST, TOO_LARGE, Leeway, Limits
from gameod.ui.render.assets.instances import (
    Instances,
    Pieces,
    figure_finishes,
    lengths,
    paint_figures,
    pieces_of,
    thing_placement,
)
from gameod.ui.render.assets.model_arrays import (
    BLENDED,
    INSIDE_OUT,
    OWN,
    TWO_SIDED,
    DecodedPart,
)
from gameod.ui.render.camera import Camera, Indices
from gameod.ui.render.draw_list import DrawList
from gameod.ui.render.gpu.device import Floats32
from gameod.ui.render.gpu.uniforms import ShadowView, has_mirror

MOST_THINGS = 4000
MOST_PIECES = 20_000
MOST_MORPHED = 32
LEEWAY_METRES = 1, 10
"""How far the camera, and each piece, may move while a selection serves: the least and the most.
Between them, it is as far as the fastest would go in MOST_PICTURES."""
LEEWAY_SHARE = 0.12
"""How far the camera may turn meanwhile, as a share of its field of view from top to bottom."""
MOST_PICTURES, MOST_SECONDS = 15, 0.25
"""For which a selection serves. Levels of detail lag by no more."""
TRIANGLES = 60_000, 1_000_000
"""What a picture may have, at a capacity of 0 and of 1."""
DETAIL = 40, 120
"""Triangles to a pixel of a piece's radius, at a capacity of 0 and of 1."""
TIER_RATIO = 4
"""Pieces whose wishes for triangles are within this factor share a level, and so a draw."""
TIERS = 10
STYLES = 4 * TIERS
"""Of a part: a tier, whether it is inside out, and whether it is of a figure."""
MATRIX, PAINT = slice(0, 12), slice(12, 12 + TWO_SIDED)
"""The columns of a piece's record."""

_TIER_TRIANGLES = float(TIER_RATIO) ** np.arange(TIERS)


class Group(NamedTuple):
    """Records in a row that one instanced draw serves."""

    part: DecodedPart
    style: int
    start: int
    total: int
    casters: int
    """How many of the first are near enough to cast shadows."""
    morphed: bool
    """Whether it is one piece that morph weights may give a mesh of its own."""


class Selection:
    """The opaque pieces, and then the blended from far to near.

    It includes what lies a little out of view, which the GPU clips, so it serves until the camera
    or a piece has moved too far. Meanwhile `follow` rewrites only the records of what moves.
    """

    def __init__(
        self, assets: Assets, draw_list: DrawList, shadow: ShadowView | None, speed: float
    ) -> None:
        """`speed` is that of the camera's last selection."""
        self.speed = speed
        """Metres to a picture, of the fastest of the camera and the pieces."""
        self._assets = assets
        self._camera = camera = draw_list.camera
        self._seconds = assets.seconds
        self._pictures = 0
        """Since the one that it was made for."""
        fov = 2 * math.atan2(camera.size[1] / 2, camera.focal)
        least, most = LEEWAY_METRES
        metres = min(most, max(least, speed * MOST_PICTURES))
        self._leeway = Leeway(metres=metres, radians=LEEWAY_SHARE * fov)
        around = shadow.radius if shadow else 0
        limits = Limits(MOST_THINGS, around, self._leeway, mirrored=has_mirror(draw_list))
        self.instances = instances = assets.instances(draw_list, draw_list.figures, limits)
        self._units = [unit for model in instances.table.models for unit in model.units]

        pieces = pieces_of(instances, camera, MOST_PIECES)
        movers = np.zeros(len(instances.model), np.bool_)
        movers[[*range(len(instances.figures)), *instances.moving]] = True
        moves = movers[pieces.instance]
        kept, keys, casts = self._choose(pieces, moves, shadow, limits.mirrored)
        self.groups = _groups(pieces, kept, keys, casts, self._morphed(pieces, kept))
        self.deformed = [
            index
            for index, group in enumerate(self.groups)
            if group.morphed or group.part.shape.moves
        ]
        """The groups whose meshes may change from picture to picture."""
        self.owners: Indices = pieces.instance[kept]
        """The instance of each record."""
        self.records: Floats32 = np.empty((len(kept), PAINT.stop), np.float32)
        """As `piece.glsl` reads them."""
        self.records[:, MATRIX] = pieces.matrices.take(kept, axis=0).reshape(-1, 12)
        self.records[:, PAINT] = pieces.paints.take(kept, axis=0)[:, :TWO_SIDED]
        self._rows = pieces.row[kept]
        self._finishes = figure_finishes(instances.figures)
        self._centres = pieces.centres.take(kept, axis=0)
        self._first_blended = len(kept) - np.count_nonzero(pieces.paints[kept, BLENDED])

        # Even the moving pieces that were not chosen are followed, since they may come into view.
        moving = moves.nonzero()[0]
        self._movers = (movers.cumsum() - 1)[pieces.instance[moving]]
        self._frames = instances.table.frames.take(pieces.row[moving], axis=0)
        self._origins = pieces.centres.take(moving, axis=0)
        self._moving_records = moves[kept].nonzero()[0]
        self._moving_sources = moving.searchsorted(kept[self._moving_records])

    def follow(self, camera: Camera, figures: Instances) -> bool:
        """Go on to another picture, with the same models as figures. False if it cannot serve."""
        self._pictures += 1
        is_recent = abs(self._assets.seconds - self._seconds) <= MOST_SECONDS
        if not (self.instances.is_whole and is_recent and self._pictures < MOST_PICTURES):
            return False
        travelled = math.dist(camera.position.tolist(), self._camera.position.tolist())
        farthest = max(self._move(figures), travelled)
        self.speed = farthest / self._pictures
        is_near = farthest <= self._leeway.metres
        is_aligned = _angle_between(self._camera, camera) <= self._leeway.radians
        if not (is_near and is_aligned and self._is_far_to_near(camera)):
            return False
        self.instances = self.instances._replace(figures=figures.figures)
        self._repaint()
        self._assets.decoded.ask(self._units)
        return True

    def _choose(
        self, pieces: Pieces, moves: Flags, shadow: ShadowView | None, mirrored: bool
    ) -> tuple[Indices, Indices, Flags]:
        """The pieces to draw in order, the part and style of each, and whether it casts shadows."""
        largest = LARGEST * self.instances.scale
        if pieces.radii.max(initial=0) >= largest:
            self._assets.complain(TOO_LARGE)
        reach = self._leeway.widened(pieces.radii + self._leeway.metres * moves, pieces.distances)
        casts = np.zeros(len(pieces.part), np.bool_)
        if shadow:
            casts = lengths(pieces.centres - shadow.middle) - reach < 1.4 * shadow.radius
        seen = self._camera.touches(pieces.centres.T, reach)
        if mirrored:
            seen |= self._camera.touches((pieces.centres * (1, 1, -1)).T, reach)
        seen &= pieces.pixels > 0.5
        kept = ((seen | casts) & (pieces.radii < largest)).nonzero()[0]
        tiers = _tiers(pieces, seen, kept, self._assets.pace.capacity)
        paints = pieces.paints.take(kept, axis=0)
        flags = (paints[:, INSIDE_OUT] + 2 * paints[:, OWN]).astype(np.intp)
        keys = pieces.part[kept] * STYLES + flags * TIERS + (TIERS - 1 - tiers)
        depths = np.where(paints[:, BLENDED], -pieces.distances[kept], -np.inf)
        order = np.lexsort((~casts[kept], keys, depths))
        return kept[order], keys[order], casts[kept[order]]

    def _morphed(self, pieces: Pieces, kept: Indices) -> Indices:
        """Which of the `kept` are the largest that have morph targets."""
        morphing = [part.shape.levels[0].morphs is not None for part in pieces.parts]
        candidates = np.array(morphing, np.bool_)[pieces.part[kept]].nonzero()[0]
        return candidates[np.argsort(-pieces.pixels[kept[candidates]])][:MOST_MORPHED]

    def _move(self, figures: Instances) -> float:
        """Returns the farthest that any piece is from where it was chosen."""
        if not len(self._movers):
            return 0
        matrices = figures.matrices
        if things := self.instances.moving.values():
            places = [thing_placement(thing, self._assets.seconds) for thing in things]
            matrices = np.concatenate([matrices, np.array(places) * self.instances.scale])
        placed = matrices.take(self._movers, axis=0) @ self._frames
        farthest = float(lengths(placed[:, :, 4] - self._origins).max())
        placed = placed.take(self._moving_sources, axis=0)
        self.records[self._moving_records, MATRIX] = placed[:, :, :4].reshape(-1, 12)
        self._centres[self._moving_records] = placed[:, :, 4]
        return farthest

    def _is_far_to_near(self, camera: Camera) -> bool:
        if len(self._centres) - self._first_blended < 2:
            return True
        distances = lengths(self._centres[self._first_blended :] - camera.position)
        return bool((distances[:-1] >= distances[1:]).all())

    def _repaint(self) -> None:
        finishes = figure_finishes(self.instances.figures)
        if finishes == self._finishes:
            return
        self._finishes = finishes
        own = (self.owners < len(finishes)).nonzero()[0]
        paints = self.instances.table.paints.take(self._rows[own], axis=0)
        paint_figures(paints, self.owners[own], finishes)
        self.records[own, PAINT] = paints[:, :TWO_SIDED]


def _angle_between(before: Camera, now: Camera) -> float:
    """In radians, at least as much as any edge of the view has turned."""
    turned = abs(math.remainder(now.yaw - before.yaw, 360)) + abs(now.pitch - before.pitch)
    corner = math.hypot(*now.size) / 2
    zoomed = abs(math.atan2(corner, now.focal) - math.atan2(corner, before.focal))
    return math.radians(turned) + zoomed


def _tiers(pieces: Pieces, seen: Flags, kept: Indices, capacity: float) -> Indices:
    """The power of TIER_RATIO that each may have in triangles, within the picture's budget."""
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


def _groups(
    pieces: Pieces, kept: Indices, keys: Indices, casts: Flags, morphed: Indices
) -> list[Group]:
    if not len(kept):
        return []
    alone = np.zeros(len(kept), np.bool_)
    alone[morphed] = True
    begins = alone.copy()
    begins[0] = True
    begins[1:] |= (keys[1:] != keys[:-1]) | alone[:-1]
    starts = begins.nonzero()[0]
    totals = np.concatenate([starts[1:], [len(kept)]]) - starts
    casters = np.add.reduceat(casts, starts, dtype=np.intp)
    parts, styles = np.divmod(keys[starts], STYLES)
    columns = [column.tolist() for column in (styles, starts, totals, casters, alone[starts])]
    return list(map(Group, [pieces.parts[part] for part in parts.tolist()], *columns))
