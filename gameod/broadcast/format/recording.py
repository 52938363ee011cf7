"""A broadcast in a file, with all that is needed to play it.

    "GAMEODRC" | format version (2 bytes) | entries, each: kind (1) | size (4) | data

A relay writes the signed packets that it receives. A master writes each frame as soon as it is cut,
so that its delay buffer is on disk too, and the frame's layers when it airs. Either way a password
guards the recording. A programme begins each broadcast in it.

The end may hold the SHA-256 of the entries before it. If that is right, no signature is checked:
they take a second for each half hour, and prove no more, since a recording brings its own key.
"""

import enum
import hashlib
import struct
import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any, BinaryIO

from attrs import Factory, define

from gameod.broadcast.format.frame_store import SMALL_KEYFRAME_BYTES, FrameStore
from gameod.broadcast.format.frames import CHUNK_SECONDS, KEYFRAME_CHUNKS
from gameod.broadcast.format.layers import NO_LAYERS, Layers
from gameod.broadcast.format.packets import (
    MAX_PACKET,
    Lock,
    PacketKind,
    Programme,
    SignedPacket,
    check,
    read_programme,
    unchecked,
)
from gameod.broadcast.format.sealed_pack import open_pack
from gameod.content.delivery.copier import checked_pack
from gameod.content.pack.file import MAX_PACK_BYTES, Pack, pack_pieces, parse_pack
from gameod.net.message import Malformed, encode

MAGIC = b"GAMEODRC"
FORMAT_VERSION = 2
KEYFRAME_EVERY = 5 * KEYFRAME_CHUNKS
LARGE_KEYFRAME_EVERY = 1500
"""A large keyframe is written once the frames have taken as much room, or after five minutes."""
_DAMAGED = "the recording is damaged"
_HAS_GAP = "a part of the match is missing from the recording"
_NO_ARENA = "the arena is missing from the recording"
_PLACE = struct.Struct(">II")
"""A broadcast's number, and a chunk's."""
_NONCE_KINDS = 0x80
"""Added to an entry's kind, so that it shares no nonce with a packet."""


class _Entry(enum.IntEnum):
    """From KEYFRAME on, the data is: CRC-32 of the kind and the rest (4) | `_PLACE` | payload."""

    END = 0
    PACKET = 1
    PLAIN_PACK = 2
    """Of format 1 alone."""
    KEYFRAME = 3
    FRAME = 4
    LAYERS = 5
    PACK = 6
    GAP = 7


class Recorder:
    """Writes a recording's file."""

    def __init__(self, write: Callable[[bytes], object]) -> None:
        self._sink, self._digest = write, hashlib.sha256()
        self._broadcasts = 0
        self._scenes: set[bytes] = set()
        write(MAGIC + FORMAT_VERSION.to_bytes(2))

    def programme(self, raw: bytes, lock: Lock | None = None) -> "BroadcastWriter":
        """Begin a broadcast. A master gives the `lock` that is to encrypt its frames."""
        self._write(_Entry.PACKET, raw)
        self._broadcasts += 1
        return BroadcastWriter(self, self._broadcasts - 1, lock or Lock("", b""))

    def packets(self, packets: list[SignedPacket]) -> None:
        """Of the last broadcast."""
        for packet in packets:
            self._write(_Entry.PACKET, packet.raw)

    def close(self) -> None:
        self._write(_Entry.END, self._digest.digest())

    def _write_to_broadcast(self, kind: _Entry, broadcast: int, chunk: int, payload: bytes) -> None:
        data = _PLACE.pack(broadcast, chunk) + payload
        self._write(kind, _checksum(kind, data) + data)

    def _write_pack(self, broadcast: int, pack: Pack) -> None:
        scene = hashlib.sha256(encode(pack.scene)).digest()
        if scene not in self._scenes:
            self._scenes.add(scene)
            self._write_to_broadcast(_Entry.PACK, broadcast, 0, b"".join(pack_pieces(pack)))

    def _write(self, kind: _Entry, data: bytes) -> None:
        entry = bytes([kind]) + len(data).to_bytes(4) + data
        self._digest.update(entry)
        self._sink(entry)


def _checksum(kind: int, data: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(bytes([kind]))).to_bytes(4)


