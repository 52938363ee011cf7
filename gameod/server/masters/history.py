"""The last seconds of a room's feed, for a master relay that comes from another mirror."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gameod.game import TICK_RATE
from gameod.net.delta import apply_delta
from gameod.protocol.mirror_master import FeedUpdate

KEPT_TICKS = 15 * TICK_RATE
"""A master that comes within this time misses nothing at all."""
MAX_REBUILT_BYTES = 32 << 20
"""That time is shorter where the worlds to rebuild for it would come to more than this."""


class WorldUpdate(NamedTuple):
    """The update lacks its world, since what a master is sent depends on the one that it has."""

    update: FeedUpdate
    world: bytes
    """As it was after the update. It is the same object for as long as it is unchanged."""


class _Entry(NamedTuple):
    update: FeedUpdate
    delta: bytes
    """From the world before it, or empty if that is unchanged."""
    rebuilt_bytes: int

    def apply(self, world: bytes) -> bytes:
        return apply_delta(world, self.delta) if self.delta else world


class FeedHistory:
    """Keeps worlds as deltas, so that its memory follows how much changes and not their size."""

    def __init__(
        self, tick: int, world: bytes, make_delta: Callable[[bytes, bytes], bytes]
    ) -> None:
        self.floor = tick
        """It has every update after this tick."""
        self._oldest_world = self._newest_world = world
        self._make_delta = make_delta
        self._entries: deque[_Entry] = deque()
        self._rebuilt_bytes = 0

    @property
    def tick(self) -> int:
        return self._entries[-1].update.tick if self._entries else self.floor

    def add(self, update: FeedUpdate, world: bytes) -> None:
        entry = _Entry(update, b"", 0)
        if world is not self._newest_world:
            entry = _Entry(update, self._make_delta(self._newest_world, world), len(world))
        self._entries.append(entry)
        self._newest_world = world
        self._rebuilt_bytes += entry.rebuilt_bytes
        horizon = update.tick - KEPT_TICKS
        while self._entries[0].update.tick < horizon or self._rebuilt_bytes > MAX_REBUILT_BYTES:
            oldest = self._entries.popleft()
            self.floor = oldest.update.tick
            self._oldest_world = oldest.apply(self._oldest_world)
            self._rebuilt_bytes -= oldest.rebuilt_bytes

    def after(self, tick: int) -> Iterator[WorldUpdate]:
        world = self._oldest_world
        for entry in self._entries:
            world = entry.apply(world)
            if entry.update.tick > tick:
                yield WorldUpdate(entry.update, world)
