"""Sends this mirror's events to one other, and repeats and resends them until acknowledged."""

import math
from collections import deque
from typing import NamedTuple

from msgspec.structs import replace

from gameod.net.link.link import Link
from gameod.net.message import encode
from gameod.protocol.events import Range
from gameod.protocol.mirror_mirror import Sync
from gameod.server.events.packer import Packer

SEND_TICKS = 3
"""Between two datagrams to a mirror or a player: twenty a second."""
MAX_SEND_GAP = 0.08
"""Seconds between them while game time is slow or stands still, so that no link seems silent."""
REPEATS = 3
"""How many later datagrams repeat a range that is not yet acknowledged, if there is room."""
DEEPEN_BELOW = 0.8
"""One more range is repeated once the last left a fifth of the spare bytes unused."""
REWIND_TIMEOUTS = 3
"""With no acknowledgement for so many timeouts, what was sent came when it could not be used."""


class _Piece(NamedTuple):
    """Which part of which range a datagram held."""

    lo: int
    hi: int
    part: int
    parts: int


class EventSender:
    """Keeps only tick numbers. What it sends again is asked of the packer anew."""

    def __init__(self, link: Link, packer: Packer, now: float) -> None:
        self._link, self._packer = link, packer
        self._acked = self._sent = packer.log.floor
        self._acked_at = now
        self._next_tick = 0
        self._sent_at = -math.inf
        self._starts: deque[int] = deque(maxlen=REPEATS)
        """Where the new ticks of the last few ranges began."""
        self._depth = REPEATS
        """How many of those the next range tries to repeat."""
        self._holes: set[_Piece] = set()
        self._has_answered = False

    def answered(self, frontier: int, now: float) -> None:
        """The peer says how much it holds. Before its first word it may have been in no match."""
        self.acknowledged(frontier, now)
        if not self._has_answered:
            self._has_answered = True
            self._rewind(now)

    def acknowledged(self, frontier: int, now: float) -> None:
        if frontier > self._acked:
            self._acked, self._acked_at = frontier, now
            self._sent = max(self._sent, frontier)

    def lost(self, piece: _Piece) -> None:
        self._holes.add(piece)

    def due(self, now: float) -> bool:
        return self._packer.log.frontier >= self._next_tick or now - self._sent_at > MAX_SEND_GAP

    def send(self, status: Sync, now: float) -> None:
        """Send what was lost and what is new, as far as the link's rate allows."""
        link, frontier = self._link, self._packer.log.frontier
        self._next_tick = frontier - frontier % SEND_TICKS + SEND_TICKS
        self._sent_at = now
        if self._sent == self._acked:
            self._acked_at = now
        elif now - self._acked_at > REWIND_TIMEOUTS * link.timeout:
            self._rewind(now)
        start = self._start(frontier, now)
        self._resend_lost(status, start, now)
        if start >= frontier:
            link.send(now, encode(status))
        elif start < self._sent or link.ready(now):
            self._send_range(status, start, now)
            while self._sent < frontier and link.ready(now):  # a crowd's events fill several
                self._send_range(status, self._sent, now)
            if self._sent < frontier:
                self._next_tick = frontier + 1

    def _send_range(self, status: Sync, start: int, now: float) -> None:
        self._starts.append(self._sent)
        parts = self._packer.parts(start, self._packer.log.frontier)
        self._transmit(status, parts, now)
        self._sent = max(self._sent, parts[0].hi)

    def _rewind(self, now: float) -> None:
        """Forget all that was sent and not acknowledged, so that it goes again."""
        self._sent, self._acked_at = self._acked, now
        self._holes.clear()
        self._starts.clear()

    def _start(self, frontier: int, now: float) -> int:
        """Where the next range begins: back among those in flight, if there is room."""
        spare, start = self._link.spare(now), self._sent
        if not spare or start >= frontier:
            return start
        if self._depth and self._starts:
            depth = min(self._depth, len(self._starts))
            start = max(self._acked, self._starts[-depth])
        first, *rest = self._packer.parts(start, frontier)
        size = math.inf if rest or first.hi < frontier else len(encode(first))
        if size > spare:
            self._depth = max(self._depth - 1, 0)
            return self._sent
        if size < DEEPEN_BELOW * spare:
            self._depth = min(self._depth + 1, REPEATS)
        return start

    def _resend_lost(self, status: Sync, start: int, now: float) -> None:
        """Send again what was lost before `start`: just the part, if the range splits as before."""
        covered = self._acked
        for hole in sorted(self._holes):
            self._holes.remove(hole)
            lo, end = max(hole.lo, covered), min(hole.hi, start)
            while lo < end and self._link.ready(now):
                parts = self._packer.parts(lo, hole.hi)
                if (lo, parts[0].hi, len(parts)) == (hole.lo, hole.hi, hole.parts):
                    parts = [parts[hole.part]]
                self._transmit(status, parts, now)
                if len(parts) == parts[0].parts and lo == covered:
                    covered = parts[0].hi
                lo = parts[0].hi
            if lo < end:
                self._holes.add(hole if lo == hole.lo else _Piece(lo, hole.hi, part=0, parts=1))

    def _transmit(self, status: Sync, parts: list[Range], now: float) -> None:
        for part in parts:
            label = _Piece(part.lo, part.hi, part.part, part.parts)
            self._link.send(now, encode(replace(status, range=part)), label)
