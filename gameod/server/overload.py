"""The one policy for a server that has more to do than its core can.

The load is measured, as the share of the time for which the process works or waits for a core.
Work is shed in this order, and comes back in the reverse:

1. The server's own bots think less often.
2. Settled changes, chat and acknowledgements go out in larger batches.
3. A room that still cannot keep up has its clock slowed.

Each step falls on the rooms that cost most. None changes what a tick settles.
"""

import enum
import math
from collections.abc import Callable, Collection

from gameod.game import TICK_RATE
from gameod.net.token_bucket import TokenBucket

WorkClock = Callable[[], float]
"""Seconds that the process has worked so far. It stands still while the process is idle."""

REVIEW_SECONDS = 0.25
"""Between two measurements: long enough to hold several turns of every room."""
TARGET_LOAD = 0.8
"""Leaves room for joins, the operator and bursts."""
LEAST_BOT_SHARE = 0.1
"""Of the core, so that bots never stop altogether."""
ADOPTED_BOT_SHARE = 0.15
"""The most that a room spends on another mirror's bots, which may be what overloaded that one."""
BOT_BURST_SECONDS = 0.04
"""The work that bots may save up: less than the time between two updates."""
MAX_BATCH = 3
"""Updates for which settled changes may wait."""
EASY_LOAD = 0.45
EASY_SECONDS = 2.0
"""Batches shrink after so long below that load, low enough that they need not grow again."""
ROOM_SLICE_SECONDS = 0.02
TURN_SECONDS = 0.1
"""Of work on one room, and on all, after which each does only one more tick before sockets and
signals are heard again."""
HEADROOM = 1.15
"""A slowed room could go this much faster, so that it catches up."""
LEAST_SPEED = 0.01
PROBE_GROWTH = 1.02
"""In each review, of a slowed room that keeps up although the load is still high."""
REPORT_SECONDS = 1.0
CLEAR_SECONDS = 5.0
"""How long a room sheds before that is said, and how long it does not before the end is."""


class Shedding(enum.IntEnum):
    """How far down the order a room has got."""

    NONE = 0
    BOTS = 1
    BATCHES = 2
    CLOCK = 3

    @property
    def description(self) -> str:
        return (
            "nothing is shed",
            "its bots think less often",
            "its settled changes go out in batches",
            "its clock is slowed",
        )[self]


class ThinkingTime:
    """The work that some bots may do."""

    def __init__(self, share: float, now: float) -> None:
        self._bucket = TokenBucket(share, BOT_BURST_SECONDS, now)
        self.spent = 0.0
        self.short = False
        """Whether a bot has had to wait since the last review."""

    def allows(self, now: float) -> bool:
        allowed = self._bucket.allows(now)
        self.short |= not allowed
        return allowed

    def spend(self, seconds: float) -> None:
        self._bucket.spend(seconds)
        self.spent += seconds

    def renew(self, share: float) -> None:
        self._bucket.rate = share
        self.spent, self.short = 0.0, False


class RoomLoad:
    """What one room costs, and what the policy allows it."""

    def __init__(self, work_clock: WorkClock, now: float) -> None:
        self.work_clock = work_clock
        self.own_bots = ThinkingTime(TARGET_LOAD, now)
        self.adopted_bots = ThinkingTime(ADOPTED_BOT_SHARE, now)
        self.batch = 0
        """For how many updates its settled changes wait."""
        self.speed = 1.0
        """The speed of game time that this mirror can keep up with."""
        self.cost = 0.0
        """Its share of the core."""
        self.shedding = Shedding.NONE
        """As the operator has been told, which follows what is done after a moment."""
        self._began = self._deadline = self._worked = 0.0
        self.lag = 0
        """Ticks that were due when its last turn ended."""
        self._ticks = self._reviews_behind = 0
        self._caught_up = True
        self._steady_at = now

    def begin_turn(self, deadline: float) -> None:
        self._began = self.work_clock()
        self._deadline = min(self._began + ROOM_SLICE_SECONDS, deadline)

    def extend_turn(self) -> None:
        self._deadline = self.work_clock() + ROOM_SLICE_SECONDS / 4

    def out_of_time(self) -> bool:
        return self.work_clock() > self._deadline

    def progressed(self, ticks: int, lag: int) -> None:
        """The room has done so many ticks in this turn, and `lag` more are due."""
        self._ticks += ticks
        self.lag = lag
        self._caught_up |= lag == 0

    def end_turn(self) -> None:
        self._worked += self.work_clock() - self._began

    def review(self, seconds: float, load: float) -> None:
        """`seconds` have passed since the last review. `load` leaves out the bots' work."""
        self.cost += (self._worked / seconds - self.cost) / 2
        self._reviews_behind = 0 if self._caught_up else self._reviews_behind + 1
        if self._reviews_behind > 1:  # once may be a pause of the whole process
            achieved = max(self._ticks / TICK_RATE / seconds, LEAST_SPEED)
            backlog_seconds = self.lag / TICK_RATE / achieved
            self.speed = achieved if achieved >= 1 else achieved / (HEADROOM + backlog_seconds)
        elif self._caught_up:
            self.speed *= max(TARGET_LOAD / max(load, TARGET_LOAD / 2), PROBE_GROWTH)
        self.speed = max(LEAST_SPEED, min(self.speed, 1))
        self._worked, self._ticks = 0.0, 0
        self._caught_up = self.lag == 0

    def report(self, busy: bool, now: float) -> bool:
        """Brings `shedding` up to date. Returns whether it has changed."""
        shedding = Shedding.BOTS if self.own_bots.short else Shedding.NONE
        if self.batch and busy:  # batches outlast the load that called for them
            shedding = Shedding.BATCHES
        if self.speed < 1:
            shedding = Shedding.CLOCK
        wait = REPORT_SECONDS if shedding > self.shedding else CLEAR_SECONDS
        if shedding != self.shedding and now - self._steady_at < wait:
            return False
        changed = shedding != self.shedding
        self.shedding, self._steady_at = shedding, now
        return changed


