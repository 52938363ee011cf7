"""The zone mode: the side with the most cars in the zone holds it, and gains time."""

from collections import Counter

from gameod.game import TICK_RATE, Step
from gameod.games.racing.state import Car, Race
from gameod.games.racing.teams import side_name
from gameod.space.geometry import Line, within

COUNT_TICKS = TICK_RATE // 2
"""Between two counts of the cars. Each count changes the world, which every player is sent."""


def in_zone(race: Race, position: tuple[int, int]) -> bool:
    x, y = (at - race.size // 2 for at in position)
    return x * x + y * y <= race.zone_radius**2


def crosses_the_edge(race: Race, line: Line, start: int, end: int) -> bool:
    """Whether a stretch is partly in the zone and partly outside."""
    if in_zone(race, line.point(start)) and in_zone(race, line.point(end)):
        return False
    return within(race.size // 2, race.size // 2, race.zone_radius, line, start, end)


def count_the_zone(race: Race, step: Step[Car]) -> int | None:
    """Returns the side that has now held it long enough, if any.

    A car in a pruned span is not where it should be, but it is on the same side of the zone's
    edge: the envelope test sees to that.
    """
    if step.tick <= race.go or (step.tick - race.go) % COUNT_TICKS:
        return None
    driving = (player for player in step.bodies if player not in step.placed)
    inside = [player for player in driving if in_zone(race, step.bodies[player].position)]
    cars = Counter(map(race.side, inside))
    most = max(cars.values(), default=0)
    leaders = [side for side, count in cars.items() if count == most]
    if len(leaders) != 1:
        race.holder = None
        return None
    [side] = leaders
    if side != next(reversed(race.held), None):
        actor = min(player for player in inside if race.side(player) == side)
        step.outcome("zone", actor, weight=20, round=race.round, holder=side_name(race, side))
    race.holder = side
    race.held[side] = race.held.pop(side, 0) + COUNT_TICKS
    return side if race.held[side] >= race.rules.zone_seconds * TICK_RATE else None
