"""Which of the coming moments can be shown live, when there are too many for one screen."""

import functools
import math
from collections.abc import Iterable

from gameod.broadcast.director.lookahead import Moment
from gameod.broadcast.director.taste import CutRules
from gameod.broadcast.format.frames import CHUNK_SECONDS

LEAST_BEFORE, LEAST_AFTER = 1.04, 0.3
"""Seconds around a moment, without which it is not worth cutting to."""
LAST_CHANCE = 2
"""With a short delay a moment comes into view late. It must still be so many chunks away."""
MOST_MOMENTS = 12


def chunks(seconds: float) -> int:
    return math.ceil(seconds / CHUNK_SECONDS - 1e-6)


def latest_start(moment: Moment, cuts: CutRules) -> int:
    start = math.floor(moment.at - min(LEAST_BEFORE, cuts.before) / CHUNK_SECONDS)
    return max(start, min(moment.noticed, math.floor(moment.at) - LAST_CHANCE))


def best_start(moment: Moment, cuts: CutRules) -> int:
    start = max(math.floor(moment.at) - chunks(cuts.before) + 1, math.ceil(moment.life.start))
    return min(start, latest_start(moment, cuts))


def earliest_end(moment: Moment, cuts: CutRules) -> int:
    return math.ceil(moment.at + min(LEAST_AFTER, cuts.after) / CHUNK_SECONDS)


def best_end(moment: Moment, cuts: CutRules) -> int:
    return max(math.floor(moment.at) + chunks(cuts.after), earliest_end(moment, cuts))


def _ready(moment: Moment, now: int, cuts: CutRules) -> float:
    """When its subject can be cut to. Until it is there, another shot is needed."""
    start = moment.life.start
    return now if start <= now else max(start, now + chunks(cuts.shortest))


def running_order(moments: Iterable[Moment], now: int, cuts: CutRules) -> tuple[Moment, ...]:
    """Those of the most weight together that each leave time to cut to the next."""
    coming = [
        m for m in moments if not m.aftermath and latest_start(m, cuts) >= _ready(m, now, cuts)
    ]
    coming.sort(key=lambda moment: -moment.weight)
    coming = sorted(coming[:MOST_MOMENTS], key=lambda moment: moment.at)

    @functools.cache
    def best(index: int, free: int) -> tuple[int, tuple[Moment, ...]]:
        if index == len(coming):
            return 0, ()
        moment, without = coming[index], best(index + 1, free)
        if latest_start(moment, cuts) < free:
            return without
        end = max(free + chunks(cuts.shortest), earliest_end(moment, cuts))
        weight, rest = best(index + 1, end)
        weight += moment.weight
        return (weight, (moment, *rest)) if weight >= without[0] else without

    return best(0, now)[1]


def free_until(order: tuple[Moment, ...], cuts: CutRules) -> float:
    """The last chunk at which the first of these may be cut to, so that all are still shown."""
    start = math.inf
    for moment in reversed(order):
        start = min(latest_start(moment, cuts), start - chunks(cuts.shortest))
    return start
