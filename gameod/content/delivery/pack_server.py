"""Serves one pack to many viewers, within a budget that leaves the server's time to play."""

import copy
import itertools
import math
from collections import OrderedDict
from collections.abc import Callable

from gameod.content.delivery.flow_control import PACING_SECONDS
from gameod.content.delivery.pack_index import PackIndex
from gameod.content.delivery.schedule import Method, Schedule
from gameod.content.delivery.sender import Channel, ContentSender
from gameod.content.pack.file import Pack
from gameod.net.token_bucket import TokenBucket

RATE = 8e6
BURST = 128 << 10
"""Bytes a second, and at once, to all viewers together."""
THINGS, THINGS_AT_ONCE = 12_000, 3000
"""That plans may look at, in a second and at once: about a tenth of a core."""
PLAN_COST = 6
"""Of a plan itself, in things."""
VISITS = 8
"""Of idle viewers in each tick, in turn."""


class PackServer:
    def __init__(
        self, pack: Pack, method: Method = Method.PRIORITISED, exhaustive: bool = False
    ) -> None:
        self._pack_index = PackIndex(pack)
        self._method = method
        self._exhaustive = exhaustive
        self.scene = self._pack_index.opening.scene
        self._senders: OrderedDict[object, ContentSender] = OrderedDict()
        self._budget, self._seconds = TokenBucket(RATE, BURST, -math.inf), 0.0
        self._busy: dict[object, ContentSender] = {}
        self._planning = TokenBucket(THINGS, THINGS_AT_ONCE, -math.inf)
        self._unplanned: OrderedDict[object, PackServer] = OrderedDict()
        """Who waits for a new plan, in any room. Until then the old one stands."""

    def branch(self) -> "PackServer":
        """For another room: it has its own viewers and game time, but shares the budgets."""
        branch = copy.copy(self)
        branch._senders, branch._busy = OrderedDict(), {}
        return branch

    @property
    def busy(self) -> bool:
        return bool(self._busy)

    def due(self, now: float) -> float:
        """When to call `tick` again, if that is sooner than the next game tick."""
        is_pacing = any(sender.needs_pacing(now) for sender in self._busy.values())
        return now + PACING_SECONDS if is_pacing else math.inf

    def open(self, key: object, channel: Channel, now: float) -> Callable[[bytes, float], None]:
        """Returns what takes the channel's bytes. A viewer that never speaks costs nothing."""

        def sender(now: float) -> ContentSender:
            if key not in self._senders:
                schedule = Schedule(self._pack_index, self._method, self._exhaustive)
                self._senders[key] = ContentSender(self._pack_index, schedule, channel, now)
            return self._senders[key]

        def received(data: bytes, now: float) -> None:
            sender(now).received(data, now)
            self._serve(key, now)

        if channel.eager:
            sender(now)
            self._serve(key, now)
        return received

    def close(self, key: object) -> None:
        for held in (self._senders, self._busy, self._unplanned):
            held.pop(key, None)

    def tick(self, now: float, seconds: float) -> None:
        """`seconds` is the game time, by which things move."""
        self._seconds = seconds
        while self._unplanned and self._planning.allows(now):
            key, branch = self._unplanned.popitem(last=False)
            branch._plan(key, now)
            branch._write_content(key, now)
        for key in {**self._busy, **dict.fromkeys(itertools.islice(self._senders, VISITS))}:
            if not self._budget.allows(now):
                break
            self._serve(key, now)
            self._senders.move_to_end(key)

    def _serve(self, key: object, now: float) -> None:
        sender = self._senders[key]
        if key not in self._unplanned and sender.plan_is_due(now):
            if self._planning.allows(now) and not self._unplanned:
                self._plan(key, now)
            else:
                self._unplanned[key] = self
                self._unplanned.move_to_end(key, last=not sender.opening)
        self._write_content(key, now)

    def _plan(self, key: object, now: float) -> None:
        self._planning.spend(PLAN_COST + self._senders[key].plan(now, self._seconds))

    def _write_content(self, key: object, now: float) -> None:
        sender = self._senders[key]
        self._budget.spend(sender.write_content(now, self._budget.left(now)))
        self._busy.pop(key, None)
        if sender.busy or not self._budget.allows(now):
            self._busy[key] = sender
