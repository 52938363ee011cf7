"""The colour-distribution code: a colour for each block of 4 by 4 texels, and 2 bits a texel.

A texel picks from four colours: those of its own block and of the blocks to the left, above, and
above left. Its index is the parity of that block's row and column, so the blocks that share a
colour also share its index, and deflate can exploit that some indices are common. The colours are
corrections to a prediction. At the top and left edges, the block on the other side stands in for
the missing one; where there is none, its colour is zero.

    band    green of each block | red less green | blue less green | alpha, if any | indices
"""

import functools

import numpy as np
from numpy.typing import NDArray

from gameod.content.codecs.shapes import Pixels
from gameod.content.codecs.texture.layout import Pass, Signed, blocks

Floats = NDArray[np.float32]
Indices = NDArray[np.uint8]

_ROUNDS = 4
_INDEX_COST = np.array([0, 1, 1.7, 1.7], np.float32)[:, None, None]
"""How many more bits each index takes than the first, roughly."""
_SHIFTS = np.array([0, 2, 4, 6], np.uint8)
_UNPACKED = (np.arange(256, dtype=np.uint8)[:, None] >> _SHIFTS & 3).view(np.uint32)[:, 0]
_CLEAR = 4
"""Alpha this near to 0 or 255 is taken to be so, or solid parts would be faintly see-through."""


@functools.lru_cache(maxsize=32)
def _palettes(rows: int, columns: int, odd: int, top: bool) -> NDArray[np.intp]:
    """(4, blocks): where each block's colours are, in a grid with one more row and column."""
    grid = np.arange((rows + 1) * (columns + 1)).reshape(rows + 1, columns + 1)
    if columns > 1:
        grid[:, 0] = grid[:, 2]
    if top and rows > 1:
        grid[0] = grid[2]
    i, j = np.divmod(np.arange(rows * columns), columns)
    parities = ((0, 0), (0, 1), (1, 0), (1, 1))
    return np.stack([grid[i + (i + odd + a) % 2, j + (j + b) % 2] for a, b in parities])


class BlockCoder:
    """Applies one pass's bands, from the top down."""

    def __init__(self, layout: Pass) -> None:
        self.layout = layout
        self.above = np.zeros((blocks(layout.width) + 1, 4), np.int16)
        """The colours of the last row of blocks."""
        self.done = 0
        """Rows of blocks."""

    def palettes(self, rows: int) -> NDArray[np.intp]:
        return _palettes(rows, blocks(self.layout.width), self.done % 2, not self.done)

    def paint(self, band: bytes, prediction: Signed, picture: Pixels) -> None:
        height, width = picture.shape[:2]
        rows, columns, channels = blocks(height), blocks(width), self.layout.channels
        count = rows * columns
        planes = np.frombuffer(band, np.int8, channels * count).reshape(channels, rows, columns)
        grid = np.zeros((rows + 1, columns + 1, 4), np.int16)
        for channel, plane in enumerate((planes[1] + planes[0], planes[0], planes[2] + planes[0])):
            grid[1:, 1:, channel] = plane
        if channels == 4:
            grid[1:, 1:, 3] = planes[3]
        grid *= self.layout.step
        grid[0] = self.above
        palettes = grid.view(np.int64).ravel()[self.palettes(rows).T]
        self.above, self.done = grid[-1], self.done + rows

        packed = np.frombuffer(band, np.uint8, offset=channels * count)
        indices = _UNPACKED[packed].view(np.uint8).reshape(rows, 4, 4 * columns)
        first = np.arange(0, 4 * count, 4).repeat(4).reshape(rows, 1, 4 * columns)
        texels = palettes.ravel().take(first + indices).view(np.int16).reshape(4 * rows, -1, 4)
        picture[:] = (texels[:height, :width] + prediction).clip(0, 255)
        if channels == 4:
            alpha = picture[..., 3]
            alpha[alpha <= _CLEAR] = 0
            alpha[alpha >= 255 - _CLEAR] = 255
        else:
            picture[..., 3] = 255


def by_block(residual: Signed, channels: int) -> Floats:
    """(channels, 16 texels, blocks)"""
    height, width = residual.shape[:2]
    if height % 4 or width % 4:
        residual = np.pad(residual, ((0, -height % 4), (0, -width % 4), (0, 0)), "edge")
    split = residual.reshape(blocks(height), 4, blocks(width), 4, 4)[..., :channels]
    return split.transpose(4, 1, 3, 0, 2).astype(np.float32, order="C").reshape(channels, 16, -1)


