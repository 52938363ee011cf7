"""Serves one pack to many viewers, within a budget that leaves the server's time to play."""

import copy
import math
from collections import OrderedDict
from collections.abc import Callable

from gameod.content.atlas import Atlas
from gameod.content.pack import Pack
from gameod.content.schedule import Method, Schedule
from gameod.content.supplier import Channel, Supplier
from gameod.wire.budget import Budget

RATE = 8e6
BURST = 128 << 10
"""Bytes a second, and at once, to all viewers together."""


class Depot:
    def __init__(
        self, pack: Pack, method: Method = Method.PRIORITISED, exhaustive: bool = False
    ) -> None:
        self._atlas, self._method, self._exhaustive = Atlas(pack), method, exhaustive
        self.scene = self._atlas.opening.scene
        self._suppliers: OrderedDict[object, Supplier] = OrderedDict()
        self._budget, self._seconds = Budget(RATE, BURST, -math.inf), 0.0

    def branch(self) -> "Depot":
        """For another room: it has its own viewers and game time, but shares the budget."""
        branch = copy.copy(self)
        branch._suppliers = OrderedDict()
        return branch

    @property
    def busy(self) -> bool:
        return bool(self._suppliers)

    def open(self, key: object, channel: Channel, now: float) -> Callable[[bytes, float], None]:
        """Returns what takes the channel's bytes. A viewer that never speaks costs nothing."""

        def supplier(now: float) -> Supplier:
            if key not in self._suppliers:
                schedule = Schedule(self._atlas, self._method, self._exhaustive)
                self._suppliers[key] = Supplier(self._atlas, schedule, channel, now)
            return self._suppliers[key]

        def received(data: bytes, now: float) -> None:
            supplier(now).received(data, now)
            self._pour(supplier(now), now)

        if channel.eager:
            self._pour(supplier(now), now)
        return received

    def close(self, key: object) -> None:
        self._suppliers.pop(key, None)

    def tick(self, now: float, seconds: float) -> None:
        """`seconds` is the game time, by which things move."""
        self._seconds = seconds
        for key, supplier in list(self._suppliers.items()):
            if not self._budget.allows(now):
                break
            self._pour(supplier, now)
            self._suppliers.move_to_end(key)

    def _pour(self, supplier: Supplier, now: float) -> None:
        self._budget.spend(supplier.pour(now, self._seconds, self._budget.left(now)))
