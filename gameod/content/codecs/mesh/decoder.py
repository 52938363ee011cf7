"""Grows a mesh from its records."""

from collections.abc import Iterator

import numpy as np

from gameod.content.codecs.mesh.arrays import Floats, unit_rows
from gameod.content.codecs.mesh.entropy import EntropyReader
from gameod.content.codecs.mesh.grid import Has, Quantiser
from gameod.content.codecs.mesh.level import (
    COUNT_BITS,
    MAX_COUNT,
    MAX_STEPS,
    MAX_TRIANGLES,
    STEP_BITS,
    Level,
    Refinement,
)
from gameod.content.codecs.mesh.normals import with_flat_normals
from gameod.content.codecs.shapes import Mesh
from gameod.content.codecs.unit import MAX_BODY
from gameod.net.message import Malformed


class MeshDecoder:
    """Raises only Malformed. After that it still gives a valid mesh, but takes no more records."""

    def __init__(self, base: bytes) -> None:
        self._grid = Quantiser(base)
        self._level = Level(self._grid)
        self._spoilt = False
        self.bounds: tuple[Floats, Floats] = (self._grid.origin, self._grid.place(self._grid.tops))
        """The lowest and the highest corner of the full mesh."""
        self.refine(base[len(self._grid.header) :])

    @property
    def triangles(self) -> int:
        return len(self._level.point.all) // 3

    def refine(self, body: bytes) -> None:
        for _ in self.refine_in_steps(body):
            pass

    def refine_in_steps(self, body: bytes) -> Iterator[None]:
        """Pauses between the steps of a record, so that a frame need not wait for all of them."""
        if self._spoilt:
            raise Malformed("an earlier record of this mesh was damaged")
        self._spoilt = True
        if len(body) > MAX_BODY:
            raise Malformed(f"a mesh record has more than {MAX_BODY:,} bytes")
        reader, steps, total = EntropyReader(body), 0, 0
        while (step := reader.field(STEP_BITS)) != Refinement.END:
            count = reader.field(COUNT_BITS) + 1
            steps, total = steps + 1, total + count
            if steps > MAX_STEPS or total > MAX_COUNT:
                raise Malformed("a mesh record holds too much")
            if step == Refinement.SPLITS:
                self._split(reader, count)
            elif step == Refinement.FACES:
                self._add_faces(reader, count)
            else:
                raise Malformed("a mesh record has a step of no known kind")
            if self._level.too_large():
                raise Malformed(f"a mesh is larger than {MAX_TRIANGLES:,} triangles allow")
            yield
        reader.finish()
        if not steps:
            raise Malformed("a mesh record is empty")
        self._spoilt = False

    def mesh(self) -> Mesh:
        """The mesh so far, in arrays of its own."""
        level, paint = self._level, self._level.paint
        places = level.places.all
        points, corners, values = np.arange(len(places)), level.point.all, places[:, :0]
        if paint:
            used = np.zeros(len(paint.owner.all), np.bool_)
            used[paint.wedge.all] = True
            wedges = np.flatnonzero(used)
            points, values = paint.owner.all[wedges], paint.values.all.take(wedges, 0)
            corners = (used.cumsum() - 1).take(paint.wedge.all)
        mesh = self._grid.mesh(places.take(points, 0), corners, values)
        if mesh.normals is None:
            return mesh
        if self._grid.flags & Has.SMOOTH:
            # After a damaged record, the last points may have none.
            known = np.flatnonzero(~mesh.normals.any(1) & (points < len(level.normals.all)))
            mesh.normals[known], _ = unit_rows(level.normals.all[points[known]].astype(np.float64))
        return with_flat_normals(mesh, everywhere=False)

    def _split(self, reader: EntropyReader, count: int) -> None:
        level = self._level
        fans, cuts = level.read_splits(reader, count)
        if level.paint:
            bare = level.paint.after_splits(fans, cuts, level.children(fans))
            level.paint.read(reader, bare, level.places.all)
        level.open(fans, cuts)

    def _add_faces(self, reader: EntropyReader, count: int) -> None:
        level = self._level
        point = level.read_faces(reader, count)
        if level.paint:
            level.paint.read(reader, level.paint.after_faces(point), level.places.all)
        level.add_faces(point)
