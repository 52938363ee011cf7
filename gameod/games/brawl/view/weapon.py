"""The weapon in the player's hands. It is drawn once, finely, and then only moved about."""

import math
from functools import lru_cache

import numpy as np
import pygame

from gameod.drawing import Camera, Floats, Solid, ease, shortest_turn
from gameod.games.brawl.state import LANCE
from gameod.games.brawl.view.cast import Cast, DrawnFighter
from gameod.games.brawl.view.shapes import CUBE
from gameod.painter import WHITE, Colour, mix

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

    def draw(
        self,
        surface: pygame.Surface,
        camera: Camera,
        cast: Cast,
        holder: DrawnFighter,
        colour: Colour,
        seconds: float,
    ) -> None:
        swing, self._yaw = shortest_turn(self._yaw, camera.yaw), camera.yaw
        self._sway = max(-0.05, min(self._sway + swing * 0.003, 0.05)) * (1 - ease(seconds, 0.1))
        self._kick *= 1 - ease(seconds, 0.08)
        for player, shot in cast.shots:
            if cast.actors[player] is holder:
                self._kick, self._fired = 0.11 if shot.weapon == LANCE else 0.035, cast.now
        if cast.now - self._fired < FLASH_SECONDS:
            draw_flash(surface, camera, muzzle(camera), 0.16 + 2 * self._kick, colour, cast.now)
        bob = np.array([math.sin(holder.phase), abs(math.cos(holder.phase))]) * 0.02 * holder.pace
        shift = (bob + np.array([self._sway + self._kick, self._kick * 0.8])) * camera.focal
        image, corner = _picture(camera.size, round(camera.focal), colour)
        surface.blit(image, (shift + corner).tolist())


def muzzle(camera: Camera) -> Floats:
    ahead, left, up = GRIP + MUZZLE
    at: Floats = camera.position + np.array([-left, -up, ahead]) @ camera.axes
    return at


def draw_flash(
    surface: pygame.Surface, camera: Camera, at: Floats, radius: float, colour: Colour, now: float
) -> None:
    if spot := camera.spot(at.tolist()):
        star = np.exp(1j * (np.arange(12) * math.tau / 12 + now * 90)) * np.tile((1, 0.4), 6)
        for share, ink in ((1, mix(colour, WHITE, 0.4)), (0.6, WHITE)):
            points = complex(*spot[:2]) + star * radius * share * camera.focal / spot[2]
            pygame.draw.polygon(surface, ink, [(p.real, p.imag) for p in points])


@lru_cache(2)
def _picture(
    size: tuple[int, int], focal: int, colour: Colour
) -> tuple[pygame.Surface, tuple[int, int]]:
    """And where its top left corner belongs. It is drawn twice as large, for smooth edges."""
    width, height = 2 * size[0], 2 * size[1]
    eyes = Camera((width, height), (0, 0, 0), 0, 0, 2 * math.degrees(math.atan2(height, 4 * focal)))
    large = pygame.Surface((width, height), depth=32)
    for *box, taper, paint in _PARTS:
        faces = CUBE * np.array(box[3:])
        faces[..., 1] *= 1 - taper * (faces[..., 2] > 0)
        Solid(faces, [paint] * 6).draw(large, eyes, (GRIP + box[:3]).tolist(), colour, 0)
    large.set_colorkey((0, 0, 0))
    cut = large.get_bounding_rect()
    image = pygame.Surface(cut.size, pygame.SRCALPHA)
    image.blit(large, (0, 0), cut)
    return pygame.transform.smoothscale_by(image, 0.5), (cut.x // 2, cut.y // 2 + 2)
