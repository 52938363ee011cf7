"""95 % confidence intervals."""

import functools
import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from scipy import stats  # type: ignore[import-untyped]


class Interval(NamedTuple):
    """An estimate with its bounds."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        """As `9.1 (8.8 to 9.4)`, or the value alone where the interval is unknown."""
        bounds = "" if math.isnan(self.low) else f" ({self.low:{spec}} to {self.high:{spec}})"
        return f"{self.value:{spec}}{bounds}"


@functools.cache
def _t(count: int) -> float:
    return float(stats.t.ppf(0.975, count - 1))


def mean(samples: Sequence[float]) -> Interval:
    """By Student's t. The samples must be independent: one for each seed, not for each tick."""
    value, count = statistics.fmean(samples), len(samples)
    if count < 2:
        return Interval(value, math.nan, math.nan)
    half = _t(count) * math.sqrt(math.fsum((x - value) ** 2 for x in samples) / (count - 1) / count)
    return Interval(value, value - half, value + half)


def share(some: int, total: int) -> Interval:
    """By Wilson's method, which also holds for none and for all."""
    low, high = stats.binomtest(some, total).proportion_ci(method="wilson")
    return Interval(some / total, float(low), float(high))
