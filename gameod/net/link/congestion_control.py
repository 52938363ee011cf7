"""Finds how fast a link can send, from its delay and its loss.

The aim is an empty queue in the network: a backlog that stays with the sender can be pruned, and
one in a router cannot. The controller models the path as a wire that carries one datagram after
another at `rate`. When datagrams arrive later than that model says, it takes the rate from how
long the real wire was busy with them, and pauses until the queue has gone. Random loss says little
about capacity, so only heavy loss slows a link.
"""

import math
from collections import deque

from attrs import Factory, define
from msgspec import Struct

from gameod.net.timing import WindowedMinimum

IP_HEADERS = 28
START_RATE = 64_000.0
MIN_RATE = 600.0
MAX_RATE = 4_000_000.0
"""Bytes a second, with IP and UDP headers."""

BURST = 0.016
"""Seconds by which a datagram may go early, since a node sends only on its ticks."""
QUEUE_LIMIT, QUEUE_JITTERS = 0.015, 6
"""A delay of more than these seconds and these mean jitters, twice in a row, is a queue."""
SURE_QUEUE = 0.06
"""While a link sends far less than its rate, a shorter queue may be a run of jitter, from which
its capacity would seem tiny. A true one goes on growing."""
MARGIN = 0.97
"""The share of a measured capacity at which sending resumes."""
MAX_PAUSE, PAUSE_FACTOR = 3.0, 1.1
"""A pause outlasts the queue a little, in case the best trip met one too."""
FAST_GROWTH_AFTER = 12.0
"""Seconds without a queue after which the rate grows at its fastest, as it does at the start."""
GROWTH, MAX_GROWTH = 0.04, 5
"""Of the rate, in a second: at first after a queue, and at most. It rises with the time squared."""
IDLE_GROWTH = 0.05
"""By which a link that does not use its rate returns to `START_RATE`."""
HEADROOM = 1.2
"""How far above a measured rate it may send, so that more capacity can show."""
REPEAT_DIVISOR = 80
"""Repeats may fill a datagram to the rate over this: a quarter of the rate, at 20 a second."""
LOSS_DATAGRAMS, JITTER_SAMPLES = 48, 16
"""Over about how many each moving average goes."""
HEAVY_LOSS = 0.4
LOSS_FLOOR = 4000.0
"""Loss alone never slows a link below this, since it may be a radio's and not a policer's."""
LONGEST_RUN = 8
"""More losses in a row than this are an outage, which says nothing of the link afterwards."""
GROWTH_LOSS = 0.75 * HEAVY_LOSS
"""The rate stops growing before loss would slow it, so that it does not swing between the two."""
LOSS_SLOWING_SECONDS = 0.5
"""The least time between two slowings for loss, in which the first can take effect."""
GROWING_SECONDS, NARROW_SECONDS, UNHINDERED_SECONDS = 0.25, 0.5, 1
"""After pacing last held a datagram back: for how long the rate may grow, for how long a slow link
sends no repeats, and from when `SURE_QUEUE` applies."""
SHARED_SECONDS = 1
"""For so long after content went the same way, it is taken to share the path."""
MAX_GROWTH_STEP = 0.25
"""The most seconds of growth that one sample earns, so that a silence does not raise the rate."""
SAME_DELAY_LOW, SAME_DELAY_HIGH = 0.8, 1.25
"""A delay within these factors of the one before a pause is the same delay."""
THROUGHPUT_SAMPLES, CAPACITY_SAMPLES = 12, 3
"""Throughput is a steady mean. Capacity is of the newest samples, which met the queue."""


class Departure(Struct):
    """When a datagram left, and what the model expected of it."""

    time: float
    size: int
    """With IP and UDP headers."""
    due: float
    """When the wire should have finished with it."""
    total: int
    """The bytes sent so far, its own included."""


class _Sample(Struct, frozen=True):
    """What one acknowledgement told."""

    arrived: float
    """On the other end's clock."""
    delivered: int
    """Bytes so far."""
    busy: float
    """The seconds so far that the wire took to carry them, or a little more."""


