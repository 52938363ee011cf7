"""Fills triangles into a depth buffer, all at once.

A cell of the buffer is one integer: nearness (32 bits) | mark (8) | red, green, blue (24). Keeping
the greatest is then both the depth test and the painting.
"""

from itertools import pairwise

import numpy as np
import pygame
from numpy.typing import NDArray

from gameod.ui.render.camera import NEAR, Floats, Indices
from gameod.ui.render.software.faces import Faces
from gameod.ui.render.software.scanlines import Rows, Scan, Spans
from gameod.ui.render.software.texture_atlas import MIPS, PITCH, TextureAtlas, Words

Cells = NDArray[np.int64]

NEARNESS = NEAR * 2**30
"""Of something at a depth of one metre. It falls with the inverse of the depth."""
RUN = 32
"""Pixels along which a texture is stretched evenly, between two exact points."""
BATCH = 12_000
"""Pixels worked on together, so that they stay in the processor's cache."""

_COUNT = np.arange(BATCH + 2**14)
_COUNT32 = _COUNT.astype(np.uint32)


class Raster:
    """Paints the `rows` of a picture into `cells`."""

    def __init__(self, cells: Cells, rows: Rows, atlas: TextureAtlas) -> None:
        self._cells, self._rows, self._atlas = cells, rows, atlas

    def fill(self, faces: Faces, scan: Scan, marks: Words) -> None:
        plain, nearness = (faces.slot == 0).take(scan.spans.face), scan.edges.sum(1)
        if len(chosen := plain.nonzero()[0]):
            self._flat(scan.spans.only(chosen), nearness, _words(faces.light + faces.haze) | marks)
        if len(chosen := (~plain).nonzero()[0]):
            self._textured(_runs(scan.spans, chosen), faces, scan, nearness, marks)

    def _flat(self, spans: Spans, nearness: Floats, colours: Words) -> None:
        batches = _Batches(spans.length)
        key, step, cell = self._lines(spans, _ends(nearness, spans), batches)
        key += colours.take(spans.face)
        for part, lengths, count in batches.each:
            self._keep(cell[part], lengths, _ramp(key[part], step[part], lengths, count))

    def _textured(
        self, spans: Spans, faces: Faces, scan: Scan, nearness: Floats, marks: Words
    ) -> None:
        atlas, face, batches = self._atlas, spans.face, _Batches(spans.length)
        ends = np.maximum(_ends(nearness, spans), 1e-9)
        key, step, cell = self._lines(spans, ends, batches)
        (du, dv), top = faces.uv[:, 1:] - faces.uv[:, :1], faces.slot * MIPS
        density = np.abs((du[0] * dv[1] - du[1] * dv[0]) / scan.volume)
        density *= atlas.mips[1].take(top) * atlas.mips[2].take(top)
        level = (np.log2(density + 1e-30) / 2 + 2.1).take(face) - 1.5 * np.log2(ends[0] + ends[1])
        level += 0.5 * (spans.row < self._rows.coarse)
        mips = atlas.mips.take(top.take(face) + _bounded(level, 0, MIPS - 1).astype(np.intp), 1)
        # One word holds both coordinates, each as 9 bits of texels and 7 of a fraction.
        uv = _ends((scan.edges[:, None] * (128 * faces.uv)).sum(2), spans)
        uv /= ends[:, None]
        uv *= mips[1:]
        uv[1] -= uv[0]
        uv[1] *= batches.shares
        np.rint(uv[1], out=uv[1])
        whole = _bounded(uv, -1e15, 1e15).astype(np.int64)
        table = np.empty((6, len(face)), np.uint32)
        table[:2] = (whole[:, 0] << 16) + whole[:, 1]
        table[0] -= table[1] * batches.offsets.astype(np.uint32)
        table[2], table[3] = (mips[1] - 1) << 23 | (mips[2] - 1) << 7, mips[0]
        table[4], table[5] = _words(faces.light).take(face), _words(faces.haze).take(face)
        key += marks.take(face)
        holes = atlas.holes[faces.slot].any()
        for part, lengths, count in batches.each:
            texel, along, masks, starts, lights, hazes = table[:, part].repeat(lengths, 1)
            along *= _COUNT32[:count]
            texel += along
            texel &= masks
            starts += np.right_shift(texel, 23, out=along)
            texel &= 0xFFFF
            texel >>= 7
            texel *= PITCH
            starts += texel
            colours = atlas.texels.take(starts, mode="clip")
            keys = _ramp(key[part], step[part], lengths, count)
            if holes:
                keys *= colours >> 31
            _blend(colours, lights, pygame.BLEND_RGB_MULT)
            _blend(colours, hazes, pygame.BLEND_RGB_ADD)
            colours &= 0xFFFFFF
            keys += colours
            self._keep(cell[part], lengths, keys)

    def _lines(self, spans: Spans, ends: Floats, batches: "_Batches") -> tuple[Cells, ...]:
        """Each span's key, step and cell, counted from the start of its batch."""
        first, last = _bounded(ends * NEARNESS, 64, 2**30)
        last -= first
        last *= batches.shares
        step = last.astype(np.int64)
        key = first.astype(np.int64) - step * batches.offsets
        cell = self._rows.origins.take(spans.row) + spans.column - batches.offsets
        return key << 32, step << 32, cell

    def _keep(self, starts: Indices, lengths: Indices, keys: Cells) -> None:
        cells = starts.repeat(lengths)
        cells += _COUNT[: len(cells)]
        np.maximum.at(self._cells, cells, keys)


