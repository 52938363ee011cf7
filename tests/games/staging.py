"""Races set up car by car."""

from gameod.games.racing.crossings import FIRST_TICK, STAGED_RULES, Staged
from gameod.games.racing.state import METRE, Car
from gameod.space.geometry import Line
from gameod.testing.backlog import Backlog

CENTRE = 200 * METRE, 200 * METRE
BYSTANDER = Car(METRE, METRE, 0, speed=200)
"""Keeps the round going, far from everything."""


def aimed(heading, distance, speed=400, at=CENTRE):
    """A car that is `distance` millimetres short of a point."""
    return Car(*Line(*at, heading).point(-distance), heading, speed=speed)


def race(cars, commands=None, ticks=90, homes=None):
    """`commands` maps (player, ticks since the start) to a command."""
    backlog = Backlog(Staged(cars), STAGED_RULES, homes or range(len(cars)))
    backlog.play(FIRST_TICK + ticks, lambda p, tick: (commands or {}).get((p, tick - FIRST_TICK)))
    return backlog


def crashes(outcomes):
    return sorted(
        (o.details["player"], o.details["cause"], o.details["wall_of"])
        for o in outcomes
        if o.type == "crash"
    )
