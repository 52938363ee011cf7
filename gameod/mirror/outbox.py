"""Sends this mirror's events to one other, in ranges that are pruned afresh each time."""

from collections import deque
from collections.abc import Callable

from msgspec.structs import replace

from gameod.mirror.stream import MAX_RANGE
from gameod.wire.codec import encode
from gameod.wire.events import Event, Move, Range
from gameod.wire.link import MAX_PAYLOAD, Link
from gameod.wire.mirroring import Sync

MAX_RANGE_BYTES = MAX_PAYLOAD - 40
MAX_PARTS = 4
"""A range of several ticks is shortened if it needs more datagrams than this."""
REPEATS = 3
"""How many later datagrams repeat a range that is not yet acknowledged, if there is room."""

Packer = Callable[[int, int], list[Range]]


def pack(lo: int, hi: int, pruned: Callable[[int, int], list[Event]]) -> list[Range]:
    """The parts, one to a datagram, of a range that starts at `lo` and gets as near `hi` as fits.

    A body's events stay in one part, so parts fit together however each was pruned.
    """
    hi = min(hi, lo + MAX_RANGE)
    events = pruned(lo, hi)
    parts = 1 + len(encode(events)) // MAX_RANGE_BYTES
    while parts <= MAX_PARTS or hi == lo + 1:
        groups: list[list[Event]] = [[] for _ in range(parts)]
        others = 0
        for event in events:
            others += not isinstance(event, Move)
            groups[(event.player if isinstance(event, Move) else others) % parts].append(event)
        if all(len(encode(group)) <= MAX_RANGE_BYTES or len(group) == 1 for group in groups):
            return [Range(lo, hi, group, part, parts) for part, group in enumerate(groups)]
        parts += 1
    return pack(lo, (lo + hi) // 2, pruned)


class Outbox:
    def __init__(self, link: Link, acked: int, repeat: bool, now: float) -> None:
        self._link = link
        self._acked = self._sent = acked
        self._acked_at = now
        self._starts: deque[int] = deque(maxlen=REPEATS if repeat else 0)
        self._holes: set[tuple[int, int]] = set()
        self._last_size = 0

    def acknowledged(self, frontier: int, now: float) -> None:
        if frontier > self._acked:
            self._acked, self._acked_at = frontier, now
            self._sent = max(self._sent, frontier)

    def lost(self, bounds: tuple[int, int]) -> None:
        self._holes.add(bounds)

    def send(self, status: Sync, frontier: int, packer: Packer, now: float) -> None:
        """Send what was lost and what is new, as far as the link's rate allows."""
        link = self._link
        if self._sent == self._acked:
            self._acked_at = now
        elif now - self._acked_at > 3 * link.timeout:  # it arrived, but could not be used then
            self._sent, self._acked_at = self._acked, now
            self._holes.clear()
        start = self._start(frontier, packer, now)
        for lo, hi in sorted(self._holes):
            self._holes.remove((lo, hi))
            lo = max(lo, self._acked)
            while lo < min(hi, start) and link.ready(now):
                lo = self._transmit(status, packer(lo, hi), now)
            if lo < min(hi, start):
                self._holes.add((lo, hi))
        if start >= frontier:
            link.send(now, encode(status))
        elif start < self._sent or link.ready(now):
            self._starts.append(self._sent)
            self._sent = max(self._sent, self._transmit(status, packer(start, frontier), now))

    def _start(self, frontier: int, packer: Packer, now: float) -> int:
        """Where the next range begins: back among those in flight, if there is room."""
        spare = self._link.pacer.spare(now)
        if self._starts and self._last_size < spare:
            start = max(self._acked, self._starts[0])
            if start < self._sent:
                first, *rest = packer(start, frontier)
                if not rest and first.hi == frontier and len(encode(first)) <= spare:
                    return start
                self._last_size = spare
        return self._sent

    def _transmit(self, status: Sync, parts: list[Range], now: float) -> int:
        for part in parts:
            payload = encode(replace(status, range=part))
            self._link.send(now, payload, label=(part.lo, part.hi))
            self._last_size = len(payload)
        return parts[0].hi
