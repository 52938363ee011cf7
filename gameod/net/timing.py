"""What the timestamps on a link say of its delay and of the other end's clock."""

import math

from attrs import define

WINDOW_SECONDS = 5.0
"""Long enough to hold one trip that met no queue, and too short for clocks to drift much."""
RTT_SAMPLES = 8
"""Over about how many the moving averages go, as in TCP."""
CALM_SAMPLE_RATE, MAX_CALM_GAP = 2000, 0.48
"""Round trips that a process measures in a second on all its calm links together, since each costs
as much as sending a datagram; and the most seconds between two on one link."""


@define
class WindowedMinimum:
    """The least of the values seen in the last one to two windows, so that it follows drift."""

    value: float = math.inf
    _recent: float = math.inf
    _since: float = -math.inf

    def add(self, sample: float, now: float) -> None:
        if now - self._since > WINDOW_SECONDS:
            self.value, self._recent, self._since = self._recent, sample, now
        if sample < self._recent:
            self._recent = sample
        if sample < self.value:
            self.value = sample


class ProcessingDelay:
    """By how much a busy process's timestamps may lately have been wrong, and how often its
    links may take them."""

    LASTS, MOST = 1.0, 1000
    """The seconds for which a delay counts, and the most milliseconds that are believed."""

    def __init__(self) -> None:
        self.ms, self._until = 0, -math.inf
        self.calm_gap = 0.0
        """Seconds between the measurements of a link that shows no sign of a queue."""

    def share_among(self, links: int) -> None:
        self.calm_gap = min(links / CALM_SAMPLE_RATE, MAX_CALM_GAP)

    def note(self, seconds: float, now: float) -> None:
        """With 0 seconds, only forgets what is old."""
        if seconds * 1000 >= self.ms or now > self._until:
            self.ms = min(round(seconds * 1000), self.MOST)
            self._until = now + self.LASTS + seconds


class RttEstimator:
    """A link's smoothed RTT. Its one-way delays include the difference between the two clocks."""

    __slots__ = "_back", "_out", "measured", "rtt", "variation"

    def __init__(self, rtt: float) -> None:
        self.rtt = rtt
        self.variation = rtt / 2
        self.measured = False
        self._out, self._back = WindowedMinimum(), WindowedMinimum()

    def add(self, sent: float, arrived: float, answered: float, now: float) -> float:
        """Take one round trip, whose middle times are on the other end's clock.

        Returns how much longer the way out took than it does at best.
        """
        out, back = arrived - sent, now - answered
        self._out.add(out, now)
        self._back.add(back, now)
        rtt = out + back if out > -back else 0
        if self.measured:
            self.variation += (abs(rtt - self.rtt) - self.variation) / RTT_SAMPLES
            self.rtt += (rtt - self.rtt) / RTT_SAMPLES
        else:
            self.rtt, self.measured = rtt, True
            self.variation = min(rtt / 4, 0.02)
        return out - self._out.value

    @property
    def least_rtt(self) -> float:
        return max(self._out.value + self._back.value, 0) if self.measured else self.rtt

    @property
    def offset(self) -> float:
        """The other end's clock less ours, if the quickest trips out and back were equally long."""
        return (self._out.value - self._back.value) / 2


class GameClock:
    """Game time in seconds, which follows a reference without trusting any wall clock."""

    SLEW, STEP = 0.1, 0.25
    """The share by which it runs fast or slow, and the seconds of error that it steps over."""

    def __init__(self, now: float) -> None:
        self.speed = 1.0
        """Below 1 while an overloaded match is slowed."""
        self._offset = -now
        self._adjusted = now

    def time(self, now: float) -> float:
        return self.speed * now + self._offset

    def set_speed(self, speed: float, now: float) -> None:
        self._offset += (self.speed - speed) * now
        self.speed = speed

    def set(self, time: float, now: float) -> None:
        self._offset, self._adjusted = time - self.speed * now, now

    def follow(self, reference: float, now: float) -> None:
        """Run a little fast or slow to close a small difference; step over a large one."""
        error = reference - self.time(now)
        most = (now - self._adjusted) * self.speed * self.SLEW
        self._offset += error if abs(error) > self.STEP else max(-most, min(error, most))
        self._adjusted = now
