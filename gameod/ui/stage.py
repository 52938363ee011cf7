"""The surface that a scene is drawn on: bounded in size, and shown with a glow."""

import math
from typing import Any

import numpy as np
import pygame
from numpy.typing import NDArray
from pygame.transform import scale, smoothscale

MOST_PIXELS = 2_400_000
"""A larger window gets its scene at a half or a third of its size. Text stays sharp."""
GLOW_ROWS = 90


class Stage:
    def __init__(self) -> None:
        self.surface = self._spare = pygame.Surface((1, 1), depth=32)
        self.zoom = 1
        """The window's pixels to one of the stage's."""

    def begin(self, window: pygame.Surface) -> pygame.Surface:
        """A surface of 0xRRGGBB in 32 bits, to draw the whole scene on."""
        width, height = window.get_size()
        self.zoom = math.ceil(math.sqrt(width * height / MOST_PIXELS))
        size = width // self.zoom, height // self.zoom
        if size != self._spare.get_size():
            self.surface, self._spare = (pygame.Surface(size, depth=32) for _ in range(2))
        if self.zoom == 1 and window.get_bytesize() == 4 and window.get_shifts()[:3] == (16, 8, 0):
            self.surface = window
        return self.surface

    def show(self, window: pygame.Surface, glow: float) -> None:
        """Add a blur of the bright parts, `glow` times as strong, and show the scene."""
        size = width, height = self.surface.get_size()
        columns, rows = max(2, GLOW_ROWS * width // height), GLOW_ROWS
        small = smoothscale(scale(self.surface, (3 * columns, 3 * rows)), (columns, rows))
        # Enlarging puts the first and last pixels on the edges, so make room for half of each.
        blurred = pygame.Surface((columns + 1, rows + 1), depth=32)
        _bytes(blurred)[:] = np.minimum(_blur(_bytes(small)) * glow, 255)
        scale(smoothscale(blurred, (3 * columns, 3 * rows)), size, self._spare)
        self.surface.blit(self._spare, (0, 0), special_flags=pygame.BLEND_RGB_ADD)
        if self.surface is not window:
            window.blit(scale(self.surface, window.get_size()), (0, 0))


def _bytes(surface: pygame.Surface) -> NDArray[np.uint8]:
    buffer: Any = surface.get_buffer()
    return np.frombuffer(buffer, np.uint8).reshape(surface.get_height(), -1, 4)


def _blur(pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
    """A row and a column more than `pixels`, with the dark parts left out."""
    light = np.pad(pixels, ((4, 4), (4, 4), (0, 0)), "edge").astype(np.float32)
    light *= light + 60
    for gap in (1, 1, 2, 3):
        light = light[gap:] + light[:-gap]
        light = light[:, gap:] + light[:, :-gap]
    return light * np.float32(1 / 256 / 315)
