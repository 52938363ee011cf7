"""Simplifies a mesh, then writes the passes in reverse as records of bounded size."""

from collections.abc import Iterator

import numpy as np

from gameod.content.codecs.mesh.arrays import (
    GrowingArray,
    Ints,
    ahead,
    behind,
    corners_of,
    pair_keys,
    split_keys,
)
from gameod.content.codecs.mesh.checks import checked_mesh
from gameod.content.codecs.mesh.entropy import EntropyWriter
from gameod.content.codecs.mesh.fans import MAX_FAN, Cuts, Fans
from gameod.content.codecs.mesh.grid import Quantiser
from gameod.content.codecs.mesh.level import (
    COUNT_BITS,
    MAX_COUNT,
    MAX_STEPS,
    STEP_BITS,
    Level,
    Refinement,
)
from gameod.content.codecs.mesh.normals import without_implied_normals
from gameod.content.codecs.mesh.paint import Bare
from gameod.content.codecs.mesh.simplify import CollapsePass, Simplifier
from gameod.content.codecs.mesh.surface import Topology, join
from gameod.content.codecs.shapes import Mesh

BASE_BYTES = 381
"""400 when sealed."""
SKIN_BYTES = 800
"""More for a mesh with joints, so that a character has all its limbs from the first."""
MORPH_BYTES = 12
"""More for each column of morph targets, so that the base can always hold one triangle."""
BASE_FACES = 100
"""The most that are tried. With seams but no joints, half as many."""
RECORD_BYTES = 1000
"""A record that has reached this size takes no more steps."""
EFFORT = 330
"""How much a record may ask of the decoder, in splits of a bare mesh."""
STEP_EFFORT, PAINT_EFFORT = 70, 35
"""What a step costs however short it is, and what paint adds to that."""


def encode_mesh(mesh: Mesh) -> list[bytes]:
    """The bodies of its records. Every triangle is kept, but not their order or unused vertices.

    Raises ValueError if it is not a mesh, or is past a limit.
    """
    mesh = checked_mesh(mesh)
    smooth = False
    if mesh.normals is not None:
        bare = Mesh(mesh.positions, mesh.faces)
        grid = Quantiser.around(bare)
        point = join(bare, grid).point
        mesh, smooth = without_implied_normals(mesh, grid.snap(mesh.positions), point)
    grid = Quantiser.around(mesh, smooth)
    surface = join(mesh, grid)
    simplifier, room = Simplifier(surface), BASE_BYTES - len(grid.header)
    if grid.morphs:
        room += MORPH_BYTES * len(grid.morphs.tops)
    if grid.skin:
        room += SKIN_BYTES
    faces = BASE_FACES // 2 if surface.seam.any() and not grid.skin else BASE_FACES
    while True:
        simplifier.reduce(faces)
        encoder = _Encoder(surface, grid)
        encoder.add_faces(simplifier.faces)
        encoder.end_record()
        if len(encoder.records[0]) <= room:
            break
        faces = len(simplifier.faces) * room // len(encoder.records[0])
    while simplifier.passes:
        encoder.undo(simplifier.passes.pop())
    encoder.end_record()
    return [grid.header + encoder.records[0], *encoder.records[1:]]


