"""Fills triangles into a depth buffer, all at once.

A cell of the buffer is one integer: nearness (32 bits) | mark (8) | red, green, blue (24). Keeping
the greatest is then both the depth test and the painting.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pygame
from numpy.typing import NDArray

from gameod.ui.camera import NEAR, Floats, Indices
from gameod.ui.world.faces import Faces
from gameod.ui.world.scan import Rows, Scan, Spans
from gameod.ui.world.sheet import MIPS, PITCH, Sheet, Words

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
    """Paints some rows of a picture, from the column `left` on, into `cells`."""

    def __init__(self, cells: Cells, left: int, rows: Rows, sheet: Sheet) -> None:
        self._cells, self._starts = cells.reshape(-1), rows.before * cells.shape[1] - left
        self._sheet, self._coarse = sheet, rows.coarse

    def fill(self, faces: Faces, scan: Scan, marks: Words) -> None:
        plain, nearness = faces.slot[scan.spans.face] == 0, scan.edges.sum(1)
        colours = _words(faces.light + faces.haze) | marks
        self._flat(scan.spans.only(np.flatnonzero(plain)), nearness, colours)
        if not plain.all():
            runs = _runs(scan.spans.only(np.flatnonzero(~plain)))
            self._textured(runs, faces, scan.edges, nearness, scan.volume, marks)

    def _flat(self, spans: Spans, nearness: Floats, colours: Words) -> None:
        first, last = _ends(nearness, spans)
        key, step, cell, batches = self._lines(spans, first, last)
        key += colours[spans.face]
        for part, lengths, count in batches:
            keys = _ramp(key[part], step[part], lengths, _COUNT[:count])
            np.maximum.at(self._cells, cell[part].repeat(lengths) + _COUNT[:count], keys)

    def _textured(
        self,
        spans: Spans,
        faces: Faces,
        edges: Floats,
        nearness: Floats,
        volume: Floats,
        marks: Words,
    ) -> None:
        sheet, face = self._sheet, spans.face
        first, last = (np.maximum(end, 1e-9) for end in _ends(nearness, spans))
        key, step, cell, batches = self._lines(spans, first, last)
        (du, dv), top = faces.uv[:, 1:] - faces.uv[:, :1], faces.slot * MIPS
        density = np.abs((du[0] * dv[1] - du[1] * dv[0]) / volume) * sheet.mips[1:, top].prod(0)
        level = np.log2(density + 1e-30)[face] / 2 - 1.5 * np.log2((first + last) / 2) + 0.6
        level += 0.5 * (spans.y < self._coarse)
        start, wide, tall = sheet.mips.take(top[face] + level.clip(0, MIPS - 1).astype(np.intp), 1)
        # One word holds both coordinates, each as 9 bits of texels and 7 of a fraction.
        at = stride = np.zeros(len(face), np.int64)
        for axis, side in enumerate((wide, tall)):
            a, b = _ends((edges * faces.uv[axis]).sum(1), spans)
            a, b = a / first * 128 * side, b / last * 128 * side
            slope = np.rint((b - a) / np.maximum(spans.length - 1, 1))
            at, stride = ((at << 16) + _whole(a), (stride << 16) + _whole(slope))
        at -= stride * _offsets(spans.length, batches)
        mask = (wide - 1) << 23 | (tall - 1) << 7
        light, haze = _words(faces.light) | 0xFF000000, _words(faces.haze)
        table = np.array([at, stride, mask, start, light[face], haze[face]]).astype(np.uint32)
        key += marks[face]
        holes = sheet.holes[faces.slot].any()
        for part, lengths, count in batches:
            texel, along, masks, starts, lights, hazes = table[:, part].repeat(lengths, 1)
            texel += along * _COUNT32[:count]
            texel &= masks
            starts += texel >> 23
            texel &= 0xFFFF
            texel >>= 7
            texel *= PITCH
            starts += texel
            colours = sheet.texels.take(starts, mode="clip")
            keys = _ramp(key[part], step[part], lengths, _COUNT[:count])
            if holes:
                keys *= colours >> 31
            _blend(colours, lights, pygame.BLEND_RGB_MULT)
            _blend(colours, hazes, pygame.BLEND_RGB_ADD)
            keys += colours & 0xFFFFFF
            np.maximum.at(self._cells, cell[part].repeat(lengths) + _COUNT[:count], keys)

    def _lines(
        self, spans: Spans, first: Floats, last: Floats
    ) -> tuple[Cells, Cells, Indices, list[tuple[slice, Indices, int]]]:
        """Each span's key, step and cell, counted from the start of its batch; and the batches."""
        first, last = ((end * NEARNESS).clip(64, 2**30) for end in (first, last))
        step = ((last - first) / np.maximum(spans.length - 1, 1)).astype(np.int64) << 32
        batches = list(_batches(spans.length))
        offsets = _offsets(spans.length, batches)
        cell = self._starts.take(spans.y.astype(np.intp)) + spans.x.astype(np.intp)
        key = (first.astype(np.int64) << 32) - step * offsets
        return key, step, cell - offsets, batches


def _runs(spans: Spans) -> Spans:
    counts = (spans.length + RUN - 1) // RUN
    span = np.repeat(np.arange(len(counts)), counts)
    skip = RUN * (np.arange(len(span)) - (counts.cumsum() - counts)[span])
    length = np.minimum(spans.length[span] - skip, RUN)
    return Spans(spans.face[span], spans.y[span], spans.x[span] + skip, length)


def _ends(planes: Floats, spans: Spans) -> tuple[Floats, Floats]:
    """A linear function of each face, at the first and the last pixel of each span."""
    a, b, c = planes.take(spans.face, 1)
    first = a * spans.x + b * spans.y + c
    return first, first + a * (spans.length - 1)


def _batches(lengths: Indices) -> Iterator[tuple[slice, Indices, int]]:
    ends = lengths.cumsum()
    cuts = ends.searchsorted(np.arange(BATCH, lengths.sum(), BATCH)).tolist()
    for a, b in pairwise([0, *cuts, len(lengths)]):
        if a < b:
            yield slice(a, b), lengths[a:b], int(ends[b - 1] - ends[a] + lengths[a])


def _offsets(lengths: Indices, batches: list[tuple[slice, Indices, int]]) -> Indices:
    """Where each span begins within its batch."""
    offsets = lengths.cumsum() - lengths
    for part, _, _ in batches:
        offsets[part] -= offsets[part.start]
    return offsets


def _ramp(starts: Cells, steps: Cells, lengths: Indices, count: Indices) -> Cells:
    values = steps.repeat(lengths)
    values *= count
    values += starts.repeat(lengths)
    return values


def _whole(values: Floats) -> Cells:
    return values.clip(-1e15, 1e15).astype(np.int64)


def _words(colours: Floats) -> Words:
    red, green, blue = np.minimum(colours, 255).astype(np.uint32)
    words: Words = red << 16 | green << 8 | blue
    return words


def _blend(colours: Words, others: Words, how: int) -> None:
    """SDL does this several times faster than numpy."""
    a, b = (pygame.image.frombuffer(w.data, (len(w), 1), "BGRA") for w in (colours, others))
    a.blit(b, (0, 0), special_flags=how)
