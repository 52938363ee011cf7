"""A mesh at one level of detail, and the two kinds of step that refine it.

The encoder grows a level just as the decoder will, so each `write` here has its `read` beside it.
All arithmetic is on whole numbers: every machine must make the same guesses.
"""

import enum

import numpy as np

from gameod.content.codecs.mesh.arrays import (
    Flags,
    GrowingArray,
    Ints,
    bit_length,
    corners_of,
    cross,
    leads,
)
from gameod.content.codecs.mesh.coordinates import Coordinates, Hints
from gameod.content.codecs.mesh.entropy import EntropyReader, EntropyWriter, Odds
from gameod.content.codecs.mesh.fans import Cuts, Fans
from gameod.content.codecs.mesh.grid import Quantiser
from gameod.content.codecs.mesh.paint import Paint
from gameod.content.codecs.mesh.ring import Ring, likeliest_starts
from gameod.content.codecs.mesh.steps import Steps
from gameod.net.message import Malformed

MAX_TRIANGLES = 1_000_000
MAX_VERTICES = 3 * MAX_TRIANGLES + 1
"""Points, and also wedges, counting those that have fallen out of use."""
MAX_PAINT = 16 * MAX_VERTICES
"""Numbers, of all wedges. Only morph targets can reach it."""
MAX_STEPS = 8
"""In one record."""
MAX_COUNT = 512
"""Splits and loose faces in one record."""
STEP_BITS, COUNT_BITS = 2, 9
_LAST_START = 12
"""This symbol is followed by the run's start in plain bits."""


class Refinement(enum.IntEnum):
    """What the next step of a record does to the mesh."""

    END = 0
    SPLITS = 1
    FACES = 2


