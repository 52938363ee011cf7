"""Finds the cars that seem to have crashed, so that they stop at once and not at the verdict."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from gameod.game import TICK_RATE
from gameod.games.racing.course import Course, LiveRace, fresh_walls
from gameod.games.racing.state import METRE, Car, Wall
from gameod.painter import Picture
from gameod.space.geometry import HEADINGS

PATIENCE = TICK_RATE
"""Ticks after which a car that has had no verdict must have got through a wall."""
CLOSE, TURNS = 60 * METRE, 4
"""A car that is not so close to the player's is checked only in one of so many frames."""


class Stop(NamedTuple):
    """Where and when a car seems to have crashed."""

    car: Car
    """Just short of what it hit."""
    tick: float


class Stops:
    def __init__(self) -> None:
        self._checked: dict[int, Car] = {}
        self._stops: dict[int, Stop] = {}
        self._frames = 0

    def update(self, nearby: LiveRace, picture: Picture, me: int | None) -> dict[int, Car]:
        """The cars that are stopped in this frame, each where it stands."""
        cars = {p: shown.body for p, shown in picture.bodies.items() if p in nearby.tracks}
        stops = {p: stop for p, stop in self._stops.items() if p in cars}
        course = Course(nearby, cars | {player: stop.car for player, stop in stops.items()})
        own = course.cars[me].position if me is not None and me in cars else None
        self._stops, self._frames, waiting = {}, self._frames + 1, {}
        for player, car in cars.items():
            may_wait = player not in stops and (self._frames + player) % TURNS
            if may_wait and own and math.dist(own, car.position) > CLOSE:
                waiting[player] = self._checked.get(player, car)
                continue
            walls = fresh_walls(player, nearby.tracks[player], car)
            stop = stops.get(player)
            checked, tick = stop or (self._checked.get(player, car), picture.tick)
            # News may have undone a crash, so a stopped car is checked again in every frame.
            obstacles = course if abs(picture.tick - tick) < PATIENCE else None
            if hit := _first_hit(nearby, obstacles, walls, checked, int(tick)):
                self._stops[player] = Stop(hit, tick)
        self._checked = cars | waiting
        return {player: stop.car for player, stop in self._stops.items()}


def _first_hit(
    nearby: LiveRace, course: Course | None, walls: Iterable[Wall], checked: Car, tick: int
) -> Car | None:
    """Where a car's own `walls`, beyond its state `checked`, first meet `course` or the rim."""
    inset = nearby.world.inset(tick)
    for wall in walls:
        if wall.index < checked.corners:
            continue
        line = wall.line
        start, end = checked.distance if line == checked.line else 0, int(wall.length)
        touch = None
        if course and start < end:
            touch = course.touch(wall.owner, wall.index, line, start, end)
        hits = [] if touch is None else [-int(-touch // 1) - 1]
        for at, unit in zip((wall.x, wall.y), HEADINGS[wall.heading], strict=True):
            rim = nearby.world.size - inset if unit > 0 else inset
            if unit and (rim - at) // unit < end:
                hits.append((rim - at) // unit)
        if hits:
            return Car(*line, max(min(hits), 0), 0, wall.index)
    return None
