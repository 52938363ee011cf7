"""A console's copy of the master's delay buffer."""

from gameod.broadcast.delivery.packet_history import KEPT_CHUNKS
from gameod.broadcast.format.console_protocol import Aired, ConsoleOpening
from gameod.broadcast.format.director_orders import Rundown
from gameod.broadcast.format.frame_store import FrameStore
from gameod.broadcast.format.frames import (
    CHUNK_SECONDS,
    KEYFRAME_CHUNKS,
    FrameState,
    with_layers,
)
from gameod.broadcast.format.packets import Programme
from gameod.game import AnyGame
from gameod.net.message import Malformed
from gameod.net.timing import GameClock, WindowedMinimum


class ConsoleBuffer:
    def __init__(
        self, opening: ConsoleOpening, game: AnyGame, programme: Programme, now: float
    ) -> None:
        self.game, self.programme = game, programme
        self.frame_store, self.air, self.rundown = FrameStore(), FrameStore(), Rundown()
        """The frames as they were cut; the chunks as they have aired; and everyone's orders."""
        self.first = self.cut = opening.first
        self.aired, self.depth = opening.aired, opening.depth
        self.clock = GameClock(now)
        """The time of the frame that is being cut."""
        self.clock.set(opening.cut * CHUNK_SECONDS, now)
        self._fresh = opening.cut
        """The first frame that is sent as it is cut, and so tells the time."""
        self._state, self._arrivals = FrameState.from_keyframe(opening.keyframe), WindowedMinimum()

    @property
    def timed(self) -> bool:
        return self.cut > self._fresh

    def add(self, frame: bytes, now: float) -> None:
        number, self.cut = self.cut, self.cut + 1
        self.frame_store.add(number, frame, self._state)
        if number >= self._fresh:
            self._arrivals.add(now - number * CHUNK_SECONDS, now)
        # Those that came behind the backlog were late, and slewing from them would take seconds.
        early = number * CHUNK_SECONDS - self.clock.time(now) > CHUNK_SECONDS / 4
        if number == self._fresh or early:
            self.clock.set(number * CHUNK_SECONDS, now)
        if number < self.aired:
            self._put_on_air(number, frame)

    def add_aired(self, aired: Aired) -> None:
        if (frame := self.frame_store.frames.get(aired.chunk)) is None:
            raise Malformed("a chunk has aired without its frame")
        self._put_on_air(aired.chunk, with_layers(frame, aired.layers))
        self.aired = aired.chunk + 1
        self.rundown.forget(aired.chunk - 2 * KEYFRAME_CHUNKS)
        for frame_store in (self.frame_store, self.air):
            frame_store.trim(aired.chunk - KEPT_CHUNKS)

    def tick(self, now: float) -> None:
        if self.timed:
            self.clock.follow(now - self._arrivals.value, now)

    def _put_on_air(self, number: int, chunk: bytes) -> None:
        self.air.frames[number] = chunk
        if number in self.frame_store.keyframes:
            self.air.keyframes[number] = self.frame_store.keyframes[number]
