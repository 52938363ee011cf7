"""The last minutes of a live broadcast, for its replays and for a spectator who goes back."""

import math

from gameod.broadcast.format.frame_store import FrameStore
from gameod.broadcast.format.frames import FrameState, KeyframeMaker

KEPT_CHUNKS = 3000
"""Ten minutes."""
MOST_BYTES = 64_000_000
KEYFRAME_EVERY = 25
"""Relays send a keyframe only to who needs one, so a spectator makes its own."""


class RewindBuffer:
    def __init__(self) -> None:
        self.frame_store = FrameStore()
        self._keyframes = KeyframeMaker(KEYFRAME_EVERY)

    @property
    def oldest(self) -> int:
        return next(iter(self.frame_store.keyframes), 0)

    def add(self, number: int, data: bytes, before: FrameState) -> None:
        keyframes, frames = self.frame_store.keyframes, self.frame_store.frames
        if keyframe := self._keyframes.keyframe_if_due(number, before):
            keyframes[number] = keyframe
            while self.oldest < number - KEPT_CHUNKS:
                self._forget_oldest()
            while len(keyframes) > 1 and self.frame_store.size > MOST_BYTES:
                self._forget_oldest()
        frames[number] = data

    def onward(self, position: float) -> float:
        """A position at or before this one if it has a frame, or else the next that has one."""
        if position >= self.oldest and math.floor(position) in self.frame_store.frames:
            return math.floor(position)
        return next(
            (number for number in self.frame_store.keyframes if number >= position), -math.inf
        )

    def _forget_oldest(self) -> None:
        del self.frame_store.keyframes[self.oldest]
        self.frame_store.forget(self.oldest)
