"""Sends this mirror's events to one other, in ranges that are pruned afresh each time."""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from gameod.net.link import MAX_PAYLOAD, Link
from gameod.net.message import encode
from gameod.protocol.events import Event, Move, Range
from gameod.protocol.mirror_mirror import Sync
from gameod.server.cluster.event_log import MAX_RANGE

MAX_RANGE_BYTES = MAX_PAYLOAD - 40
MAX_PARTS = 4
"""A range of several ticks is shortened if it needs more datagrams than this."""
MAX_PARTS_OF_A_TICK = 64
"""A tick that needs more goes as one payload, in the link's fragments."""
LARGE_BODY_BYTES = 200
"""A larger body goes in fragments: too few of its ticks fit a datagram for a stream to keep up."""
MAX_FRAGMENTED_BYTES = 512 << 10
"""A range of several ticks that goes in fragments is shortened if it is larger than this."""
REPEATS = 3
"""How many later datagrams repeat a range that is not yet acknowledged, if there is room."""

Packer = Callable[[int, int], list[Range]]


def pack(lo: int, hi: int, pruned: Callable[[int, int], list[Event]]) -> list[Range]:
    """The parts, one to a datagram, of a range that starts at `lo` and gets as near `hi` as fits.

    A body's events stay in one part, so parts fit together however each was pruned.
    """
    hi = min(hi, lo + MAX_RANGE)
    events = pruned(lo, hi)
    size = len(encode(events))
    if MAX_RANGE_BYTES < size <= MAX_FRAGMENTED_BYTES and any(map(_is_large, events)):
        return [Range(lo, hi, events)]
    parts = 1 + size // MAX_RANGE_BYTES
    while parts <= (MAX_PARTS_OF_A_TICK if hi == lo + 1 else MAX_PARTS):
        groups: list[list[Event]] = [[] for _ in range(parts)]
        others = 0
        for event in events:
            others += not isinstance(event, Move)
            groups[(event.player if isinstance(event, Move) else others) % parts].append(event)
        if all(len(encode(group)) <= MAX_RANGE_BYTES or len(group) == 1 for group in groups):
            return [Range(lo, hi, group, part, parts) for part, group in enumerate(groups)]
        parts += 1
    if hi == lo + 1:
        return [Range(lo, hi, events)]
    return pack(lo, (lo + hi) // 2, pruned)


def _is_large(event: Event) -> bool:
    return isinstance(event, Move) and len(event.state) > LARGE_BODY_BYTES


class _Piece(NamedTuple):
    """Which part of which range a datagram held."""

    lo: int
    hi: int
    part: int
    parts: int


class EventSender:
    def __init__(self, link: Link, acked: int, repeat: bool, now: float) -> None:
        self._link = link
        link.repeats = repeat
        self._acked = self._sent = acked
        self._acked_at = now
        self._starts: deque[int] = deque(maxlen=REPEATS)
        """Where the new ticks of the last few ranges began."""
        self._depth = REPEATS
        """How many of those the next range tries to repeat."""
        self._holes: set[_Piece] = set()

    def acknowledged(self, frontier: int, now: float) -> None:
        if frontier > self._acked:
            self._acked, self._acked_at = frontier, now
            self._sent = max(self._sent, frontier)

    def lost(self, piece: _Piece) -> None:
        self._holes.add(piece)

    def send(self, status: Sync, frontier: int, packer: Packer, now: float) -> None:
        """Send what was lost and what is new, as far as the link's rate allows."""
        link = self._link
        if self._sent == self._acked:
            self._acked_at = now
        elif now - self._acked_at > 3 * link.timeout:  # it arrived, but could not be used then
            self._sent, self._acked_at = self._acked, now
            self._holes.clear()
        start = self._start(frontier, packer, now)
        self._mend(status, start, packer, now)
        if start >= frontier:
            link.send(now, encode(status))
        elif start < self._sent or link.ready(now):
            self._starts.append(self._sent)
            parts = packer(start, frontier)
            self._transmit(status, parts, now)
            self._sent = max(self._sent, parts[0].hi)

    def _start(self, frontier: int, packer: Packer, now: float) -> int:
        """Where the next range begins: back among those in flight, if there is room."""
        spare, start = self._link.spare(now), self._sent
        if not spare or start >= frontier:
            return start
        if self._depth and self._starts:
            start = max(self._acked, list(self._starts)[-self._depth :][0])
        first, *rest = packer(start, frontier)
        size = math.inf if rest or first.hi < frontier else len(encode(first))
        if size > spare:
            self._depth = max(self._depth - 1, 0)
            return self._sent
        if size < 0.8 * spare:
            self._depth = min(self._depth + 1, REPEATS)
        return start

    def _mend(self, status: Sync, start: int, packer: Packer, now: float) -> None:
        """Send again what was lost before `start`: just the part, if the range splits as before."""
        mended = self._acked
        for hole in sorted(self._holes):
            self._holes.remove(hole)
            lo = max(hole.lo, mended)
            while lo < min(hole.hi, start) and self._link.ready(now):
                parts = packer(lo, hole.hi)
                if (lo, parts[0].hi, len(parts)) == (hole.lo, hole.hi, hole.parts):
                    parts = [parts[hole.part]]
                self._transmit(status, parts, now)
                if len(parts) == parts[0].parts and lo == mended:
                    mended = parts[0].hi
                lo = parts[0].hi
            if lo < min(hole.hi, start):
                self._holes.add(hole if lo == hole.lo else _Piece(lo, hole.hi, 0, 1))

    def _transmit(self, status: Sync, parts: list[Range], now: float) -> None:
        for part in parts:
            label = _Piece(part.lo, part.hi, part.part, part.parts)
            self._link.send(now, encode(replace(status, range=part)), label)
