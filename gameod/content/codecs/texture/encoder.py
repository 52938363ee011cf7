"""Chooses a texture's passes, and writes them."""

import math
import zlib
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gameod.content.codecs import files
from gameod.content.codecs.shapes import Pixels
from gameod.content.codecs.texture import filters
from gameod.content.codecs.texture.distribution import BlockCoder, by_block, fit
from gameod.content.codecs.texture.layout import (
    HEADER,
    MAX_SIDE,
    MAX_TEXELS,
    Pass,
    base_level,
    predicted,
)
from gameod.content.codecs.unit import HASH_BYTES, MAX_RECORDS

MAX_BASE = 150
FLOOR_DB = 35.0
"""Every texture reaches this, whatever it costs."""
AIM_DB = 38.0
"""What it reaches where that fits in an eighth of its raw RGBA size."""

_STEP = 4
_THRIFT = 5.0
_MENDING_THRIFT = 10.0
_BLEMISH = 8.0
"""The RMS error of a block that is mended, however good the rest of the image."""
_MENDED = 0.65
"""About how much of a block's squared error one more pass takes away."""
_MAX_MENDINGS = 4
_SMALL = 2000
"""An image that takes so few bytes without loss is never worth spoiling."""


def encode_texture(pixels: Pixels, exact: bool = False) -> list[bytes]:
    """Bodies for `seal(Kind.TEXTURE, ...)`. Raises ValueError for an image past the limits.

    It ends without loss if `exact`, or if that is smaller, or under a bit a texel.
    """
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 4 or not pixels.size:
        raise ValueError("a texture is an array of uint8, of the shape (height, width, 4)")
    height, width = pixels.shape[:2]
    if max(width, height) > MAX_SIDE or width * height > MAX_TEXELS:
        raise ValueError(
            f"the image is {width} by {height} pixels, and the limit is {MAX_SIDE:,} a side and "
            f"{MAX_TEXELS:,} in all; scale it down"
        )
    source = _Source(np.ascontiguousarray(pixels))
    budget = max(width * height // 2, _SMALL) - HEADER.size - MAX_BASE - HASH_BYTES
    ending = source.lossless(math.inf if exact else max(width * height // 8, _SMALL))
    if ending is None:
        bodies, good = source.lossy(budget)
        ending = source.lossless(_cost(bodies) if good else math.inf)
    if ending is not None:
        room = _cost(ending) / 3
        if _cost(ending) <= budget:
            room = min(room, budget - _cost(ending))
        fits_base = len(ending) == 1 and HEADER.size + len(ending[0]) <= MAX_BASE
        bodies = ending if fits_base else source.previews(room) + ending
    return [HEADER.pack(width, height, source.channels, source.mean) + bodies[0], *bodies[1:]]


def _cost(bodies: list[bytes]) -> int:
    return sum(len(body) + HASH_BYTES for body in bodies)


def _halve(pixels: Pixels) -> Pixels:
    """Weighted by alpha, so that the colours hidden behind a sprite do not bleed into its edge."""
    height, width = pixels.shape[:2]
    halved = np.empty(((height + 1) // 2, (width + 1) // 2, 4), np.uint8)
    for top in range(0, height, 64):
        strip = pixels[top : top + 64]
        strip = np.pad(strip, ((0, len(strip) % 2), (0, width % 2), (0, 0)), "edge")
        planes = strip.transpose(2, 0, 1).astype(np.float32, order="C")
        planes[3] += 1
        planes[:3] *= planes[3]
        planes = planes[:, ::2] + planes[:, 1::2]
        planes = planes[..., ::2] + planes[..., 1::2]
        planes[:3] /= planes[3]
        planes[3] = planes[3] / 4 - 1
        halved[top // 2 : top // 2 + 32] = np.rint(planes).transpose(1, 2, 0)
    return halved


class _Source:
    """An image at all its levels, and the passes that can be made of it."""

    def __init__(self, pixels: Pixels) -> None:
        height, width = pixels.shape[:2]
        self.channels = 3 if pixels[..., 3].min() == 255 else 4
        self._levels = [pixels]
        for _ in range(base_level(width, height)):
            self._levels.append(_halve(self._levels[-1]))
        self.mean = np.rint(self._levels[-1].mean((0, 1))).astype(np.uint8).tobytes()
        self._record = 1400 if width * height <= 2**20 else 4000

    def lossless(self, limit: float) -> list[bytes] | None:
        """The last pass, unless it would take more bytes than `limit`."""
        pixels = self._levels[0]
        layout = self._layout(0, 0, min(range(filters.ALL + 1), key=self._sample_size))
        deflate, stream = zlib.compressobj(7, wbits=files.BARE), bytearray()
        for rows in layout.bands():
            stream += deflate.compress(
                filters.filtered(pixels, rows, self.channels, layout.filters)
            )
            if len(stream) > limit:
                return None
        bodies = self._cut(layout, bytes(stream) + deflate.flush())
        return bodies if _cost(bodies) <= limit else None

    def previews(self, room: float) -> list[bytes]:
        """The base, and the levels after it that fit in `room`, short of the full size."""
        passes = self._rising(min(1, len(self._levels) - 1))
        bodies, _ = next(passes)
        for more, _ in passes:
            if (room := room - _cost(more)) < 0:
                break
            bodies += more
        return bodies

    def lossy(self, budget: int) -> tuple[list[bytes], bool]:
        """Every level, then passes that mend the worst blocks; and whether it is good enough."""
        passes = self._rising(0)
        bodies, picture = next(passes)
        for more, better in passes:
            bodies, picture = bodies + more, better
        errors = self._errors(picture)
        blemished = min(self._floor(errors, AIM_DB), 16 * self.channels * _BLEMISH**2)
        for floor in (blemished, self._floor(errors, (AIM_DB + FLOOR_DB) / 2)):
            if errors[0] >= floor and _cost(bodies) < budget:
                more, better = self._distribute(0, picture, floor)
                if _cost(bodies + more) <= budget:
                    bodies, picture, errors = bodies + more, better, self._errors(better)
                    break
        for _ in range(_MAX_MENDINGS):
            if self._floor(errors, FLOOR_DB) < math.inf:
                more, picture = self._reach_floor(picture, errors)
                bodies, errors = bodies + more, self._errors(picture)
        return bodies, self._floor(errors, FLOOR_DB) == math.inf

    def _reach_floor(
        self, picture: Pixels, errors: NDArray[np.float64]
    ) -> tuple[list[bytes], Pixels]:
        """A pass that mends no more than it must, since bytes are short. A trial shows how much."""
        floor = self._floor(errors, FLOOR_DB)
        trial = self._errors(self._distribute(0, picture, floor)[1])
        mended = (errors.sum() - trial.sum()) / errors[errors >= floor].sum()
        return self._distribute(0, picture, self._floor(errors, FLOOR_DB + 0.2, mended))

    def _layout(self, level: int, step: int, chosen: int = 0) -> Pass:
        height, width = self._levels[level].shape[:2]
        return Pass(level, step, chosen, width, height, self.channels)

    def _cut(self, layout: Pass, stream: bytes) -> list[bytes]:
        even = math.ceil(len(stream) / math.ceil(len(stream) / self._record))
        first, *rest = files.cut(
            stream, max(even, 1000, 2 * len(stream) // MAX_RECORDS), layout.most + 1
        )
        return [layout.header + first, *rest]

    def _sample_size(self, chosen: int) -> int:
        pixels = self._levels[0]
        tops = range(0, len(pixels), max(64, len(pixels) // 6))
        strips = (filters.filtered(pixels, slice(t, t + 4), self.channels, chosen) for t in tops)
        return len(zlib.compress(b"".join(strips), 4))

    def _rising(self, last: int) -> Iterator[tuple[list[bytes], Pixels]]:
        picture = np.empty_like(self._levels[-1])
        picture[:] = np.frombuffer(self.mean, np.uint8)
        for level in range(len(self._levels) - 1, last - 1, -1):
            bodies, picture = self._distribute(level, picture)
            yield bodies, picture

    def _distribute(
        self, level: int, before: Pixels, floor: float = 0
    ) -> tuple[list[bytes], Pixels]:
        """A pass, and the picture that a decoder will make of it."""
        layout, wanted = self._layout(level, _STEP), self._levels[level]
        coder, picture, stream = BlockCoder(layout), np.empty_like(wanted), []
        deflate = zlib.compressobj(wbits=files.BARE, strategy=zlib.Z_RLE)
        for rows in layout.bands():
            prediction = predicted(before, rows, layout.width, before.shape != wanted.shape)
            thrift = _MENDING_THRIFT if floor else _THRIFT
            sections = fit(wanted[rows] - prediction, coder, thrift, floor)
            coder.paint(b"".join(sections), prediction, picture[rows])
            for section in sections:
                stream.append(deflate.compress(section))
                if len(section) >= 256:  # enough to pay for a Huffman table of its own
                    stream.append(deflate.flush(zlib.Z_BLOCK))
        return self._cut(layout, b"".join(stream) + deflate.flush()), picture

    def _errors(self, picture: Pixels) -> NDArray[np.float64]:
        """Each block's squared error, the worst first."""
        errors = []
        for rows in self._layout(0, _STEP).bands():
            residual = np.subtract(self._levels[0][rows], picture[rows], dtype=np.int16)
            errors.append(np.square(by_block(residual, self.channels)).sum((0, 1)))
        return np.sort(np.concatenate(errors))[::-1].astype(np.float64)

    def _floor(
        self, errors: NDArray[np.float64], decibels: float, mended: float = _MENDED
    ) -> float:
        """The least error of the blocks to mend, for the image to reach this quality."""
        texels = self._levels[0].size // 4
        excess = errors.sum() - texels * self.channels * 255**2 / 10 ** (decibels / 10)
        if excess <= 0:
            return math.inf
        last = min(int(np.searchsorted(errors.cumsum() * mended, excess)), len(errors) - 1)
        return max(float(errors[last]), 1.0)
