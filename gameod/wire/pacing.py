"""Finds how fast a link can send, from its delay and its loss.

The aim is an empty queue in the network: a backlog that stays with the sender can be pruned, and
one in a router cannot. Random loss says little about capacity, so only heavy loss slows a link.
"""

import math
from collections import deque

IP_HEADERS = 28
START_RATE = 64_000.0
MIN_RATE = 300.0
MAX_RATE = 4_000_000.0
"""Bytes a second, with IP and UDP headers."""

BURST = 0.012
"""Seconds by which a datagram may go early, since a node sends only on its ticks."""
QUEUE_LIMIT = 0.015
HEAVY_LOSS = 0.4
LOSS_FLOOR = 4000.0
"""Loss alone never slows a link below this, since it may be a radio's and not a policer's."""


class Pacer:
    def __init__(self) -> None:
        self.rate = START_RATE
        self.loss = 0.0
        self.jitter = 0.0
        self._free_at = self._limited_at = self._slowed_at = -math.inf
        self._sampled_at: float | None = None
        self._smallest = math.inf
        self._delivered = 0
        self._history: deque[tuple[float, int]] = deque(maxlen=12)
        self._queues: deque[float] = deque(maxlen=3)

    def ready(self, now: float) -> bool:
        """Whether a datagram may go now. Ask only when there is one to send."""
        if now + BURST >= self._free_at:
            return True
        self._limited_at = now
        return False

    def spare(self, now: float) -> int:
        """How large a datagram may be made by repeating things, without delaying what is new."""
        return 0 if now - self._limited_at < 0.5 and self.rate < START_RATE else int(self.rate / 80)

    def sent(self, size: int, now: float) -> None:
        self._free_at = max(self._free_at, now) + (size + IP_HEADERS) / self.rate

    def delivered(self, size: int) -> None:
        self._delivered += size + IP_HEADERS
        self.loss -= self.loss / 48

    def lost(self) -> None:
        self.loss += (1 - self.loss) / 48

    def sample(self, size: int, sent: float, arrived: float, extra: float, now: float) -> None:
        """A datagram arrived (by the other end's clock) `extra` seconds slower than the best."""
        self._history.append((arrived, self._delivered))
        self._smallest = min(self._smallest, size)
        elapsed = min(now - (self._sampled_at or now), 0.25)
        self._sampled_at = now
        if sent < self._slowed_at:
            return  # it met the queue that has already been answered
        queue = extra - (size - self._smallest) / self.rate
        if self._queues:
            self.jitter += (max(self._queues[-1] - max(queue, 0), 0) - self.jitter) / 16
        self._queues.append(max(queue, 0))
        settled = len(self._queues) == self._queues.maxlen
        if settled and min(self._queues) > QUEUE_LIMIT + 6 * self.jitter:
            self._slow(0.97 * self._throughput(4), now)
            self._free_at = max(self._free_at, now) + min(queue, 0.3)  # let the queue drain
        elif self.loss > HEAVY_LOSS and self.rate > LOSS_FLOOR and now - self._slowed_at > 0.5:
            self._slow(max(1.2 * self._throughput(12), LOSS_FLOOR), now)
        elif queue < QUEUE_LIMIT + 6 * self.jitter:
            self._probe(elapsed, now)

    def _throughput(self, samples: int) -> float:
        (then, before), (last, after) = list(self._history)[-samples:][0], self._history[-1]
        return (after - before) / (last - then) if last > then else self.rate

    def _slow(self, rate: float, now: float) -> None:
        self.rate, self._slowed_at = max(MIN_RATE, min(rate, self.rate)), now
        self._queues.clear()

    def _probe(self, elapsed: float, now: float) -> None:
        """Speed up: gently near the rate that last made a queue, and boldly long after."""
        if now - self._limited_at < 0.25 and self.loss < 0.75 * HEAVY_LOSS:
            growth, ceiling = min(0.04 + 0.03 * (now - self._slowed_at) ** 2, 5), MAX_RATE
        else:
            growth, ceiling = 0.05, max(self.rate, START_RATE)
        self.rate = min(self.rate * (1 + growth * elapsed), ceiling)
