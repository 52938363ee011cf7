"""Plays a broadcast's commentary in step with its picture."""

import contextlib
import math
from collections.abc import Callable, Iterable

import numpy as np
import pygame

from gameod.broadcast.format.frames import CHUNK_SECONDS
from gameod.broadcast.format.layers import Layers
from gameod.broadcast.format.speech import CHUNK_SAMPLES, RATE, speech_of
from gameod.connections.opus import LOOKAHEAD, Decoder, Samples
from gameod.errors import ServiceError
from gameod.ui.toolkit.sound_stream import SoundStream

CHANNEL = 1
"""Of pygame's mixer. The hums have the one before."""
LEAD = (LOOKAHEAD / RATE + 0.023) / CHUNK_SECONDS
"""Sound is begun so many chunks early, for the codec and for the mixer's two buffers."""
TOLERANCE = 0.02 / CHUNK_SECONDS
JUMP = 0.1 / CHUNK_SECONDS

LayersOf = Callable[[int], Layers | None]


def samples(chunks: Iterable[bytes | None]) -> Samples:
    """The sound of successive chunks' `Layers.voice`, 200 ms each; None for one that is lost.

    Raises ServiceError without PyAV.
    """
    voices, decoder = dict(enumerate(chunks)), Decoder()
    sound = np.zeros((len(voices) + 1, CHUNK_SAMPLES), np.int16)
    for number in voices:
        sound[number] = decoder.decode(speech_of(number, voices.get))
    return sound.ravel()[LOOKAHEAD : LOOKAHEAD + len(voices) * CHUNK_SAMPLES]


class Voice:
    """Silent without PyAV, or unless a `Speaker` has opened an audio device."""

    def __init__(self) -> None:
        self.volume = 1.0
        self._stream = SoundStream(CHANNEL)
        self._decoder: Decoder | None = None
        self._unable = False
        self._decoded: dict[int, Samples] = {}
        self._queued: int | None = None
        """The chunk that follows the one which sounds."""
        self._late, self._errors = False, 0

    def play(self, layers_of: LayersOf, position: float, speed: float) -> None:
        """Call in each frame. `layers_of` must also give the chunks after `position`, if come."""
        if speed != 1 or self._unable or not (pygame.mixer and pygame.mixer.get_init()):
            self._stop()
            return
        stream, due = self._stream, position + LEAD
        if self._queued is not None and not self._in_step(self._queued, due):
            self._stop()
        if self._queued is None:
            chunk = math.floor(due)
            if not (_speech(layers_of, chunk) or _speech(layers_of, chunk + 1)):
                return
            pygame.mixer.set_reserved(CHANNEL + 1)
            stream.play(self._piece(layers_of, chunk, due - chunk))
            self._queued = chunk
        if not stream.has_queued:
            self._queued += 1
            stream.queue(self._piece(layers_of, self._queued))

    def close(self) -> None:
        self._stop()

    def _in_step(self, queued: int, due: float) -> bool:
        """The device has a clock of its own, which shows each time that it begins a chunk.

        One slow frame looks like an error too, so a small one must be seen twice running.
        """
        if self._stream.has_queued:
            self._late |= due > queued + TOLERANCE
            return queued - 1 - JUMP < due < queued + JUMP
        self._errors = self._errors + 1 if self._late or due < queued - TOLERANCE else 0
        self._late = False
        return self._stream.is_playing and queued - JUMP < due < queued + 1 and self._errors < 2

    def _stop(self) -> None:
        if self._queued is not None and pygame.mixer.get_init():
            self._stream.stop()
        self._queued, self._late, self._errors = None, False, 0

    def _piece(self, layers_of: LayersOf, chunk: int, skipped: float = 0) -> bytes:
        rate, _, channels = pygame.mixer.get_init()
        count = round(rate * CHUNK_SECONDS)
        times = np.arange(min(int(skipped * count), count - 1), count) * CHUNK_SAMPLES / count
        wave = np.interp(times, np.arange(CHUNK_SAMPLES), self._decode(layers_of, chunk))
        wave = np.repeat(wave * min(self.volume, 1), channels)
        return wave.astype(np.int16).tobytes()

    def _decode(self, layers_of: LayersOf, chunk: int) -> Samples:
        """The decoder must have each chunk once, and in order."""
        if chunk not in self._decoded:
            if chunk - 1 not in self._decoded:
                self._decoder, self._decoded = None, {}
                with contextlib.suppress(ServiceError):
                    self._decoder = Decoder()
            if not self._decoder:
                self._unable = True
                return np.zeros(CHUNK_SAMPLES, np.int16)
            self._decoded[chunk] = self._decoder.decode(_speech(layers_of, chunk))
            self._decoded.pop(chunk - 3, None)
        return self._decoded[chunk]


def _speech(layers_of: LayersOf, chunk: int) -> bytes:
    return speech_of(chunk, lambda number: layers.voice if (layers := layers_of(number)) else None)
