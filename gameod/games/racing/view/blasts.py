"""A crash as a spectator sees it: from close by and slowly, so its flash must hide nothing."""

from functools import lru_cache

import numpy as np
import pygame

from gameod import drawing
from gameod.drawing import Camera
from gameod.painter import BLACK, Colour, mix

SECONDS = 0.7
FLASH, RING = 6, 16
"""Their radii, in metres."""


class Blasts:
    def __init__(self) -> None:
        self._blasts: list[tuple[float, float, Colour, float]] = []

    def add(self, x: float, y: float, colour: Colour) -> None:
        self._blasts = [*self._blasts[-7:], (x, y, colour, 0)]

    def advance(self, seconds: float) -> None:
        aged = [(x, y, colour, age + seconds / SECONDS) for x, y, colour, age in self._blasts]
        self._blasts = [blast for blast in aged if blast[3] < 1]

    def draw(self, surface: pygame.Surface, camera: Camera) -> None:
        height = surface.get_height()
        for x, y, colour, age in self._blasts:
            ring, faded = drawing.ring(x, y, RING * age**0.5), mix(colour, BLACK, age**2 * 0.8)
            drawing.lines(surface, camera, *ring, faded, height // 270 + 1)
            if spot := camera.spot((x, y, 1), 3):
                side = round(min(2 * camera.focal / spot[2] * FLASH * (0.6 + age), height))
                light = _glow(colour).copy()
                light.fill([round(255 * (1 - age) ** 2)] * 3, special_flags=pygame.BLEND_RGB_MULT)
                light = pygame.transform.smoothscale(light, (side, side))
                box = light.get_rect(center=spot[:2])
                surface.blit(light, box, special_flags=pygame.BLEND_RGB_ADD)


@lru_cache(16)
def _glow(colour: Colour) -> pygame.Surface:
    across = np.linspace(-1, 1, 64)
    heat = np.maximum(1 - np.hypot(across, across[:, None]), 0)[..., None]
    surface = pygame.Surface((64, 64), depth=32)
    pixels = np.minimum(2 * heat**2 * colour + 500 * heat**4, 255)
    pygame.surfarray.blit_array(surface, pixels.astype(np.uint8))
    return surface
