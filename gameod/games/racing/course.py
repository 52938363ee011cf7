"""The walls as the live timeline has them: those that are settled, and those laid since."""

from collections.abc import Iterator
from itertools import pairwise

from gameod.game import Nearby, Track
from gameod.games.racing.state import Car, Race, Wall
from gameod.space.geometry import Exact, Line, first_touch

LiveRace = Nearby[Race, Car]


def fresh_walls(player: int, track: Track[Car], car: Car) -> Iterator[Wall]:
    """The walls of a track that may not be settled yet, up to its state `car`."""
    yield from finished_walls(player, track, car)
    yield Wall.behind(player, car, car.distance)


def finished_walls(player: int, track: Track[Car], car: Car) -> Iterator[Wall]:
    """Those of them that end in a corner."""
    for (_, before), (_, after) in pairwise(track.states):
        if after.corners == before.corners + 1 and after.corners <= car.corners:
            yield Wall.between(player, before, after)


class Course:
    """Every wall, with each car where `cars` has it."""

    def __init__(self, nearby: LiveRace, cars: dict[int, Car]) -> None:
        self.cars = cars
        self._nearby = nearby
        self._boxes = []
        """Around each car's fresh walls, which are built only for a path that comes near."""
        for player, car in cars.items():
            x, y = car.position
            xs, ys = [x], [y]
            for _, earlier in nearby.tracks[player].states:
                xs.append(earlier.x)
                ys.append(earlier.y)
            self._boxes.append((min(xs), max(xs), min(ys), max(ys), player))
        self._fresh: dict[int, list[Wall]] = {}

    def touch(self, player: int, index: int, line: Line, start: int, end: int) -> Exact | None:
        """The first distance in (start, end] at which a wall is in the way along `line`.

        `line` is the player's wall number `index`, which its later walls cannot block.
        """
        extent = x0, y0, x1, y1, _ = line.stretch(start, end)
        left, right, low, high = min(x0, x1), max(x0, x1), min(y0, y1), max(y0, y1)
        walls: list[Wall] = self._nearby.scenery.near(extent)
        for a, b, c, d, owner in self._boxes:
            if a <= right and b >= left and c <= high and d >= low:
                if owner not in self._fresh:
                    track = self._nearby.tracks[owner]
                    self._fresh[owner] = list(fresh_walls(owner, track, self.cars[owner]))
                walls += self._fresh[owner]
        touches = [
            touch
            for wall in walls
            if (wall.owner != player or wall.index < index)
            and (touch := first_touch(line, start, end, wall, wall.length)) is not None
        ]
        return min(touches, default=None)