def _batches(efforts: Ints) -> Iterator[Ints]:
    """Shares work out evenly, in order, among as few records as can hold it."""
    if len(efforts):
        done = efforts.cumsum(dtype=np.int64)
        count = -(-int(done[-1]) // (EFFORT - STEP_EFFORT))
        ends = done.searchsorted(done[-1] * np.arange(1, count, dtype=np.int64) / count)
        yield from filter(len, np.split(np.arange(len(efforts)), ends))


class _Encoder:
    def __init__(self, surface: Topology, grid: Quantiser) -> None:
        self.records: list[bytes] = []
        self._surface, self._level = surface, Level(grid)
        self._writer = EntropyWriter()
        self._steps = self._effort = self._count = 0
        self._number = np.full(len(surface.places), -1)
        """What the decoder calls each of the surface's points, once it has it."""
        self._source = GrowingArray()
        """The surface's corner for each of the decoder's."""

    def end_record(self) -> None:
        if self._level.too_large():
            raise ValueError("a mesh has too many seams for its size; simplify it")
        if self._steps:
            self._writer.field(STEP_BITS, Refinement.END)
            self.records.append(self._writer.finish())
            self._writer = EntropyWriter()
            self._steps = self._effort = self._count = 0

    def undo(self, done: CollapsePass) -> None:
        surface = self._surface
        surface.point[done.moved], surface.paint[done.moved] = done.moved_point, done.moved_paint
        order = self._number[done.parents].argsort()
        order = order[self._number[done.parents[order]] >= 0]
        children, parents = done.children[order], done.parents[order]

        split_of = np.full(len(surface.places), -1)
        split_of[children] = np.arange(len(children))
        lost = corners_of(done.lost)
        split = split_of[surface.point[lost]]
        orphans = done.lost[(split < 0).reshape(-1, 3).all(1)]
        lost, split = lost[split >= 0], split[split >= 0]
        fillers = np.full((len(children), 2), -1)
        for end, beside in enumerate([ahead(lost), behind(lost)]):
            fits = surface.point[beside] == parents[split]
            fillers[split[fits], end] = lost[fits]

        efforts = self._efforts(np.concatenate([done.moved, lost]), split_of, len(children))
        for batch in _batches(efforts):
            self._make_room(int(efforts[batch].sum()))
            filled = self._split(children[batch], parents[batch], fillers[batch])
            due = lost[(split >= batch[0]) & (split <= batch[-1])]
            if len(due) > len(filled):
                self.add_faces(np.setdiff1d(due, filled) // 3, urgent=True)
        self.add_faces(orphans)

    def add_faces(self, faces: Ints, urgent: bool = False) -> None:
        """Urgent faces close holes that the step before has opened, so they share its record."""
        surface, level = self._surface, self._level
        effort = 2 + surface.palette.shape[1] // 2
        for batch in _batches(np.full(len(faces), effort)):
            self._make_room(effort * len(batch), urgent)
            corners = corners_of(faces[batch])
            point = surface.point[corners]
            new = list(dict.fromkeys(point[self._number[point] < 0].tolist()))
            self._number[new] = len(level.places.all) + np.arange(len(new))
            point = self._number[point]
            self._begin(Refinement.FACES, len(batch))
            level.write_faces(self._writer, point, surface.places[new])
            self._source.add(corners)
            if level.paint:
                self._write_paint(level.paint.after_faces(point))
            level.add_faces(point)

    def _efforts(self, corners: Ints, split_of: Ints, splits: int) -> Ints:
        """For each split, from all the corners that its child will have."""
        surface = self._surface
        split = split_of[surface.point[corners]]
        efforts = 1 + np.bincount(split, minlength=splits) // 12
        if width := surface.palette.shape[1]:
            wedges, _ = split_keys(np.unique(pair_keys(split, surface.paint[corners])))
            efforts += np.bincount(wedges, minlength=splits) * (width + 2) // 4
        return efforts

    def _make_room(self, effort: int, urgent: bool = False) -> None:
        effort += STEP_EFFORT + (PAINT_EFFORT if self._level.paint else 0)
        full = self._writer.size >= RECORD_BYTES or self._effort + effort > EFFORT
        if full and self.records and not (urgent and effort < EFFORT // 2):
            self.end_record()
        self._effort += effort

    def _begin(self, step: Refinement, count: int) -> None:
        if self._steps == MAX_STEPS or self._count + count > MAX_COUNT:
            self.end_record()
        self._steps, self._count = self._steps + 1, self._count + count
        self._writer.field(STEP_BITS, step)
        self._writer.field(COUNT_BITS, count - 1)

    def _split(self, children: Ints, parents: Ints, fillers: Ints) -> Ints:
        """`fillers` are each child's corners in the lost faces that might fill its two gaps, or -1.

        Returns those that did.
        """
        level = self._level
        fans = level.fans(self._number[parents])
        cuts = self._cuts(fans, children, fillers)
        self._begin(Refinement.SPLITS, len(children))
        level.write_splits(self._writer, fans, cuts, self._surface.places[children])
        self._number[children] = level.children(fans)
        filled = fillers[cuts.fills]
        self._source.add(np.column_stack([filled, ahead(filled), behind(filled)]).ravel())
        if level.paint:
            self._write_paint(level.paint.after_splits(fans, cuts, level.children(fans)))
        level.open(fans, cuts)
        return filled

    def _cuts(self, fans: Fans, children: Ints, fillers: Ints) -> Cuts:
        point, fan = self._surface.point, fans.fan
        moves = point[self._source.all[fans.corner]] == children[fan]
        length = fans.sums(moves.astype(np.int64))
        a = np.where(fillers[:, 0] < 0, -1, self._number[point[behind(fillers[:, 0])]])
        b = np.where(fillers[:, 1] < 0, -1, self._number[point[ahead(fillers[:, 1])]])
        first, size = fans.first[fan], fans.size[fan]
        merit = (
            (moves & ~moves[first + (fans.rank - 1) % size]).astype(np.int64)
            + 2 * (fans.a == a[fan])
            + 2 * (fans.b[first + (fans.rank + length[fan] - 1) % size] == b[fan])
        )
        start = -np.maximum.reduceat(merit * MAX_FAN - fans.rank, fans.first) % MAX_FAN
        ends = [fans.a[fans.seat(start)] == a, fans.b[fans.seat(start + length - 1)] == b]
        return Cuts(start, length, moves, np.column_stack(ends))

    def _write_paint(self, bare: Bare) -> None:
        assert self._level.paint
        values = self._surface.palette[self._surface.paint[self._source.all[bare.corner]]]
        self._level.paint.write(self._writer, bare, self._level.places.all, values)
