"""Turns placed models into lit triangles, each model as detailed as its size on screen deserves."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gameod.ui.render.camera import NEAR, Camera, Floats, Indices
from gameod.ui.render.world.culling import LARGEST, TOO_LARGE
from gameod.ui.render.world.decoding import DecodedShape, Triangles
from gameod.ui.render.world.model_arrays import GLOWS, SLOT, TINT, TWO_SIDED, ModelArrays
from gameod.ui.render.world.texture_atlas import SIDE
from gameod.ui.render.world.weather import HAZE_METRES, Weather

DETAILS = (40, 28, 20, 14, 10, 7, 5, 3.5, 2.5, 1.7, 1, 0)
"""Triangles to a pixel of a piece's radius. A frame has the first that fits its budget."""
PIECE_COST = 6
"""What a piece costs besides its triangles, in triangles."""
MOST_PIECES = 2000
MOST_MOVING = 12
"""Surfaces that are deformed in one frame."""
PAINT = 0.16
"""How much of its tint a figure takes on, however dark its texture."""


class Facets(NamedTuple):
    """A game's own triangles, in plain colours. They need no content, so they are always there."""

    corners: Floats
    """(n, 3, 3): in metres, anticlockwise from outside."""
    colours: Floats
    """(n, 3): from 0 to 255."""
    glows: Floats
    """(n,): the least light on each, from 0 to 1."""

    @classmethod
    def joined(cls, parts: Sequence["Facets"]) -> "Facets":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))


class Instances(NamedTuple):
    """Models in the world. The first `figures` are the game's own, and the rest are things."""

    model_arrays: Sequence[ModelArrays]
    matrices: Floats
    """(models, 3, 4)"""
    tints: Floats
    """(figures, 3), from 0 to 1."""
    brightness: float = 1


class Faces(NamedTuple):
    """Triangles that face the camera. The last axis of each array counts them."""

    corners: Floats
    """(3, 3, n): right, down and forwards from the camera, of each corner."""
    uv: NDArray[np.float32]
    """(2, 3, n)"""
    slot: Indices
    light: Floats
    """(3, n): what multiplies the texture, from 0 to 255."""
    haze: Floats
    """(3, n): what is then added."""
    own: NDArray[np.bool_]
    """Whether it belongs to a figure."""

    def only(self, chosen: Indices) -> "Faces":
        return Faces._make(array.take(chosen, -1) for array in self)

    def plus(self, others: "Faces") -> "Faces":
        pairs: Iterable[Any] = zip(self, others, strict=True)
        return Faces._make(np.concatenate(pair, -1) for pair in pairs)


