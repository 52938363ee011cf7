"""A console's copy of the master's delay buffer."""

from gameod.broadcast.frames import CHUNK_SECONDS, KEY_CHUNKS, KeyMaker, State, with_layers
from gameod.broadcast.intercom import (
    Aired,
    Opening,
)
from gameod.broadcast.orders import Rundown
from gameod.broadcast.packets import Programme
from gameod.broadcast.stock import KEPT_CHUNKS
from gameod.broadcast.tape import Tape
from gameod.game import AnyGame
from gameod.wire.codec import Malformed
from gameod.wire.timing import Clock, Least


class Reel:
    def __init__(self, opening: Opening, game: AnyGame, programme: Programme, now: float) -> None:
        self.game, self.programme = game, programme
        self.tape, self.air, self.rundown = Tape(), Tape(), Rundown()
        """The frames as they were cut; the chunks as they have aired; and everyone's orders."""
        self.first = self.cut = opening.first
        self.aired, self.depth = opening.aired, opening.depth
        self.clock = Clock(now)
        """The time of the frame that is being cut."""
        self.clock.set(opening.cut * CHUNK_SECONDS, now)
        self._fresh = opening.cut
        """The first frame that is sent as it is cut, and so tells the time."""
        self._state, self._arrivals = State.from_key(opening.key), Least()
        self._keys = KeyMaker(KEY_CHUNKS)

    @property
    def timed(self) -> bool:
        return self.cut > self._fresh

    def add(self, frame: bytes, now: float) -> None:
        number, self.cut = self.cut, self.cut + 1
        if key := self._keys.key_if_due(number, self._state):
            self.tape.keys[number] = key
        self._state.read(frame)
        self.tape.frames[number] = frame
        if number >= self._fresh:
            self._arrivals.add(now - number * CHUNK_SECONDS, now)
        # Those that came behind the backlog were late, and slewing from them would take seconds.
        early = number * CHUNK_SECONDS - self.clock.time(now) > CHUNK_SECONDS / 4
        if number == self._fresh or early:
            self.clock.set(number * CHUNK_SECONDS, now)
        if number < self.aired:
            self._put_on_air(number, frame)

    def add_aired(self, aired: Aired) -> None:
        if (frame := self.tape.frames.get(aired.chunk)) is None:
            raise Malformed("a chunk has aired without its frame")
        self._put_on_air(aired.chunk, with_layers(frame, aired.layers))
        self.aired = aired.chunk + 1
        self.rundown.forget(aired.chunk - 2 * KEY_CHUNKS)
        for tape in (self.tape, self.air):
            tape.trim(aired.chunk - KEPT_CHUNKS)

    def tick(self, now: float) -> None:
        if self.timed:
            self.clock.follow(now - self._arrivals.value, now)

    def _put_on_air(self, number: int, chunk: bytes) -> None:
        self.air.frames[number] = chunk
        if number in self.tape.keys:
            self.air.keys[number] = self.tape.keys[number]
