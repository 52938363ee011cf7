"""The last minute of a broadcast's packets: to read in order, and to send again."""

import math
from collections import deque
from collections.abc import Iterator
from itertools import islice

from gameod.broadcast.format.frames import CHUNK_SECONDS
from gameod.broadcast.format.packets import MAX_PARTS, PacketKind, SignedPacket
from gameod.broadcast.format.subscription_protocol import MAX_WANTED

BEHIND_SECONDS = 4.0
"""How far spectators play behind the newest chunk, which is their time to mend a loss."""
KEPT_CHUNKS = 300
KEPT_KEYFRAMES = 5
FROM_START = -1
"""Asked for as a keyframe's chunk by one who saw the last broadcast, and would miss nothing."""
CLOCK_SECONDS = 20.0
"""The master's clock is read from the arrivals of the last two such periods."""


class PacketHistory:
    def __init__(self) -> None:
        self.cursor: int | None = None
        """The `seq` of the next chunk to be read; None until reading starts at some keyframe."""
        self.next_chunk = 0
        self.oldest = self.newest = -1
        """Of the packets held, by `seq`."""
        self.newest_chunk = -1
        self.standby: SignedPacket | None = None
        """The newest packet that names the other master."""
        self._packets: dict[int, SignedPacket] = {}
        self._keyframes: dict[int, dict[int, SignedPacket]] = {}
        self._offsets = deque([math.inf], maxlen=2)
        self._offset_at = -math.inf

    def add(self, packet: SignedPacket, now: float) -> bool:
        """Returns whether it is new, and recent enough to keep."""
        if packet.kind == PacketKind.STANDBY:
            return self._add_standby(packet)
        if packet.chunk < self.newest_chunk - KEPT_CHUNKS:
            return False
        if packet.kind == PacketKind.KEYFRAME:
            return self._add_keyframe(packet)
        if packet.seq in self._packets:
            return False
        self._packets[packet.seq] = packet
        self.oldest = packet.seq if self.oldest < 0 else min(self.oldest, packet.seq)
        if packet.seq > self.newest:
            self.newest, self.newest_chunk = packet.seq, packet.chunk
            self._observe_clock(packet.chunk, now)
            self._forget()
        return True

    def edge(self, now: float) -> float:
        """The chunk that should be arriving now, with its fraction; -inf before the first."""
        return (now - min(self._offsets)) / CHUNK_SECONDS

    def lag(self, now: float) -> float:
        """The seconds by which the next chunk to be read is overdue."""
        return (self.edge(now) - self.next_chunk) * CHUNK_SECONDS

    @property
    def has_start(self) -> bool:
        """Whether the broadcast is so young that its first chunk is still to be kept."""
        return self.newest_chunk <= KEPT_CHUNKS

    # Reading

    def keyframe(self, chunk: int) -> list[SignedPacket]:
        """Nothing unless it is whole."""
        parts = self._keyframes.get(chunk, {})
        whole = parts and len(parts) == next(iter(parts.values())).parts
        return [packet for _, packet in sorted(parts.items())] if whole else []

    def skip(self) -> list[SignedPacket]:
        """Go on from the first whole keyframe that is past the cursor, if any, and return it."""
        for chunk in sorted(self._keyframes):
            if (self.cursor is None or chunk > self.next_chunk) and (
                keyframe := self.keyframe(chunk)
            ):
                self.cursor, self.next_chunk = keyframe[0].seq, chunk
                return keyframe
        return []

    def read(self) -> Iterator[list[SignedPacket]]:
        """Each whole chunk from the cursor on."""
        while self.cursor is not None and (first := self._packets.get(self.cursor)):
            seqs = range(self.cursor, self.cursor + first.parts)
            if not all(seq in self._packets for seq in seqs):
                return
            self.cursor, self.next_chunk = seqs.stop, first.chunk + 1
            yield [self._packets[seq] for seq in seqs]

    # Repair

    def gaps(self, beyond: bool) -> list[int]:
        """What is missing from the cursor on; if `beyond`, also what may follow the newest."""
        if self.cursor is None:
            return []
        start = max(self.cursor, self.newest - 2 * MAX_PARTS)
        seqs = range(start, max(self.newest + 1, start) + beyond * MAX_WANTED // 4)
        return list(islice((seq for seq in seqs if seq not in self._packets), MAX_WANTED))

    def keyframe_gaps(self) -> tuple[int, list[int]] | None:
        """The newest keyframe of which only some has come, and its missing parts."""
        for chunk in sorted(self._keyframes, reverse=True)[:2]:
            parts = self._keyframes[chunk]
            total = next(iter(parts.values())).parts
            if len(parts) < total:
                missing = (part for part in range(total) if part not in parts)
                return chunk, list(islice(missing, MAX_WANTED))
        return None

    def packets(self, seqs: list[int]) -> list[SignedPacket]:
        return [self._packets[seq] for seq in seqs if seq in self._packets]

    def keyframe_parts(self, chunk: int) -> dict[int, SignedPacket]:
        """As many as have come, by part."""
        return self._keyframes.get(chunk, {})

    def welcome(self, from_start: bool = False) -> list[SignedPacket]:
        """For a newcomer: a keyframe from before where it will play, and the chunks since."""
        whole = [chunk for chunk in sorted(self._keyframes) if self.keyframe(chunk)]
        early = [c for c in whole if c <= self.newest_chunk - BEHIND_SECONDS / CHUNK_SECONDS]
        chunk = max(early, default=min(whole, default=-1))
        if from_start and self.has_start and 0 in whole:
            chunk = 0
        if not (keyframe := self.keyframe(chunk)):
            return []
        seqs = range(keyframe[0].seq, self.newest + 1)[:MAX_WANTED]
        return keyframe[:MAX_WANTED] + self.packets(list(seqs))

    def everything(self) -> list[SignedPacket]:
        keyframes = (part for parts in self._keyframes.values() for part in parts.values())
        return [*self._packets.values(), *keyframes, *filter(None, [self.standby])]

    def _add_standby(self, packet: SignedPacket) -> bool:
        is_newer = self.standby is None or packet.seq > self.standby.seq
        if is_newer:
            self.standby = packet
        return is_newer

    def _add_keyframe(self, packet: SignedPacket) -> bool:
        if packet.part in self._keyframes.setdefault(packet.chunk, {}):
            return False
        self._keyframes[packet.chunk][packet.part] = packet
        recent = [chunk for chunk in self._keyframes if chunk or not self.has_start]
        for chunk in sorted(recent)[:-KEPT_KEYFRAMES]:
            del self._keyframes[chunk]
        return packet.chunk in self._keyframes

    def _observe_clock(self, chunk: int, now: float) -> None:
        """The earliest arrivals of late show the master's clock, however late others are."""
        if now - self._offset_at > CLOCK_SECONDS:
            self._offsets.append(math.inf)
            self._offset_at = now
        self._offsets[-1] = min(self._offsets[-1], now - chunk * CHUNK_SECONDS)

    def _forget(self) -> None:
        while self._packets[self.oldest].chunk < self.newest_chunk - KEPT_CHUNKS:
            del self._packets[self.oldest]
            following = self.oldest + 1
            self.oldest = following if following in self._packets else min(self._packets)
