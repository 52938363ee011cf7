"""Which of the scene's things a camera sees."""

from collections.abc import Callable
from itertools import islice

import numpy as np

from gameod.content.delivery.library import Library
from gameod.content.delivery.viewer_scope import VISIBLE
from gameod.content.pack.scene import Point, Thing
from gameod.ui.render.camera import Camera, Floats, Indices

MOST_THINGS = 400
"""Drawn in one frame: those that look largest."""
NEW_A_FRAME = 500
LARGEST = 20_000
"""Metres, of a radius."""
TOO_LARGE = f"a thing that reaches over {LARGEST // 1000} km is left out"


class Culling:
    def __init__(self, library: Library, complain: Callable[[str], None]) -> None:
        self._library, self._complain = library, complain
        self._source: object = None
        self._things: list[Thing] = []
        self.standing: dict[Point, Thing] = {}
        """The things that do not move, by their places in centimetres."""
        self._balls: Floats = np.empty((6, 0))
        """Of each thing: the middle of its path, how far it strays, its radius and its scope."""

    @property
    def behind(self) -> bool:
        return len(self._things) < len(self._library.things)

    def seen(self, camera: Camera, scale: float, seconds: float) -> tuple[list[Thing], Floats]:
        """The largest first, and the x, y, z and turn of each. The scene is enlarged by `scale`."""
        self._take_news()
        if not self._things:
            return [], np.empty((0, 4))
        setting = self._library.setting
        sight = VISIBLE * setting.scope / 100 * scale if setting else 0
        balls = self._balls[:, : len(self._things)] * scale
        chosen, sizes = _in_sight(camera, balls, sight)
        if len(chosen) > MOST_THINGS:
            self._complain(f"only the {MOST_THINGS} largest of the things in sight are drawn")
            largest = np.argpartition(-sizes, MOST_THINGS)[:MOST_THINGS]
            chosen = chosen[largest]
        things, balls = [self._things[index] for index in chosen.tolist()], balls[:, chosen]
        places = np.reshape([thing.place(seconds) for thing in things], (-1, 4))
        places[:, :3] *= scale
        balls[:3], balls[3] = places[:, :3].T, 0
        chosen, sizes = _in_sight(camera, balls, sight)
        chosen = chosen[np.argsort(-sizes)]
        return [things[index] for index in chosen.tolist()], places[chosen]

    def _take_news(self) -> None:
        described = self._library.things
        if described is not self._source:
            self._source, self._things, self.standing = described, [], {}
        known, keys = len(self._things), 0
        if len(described) > self._balls.shape[1]:
            self._balls = np.hstack([self._balls, np.empty((6, len(described)))])
        for thing in islice(described.values(), known, known + NEW_A_FRAME) if self.behind else ():
            self._balls[:, len(self._things)] = self._ball(thing)
            self._things.append(thing)
            if not thing.keys:
                self.standing[thing.at] = thing
            if (keys := keys + len(thing.keys)) > 4 * NEW_A_FRAME:
                break

    def _ball(self, thing: Thing) -> tuple[float, ...]:
        if thing.radius > 100 * LARGEST:
            self._complain(TOO_LARGE)
            return 0, 0, 0, 0, 0, -np.inf
        middle, stray = thing.at, 0.0
        if thing.keys:
            path = np.array([thing.at, *(key.at for key in thing.keys)])
            stray = float(np.linalg.norm(path - thing.at, axis=1).max())
        return tuple(cm / 100 for cm in (*middle, stray, thing.radius, thing.scope))


def _in_sight(camera: Camera, balls: Floats, sight: float) -> tuple[Indices, Floats]:
    """Indices, and how large each of those looks."""
    x, y, _ = camera.position
    distance = np.sqrt((balls[0] - x) ** 2 + (balls[1] - y) ** 2) - balls[3]
    near = np.flatnonzero(distance <= sight + balls[5])
    near = near[camera.touches(balls[:3, near], balls[3, near] + balls[4, near])]
    return near, balls[4, near] / np.maximum(distance[near], 1)
