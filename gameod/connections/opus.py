"""Speech to Opus and back, a chunk at a time, through PyAV."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gameod.broadcast.format.speech import CHUNK_SAMPLES, PACKETS, RATE, join, split
from gameod.errors import ServiceError, explained

if TYPE_CHECKING:
    import av

Samples = NDArray[np.int16]
"""Mono, at 48 kHz."""

BIT_RATE = 13_600
LOOKAHEAD = 312
"""The samples by which what comes out of the codec follows what went in."""
_PACKET_SAMPLES = CHUNK_SAMPLES // PACKETS


def require() -> Any:
    """PyAV. Raises ServiceError if it is not installed."""
    try:
        import av
    except ImportError as error:
        raise ServiceError("commentary needs PyAV: pip install '.[media]'") from error
    return av


def _codec(mode: str) -> "av.AudioCodecContext":
    codec: av.AudioCodecContext = require().CodecContext.create("libopus", mode)
    codec.sample_rate, codec.layout, codec.format = RATE, "mono", "s16"
    return codec


class Encoder:
    """At a constant rate, so no chunk is over the limit. Raises ServiceError without PyAV."""

    def __init__(self) -> None:
        self._codec = _codec("w")
        self._codec.bit_rate = BIT_RATE
        self._codec.options = {"application": "voip", "frame_duration": "40", "vbr": "off"}

    def encode(self, chunk: Samples) -> bytes:
        frame = require().AudioFrame.from_ndarray(chunk[None], format="s16", layout="mono")
        frame.sample_rate = RATE
        return join(bytes(packet) for packet in self._codec.encode(frame))


class Decoder:
    """Raises ServiceError without PyAV."""

    def __init__(self) -> None:
        self._av, self._codec = require(), _codec("r")
        self._header, self._lost = b"", PACKETS

    def decode(self, speech: bytes) -> Samples:
        """Whatever the bytes, one chunk. What is missing is concealed, and fades to silence."""
        return np.concatenate([self._packet(packet) for packet in split(speech)])

    def _packet(self, packet: bytes) -> Samples:
        if packet and (heard := self._decoded(packet)) is not None:
            self._header, self._lost = bytes([packet[0] & 0xFC]), 0
            return heard
        # An empty packet would end the decoder. A header alone asks it to guess (RFC 6716, 3.2.1).
        self._lost += 1
        guess = self._decoded(self._header) if self._lost <= PACKETS else None
        if guess is None:
            return np.zeros(_PACKET_SAMPLES, np.int16)
        left = 1 - np.linspace(self._lost - 1, self._lost, _PACKET_SAMPLES) / PACKETS
        return (guess * left).astype(np.int16)

    def _decoded(self, packet: bytes) -> Samples | None:
        with contextlib.suppress(self._av.FFmpegError):
            for frame in self._codec.decode(self._av.Packet(packet)):
                if frame.samples == _PACKET_SAMPLES:
                    return np.asarray(frame.to_ndarray()[0], np.int16)
        return None


def read_sound(path: Path) -> Iterator[Samples]:
    """The sound of any file that FFmpeg knows, in pieces. Raises ServiceError."""
    av = require()
    resampler = av.AudioResampler("s16", "mono", RATE)
    with explained(f"cannot read {path}"), path.open("rb") as file:
        try:
            # A playlist could name other files and addresses, so no protocol is allowed.
            with av.open(file, options={"protocol_whitelist": "none"}) as container:
                if not container.streams.audio:
                    raise ServiceError(f"{path} has no sound in it")
                for frame in container.decode(audio=0):
                    yield from (piece.to_ndarray()[0] for piece in resampler.resample(frame))
                yield from (piece.to_ndarray()[0] for piece in resampler.resample(None))
        except (av.FFmpegError, ValueError) as error:
            raise ServiceError(f"{path} is not a sound file, or is damaged") from error
