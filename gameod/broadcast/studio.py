"""The master's delay buffer: frames go in as the match is played, and air when they are due."""

import math
from collections.abc import Callable
from random import Random
from typing import Protocol

from gameod.broadcast.cues import Cue, Framing, Shot
from gameod.broadcast.cutter import Cutter
from gameod.broadcast.frames import CHUNK_SECONDS, KEY_CHUNKS, State, with_layers
from gameod.broadcast.layers import Layers
from gameod.broadcast.packets import Kind, Packet, Signer
from gameod.broadcast.stock import KEPT_CHUNKS
from gameod.broadcast.tape import Tape

MAX_HOLD = 3.0
"""So much of the delay, at most, is spent before takes are cut into frames."""


class Directing(Protocol):
    def cue(self, tape: Tape, number: int, cut: int) -> Cue:
        """The cue in force at each chunk in turn, from 0. The tape reaches to just before `cut`."""


class Studio:
    """The buffer's size follows from the delay in seconds, however busy the match is."""

    def __init__(self, delay: float, password: str, random: Random, now: float) -> None:
        hold = min(delay, MAX_HOLD)
        self.cutter, self.signer, self.tape = Cutter(hold), Signer(password, random), Tape()
        self.lead = math.ceil((delay - hold) / CHUNK_SECONDS)
        """How many frames wait on the tape."""
        self._state = State()
        self._cut = self._aired = 0
        self.due = now
        self.programme = b""
        """Signed, once a mirror has said what is played."""
        self.director: Directing | None = None
        """To be given before the first chunk airs."""
        self.cue = Cue(0, Shot(Framing.OVERHEAD))
        """The automatic cue in force at the chunk being aired."""
        self.mixer: Callable[[int, Layers], Layers] = lambda number, layers: layers
        """Given each airing chunk's number and the automatic layers, returns those to air."""

    @property
    def cut(self) -> int:
        """The number of the next frame to go on the tape."""
        return self._cut

    @property
    def aired(self) -> int:
        """The number of the next chunk to air."""
        return self._aired

    def tick(self, now: float) -> list[Packet]:
        """The packets that air now."""
        packets: list[Packet] = []
        if now - self.due > KEPT_CHUNKS * CHUNK_SECONDS:  # suspended, and nobody waits any more
            self.due = now
        while self.due <= now:
            if frame := self.cutter.cut(self.due):
                if self._cut % KEY_CHUNKS == 0:
                    self.tape.keys[self._cut] = self._state.key()
                self.tape.frames[self._cut] = self._state.write(frame)
                self._cut += 1
            if self._aired < self._cut - self.lead:
                packets += self._air(self._aired)
                self._aired += 1
            self.due += CHUNK_SECONDS
        self.tape.forget(self._aired - self._aired % KEY_CHUNKS)
        return packets

    def _air(self, number: int) -> list[Packet]:
        key = self.tape.keys.get(number)
        packets = self.signer.packets(Kind.KEY, number, key) if key else []
        before = self.cue
        self.cue = self.director.cue(self.tape, number, self._cut) if self.director else before
        layers = self.mixer(number, Layers(self.cue if key or self.cue != before else None))
        chunk = with_layers(self.tape.frames[number], layers)
        return packets + self.signer.packets(Kind.CHUNK, number, chunk)
