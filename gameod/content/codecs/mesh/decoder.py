"""Grows a mesh from its records."""

import numpy as np

from gameod.content.codecs.mesh.arrays import Floats, Ints, unit_rows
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
from gameod.content.codecs.mesh.normals import flat_normals_in_steps
from gameod.content.codecs.mesh.steps import Steps, at_once, mesh_by_parts
from gameod.content.codecs.shapes import Mesh
from gameod.content.codecs.unit import MAX_BODY
from gameod.net.message import Malformed


class MeshDecoder:
    """Raises only Malformed. After that it still gives a valid mesh, but takes no more records."""

    def __init__(self, base: bytes, *, in_steps: bool = False) -> None:
        self._grid = Quantiser(base)
        self._level = Level(self._grid)
        self._spoilt = False
        self.bounds: tuple[Floats, Floats] = (self._grid.origin, self._grid.place(self._grid.tops))
        """The lowest and the highest corner of the full mesh."""
        self.base_steps = self.refine_in_steps(base[len(self._grid.header) :])
        """They are left for the caller to take, if it is made `in_steps`."""
        if not in_steps:
            at_once(self.base_steps)

    @property
    def triangles(self) -> int:
        return len(self._level.point.all) // 3

    def refine(self, body: bytes) -> None:
        at_once(self.refine_in_steps(body))

    def refine_in_steps(self, body: bytes) -> Steps[None]:
        """Take all the steps before asking for the mesh."""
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
                yield from self._split(reader, count)
            elif step == Refinement.FACES:
                yield from self._add_faces(reader, count)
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
        return at_once(self.mesh_in_steps())

    def mesh_in_steps(self) -> Steps[Mesh]:
        """No record may be under way meanwhile."""
        level, paint = self._level, self._level.paint
        corners = level.point.all
        vertices = np.arange(len(level.places.all))
        if paint:
            used = np.zeros(len(paint.owner.all), np.bool_)
            used[paint.wedge.all] = True
            yield
            vertices = np.flatnonzero(used)
            corners = (used.cumsum() - 1).take(paint.wedge.all)
        yield
        faces = corners.astype(np.int32).reshape(-1, 3)
        width = 3 + len(self._grid.paint_tops)
        mesh = yield from mesh_by_parts(vertices, self._vertices, faces, width)
        if mesh.normals is None:
            return mesh
        return (yield from flat_normals_in_steps(mesh, everywhere=False))

    def _vertices(self, vertices: Ints) -> Mesh:
        """Without faces. The vertices are wedges if it has paint, and otherwise points."""
        level, paint = self._level, self._level.paint
        points = paint.owner.all[vertices] if paint else vertices
        places = level.places.all.take(points, 0)
        values = paint.values.all.take(vertices, 0) if paint else places[:, :0]
        mesh = self._grid.mesh(places, points[:0], values)
        if mesh.normals is not None and self._grid.flags & Has.SMOOTH:
            # After a damaged record, the last points may have none.
            known = np.flatnonzero(~mesh.normals.any(1) & (points < len(level.normals.all)))
            mesh.normals[known], _ = unit_rows(level.normals.all[points[known]].astype(np.float64))
        return mesh

    def _split(self, reader: EntropyReader, count: int) -> Steps[None]:
        level = self._level
        fans, cuts = yield from level.read_splits(reader, count)
        yield
        if level.paint:
            bare = level.paint.after_splits(fans, cuts, level.children(fans))
            yield
            yield from level.paint.read(reader, bare, level.places.all)
            yield
        level.open(fans, cuts)

    def _add_faces(self, reader: EntropyReader, count: int) -> Steps[None]:
        level = self._level
        point = yield from level.read_faces(reader, count)
        if level.paint:
            yield from level.paint.read(reader, level.paint.after_faces(point), level.places.all)
        level.add_faces(point)
