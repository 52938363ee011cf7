"""Says which cars are near enough to something to be tested in this tick.

Each car claims the line from its last corner to some way ahead, and looks along that once for
walls and for the claims of others. It then sleeps until it could reach the first of them, unless
it has an event or a new claim comes near. This is a cache: it decides nothing.
"""

from collections.abc import Mapping
from typing import Any, Protocol

from gameod.game import Step
from gameod.space import Grid
from gameod.space.geometry import UNIT, Exact, Line, first_touch

AHEAD = 40_000
"""Millimetres."""


class Mover(Protocol):
    """What the lookout needs to know of a car."""

    @property
    def line(self) -> Line: ...
    @property
    def distance(self) -> int: ...
    @property
    def speed(self) -> int: ...


class Lookout:
    def __init__(self, cell: int) -> None:
        self.grid = Grid(cell)
        """The claims, by player."""
        self._claims: dict[int, tuple[Line, int]] = {}
        self._clear: dict[int, int] = {}
        """The distance up to which a car's line is known to touch nothing."""
        self._due: dict[int, int] = {}
        self._calendar: dict[int, set[int]] = {}
        self._roused: set[int] = set()

    def laid(self, owner: int, line: Line, length: Exact) -> None:
        """A wall now stands. The end of a pruned span may have left it longer than its claim."""
        claimed, reach = self._claims.get(owner, (None, 0))
        if claimed != line or reach < length:
            self._roused.update(self.grid.near(line.stretch(0, int(length) + 1)))

    def endangered(self, step: Step[Any], size: int, inset: int, closing: int) -> list[int]:
        """The rim stands `inset` from the edge, and closes by at most `closing` in a tick."""
        bodies, tick = step.bodies, step.tick
        awake = self._calendar.pop(tick, set())
        awake.update(step.before)
        if len(self._claims) != len(bodies) or step.left:
            awake.update(self._count(bodies))
        if not awake and not self._roused:
            return []
        cars: dict[int, Mover] = {player: bodies[player] for player in awake if player in bodies}
        for player, car in cars.items():
            self._claim(player, car)
        for player in self._roused & self._claims.keys():
            self._clear[player], cars[player] = -1, bodies[player]
        self._roused.clear()
        found = []
        for player, car in cars.items():
            distance, speed = car.distance, car.speed or 1
            if self._clear[player] < distance + speed:
                self._clear[player] = self._look(player, distance, step)
            x, y = self._claims[player][0].point(distance)
            gap = min(x, y, size - x, size - y) - inset
            safe = min(
                (self._clear[player] - distance) // speed,
                (gap - 1) // (speed * (UNIT + 1) + closing),
            )
            if safe <= 0:
                found.append(player)
            self._sleep(player, tick + max(safe, 1))
        return found

    def _count(self, bodies: Mapping[int, Any]) -> set[int]:
        """Forgets the cars that have gone, and returns those that are new."""
        present = set(bodies)
        for player in self._claims.keys() - present:
            del self._claims[player], self._clear[player]
            self.grid.discard(player)
        return present - self._claims.keys()

    def _claim(self, player: int, car: Mover) -> None:
        line, end = car.line, car.distance + car.speed
        claimed, reach = self._claims.get(player, (None, 0))
        if claimed != line:
            self.grid.discard(player)
            reach = 0
        if claimed != line or reach < end:
            self._roused |= self.grid.within(
                self.grid.add(player, line.stretch(reach, end + AHEAD))
            )
            self._claims[player] = line, end + AHEAD

    def _look(self, player: int, start: int, step: Step[Any]) -> int:
        line, clear = self._claims[player]
        extent = line.stretch(start, clear)
        others = [self._claims[other] for other in self.grid.near(extent) if other != player]
        for wall, length in (*others, *((w.line, w.length) for w in step.scenery.near(extent))):
            if (touch := first_touch(line, start, clear + 1, wall, length)) is not None:
                clear = min(clear, int(touch) - 1)
        return clear

    def _sleep(self, player: int, until: int) -> None:
        if (before := self._calendar.get(self._due.get(player, -1))) is not None:
            before.discard(player)
        self._due[player] = until
        self._calendar.setdefault(until, set()).add(player)
