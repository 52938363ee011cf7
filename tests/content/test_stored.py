"""A pack of each released format must open whole, for ever. Never write these files again."""

import hashlib
from pathlib import Path

import numpy as np
import pytest

from gameod.content.codecs.animation.clip_records import decode_clip
from gameod.content.codecs.animation.rig_codec import decode_rig
from gameod.content.codecs.files import decode_file
from gameod.content.codecs.mesh import MeshDecoder
from gameod.content.codecs.nurbs import NurbsDecoder
from gameod.content.codecs.texture import TextureDecoder
from gameod.content.pack.file import pack_pieces, read_pack
from gameod.content.pack.scene import Sampler, Wrap
from tests.content.samples import PYRAMID, arm_mesh, turned


@pytest.fixture(scope="module")
def pack():
    return read_pack(Path(__file__).with_name("format-1.pack"))


@pytest.fixture(scope="module")
def second():
    return read_pack(Path(__file__).with_name("format-2.pack"))


def decode(kind, unit):
    base, *refinements = unit.bodies()
    decoder = kind(base)
    for body in refinements:
        decoder.refine(body)
    return decoder


def test_the_scene_and_a_file(pack):
    setting, (still, moving) = pack.scene.setting, pack.scene.things
    assert (setting.arena, setting.scope, setting.start) == (10000, 15000, (1000, 2000, 90))
    assert set(setting.preload) == {"floor", "car1"}
    assert (still.place(0), still.scale, moving.place(2)) == ((110, 50, 0, 180), 2, (20, 0, 5, 45))
    note = pack.units[pack.scene.names["notes/caf\xe9.txt"]]
    assert decode_file(note.bodies()) == b"three laps\r\n"


@pytest.mark.parametrize(
    ("name", "size", "digest"),
    [("floor", (72, 72), "9d7d533a9c4378c5"), ("tiles.png", (30, 20), "9212b9e2b41d44b2")],
)
def test_a_lossy_and_a_lossless_texture(pack, name, size, digest):
    decoder = decode(TextureDecoder, pack.units[pack.scene.names[name]])
    assert (decoder.size, hashlib.sha256(decoder.pixels()).hexdigest()[:16]) == (size, digest)


def test_a_mesh(pack):
    [part] = pack.model(pack.scene.names["car1"]).parts
    assert (part.colour, part.texture) == (0xFF8800FF, pack.scene.names["floor"])

    def corners(mesh):
        return sorted(np.hstack([mesh.positions, mesh.uv])[mesh.faces.ravel()].round(2).tolist())

    assert corners(decode(MeshDecoder, pack.units[part.shape]).mesh()) == corners(PYRAMID)


def test_a_coloured_mesh_of_several_records(pack):
    unit = pack.units[pack.scene.names["hill"]]
    mesh = decode(MeshDecoder, unit).mesh()
    x, y, z = mesh.positions.T
    assert (len(unit.records) > 1, len(mesh.faces)) == (True, 2 * 11 * 11)
    assert z == pytest.approx(np.sin(x) * np.cos(y), abs=0.002)
    assert mesh.colours[:, 0] == pytest.approx(20 * x, abs=1)


def test_a_surface(pack):
    [part] = pack.model(pack.scene.things[1].model).parts
    mesh = decode(NurbsDecoder, pack.units[part.shape]).mesh(seconds=0)
    assert len(mesh.faces) == 2048
    assert mesh.positions[1] == pytest.approx([-0.336, 3, 1.916])
    assert mesh.positions[:, 1].mean() == pytest.approx(1.5)


def test_an_old_pack_is_passed_on_as_it_is_and_keeps_its_cut_outs(pack):
    assert b"".join(pack_pieces(pack)) == Path(__file__).with_name("format-1.pack").read_bytes()
    [part] = pack.model(pack.scene.names["car1"]).parts
    assert (part.blended, part.cutoff, part.opacity, part.emissive) == (False, 0.5, 1, 0)


def test_a_material_and_a_mesh_with_every_attribute(second):
    [part] = second.model(second.scene.names["arm"]).parts
    assert (part.blended, part.roughness, part.transmission) == (True, 0.5, 0.25)
    assert (part.emissive, part.emissive_sampler) == (
        0xFF8800,
        Sampler(Wrap.CLAMP, Wrap.MIRROR, True),
    )
    unit, wanted = second.units[part.shape], arm_mesh()
    mesh = decode(MeshDecoder, unit).mesh()
    assert (len(unit.records) > 1, len(mesh.faces)) == (True, len(wanted.faces))
    source = np.linalg.norm(mesh.positions[:, None] - wanted.positions, axis=2).argmin(1)
    assert np.allclose(mesh.positions, wanted.positions[source], atol=1e-4)
    assert np.allclose(mesh.normals, wanted.normals[source], atol=0.02)
    assert np.allclose((mesh.joints * mesh.weights).sum(1), wanted.weights[source, 1], atol=1e-3)
    assert np.allclose(mesh.morphs, wanted.morphs[:, source], atol=1e-4)
    assert np.allclose(mesh.morph_normals, (0.25, 0, 0))


def test_a_rig_and_a_clip_of_several_records(second):
    model = second.model(second.scene.names["arm"])
    skeleton = decode_rig(second.units[model.rig].bodies())
    assert [(node.name, node.parent) for node in skeleton.nodes] == [
        ("upper", None),
        ("lower", "upper"),
    ]
    assert skeleton.inverse_binds[1, 0].tolist() == [1, 0, 0, -1]
    bodies = second.units[model.clips["wave"]].bodies()
    [[rotation, scale, weight]] = decode_clip(bodies).at(np.array([5.0]))
    assert (len(bodies), model.clip) == (4, "idle")
    assert rotation == pytest.approx(turned(80 * np.sin(25))[0], abs=2e-4)
    assert (scale[0], weight[0]) == pytest.approx((2, 1), abs=2e-4)
