"""The frames and keyframes of a delay buffer, a console, a spectator or a recording."""

import math
from collections.abc import Iterator
from itertools import takewhile

from gameod.broadcast.format.chunks import Chunk
from gameod.broadcast.format.frames import KEYFRAME_CHUNKS, FrameState

SMALL_KEYFRAME_BYTES = 64_000
"""A larger keyframe is made more rarely, in proportion. That of a 16-car race has up to 25 KB."""
MAX_KEYFRAME_CHUNKS = 150
"""Half of what a relay keeps, so that a newcomer can fetch a keyframe and the chunks since."""


class FrameStore:
    """Encoded frames, which can be entered anywhere. It must be filled in rising order."""

    def __init__(self, keyframe_every: int = KEYFRAME_CHUNKS) -> None:
        self.frames: dict[int, bytes] = {}
        self.keyframes: dict[int, bytes] = {}
        """The full state before the frame of each of these numbers."""
        self._keyframe_every = keyframe_every
        self._keyframe_due = 0

    @property
    def size(self) -> int:
        return sum(map(len, (*self.frames.values(), *self.keyframes.values())))

    @property
    def oldest(self) -> int:
        return next(iter(self.keyframes), 0)

    def add_keyframe_if_due(self, number: int, before: FrameState) -> None:
        if number % self._keyframe_every == 0 and number >= self._keyframe_due:
            self.keyframes[number] = before.keyframe()
            intervals = math.ceil(len(self.keyframes[number]) / SMALL_KEYFRAME_BYTES)
            self._keyframe_due = number + min(intervals * self._keyframe_every, MAX_KEYFRAME_CHUNKS)

    def add(self, number: int, data: bytes, state: FrameState) -> Chunk:
        """Keep and decode the frame that follows `state`, which moves on. Raises Malformed."""
        self.add_keyframe_if_due(number, state)
        chunk = Chunk.read(number, state, data)
        self.frames[number] = data
        return chunk

    def keyframe_for(self, number: int) -> int | None:
        """The nearest keyframe from which the frames lead to this one."""
        while number not in self.keyframes:
            number -= 1
            if number not in self.frames:
                return None
        return number

    def state_before(self, number: int) -> FrameState:
        """Raises KeyError if the frames do not reach there."""
        start = self.keyframe_for(number)
        if start is None:
            raise KeyError(number)
        state = FrameState.from_keyframe(self.keyframes[start])
        for each in range(start, number):
            state.read(self.frames[each])
        return state

    def runs(self) -> Iterator[range]:
        """Each stretch of frames that can be played, from a keyframe."""
        end = -1
        for start in sorted(self.keyframes):
            if start > end and start in self.frames:
                end = start
                while end in self.frames:
                    end += 1
                yield range(start, end)

    def chunks(self, run: range) -> Iterator[Chunk]:
        """Raises Malformed."""
        state = self.state_before(run.start)
        return (Chunk.read(number, state, self.frames[number]) for number in run)

    def playable_from(self, position: float) -> float:
        """This position's chunk if it is kept, or else the next that is; -inf if none is."""
        if position >= self.oldest and math.floor(position) in self.frames:
            return math.floor(position)
        return next((number for number in self.keyframes if number >= position), -math.inf)

    def trim(self, number: int) -> None:
        """Forget what is not needed to play from this frame on."""
        self._forget(max(takewhile(lambda each: each <= number, self.keyframes), default=0))

    def limit(self, first: int, max_bytes: int) -> None:
        """Forget the oldest, a keyframe at a time, until all are from `first` on and they fit."""
        while len(self.keyframes) > 1 and (self.oldest < first or self.size > max_bytes):
            del self.keyframes[self.oldest]
            self._forget(self.oldest)

    def _forget(self, before: int) -> None:
        for held in (self.frames, self.keyframes):
            while held and (oldest := next(iter(held))) < before:
                del held[oldest]
