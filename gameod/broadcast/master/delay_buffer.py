"""The master's delay buffer: frames go in as the match is played, and air when they are due."""

import math
from collections import deque
from collections.abc import Callable, Iterator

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
from gameod.broadcast.format.packets import PacketKind, SignedPacket, Signer, read_programme
from gameod.broadcast.format.standby_protocol import BufferOpened, ChunkAired, FrameCut
from gameod.broadcast.master.frame_cutter import FrameCutter
from gameod.broadcast.settings import ShotChooser
from gameod.content.pack.file import Pack
from gameod.net.message import Malformed

MAX_HOLD = 3.0
"""So much of the delay, at most, is left for a frame's updates to come."""
CATCH_UP_SPEED = 5
"""Chunks that are overdue air at most this many times as fast as they were played."""
FEED_SECONDS = 0.8
"""How long a standby that takes over waits for a mirror, before it cuts frames that are empty."""
MAX_DRIFT = 0.005
"""Between the clocks of two masters. A frame that comes later than that explains was held up."""


class DelayBuffer:
    """The buffer's size follows from the delay in seconds, however busy the match is."""

    def __init__(self, signer: Signer, signed_programme: bytes, now: float) -> None:
        self.signer, self.signed_programme = signer, signed_programme
        self.programme = read_programme(signed_programme)
        hold = min(self.programme.delay, MAX_HOLD)
        self.frame_cutter = FrameCutter(hold)
        self.frame_store = FrameStore()
        self.lead = math.ceil((self.programme.delay - hold) / CHUNK_SECONDS)
        """How many released frames wait to air."""
        self._state = FrameState()
        self._held: deque[float] = deque()
        """When each frame from `cut` on is released. They were cut early, for the recording."""
        self.cut = 0
        """The number of the next frame to be released to the director and the consoles."""
        self.aired = 0
        """The number of the next chunk to air."""
        self._allowance = 0
        self.end: int | None = None
        """After `finish`, the number after that of the last frame which has any of the match."""
        self.due = now
        self._next_frame_at = now
        self._awaits_feed_until = -math.inf
        self.pack: Pack | None = None
        self.public_pack: Pack | None = None
        """What relays and spectators are given: `pack`, sealed if there is a password."""
        self.director: ShotChooser | None = None
        """To be given before the first chunk airs."""
        self.cue = Cue(0, CameraShot(Framing.OVERHEAD))
        """The automatic cue in force at the chunk being aired."""
        self.mixer: Callable[[int, Layers], Layers] = lambda number, layers: layers
        """Given each airing chunk's number and the automatic layers, returns those to air."""
        self.on_frame: Callable[[FrameCut], None] = lambda frame: None

    @property
    def has_due(self) -> bool:
        """Whether a chunk has had its delay, and has yet to air."""
        return self.aired < self.cut - self.lead

    @property
    def has_ended(self) -> bool:
        """Whether it is finished, and all of its match has aired."""
        return self.end is not None and self.aired >= self.end

    @property
    def _next_frame(self) -> int:
        return self.cut + len(self._held)

    def tick(self, now: float) -> None:
        """Cut each frame as soon as its updates are in, so that a recording has it at once."""
        if now - self.due > KEPT_CHUNKS * CHUNK_SECONDS:  # suspended, and nobody waits any more
            self.due = self._next_frame_at = now
        overdue = now if now >= self._awaits_feed_until else -math.inf
        while self._next_frame_at <= overdue or self.frame_cutter.is_complete(self._next_frame_at):
            self._cut_frame(now)
        self._release(now)
        self._allowance = 0
        while self.due <= now:
            self.due += CHUNK_SECONDS
            self._allowance += CATCH_UP_SPEED

    def air(self, hurry: bool) -> Iterator[tuple[ChunkAired, list[SignedPacket]]]:
        """The chunks that air after this tick. A finished delay buffer can `hurry` to its end."""
        until = self.cut - self.lead
        if hurry and self.end is not None and self.aired < self.end:
            self._release(math.inf)
            until = self.end
        while self.aired < until and self._allowance:
            self._allowance -= 1
            number = self.aired
            packets: list[SignedPacket] = []
            if keyframe := self.frame_store.keyframes.get(number):
                packets += self.signer.packets(PacketKind.KEYFRAME, number, keyframe)
            layers = self._direct()
            chunk = with_layers(self.frame_store.frames[number], layers)
            packets += self.signer.packets(PacketKind.CHUNK, number, chunk)
            yield ChunkAired(number, layers, [packet.raw for packet in packets]), packets
        self.frame_store.trim(self.aired)

    def continue_from(self, last: "DelayBuffer") -> None:
        """Go on with the match exactly where that one has finished."""
        self.frame_cutter.continue_from(last.frame_cutter, last._state.whole())

    def finish(self, now: float) -> None:
        """No more updates will come. Cut those that are left."""
        while self.frame_cutter.has_updates:
            self._cut_frame(now)
        if self.end is None or self.end > self._next_frame:  # a standby may have had only a part
            self.end = self._next_frame

    def direct_the_rest(self, now: float) -> Iterator[tuple[int, Layers]]:
        """What is still in the buffer, for the recording alone, since it may not air yet."""
        self.finish(now)
        self._release(math.inf)
        while not self.has_ended:
            yield self.aired, self._direct()

    def _cut_frame(self, now: float) -> None:
        at = self._next_frame_at
        self._next_frame_at += CHUNK_SECONDS
        if not (frame := self.frame_cutter.cut(at)):
            return
        number = self._next_frame
        self.frame_store.add_keyframe_if_due(number, self._state)
        self.frame_store.frames[number] = self._state.write(frame)
        self._held.append(at)
        self.on_frame(self._frame_cut(number, now, self.frame_cutter.pop_gap()))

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
        self.aired += 1
        return layers

    # For a standby

    def opening(self) -> BufferOpened:
        return BufferOpened(
            programme=self.signed_programme,
            private_key=self.signer.private_key,
            seq=self.signer.seq,
            aired=self.aired,
            first=self.frame_store.oldest,
            end=self.end,
        )

    def frames(self, now: float) -> Iterator[FrameCut]:
        return (self._frame_cut(number, now) for number in self.frame_store.frames)

    def _frame_cut(self, number: int, now: float, has_gap: bool = False) -> FrameCut:
        return FrameCut(
            key=self.programme.key,
            number=number,
            data=self.frame_store.frames[number],
            keyframe=self.frame_store.keyframes.get(number, b""),
            hold=self._next_frame_at - (self._next_frame - number) * CHUNK_SECONDS - now,
            position=self.frame_cutter.position,
            has_gap=has_gap,
        )

    # At a standby. These raise Malformed.

    @classmethod
    def copy_of(cls, opened: BufferOpened, password: str, now: float) -> "DelayBuffer":
        if opened.aired < opened.first:
            raise Malformed("a delay buffer lacks the frames that are to air")
        signer = Signer.resume(opened.programme, password, opened.private_key, opened.seq)
        buffer = cls(signer, opened.programme, now)
        buffer.cut, buffer.aired, buffer.end = opened.first, opened.aired, opened.end
        return buffer

    def take_frame(self, frame: FrameCut, now: float) -> None:
        """Its time here is later than at the master by the quickest trip, and never earlier."""
        if frame.number != self._next_frame:
            raise Malformed("a frame is out of order")
        at = now + frame.hold
        if self.frame_store.frames:
            at = min(at, self._next_frame_at + MAX_DRIFT * CHUNK_SECONDS)
        else:
            self._state = FrameState.from_keyframe(frame.keyframe)
        self._state.read(frame.data)
        if frame.keyframe:
            self.frame_store.keyframes[frame.number] = frame.keyframe
        self.frame_store.frames[frame.number] = frame.data
        self.frame_cutter.resume(frame.position, shown=self._state.tick)
        self._held.append(at)
        self._next_frame_at = at + CHUNK_SECONDS
        self._release(now)

    def take_chunk(self, number: int, last_packet: SignedPacket) -> None:
        """The director and the mixer work here too, so that they know the story so far."""
        if number != self.aired or number not in self.frame_store.frames:
            raise Malformed("a chunk is out of order")
        while self.cut <= number:
            self._release(self._held[0])
        self._direct()
        self.signer.seq += last_packet.parts
        self.frame_store.trim(self.aired)

    def take_over(self, now: float) -> None:
        self.due = now - (now - self._next_frame_at) % CHUNK_SECONDS
        self._awaits_feed_until = now + FEED_SECONDS
