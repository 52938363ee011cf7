"""Keeps one address, or a crowd of strangers, from using up a daemon's places, time or log."""

import ipaddress
import math
from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

from gameod.net.caches import transient_cache
from gameod.net.token_bucket import TokenBucket

MAX_PER_ADDRESS = 256
"""Players or spectators, unless the operator says otherwise."""
WARNING_RATE, WARNING_BURST = 0.1, 10
"""Warnings in the log, a second and at once."""
REPEAT_SECONDS = 60.0
"""Before the same warning is logged again."""

T = TypeVar("T")


@transient_cache(8192)
def source(host: str) -> str:
    """What counts as one address: one IPv6 customer has a whole /64."""
    try:
        ip = ipaddress.IPv6Address(host)
    except ValueError:
        return host
    return str(ip.ipv4_mapped or ipaddress.IPv6Network((int(ip), 64), strict=False))


def too_many(who: str, limit: int) -> str:
    return f"your address has its limit of {limit} {who} here (the operator's --max-per-address)"


class WaitingLine(Generic[T]):
    """Connections that wait. When it is full a newcomer still gets in, and another makes way."""

    def __init__(self, size: int) -> None:
        self._size, self._in_order = size, False
        self._hosts: OrderedDict[T, str] = OrderedDict()
        self._lines: dict[str, OrderedDict[T, None]] = {}
        self._crowded: dict[str, None] = {}
        """The few addresses that hold over a quarter of the places."""

    def __len__(self) -> int:
        return len(self._hosts)

    def __contains__(self, item: T) -> bool:
        return item in self._hosts

    @property
    def oldest(self) -> T | None:
        return next(iter(self._hosts), None)

    def add(self, item: T, host: str) -> T | None:
        """Returns who made way: the oldest of an address that crowds the place, or else of all."""
        address = self._hosts[item] = source(host)
        self._lines.setdefault(address, OrderedDict())[item] = None
        if 4 * len(self._lines[address]) > self._size:
            self._crowded[address] = None
        if len(self) <= self._size:
            return None
        longest = max((self._lines[each] for each in self._crowded), key=len, default=self._hosts)
        self.discard(evicted := next(iter(longest)))
        return evicted

    def discard(self, item: T) -> None:
        if (address := self._hosts.pop(item, None)) is not None:
            line = self._lines[address]
            del line[item]
            if 4 * len(line) <= self._size:
                self._crowded.pop(address, None)
            if not line:
                del self._lines[address]

    def take(self) -> T:
        """By turns the oldest of all, and the newest of the address that has fewest waiting.

        So nobody waits behind a flood but one who came in the midst of it, from its own address.
        """
        self._in_order = not self._in_order
        if self._in_order:
            item = next(iter(self._hosts))
        else:
            shortest = min(reversed(self._lines.values()), key=len)
            item = next(reversed(shortest))
        self.discard(item)
        return item


class AddressBuckets:
    """A token bucket for each of the `most` addresses that were seen last.

    One that has filled up again is as good as new, so it is let go. Ask for it at each use.
    """

    def __init__(self, rate: float, burst: float, most: int = 16384) -> None:
        self._rate, self._burst, self._most = rate, burst, most
        self._buckets: OrderedDict[str, TokenBucket] = OrderedDict()

    def __len__(self) -> int:
        return len(self._buckets)

    def of(self, host: str, now: float) -> TokenBucket:
        while self._buckets and next(iter(self._buckets.values())).is_full(now):
            self._buckets.popitem(last=False)
        address = source(host)
        bucket = self._buckets.pop(address, None) or TokenBucket(self._rate, self._burst, now)
        self._buckets[address] = bucket
        if len(self._buckets) > self._most:
            self._buckets.popitem(last=False)
        return bucket


class WarningLimiter:
    """Warnings that a stranger can cause. Those that are left out are counted in the next."""

    def __init__(self, log: Callable[[str, bool], None]) -> None:
        self._log, self._left_out = log, 0
        self._bucket = TokenBucket(WARNING_RATE, WARNING_BURST, -math.inf)
        self._logged_at: dict[str, float] = {}

    def __call__(self, text: str, now: float) -> None:
        repeated = now - self._logged_at.get(text, -math.inf) < REPEAT_SECONDS
        if repeated or not self._bucket.take(1, now):
            self._left_out += 1
            return
        self._logged_at = {
            old: at for old, at in self._logged_at.items() if now - at < REPEAT_SECONDS
        }
        self._logged_at[text] = now
        others = f" ({self._left_out} earlier refusals were not logged)" if self._left_out else ""
        self._left_out = 0
        self._log(text + others, True)
