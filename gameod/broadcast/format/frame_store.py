"""A run of frames with full states among them, which can be entered anywhere."""

from itertools import takewhile

from gameod.broadcast.format.frames import FrameState


class FrameStore:
    def __init__(self) -> None:
        self.frames: dict[int, bytes] = {}
        self.keyframes: dict[int, bytes] = {}
        """The full state before the frame of each of these numbers."""

    @property
    def size(self) -> int:
        return sum(map(len, (*self.frames.values(), *self.keyframes.values())))

    def state_before(self, number: int) -> FrameState:
        """Raises KeyError if the frame store does not reach there."""
        start = number
        while start not in self.keyframes:
            start -= 1
            if start not in self.frames:
                raise KeyError(number)
        state = FrameState.from_keyframe(self.keyframes[start])
        for each in range(start, number):
            state.read(self.frames[each])
        return state

    def trim(self, number: int) -> None:
        """Forget what is not needed to play from this frame on."""
        self.forget(max(takewhile(lambda keyframe: keyframe <= number, self.keyframes), default=0))

    def forget(self, before: int) -> None:
        """Both are filled in rising order."""
        for held in (self.frames, self.keyframes):
            while held and (oldest := next(iter(held))) < before:
                del held[oldest]
