"""Stamps a commentator's sound with the picture that the console shows, and sends it."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import numpy as np

from gameod.broadcast.format.speech import CHUNK_SAMPLES, RATE
from gameod.broadcast.viewer.console import Console
from gameod.connections.opus import Encoder, Samples, read_sound

SLIP = RATE // 50
"""The samples by which a microphone's clock may stray from the picture's before it is set."""
LEAP = RATE
"""A larger difference means that the console has moved."""
_NOTHING = np.zeros(0, np.int16)


class Commentary:
    """Raises ServiceError without PyAV."""

    def __init__(self, console: Console) -> None:
        self._console, self._encoder = console, Encoder()
        self.level = 0.0
        """The peak of the last chunk, from 0 to 1."""
        self._end: int | None = None
        """The place of the next sample, counted from the start of chunk 0."""
        self._held: Samples = _NOTHING
        self._lags: deque[int] = deque(maxlen=20)

    def due(self) -> int:
        """How many samples of a file the picture has passed since the last that were added."""
        now = round(self._console.position * CHUNK_SAMPLES)
        if self._end is None or abs(now - self._end) > LEAP:
            self._begin(now)
            return 0
        return max(now - self._end, 0)

    def hear(self, sound: Samples) -> None:
        """What a microphone has given since the last call, which should end about now.

        Sound may be handed over late but never early, so the least lag of late is the true one.
        """
        start = round(self._console.position * CHUNK_SAMPLES) - len(sound)
        if self._end is None or abs(start - self._end) > LEAP:
            self._begin(start)
        else:
            self._lags.append(start - self._end)
            lag = min(self._lags)
            if lag < -SLIP or (lag > SLIP and len(self._lags) == self._lags.maxlen):
                sound = np.concatenate([np.zeros(max(lag, 0), np.int16), sound[max(-lag, 0) :]])
                self._lags.clear()
        self.add(sound)

    def add(self, sound: Samples) -> None:
        """What follows the last, after a `due` or a `hear`."""
        assert self._end is not None
        self._held, self._end = np.concatenate([self._held, sound]), self._end + len(sound)
        while len(self._held) >= CHUNK_SAMPLES:
            number = (self._end - len(self._held)) // CHUNK_SAMPLES
            chunk, self._held = self._held[:CHUNK_SAMPLES], self._held[CHUNK_SAMPLES:]
            self.level = max(int(chunk.max()), -int(chunk.min())) / 32768
            self._console.speak(number, self._encoder.encode(chunk))

    def pause(self) -> None:
        """Send what is held. The next sound begins at the console's place."""
        if self._end is not None and len(self._held):
            self.add(np.zeros(CHUNK_SAMPLES - len(self._held), np.int16))
        self._end, self.level = None, 0

    def _begin(self, at: int) -> None:
        self.pause()
        self._end, self._held = at, np.zeros(at % CHUNK_SAMPLES, np.int16)
        self._lags.clear()


class SoundFile:
    """Read at the picture's pace. It and `speak` raise ServiceError for a file that is no sound."""

    def __init__(self, path: Path) -> None:
        self.name, self.ended = path.name, False
        self._pieces: Iterator[Samples] = read_sound(path)
        self._rest = next(self._pieces, _NOTHING)

    def speak(self, commentary: Commentary) -> None:
        wanted = commentary.due()
        while len(self._rest) < wanted and (piece := next(self._pieces, None)) is not None:
            self._rest = np.concatenate([self._rest, piece])
        self.ended = len(self._rest) < wanted
        commentary.add(self._rest[:wanted])
        self._rest = self._rest[wanted:]
        if self.ended:
            commentary.pause()

    def skip(self) -> None:
        """A file waits while it is muted."""

    def close(self) -> None:
        self._pieces = iter(())


class SoundSource(Protocol):
    """A microphone or a sound file."""

    name: str
    ended: bool

    def speak(self, commentary: Commentary) -> None: ...

    def skip(self) -> None: ...

    def close(self) -> None: ...


class Commentator:
    """A source of sound, and whether it is going out."""

    def __init__(self, console: Console, source: SoundSource) -> None:
        self._console, self.source, self.commentary = console, source, Commentary(console)
        self.muted = False

    @property
    def speaking(self) -> bool:
        return self._console.rolling and not (self.muted or self.source.ended)

    def tick(self) -> None:
        if self.speaking:
            self.source.speak(self.commentary)
        else:
            self.source.skip()
            self.commentary.pause()
