"""Says which cars are near enough to something to be tested in this tick.

Each car claims the line from its last corner to some way ahead, and looks along that once for
walls and for the claims of others. It then sleeps until it could reach the first of them, unless
it has an event or a new claim comes near. This is a cache: it decides nothing.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from attrs import Factory, define

from gameod.game import Step
from gameod.space import Grid
from gameod.space.geometry import HEADINGS, UNIT, Line, first_touch

if TYPE_CHECKING:
    from gameod.games.racing.state import Car, Wall

AHEAD = 40_000
"""Millimetres."""
CELL = 2 * AHEAD * UNIT
"""Of the grid of claims. Most claims lie in one or two, with few others."""


@define
class _Claim:
    """The first `reach` millimetres of a car's line."""

    line: Line
    reach: int = 0
    cells: list[tuple[int, int]] = Factory(list)
    """Of the part that lay ahead of the car when `reach` was set."""
    clear: int = -1
    """The distance up to which the line is known to touch nothing."""
    due: int = -1
    """The tick at which the car is next looked at."""

    def covers(self, car: "Car") -> bool:
        """Whether it holds the car's next step."""
        return self.line == (car.x, car.y, car.heading) and car.distance + car.speed <= self.reach


class Lookout:
    def __init__(self) -> None:
        self.grid = Grid(CELL)
        """The claims, by player."""
        self._claims: dict[int, _Claim] = {}
        self._calendar: dict[int, set[int]] = {}
        self._roused: set[int] = set()

    def laid(self, wall: "Wall") -> None:
        """A wall now stands. The end of a pruned span may have left it longer than its claim."""
        claim, length = self._claims.get(wall.owner), wall.length
        if claim is None or claim.line != (wall.x, wall.y, wall.heading) or claim.reach < length:
            self._roused.update(self.grid.near(wall.line.stretch(0, int(length) + 1)))

    def endangered(self, step: Step[Any], size: int, inset: int, closing: int) -> list[int]:
        """The rim stands `inset` from the edge, and closes by at most `closing` in a tick."""
        bodies, tick, claims = step.bodies, step.tick, self._claims
        awake = self._calendar.pop(tick, set())
        awake.update(step.before)
        if len(claims) != len(bodies) or step.left:
            awake.update(self._count(bodies))
        cars: dict[int, Car] = {player: bodies[player] for player in awake if player in bodies}
        for player, car in cars.items():
            claim = claims.get(player)
            if claim is None or not claim.covers(car):
                self._claim(player, car)
        for player in self._roused:
            if player in claims:
                claims[player].clear, cars[player] = -1, bodies[player]
        self._roused.clear()
        found = []
        for player, car in cars.items():
            claim, distance, speed = claims[player], car.distance, car.speed or 1
            if claim.clear < distance + speed:
                claim.clear = self._look(player, distance, step)
            dx, dy = HEADINGS[car.heading]
            x, y = car.x + dx * distance, car.y + dy * distance
            gap = min(x, y, size - x, size - y) - inset
            safe = min(
                (claim.clear - distance) // speed,
                (gap - 1) // (speed * (UNIT + 1) + closing),
            )
            if safe <= 0:
                found.append(player)
                safe = 1
            self._sleep(player, claim, tick + safe)
        return found

    def _count(self, bodies: Mapping[int, Any]) -> set[int]:
        """Forgets the cars that have gone, and returns those that are new."""
        present = set(bodies)
        for player in self._claims.keys() - present:
            del self._claims[player]
            self.grid.discard(player)
        return present - self._claims.keys()

    def _claim(self, player: int, car: "Car") -> None:
        """Begin or lengthen a car's claim, and rouse those whose clear way it crosses."""
        line, reach = Line(car.x, car.y, car.heading), car.distance + car.speed + AHEAD
        if (claim := self._claims.get(player)) is None:
            claim = self._claims[player] = _Claim(line)
        elif claim.line != line:
            self.grid.discard(player)
            claim.line, claim.reach = line, 0
        claim.cells = self.grid.add(player, line.stretch(min(claim.reach, car.distance), reach))
        claim.reach, claim.clear = reach, -1
        for other in self.grid.within(claim.cells):
            theirs = self._claims[other]
            if theirs is not claim and _touches(theirs, claim):
                self._roused.add(other)

    def _look(self, player: int, start: int, step: Step[Any]) -> int:
        claim = self._claims[player]
        line, clear = claim.line, claim.reach
        obstacles = [(wall, wall.length) for wall in step.scenery.near(line.stretch(start, clear))]
        for other in self.grid.within(claim.cells):
            if other != player:
                obstacles.append((self._claims[other].line, self._claims[other].reach))
        for wall, length in obstacles:
            if (touch := first_touch(line, start, clear + 1, wall, length)) is not None:
                clear = min(clear, int(touch) - 1)
        return clear

    def _sleep(self, player: int, claim: _Claim, until: int) -> None:
        calendar = self._calendar
        if claim.due in calendar:
            calendar[claim.due].discard(player)
        claim.due = until
        if until in calendar:
            calendar[until].add(player)
        else:
            calendar[until] = {player}


def _touches(claim: _Claim, other: _Claim) -> bool:
    """Whether the other touches the part of a claim that is taken to be clear."""
    return first_touch(claim.line, 0, claim.clear + 1, other.line, other.reach) is not None
