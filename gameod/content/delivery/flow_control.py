"""Paces content by the receiver's credits and by the delay that it causes.

TCP alone would fill the narrowest link's queue, and play would wait behind it. So the bytes in
flight are held to what the link carries in its shortest round trip, and a few milliseconds more.

A narrow link holds too few writes for that, and play takes much of it. There the flow pictures
the wire, with play's bytes on it too, and writes when it should be about to fall idle.

On a lossy link TCP stalls the stream for each retransmission. That is no queue, so the flow takes
no measure of it, and goes on writing meanwhile.
"""

import math
from collections import deque
from typing import NamedTuple

from gameod.content.delivery.stalls import Stalls
from gameod.net.message import Malformed

HEADERS = 67
"""Of IP, TCP, TLS and the frame, for each write."""
SMALL, USUAL, LARGE = 400, 1024, 4096
"""Bytes in a write. One holds a modem, a 1.5 Mbit/s link or a LAN for about as long as is fair."""
FIRST_WINDOW = 2 * (USUAL + HEADERS)
MAX_WINDOW = 128 << 10
MIN_RATE, NARROW, MAX_RATE = 1500.0, 50_000.0, 4e6
QUEUE = 0.005
"""Seconds of queue to aim for."""
LONG_QUEUE = 0.3
"""More delay than this is never taken for a longer route: play alone may be keeping a queue."""
EARLY, TICK = 0.004, 1 / 60
"""A write may go a little early, since the next chance may be a tick away."""
FAR = 0.08
"""In a round trip longer than this, even the first windows are spread out."""
PACE, STALLING_PACE = 1.5, 1.2
"""Of the rate. Where the stream stalls, pacing spaces more of the writes, and credits fewer."""
STALLING_WEIGHT = 3
"""There a measurement counts for so many, since at 1 % loss two writes in three are held up."""
STANDING_QUEUE = 0.003
"""There the window also grows while some write of each round trip meets less queue than this, so
that neither jitter nor TCP's own pacing holds it down."""
LASTING_RTTS = 3
"""And it shrinks only for a queue that has stood for so many round trips. A smaller window takes
fewer measurements in each, so jitter would else look ever more like a queue."""
PACING_SECONDS = 0.004
"""Between a sender's turns there. No credits come during a stall, and a whole tick's writes would
go as one burst."""
STALLED_WINDOWS = 4
"""What may be uncredited during a stall: enough for a segment that is lost twice."""
CHECK_SECONDS = 5.0
"""So often the flight is let run dry, to see the shortest round trip again."""


class _Write(NamedTuple):
    """Content that has been written to the stream, and not yet credited."""

    end: int
    size: int
    time: float
    window: float
    total: int
    """The bytes of content and play so far, with their headers."""


