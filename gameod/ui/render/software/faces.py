"""Turns placed models into lit triangles, each model as detailed as its size on screen deserves."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gameod.ui.render.assets.assets import MOST_MOVING, Assets
from gameod.ui.render.assets.culling import LARGEST, TOO_LARGE
from gameod.ui.render.assets.instances import Instances, pieces_of
from gameod.ui.render.assets.model_arrays import (
    BLENDED,
    EMISSIVE,
    FLASH,
    GLOWS,
    INSIDE_OUT,
    OPACITY,
    OWN,
    SHEEN,
    TINT,
    TWO_SIDED,
    DecodedPart,
)
from gameod.ui.render.camera import Camera, Floats, Indices
from gameod.ui.render.software.materials import Material, Materials, Triangles
from gameod.ui.render.solid import Facets
from gameod.ui.render.weather import HAZE_METRES, Weather

DETAILS = (40, 28, 20, 14, 10, 7, 5, 3.5, 2.5, 1.7, 1, 0)
"""Triangles to a pixel of a piece's radius. A frame has the first that fits its budget."""
PIECE_COST = 6
"""What a piece costs besides its triangles, in triangles."""
MOST_PIECES = 2000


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
    opacity: Floats

    def only(self, chosen: Indices) -> "Faces":
        return Faces._make(array.take(chosen, -1) for array in self)

    def plus(self, others: "Faces") -> "Faces":
        pairs: Iterable[Any] = zip(self, others, strict=True)
        return Faces._make(np.concatenate(pair, -1) for pair in pairs)


def faces_of(
    instances: Instances, camera: Camera, weather: Weather, assets: Assets, materials: Materials
) -> Faces:
    """No more triangles are considered than the level of detail allows."""
    budget, largest = assets.pace.triangles, LARGEST * instances.scale
    pieces = pieces_of(instances, camera, MOST_PIECES)
    if pieces.radii.max(initial=0) >= largest:
        assets.complain(TOO_LARGE)
    seen = camera.touches(pieces.centres.T, pieces.radii) & (pieces.radii < largest)
    own = pieces.paints[:, OWN]
    order = np.flatnonzero(seen & (pieces.pixels > 0.7))
    worth = pieces.pixels + 1e6 * own
    order = order[np.argsort(-worth[order])][: int(budget) // (2 * PIECE_COST)]
    bases = np.array([part.shape.counts[0] for part in pieces.parts], float)
    order = order[_affordable(bases[pieces.part[order]], worth[order], budget)]

    numbers, spans = pieces.part[order], (pieces.pixels * (1 + own))[order]
    levels = _levels(pieces.parts, numbers, spans, budget)
    matrices, paints = pieces.matrices[order], pieces.paints[order]
    widest = np.zeros(len(pieces.parts))
    np.maximum.at(widest, numbers, spans)
    used: dict[int, Material] = {}
    slots = np.zeros(len(pieces.parts), np.intp)
    for number in np.flatnonzero(widest).tolist():
        material = used[number] = materials.of(pieces.parts[number])
        if material.texture:
            slots[number] = materials.slot(material.texture, 16 * widest[number])
        if material.approximated:
            for index in np.flatnonzero(numbers == number).tolist():
                material.adapt(paints[index])
    kinds = list(zip(numbers.tolist(), levels.tolist(), strict=True))
    shared = _shared_triangles(dict.fromkeys(kinds), used, assets.seconds)
    columns = [shared[kind] for kind in kinds]
    owners = pieces.instance[order]
    poses = assets.poses(instances, owners)
    for index, owner in enumerate(owners.tolist() if poses else ()):
        number, level = kinds[index]
        if owner in poses and pieces.parts[number].shape.posable:
            columns[index] = used[number].posed(level, *poses[owner])

    matrices[:, :, 3] -= camera.position
    scale = max(instances.scale, 1)
    return _lit(columns, camera.axes @ matrices, paints, slots[numbers], camera, scale, weather)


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
        np.ones(len(kept)),
    )


def _affordable(bases: Floats, worth: Floats, budget: float) -> Indices:
    """If not even their bases fit, a far statue goes before the far wall that costs a tenth."""
    costs = bases + PIECE_COST
    best = np.argsort(-worth / costs, kind="stable")
    return np.sort(best[costs[best].cumsum() <= budget])


def _levels(
    parts: Sequence[DecodedPart], numbers: Indices, spans: Floats, budget: float
) -> Indices:
    """The level of each piece, as fine as fits. It also asks for finer ones."""
    if not len(numbers):
        return numbers
    # One rising list of every part's counts, which is searched for all pieces and details at once.
    counts = np.array([count for part in parts for count in part.shape.counts])
    sizes = np.array([len(part.shape.counts) for part in parts])
    firsts = (sizes.cumsum() - sizes)[numbers]
    apart = float(counts.max() + 1)
    keys = counts + apart * np.arange(len(parts)).repeat(sizes)
    wishes = np.minimum(np.multiply.outer(DETAILS, spans), apart - 1) + apart * numbers
    found = np.maximum(keys.searchsorted(wishes, "right") - 1, firsts)
    too_many = counts[found].sum(1) + PIECE_COST * len(numbers) > budget
    detail = min(int(too_many.sum()), len(DETAILS) - 1)
    wanted = np.zeros(len(parts))
    np.maximum.at(wanted, numbers, np.minimum(DETAILS[detail] * spans, budget))
    for part, triangles in zip(parts, wanted.tolist(), strict=True):
        if part.shape.wanted < triangles:
            part.shape.wanted = triangles
    levels: Indices = found[detail] - firsts
    return levels


def _shared_triangles(
    kinds: Iterable[tuple[int, int]], materials: dict[int, Material], seconds: float
) -> dict[tuple[int, int], Triangles]:
    """For each part and level."""
    shared = {}
    moving = 0
    for number, level in kinds:
        material = materials[number]
        moving += material.shape.moves
        if material.shape.moves and moving <= MOST_MOVING:
            shared[number, level] = material.unpack(material.shape.mesh_at(level, seconds))
        else:
            shared[number, level] = material.triangles(level)
    return shared


def _lit(
    columns: list[Triangles],
    matrices: Floats,
    paints: NDArray[np.float32],
    slots: Indices,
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
    back = (1 - 2 * paints[:, INSIDE_OUT]) * (1 - paints[:, TWO_SIDED])
    kept = np.flatnonzero((away * back[piece] <= 0) & (away != 0))
    corners, data, piece = corners.take(kept, 2), data[9:].take(kept, 1), piece[kept]
    normal = normal.take(kept, 1).astype(float)
    normal *= -np.sign(away[kept]) / np.sqrt((normal * normal).sum(0))
    glows = paints[:, GLOWS].astype(float)[piece]
    light, haze = _shade(corners, normal, glows, camera, scale, weather)
    flash = paints[:, FLASH, None]
    table = 255 * np.hstack(
        [paints[:, TINT] * (1 - flash), paints[:, SHEEN], paints[:, EMISSIVE] + flash]
    )
    tint, sheen, emissive = table.T.take(piece, 1).reshape(3, 3, -1)
    clear = 1 - haze
    return Faces(
        corners.astype(float),
        data[:6].reshape(2, 3, -1),
        slots[piece],
        light * tint * data[6:] * clear,
        np.multiply.outer(weather.haze, haze) + (light * sheen + emissive) * clear,
        (paints[:, OWN] > 0)[piece],
        np.where(paints[:, BLENDED], paints[:, OPACITY], 1)[piece],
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
