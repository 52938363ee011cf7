"""The system's microphone, as a source of commentary."""

import threading
import time
from collections import deque

import numpy as np
from pygame._sdl2 import audio, sdl2

from gameod.broadcast.format.speech import RATE
from gameod.connections.commentary import Commentary
from gameod.errors import ServiceError

BLOCK = 512


class Microphone:
    """The first whose name has `wanted` in it. Raises ServiceError if none can be opened."""

    ended = False

    def __init__(self, wanted: str = "") -> None:
        self._blocks: deque[bytes] = deque(maxlen=RATE // BLOCK)
        self._closing, self._paused = False, threading.Event()
        try:
            sdl2.init_subsystem(sdl2.INIT_AUDIO)
            names = audio.get_audio_device_names(True)
            self.name = next((name for name in names if wanted.lower() in name.lower()), "")
            if not self.name and names:
                raise ServiceError(f"no microphone is called {wanted!r}: {', '.join(names)}")
            if not self.name:
                raise ServiceError("there is no microphone: give a sound file with --sound")
            self._device = audio.AudioDevice(
                self.name, True, RATE, audio.AUDIO_S16, 1, BLOCK, 0, self._captured
            )
        except sdl2.error as error:
            advice = "give a sound file with --sound"
            raise ServiceError(f"cannot open a microphone ({error}): {advice}") from error
        self._device.pause(0)

    def speak(self, commentary: Commentary) -> None:
        if blocks := [self._blocks.popleft() for _ in range(len(self._blocks))]:
            commentary.hear(np.frombuffer(b"".join(blocks), np.int16))

    def skip(self) -> None:
        self._blocks.clear()

    def close(self) -> None:
        """pygame keeps Python's lock while it waits for SDL's thread, which must not want it."""
        self._closing = True
        self._paused.wait(1)
        time.sleep(0.02)
        self._device.close()

    def _captured(self, device: audio.AudioDevice, memory: memoryview) -> None:
        """Called in SDL's own thread."""
        self._blocks.append(bytes(memory))
        if self._closing:
            device.pause(1)
            self._paused.set()