def fit(residual: Signed, coder: BlockCoder, thrift: float, floor: float) -> list[bytes]:
    """The sections of the band that best makes up `residual`, by Lloyd's iteration.

    `thrift` is the squared error that half a bit is worth. With a `floor`, blocks with less squared
    error than that are left alone: one colour of each palette stays zero for them.
    """
    channels, step = coder.layout.channels, coder.layout.step
    rows, columns = blocks(residual.shape[0]), blocks(residual.shape[1])
    palettes = coder.palettes(rows)
    texels = by_block(residual, channels)
    free = np.ones((rows + 1, columns + 1), bool)
    free[0] = free[:, 0] = False
    chosen = np.arange(rows * columns)
    if floor:
        free[coder.done % 2 :: 2, ::2] = False
        chosen = np.flatnonzero(np.square(texels).sum((0, 1)) >= floor)
        texels, palettes = texels.take(chosen, axis=2), palettes.take(chosen, axis=1)

    indices, worst = _first_guess(texels)
    own = chosen + chosen // columns + columns + 2
    for left in reversed(range(_ROUNDS if len(chosen) > 64 else 2 * _ROUNDS)):
        means, users = _means(texels, indices, palettes, free.size)
        if left:  # a colour that no texel picked tries its block's worst texel
            idle = users[own] == 0
            means[:, own[idle]] = worst[:, idle]
        counts = np.rint(means / step).clip(-127, 127).reshape(channels, *free.shape) * free
        colours = (counts * step).astype(np.float32)
        colours[:, 0] = coder.above.T[:channels]
        near = colours.reshape(channels, -1).take(palettes, axis=1)
        indices, cost = _nearest(texels, near, thrift)
        if left > 1:
            worst = _furthest(texels, np.einsum("ctn,ctn->tn", texels, texels) + 2 * cost)

    everywhere = np.zeros((16, rows * columns), np.uint8)
    everywhere[:, chosen] = indices
    packed = (everywhere.reshape(4, 4, rows, columns) << _SHIFTS[:, None, None]).sum(1, np.uint8)
    red, green, blue, *alpha = counts[:, 1:, 1:].astype(np.int8)
    others = np.stack([red - green, blue - green, *alpha])
    return [green.tobytes(), others.tobytes(), packed.swapaxes(0, 1).tobytes()]


def _furthest(texels: Floats, distances: Floats) -> Floats:
    """(channels, blocks): one texel of each block."""
    return np.take_along_axis(texels, distances.argmax(0)[None, None], 1)[:, 0]


def _first_guess(texels: Floats) -> tuple[Indices, Floats]:
    """Splits each block in four along the line from its mean to its worst texel; and that texel."""
    mean = texels.mean(1)
    spread = texels - mean[:, None]
    line = _furthest(spread, np.einsum("ctn,ctn->tn", spread, spread))
    along = np.einsum("ctn,cn->tn", spread, np.where(line.sum(0) < 0, -line, line))
    far = np.abs(along) > 1.2 * np.abs(along).mean(0)
    return far * np.uint8(2) + (along < 0), mean + line


def _means(
    texels: Floats, indices: Indices, palettes: NDArray[np.intp], size: int
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """For each colour, the mean and the number of the texels that picked it."""
    picked = (indices == np.arange(4, dtype=np.uint8)[:, None, None]).astype(np.float32)
    where = palettes.ravel()
    sums = [np.bincount(where, s.ravel(), size) for s in np.einsum("ctn,ktn->ckn", texels, picked)]
    users = np.bincount(where, picked.sum(1).ravel(), size)
    return np.stack(sums) / np.maximum(users, 1), users


def _nearest(texels: Floats, colours: Floats, thrift: float) -> tuple[Indices, Floats]:
    """Each texel's best index, and half of what that adds to its squared error."""
    cost = np.square(colours).sum(0)[:, None] / 2 + thrift * _INDEX_COST
    a, b, c, d = cost - np.einsum("ctn,ckn->ktn", texels, colours)
    first, second = np.minimum(a, b), np.minimum(c, d)
    high = second < first
    return high * np.uint8(2) + (high & (d < c) | ~high & (b < a)), np.minimum(first, second)
