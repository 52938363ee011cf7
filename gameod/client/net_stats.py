"""Measures the scene update rate: 1,000 over the mean age, in ms, of what updates vouch for."""

import math


class NetStats:
    def __init__(self) -> None:
        self.longest_gap = 0.0
        self.longest_outage = 0.0
        """Between two times of playing. It goes by no ticks, so it may span two matches."""
        self._stopped_at: float | None = None
        self._heard_at: float | None = None
        self._age = 0.0
        self._total = self._seconds = 0.0
        self._recent = 0.0

    def update(self, age: float | None, now: float) -> None:
        """An update came, vouching for a time `age` seconds ago (None: for nothing new)."""
        if self._heard_at is None:
            if age is not None:
                self._heard_at, self._age, self._recent = now, max(age, 0), max(age, 0)
            return
        gap, self._heard_at = now - self._heard_at, now
        mean = self._age + gap / 2
        self.longest_gap = max(self.longest_gap, gap)
        self._total, self._seconds = self._total + mean * gap, self._seconds + gap
        self._recent += (mean - self._recent) * -math.expm1(-gap)
        self._age = self._age + gap if age is None else max(min(age, self._age + gap), 0)

    def stop_playing(self, now: float) -> None:
        self._stopped_at = now

    def begin_playing(self, now: float) -> None:
        if self._stopped_at is not None:
            self.longest_outage = max(self.longest_outage, now - self._stopped_at)

    def excuse(self, now: float) -> None:
        """The room has had no news until now, so the scene has grown no older."""
        if self._heard_at is not None:
            self._heard_at = now

    def waiting(self, now: float) -> float:
        return 0 if self._heard_at is None else now - self._heard_at

    def age(self, now: float) -> float:
        return self._age + self.waiting(now)

    def recent_rate(self, now: float) -> float:
        age = max(self._recent, self.waiting(now) / 2)
        return 1 / age if age else 0

    def mean_rate(self, now: float) -> float:
        gap = self.waiting(now)
        total = self._total + (self._age + gap / 2) * gap
        return (self._seconds + gap) / total if total else 0