class Overload:
    """Measures a server's load, and sets what each of its rooms may do."""

    def __init__(self, work_clock: WorkClock, now: float) -> None:
        self.work_clock = work_clock
        self.load = 0.0
        """The share of a core, over about the last second."""
        self.batch = 0
        """That of the costly rooms."""
        self._load_without_bots = 0.0
        self._reviewed_at = self._hard_at = now
        self._worked = work_clock()

    def review(self, rooms: Collection[RoomLoad], now: float) -> list[RoomLoad]:
        """Returns the rooms whose `shedding` has changed."""
        seconds = now - self._reviewed_at
        if seconds < REVIEW_SECONDS or not rooms:
            return []
        worked = self.work_clock()
        load = min((worked - self._worked) / seconds, 1)
        self._reviewed_at, self._worked = now, worked
        thinking = sum(room.own_bots.spent + room.adopted_bots.spent for room in rooms) / seconds
        self.load += (load - self.load) / 2
        self._load_without_bots += (load - thinking - self._load_without_bots) / 2
        self._choose_batch(now)
        for room in rooms:
            room.review(seconds, self._load_without_bots)
        mean_cost = sum(room.cost for room in rooms) / len(rooms)
        for room in rooms:
            room.batch = self.batch if room.cost >= mean_cost / 2 else 0
        busy = self._load_without_bots > EASY_LOAD
        changed = [room for room in rooms if room.report(busy, now)]
        self._share_thinking(rooms, seconds)
        return changed

    def _choose_batch(self, now: float) -> None:
        if self._load_without_bots > TARGET_LOAD - LEAST_BOT_SHARE:
            self.batch = min(self.batch + 1, MAX_BATCH)
        if self._load_without_bots > EASY_LOAD:
            self._hard_at = now
        elif now - self._hard_at > EASY_SECONDS:
            self.batch, self._hard_at = max(self.batch - 1, 0), now

    def _share_thinking(self, rooms: Collection[RoomLoad], seconds: float) -> None:
        """The server's own bots come first, and adopted ones get some of what they leave."""

        def demand(bots: ThinkingTime) -> float:
            return math.inf if bots.short else bots.spent / seconds

        spare = max(TARGET_LOAD - self._load_without_bots, LEAST_BOT_SHARE)
        own = _fair_share(spare, [demand(room.own_bots) for room in rooms])
        left = spare - sum(room.own_bots.spent for room in rooms) / seconds
        left = max(LEAST_BOT_SHARE / 2, min(left, ADOPTED_BOT_SHARE))
        adopted = _fair_share(left, [demand(room.adopted_bots) for room in rooms])
        for room in rooms:
            room.own_bots.renew(own)
            room.adopted_bots.renew(adopted)


def _fair_share(total: float, demands: list[float]) -> float:
    """Max-min fairness: the cap that lets small demands have all they ask, within `total`."""
    left = len(demands)
    for demand in sorted(demands)[:-1]:
        if demand * left > total:
            break
        total -= demand
        left -= 1
    return total / left