class FlowControl:
    def __init__(self, rtt: float, now: float) -> None:
        self.sent = self.acked = 0
        self.slack = 0.0
        """How much of a round trip may be the receiver's own delay, and not a queue."""
        self._window = float(FIRST_WINDOW)
        self._rtt = rtt
        self._target = QUEUE
        self._starting = True
        self._total = 0
        self._best = math.inf
        self._flight: deque[_Write] = deque()
        self._stalls = Stalls()
        self._least: dict[int, deque[float]] = {}
        """For each size of write, the shortest round trip in this check's time and the last's."""
        self._queues: deque[float] = deque(maxlen=3)
        self._recent_queues: deque[tuple[float, float]] = deque()
        """Times and delays, of which each is the least since its time."""
        self._landings: deque[tuple[float, int]] = deque(maxlen=3)
        """When the newest writes were acknowledged, each with its `total`."""
        self._free_at = self._checked_at = self._overdue_at = now
        """A write that is overdue, by `MIN_RATE`, goes whatever play has sent."""
        self._limited_at = self._paused_at = -math.inf
        self.narrow = self._forced = self._shrunk = False

    @property
    def rate(self) -> float:
        """The bytes a second that the link is thought to carry."""
        return max(MIN_RATE, min(self._window / (self._rtt + self._target), MAX_RATE))

    @property
    def starved(self) -> bool:
        """Whether it has yielded all that it will, so that any queue is now play's to answer."""
        least = self._forced or self.rate < MIN_RATE + 1
        return least and bool(self._queues) and self._queues[-1] > LONG_QUEUE

    def needs_pacing(self, now: float) -> bool:
        """Whether to ask `ready` every `PACING_SECONDS`, and not only at credits and ticks."""
        return self._stalls.expected(now) and not self.narrow

    def size(self, playing: bool) -> int:
        """How many bytes to write at a time."""
        if playing and self.narrow:
            if not self._shrunk:  # or their first round trips would hide the queue that is there
                self._shrunk, self._checked_at = True, -math.inf
            return SMALL
        return LARGE if self.rate > 200 * LARGE else USUAL

    def share(self, size: int, now: float) -> None:
        """Play has sent so many more bytes the same way."""
        self._total += size
        if size and self.narrow:
            self._hold(size / self.rate, now)

    def ready(self, now: float) -> bool:
        """Whether to write now. Ask only when there is something to write."""
        if now - self._checked_at > CHECK_SECONDS:
            if self._flight:
                return False
            self._checked_at = now
            for least in self._least.values():
                least.append(math.inf)
        early = max(EARLY, self._target / 2) if self.narrow else EARLY
        if now + early >= self._free_at and self._has_room(now):
            return True
        self._limited_at = now
        return False

    def _has_room(self, now: float) -> bool:
        """On a path that stalls, a write whose credit is overdue is taken to have left the wire."""
        uncredited = self.sent - self.acked + HEADERS * len(self._flight)
        if uncredited < self._window:
            return True
        if not self._stalls.expected(now) or uncredited >= STALLED_WINDOWS * self._window:
            return False
        overdue = now - self._rtt - self._target
        flying = sum(write.size + HEADERS for write in self._flight if write.time > overdue)
        return flying < self._window

    def wrote(self, size: int, now: float) -> None:
        self.sent += size
        self._total += size + HEADERS
        self._flight.append(_Write(self.sent, size, now, self._window, self._total))
        self._forced, start = self._free_at >= self._overdue_at, max(self._free_at, now)
        if self.narrow:
            pace = self.rate
        elif self._starting and (self._rtt < FAR or len(self._queues) < 2):
            pace = MAX_RATE
        else:  # credits space most writes, but a window that opens must not go as one burst
            gain = STALLING_PACE if self._stalls.expected(now) else PACE
            pace = min(gain * self.rate, MAX_RATE)
            start = max(self._free_at, now - TICK / 2)
        self._free_at = start + (size + HEADERS) / pace
        self._overdue_at = start + (size + HEADERS) / MIN_RATE

    def credit(self, count: int, now: float) -> None:
        if not self.acked <= count <= self.sent:
            raise Malformed("an acknowledgement of content that was never sent")
        self.acked = count
        while self._flight and self._flight[0].end <= count:
            write = self._flight.popleft()
            if write.size in (SMALL, USUAL, LARGE):  # others take another time to transmit
                self._adjust(write, now)

    def _hold(self, seconds: float, now: float) -> None:
        self._free_at = min(max(self._free_at, now) + seconds, self._overdue_at)

    def _adjust(self, write: _Write, now: float) -> None:
        rate, rtt, brief = self.rate, now - write.time, QUEUE + self.slack
        least = self._least.setdefault(write.size, deque([rtt], maxlen=2))
        least[-1] = min(least[-1], rtt)
        self._best = min(self._best, rtt)
        self._rtt = min(*least, self._best + LONG_QUEUE)
        size, limited = write.size + HEADERS, self._limited_at >= write.time
        noise = self.slack + size / rate / 2
        if self._stalls.held_up(rtt - self._rtt, self._rtt, noise, now):
            return
        self._queues.append(rtt - self._rtt)
        self._landings.append((now, write.total))
        if len(self._queues) == 1:  # there is nothing to compare it with
            return
        newest, queue = self._queues[-1], min(self._queues)
        standing, weight = self._standing_queue(newest, now), 1
        if self._stalls.expected(now):
            queue = min(queue, standing + QUEUE - STANDING_QUEUE)
            weight = STALLING_WEIGHT
        growing = self._starting and newest <= 2 * brief
        self._starting = growing or (self._starting and queue < brief and newest < 10 * brief)
        self.narrow = not self._starting and rate < NARROW * (1.3 if self.narrow else 1)
        step = min(weight * size / self._window, 1)
        if growing:
            self._window += limited * (FIRST_WINDOW if len(self._queues) == 2 else size)
        elif self.narrow:
            # Until the first view has come, a longer queue is better than an idle wire.
            self._target = max(TICK, (size / 4 if write.size == SMALL else size) / rate)
            if newest <= self._target:
                rate *= 1 + limited * step * (self._target - newest) / max(rtt, self._target) / 2
            elif write.time > self._paused_at:  # or it met the queue that a pause has answered
                rate, self._paused_at = max(0.8 * rate, min(self._delivered(), rate)), now
                if self.starved:
                    self._overdue_at = max(self._overdue_at, now) + min(newest, CHECK_SECONDS)
                self._hold(newest - self._target, now)
            self._window = rate * (self._rtt + self._target)
        else:
            # The window that this write met made the queue, and it may have shrunk since.
            self._target = brief
            goal = write.window * (self._rtt + brief) / max(self._rtt + queue, 1e-4)
            if limited or goal < self._window:
                self._window += step * (goal - self._window)
        most = min(MAX_RATE * (self._rtt + self._target), MAX_WINDOW)
        self._window = min(self._window, max(most, FIRST_WINDOW))
        self._window = max(self._window, MIN_RATE * (self._rtt + self._target))

    def _standing_queue(self, newest: float, now: float) -> float:
        """The least delay of the last round trip, which jitter and bursts do not raise.

        Until it has lasted, it counts for no more than would hold the window as it is.
        """
        recent = self._recent_queues
        while recent and recent[-1][1] >= newest:
            recent.pop()
        recent.append((now, newest))
        while recent[0][0] < now - LASTING_RTTS * self._rtt:
            recent.popleft()
        _, lasting = recent[0]
        current = next(delay for time, delay in recent if time >= now - self._rtt)
        return min(current, max(lasting, STANDING_QUEUE + self.slack))

    def _delivered(self) -> float:
        """The bytes a second that have lately arrived: behind a queue, the wire's own rate."""
        (then, before), (now, total) = self._landings[0], self._landings[-1]
        return (total - before) / (now - then) if now > then else math.inf
