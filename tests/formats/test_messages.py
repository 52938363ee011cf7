"""The protocol, read from stored bytes both by gameod and as the docs say."""

import hmac
import importlib
import json
import re
import zlib
from pathlib import Path

import pytest
from attrs import frozen
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from msgspec import msgpack

from gameod.net.deflate import inflate
from gameod.net.handshake import Farewell, prove, write_handshake
from gameod.net.link.cipher import Cipher
from gameod.net.message import Message, decoder, encode
from gameod.protocol.codec.game_codec import Codec
from gameod.protocol.events import Verb
from gameod.protocol.handshake import read_handshake
from gameod.protocol.master_console import prove_director
from gameod.protocol.mirror_master import prove_master
from gameod.protocol.mirror_player import Welcome
from gameod.space import Vector2

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
PAGE = (ROOT / "docs/protocol.rst").read_text("utf-8")
DOCUMENTED = {
    f"{module}.{name}": re.findall(r"[^, ]+", row)
    for module, listing in re.findall(r":caption: (\S+)\n\n((?:   .*\n)+)", PAGE)
    for name, row in re.findall(r"(\w+) +\[(.*)\]", listing)
}
SAMPLES = {
    name: (bytes.fromhex(data), meaning)
    for line in (HERE / "protocol.txt").read_text("utf-8").splitlines()
    for name, data, meaning in [line.split(" ", 2)]
}
BINDING = bytes(range(32))


def kinds():
    for path in ROOT.glob("gameod/**/*.py"):
        if "(Message" in path.read_text("utf-8"):
            importlib.import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
    return {
        f"{kind.__module__.removeprefix('gameod.')}.{kind.__name__.lstrip('_')}": kind
        for base in (Message, Farewell)
        for kind in base.__subclasses__()
        if kind.__module__.startswith("gameod.")
    }


KINDS = kinds()


def test_every_message_is_documented_and_has_a_sample():
    assert set(KINDS) == set(DOCUMENTED) == set(SAMPLES)


def test_each_sample_means_what_it_did():
    for name, (data, meaning) in SAMPLES.items():
        message = decoder(KINDS[name])(data)
        assert (repr(message), encode(message)) == (meaning, data)


def test_each_sample_is_laid_out_as_documented():
    for name, (data, _) in SAMPLES.items():
        message = decoder(KINDS[name])(data)
        row = [getattr(message, w) if w.isidentifier() else json.loads(w) for w in DOCUMENTED[name]]
        assert encode(row) == data, name


def test_the_verbs_count_as_documented():
    words = re.findall(r"[\w-]+", re.search(r"(?s)from 0 through (.*?)\.", PAGE)[1])
    words.remove("and")
    assert [Verb[w.replace("set", "rules").replace("-", "_").upper()] for w in words] == [*Verb]


def test_a_greeting_is_framed_with_the_version():
    stored = b"\0\0\0\x13" + b"gameod" + b"\0\2" + b"\x96\x04\xa1a\xa3tag\xc2\xc2\x80"
    assert write_handshake(Welcome("a", "tag")) == stored
    assert read_handshake(stored[4:]) == Welcome("a", "tag")


@pytest.mark.parametrize(
    ("who", "proof"),
    [
        ("Two mirrors", lambda dialler: prove("sé", BINDING, dialler)),
        ("A master relay", lambda dialler: prove_master("sé", BINDING, dialler)),
        ("A console", lambda dialler: prove_director("sé", BINDING, dialler)),
    ],
)
def test_a_proof_is_made_as_documented(who, proof):
    text = re.search(rf'{who} +``"(.*)"``', PAGE)[1]
    for dialler, role in (True, text), (False, text.replace("dialler", "listener")):
        assert proof(dialler) == hmac.digest("sé".encode(), role.encode() + BINDING, "sha256")


def test_a_datagram_opens_as_documented():
    stored = bytes.fromhex(
        "b3986fe20000000000000001a8eb2710bb4a8af4e1b0a8b3a4ef1684"
        "ce5a0171521a2fda9337220524091c9ca23344e6fa41fbe8a52dca3b"
    )
    secret = HKDF(SHA256(), 68, None, b"gameod datagrams 1").derive(BINDING)
    plain = ChaCha20Poly1305(secret[:32]).decrypt(stored[:12], stored[12:], None)
    assert stored[:12] == secret[64:] + (1).to_bytes(8)
    assert msgpack.decode(plain)[5] == [[1, msgpack.encode([msgpack.encode([2, "hi"]), b""])]]
    assert Cipher(BINDING, dialler=False).open(stored) == (1, plain)


@pytest.mark.parametrize(
    ("before", "stored", "after"),
    [
        (b"", "2bc9485548cb2c2a2e5128cf2fca490100", b"the first world"),
        (b"the first world", "2b41e5ea28246724e6a5a7a60000", b"the first world, changed"),
    ],
)
def test_a_world_patch_inflates_as_documented(before, stored, after):
    data = bytes.fromhex(stored)
    assert zlib.decompressobj(-15, zdict=before or b"\0").decompress(data) == after
    assert inflate(before, data)[0] == after


def test_a_games_class_is_the_array_of_its_fields():
    @frozen
    class Ball:
        pos: Vector2
        verb: Verb
        owner: int | None

    stored, ball = b"\x93\x92\xce\0\1\x80\0\0\5\xc0", Ball(Vector2(1.5, 0), Verb(5), None)
    assert msgpack.decode(stored) == [[98304, 0], 5, None]
    assert (Codec(Ball).decode(stored), Codec(Ball).encode(ball)) == (ball, stored)
