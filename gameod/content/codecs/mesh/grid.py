"""The grid that makes a mesh's numbers whole, and its place at the head of the base record.

docs/formats.rst lists the header's fields.
"""

import enum
import itertools
import struct

import numpy as np
from attrs import frozen

from gameod.content.codecs.mesh.arrays import Floats, Ints
from gameod.content.codecs.mesh.deformation import (
    MAX_INFLUENCES,
    MAX_JOINTS,
    MAX_MORPHS,
    MorphGrid,
    SkinGrid,
)
from gameod.content.codecs.mesh.normals import IMPLIED, from_octahedral, to_octahedral
from gameod.content.codecs.shapes import Mesh
from gameod.net.message import Malformed

VERSION = 2
STEPS = (1 << 14) - 1
"""Along the longest side."""
FARTHEST = 1e30
FARTHEST_UV = 1e9
UV_EXPONENT = 14
"""UVs are multiples of 2 to the minus this, unless they would then need more than UV_BITS."""
UV_BITS = 20


class Has(enum.IntFlag):
    """The header's flags."""

    UV = 1
    COLOURS = 2
    DOUBLES = 4
    IMPLIED_NORMALS = 8
    """All are, so none is stored."""
    NORMALS = 16
    SKIN = 32
    MORPHS = 64
    MORPH_NORMALS = 128
    ONE_COLOUR = 256
    """Every vertex has the colour in the header."""
    SMOOTH = 512
    """Implied normals are their points', and not their triangles'."""


_KNOWN_FLAGS = {1: Has.UV | Has.COLOURS | Has.DOUBLES, VERSION: ~Has(0)}
_FIELDS = {Has.UV: "2ib2B", Has.ONE_COLOUR: "4B", Has.SKIN: "BH", Has.MORPHS: "Bd"}


def _layout(version: int, flags: Has) -> struct.Struct:
    start = "<BB" if version == 1 else "<BH"
    box = "4d3H" if flags & Has.DOUBLES else "4f3H"
    return struct.Struct(start + box + "".join(f for flag, f in _FIELDS.items() if flags & flag))


