"""Every texture's mip levels in one array, so that one look-up paints any pixel."""

from collections.abc import Iterator

import numpy as np
import pygame
from numpy.typing import NDArray

from gameod.content.codecs.shapes import Pixels

Words = NDArray[np.uint32]
"""Colours as 0xAARRGGBB."""

SIDE = 512
"""The most texels across a texture."""
PITCH = SIDE + 16
"""The length of the sheet's rows. At a power of two they would crowd the processor's cache."""
MIPS = 10
ROWS = 65_536
SLOTS = 4096
_LOW_BITS = np.uint32(0xFEFEFEFE)


class TextureAtlas:
    """A texture has a slot. Slot 0 stands for none. Memory is taken only as rows are filled."""

    def __init__(self) -> None:
        self.texels: Words = np.zeros(ROWS * PITCH, np.uint32)
        self.mips = np.ones((3, SLOTS * MIPS), np.int64)
        """The first texel, the width and the height of level `slot * MIPS + n`."""
        self.holes = np.zeros(SLOTS, np.bool_)
        """Which textures are transparent somewhere."""
        self.editions = np.zeros(SLOTS, np.int64)
        """Rises when a texture changes."""
        self._places: dict[int, range] = {}
        self._used = 0

    def new_slot(self) -> int:
        """0 once the sheet is full."""
        if len(self._places) + 1 == SLOTS or self._used + 2 > ROWS:
            return 0
        slot = len(self._places) + 1
        self._places[slot] = self._reserve(2)
        return slot

    def put(self, slot: int, pixels: Pixels, full: tuple[int, int]) -> Iterator[None]:
        """Works in steps. A coarse picture of a texture of the size `full` is enlarged smoothly."""
        most = SIDE if self._used < ROWS // 2 else 64
        width, height = (
            1 << (min(side, max(has, min(4 * has, 256)), most) - 1).bit_length()
            for side, has in zip(full, pixels.shape[1::-1], strict=True)
        )
        rows = 2 * height + MIPS
        if rows > len(self._places[slot]):
            if self._used + rows > ROWS:
                width, height, rows = 1, 1, 1
            else:
                self._places[slot] = self._reserve(rows)
        level = _resized(pixels, width, height)
        yield
        swapped = level.byteswap()  # from 0xAABBGGRR to 0xRRGGBBAA
        level = np.bitwise_or(swapped >> 8, swapped << 24)
        self.holes[slot] = level.min() < 1 << 31
        row, page = self._places[slot].start, self.texels.reshape(ROWS, PITCH)
        for index in range(slot * MIPS, (slot + 1) * MIPS):
            height, width = level.shape
            page[row : row + height, :width] = level
            self.mips[:, index] = row * PITCH, width, height
            row += height * (level.size > 1)
            level = _halved(level)
        self.editions[slot] += 1

    def _reserve(self, rows: int) -> range:
        self._used += rows
        return range(self._used - rows, self._used)


def widened(colours: Words, zoom: int) -> Words:
    """Each colour so many times."""
    if zoom != 2:
        return colours.repeat(zoom) if zoom > 1 else colours
    pairs = colours.astype(np.uint64)  # several times faster
    pairs *= 1 << 32 | 1
    return pairs.view(np.uint32)


def _resized(pixels: Pixels, width: int, height: int) -> Words:
    words = pixels.view(np.uint32)[..., 0]
    words = np.ascontiguousarray(
        words[:: len(words) // height or 1, :: words.shape[1] // width or 1]
    )
    if words.shape != (height, width):
        image = pygame.image.frombuffer(words.data, words.shape[::-1], "RGBA")
        data = pygame.transform.smoothscale(image, (width, height)).get_buffer().raw
        words = np.frombuffer(data, np.uint32).reshape(height, width)
    return words


def _halved(level: Words) -> Words:
    """Averages all four bytes of a word at once, rounding down one way and up the other."""
    if level.shape[0] > 1:
        a, b = level[::2], level[1::2]
        level = (a & b) + (((a ^ b) & _LOW_BITS) >> 1)
    if level.shape[1] > 1:
        a, b = level[:, ::2], level[:, 1::2]
        level = (a | b) - (((a ^ b) & _LOW_BITS) >> 1)
    return level
