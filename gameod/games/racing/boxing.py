"""Says who has boxed in a car that hit no rival's wall.

Only walls that have ended in a corner or a crash count. The length of one that is still being
laid depends on pruning, so mirrors could disagree about it.
"""

from gameod.game import Scenery
from gameod.games.racing.state import OBSTACLE, Car, Race, Wall
from gameod.space.geometry import UNIT, Exact, Line, first_touch

WAYS_OUT = (-135, -90, -45, 0, 45, 90, 135)
"""The turns that the car could have tried, just before it crashed."""
OPEN_FLOOR = 30_000
"""Millimetres. Two neighbouring ways with so much room are a way out, where one alone is only a
corridor. A wall that is further off is not to blame."""
LAST_CHANCE = 500
"""Millimetres before the crash."""


def boxed_by(
    race: Race, scenery: Scenery[Wall], tick: int, player: int, car: Car, crashed_at: Exact
) -> int | None:
    """If the car had no way out: the rival whose wall was nearest, behind any of its own."""
    reached = int(crashed_at)
    x, y = car.line.point(max(reached - LAST_CHANCE, reached // 2))
    inset = race.inset(tick)
    reach = min(OPEN_FLOOR, race.size // (5 * UNIT))  # a small arena is not a box in itself
    rivals: list[tuple[Exact, int]] = []
    was_blocked = True
    for turn in WAYS_OUT:
        way = Line(x, y, (car.heading + turn) % 360)
        blocked = not all(inset < at < race.size - inset for at in way.point(reach))
        for wall in scenery.near(way.stretch(0, reach)):
            touch = first_touch(way, 0, reach, wall.line, wall.length)
            if touch is None:
                continue
            blocked = True
            if wall.owner != OBSTACLE and race.are_rivals(player, wall.owner):
                rivals.append((touch, wall.owner))
        if not (blocked or was_blocked):
            return None
        was_blocked = blocked
    return min(rivals)[1] if rivals else None
