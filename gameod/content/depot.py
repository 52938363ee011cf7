"""Serves one pack to many viewers, within a budget that leaves the server's time to play."""

import copy
import itertools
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
THINGS, THINGS_AT_ONCE = 12_000, 3000
"""That plans may look at, in a second and at once: about a tenth of a core."""
PLAN_COST = 6
"""Of a plan itself, in things."""
VISITS = 8
"""Of idle viewers in each tick, in turn."""


class Depot:
    def __init__(
        self, pack: Pack, method: Method = Method.PRIORITISED, exhaustive: bool = False
    ) -> None:
        self._atlas, self._method, self._exhaustive = Atlas(pack), method, exhaustive
        self.scene = self._atlas.opening.scene
        self._suppliers: OrderedDict[object, Supplier] = OrderedDict()
        self._budget, self._seconds = Budget(RATE, BURST, -math.inf), 0.0
        self._busy: dict[object, Supplier] = {}
        self._planning = Budget(THINGS, THINGS_AT_ONCE, -math.inf)
        self._unplanned: OrderedDict[object, Depot] = OrderedDict()
        """Who waits for a new plan, in any room. Until then the old one stands."""

    def branch(self) -> "Depot":
        """For another room: it has its own viewers and game time, but shares the budgets."""
        branch = copy.copy(self)
        branch._suppliers, branch._busy = OrderedDict(), {}
        return branch

    @property
    def busy(self) -> bool:
        return bool(self._busy)

    def open(self, key: object, channel: Channel, now: float) -> Callable[[bytes, float], None]:
        """Returns what takes the channel's bytes. A viewer that never speaks costs nothing."""

        def supplier(now: float) -> Supplier:
            if key not in self._suppliers:
                schedule = Schedule(self._atlas, self._method, self._exhaustive)
                self._suppliers[key] = Supplier(self._atlas, schedule, channel, now)
            return self._suppliers[key]

        def received(data: bytes, now: float) -> None:
            supplier(now).received(data, now)
            self._serve(key, now)

        if channel.eager:
            supplier(now)
            self._serve(key, now)
        return received

    def close(self, key: object) -> None:
        for held in (self._suppliers, self._busy, self._unplanned):
            held.pop(key, None)

    def tick(self, now: float, seconds: float) -> None:
        """`seconds` is the game time, by which things move."""
        self._seconds = seconds
        while self._unplanned and self._planning.allows(now):
            key, branch = self._unplanned.popitem(last=False)
            branch._plan(key, now)
            branch._pour(key, now)
        for key in {**self._busy, **dict.fromkeys(itertools.islice(self._suppliers, VISITS))}:
            if not self._budget.allows(now):
                break
            self._serve(key, now)
            self._suppliers.move_to_end(key)

    def _serve(self, key: object, now: float) -> None:
        supplier = self._suppliers[key]
        if key not in self._unplanned and supplier.plan_is_due(now):
            if self._planning.allows(now) and not self._unplanned:
                self._plan(key, now)
            else:
                self._unplanned[key] = self
                self._unplanned.move_to_end(key, last=not supplier.opening)
        self._pour(key, now)

    def _plan(self, key: object, now: float) -> None:
        self._planning.spend(PLAN_COST + self._suppliers[key].plan(now, self._seconds))

    def _pour(self, key: object, now: float) -> None:
        supplier = self._suppliers[key]
        self._budget.spend(supplier.pour(now, self._budget.left(now)))
        self._busy.pop(key, None)
        if supplier.busy or not self._budget.allows(now):
            self._busy[key] = supplier
