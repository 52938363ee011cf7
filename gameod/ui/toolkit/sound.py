"""Plays sounds from a place. Without an audio device it is silent."""

import io
import math
from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import pygame

from gameod.ui.toolkit.listener import Hum, Listener, Place
from gameod.ui.toolkit.waves import RATE, Floats

__all__ = ["Hum", "Speaker", "decode"]

CHUNK = 2600
"""Samples of the hums made at a time: a few frames, so a stalled loop falls silent by itself."""

_PHASE = np.linspace(0, math.tau, 1024, endpoint=False)
_ENGINE = np.sum([np.sin(k * _PHASE + k * k) / k**1.1 for k in (1, 2, 3, 4, 6, 8, 12)], 0) / 2.5


class Speaker:
    """Plays sounds from places around the listener."""

    def __init__(self) -> None:
        self.volume = 1.0
        self._listener = Listener()
        self._fresh: dict[int, Floats] = {}
        """This frame's waves. Keeping each stops another from taking its id."""
        self._hums: dict[int, tuple[float, float, Floats]] = {}  # phase, pitch, gains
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
            channels = wave[:, None] if wave.ndim == 1 else wave
            self._begin(channels * (self._gains(at) * volume))

    def hum(self, hums: Mapping[int, Hum]) -> None:
        """Keep the nearest few of these going, gliding from their last pitch. Call each frame."""
        if self.audible and (hums or self._hums) and not pygame.mixer.Channel(0).get_queue():
            pygame.mixer.Channel(0).queue(_sound(self._glide(hums, CHUNK)))

    def _begin(self, stereo: Floats) -> None:
        _sound(stereo).play()

    def _glide(self, hums: Mapping[int, Hum], count: int) -> Floats:
        mixed, ramp = np.zeros((2, count)), np.linspace(0, 1, count)
        before, self._hums = self._hums, {}
        nearest = self._listener.nearest(hums)
        for key in {*nearest, *before}:
            phase, pitch, gains = before.get(key) or (0, hums[key].hertz, np.zeros(2))
            hertz, loudness, at = hums[key] if key in nearest else (pitch, 0, None)
            new_gains = self._gains(at) * loudness
            phases = phase + np.cumsum(pitch + (hertz - pitch) * ramp) / RATE
            wave = _ENGINE.take((phases * len(_PHASE)).astype(int) & (len(_PHASE) - 1))
            mixed += wave * (gains[:, None] + (new_gains - gains)[:, None] * ramp)
            if loudness:
                self._hums[key] = phases[-1] % 1, hertz, new_gains
        return mixed.T

    def _gains(self, at: Place | None) -> Floats:
        return np.array(self._listener.gains(at)) * self.volume


def decode(data: bytes) -> Floats:
    """A sound file as a stereo wave. Raises ValueError for what the mixer cannot read."""
    try:
        sound = pygame.mixer.Sound(file=io.BytesIO(data))
    except (pygame.error, NotImplementedError) as error:
        raise ValueError(str(error)) from error
    return np.frombuffer(sound.get_raw(), np.int16).reshape(-1, 2) / 32_768


def _sound(stereo: Floats) -> pygame.mixer.Sound:
    return pygame.mixer.Sound(buffer=(np.clip(stereo, -1, 1) * 32_000).astype(np.int16).tobytes())
