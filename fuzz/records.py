"""The records of each kind of unit, behind their hashes, and also inside their deflate streams."""

import contextlib
import zlib
from pathlib import Path

import numpy as np

from fuzz.mutation import encode, read
from gameod.content.codecs.animation.clip_records import HEADER as CLIP_HEADER
from gameod.content.codecs.animation.clip_records import ClipDecoder
from gameod.content.codecs.animation.rig_codec import decode_rig
from gameod.content.codecs.files import BARE, decode_file, encode_file
from gameod.content.codecs.mesh import MeshDecoder, encode_mesh
from gameod.content.codecs.nurbs import NurbsDecoder
from gameod.content.codecs.shapes import Mesh
from gameod.content.codecs.texture import TextureDecoder, encode_texture
from gameod.content.codecs.texture.layout import HEADER
from gameod.content.codecs.unit import MAX_BODY, Kind, seal
from gameod.content.delivery.library import Holding
from gameod.content.pack.file import read_pack
from gameod.content.pack.scene import read_model
from gameod.net.message import Malformed
from tests.content import samples
from tests.content.samples import animated_pack, photo, small_pack

Bodies = list[bytes | tuple[bytes, bytes]]
"""A pair is a head, and what to deflate after it."""


def _hill(side):
    x, y = np.mgrid[:side, :side].reshape(2, -1)
    corners = np.flatnonzero((x < side - 1) & (y < side - 1))[:, None]
    faces = np.vstack([corners + np.array(each) for each in ([0, side, 1], [1, side, side + 1])])
    return np.stack([x, y, np.sin(x) * np.cos(y)], 1), faces.astype(np.int32)


def _units():
    stored = read_pack(Path(samples.__file__).with_name("format-1.pack"))
    for pack in small_pack(), animated_pack(rings=5, sides=5), stored:
        yield from ((unit.kind, unit.bodies()) for unit in pack.units.values())
    yield Kind.TEXTURE, encode_texture(photo(21, 34, alpha=True), exact=True)
    for side in (3, 12):
        points, faces = _hill(side)
        colours = np.tile(20 * points[:, :1], 4).astype(np.uint8)
        normals = {"normals": np.tile([0.0, 0, 1], (len(points), 1))}
        for paint in ({}, {"uv": points[:, :2] / side}, {"colours": colours}, normals):
            yield Kind.MESH, encode_mesh(Mesh(points, faces, **paint))


def opened(body):
    """As a pair, if a whole deflate stream follows one of the heads that records have."""
    for size in (0, 3, 4, CLIP_HEADER.size, HEADER.size + 3):
        with contextlib.suppress(zlib.error):
            return body[:size], zlib.decompress(body[size:], BARE)
    return body


def closed(bodies):
    joined = (b if isinstance(b, bytes) else b[0] + zlib.compress(b[1], 1, BARE) for b in bodies)
    return [body[:MAX_BODY] for body in joined] or [b""]


def seeds():
    for kind, bodies in _units():
        yield encode([kind, bodies])
        if kind is Kind.RIG:
            bodies = [b"".join(bodies)]
        yield encode([kind, [opened(body) for body in bodies[:4]]])


def _check_mesh(mesh):
    assert np.isfinite(mesh.positions).all()
    assert ((mesh.faces >= 0) & (mesh.faces < len(mesh.positions))).all()
    arrays = mesh.uv, mesh.colours, mesh.normals, mesh.joints, mesh.weights
    for array in (*arrays, mesh.morphs, mesh.morph_normals):
        assert array is None or (
            array.shape[-2] == len(mesh.positions) and np.isfinite(array).all()
        )
    assert mesh.weights is None or np.allclose(mesh.weights.sum(1), 1)


def _check_clip(decoder):
    curves = decoder.curves()
    assert np.isfinite(curves.at(np.linspace(-1, curves.seconds + 1, 7))).all()


def _check_rig(bodies):
    """A changed rig is also given the size that it now has, or it would be refused for that."""
    with contextlib.suppress(zlib.error):
        data = zlib.decompressobj(BARE).decompress(b"".join(bodies)[4:], 2**21)
        bodies = encode_file(data) if len(bodies) == 1 else bodies
    skeleton = decode_rig(bodies)
    assert np.isfinite(skeleton.joint_matrices(skeleton.rest[None]).astype(np.float32)).all()


def _check_texture(decoder):
    assert decoder.pixels().shape[2] == 4
    if (size := decoder.size)[0] * size[1] <= 2**18:
        assert decoder.enlarged().shape == (size[1], size[0], 4)


_DECODERS = {
    Kind.MESH: (MeshDecoder, lambda decoder: _check_mesh(decoder.mesh())),
    Kind.NURBS: (NurbsDecoder, lambda decoder: _check_mesh(decoder.mesh(0.7))),
    Kind.TEXTURE: (TextureDecoder, _check_texture),
    Kind.CLIP: (ClipDecoder, _check_clip),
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
        elif unit.kind is Kind.RIG:
            _check_rig(bodies)
        else:
            make, check = _DECODERS[unit.kind]
            decoder = make(bodies[0])
            with contextlib.suppress(Malformed):
                for body in bodies[1:]:
                    decoder.refine(body)
            check(decoder)
    return True
