"""Whether a stretch of a fighter's path can matter to any outcome.

Hits need no test: the shooter's home decides them, and says so in an action. A knock is an
effect, whose event is in no run.
"""

from itertools import pairwise

from gameod.game import Run
from gameod.games.brawl.ruins.plan import GIFTS, METRE
from gameod.games.brawl.state import PULSE_TICKS, REACH, Fighter
from gameod.space import Grid

_SITES = Grid(16 * METRE)
for _key, (_, (_x, _y)) in enumerate(GIFTS):
    _SITES.add(_key, (_x, _y, _x, _y, REACH))


def envelope_is_clear(run: Run[Fighter]) -> bool:
    """No pulse of the beacon falls within the run, and it passes the site of no pickup.

    Which pickups are there, and where the beacon is, may be changed by events not yet heard of.
    """
    first, last = run.events[0][0], run.events[-1][0]
    if first + -first % PULSE_TICKS < last:
        return False
    # Between two events neither coordinate turns back, so the path keeps within their box.
    for (_, a), (_, b) in pairwise(run.events):
        (left, right), (bottom, top) = sorted((a.x, b.x)), sorted((a.y, b.y))
        for key in _SITES.near((left, bottom, right, bottom, top - bottom + 1)):
            _, (x, y) = GIFTS[key]
            if left - REACH <= x <= right + REACH and bottom - REACH <= y <= top + REACH:
                return False
    return True
