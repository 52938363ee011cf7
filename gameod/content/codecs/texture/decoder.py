"""Rebuilds a texture from any prefix of its records."""

import numpy as np

from gameod.content.codecs.files import Inflater
from gameod.content.codecs.shapes import Pixels
from gameod.content.codecs.texture import filters
from gameod.content.codecs.texture.distribution import BlockCoder
from gameod.content.codecs.texture.layout import (
    HEADER,
    MAX_PASSES,
    MAX_SIDE,
    MAX_TEXELS,
    Pass,
    base_level,
    halved,
    predicted,
)
from gameod.net.message import Malformed


class _Unfinished:
    """A pass that is arriving, and the top rows of its picture."""

    def __init__(self, layout: Pass, before: Pixels, doubled: bool) -> None:
        self.layout, self._before, self._doubled = layout, before, doubled
        self.picture: Pixels = np.empty((layout.height, layout.width, 4), np.uint8)
        self.rows = 0
        self.inflater = Inflater(layout.bytes_of(layout.height), layout.most)
        self._coder = BlockCoder(layout)
        self._waiting = b""

    def add(self, piece: bytes) -> None:
        layout = self.layout
        self._waiting += self.inflater.add(piece)
        while self.rows < layout.height:
            rows = slice(self.rows, min(self.rows + layout.band_rows, layout.height))
            size = layout.bytes_of(rows.stop - rows.start)
            if len(self._waiting) < size:
                return
            band, self._waiting = self._waiting[:size], self._waiting[size:]
            if layout.step:
                prediction = predicted(self._before, rows, layout.width, self._doubled)
                self._coder.paint(band, prediction, self.picture[rows])
            else:
                filters.restore(band, self.picture, rows, layout.channels, layout.filters)
            self.rows = rows.stop


class TextureDecoder:
    """Raises only Malformed, after which it still has its last picture."""

    def __init__(self, base: bytes) -> None:
        if len(base) < HEADER.size:
            raise Malformed("a texture's base is cut short")
        width, height, self._channels, mean = HEADER.unpack_from(base)
        if not (0 < width * height <= MAX_TEXELS and max(width, height) <= MAX_SIDE):
            raise Malformed(f"a texture of {width} by {height} texels is past the limits")
        if self._channels not in (3, 4):
            raise Malformed("a texture has 3 or 4 channels")
        self.size: tuple[int, int] = width, height
        """The source's width and height."""
        self._level = base_level(width, height)
        shape = halved(height, self._level), halved(width, self._level), 1
        self._picture: Pixels = np.tile(np.frombuffer(mean, np.uint8), shape)
        self._passes = 0
        self._unfinished: _Unfinished | None = None
        self.refine(base[HEADER.size :])

    def refine(self, body: bytes) -> None:
        if not self._unfinished:
            self._unfinished, body = self._begin(body[:3]), body[3:]
        self._unfinished.add(body)
        if self._unfinished.inflater.finished:
            self._picture, self._level = self._unfinished.picture, self._unfinished.layout.level
            self._picture.flags.writeable = False
            self._unfinished = None

    def pixels(self) -> Pixels:
        """The last whole picture: read-only, and the same array until there is a better one."""
        return self._picture

    def enlarged(self) -> Pixels:
        """At the source's size, with what has come of the next picture. Too slow for a frame."""
        picture, unfinished = self._picture, self._unfinished
        for level in range(self._level, -1, -1):
            if level < self._level:
                layout, before = self._layout(level, 0, 0), picture
                picture = np.empty((layout.height, layout.width, 4), np.uint8)
                for rows in layout.bands():
                    picture[rows] = predicted(before, rows, layout.width, doubled=True)
            if unfinished and unfinished.layout.level == level:
                done = unfinished.rows
                picture = np.concatenate([unfinished.picture[:done], picture[done:]])
        return picture

    def _layout(self, level: int, step: int, chosen: int) -> Pass:
        width, height = (halved(side, level) for side in self.size)
        return Pass(level, step, chosen, width, height, self._channels)

    def _begin(self, header: bytes) -> _Unfinished:
        if len(header) < 3 or self._passes == MAX_PASSES:
            raise Malformed("a texture has a record too many, or one cut short")
        level, step, chosen = header
        follows = self._level - level in (0, 1) if step else level == 0
        if not follows or chosen > filters.ALL:
            raise Malformed("a texture's pass does not follow from the one before")
        self._passes += 1
        return _Unfinished(self._layout(level, step, chosen), self._picture, level < self._level)