def faces_of(
    placed: Instances,
    camera: Camera,
    budget: float,
    seconds: float,
    scale: float,
    weather: Weather,
    complain: Callable[[str], None],
) -> Faces:
    """At most `budget` triangles are considered. `scale` stretches the haze."""
    sizes = np.cumsum([len(arrays.pieces) for arrays in placed.model_arrays], dtype=np.intp)
    model_arrays = placed.model_arrays[: max(1, int(sizes.searchsorted(MOST_PIECES, "right")))]
    owner = np.repeat(np.arange(len(model_arrays)), [len(arrays.pieces) for arrays in model_arrays])
    inner = np.concatenate([np.empty((0, 3, 4)), *(arrays.matrices for arrays in model_arrays)])
    matrices = placed.matrices[owner, :, :3] @ inner
    matrices[:, :, 3] += placed.matrices[owner, :, 3]
    radius = np.sqrt((matrices[:, :, :3] ** 2).sum(1).max(1))
    seen = camera.touches(matrices[:, :, 3].T, radius) & (radius < LARGEST * scale)
    if radius.max(initial=0) >= LARGEST * scale:
        complain(TOO_LARGE)
    matrices[:, :, 3] -= camera.position
    distance = np.linalg.norm(matrices[:, :, 3], axis=1)
    pixels = camera.focal * radius / np.maximum(distance, np.maximum(radius, NEAR))
    own = owner < len(placed.tints)
    order = np.flatnonzero(seen & (pixels > 0.7))
    worth = pixels + 1e6 * own
    order = order[np.argsort(-worth[order])][: int(budget) // (2 * PIECE_COST)]

    every = [piece for arrays in model_arrays for piece in arrays.pieces]
    shapes = [every[index][0] for index in order.tolist()]
    order = order[_affordable(shapes, worth[order], budget)]
    pieces, spans = [every[index] for index in order.tolist()], (pixels * (1 + own))[order].tolist()
    for (_, image), span in zip(pieces, spans, strict=True):
        if image and image.wanted < SIDE:
            image.wanted = min(max(image.wanted, 16 * span), SIDE)
    columns = _levels([shape for shape, _ in pieces], spans, budget, seconds)
    paints = np.concatenate([np.empty((0, 6)), *(arrays.paints for arrays in model_arrays)])[order]
    mine, tints = own[order], np.zeros((len(order), 3))
    tints[mine] = placed.tints[owner[order[mine]]]
    sheen = PAINT * 255 * tints * paints[:, TINT]
    whiteness = 0.06 + 0.5 * paints[mine, GLOWS, None]
    paints[mine, TINT] *= whiteness + (1 - whiteness) * tints[mine]
    paints[:, TINT] *= placed.brightness
    paints = np.hstack([paints, sheen])
    return _lit(columns, camera.axes @ matrices[order], paints, mine, camera, scale, weather)


def faces_from(facets: Facets, camera: Camera, scale: float, weather: Weather) -> Faces:
    corners = ((facets.corners - camera.position) @ camera.axes.T).T
    normal = cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    kept = np.flatnonzero((normal * corners[:, 0]).sum(0) < 0)
    corners, normal = corners.take(kept, 2), normal.take(kept, 1)
    normal /= np.sqrt((normal * normal).sum(0))
    light, haze = _shade(corners, normal, facets.glows[kept], camera, scale, weather)
    return Faces(
        corners,
        np.zeros((2, 3, len(kept)), np.float32),
        np.zeros(len(kept), np.intp),
        light * facets.colours[kept].T * (1 - haze),
        np.multiply.outer(weather.haze, haze),
        np.ones(len(kept), np.bool_),
    )


def _affordable(shapes: list[DecodedShape], worth: Floats, budget: float) -> Indices:
    """If not even their bases fit, a far statue goes before the far wall that costs a tenth."""
    costs = np.array([shape.counts[0] + PIECE_COST for shape in shapes], float)
    best = np.argsort(-worth / costs, kind="stable")
    return np.sort(best[costs[best].cumsum() <= budget])


def _levels(
    shapes: list[DecodedShape], spans: list[float], budget: float, seconds: float
) -> list[Triangles]:
    """The triangles of each piece, as finely as fits."""
    pairs = [(shape.counts, span) for shape, span in zip(shapes, spans, strict=True)]

    def chosen(detail: float) -> list[int]:
        return [bisect_right(counts, detail * span, 1) - 1 for counts, span in pairs]

    def fits(detail: float) -> bool:
        total = sum([counts[bisect_right(counts, detail * span, 1) - 1] for counts, span in pairs])
        return total + PIECE_COST * len(shapes) <= budget

    detail = DETAILS[bisect_right(DETAILS, False, hi=len(DETAILS) - 1, key=fits)]
    columns: list[Triangles] = []
    made: dict[tuple[DecodedShape, int], Triangles] = {}
    moving = 0
    for shape, span, level in zip(shapes, spans, chosen(detail), strict=True):
        if shape.wanted < detail * span:
            shape.wanted = max(shape.wanted, min(detail * span, budget))
        if (shape, level) not in made:
            moving += shape.moves
            made[shape, level] = shape.triangles(level, seconds if moving <= MOST_MOVING else None)
        columns.append(made[shape, level])
    return columns


def _lit(
    columns: list[Triangles],
    matrices: Floats,
    paints: Floats,
    own: NDArray[np.bool_],
    camera: Camera,
    scale: float,
    weather: Weather,
) -> Faces:
    counts = np.array([each.shape[1] for each in columns], np.intp)
    data = np.concatenate([np.empty((18, 0), np.float32), *columns], axis=1)
    piece = np.repeat(np.arange(len(columns)), counts)
    rows = matrices.reshape(-1, 12).T.astype(np.float32).repeat(counts, 1).reshape(3, 4, 1, -1)
    corners = rows[:, 0] * data[0:3]
    corners += rows[:, 1] * data[3:6]
    corners += rows[:, 2] * data[6:9]
    corners += rows[:, 3]
    normal = cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    away = (normal * corners[:, 0]).sum(0)
    # A mirrored copy turns its triangles inside out.
    axes = matrices.T
    back = np.sign((cross(axes[0], axes[1]) * axes[2]).sum(0)) * (paints[:, TWO_SIDED] == 0)
    kept = np.flatnonzero((away * back[piece] <= 0) & (away != 0))
    corners, data, piece = corners.take(kept, 2), data[9:].take(kept, 1), piece[kept]
    normal, paint = normal.take(kept, 1).astype(float), paints.T.take(piece, 1)
    normal *= -np.sign(away[kept]) / np.sqrt((normal * normal).sum(0))
    light, haze = _shade(corners, normal, paint[GLOWS], camera, scale, weather)
    return Faces(
        corners.astype(float),
        data[:6].reshape(2, 3, -1),
        paint[SLOT].astype(np.intp),
        light * paint[TINT] * data[6:] * (255 * (1 - haze)),
        np.multiply.outer(weather.haze, haze) + light * paint[-3:],
        own[piece],
    )


def _shade(
    corners: Floats, normal: Floats, glows: Floats, camera: Camera, scale: float, weather: Weather
) -> tuple[Floats, Floats]:
    """The light on each triangle, and the share of it that the haze hides."""
    light = np.maximum(weather.light(camera.axes.T @ normal), glows)
    if weather.sight:
        # Both halves of an upright rectangle have the same bounds, so no diagonal shows.
        upright = np.tensordot(camera.axes.T, corners, 1)
        middle = (upright.min(1) + upright.max(1)) / 2
        return light, weather.fog(np.sqrt((middle * middle).sum(0)))
    # Haze lies along the ground, so there is none between a map and its camera.
    depth = corners[2].sum(0) * (np.hypot(*camera.forward[:2]) / (3 * HAZE_METRES * scale))
    return light, (0.85 - 0.4 * glows) * (1 - np.exp(-depth * depth))


def cross(a: Floats, b: Floats) -> Floats:
    """Along the first axis."""
    product = np.empty(a.shape, a.dtype)
    for row, (i, j) in zip(product, ((1, 2), (2, 0), (0, 1)), strict=True):
        np.multiply(a[i], b[j], out=row)
        row -= a[j] * b[i]
    return product
