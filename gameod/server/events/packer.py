"""Makes ranges of this mirror's own events: pruned afresh each time, and split into datagrams."""

from collections.abc import Callable
from typing import Any

from gameod.game import Nearby
from gameod.net.link.link import MAX_PAYLOAD
from gameod.net.message import encode
from gameod.protocol.events import Act, Event, Move, Range
from gameod.server.events.event_log import MAX_RANGE, EventLog
from gameod.server.events.pruning import Pruner

MAX_RANGE_BYTES = MAX_PAYLOAD - 40
"""The rest of a payload is for the `Sync` around the range."""
MAX_PARTS = 4
"""A range of several ticks is shortened if it needs more datagrams than this."""
MAX_PARTS_OF_A_TICK = 64
"""A tick that needs more goes as one payload, in the link's fragments."""
LARGE_BODY_BYTES = 200
"""A larger body goes in fragments: too few of its ticks fit a datagram for a log to keep up."""
MAX_FRAGMENTED_BYTES = 512 << 10
"""A range of several ticks that goes in fragments is shortened if it is larger than this."""


class Packer:
    """Shared by a match's event senders, so that peers who need the same range cost only one."""

    def __init__(self, log: EventLog, pruner: Pruner, on_pruned: Callable[[int, int], None]):
        self.log = log
        """This mirror's own events, never pruned."""
        self.pruning = pruner.may_drop
        self.live_at: Callable[[int], Nearby[Any, Any]] | None = None
        """The live timeline at a tick, which pruning judges by. None until there is a state."""
        self._pruner, self._on_pruned = pruner, on_pruned
        self._nearby: Nearby[Any, Any] | None = None
        self._packed: dict[tuple[int, int], list[Range]] = {}

    def invalidate(self) -> None:
        """Call it whenever the live timeline changes, since that changes what may be dropped."""
        self._packed.clear()

    def parts(self, lo: int, hi: int) -> list[Range]:
        """One to a datagram, of a range that starts at `lo` and gets as near `hi` as fits."""
        if (lo, hi) not in self._packed:
            if self.live_at and not self._packed:
                self._nearby = self.live_at(self.log.frontier)
            self._packed[lo, hi] = self._pack(lo, min(hi, lo + MAX_RANGE))
        return self._packed[lo, hi]

    def _pack(self, lo: int, hi: int) -> list[Range]:
        events = self._pruned(lo, hi)
        size = len(encode(events))
        if MAX_RANGE_BYTES < size <= MAX_FRAGMENTED_BYTES and any(map(_is_large, events)):
            return [Range(lo, hi, events)]
        one_tick = hi == lo + 1
        most = MAX_PARTS_OF_A_TICK if one_tick else MAX_PARTS
        for parts in range(1 + size // MAX_RANGE_BYTES, most + 1):
            groups = _split(events, parts)
            if all(len(encode(group)) <= MAX_RANGE_BYTES or len(group) == 1 for group in groups):
                return [Range(lo, hi, group, part, parts) for part, group in enumerate(groups)]
        return [Range(lo, hi, events)] if one_tick else self._pack(lo, (lo + hi) // 2)

    def _pruned(self, lo: int, hi: int) -> list[Event]:
        events = self.log.between(lo, hi).events
        if self._nearby is None or not events:
            return events
        kept = self._pruner.prune(events, self._nearby) if self.pruning else events
        self._on_pruned(len(events), len(kept))
        return kept


def _split(events: list[Event], parts: int) -> list[list[Event]]:
    """A body's events stay in one part, so parts fit together however each was pruned."""
    groups: list[list[Event]] = [[] for _ in range(parts)]
    others = 0
    for event in events:
        if isinstance(event, Move):
            groups[event.player % parts].append(event)
        else:
            others += 1
            groups[others % parts].append(event)
    return groups


def _is_large(event: Event) -> bool:
    if isinstance(event, Act):
        return len(event.action) > LARGE_BODY_BYTES
    return isinstance(event, Move) and len(event.state) > LARGE_BODY_BYTES
