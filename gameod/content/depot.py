"""Serves one pack to many viewers, within a budget that leaves the server's time to play."""

from collections import OrderedDict
from collections.abc import Callable

from gameod.content.atlas import Atlas
from gameod.content.pack import Pack
from gameod.content.schedule import Method, Schedule
from gameod.content.supplier import Channel, Supplier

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
        self._allowance = float(BURST)
        self._ticked = self._seconds = 0.0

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
        self._allowance = min(self._allowance + RATE * max(now - self._ticked, 0), BURST)
        self._ticked, self._seconds = now, seconds
        for key, supplier in list(self._suppliers.items()):
            if self._allowance <= 0:
                break
            self._pour(supplier, now)
            self._suppliers.move_to_end(key)

    def _pour(self, supplier: Supplier, now: float) -> None:
        self._allowance -= supplier.pour(now, self._seconds, self._allowance)
