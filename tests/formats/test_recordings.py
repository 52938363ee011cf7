"""A master's recording of format 2, with a password. The sample never changes."""

import hashlib
import io
import struct
import zlib
from pathlib import Path

from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from msgspec import msgpack

from clients.tag import Tag
from gameod.broadcast.format.recording import read_recording
from gameod.broadcast.viewer.recording_player import RecordingPlayer

DATA = (Path(__file__).parent / "tag-2.rec").read_bytes()


def test_it_is_laid_out_as_documented():
    file, entries = io.BytesIO(DATA), []
    assert file.read(10) == b"GAMEODRC\0\2"
    while head := file.read(5):
        entries.append((head[0], file.read(int.from_bytes(head[1:]))))
    (_, programme), *middle, end = entries
    assert end == (0, hashlib.sha256(DATA[10:-37]).digest())
    assert {kind for kind, _ in middle} == {3, 4, 5, 6}
    salt = msgpack.decode(programme[15:-64])[5]
    cipher = ChaCha20Poly1305(hashlib.scrypt(b"sesame", salt=salt, n=2**14, r=8, p=1)[:32])
    for kind, data in middle:
        checksum, broadcast, chunk = struct.unpack_from(">III", data)
        assert (checksum, broadcast) == (zlib.crc32(bytes([kind]) + data[4:]), 0)
        if kind == 6:
            assert data[12:].startswith(b"GAMEODPK")
        else:
            assert cipher.decrypt(bytes([128 + kind]) + chunk.to_bytes(11), data[12:], None)


def test_it_plays():
    recording_player = RecordingPlayer(read_recording(io.BytesIO(DATA), "sesame"), lambda _: Tag())
    recording_player.advance(10)
    assert (recording_player.problem, recording_player.recording.flaw) == (None, "")
    assert [(outcome.type, outcome.tick) for outcome in recording_player.news()] == [
        ("tag", 181),
        ("tag", 244),
        ("tag", 368),
        ("tag", 529),
    ]
    assert len(recording_player.content.things) == 1
