"""Hands a broadcast's commentary to the page, a chunk at a time, as Ogg Opus files.

Browsers decode those on any page, whereas their decoder of bare packets needs https.
"""

import math
import struct
from collections.abc import Sequence
from functools import cache

from gameod.broadcast.format.frames import CHUNK_SECONDS
from gameod.broadcast.format.speech import CHUNK_SAMPLES, PACKETS, RATE, speech_of, split
from gameod.broadcast.viewer.playhead import Playhead
from gameod.browser.screen.sound import order

AHEAD = 2
"""Chunks by which the page is ahead of the picture, so that it has time to decode."""
PACKET_SAMPLES = CHUNK_SAMPLES // PACKETS
FIRST_PAGE, LAST_PAGE = 2, 4
CRC_POLYNOMIAL = 0x04C11DB7


class Commentary:
    def __init__(self) -> None:
        self._next: int | None = None
        """The first chunk that the page lacks."""

    def play(self, playhead: Playhead, speed: float) -> None:
        """Call in each frame."""
        present = math.floor(playhead.position)
        in_step = self._next is not None and present <= self._next <= present + AHEAD + 1
        if speed != 1 or not in_step:
            self.stop()
        if speed != 1:
            return
        for chunk in range(present if self._next is None else self._next, present + AHEAD + 1):
            if packets := _packets(playhead, chunk):
                wait = (chunk - playhead.position) * CHUNK_SECONDS
                order("speech", ogg_opus(_packets(playhead, chunk - 1), packets), wait)
        self._next = present + AHEAD + 1

    def stop(self) -> None:
        if self._next is not None:
            self._next = None
            order("hush")


def _packets(playhead: Playhead, chunk: int) -> list[bytes]:
    def voice_in(number: int) -> bytes | None:
        layers = playhead.layers(number)
        return layers.voice if layers else None

    return [packet for packet in split(speech_of(chunk, voice_in)) if packet]


def ogg_opus(before: Sequence[bytes], packets: Sequence[bytes]) -> bytes:
    """As RFC 7845 has it. The packets `before` only bring the decoder into the right state."""
    skipped = len(before) * PACKET_SAMPLES
    head = struct.pack("<8sBBHIhB", b"OpusHead", 1, 1, skipped, RATE, 0, 0)
    tags = b"OpusTags" + bytes(8)
    end = skipped + len(packets) * PACKET_SAMPLES
    sound = _page(2, LAST_PAGE, end, [*before, *packets])
    return _page(0, FIRST_PAGE, 0, [head]) + _page(1, 0, 0, [tags]) + sound


def _page(number: int, flags: int, samples: int, packets: Sequence[bytes]) -> bytes:
    lacing = b"".join(b"\xff" * (len(each) // 255) + bytes([len(each) % 255]) for each in packets)
    before_crc = struct.pack("<4sBBqII", b"OggS", 0, flags, samples, 1, number)
    after_crc = bytes([len(lacing)]) + lacing + b"".join(packets)
    return before_crc + struct.pack("<I", _crc(before_crc + bytes(4) + after_crc)) + after_crc


def _crc(data: bytes) -> int:
    """Ogg's is not zlib's: its bits run the other way."""
    crc = 0
    for byte in data:
        crc = (crc << 8 & 0xFFFFFFFF) ^ _remainder(crc >> 24 ^ byte)
    return crc


@cache
def _remainder(byte: int) -> int:
    value = byte << 24
    for _ in range(8):
        value = (value << 1 & 0xFFFFFFFF) ^ (CRC_POLYNOMIAL if value >> 31 else 0)
    return value
