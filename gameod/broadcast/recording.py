"""A broadcast in a file, with all that is needed to play it.

    "GAMEODRC" | format version (2 bytes) | entries, each: kind (1) | size (4) | data

An entry is a signed packet, as it was broadcast, or the pack's file, or the end. A programme
begins a new broadcast. So a password guards a recording too, and damage is found by signature.
The end may hold the SHA-256 of the entries before it. If that is right, no signature is checked:
they take a second for each half hour, and prove no more, since a recording brings its own key.
"""

import enum
import hashlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any, BinaryIO

from attrs import Factory, define

from gameod.broadcast.frames import CHUNK_SECONDS, KEY_CHUNKS
from gameod.broadcast.outcomes import read_outcome
from gameod.broadcast.packets import (
    MAX_PACKET,
    Kind,
    Lock,
    Packet,
    Programme,
    check,
    read_programme,
    unchecked,
)
from gameod.broadcast.tape import Tape
from gameod.content.copier import checked_pack
from gameod.content.pack import MAX_PACK_BYTES, Pack, pack_pieces
from gameod.wire.codec import Malformed

MAGIC = b"GAMEODRC"
FORMAT_VERSION = 1
KEY_EVERY = 5 * KEY_CHUNKS
_DAMAGED = "the recording is damaged"


class _Entry(enum.IntEnum):
    END = 0
    PACKET = 1
    PACK = 2


class Recorder:
    def __init__(self, write: Callable[[bytes], object]) -> None:
        self._sink, self._digest = write, hashlib.sha256()
        write(MAGIC + FORMAT_VERSION.to_bytes(2))

    def programme(self, raw: bytes) -> None:
        self._write(_entry(_Entry.PACKET, raw))

    def pack(self, pack: Pack) -> None:
        self._write(_entry(_Entry.PACK, b"".join(pack_pieces(pack))))

    def packets(self, packets: list[Packet]) -> None:
        self._write(b"".join(_entry(_Entry.PACKET, packet.raw) for packet in packets))

    def close(self) -> None:
        self._write(_entry(_Entry.END, self._digest.digest()))

    def _write(self, entries: bytes) -> None:
        self._digest.update(entries)
        self._sink(entries)


def _entry(kind: _Entry, data: bytes) -> bytes:
    return bytes([kind]) + len(data).to_bytes(4) + data


@define
class Reel:
    """One broadcast of a recording."""

    programme: Programme
    lock: Lock
    tape: Tape = Factory(Tape)
    pack: Pack | None = None

    def runs(self) -> Iterator[range]:
        """Each stretch of frames that can be played, from a key."""
        end = -1
        for start in sorted(self.tape.keys):
            if start > end and start in self.tape.frames:
                end = start
                while end in self.tape.frames:
                    end += 1
                yield range(start, end)


@define
class Recording:
    version: int
    reels: list[Reel] = Factory(list)
    flaw: str = ""
    """Why it ends before its end, if it does."""

    @property
    def seconds(self) -> float:
        return CHUNK_SECONDS * sum(len(run) for reel in self.reels for run in reel.runs())

    def lines(self) -> Iterator[Mapping[str, Any]]:
        """Its outcomes, as lines of the match log. Needs no game. Raises Malformed."""
        for reel in self.reels:
            for run in reel.runs():
                state = reel.tape.state_before(run.start)
                cuts = (cut for chunk in run for cut in state.read(reel.tape.frames[chunk]).cuts)
                news = (item for cut in cuts if cut.changes for item in cut.changes.news)
                yield from (read_outcome(item).line for item in news)


def read_recording(file: BinaryIO, password: str = "") -> Recording:
    """Raises ValueError with one line for a file of which nothing can be read."""
    head = file.read(len(MAGIC) + 2)
    if not head or not head.startswith(MAGIC[: len(head)]):
        raise ValueError("not a gameod recording")
    version = int.from_bytes(head[len(MAGIC) :]) if len(head) == len(MAGIC) + 2 else FORMAT_VERSION
    if version > FORMAT_VERSION:
        raise ValueError(f"the recording has format {version}; upgrade gameod")
    entries, sealed, flaw = _entries(file)
    recording = Recording(version, flaw=flaw)
    parts: dict[tuple[int, int], list[bytes]] = {}
    try:
        for kind, data in entries:
            _add(recording, kind, data, parts, password, unchecked if sealed else check)
    except Malformed:
        recording.flaw = _DAMAGED
    return recording


def _entries(file: BinaryIO) -> tuple[list[tuple[int, bytes]], bool, str]:
    """Those before the end, whether the end vouches for them, and any flaw."""
    entries: list[tuple[int, bytes]] = []
    digest = hashlib.sha256()
    while len(head := file.read(5)) == 5:
        kind, size = head[0], int.from_bytes(head[1:])
        if kind > max(_Entry) or size > (MAX_PACK_BYTES if kind == _Entry.PACK else MAX_PACKET):
            return entries, False, _DAMAGED
        if len(data := file.read(size)) < size:
            break
        if kind == _Entry.END:
            sealed = data == digest.digest()
            return entries, sealed, "" if sealed or not data else _DAMAGED
        digest.update(head + data)
        entries.append((kind, data))
    return entries, False, "the recording is cut short"


def _add(
    recording: Recording,
    kind: int,
    data: bytes,
    parts: dict[tuple[int, int], list[bytes]],
    password: str,
    read: Callable[[bytes, bytes], Packet | None],
) -> None:
    reel = recording.reels[-1] if recording.reels else None
    if kind == _Entry.PACKET and data[:1] == bytes([Kind.PROGRAMME]):
        programme = read_programme(data)
        recording.reels.append(Reel(programme, Lock.of(programme, password)))
        parts.clear()
    elif reel and kind == _Entry.PACK:
        reel.pack = checked_pack(data, reel.programme.scene)
    elif reel and kind == _Entry.PACKET and (packet := read(reel.programme.key, data)):
        place = packet.kind, packet.chunk
        if len(parts.setdefault(place, [])) != packet.part:
            raise Malformed("packets are out of order")
        parts[place].append(packet.data)
        if packet.part + 1 == packet.parts:
            held = reel.tape.keys if packet.kind == Kind.KEY else reel.tape.frames
            held[packet.chunk] = reel.lock.open(*place, b"".join(parts.pop(place)))
    else:
        raise Malformed("an entry is not part of the broadcast")
