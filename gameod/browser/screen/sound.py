"""Takes the place of `gameod.ui.toolkit.sound`. The page does the mixing, in `page/audio.js`."""

from collections.abc import Mapping
from typing import Any

from gameod.browser.screen.stand_in import pygame
from gameod.browser.screen.waves import Wave
from gameod.ui.toolkit.listener import Hum, Listener, Place

__all__ = ["Hum", "Speaker", "decode", "order"]

MOST_ARRAYS = 64
"""Whose samples the page keeps, so that they are sent only once."""


def order(*parts: Any) -> None:
    pygame.mixer._orders.append(parts)


class Speaker:
    def __init__(self) -> None:
        self.volume = 1.0
        self._listener = Listener()
        self._fresh: dict[int, Any] = {}
        self._arrays: dict[int, tuple[Any, Any]] = {}
        """Each with its sound, by its id."""
        self._humming = False

    @property
    def audible(self) -> bool:
        return bool(self.volume)

    def listen(self, x: float, y: float, yaw: float) -> None:
        self._listener = Listener(x, y, yaw)

    def next_frame(self) -> None:
        self._fresh.clear()

    def play(self, wave: Any, at: Place | None = None, volume: float = 1) -> None:
        if self.audible and id(wave) not in self._fresh:
            self._fresh[id(wave)] = wave
            sound = wave.sound if isinstance(wave, Wave) else self._sound_of(wave)
            sound._play(*self._gains(at, volume))

    def hum(self, hums: Mapping[int, Hum]) -> None:
        if self.audible and (hums or self._humming):
            heard = {key: hums[key] for key in self._listener.nearest(hums)}
            self._humming = bool(heard)
            rows = [
                (str(key), float(hum.hertz), *self._gains(hum.at, hum.loudness))
                for key, hum in heard.items()
            ]
            order("hums", rows)

    def _gains(self, at: Place | None, volume: float) -> list[float]:
        return [float(gain * volume * self.volume) for gain in self._listener.gains(at)]

    def _sound_of(self, samples: Any) -> Any:
        if id(samples) not in self._arrays:
            if len(self._arrays) >= MOST_ARRAYS:
                del self._arrays[next(iter(self._arrays))]
            channels = 1 if samples.ndim == 1 else samples.shape[1]
            recipe = ["float32", samples.astype("<f4").tobytes(), channels]
            self._arrays[id(samples)] = samples, pygame.mixer.Sound._of(recipe)
        return self._arrays[id(samples)][1]


def decode(data: bytes) -> Wave:
    """The page decodes it. If it cannot, the sound is silent, and the browser's console says so."""
    return Wave(0, "file", data)
