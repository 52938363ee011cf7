"""A run of frames with full states among them, which can be entered anywhere."""

from itertools import takewhile

from gameod.broadcast.format.frames import FrameState


class FrameStore:
    def __init__(self) -> None:
        self.frames: dict[int, bytes] = {}
        self.keys: dict[int, bytes] = {}
        """The full state before the frame of each of these numbers."""

    @property
    def size(self) -> int:
        return sum(map(len, (*self.frames.values(), *self.keys.values())))

    def state_before(self, number: int) -> FrameState:
        """Raises KeyError if the tape does not reach there."""
        start = number
        while start not in self.keys:
            start -= 1
            if start not in self.frames:
                raise KeyError(number)
        state = FrameState.from_key(self.keys[start])
        for each in range(start, number):
            state.read(self.frames[each])
        return state

    def trim(self, number: int) -> None:
        """Forget what is not needed to play from this frame on."""
        self.forget(max(takewhile(lambda key: key <= number, self.keys), default=0))

    def forget(self, before: int) -> None:
        """Both are filled in rising order."""
        for held in (self.frames, self.keys):
            while held and (oldest := next(iter(held))) < before:
                del held[oldest]
