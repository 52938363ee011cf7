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
SCRATCH_BYTES = 30_000_000
"""Once it has freed a block so large, glibc keeps the memory of a frame's arrays for the next.
Otherwise every frame asks the system for it again, which takes milliseconds."""


class Stage:
    """Where a scene is drawn, between `begin` and `show`."""

    def __init__(self) -> None:
        np.empty(SCRATCH_BYTES, np.uint8)
        self.surface = self._own = self._glow = pygame.Surface((1, 1), depth=32)
        self._blurred: pygame.Surface | None = None
        self._shown: object = None
        self.zoom = 1
        """The window's pixels to one of the stage's."""

    def begin(self, window: pygame.Surface) -> pygame.Surface:
        """A surface of 0xRRGGBB in 32 bits, to draw the whole scene on."""
        width, height = window.get_size()
        self.zoom = math.ceil(math.sqrt(width * height / MOST_PIXELS))
        size = width // self.zoom, height // self.zoom
        if size != self._glow.get_size():
            self._own, self._glow = (pygame.Surface(size, depth=32) for _ in range(2))
        self.surface = window if self.zoom == 1 and _is_plain(window) else self._own
        return self.surface

    def show(self, window: pygame.Surface, glow: float, thrifty: bool = False) -> None:
        """Add a blur of the bright parts, `glow` times as strong, and show the scene.

        If `thrifty`, the work on each blur is spread over two frames.
        """
        if glow:
            self._add_glow(glow, thrifty)
        if self.surface is not window and self.zoom == 1:
            window.blit(self.surface, (0, 0))
        elif self.surface is not window:
            window.blit(scale(self.surface, window.get_size()), (0, 0))

    def _add_glow(self, glow: float, thrifty: bool) -> None:
        size = width, height = self.surface.get_size()
        columns, rows = max(2, GLOW_ROWS * width // height), GLOW_ROWS
        at_once, self._shown = not thrifty or self._shown != (size, glow), (size, glow)
        waiting, self._blurred = self._blurred, None
        if at_once or not waiting:
            small = smoothscale(scale(self.surface, (3 * columns, 3 * rows)), (columns, rows))
            # Enlarging puts the first and last pixels on the edges, so make room for half of each.
            self._blurred = pygame.Surface((columns + 1, rows + 1), depth=32)
            _bytes(self._blurred)[:] = _blur(_bytes(small), glow)
        if ready := self._blurred if at_once else waiting:
            scale(smoothscale(ready, (3 * columns, 3 * rows)), size, self._glow)
            self._blurred = None
        self.surface.blit(self._glow, (0, 0), special_flags=pygame.BLEND_RGB_ADD)


def _is_plain(surface: pygame.Surface) -> bool:
    """Whether it is one whole block of 0xRRGGBB in 32 bits."""
    masks = 0xFF0000, 0xFF00, 0xFF, 0
    return surface.get_bytesize() == 4 and surface.get_masks() == masks and not surface.get_parent()


def _bytes(surface: pygame.Surface) -> NDArray[np.uint8]:
    buffer: Any = surface.get_buffer()
    return np.frombuffer(buffer, np.uint8).reshape(surface.get_height(), -1, 4)


def _blur(pixels: NDArray[np.uint8], strength: float) -> NDArray[np.uint16]:
    """A row and a column more than `pixels`, with the dark parts left out."""
    for axis in (0, 1):
        pixels = pixels.take(np.arange(-4, pixels.shape[axis] + 4), axis, mode="clip")
    light = pixels.astype(np.uint16)
    light *= (light + 60) >> 1
    for gaps in ((1, 1), (2, 3)):  # each pair of passes makes the sums 16 times as large
        light >>= 4
        for gap in gaps:
            light = light[gap:] + light[:-gap]
            light = light[:, gap:] + light[:, :-gap]
    light >>= 7  # white is now 312
    light *= round(min(strength, 4) * 64 * 255 / 312)
    light >>= 6
    return light.clip(np.uint16(0), np.uint16(255))
