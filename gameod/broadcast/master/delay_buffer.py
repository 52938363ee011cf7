"""The master's delay buffer: frames go in as the match is played, and air when they are due."""

import math
from collections import deque
from collections.abc import Callable
from random import Random

from gameod.broadcast.delivery.packet_history import KEPT_CHUNKS
from gameod.broadcast.format.cues import CameraShot, Cue, Framing
from gameod.broadcast.format.frame_store import FrameStore
from gameod.broadcast.format.frames import (
    CHUNK_SECONDS,
    KEYFRAME_CHUNKS,
    FrameState,
    with_layers,
)
from gameod.broadcast.format.layers import Layers
from gameod.broadcast.format.packets import PacketKind, SignedPacket, Signer
from gameod.broadcast.format.recording import BroadcastWriter
from gameod.broadcast.master.frame_cutter import FrameCutter
from gameod.broadcast.settings import ShotChooser
from gameod.content.pack.file import Pack

MAX_HOLD = 3.0
"""So much of the delay, at most, is left for a frame's updates to come."""
CATCH_UP_SPEED = 5
"""Chunks that are overdue air at most this many times as fast as they were played."""


class DelayBuffer:
    """The buffer's size follows from the delay in seconds, however busy the match is."""

    def __init__(self, delay: float, password: str, random: Random, now: float) -> None:
        hold = min(delay, MAX_HOLD)
        self.frame_cutter = FrameCutter(hold)
        self.signer = Signer(password, random)
        self.frame_store = FrameStore()
        self.lead = math.ceil((delay - hold) / CHUNK_SECONDS)
        """How many released frames wait to air."""
        self._state = FrameState()
        self._held: deque[float] = deque()
        """When each frame from `cut` on is released. They were cut early, for the recording."""
        self.cut = 0
        """The number of the next frame to be released to the director and the consoles."""
        self.aired = 0
        """The number of the next chunk to air."""
        self._allowance = 0
        self._end: int | None = None
        """After `finish`, the number after that of the last frame which has any of the match."""
        self.due = now
        self._next_frame_at = now
        self.programme = b""
        """Signed, once a mirror has said what is played."""
        self.pack: Pack | None = None
        self.public_pack: Pack | None = None
        """What relays and spectators are given: `pack`, sealed if there is a password."""
        self.writer: BroadcastWriter | None = None
        self.director: ShotChooser | None = None
        """To be given before the first chunk airs."""
        self.cue = Cue(0, CameraShot(Framing.OVERHEAD))
        """The automatic cue in force at the chunk being aired."""
        self.mixer: Callable[[int, Layers], Layers] = lambda number, layers: layers
        """Given each airing chunk's number and the automatic layers, returns those to air."""

    @property
    def has_due(self) -> bool:
        """Whether a chunk has had its delay, and has yet to air."""
        return self.aired < self.cut - self.lead

    @property
    def has_ended(self) -> bool:
        """Whether it is finished, and all of its match has aired."""
        return self._end is not None and self.aired >= self._end

    def tick(self, now: float) -> None:
        """Cut each frame as soon as its updates are in, so that a recording has it at once."""
        if now - self.due > KEPT_CHUNKS * CHUNK_SECONDS:  # suspended, and nobody waits any more
            self.due = self._next_frame_at = now
        while self._next_frame_at <= now or self.frame_cutter.is_complete(self._next_frame_at):
            self._cut_frame()
        self._release(now)
        self._allowance = 0
        while self.due <= now:
            self.due += CHUNK_SECONDS
            self._allowance += CATCH_UP_SPEED

    def air(self, hurry: bool) -> list[SignedPacket]:
        """The packets that air after this tick. A finished delay buffer can `hurry` to its end."""
        until = self.cut - self.lead
        if hurry and self._end is not None and self.aired < self._end:
            self._release(math.inf)
            until = self._end
        packets: list[SignedPacket] = []
        while self.aired < until and self._allowance:
            self._allowance -= 1
            number = self.aired
            if keyframe := self.frame_store.keyframes.get(number):
                packets += self.signer.packets(PacketKind.KEYFRAME, number, keyframe)
            chunk = with_layers(self.frame_store.frames[number], self._direct())
            packets += self.signer.packets(PacketKind.CHUNK, number, chunk)
        self.frame_store.trim(self.aired)
        return packets

    def finish(self) -> None:
        """No more updates will come. Cut those that are left."""
        while self.frame_cutter.has_updates:
            self._cut_frame()
        if self._end is None:
            self._end = self.cut + len(self._held)

    def continue_from(self, last: "DelayBuffer") -> None:
        """Go on with the match exactly where that one finishes."""
        last.finish()
        self.frame_cutter.continue_from(last.frame_cutter, last._state.whole())

    def record_the_rest(self) -> None:
        """Direct what is still in the buffer for the recording alone, since it may not air yet."""
        self.finish()
        self._release(math.inf)
        while not self.has_ended:
            self._direct()

    def _cut_frame(self) -> None:
        at = self._next_frame_at
        self._next_frame_at += CHUNK_SECONDS
        if not (frame := self.frame_cutter.cut(at)):
            return
        number = self.cut + len(self._held)
        self.frame_store.add_keyframe_if_due(number, self._state)
        data = self.frame_store.frames[number] = self._state.write(frame)
        self._held.append(at)
        if self.writer and self._end is None:
            if keyframe := self.frame_store.keyframes.get(number):
                self.writer.keyframe(number, keyframe)
            self.writer.frame(number, data)
            if self.frame_cutter.pop_gap():
                self.writer.gap()

    def _release(self, now: float) -> None:
        while self._held and self._held[0] <= now:
            self._held.popleft()
            self.cut += 1

    def _direct(self) -> Layers:
        """The layers of the next chunk, which then counts as aired."""
        number, before = self.aired, self.cue
        if self.director:
            self.cue = self.director.cue(self.frame_store, number, self.cut)
        is_repeated = number % KEYFRAME_CHUNKS == 0
        layers = self.mixer(number, Layers(self.cue if is_repeated or self.cue != before else None))
        if self.writer and not self.has_ended:
            self.writer.layers(number, layers)
        self.aired += 1
        return layers
