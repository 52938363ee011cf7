"""Which of the scene's things a camera sees."""

import math
from collections.abc import Callable, Iterable
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from gameod.content.codecs.mesh.arrays import Flags
from gameod.content.delivery.library import Library
from gameod.content.delivery.viewer_scope import VISIBLE
from gameod.content.pack.scene import Point, Thing
from gameod.ui.render.assets.instances import placement, thing_placement
from gameod.ui.render.camera import Camera, Floats, Indices

NEW_A_FRAME = 500
LARGEST = 20_000
"""Metres, of a radius."""
TOO_LARGE = f"a thing that reaches over {LARGEST // 1000} km is left out"

# The rows of the table of things. The first six are in metres, and STRAY is how far it moves.
_X, _Y, _Z, _STRAY, _RADIUS, _SCOPE, _MODEL, _MOVES = range(8)
_ROWS = _MOVES + 1 + 12
_MATRIX = slice(_MOVES + 1, _ROWS)
_LENGTHS = slice(_X, _SCOPE + 1)
_MIRROR = np.array([[1], [1], [-1]])


class Leeway(NamedTuple):
    """How far a camera may move and turn, while what was chosen for it still has all it sees."""

    metres: float
    radians: float

    def widened(self, radii: Floats, distances: Floats) -> Floats:
        """A ball of such a radius is in view now, if the true one may come into view."""
        return (radii + self.metres) * (1 + self.radians) + self.radians * distances


class Limits(NamedTuple):
    """What a back end wants of the scene."""

    things: int
    """The most in one picture: those that look largest."""
    around: float = 0
    """Metres from the camera within which a thing out of view counts too, for its shadow."""
    leeway: Leeway | None = None
    mirrored: bool = False
    """Whether a thing counts too if only its reflection in the floor is in view."""


class Seen(NamedTuple):
    """Things, the largest first."""

    models: Indices
    """Into `Culling.models`."""
    matrices: Floats
    """(n, 3, 4)"""
    gaps: Floats
    """Along the ground, from the camera to the edge of each. Infinite if it has left the scope."""
    needed: Flags
    """False for those that only the leeway or a reflection lets in."""
    moving: dict[int, Thing]
    """Those that follow keys, by their rows."""


class Culling:
    def __init__(self, library: Library, complain: Callable[[str], None]) -> None:
        self._library, self._complain = library, complain
        self._source: object = None
        self._things: list[Thing] = []
        self._standing: dict[Point, list[int]] = {}
        self._numbers: dict[bytes, int] = {}
        self.models: list[bytes] = []
        self._table: Floats = np.empty((_ROWS, 0))

    @property
    def behind(self) -> bool:
        return len(self._things) < len(self._library.things)

    def standing(self, at: Point) -> Thing | None:
        """A thing that does not move, by its place in centimetres."""
        if self._source is not self._library.things:
            return None
        return self._things[self._standing[at][-1]] if at in self._standing else None

    def seen(
        self, camera: Camera, scale: float, seconds: float, limits: Limits, without: Iterable[Point]
    ) -> Seen:
        """The scene is enlarged by `scale`."""
        self._take_news()
        setting = self._library.setting
        sight = VISIBLE * setting.scope / 100 * scale if setting else 0
        balls = self._table[_LENGTHS, : len(self._things)] * scale
        for at in without:
            balls[_SCOPE, self._standing.get(at, [])] = -np.inf
        x, y, z = camera.position.tolist()
        distances = np.hypot(balls[_X] - x, balls[_Y] - y) - balls[_STRAY]
        gaps = distances - balls[_RADIUS]
        radii = balls[_STRAY] + balls[_RADIUS]
        shown = needed = camera.touches(balls[:_STRAY], radii)
        if limits.around:
            needed |= gaps < limits.around
        if leeway := limits.leeway:
            away = np.hypot(distances + balls[_STRAY], np.abs(balls[_Z]) + abs(z))
            radii = leeway.widened(radii, away)
            shown = camera.touches(balls[:_STRAY], radii) | (gaps < limits.around + leeway.metres)
        if limits.mirrored:
            shown = shown | camera.touches(balls[:_STRAY] * _MIRROR, radii)
        near = (shown & (distances <= sight + balls[_SCOPE])).nonzero()[0]
        chosen = self._largest(near, balls[_RADIUS][near] / np.maximum(distances[near], 1), limits)
        table = self._table.take(chosen, axis=1)
        matrices = table[_MATRIX].T.reshape(-1, 3, 4)
        gaps = gaps[chosen]
        moving = {row: self._things[chosen[row]] for row in table[_MOVES].nonzero()[0].tolist()}
        for row, thing in moving.items():
            matrices[row] = matrix = thing_placement(thing, seconds)
            distance = math.hypot(matrix[0][3] * scale - x, matrix[1][3] * scale - y)
            is_in_scope = distance <= sight + thing.scope / 100 * scale
            gaps[row] = distance - thing.radius / 100 * scale if is_in_scope else math.inf
        return Seen(
            models=table[_MODEL].astype(np.intp),
            matrices=matrices * scale,
            gaps=gaps,
            needed=needed[chosen],
            moving=moving,
        )

    def _largest(self, things: Indices, sizes: Floats, limits: Limits) -> Indices:
        """As many as are allowed, in falling order of the `sizes` that they seem to have."""
        if len(things) > limits.things:
            self._complain(f"only the {limits.things} largest of the things in sight are drawn")
            largest = np.argpartition(-sizes, limits.things)[: limits.things]
            things, sizes = things[largest], sizes[largest]
        return things[(-sizes).argsort()]

    def _take_news(self) -> None:
        described = self._library.things
        if described is not self._source:
            self._source = described
            self._things = []
            self._standing = {}
        if not self.behind:
            return
        if len(described) > self._table.shape[1]:
            self._table = np.hstack([self._table, np.empty((_ROWS, len(described)))])
        known, keys = len(self._things), 0
        for thing in islice(described.values(), known, known + NEW_A_FRAME):
            self._table[:, len(self._things)] = self._column(thing)
            if not thing.keys:
                self._standing.setdefault(thing.at, []).append(len(self._things))
            self._things.append(thing)
            keys += len(thing.keys)
            if keys > 4 * NEW_A_FRAME:
                break

    def _column(self, thing: Thing) -> tuple[float, ...]:
        if thing.radius > 100 * LARGEST:
            self._complain(TOO_LARGE)
            return tuple(-math.inf if row == _SCOPE else 0 for row in range(_ROWS))
        if thing.model not in self._numbers:
            self._numbers[thing.model] = len(self.models)
            self.models.append(thing.model)
        stray = 0.0
        if thing.keys:
            path = np.array([key.at for key in thing.keys])
            stray = float(np.linalg.norm(path - thing.at, axis=1).max())
        lengths = [cm / 100 for cm in (*thing.at, stray, thing.radius, thing.scope)]
        matrix = chain(*placement(lengths[:_STRAY], thing.turn, 0, thing.scale))
        return *lengths, self._numbers[thing.model], bool(thing.keys), *matrix
