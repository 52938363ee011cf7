"""`pygame.mixer`'s sounds and music. The page decodes and plays them, in `page/audio.js`."""

import itertools
from collections import deque
from typing import Any

from ._batch import error
from .image import _bytes_of

RATE = 44_100
MOST_ORDERS = 4096

_orders: deque[tuple[Any, ...]] = deque(maxlen=MOST_ORDERS)
"""For the page, which is sent them after each frame."""
_numbers = itertools.count(1)


def init(*_: Any, **__: Any) -> None:
    """There is nothing to start."""


pre_init = set_num_channels = init


def get_init() -> tuple[int, int, int]:
    return RATE, -16, 2


def stop() -> None:
    _orders.append(("stop", None, 0))


class Sound:
    """Of a file, or of a `buffer` of stereo samples in 16 bits."""

    def __init__(self, file: Any = None, *, buffer: Any = None) -> None:
        if buffer is not None or isinstance(file, bytes | bytearray | memoryview):
            self._begin(["int16", bytes(file if buffer is None else buffer)])
        else:
            self._begin(["file", _bytes_of(file)])

    def _begin(self, recipe: list[Any]) -> None:
        """The recipes are listed in `page/waves.js`."""
        self._recipe: list[Any] | None = recipe
        self._number = next(_numbers)
        self._volume = 1.0

    @classmethod
    def _of(cls, recipe: list[Any]) -> "Sound":
        sound = cls.__new__(cls)
        sound._begin(recipe)
        return sound

    def _play(self, left: float, right: float, loops: int = 0, most_ms: int = 0) -> None:
        if self._recipe:
            _orders.append(("define", self._number, self._recipe))
            self._recipe = None
        _orders.append(("volume", self._number, self._volume))
        _orders.append(("play", self._number, left, right, loops, most_ms / 1000))

    def play(self, loops: int = 0, maxtime: int = 0, fade_ms: int = 0) -> None:
        """Unlike pygame's, it returns no channel, and does not fade in."""
        self._play(1, 1, loops, maxtime)

    def stop(self) -> None:
        self.fadeout(0)

    def fadeout(self, time: int) -> None:
        _orders.append(("stop", self._number, time / 1000))

    def set_volume(self, value: float) -> None:
        self._volume = max(0.0, min(float(value), 1.0))
        _orders.append(("volume", self._number, self._volume))

    def get_volume(self) -> float:
        return self._volume

    def __del__(self, orders: deque[tuple[Any, ...]] = _orders) -> None:
        if not getattr(self, "_recipe", True):
            orders.append(("free", self._number))


class _Music:
    def __init__(self) -> None:
        self._sound: Sound | None = None
        self._volume = 1.0

    def load(self, filename: Any, namehint: str = "") -> None:
        self.stop()
        self._sound = Sound(filename)

    def play(self, loops: int = 0, *, fade_ms: int = 0) -> None:
        if not self._sound:
            raise error("music not loaded")
        self._sound.stop()
        self._sound.set_volume(self._volume)
        self._sound.play(loops)

    def stop(self) -> None:
        self.fadeout(0)

    def fadeout(self, time: int) -> None:
        if self._sound:
            self._sound.fadeout(time)

    def set_volume(self, volume: float) -> None:
        self._volume = volume
        if self._sound:
            self._sound.set_volume(volume)

    def get_volume(self) -> float:
        return self._volume


music = _Music()