class BroadcastWriter:
    """Writes one broadcast. A master may be writing the next before the last has aired."""

    def __init__(self, recorder: Recorder, number: int, lock: Lock) -> None:
        self._recorder, self._number, self._lock = recorder, number, lock
        self._last_keyframe: int | None = None
        self._bytes_since_keyframe = 0

    def keyframe(self, chunk: int, data: bytes) -> None:
        """Only as many are kept as seeking needs."""
        if self._keeps_keyframe(chunk, len(data)):
            self._write(_Entry.KEYFRAME, chunk, data)

    def frame(self, chunk: int, data: bytes) -> None:
        self._count(chunk, len(data))
        self._write(_Entry.FRAME, chunk, data)

    def layers(self, chunk: int, layers: Layers) -> None:
        if layers != NO_LAYERS:
            self._write(_Entry.LAYERS, chunk, encode(layers))

    def signed(self, packets: list[SignedPacket]) -> None:
        """A whole keyframe or chunk, as a relay has received it."""
        size = sum(len(packet.data) for packet in packets)
        if packets[0].kind != PacketKind.KEYFRAME:
            self._count(packets[0].chunk, size)
        elif not self._keeps_keyframe(packets[0].chunk, size):
            return
        self._recorder.packets(packets)

    def start_at(self, keyframe: list[SignedPacket]) -> None:
        """A relay's chunks begin, or go on after a gap, from this keyframe."""
        if self._last_keyframe != keyframe[0].chunk:
            self.keep_next_keyframe()
            self.signed(keyframe)

    def keep_next_keyframe(self) -> None:
        self._last_keyframe = None

    def pack(self, pack: Pack) -> None:
        """As it is broadcast, and so sealed if there is a password. Each is written once."""
        self._recorder._write_pack(self._number, pack)

    def gap(self) -> None:
        """Say that a part of the match never came."""
        self._recorder._write_to_broadcast(_Entry.GAP, self._number, 0, b"")

    def _count(self, chunk: int, size: int) -> None:
        if chunk > 0:  # the first holds the whole state, and so is as good as a keyframe
            self._bytes_since_keyframe += size

    def _keeps_keyframe(self, chunk: int, size: int) -> bool:
        if self._last_keyframe is not None:
            cheap = size <= max(SMALL_KEYFRAME_BYTES, self._bytes_since_keyframe)
            if chunk - self._last_keyframe < (KEYFRAME_EVERY if cheap else LARGE_KEYFRAME_EVERY):
                return False
        self._last_keyframe, self._bytes_since_keyframe = chunk, 0
        return True

    def _write(self, kind: _Entry, chunk: int, plain: bytes) -> None:
        payload = self._lock.close(_NONCE_KINDS + kind, chunk, plain)
        self._recorder._write_to_broadcast(kind, self._number, chunk, payload)


@define
class RecordedBroadcast:
    """One broadcast of a recording."""

    programme: Programme
    lock: Lock
    frame_store: FrameStore = Factory(FrameStore)
    pack: Pack | None = None


@define
class Recording:
    """A file that has been read."""

    version: int
    broadcasts: list[RecordedBroadcast] = Factory(list)
    flaw: str = ""
    """Why it is not whole, if it is not."""

    @property
    def seconds(self) -> float:
        runs = (run for broadcast in self.broadcasts for run in broadcast.frame_store.runs())
        return CHUNK_SECONDS * sum(map(len, runs))

    def lines(self) -> Iterator[Mapping[str, Any]]:
        """Its outcomes, each as `Outcome.line`. Needs no game. Raises Malformed."""
        for broadcast in self.broadcasts:
            for run in broadcast.frame_store.runs():
                for chunk in broadcast.frame_store.chunks(run):
                    yield from (mark.outcome.line for mark in chunk.marks)


def read_recording(file: BinaryIO, password: str = "") -> Recording:
    """Raises ValueError with one line for a file of which nothing can be read."""
    head = file.read(len(MAGIC) + 2)
    if not head or not head.startswith(MAGIC[: len(head)]):
        raise ValueError("not a gameod recording")
    version = int.from_bytes(head[len(MAGIC) :]) if len(head) == len(MAGIC) + 2 else FORMAT_VERSION
    if version > FORMAT_VERSION:
        raise ValueError(f"the recording has format {version}; upgrade gameod")
    entries, sealed, flaw = _entries(file)
    reader = _EntryReader(password, check_signatures=not sealed)
    try:
        for kind, data in entries:
            reader.add(kind, data)
    except Malformed:
        flaw = _DAMAGED
    for broadcast in reader.broadcasts:
        broadcast.pack = reader.packs.get(broadcast.programme.scene)
    return Recording(version, reader.broadcasts, flaw or reader.what_is_missing())


