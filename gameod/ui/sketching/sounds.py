"""Plays a sketch's sounds: generated waves, and files that stream in from the pack."""

import math
from collections import deque
from typing import NamedTuple

import pygame

from gameod.ui.painter import Frame
from gameod.ui.sketch import Place
from gameod.ui.toolkit.sound import decode
from gameod.ui.toolkit.waves import Floats

PATIENCE_SECONDS = 1.0
"""A sound whose file comes later than this would no longer be tied to its cause."""
MAX_REQUESTS = 64
"""Far more than the mixer has channels."""
MAX_DECODED = 128
VIEW_METRES = 12
"""The picture's width as the speaker hears it: a sound at its edge is well to one side."""


class _Request(NamedTuple):
    """A sound that a sketch has asked for, and that has yet to be played."""

    sound: str | Floats
    at: Place | None
    volume: float
    due: float


class SketchSounds:
    def __init__(self) -> None:
        self._requests: deque[_Request] = deque(maxlen=MAX_REQUESTS)
        self._decoded: dict[str, Floats | None] = {}
        """None for a file that is no sound."""
        self._now = 0.0

    def request(self, sound: str | Floats, at: Place | None, volume: float) -> None:
        self._requests.append(_Request(sound, at, volume, self._now))

    def play(self, frame: Frame, view: pygame.Rect) -> None:
        """Play what was requested, as heard from the middle of this part of the world."""
        self._now += frame.seconds
        requests = list(self._requests)
        self._requests.clear()
        if not frame.speaker.audible:
            return
        frame.speaker.listen(0, 0, yaw=90)
        for request in requests:
            sound = request.sound
            wave = self._streamed(sound, frame) if isinstance(sound, str) else sound
            if wave is not None:
                at = request.at and _from_listener(request.at, view)
                frame.speaker.play(wave, at, request.volume)
            elif self._now - request.due < PATIENCE_SECONDS:
                self._requests.append(request)

    def _streamed(self, name: str, frame: Frame) -> Floats | None:
        if name in self._decoded:
            return self._decoded[name]
        data = frame.content.file(name)
        if data is None:
            if frame.content.lacks(name):
                frame.content.complain(f"the pack has no sound {name!r}")
            return None
        if len(self._decoded) >= MAX_DECODED:
            del self._decoded[next(iter(self._decoded))]
        try:
            self._decoded[name] = decode(data)
        except ValueError as error:
            self._decoded[name] = None
            frame.content.complain(f"cannot play {name!r}: {error}")
        return self._decoded[name]


def _from_listener(place: Place, view: pygame.Rect) -> Place:
    metres = VIEW_METRES / view.width
    right = (place[0] - view.centerx) * metres
    ahead = math.fabs(place[1] - view.centery) * metres
    return right, ahead
