"""The grid that makes a mesh's numbers whole, and its place at the head of the base record.

version (1 byte) | flags (1) | origin and longest side (4 floats) | tops (3 x 2)
with UVs: origin (2 x 4) | exponent (1) | bit length of each top (2 x 1)
"""

import struct

import numpy as np
from attrs import frozen

from gameod.content.codecs.mesh.arrays import Floats, Ints
from gameod.content.codecs.shapes import Mesh
from gameod.net.message import Malformed

VERSION = 1
STEPS = (1 << 14) - 1
"""Along the longest side."""
FARTHEST = 1e30
FARTHEST_UV = 1e9
UV_EXPONENT = 14
"""UVs are multiples of 2 to the minus this, unless they would then need more than UV_BITS."""
UV_BITS = 20
_UV, _COLOURS, _DOUBLES = 1, 2, 4


def _layout(flags: int) -> struct.Struct:
    return struct.Struct(
        f"<BB4{'d' if flags & _DOUBLES else 'f'}3H{'2ib2B' if flags & _UV else ''}"
    )


@frozen(eq=False)
class Quantiser:
    """Converts between a mesh's real numbers and whole ones."""

    header: bytes
    origin: Floats
    step: float
    tops: Ints
    uv_origin: Floats | None
    uv_step: float
    coloured: bool
    paint_tops: Ints
    """Paint is what a corner has besides its position: its UV, then its colour, where given."""

    @classmethod
    def read(cls, base: bytes) -> "Quantiser":
        if len(base) < 2 or base[0] != VERSION or base[1] > _UV | _COLOURS | _DOUBLES:
            raise Malformed("a mesh is damaged, or in a later format than this gameod reads")
        flags, layout = base[1], _layout(base[1])
        if len(base) < layout.size:
            raise Malformed("a mesh's base is cut short")
        fields = layout.unpack_from(base)
        origin, side, tops = fields[2:5], fields[5], fields[6:9]
        u, v, exponent, *uv_bits = fields[9:] or (0, 0, 0)
        if (
            not all(abs(number) <= 4 * FARTHEST for number in (*origin, side))
            or side < 0
            or max(tops) > STEPS
            or max(uv_bits, default=0) > UV_BITS
        ):
            raise Malformed("a mesh's bounds are out of range")
        uv_step, coloured = 2.0**-exponent, bool(flags & _COLOURS)
        return cls(
            base[: layout.size],
            np.array(origin),
            side / STEPS,
            np.array(tops, np.int64),
            np.array([u, v], np.float64) if flags & _UV else None,
            uv_step,
            coloured,
            np.array([(1 << bits) - 1 for bits in uv_bits] + [255] * 4 * coloured, np.int64),
        )

    @classmethod
    def around(cls, mesh: Mesh) -> "Quantiser":
        low, high = mesh.positions.min(0), mesh.positions.max(0)
        side = float((high - low).max())
        box = np.array([*low, side])
        flags = _COLOURS * (mesh.colours is not None)
        if np.abs(box.astype(np.float32) - box).max() > side / STEPS / 64:
            flags |= _DOUBLES
        tops = np.rint((high - low) / (side or 1) * STEPS).astype(int)
        fields = [*box, *tops]
        if mesh.uv is not None:
            flags |= _UV
            exponent = UV_EXPONENT
            while True:
                first, last = np.rint(np.ldexp([mesh.uv.min(0), mesh.uv.max(0)], exponent))
                if (last - first).max() < 1 << UV_BITS and np.abs(first).max() < 1 << 31:
                    break
                exponent -= 1
            fields += [*map(int, first), exponent, *(int(n).bit_length() for n in last - first)]
        return cls.read(_layout(flags).pack(VERSION, flags, *fields))

    def snap(self, positions: Floats) -> Ints:
        steps = np.rint((positions - self.origin) / (self.step or 1))
        points: Ints = steps.clip(0, self.tops).astype(np.int64)
        return points

    def snap_paint(self, mesh: Mesh) -> Ints:
        columns = [np.zeros((len(mesh.positions), 0))]
        if mesh.uv is not None and self.uv_origin is not None:
            columns.append(np.rint(mesh.uv / self.uv_step) - self.uv_origin)
        if mesh.colours is not None:
            columns.append(mesh.colours.astype(np.float64))
        return np.hstack(columns).astype(np.int64)

    def place(self, points: Ints) -> Floats:
        return points * self.step + self.origin

    def mesh(self, points: Ints, faces: Ints, paint: Ints) -> Mesh:
        return Mesh(
            self.place(points),
            faces.astype(np.int32).reshape(-1, 3),
            None if self.uv_origin is None else (paint[:, :2] + self.uv_origin) * self.uv_step,
            paint[:, -4:].astype(np.uint8) if self.coloured else None,
        )
