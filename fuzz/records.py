"""The records of each kind of unit, behind their hashes, and also inside their deflate streams."""

import contextlib
import zlib

import numpy as np

from fuzz.mutation import encode, read
from gameod.content.codecs.files import BARE, decode_file
from gameod.content.codecs.mesh import MeshDecoder, encode_mesh
from gameod.content.codecs.nurbs import NurbsDecoder
from gameod.content.codecs.shapes import Mesh
from gameod.content.codecs.texture import TextureDecoder, encode_texture
from gameod.content.codecs.texture.layout import HEADER
from gameod.content.codecs.unit import MAX_BODY, Kind, seal
from gameod.content.delivery.library import Holding
from gameod.content.pack.scene import read_model
from gameod.net.message import Malformed
from tests.content.samples import photo, small_pack

Bodies = list[bytes | tuple[bytes, bytes]]
"""A pair is a head, and what to deflate after it."""


def _hill(side):
    x, y = np.mgrid[:side, :side].reshape(2, -1)
    corners = np.flatnonzero((x < side - 1) & (y < side - 1))[:, None]
    faces = np.vstack([corners + np.array(each) for each in ([0, side, 1], [1, side, side + 1])])
    return np.stack([x, y, np.sin(x) * np.cos(y)], 1), faces.astype(np.int32)


def _units():
    yield from ((unit.kind, unit.bodies()) for unit in small_pack().units.values())
    yield Kind.TEXTURE, encode_texture(photo(21, 34, alpha=True), exact=True)
    for side in (3, 12):
        points, faces = _hill(side)
        colours = np.tile(20 * points[:, :1], 4).astype(np.uint8)
        for paint in ({}, {"uv": points[:, :2] / side}, {"colours": colours}):
            yield Kind.MESH, encode_mesh(Mesh(points, faces, **paint))


def opened(body):
    """As a pair, if a whole deflate stream follows one of the heads that records have."""
    for size in (0, 3, 4, HEADER.size + 3):
        with contextlib.suppress(zlib.error):
            return body[:size], zlib.decompress(body[size:], BARE)
    return body


def closed(bodies):
    joined = (b if isinstance(b, bytes) else b[0] + zlib.compress(b[1], 1, BARE) for b in bodies)
    return [body[:MAX_BODY] for body in joined] or [b""]


def seeds():
    for kind, bodies in _units():
        yield encode([kind, bodies])
        yield encode([kind, [opened(body) for body in bodies[:4]]])


def _check_mesh(mesh):
    assert np.isfinite(mesh.positions).all()
    assert ((mesh.faces >= 0) & (mesh.faces < len(mesh.positions))).all()
    assert all(a is None or len(a) == len(mesh.positions) for a in (mesh.uv, mesh.colours))


def _check_texture(decoder):
    assert decoder.pixels().shape[2] == 4
    if (size := decoder.size)[0] * size[1] <= 2**18:
        assert decoder.enlarged().shape == (size[1], size[0], 4)


_DECODERS = {
    Kind.MESH: (MeshDecoder, lambda decoder: _check_mesh(decoder.mesh())),
    Kind.NURBS: (NurbsDecoder, lambda decoder: _check_mesh(decoder.mesh(0.7))),
    Kind.TEXTURE: (TextureDecoder, _check_texture),
}


def run(data):
    """A decoder raises only Malformed, and what it has by then is sound."""
    if not (case := read(data, tuple[Kind, Bodies])):
        return False
    unit = seal(case[0], bodies := closed(case[1][:64]))
    assert Holding(unit.name, unit.records).bodies == bodies
    with contextlib.suppress(Malformed):
        if unit.kind is Kind.FILE:
            decode_file(bodies)
        elif unit.kind is Kind.MODEL:
            read_model(bodies[0])
        else:
            make, check = _DECODERS[unit.kind]
            decoder = make(bodies[0])
            with contextlib.suppress(Malformed):
                for body in bodies[1:]:
                    decoder.refine(body)
            check(decoder)
    return True
