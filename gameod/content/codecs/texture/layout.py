"""How a texture is divided into levels, passes and bands.

    base record    width (2 bytes) | height (2) | channels (1) | mean colour (4) | the first pass
    pass           level (1) | step (1) | filters (1) | a deflate stream of its bands

Level n is the image halved n times. A pass starts a record, and makes one whole picture.
"""

import struct

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from gameod.content.codecs.shapes import Pixels

MAX_SIDE = 16_384
MAX_TEXELS = 8192 * 8192
MAX_PASSES = 24
BAND_TEXELS = 2**15
"""About as many as one band holds, and as one record may yield: the bound on a record's work."""

HEADER = struct.Struct(">HHB4s")

Signed = NDArray[np.int16]


@frozen
class Pass:
    """One coding of a whole mipmap level at one precision, cut into bands of rows."""

    level: int
    step: int
    """What its colours count in; 0 for the lossless pass."""
    filters: int
    width: int
    height: int
    channels: int

    @property
    def header(self) -> bytes:
        return bytes([self.level, self.step, self.filters])

    @property
    def band_rows(self) -> int:
        return max(4, BAND_TEXELS // (4 * blocks(self.width)) // 4 * 4)

    def bands(self) -> list[slice]:
        tops = range(0, self.height, self.band_rows)
        return [slice(top, min(top + self.band_rows, self.height)) for top in tops]

    def bytes_of(self, rows: int) -> int:
        """How many bytes so many rows take, before deflate."""
        if self.step:
            return blocks(rows) * blocks(self.width) * (self.channels + 4)
        return rows * self.width * self.channels

    @property
    def most(self) -> int:
        """How many bytes a record may yield."""
        return self.bytes_of(self.band_rows)


def blocks(texels: int) -> int:
    return (texels + 3) // 4


def halved(side: int, level: int) -> int:
    return -(-side >> level)


def base_level(width: int, height: int) -> int:
    """The largest level with at most 16 blocks: 16 by 16 texels, for a square."""
    level = 0
    while blocks(halved(width, level)) * blocks(halved(height, level)) > 16:
        level += 1
    return level


def predicted(before: Pixels, rows: slice, width: int, doubled: bool) -> Signed:
    """Rows of the picture before, at twice its size if `doubled`. The first row is even."""
    if not doubled:
        return before[rows].astype(np.int16)
    around = np.arange(rows.start // 2 - 1, (rows.stop + 1) // 2 + 1)
    near = before.take(around, axis=0, mode="clip").astype(np.int16)
    near = np.concatenate([near[:, :1], near, near[:, -1:]], axis=1)
    # Bilinear. A texel's four channels move as one 64-bit word, which is several times quicker.
    middle = 3 * near[:, 1:-1]
    sides = [(middle + side).view(np.int64) for side in (near[:, :-2], near[:, 2:])]
    wide = np.stack(sides, axis=2).reshape(len(near), -1, 1).view(np.int16)[:, :width]
    middle = 3 * wide[1:-1] + 8
    tall = np.stack([middle + wide[:-2], middle + wide[2:]], axis=1).reshape(-1, width, 4)
    rounded: Signed = tall[: rows.stop - rows.start] >> 4
    return rounded
