"""Routes for a crowd of cars that never meet, so that it keeps driving among its own walls.

A planner fills each car's list with legs. It is a generator, so as to work in short spells.
"""

import math
from typing import NamedTuple

from gameod.games.racing.state import METRE
from gameod.space.geometry import HEADINGS, UNIT

CELL = METRE
LONGEST, ROAMING = 56, 560
"""Metres: of a leg, and of a whole route."""
LANE, LANE_GAP = 48 * METRE, METRE // 2


class Leg(NamedTuple):
    heading: int
    x: int
    y: int
    """Where it ends."""


def roam(size, cars, routes, random, metres=ROAMING):
    """Random self-avoiding walks, which cross many others' scopes. A second takes some 22 m."""
    raster = _Raster(size // CELL)
    walks = [[raster.begin(car)] for car in cars]
    for turn in range(5 * metres):
        for walk in walks:
            if walk[-1].total < min(turn / 4, metres):  # in step, or the quick wall in the slow
                raster.extend(walk, random)
        yield
    for car, walk, route in zip(cars, walks, routes, strict=True):
        if car.heading % 90:  # a small field starts on a circle, and first turns onto the raster
            route.append(Leg(car.heading, car.x, car.y))
        for stretch in walk:
            y, x = divmod(stretch.end, raster.side)
            route.append(Leg(stretch.heading, x * CELL + CELL // 2, y * CELL + CELL // 2))


def plough(size, cars, routes, random):
    """To and fro in a plot of one's own, as the room left by a long round forces. For 150 s."""
    pitch = size * 4 // 5 // (math.isqrt(len(cars) - 1) + 1)
    for car, route in zip(cars, routes, strict=True):
        start = complex(car.x, car.y)
        middle = start + complex(*(pitch / 2 - (at - size // 10) % pitch for at in (car.x, car.y)))
        ahead = complex(*HEADINGS[car.heading]) / UNIT
        offset = (middle - start) / ahead
        side, far = (1 if offset.imag > 0 else -1), offset.real + LANE / 2
        for lane in range(pitch // 2 // LANE_GAP - 2):
            back = lane % 2
            for turn, aside in (180 * back, lane), (90 * side, lane + 1):
                end = start + ahead * complex(far - back * LANE, side * aside * LANE_GAP)
                route.append(Leg((car.heading + turn) % 360, round(end.real), round(end.imag)))
        yield


class _Stretch(NamedTuple):
    heading: int
    start: int
    end: int
    """Cells by number. The start belongs to the stretch before."""
    total: int


class _Raster:
    def __init__(self, side):
        self.side, self._taken = side, bytearray(side * side)
        self._strides = {0: 1, 90: side, 180: -1, 270: -side}
        self._failures = {}
        for first, step in (0, 1), (side * side - side, 1), (0, side), (side - 1, side):
            self._taken[first : first + side * step : step] = b"\1" * side

    def begin(self, car):
        cell = car.y // CELL * self.side + car.x // CELL
        self._taken[cell] = 1
        return self._claim(round(car.heading / 90) % 4 * 90, _Stretch(0, cell, cell, 0), 10)

    def extend(self, walk, random):
        """Adds a stretch or, in a dead end, takes some back."""
        last = walk[-1]
        heading = (last.heading + random.choice((90, 270))) % 360
        failures = self._failures.pop(walk[0], 0)
        length = random.randint(2, LONGEST // (1 + failures // 4))
        if self._is_free(last.end, self._strides[heading], length):
            walk.append(self._claim(heading, last, length))
        elif failures < 12:
            self._failures[walk[0]] = failures + 1
        else:
            for _ in range(min(int(random.paretovariate(1.2)), len(walk) - 1, 12)):
                self._mark(walk.pop(), b"\0")

    def _is_free(self, cell, stride, length):
        end = cell + stride * (length + 1)
        return end >= 0 and 1 not in self._taken[cell + stride : end : stride]

    def _claim(self, heading, last, length):
        end = last.end + length * self._strides[heading]
        self._mark(stretch := _Stretch(heading, last.end, end, last.total + length), b"\1")
        return stretch

    def _mark(self, stretch, value):
        stride = self._strides[stretch.heading]
        cells = slice(stretch.start + stride, stretch.end + stride, stride)
        self._taken[cells] = value * ((stretch.end - stretch.start) // stride)