class _Batches:
    """Groups spans of pixels into batches of about `BATCH`, which bounds the arrays' size."""

    def __init__(self, lengths: Indices) -> None:
        ends = lengths.cumsum()
        self.offsets = ends - lengths
        """Where each span begins within its batch."""
        self.shares = 1 / np.maximum(lengths - 1, 1)
        """How much of each span a step is."""
        self.each: list[tuple[slice, Indices, int]] = []
        """Its spans, their lengths and its pixels."""
        cuts = ends.searchsorted(np.arange(BATCH, ends[-1], BATCH)).tolist()
        for a, b in pairwise([0, *cuts, len(lengths)]):
            if a < b:
                before = int(self.offsets[a])
                self.offsets[a:b] -= before
                self.each.append((slice(a, b), lengths[a:b], int(ends[b - 1]) - before))


def _runs(spans: Spans, chosen: Indices) -> Spans:
    counts = (spans.length.take(chosen) + (RUN - 1)) // RUN
    span = chosen.repeat(counts)
    skip = RUN * (np.arange(len(span)) - (counts.cumsum() - counts).repeat(counts))
    face, row, column, length = spans.only(span)
    return Spans(face, row, column + skip, np.minimum(length - skip, RUN))


def _ends(planes: Floats, spans: Spans) -> Floats:
    """Linear functions of each face, at the first and at the last pixel of each span."""
    parts = planes.take(spans.face, -1)
    across, first, last = parts
    first *= spans.row
    first += last
    first += across * spans.column
    np.multiply(across, spans.length - 1, out=last)
    last += first
    return parts[1:]


def _ramp(starts: Cells, steps: Cells, lengths: Indices, count: int) -> Cells:
    values = steps.repeat(lengths)
    values *= _COUNT[:count]
    values += starts.repeat(lengths)
    return values


def _bounded(values: Floats, least: float, most: float) -> Floats:
    """In place."""
    np.maximum(values, least, out=values)
    return np.minimum(values, most, out=values)


def _words(colours: Floats) -> Words:
    red, green, blue = np.minimum(colours, 255).astype(np.uint32)
    words: Words = red << 16 | green << 8 | blue
    return words


def _blend(colours: Words, others: Words, how: int) -> None:
    """SDL does this several times faster than numpy."""
    a, b = (pygame.image.frombuffer(w.data, (len(w), 1), "BGRA") for w in (colours, others))
    a.blit(b, (0, 0), special_flags=how)