def _entries(file: BinaryIO) -> tuple[list[tuple[int, bytes]], bool, str]:
    """Those before the end, whether the end vouches for them, and any flaw."""
    entries: list[tuple[int, bytes]] = []
    digest = hashlib.sha256()
    while len(head := file.read(5)) == 5:
        kind, size = head[0], int.from_bytes(head[1:])
        if kind > max(_Entry) or size > (MAX_PACKET if kind <= _Entry.PACKET else MAX_PACK_BYTES):
            return entries, False, _DAMAGED
        if len(data := file.read(size)) < size:
            break
        if kind == _Entry.END:
            sealed = data == digest.digest()
            return entries, sealed, "" if sealed or not data else _DAMAGED
        digest.update(head + data)
        entries.append((kind, data))
    return entries, False, "the recording is cut short"


class _EntryReader:
    """Builds a recording's broadcasts from its entries, in order."""

    def __init__(self, password: str, check_signatures: bool) -> None:
        self.broadcasts: list[RecordedBroadcast] = []
        self.packs: dict[bytes, Pack] = {}
        """By the hash of the scene."""
        self._password = password
        self._read_packet = check if check_signatures else unchecked
        self._parts: dict[tuple[int, int], list[bytes]] = {}
        self._has_gap = False

    def add(self, kind: int, data: bytes) -> None:
        """Raises Malformed."""
        if kind == _Entry.PACKET and data[:1] == bytes([PacketKind.PROGRAMME]):
            programme = read_programme(data)
            self.broadcasts.append(RecordedBroadcast(programme, Lock.of(programme, self._password)))
            self._parts.clear()
        elif not self.broadcasts:
            raise Malformed("an entry is not part of a broadcast")
        elif kind == _Entry.PACKET:
            self._add_packet(self.broadcasts[-1], data)
        elif kind == _Entry.PLAIN_PACK:
            scene = self.broadcasts[-1].programme.scene
            self.packs[scene] = checked_pack(data, scene)
        else:
            self._add_to_broadcast(kind, data)

    def what_is_missing(self) -> str:
        if self._has_gap:
            return _HAS_GAP
        shown = (broadcast for broadcast in self.broadcasts if broadcast.frame_store.frames)
        return (
            _NO_ARENA
            if any(broadcast.programme.scene and not broadcast.pack for broadcast in shown)
            else ""
        )

    def _add_packet(self, broadcast: RecordedBroadcast, raw: bytes) -> None:
        if not (packet := self._read_packet(broadcast.programme.key, raw)):
            raise Malformed("a packet is not part of the broadcast")
        place = packet.kind, packet.chunk
        if len(self._parts.setdefault(place, [])) != packet.part:
            raise Malformed("packets are out of order")
        self._parts[place].append(packet.data)
        if packet.part + 1 == packet.parts:
            store = broadcast.frame_store
            held = store.keyframes if packet.kind == PacketKind.KEYFRAME else store.frames
            held[packet.chunk] = broadcast.lock.open(*place, b"".join(self._parts.pop(place)))

    def _add_to_broadcast(self, kind: int, data: bytes) -> None:
        checksum, data = data[:4], data[4:]
        if len(data) < _PLACE.size or checksum != _checksum(kind, data):
            raise Malformed("an entry is damaged")
        number, chunk = _PLACE.unpack_from(data)
        if number >= len(self.broadcasts):
            raise Malformed("an entry is not part of a broadcast")
        broadcast, payload = self.broadcasts[number], data[_PLACE.size :]
        if kind == _Entry.GAP:
            self._has_gap = True
        elif kind == _Entry.PACK:
            self.packs[broadcast.programme.scene] = _read_pack(broadcast, payload)
        elif kind == _Entry.LAYERS and chunk not in broadcast.frame_store.frames:
            raise Malformed("layers come before their frame")
        else:
            plain = broadcast.lock.open(_NONCE_KINDS + kind, chunk, payload)
            store = broadcast.frame_store
            held = store.keyframes if kind == _Entry.KEYFRAME else store.frames
            held[chunk] = held[chunk] + plain if kind == _Entry.LAYERS else plain


def _read_pack(broadcast: RecordedBroadcast, file: bytes) -> Pack:
    if not broadcast.programme.salt:
        return checked_pack(file, broadcast.programme.scene)
    sealed = parse_pack(file)
    names = sealed.scene.setting.preload
    pieces = {name: sealed.units[unit].bodies() for name, unit in names.items()}
    return open_pack(pieces, broadcast.lock, broadcast.programme.scene)
