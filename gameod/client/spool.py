"""The last minutes of a live broadcast, for its replays and for a spectator who goes back."""

import math

from gameod.broadcast.frames import KeyMaker, State
from gameod.broadcast.tape import Tape

KEPT_CHUNKS = 3000
"""Ten minutes."""
MOST_BYTES = 64_000_000
KEY_EVERY = 25
"""Relays send a key only to who needs one, so a spectator makes its own."""


class Spool:
    def __init__(self) -> None:
        self.tape = Tape()
        self._keys = KeyMaker(KEY_EVERY)

    @property
    def oldest(self) -> int:
        return next(iter(self.tape.keys), 0)

    def add(self, number: int, data: bytes, before: State) -> None:
        keys, frames = self.tape.keys, self.tape.frames
        if key := self._keys.key_if_due(number, before):
            keys[number] = key
            while self.oldest < number - KEPT_CHUNKS:
                self._forget_oldest()
            while len(keys) > 1 and self.tape.size > MOST_BYTES:
                self._forget_oldest()
        frames[number] = data

    def onward(self, position: float) -> float:
        """A position at or before this one if it has a frame, or else the next that has one."""
        if position >= self.oldest and math.floor(position) in self.tape.frames:
            return math.floor(position)
        return next((number for number in self.tape.keys if number >= position), -math.inf)

    def _forget_oldest(self) -> None:
        del self.tape.keys[self.oldest]
        self.tape.forget(self.oldest)
