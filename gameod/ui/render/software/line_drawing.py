"""Draws many straight lines in one step, straight into the pixels of a 32-bit surface."""

from typing import Any

import numpy as np
import pygame
from numpy.typing import NDArray

from gameod.ui.render.camera import Floats, Indices
from gameod.ui.toolkit.palette import Colour

Words = NDArray[np.uint32]
"""Pixel values."""

_SHADES = 16


def words(surface: pygame.Surface, colours: Floats) -> Words:
    """Red, green and blue, along the last axis, as the surface's pixel values."""
    red, green, blue, _ = surface.get_shifts()
    whole = np.minimum(colours, 255).astype(np.uint32)
    return np.asarray(whole[..., 0] << red | whole[..., 1] << green | whole[..., 2] << blue)


def solid(surface: pygame.Surface, a: Floats, b: Floats, colours: Words, width: int) -> None:
    """From the pixels `a` to `b`, of shape (2, n). Later lines cover earlier ones."""
    lines = _Lines(surface, a, b, width)
    first, across = lines.walk(lines.middle - (width - 1) / 2)[:2]
    pixels, paint = _pixels(surface), colours.repeat(lines.counts)
    for _ in range(width):
        pixels[first] = paint
        first += across


def smooth(surface: pygame.Surface, a: Floats, b: Floats, colour: Colour, ground: Colour) -> None:
    """Thin and antialiased, on a darker `ground`. They never darken what is there."""
    lines = _Lines(surface, a, b, 2)
    first, across, exact = lines.walk(lines.middle - 0.5)
    shares = np.arange(0.5, _SHADES)[:, None] / _SHADES
    shades = words(surface, shares * np.subtract(colour, ground) + ground)
    pixels, shade = _pixels(surface), (exact * _SHADES).astype(np.intp) & _SHADES - 1
    for index, table in ((first, shades[::-1]), (first + across, shades)):
        paint = table.take(shade, mode="clip").view(np.uint8)
        np.maximum(paint, pixels.take(index, mode="clip").view(np.uint8), out=paint)
        pixels[index] = paint.view(np.uint32)


def upright(
    surface: pygame.Surface, a: Floats, b: Floats, colours: Words, heights: Indices
) -> None:
    """Bands that stand on the lines, the lowest first. The higher part of any covers the rest."""
    lines, pitch = _Lines(surface, a, b, 1), surface.get_pitch() // 4
    index, pixels = lines.walk(lines.middle)[0], _pixels(surface)
    paint, starts = colours.repeat(lines.counts), lines.counts.cumsum() - lines.counts
    for start in starts[heights.searchsorted(np.arange(heights.max(initial=0)), "right")].tolist():
        rest = index[start:]
        pixels[rest] = paint[start:]
        np.subtract(rest, pitch, out=rest, where=rest >= pitch)


class _Lines:
    """Each takes a step a pixel along its longer axis. What strays is kept at the edge."""

    def __init__(self, surface: pygame.Surface, a: Floats, b: Floats, width: int) -> None:
        pitch, (columns, rows) = surface.get_pitch() // 4, surface.get_size()
        steep = np.abs(b[1] - a[1]) > np.abs(b[0] - a[0])
        (a, at), (b, to) = np.where(steep, a[::-1], a), np.where(steep, b[::-1], b)
        level, tall = (columns - 1, rows - width, 1, pitch), (rows - 1, columns - width, pitch, 1)
        last, self._most, along, self._across = np.array([level, tall]).T.take(steep, 1)
        self._slope = (to - at) / np.where(a == b, 1, b - a)
        low = np.maximum(np.floor(np.minimum(a, b)), 0).astype(np.intp)
        high = np.minimum(np.floor(np.maximum(a, b)), last).astype(np.intp)
        self.counts: Indices = np.maximum(high - low + 1, 0)
        self.middle: Floats = at + (low + 0.5 - a) * self._slope
        """Where each begins, on its shorter axis."""
        self._low, self._along = low * along, along

    def walk(self, start: Floats) -> tuple[Indices, Indices, NDArray[np.float32]]:
        """Of every step: its pixel, the stride across the line, and its exact place across."""
        counts = self.counts
        step = np.arange(counts.sum(), dtype=np.int32)
        whole = np.array([counts.cumsum() - counts, self._low, self._along, self._across], np.int32)
        begins, index, along, across = whole.repeat(counts, 1)
        parts = np.array([start, self._slope, self._most + 0.99], np.float32)
        exact, slope, most = parts.repeat(counts, 1)
        step -= begins
        slope *= step.astype(np.float32)
        exact += slope
        np.maximum(exact, 0, out=exact)
        np.minimum(exact, most, out=exact)
        index += step * along
        index += exact.astype(np.int32) * across
        return index.astype(np.intp), across, exact


def _pixels(surface: pygame.Surface) -> Words:
    buffer: Any = surface.get_buffer()
    return np.frombuffer(buffer, np.uint32)