class Quantiser:
    """Converts between a mesh's real numbers and whole ones.

    Paint is what a corner has besides its position: its UV, colour, normal, joints and morph
    targets, in that order, where given.
    """

    def __init__(self, base: bytes) -> None:
        """From the header at the start of a base record. Raises Malformed."""
        self.version = version = int.from_bytes(base[:1])
        bits = int.from_bytes(base[1 : 2 if version == 1 else 3], "little")
        if version not in _KNOWN_FLAGS or bits & ~int(_KNOWN_FLAGS[version]):
            raise Malformed("a mesh is damaged, or in a later format than this gameod reads")
        self.flags = flags = Has(bits)
        layout = _layout(version, flags)
        if len(base) < layout.size:
            raise Malformed("a mesh's base is cut short")
        self.header = base[: layout.size]
        fields = iter(layout.unpack_from(base)[2:])
        *origin, side = itertools.islice(fields, 4)
        self.origin: Floats = np.array(origin)
        self.step: float = side / STEPS
        self.tops: Ints = np.array([*itertools.islice(fields, 3)], np.int64)
        self.uv = _UvGrid(*itertools.islice(fields, 5)) if flags & Has.UV else None
        self._colour = [*itertools.islice(fields, 4)] if flags & Has.ONE_COLOUR else None
        self.skin = SkinGrid(next(fields), next(fields)) if flags & Has.SKIN else None
        self.morphs = None
        if flags & Has.MORPHS:
            self.morphs = MorphGrid(next(fields), next(fields), bool(flags & Has.MORPH_NORMALS))
        if not self._in_range():
            raise Malformed("a mesh's bounds are out of range")

        tops = {
            Has.UV: self.uv.tops if self.uv else [],
            Has.COLOURS: [255] * 4 if flags & Has.COLOURS else [],
            Has.NORMALS: [IMPLIED] * 2 if flags & Has.NORMALS else [],
            Has.SKIN: self.skin.tops if self.skin else [],
            Has.MORPHS: self.morphs.tops if self.morphs else [],
        }
        self.paint_tops: Ints = np.array([*itertools.chain(*tops.values())], np.int64)
        edges = itertools.pairwise(itertools.accumulate(map(len, tops.values()), initial=0))
        self.columns = {flag: slice(*edge) for flag, edge in zip(tops, edges, strict=True)}
        """Where each attribute lies in a row of paint."""

    def _in_range(self) -> bool:
        skin, morphs = self.skin, self.morphs
        if skin and not (1 <= skin.influences <= MAX_INFLUENCES and skin.last_joint < MAX_JOINTS):
            return False
        if morphs and not (1 <= morphs.targets <= MAX_MORPHS and 0 <= morphs.step <= FARTHEST):
            return False
        if self.uv and max(self.uv.u_bits, self.uv.v_bits) > UV_BITS:
            return False
        near = all(abs(number) <= 4 * FARTHEST for number in (*self.origin, self.step * STEPS))
        return near and self.step >= 0 and bool(self.tops.max() <= STEPS)

    @classmethod
    def around(cls, mesh: Mesh, smooth: bool = False) -> "Quantiser":
        low, high = mesh.positions.min(0), mesh.positions.max(0)
        side = float((high - low).max())
        box = np.array([*low, side])
        flags = Has.SMOOTH if smooth else Has(0)
        if np.abs(box.astype(np.float32) - box).max() > side / STEPS / 64:
            flags |= Has.DOUBLES
        tops = np.rint((high - low) / (side or 1) * STEPS).astype(int)
        fields = [*box, *tops]
        if mesh.uv is not None:
            flags |= Has.UV
            fields += _uv_fields(mesh.uv)
        if mesh.colours is not None and (mesh.colours == mesh.colours[0]).all():
            flags |= Has.ONE_COLOUR
            fields += mesh.colours[0].tolist()
        elif mesh.colours is not None:
            flags |= Has.COLOURS
        if mesh.normals is not None:
            flags |= Has.NORMALS if mesh.normals.any() else Has.IMPLIED_NORMALS
        if mesh.joints is not None:
            flags |= Has.SKIN
            skin = SkinGrid.around(mesh)
            fields += [skin.influences, skin.last_joint]
        if mesh.morphs is not None:
            morphs = MorphGrid.around(mesh, side / STEPS)
            flags |= Has.MORPHS | Has.MORPH_NORMALS if morphs.moves_normals else Has.MORPHS
            fields += [morphs.targets, morphs.step]
        return cls(_layout(VERSION, flags).pack(VERSION, flags, *fields))

    def snap(self, positions: Floats) -> Ints:
        steps = np.rint((positions - self.origin) / (self.step or 1))
        points: Ints = steps.clip(0, self.tops).astype(np.int64)
        return points

    def snap_paint(self, mesh: Mesh) -> Ints:
        paint = np.zeros((len(mesh.positions), len(self.paint_tops)), np.int64)
        if self.uv and mesh.uv is not None:
            paint[:, self.columns[Has.UV]] = self.uv.snap(mesh.uv)
        if self.flags & Has.COLOURS and mesh.colours is not None:
            paint[:, self.columns[Has.COLOURS]] = mesh.colours
        if self.flags & Has.NORMALS and mesh.normals is not None:
            paint[:, self.columns[Has.NORMALS]] = to_octahedral(mesh.normals)
        if self.skin:
            paint[:, self.columns[Has.SKIN]] = self.skin.snap(mesh)
        if self.morphs:
            paint[:, self.columns[Has.MORPHS]] = self.morphs.snap(mesh)
        return paint

    def place(self, points: Ints) -> Floats:
        return points * self.step + self.origin

    def mesh(self, points: Ints, faces: Ints, paint: Ints) -> Mesh:
        """Its implied normals are zero."""
        of = {flag: paint[:, columns] for flag, columns in self.columns.items()}
        colours = of[Has.COLOURS].astype(np.uint8) if self.flags & Has.COLOURS else None
        if self._colour:
            colours = np.tile(np.array(self._colour, np.uint8), (len(points), 1))
        normals = None
        if self.flags & Has.NORMALS:
            normals = from_octahedral(of[Has.NORMALS])
        elif self.flags & Has.IMPLIED_NORMALS:
            normals = np.zeros(points.shape)
        joints, weights = self.skin.restore(of[Has.SKIN]) if self.skin else (None, None)
        morphs, morph_normals = self.morphs.restore(of[Has.MORPHS]) if self.morphs else (None, None)
        return Mesh(
            positions=self.place(points),
            faces=faces.astype(np.int32).reshape(-1, 3),
            uv=self.uv.restore(of[Has.UV]) if self.uv else None,
            colours=colours,
            normals=normals,
            joints=joints,
            weights=weights,
            morphs=morphs,
            morph_normals=morph_normals,
        )


@frozen
class _UvGrid:
    """UVs in steps of 2 to the minus `exponent`, counted from the lowest."""

    lowest_u: int
    lowest_v: int
    exponent: int
    u_bits: int
    v_bits: int

    @property
    def tops(self) -> list[int]:
        return [(1 << self.u_bits) - 1, (1 << self.v_bits) - 1]

    def snap(self, uv: Floats) -> Floats:
        steps: Floats = np.rint(uv * 2.0**self.exponent) - (self.lowest_u, self.lowest_v)
        return steps

    def restore(self, steps: Ints) -> Floats:
        lowest = np.array([self.lowest_u, self.lowest_v], np.float64)
        return (steps + lowest) * 2.0**-self.exponent


def _uv_fields(uv: Floats) -> list[int]:
    exponent = UV_EXPONENT
    while True:
        first, last = np.rint(np.ldexp([uv.min(0), uv.max(0)], exponent))
        if (last - first).max() < 1 << UV_BITS and np.abs(first).max() < 1 << 31:
            return [*map(int, first), exponent, *(int(n).bit_length() for n in last - first)]
        exponent -= 1