@define(eq=False)
class CongestionController:
    """Paces one link. It is told of each datagram sent, delivered or lost, and of its delay."""

    rate: float = START_RATE
    _former_rate: float = START_RATE
    loss: float = 0.0
    jitter: float = 0.0
    _tolerance: float = QUEUE_LIMIT
    slack: float = 0.0
    """How much delay the two ends may be causing themselves, by being busy."""
    shared_at: float = -math.inf
    shared_rate: float = 0.0
    """When content last went the same way, and how fast. It yields to a queue, so play need not."""
    _free_at: float = -math.inf
    _limited_at: float = -math.inf
    _slowed_at: float = -math.inf
    _resumed_at: float = -math.inf
    _sampled_at: float | None = None
    _swift_samples: int = 0
    total: int = 0
    """Bytes sent so far."""
    _delivered: int = 0
    _loss_run: int = 0
    _wire_time: WindowedMinimum = Factory(WindowedMinimum)
    """Of the best trip, at least this much was spent putting the datagram on the wire."""
    _oldest: float = math.inf
    """When the first datagram that was delivered since the last sample left."""
    _samples: deque[_Sample] = Factory(lambda: deque(maxlen=THROUGHPUT_SAMPLES))
    _samples_since_gap: int = 0
    _queues: deque[float] = Factory(lambda: deque(maxlen=2))
    _seconds_clear: float = FAST_GROWTH_AFTER
    """Seconds for which no queue has been seen."""
    _paused_for: float = 0.0
    """The delay that the last pause should have removed, until it is seen to have gone."""
    _standing_delay: float = 0.0
    """Delay that pausing does not cure: a longer route, or a queue of other people's."""

    def ready(self, now: float) -> bool:
        """Whether a datagram may go now. Ask only when there is one to send."""
        if now + BURST >= self._free_at:
            return True
        self._limited_at = now
        return False

    def spare(self, now: float) -> int:
        """How large a datagram may be made by repeating things, without delaying what is new."""
        narrow = now - self._limited_at < NARROW_SECONDS and self.rate < START_RATE
        queueing = self._queues and self._queues[-1] > self._tolerance
        shared = now - self.shared_at < SHARED_SECONDS
        rate = min(self.rate, self.shared_rate) if shared else self.rate
        return 0 if narrow or queueing else int(rate / REPEAT_DIVISOR)

    def is_calm(self, now: float) -> bool:
        """Whether a well-measured link shows no queue, and does not use its rate."""
        known = len(self._samples) == THROUGHPUT_SAMPLES and len(self._queues) > 0
        return known and self._queues[-1] <= self._tolerance and self._is_unhindered(now)

    def expect_gap(self) -> None:
        """The next sample will come much later. The wire may change meanwhile, unseen."""
        self._samples_since_gap = 0

    def _is_unhindered(self, now: float) -> bool:
        return self.rate >= START_RATE and now - self._limited_at > UNHINDERED_SECONDS

    def sent(self, size: int, now: float) -> float:
        """Returns the `due` of its `Departure`."""
        self.total += size
        self._free_at = (now if now > self._free_at else self._free_at) + size / self.rate
        return self._free_at

    def delivered(self, sent: Departure) -> None:
        self._delivered += sent.size
        if sent.time < self._oldest:
            self._oldest = sent.time
        self.loss -= self.loss / LOSS_DATAGRAMS
        self._loss_run = 0

    def lost(self) -> None:
        self._loss_run += 1
        if self._loss_run <= LONGEST_RUN:
            self.loss += (1 - self.loss) / LOSS_DATAGRAMS

    def sample(self, sent: Departure, arrived: float, extra: float, now: float) -> None:
        """A datagram arrived (by the other end's clock) `extra` seconds slower than the best."""
        if extra < self._standing_delay:
            self._standing_delay = extra
        self._wire_time.add(sent.size / self.rate, now)
        delay = extra + self._wire_time.value - self._standing_delay
        since_oldest = sent.time - self._oldest if sent.time > self._oldest else 0
        self._record(arrived, delay + since_oldest)
        elapsed = now - (self._sampled_at or now)
        self._sampled_at = now
        if sent.time <= self._slowed_at:  # it met the same queue, and tells more of it
            if self._paused_for and now < self._resumed_at:
                self.rate = max(self.rate, min(MARGIN * self._capacity(), self._former_rate))
                self._pause(sent, delay, now)
        elif sent.time >= self._resumed_at - BURST:
            self._adjust_rate(
                sent, delay, elapsed if elapsed < MAX_GROWTH_STEP else MAX_GROWTH_STEP, now
            )

    def _adjust_rate(self, sent: Departure, delay: float, elapsed: float, now: float) -> None:
        """Slow down for a queue or for heavy loss, or else try a higher rate."""
        queue, queues = sent.time + delay - sent.due, self._queues
        if queues:
            fall = queues[-1] - queue if queues[-1] > queue else 0  # a rise may be a queue
            self.jitter += (fall - self.jitter) / JITTER_SAMPLES
            self._tolerance = QUEUE_LIMIT + QUEUE_JITTERS * self.jitter + self.slack
        queues.append(queue)
        self._notice_widening(sent.size / self.rate, delay)
        unhindered = self._is_unhindered(now)
        tolerance = max(self._tolerance, SURE_QUEUE) if unhindered else self._tolerance
        if len(queues) < 2 or min(queues) <= tolerance:
            lossy = self.loss > HEAVY_LOSS and self.rate > LOSS_FLOOR
            if lossy and now - self._slowed_at > LOSS_SLOWING_SECONDS:
                self._slow(max(HEADROOM * self._throughput(), LOSS_FLOOR), now)
            elif queue < self._tolerance and len(self._samples) > 2:
                self._paused_for = 0
                self._probe(delay - self._wire_time.value > self._tolerance, elapsed, now)
        elif sent.time - self.shared_at < SHARED_SECONDS:  # content made the queue, and will yield
            self._queues.clear()
        elif SAME_DELAY_LOW * self._paused_for < delay < SAME_DELAY_HIGH * self._paused_for:
            # The pause changed nothing.
            self._standing_delay += min(self._queues)
            self._paused_for, self._seconds_clear = 0, FAST_GROWTH_AFTER
            self._queues.clear()
        else:
            self._paused_for = delay
            self._slow(MARGIN * self._capacity(), now)
            self._pause(sent, delay, now)

    def _notice_widening(self, wire_time: float, delay: float) -> None:
        """Datagrams that cross far sooner than the rate allows show that the wire has widened."""
        if wire_time > SURE_QUEUE:
            self._swift_samples = self._swift_samples + 1 if delay < wire_time / 2 else 0
        if self._swift_samples >= CAPACITY_SAMPLES:
            self._seconds_clear, self._swift_samples = FAST_GROWTH_AFTER, 0

    def _record(self, arrived: float, span: float) -> None:
        """`span` is how long the datagrams since the last sample took to cross the wire."""
        last = self._samples[-1] if self._samples else _Sample(-math.inf, 0, 0)
        gap = arrived - last.arrived
        busy = last.busy + (span if span < gap else gap)
        self._samples.append(_Sample(arrived, self._delivered, busy))
        self._samples_since_gap += 1
        self._oldest = math.inf

    def _throughput(self) -> float:
        first, last = self._samples[0], self._samples[-1]
        seconds = last.arrived - first.arrived
        return (last.delivered - first.delivered) / seconds if seconds > 0 else self.rate

    def _capacity(self) -> float:
        """The wire's rate while it was busy, which may be far more than was sent on average."""
        count = min(self._samples_since_gap, CAPACITY_SAMPLES)
        first, last = self._samples[-count], self._samples[-1]
        seconds = last.busy - first.busy
        return (last.delivered - first.delivered) / seconds if seconds > 0 else math.inf

    def _slow(self, rate: float, now: float) -> None:
        self._former_rate = self.rate
        self.rate = max(MIN_RATE, min(rate, self.rate))
        self._slowed_at = self._resumed_at = now
        self._seconds_clear = 0
        self._queues.clear()

    def _pause(self, sent: Departure, delay: float, now: float) -> None:
        """Send nothing until the queue that `sent` met should have drained."""
        empty_at = sent.time + PAUSE_FACTOR * delay + (self.total - sent.total) / self.rate + BURST
        self._free_at = self._resumed_at = max(now, min(empty_at, self._slowed_at + MAX_PAUSE))

    def _probe(self, delayed: bool, elapsed: float, now: float) -> None:
        """Speed up: gently near the rate that last made a queue, and quickly long after.

        While trips are `delayed` the wire may be full, so stay near what it is seen to carry.
        """
        self._seconds_clear += elapsed
        if now - self._limited_at < GROWING_SECONDS and self.loss < GROWTH_LOSS:
            growth = min(GROWTH + GROWTH * self._seconds_clear**2, MAX_GROWTH)
            ceiling = min(HEADROOM * self._capacity() if delayed else math.inf, MAX_RATE)
        elif self.rate >= START_RATE:
            return
        else:
            growth, ceiling = IDLE_GROWTH, START_RATE
        self.rate = min(self.rate * (1 + growth * elapsed), max(ceiling, self.rate))
