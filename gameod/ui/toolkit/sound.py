"""Plays sounds from a place. Without an audio device it is silent."""

import io
import math
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

import numpy as np
import pygame

from gameod.ui.toolkit.listener import Hum, Listener, Place
from gameod.ui.toolkit.sound_stream import SoundStream
from gameod.ui.toolkit.waves import RATE, Floats

__all__ = ["Hum", "Speaker", "decode"]

Gains = tuple[float, float]

CHUNK = 2600
"""Samples of the hums made at a time: a few frames, so a stalled loop falls silent by itself."""
DRY_SECONDS = 3 * CHUNK / RATE
"""So long after the last were made, the hums have ended, whatever the mixer says is queued."""

_PHASE = np.linspace(0, math.tau, 1024, endpoint=False)
_ENGINE = np.sum([np.sin(k * _PHASE + k * k) / k**1.1 for k in (1, 2, 3, 4, 6, 8, 12)], 0) / 2.5


class Speaker:
    """Plays sounds from places around the listener."""

    def __init__(self) -> None:
        self.volume = 1.0
        self._listener = Listener()
        self._fresh: dict[int, Floats] = {}
        """This frame's waves. Keeping each stops another from taking its id."""
        self._hums: dict[int, tuple[float, float, Gains]] = {}  # phase, pitch, gains
        self._hum_stream = SoundStream(0)
        self._hummed_at = -math.inf
        with suppress(pygame.error, NotImplementedError):
            pygame.mixer.init(RATE, -16, 2, 512, allowedchanges=0)
            pygame.mixer.set_num_channels(12)
            pygame.mixer.set_reserved(1)

    @property
    def audible(self) -> bool:
        return bool(self.volume and pygame.mixer and pygame.mixer.get_init())

    def listen(self, x: float, y: float, yaw: float) -> None:
        """Where the ears are, in metres, and which way they face."""
        self._listener = Listener(x, y, yaw)

    def next_frame(self) -> None:
        self._fresh.clear()

    def play(self, wave: Floats, at: Place | None = None, volume: float = 1) -> None:
        """Play a mono or stereo wave once; a second time in one frame would only be louder."""
        if self.audible and id(wave) not in self._fresh:
            self._fresh[id(wave)] = wave
            # NumPy is several times faster along a channel than across the two.
            gains = np.reshape(self._gains(at, volume), (2, 1))
            self._begin(np.multiply(wave.T, gains, order="C").T)

    def hum(self, hums: Mapping[int, Hum]) -> None:
        """Keep the nearest few of these going, gliding from their last pitch. Call each frame."""
        if not (self.audible and (hums or self._hums)):
            return
        stream, now = self._hum_stream, time.monotonic()
        if now - self._hummed_at > DRY_SECONDS:
            stream.play(_samples(self._glide(hums, CHUNK)))
        elif not stream.has_queued:
            stream.queue(_samples(self._glide(hums, CHUNK)))
        else:
            return
        self._hummed_at = now

    def _begin(self, stereo: Floats) -> None:
        pygame.mixer.Sound(buffer=_samples(stereo)).play()

    def _glide(self, hums: Mapping[int, Hum], count: int) -> Floats:
        """Each hum's pitch and gains go evenly from their last values to the new ones."""
        before, self._hums = self._hums, {}
        nearest = self._listener.nearest(hums)
        sums, ramp = _ramps(count)
        pitches, levels = [], []
        for key in {*nearest, *before}:
            phase, pitch, gains = before.get(key) or (0, hums[key].hertz, (0, 0))
            hertz, loudness, at = hums[key] if key in nearest else (pitch, 0, None)
            new_gains = self._gains(at, loudness)
            pitches.append((phase, pitch, hertz))
            levels.append((*gains, *new_gains))
            if loudness:
                end = phase + (pitch + hertz) / 2 * count / RATE
                self._hums[key] = end % 1, hertz, new_gains
        places = (np.reshape(pitches, (-1, 3)) @ sums).astype(np.intp)
        places &= len(_PHASE) - 1
        mixes = np.reshape(levels, (-1, 4)).T @ _ENGINE.take(places)
        old, new = mixes[:2], mixes[2:]
        stereo: Floats = (old + (new - old) * ramp).T
        return stereo

    def _gains(self, at: Place | None, loudness: float) -> Gains:
        left, right = self._listener.gains(at)
        return left * loudness * self.volume, right * loudness * self.volume


@lru_cache(4)
def _ramps(count: int) -> tuple[Floats, Floats]:
    """What the first phase, the first pitch and the last add to each sample's place in the
    engine's wave; and each sample's share of the way from first to last."""
    ramp = np.linspace(0, 1, count)
    turns = np.array([np.ones(count), (1 - ramp).cumsum() / RATE, ramp.cumsum() / RATE])
    return turns * len(_PHASE), ramp


def decode(data: bytes) -> Floats:
    """A sound file as a stereo wave. Raises ValueError for what the mixer cannot read."""
    try:
        sound = pygame.mixer.Sound(file=io.BytesIO(data))
    except (pygame.error, NotImplementedError) as error:
        raise ValueError(str(error)) from error
    return np.frombuffer(sound.get_raw(), np.int16).reshape(-1, 2) / 32_768


def _samples(stereo: Floats) -> bytes:
    samples = np.empty(stereo.shape, np.int16)
    for ear in range(2):
        np.multiply(stereo[:, ear].clip(-1, 1), 32_000, out=samples[:, ear], casting="unsafe")
    return samples.tobytes()
