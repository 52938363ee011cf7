"""The race in metres and arrays, ready to draw."""

import math
from collections.abc import Iterable, Mapping
from itertools import islice, repeat
from typing import NamedTuple

import numpy as np

from gameod.drawing import Floats, ease, shortest_turn
from gameod.game import Pose, Scenery
from gameod.games.racing.course import finished_walls
from gameod.games.racing.state import METRE, OBSTACLE, Car, Race, Wall
from gameod.games.racing.view.colours import side_colour
from gameod.games.racing.view.ground import FREE_ZONE, OBSTACLE_EDGE
from gameod.games.racing.view.model import LENGTH
from gameod.games.racing.view.stops import Stops
from gameod.painter import Colour, Frame
from gameod.space.geometry import HEADINGS

EMPTY_ARENA = 160
"""Metres of floor to show before the first round has a size."""
LEAP_TICKS = 40


class Racer(NamedTuple):
    """A car as it is drawn."""

    x: float
    y: float
    yaw: float
    """Follows the heading closely, so that the car swings round."""
    car: Car
    colour: Colour
    stopped: bool

    @property
    def swing(self) -> float:
        """The degrees that it has yet to turn to the left."""
        return shortest_turn(self.yaw, self.car.heading)


class Layout:
    def __init__(self) -> None:
        self.racers: dict[int, Racer] = {}
        self.walls = np.empty((0, 9))
        """A row a wall, the settled ones first: its start, its end and its colour."""
        self.settled = 0
        self.edition = 0
        """Rises whenever the settled walls change other than by growing."""
        self.distant: Mapping[int, Pose] = {}
        """The cars of which only a rough place is known."""
        self.size, self.inset = float(EMPTY_ARENA), 0.0
        self.zone_radius, self.zone_colour = 0.0, FREE_ZONE
        self.ticks = 0.0
        """Since the last frame. A spectator may stop the time, or turn it back."""
        self.leapt = False
        """Whether a spectator has just come to another moment."""
        self._tick = 0.0
        self._stops = Stops()
        self._room = np.empty((0, 9))
        """The rows of `walls`, and some to spare."""
        self._rowed: list[Wall] = []
        """What each settled row was made from."""
        self._source: tuple[Scenery[Wall], int, object] | None = None

    def update(self, frame: Frame) -> None:
        race: Race = frame.nearby.world
        self.ticks, self._tick = frame.picture.tick - self._tick, frame.picture.tick
        self.leapt = frame.viewpoint is not None and abs(self.ticks) > LEAP_TICKS
        if self.leapt or (frame.viewpoint and self.ticks < 0):
            self._stops = Stops()
        if self.leapt:
            self.racers = {}
        self.size = race.size / METRE or EMPTY_ARENA
        self.inset = min(race.inset(int(frame.picture.tick)) / METRE, self.size / 2)
        self.zone_radius = race.zone_radius / METRE
        self.zone_colour = FREE_ZONE if race.holder is None else side_colour(frame, race.holder)
        self._settle(frame)
        self.distant = frame.nearby.distant
        stopped = self._stops.update(frame.nearby, frame.picture, frame.me)
        before, self.racers, live = self.racers, {}, []
        unsettled: list[Wall] = []
        low, high, turning = self.inset, self.size - self.inset, ease(frame.seconds, 0.04)
        for player, shown in frame.picture.bodies.items():
            car: Car = stopped.get(player, shown.body)
            # Smoothing can carry a car over the rim, and a closing rim can pass one that stands.
            x, y = car.position if player in stopped else (shown.x, shown.y)
            x = min(max(x / METRE, low), high)
            y = min(max(y / METRE, low), high)
            yaw = before[player].yaw if player in before and not car.hold else car.heading
            yaw += shortest_turn(yaw, car.heading) * turning
            colour = frame.colours[player]
            self.racers[player] = Racer(x, y, yaw, car, colour, player in stopped)
            if track := frame.nearby.tracks.get(player):
                for wall in finished_walls(player, track, car):
                    if wall.key not in frame.nearby.scenery:
                        unsettled.append(wall)
                corner = car.x / METRE, car.y / METRE
                live.append((*corner, 0, *_tail(corner, (x, y)), 0, *colour))
        self._append([*_rows(unsettled, frame), *live])

    def _append(self, rows: list[tuple[float, ...]]) -> None:
        """Make `walls` the settled rows, which are not copied, and then these."""
        count = self.settled + len(rows)
        if count > len(self._room):
            self._room = np.vstack([self._room[: self.settled], np.empty((count, 9))])
        self.walls = self._room[:count]
        if rows:
            self.walls[self.settled :] = rows

    def _settle(self, frame: Frame) -> None:
        scenery, old = frame.nearby.scenery, self._source
        marks = scenery.generation, frame.colours
        if old is None or old[0] is not scenery or old[1:] != marks:
            self._source = scenery, scenery.generation, dict(frame.colours)
            if old is None or old[2] != frame.colours:
                self._rowed = []
            self._renew([scenery[key] for key in scenery], frame)
        elif len(scenery) > self.settled:
            new = [scenery[key] for key in islice(scenery, self.settled, None)]
            self._append(_rows(new, frame))
            self._rowed += new
        self.settled = len(self._rowed)

    def _renew(self, walls: list[Wall], frame: Frame) -> None:
        """In a large arena, walls keep going out of scope. The rest keep their rows."""
        known = dict(zip(map(id, self._rowed), range(len(self._rowed)), strict=True))
        source = np.fromiter(map(known.get, map(id, walls), repeat(-1)), np.intp, len(walls))
        new = np.flatnonzero(source < 0)
        source[new] = self.settled + np.arange(len(new))
        self._append(_rows([walls[index] for index in new.tolist()], frame))
        self._room = self.walls.take(source, 0)
        self._rowed, self.edition = walls, self.edition + 1


def _tail(corner: tuple[float, float], nose: tuple[float, float]) -> tuple[float, float]:
    """Where the wall comes out of the car, which itself stands for the last of it."""
    share = max(1 - 0.9 * LENGTH / max(math.dist(corner, nose), 1e-9), 0)
    return corner[0] + (nose[0] - corner[0]) * share, corner[1] + (nose[1] - corner[1]) * share


def split(walls: Floats) -> tuple[Floats, Floats, Floats]:
    """The starts, ends and colours."""
    return walls[:, :3], walls[:, 3:6], walls[:, 6:]


def _rows(walls: Iterable[Wall], frame: Frame) -> list[tuple[float, ...]]:
    rows: list[tuple[float, ...]] = []
    for wall in walls:
        (dx, dy), length = HEADINGS[wall.heading], wall.numerator / wall.denominator / METRE
        x, y = wall.x / METRE, wall.y / METRE
        colour = OBSTACLE_EDGE if wall.owner == OBSTACLE else frame.colours[wall.owner]
        rows.append((x, y, 0, x + dx * length, y + dy * length, 0, *colour))
    return rows
