"""The surface that a scene is drawn on: bounded in size, and shown with a glow."""

import math

import pygame
from pygame.transform import scale, smoothscale

MOST_PIXELS = 2_400_000
"""A larger window gets its scene at a half or a third of its size. Text stays sharp."""


class Stage:
    def __init__(self) -> None:
        self.surface = self._spare = pygame.Surface((1, 1), depth=32)
        self.zoom = 1
        """The window's pixels to one of the stage's."""

    def begin(self, window: pygame.Surface) -> pygame.Surface:
        """A 32-bit surface to draw the whole scene on."""
        width, height = window.get_size()
        self.zoom = math.ceil(math.sqrt(width * height / MOST_PIXELS))
        size = width // self.zoom, height // self.zoom
        if size != self.surface.get_size():
            self.surface, self._spare = (pygame.Surface(size, depth=32) for _ in range(2))
        return self.surface

    def show(self, window: pygame.Surface) -> None:
        """Add a blur of the bright parts to the scene, and put it in the window."""
        size = width, height = self.surface.get_size()
        middle = max(1, 270 * width // height), 270
        bright = smoothscale(scale(self.surface, middle), (middle[0] // 3 + 1, 90))
        bright.blit(bright.copy(), (0, 0), special_flags=pygame.BLEND_RGB_MULT)
        wide = smoothscale(smoothscale(bright, (middle[0] // 10 + 1, 27)), bright.get_size())
        tight = smoothscale(smoothscale(bright, (middle[0] // 5 + 1, 54)), bright.get_size())
        wide.blit(tight, (0, 0), special_flags=pygame.BLEND_RGB_ADD)
        scale(smoothscale(wide, middle), size, self._spare)
        self.surface.blit(self._spare, (0, 0), special_flags=pygame.BLEND_RGB_ADD)
        window.blit(
            scale(self.surface, window.get_size()) if self.zoom > 1 else self.surface, (0, 0)
        )
