"""Where the cars start. The field looks the same from every place."""

import functools
import math

from gameod.games.racing.maps import SIDE, Map, outlines, turned
from gameod.games.racing.state import METRE, Car, Race
from gameod.space.geometry import UNIT, Line, first_touch

MOST_ON_THE_CIRCLE = 16
"""More would each be shut into a narrow wedge, so a larger field starts on a lattice."""
BACK, ASIDE = 381, 122
"""A car on the circle stands so far short of the centre and to its right, in a map's units.
Two cars thus pass each other, and more have equally far to go to the next one's wall."""
RUNWAY = 300
"""Of free floor before each car on the circle, if the map has it."""


def starting_cars(race: Race, count: int, hold: int) -> list[Car]:
    """In order around the centre, so that teams which take turns are placed alike."""
    if count > MOST_ON_THE_CIRCLE:
        places = _lattice(race, count)
    else:
        places = [_on_the_circle(race.size, heading) for heading in _headings(race, count)]
    return [Car(*place, hold=hold) for place in places]


def _on_the_circle(size: int, heading: int) -> Line:
    back, aside = (part * size // (SIDE * UNIT) for part in (BACK, ASIDE))
    x, y = Line(size // 2, size // 2, heading).point(-back)
    return Line(*Line(x, y, (heading + 90) % 360).point(-aside), heading)


def _headings(race: Race, count: int) -> list[int]:
    """Evenly spread. One, two or four cars match the square exactly, and start along its sides.

    No other number does, so their circle is turned by lot, to where no obstacle is close ahead.
    """
    runways = _runways(race.rules.map)
    spread = [360 * place // count for place in range(count)]
    shortest = [min(runways[(turn + each) % 90] for each in spread) for turn in range(90)]
    best = [turn for turn, runway in enumerate(shortest) if runway == max(shortest)]
    turn = 0 if 4 % count == 0 and 0 in best else race.dice.choice(best)
    turn += 90 * race.dice.randrange(4)
    return [(turn + each) % 360 for each in spread]


@functools.lru_cache(8)
def _runways(plan: Map) -> tuple[int, ...]:
    """For each heading of a quarter turn, the free floor ahead, up to `RUNWAY`."""
    size = SIDE * METRE
    edges = [edge for outline in outlines(plan, size) for edge in outline]
    most = RUNWAY * METRE // UNIT
    runways = []
    for heading in range(90):
        line = _on_the_circle(size, heading)
        touches = (first_touch(line, 0, most, *edge) for edge in edges)
        runways.append(int(min((at for at in touches if at is not None), default=most)))
    return tuple(runways)


def _lattice(race: Race, count: int) -> list[Line]:
    """Cells drawn by lot, in fours that are a quarter turn apart."""
    side = math.isqrt(count - 1) + 1
    fours = -(-count // 4)
    while len(places := _quarter_of_lattice(race, side)) < fours:
        side += 1
    centre = race.size // 2
    lines = []
    for place in race.dice.sample(places, fours):
        for quarters in range(4):
            x, y = turned(place.x, place.y, quarters)
            lines.append(Line(centre + x, centre + y, (place.heading + 90 * quarters) % 360))
    return lines[:count]


def _quarter_of_lattice(race: Race, side: int) -> list[Line]:
    """Around the origin: places out of line with each other, and facing open floor."""
    size = race.size
    pitch = size * 4 // 5 // side
    margin = pitch * SIDE // (2 * size)
    places = []
    for column in range(side // 2):
        for row in range(side - side // 2):
            x, y = (
                index * pitch + pitch // 4 + race.dice.randrange(pitch // 2) - size * 2 // 5
                for index in (column, row)
            )
            if race.rules.map.clearance(x * SIDE // size, y * SIDE // size) > margin:
                places.append(Line(x, y, 0 if (column + row) % 2 else 90))
    return places
