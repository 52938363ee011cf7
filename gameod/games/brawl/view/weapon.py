"""The weapon in the player's hands."""

import math
from functools import cache

import numpy as np

from gameod.drawing import Camera, DrawList, Floats, Held, Solid, ease, shortest_turn
from gameod.games.brawl.state import LANCE
from gameod.games.brawl.view.cast import Cast, DrawnFighter
from gameod.games.brawl.view.shapes import CUBE
from gameod.painter import Colour

GRIP = np.array([1.35, -0.68, -0.62])
"""Where it is held: ahead of the eyes, to their left, and above them."""
MUZZLE = np.array([1.08, 0, 0.07])
FLASH_SECONDS = 0.05

_DARK, _STEEL, _SHELL = (0.02, 0.15, 0), (0.03, 0.42, 0), (0.06, 0.86, 0)
_PAINT, _LIGHT = (0.8, 0.03, 0), (0.8, 0.3, 1)
# A box's middle and size, how much narrower its top is, and its paint; in the order of drawing.
_PARTS = (
    (0.98, 0, 0.07, 0.16, 0.11, 0.11, 0.3, _DARK),
    (0.68, 0, 0.07, 0.44, 0.055, 0.055, 0, _STEEL),
    *((x, 0, 0.07, 0.02, 0.09, 0.09, 0.3, _LIGHT) for x in (0.86, 0.7)),
    (0.3, 0, -0.12, 0.2, 0.17, 0.14, 0, _DARK),
    (-0.1, 0.1, -0.25, 0.9, 0.15, 0.17, 0.3, _PAINT),
    (-0.12, 0, -0.22, 0.14, 0.1, 0.3, 0, _DARK),
    (0.28, 0, 0.04, 0.44, 0.16, 0.18, 0.4, _STEEL),
    *((x, 0.07, 0.04, 0.04, 0.005, 0.08, 0, _DARK) for x in (0.42, 0.34, 0.26, 0.18)),
    (0.45, 0, 0.16, 0.04, 0.025, 0.06, 0.5, _DARK),
    (-0.32, 0, -0.03, 0.8, 0.21, 0.14, 0, _PAINT),
    (-0.32, 0, 0.1, 0.8, 0.21, 0.12, 0.45, _SHELL),
    (-0.12, 0.107, -0.02, 0.3, 0.004, 0.035, 0, _LIGHT),
    (-0.1, 0, 0.175, 0.3, 0.06, 0.03, 0.3, _DARK),
    (-0.22, 0, 0.21, 0.04, 0.08, 0.04, 0.3, _STEEL),
)


class HeldWeapon:
    def __init__(self) -> None:
        self._kick = self._sway = self._yaw = 0.0
        self._fired = -math.inf

    def add_to(
        self, draw_list: DrawList, cast: Cast, holder: DrawnFighter, colour: Colour, seconds: float
    ) -> None:
        camera = draw_list.camera
        swing, self._yaw = shortest_turn(self._yaw, camera.yaw), camera.yaw
        self._sway = max(-0.05, min(self._sway + swing * 0.003, 0.05)) * (1 - ease(seconds, 0.1))
        self._kick *= 1 - ease(seconds, 0.08)
        for player, shot in cast.shots:
            if cast.actors[player] is holder:
                self._kick, self._fired = 0.11 if shot.weapon == LANCE else 0.035, cast.now
        if cast.now - self._fired < FLASH_SECONDS:
            draw_list.flare(muzzle(camera).tolist(), 0.2 + 2 * self._kick, colour)
        bob = 0.02 * holder.pace
        right = bob * math.sin(holder.phase) + self._sway + self._kick
        down = bob * abs(math.cos(holder.phase)) + self._kick * 0.8
        draw_list.held = Held(_solids(), colour, shift=(right, down))


def muzzle(camera: Camera) -> Floats:
    ahead, left, up = GRIP + MUZZLE
    at: Floats = camera.position + np.array([-left, -up, ahead]) @ camera.axes
    return at


@cache
def _solids() -> tuple[tuple[Solid, tuple[float, float, float]], ...]:
    solids = []
    for *box, taper, paint in _PARTS:
        faces = CUBE * np.array(box[3:])
        faces[..., 1] *= 1 - taper * (faces[..., 2] > 0)
        solids.append((Solid(faces, [paint] * 6), tuple((GRIP + box[:3]).tolist())))
    return tuple(solids)
