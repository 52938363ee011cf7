"""Paces content by the receiver's credits and by the delay that it causes.

TCP alone would fill the narrowest link's queue, and play would wait behind it. So the bytes in
flight are held to what the link carries in its shortest round trip, and a few milliseconds more.
"""

import math
from collections import deque
from typing import NamedTuple

from gameod.wire.codec import Malformed

HEADERS = 67
"""Of IP, TCP, TLS and the frame, for each write."""
SMALL, USUAL, LARGE = 400, 1024, 4096
"""Bytes in a write. One holds a modem, a 1.5 Mbit/s link or a LAN for about as long as is fair."""
FIRST_WINDOW = 2 * (USUAL + HEADERS)
MAX_WINDOW = 128 << 10
MIN_RATE, MAX_RATE = 1500.0, 4e6
QUEUE = 0.005
"""Seconds of queue to aim for."""
EARLY = 0.004
CHECK_SECONDS = 5.0
"""So often the flight is let run dry, to see the shortest round trip again."""


class _Write(NamedTuple):
    end: int
    size: int
    time: float


class Flow:
    def __init__(self, rtt: float, now: float) -> None:
        self.sent = self.acked = 0
        self.slack = 0.0
        """How much of a round trip may be the receiver's own delay, and not a queue."""
        self._window, self._rtt = float(FIRST_WINDOW), rtt
        self._starting = True
        self._flight: deque[_Write] = deque()
        self._least: dict[int, deque[float]] = {}
        """For each size of write, the shortest round trip in this check's time and the last's."""
        self._queues: deque[float] = deque(maxlen=3)
        self._free_at = self._checked_at = now
        self._limited_at = -math.inf

    @property
    def rate(self) -> float:
        """The bytes a second that content can have."""
        return max(MIN_RATE, min(self._window / (self._rtt + QUEUE + self.slack), MAX_RATE))

    @property
    def starved(self) -> bool:
        """Whether it has yielded all that it will, so that any queue is now play's to answer."""
        return self.rate <= MIN_RATE and min(self._queues, default=0) > 0.2

    def size(self, playing: bool) -> int:
        """How many bytes to write at a time."""
        if playing and self.rate < 50 * USUAL and not self._starting:
            return SMALL
        return LARGE if self.rate > 200 * LARGE else USUAL

    def ready(self, now: float) -> bool:
        """Whether to write now. Ask only when there is something to write."""
        if now - self._checked_at > CHECK_SECONDS:
            if self._flight:
                return False
            self._checked_at = now
            for least in self._least.values():
                least.append(math.inf)
        flying = self.sent - self.acked + HEADERS * len(self._flight)
        if flying < self._window and now + EARLY >= self._free_at:
            return True
        self._limited_at = now
        return False

    def wrote(self, size: int, now: float) -> None:
        self.sent += size
        self._flight.append(_Write(self.sent, size, now))
        # Credits space the writes of a large window; one of a few writes must be timed instead.
        pace = MAX_RATE if self._starting or self._window > 4 * size else self.rate
        self._free_at = max(self._free_at, now) + (size + HEADERS) / pace

    def credit(self, count: int, now: float) -> None:
        if not self.acked <= count <= self.sent:
            raise Malformed("an acknowledgement of content that was never sent")
        self.acked = count
        while self._flight and self._flight[0].end <= count:
            write = self._flight.popleft()
            if write.size in (SMALL, USUAL, LARGE):  # others take another time to transmit
                self._adjust(write, now - write.time)

    def _adjust(self, write: _Write, rtt: float) -> None:
        least = self._least.setdefault(write.size, deque([rtt], maxlen=2))
        least[-1] = min(least[-1], rtt)
        self._rtt = min(least)
        self._queues.append(rtt - self._rtt)
        target, size = QUEUE + self.slack, write.size + HEADERS
        # Over one round trip this scales the window to the size that leaves the target's queue.
        change = (target - min(self._queues)) / (self._rtt + max(min(self._queues), target))
        if self._starting and self._queues[-1] <= 2 * target:
            change = 1
        elif self._starting and len(self._queues) > 1:
            self._starting = change > 0 and self._queues[-1] < 10 * target
        if change < 0 or self._limited_at >= write.time:
            self._window += min(size, self._window) * max(change, -0.5)
        most = min(MAX_RATE * (self._rtt + target), MAX_WINDOW)
        self._window = max(MIN_RATE * self._rtt, min(self._window, max(most, FIRST_WINDOW)))
