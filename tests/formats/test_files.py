"""Files of version 1, read both by gameod and as the docs say. The samples never change."""

import hashlib
import io
import json
import shutil
import ssl
import struct
import zlib
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from msgspec import msgpack

from clients.tag import Tag
from gameod.broadcast.format.recording import read_recording
from gameod.broadcast.viewer.recording_player import RecordingPlayer
from gameod.content.pack.file import read_pack
from gameod.daemons.storage.bans import BanFile
from gameod.daemons.storage.match_log import MatchLogFile
from gameod.net.node import MatchLogEntry
from gameod.online import Status
from gameod.protocol.mirror_mirror import Ban
from gameod.runtime.files.content_cache import DiskCache
from gameod.runtime.files.user_folder import KnownServers
from gameod.runtime.tls.certificates import proven_fingerprints
from gameod.runtime.tls.identity import kept_identity
from gameod.ui.toolkit.settings import SettingsFile

HERE = Path(__file__).parent
PACK, RECORDING = HERE.parent / "content/format-1.pack", HERE / "tag-1.rec"
FINGERPRINT = "5313ea13f0321d3953b4eba546c99e7c6866e39d6e213df2e01b0450772b47b4"


@pytest.fixture
def client(tmp_path, monkeypatch):
    monkeypatch.setenv("GAMEOD_HOME", str(tmp_path / "client"))
    return shutil.copytree(HERE / "client-1", tmp_path / "client")


@pytest.fixture
def server(tmp_path):
    return shutil.copytree(HERE / "server-1", tmp_path / "server")


def short_hash(data):
    return hashlib.sha256(data).digest()[:16]


def records_of(name, file):
    """One unit, each record of which must have the hash that the one before it gave."""
    records = [file.read(int.from_bytes(file.read(2)))]
    for _ in range(int.from_bytes(records[0][1:3]) - 1):
        records.append(file.read(int.from_bytes(file.read(2))))
    promised = [name, records[0][3:19], *(record[:16] for record in records[1:])]
    assert [short_hash(record) for record in records] == promised[:-1]
    return records


def test_a_pack():
    file, pack = io.BytesIO(PACK.read_bytes()), read_pack(PACK)
    magic, version, count, size, digest = struct.unpack(">8sHII16s", file.read(34))
    assert (magic, version, short_hash(scene := file.read(size))) == (b"GAMEODPK", 1, digest)
    assert msgpack.decode(scene)[2] == pack.scene.names
    units = {(name := file.read(16)): records_of(name, file) for _ in range(count)}
    assert units == {name: [*unit.records] for name, unit in pack.units.items()}
    assert {records[0][0] for records in units.values()} == {0, 1, 2, 3, 4}
    assert not file.read()


def entries_of(data):
    file = io.BytesIO(data)
    assert file.read(10) == b"GAMEODRC\0\1"
    while head := file.read(5):
        yield head[0], file.read(int.from_bytes(head[1:]))


def test_a_recording():
    data = RECORDING.read_bytes()
    *entries, end = entries_of(data)
    assert end == (0, hashlib.sha256(data[10:-37]).digest())
    programme, *packets = (packet for kind, packet in entries if kind == 1)
    key, game, *_ = msgpack.decode(programme[15:-64])
    assert (programme[0], game) == (1, "tag")
    for packet in programme, *packets:
        assert packet[1:3] == key[:2]
        Ed25519PublicKey.from_public_bytes(key).verify(packet[-64:], packet[:-64])
    last = [packet for packet in packets if packet[0] == 2][-1]
    _, tick, _, world, _, bodies, *_ = msgpack.decode(zlib.decompress(last[15:-64], -15))
    primer = world + b"".join(msgpack.encode([n, 0, bodies[n][-1]]) for n in sorted(bodies))
    chunk = next(packet[15:-64] for packet in packets[packets.index(last) + 1 :])
    until, _, live = msgpack.decode(zlib.decompressobj(-15, zdict=primer).decompress(chunk))
    assert (len(bodies), live) == (4, True)
    assert 0 <= until - tick <= 12


def test_a_recording_plays():
    with RECORDING.open("rb") as file:
        recording_player = RecordingPlayer(read_recording(file), lambda _: Tag())
    while recording_player.status is not Status.CLOSED:
        recording_player.advance(0.5)
    assert (recording_player.problem, recording_player.recording.flaw) == (None, "")
    assert [(outcome.type, outcome.tick) for outcome in recording_player.news()][:2] == [
        ("tag", 260),
        ("tag", 444),
    ]


def test_the_cache(client):
    (path,) = (client / "cache/1").iterdir()
    name = bytes.fromhex(path.name)
    records = records_of(name, io.BytesIO(path.read_bytes()))
    assert [*DiskCache().load(name)] == records == [*read_pack(PACK).units[name].records]


def test_settings_and_known_servers(client):
    file = SettingsFile()
    assert (file.problem, file.settings.name, file.settings.keys) == ("", "Zoë", {"left": ["J"]})
    assert KnownServers() == {"example.org:7460": FINGERPRINT}


def test_a_state_folder(server):
    certificate = ssl.PEM_cert_to_DER_cert((server / "identity/certificate.pem").read_text())
    assert FINGERPRINT in proven_fingerprints(kept_identity(server).certificate, [])
    assert hashlib.sha256(certificate).hexdigest() == FINGERPRINT
    assert BanFile(server, "a").read() == [
        Ban("name mallory", 1, True, "spam"),
        Ban("address 192.0.2.7/32", 2, False, ""),
    ]


def test_a_match_log_is_resumed(server):
    path = server / "match.jsonl"
    before, log = path.read_bytes(), MatchLogFile(path)
    last = json.loads(before.splitlines()[-1])
    assert (last["format"], last["seq"]) == (1, 2)
    for seq in 2, 3:
        log.append(MatchLogEntry(match=last["match"], number=seq, line=b'{"seq":%d}' % seq))
    log.close()
    assert path.read_bytes() == before + b'{"seq":3}\n'
