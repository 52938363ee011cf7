"""The pack file: whole or refused."""

import os
import struct

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.content.codecs.unit import Kind, digest, seal
from gameod.content.pack.file import Pack, read_pack, write_pack
from gameod.content.pack.scene import Key, Model, PackScene, Part, Thing
from gameod.net.message import encode
from tests.content.samples import damaged, small_pack

PACK = small_pack()
FILE = seal(Kind.FILE, [b"x"])
MESH = seal(Kind.MESH, [b"x"])


def forge(scene, *units):
    """A pack as docs/formats.rst describes it, with true hashes and no other check."""
    body = encode(scene)
    head = b"GAMEODPK" + struct.pack(">HII", 2, len(units), len(body)) + digest(body) + body
    records = (u.name + b"".join(len(r).to_bytes(2) + r for r in u.records) for u in units)
    return head + b"".join(records)


def model(*args):
    return seal(Kind.MODEL, [encode(Model((Part(*args),)))])


def placing(unit, **more):
    return PackScene(things=(Thing(unit.name, (0, 0, 0), 1, 1, **more),))


WHOLE = forge(PACK.scene, *PACK.units.values())


def test_a_pack_comes_back_as_it_was_in_the_documented_format(tmp_path):
    write_pack(PACK, tmp_path / "a.pack")
    assert (tmp_path / "a.pack").read_bytes() == WHOLE
    pack = read_pack(tmp_path / "a.pack")
    assert (pack.scene, pack.units) == (PACK.scene, PACK.units)


@settings(max_examples=300)
@given(st.data())
def test_any_damage_is_refused_in_one_line(tmp_path, data):
    spoilt = data.draw(damaged(WHOLE).filter(lambda spoilt: spoilt != WHOLE))
    (tmp_path / "a.pack").write_bytes(spoilt)
    with pytest.raises(ValueError, match=r"\A[^\n]*a\.pack: [^\n]+\Z"):
        read_pack(tmp_path / "a.pack")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a gameod pack"),
        (WHOLE[:-1], "cut short"),
        (WHOLE + b"\n", "goes on after"),
        (b"GAMEODPK\0\3", "format 3.*upgrade"),
        (WHOLE[:10] + b"\xff" * 4 + WHOLE[14:], "units, and the limit"),
        (WHOLE[:14] + b"\xff" * 4 + WHOLE[18:], "bytes of scene, and the limit"),
        (forge(placing(FILE)), "model .* is missing"),
        (forge(placing(FILE), FILE), "model .* is a file"),
        (forge(PackScene(names={"a": FILE.name})), "named unit .* is missing"),
        (forge(PackScene(), model(MESH.name)), "shape .* is missing"),
        (forge(PackScene(), model(MESH.name, MESH.name), MESH), "texture .* is a mesh"),
        (forge(PackScene(), seal(Kind.MODEL, [b"\xc1"])), "damaged"),
        (forge(PackScene(), seal(Kind.MODEL, [b"", b""])), "more than one record"),
        (forge(placing(FILE, scale=float("nan"))), "damaged"),
        (forge(placing(m := model(MESH.name), keys=(Key(5, (0, 0, 0)),)), m, MESH), "keyframes"),
        *(
            (forge(PackScene(names={name: FILE.name}), FILE), "the name")
            for name in ("../a", "/a", "a/../../b", "..\\a", "a\0", "", "a/", "\x1b[2J")
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_says_why(tmp_path, data, cause):
    (tmp_path / "a.pack").write_bytes(data)
    with pytest.raises(ValueError, match=cause):
        read_pack(tmp_path / "a.pack")


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(OSError(28, "No space left"), ValueError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_the_old_pack_survives_a_failed_write(tmp_path, monkeypatch, fault, raised):
    def fail(descriptor):
        raise fault

    (tmp_path / "a.pack").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        write_pack(PACK, tmp_path / "a.pack")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_pack_that_could_not_be_read_is_not_written(tmp_path):
    scene = msgspec.structs.replace(PACK.scene, names={"gone": FILE.name})
    with pytest.raises(ValueError, match="is missing"):
        write_pack(Pack(scene, PACK.units), tmp_path / "a.pack")
    assert not list(tmp_path.iterdir())
