"""How 200 ms of commentary lie in `Layers.voice`. Nothing here needs a codec.

    +------+------+-------------+------+-------------+
    | back | size | Opus packet | size | Opus packet | ...five packets of 40 ms, in mono
    | 1    | 1    |             | 1    |             |
    +------+------+-------------+------+-------------+

The speech belongs to the chunk `back` before the one that carries it. So words about a picture
that has just aired are still in step, since spectators play 4 s behind the newest chunk.
"""

from collections.abc import Callable, Iterable

RATE = 48_000
PACKETS = 5
CHUNK_SAMPLES = 9600
MAX_SPEECH = 360
"""With `back` and the layers' own framing, under 16 kbit/s."""
MAX_BACK = 10


def join(packets: Iterable[bytes]) -> bytes:
    return b"".join(bytes([len(packet)]) + packet for packet in packets)


def split(speech: bytes) -> list[bytes]:
    """Always five packets. One that is missing is empty."""
    packets, at = [], 0
    for _ in range(PACKETS):
        size = speech[at] if at < len(speech) else 0
        packets.append(speech[at + 1 : at + 1 + size])
        at += 1 + size
    return packets


def carried(speech: bytes, back: int) -> bytes:
    return bytes([back]) + speech


def speech_of(chunk: int, voice_in: Callable[[int], bytes | None]) -> bytes:
    """What was said over a chunk, from whichever carries it; nothing if none does."""
    for back in range(MAX_BACK + 1):
        if (voice := voice_in(chunk + back)) and voice[0] == back:
            return voice[1:]
    return b""