class Level:
    def __init__(self, grid: Quantiser) -> None:
        self.places = GrowingArray(3)
        """Of each point."""
        self.point = GrowingArray()
        """Of each corner."""
        self.paint = Paint(grid.paint_tops) if len(grid.paint_tops) else None
        self.normals = GrowingArray(3)
        """Of each point: the sum of its faces', by their areas."""
        self._version, self._tops = grid.version, grid.tops
        self._starts = Odds(8, [24, 12, 6, 4, 3, 2, 2] + [1] * (_LAST_START - 6))
        self._gaps = Odds(1, [8] * 5 + [1] * 19)
        self._lengths = Odds(8, [2, 6, 8, 8, 6, 4, 2, 1] + [1] * 57)
        self._fills = Odds(4, [1, 2, 2, 8, 1, 1, 1, 1])
        self._names = Odds(3, [8] * 6 + [1] * 19)
        self._children = Coordinates(6, grid.tops)
        self._strides = Coordinates(1, 2 * grid.tops)

    def too_large(self) -> bool:
        vertices = max(len(self.places.all), len(self.paint.owner.all) if self.paint else 0)
        if self.paint and self.paint.values.all.size > MAX_PAINT:
            return True
        return len(self.point.all) > 3 * MAX_TRIANGLES or vertices > MAX_VERTICES

    def fans(self, parents: Ints) -> Fans:
        return Fans(self.point.all, parents, len(self.places.all))

    def write_splits(self, writer: EntropyWriter, fans: Fans, cuts: Cuts, places: Ints) -> None:
        gaps = fans.parents.copy()
        gaps[1:] -= fans.parents[:-1] + 1
        writer.counts(self._gaps, np.zeros_like(gaps), gaps)
        writer.symbols(self._lengths, _size_class(fans), cuts.length)
        self._write_starts(writer, fans, cuts)
        tangled = fans.sums((cuts.moves != fans.run(cuts.start, cuts.length)).astype(np.int64)) > 0
        shapes = cuts.fills[:, 0] + 2 * cuts.fills[:, 1] + 4 * tangled
        writer.symbols(self._fills, _closed(fans, cuts.start, cuts.length), shapes)
        writer.bits(tangled[fans.fan].astype(np.int64), cuts.moves.astype(np.int64))

        ring = self._ring(fans, cuts)
        across = places[ring.row, ring.across]
        self._children.write(writer, ring.across_hints(), across.ravel())
        self._children.write(writer, ring.height_hints(across), places[ring.row, ring.up].ravel())
        self.places.add(places)

    def read_splits(self, reader: EntropyReader, count: int) -> Steps[tuple[Fans, Cuts]]:
        gaps = yield from reader.counts(self._gaps, np.zeros(count, np.int64))
        parents = (gaps + 1).cumsum() - 1
        if parents[-1] >= len(self.places.all):
            raise Malformed("a mesh splits a point that it does not have")
        fans = self.fans(parents)
        yield
        length = yield from reader.symbols(self._lengths, _size_class(fans))
        start = yield from self._read_starts(reader, fans, length)
        shapes = yield from reader.symbols(self._fills, _closed(fans, start, length))
        tangled = (shapes >> 2)[fans.fan]
        moves = np.where(tangled, reader.bits(tangled) > 0, fans.run(start, length))
        cuts = Cuts(start, length, moves, shapes[:, None] & np.array([1, 2]) > 0)

        ring = self._ring(fans, cuts)
        yield
        places = np.empty((count, 3), np.int64)
        across = (yield from self._children.read(reader, ring.across_hints())).reshape(-1, 2)
        heights = yield from self._children.read(reader, ring.height_hints(across))
        places[ring.row, ring.across] = across
        places[ring.row, ring.up] = heights[:, None]
        self.places.add(places)
        return fans, cuts

    def _write_starts(self, writer: EntropyWriter, fans: Fans, cuts: Cuts) -> None:
        likeliest = likeliest_starts(self.places.all, fans, cuts.length)
        place = np.minimum(fans.rank[likeliest == cuts.start[fans.fan]], _LAST_START)
        writer.symbols(self._starts, _size_class(fans), place)
        writer.bits(bit_length(fans.size - 1) * (place == _LAST_START), cuts.start)

    def _read_starts(self, reader: EntropyReader, fans: Fans, length: Ints) -> Steps[Ints]:
        if self._version == 1:
            return reader.bits(bit_length(fans.size - 1))
        place = yield from reader.symbols(self._starts, _size_class(fans))
        plain = reader.bits(bit_length(fans.size - 1) * (place == _LAST_START))
        likeliest = likeliest_starts(self.places.all, fans, length)
        return np.where(place == _LAST_START, plain, likeliest[fans.seat(place)])

    def _ring(self, fans: Fans, cuts: Cuts) -> Ring:
        return Ring(self.places.all, fans, cuts, None if self._version == 1 else self.normals.all)

    def children(self, fans: Fans) -> Ints:
        """The points that the splits just written or read have added."""
        return np.arange(len(self.places.all) - len(fans.parents), len(self.places.all))

    def open(self, fans: Fans, cuts: Cuts) -> None:
        """Ends a step of splits: moves the corners, and adds the faces."""
        children = self.children(fans)
        moved = fans.corner[cuts.moves]
        touched = np.sort(moved // 3)
        reshaped = corners_of(touched[leads(touched)])
        before = self.point.all[reshaped]
        self.point.all[moved] = children[fans.fan[cuts.moves]]
        a, b = fans.a[fans.seat(cuts.start)], fans.b[fans.seat(cuts.start + cuts.length - 1)]
        faces = np.array([[children, fans.parents, a], [children, b, fans.parents]])
        new = faces.transpose(2, 0, 1)[cuts.fills].ravel()
        self.point.add(new)
        self._count_normals(gone=before, come=np.concatenate([self.point.all[reshaped], new]))

    def add_faces(self, point: Ints) -> None:
        """Ends a step of faces. `point` is that of each new corner."""
        self.point.add(point)
        self._count_normals(gone=point[:0], come=point)

    def _count_normals(self, gone: Ints, come: Ints) -> None:
        """Each has the points of some faces' corners."""
        if self._version == 1:
            return
        self.normals.add(np.zeros((len(self.places.all) - len(self.normals.all), 3), np.int64))
        point = np.concatenate([gone, come])
        a, b, c = self.places.all.take(point.reshape(-1, 3).T, 0)
        normals = cross(b - a, c - a)
        normals[: len(gone) // 3] *= -1
        for axis in range(3):
            np.add.at(self.normals.all[:, axis], point, normals[:, axis].repeat(3))

    def write_faces(self, writer: EntropyWriter, point: Ints, places: Ints) -> None:
        """New points are numbered in the order of their first use, and lie at `places`."""
        known = np.maximum.accumulate(np.concatenate([[len(self.places.all)], point[:-1] + 1]))
        writer.counts(self._names, np.arange(len(point)) % 3, known - point)
        strides = np.diff(places, axis=0, prepend=self._tops[None] // 2) + self._tops
        self._strides.write(writer, self._stride_hints(len(places)), strides.T.ravel())
        self.places.add(places)

    def read_faces(self, reader: EntropyReader, count: int) -> Steps[Ints]:
        back = yield from reader.counts(self._names, np.arange(3 * count) % 3)
        new = back == 0
        point: Ints = len(self.places.all) + new.cumsum() - new - back
        strides = yield from self._strides.read(reader, self._stride_hints(int(new.sum())))
        places = (strides.reshape(3, -1).T - self._tops).cumsum(0) + self._tops // 2
        if point.min() < 0 or ((places < 0) | (places > self._tops)).any():
            raise Malformed("a mesh has a face outside its bounds, or on a point that it lacks")
        self.places.add(places)
        return point

    def _stride_hints(self, points: int) -> Hints:
        axis = np.arange(3).repeat(points)
        still = self._tops[axis]
        return Hints(axis, still, bit_length(still >> 1), np.array([still] * 3), 0 * axis)


def _size_class(fans: Fans) -> Ints:
    classes: Ints = np.minimum(np.maximum(fans.size - 2, 0), 7)
    return classes


def _closed(fans: Fans, start: Ints, length: Ints) -> Ints:
    """At which ends of the run two faces meet: a gap that opens there is nearly always filled."""
    ends = np.array([start, start + length])
    meet: Flags = fans.a[fans.seat(ends)] == fans.b[fans.seat(ends - 1)]
    contexts: Ints = meet[0] + 2 * meet[1]
    return contexts
