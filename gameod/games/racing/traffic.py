"""Finds the cars whose unsettled walls may be near a place, at a cost that the field's size hardly
changes. It is a cache for the bots: it decides no outcome.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from gameod.game import Track
from gameod.space.geometry import HEADINGS, UNIT

RENEW_TICKS = 12
MARGIN = 24_000 * UNIT
"""Micrometres: as far as a car gets between two renewals, and as far again for late news."""
CELL = 96_000 * UNIT
MAX_CELLS = 128
"""More than span the largest arena. It bounds the work that a false position could cause."""

Box = tuple[int, int, int, int]
"""Left, bottom, right and top."""


def whereabouts(track: Track[Any], tick: int) -> tuple[Any, int]:
    """The newest state up to `tick`, and the car's distance by then: `at`, without a new car."""
    for state in reversed(track.states):
        if state[0] <= tick:
            break
    since, car = state
    driven = tick - since - car.hold
    if driven <= 0 or track.resting:
        return car, car.distance
    return car, car.distance + car.speed * driven


class Traffic:
    """Each car has a bit, which is set in every column and every row that its box touches."""

    def __init__(self) -> None:
        self._boxes: list[tuple[int, int, int, int, int]] = []
        """By the number of the bit: a `Box`, and then the player."""
        self._columns: defaultdict[int, int] = defaultdict(int)
        self._rows: defaultdict[int, int] = defaultdict(int)
        self._tick = -RENEW_TICKS

    def renew(self, tracks: Mapping[int, Track[Any]], tick: int) -> None:
        """File each car under the box around its unsettled corners, unless that is recent."""
        if 0 <= tick - self._tick < RENEW_TICKS and len(tracks) <= len(self._boxes):
            return
        self._tick = tick
        boxes, columns, rows = self._boxes, self._columns, self._rows
        boxes.clear()
        columns.clear()
        rows.clear()
        for player, track in tracks.items():
            left, bottom, right, top = _box_around(track, tick)
            bit = 1 << len(boxes)
            boxes.append((left, bottom, right, top, player))
            for column in _cells(left, right):
                columns[column] |= bit
            for row in _cells(bottom, top):
                rows[row] |= bit

    def near(self, box: Box) -> list[int]:
        left, bottom, right, top = box
        in_columns = in_rows = 0
        for column in _cells(left, right):
            in_columns |= self._columns[column]
        for row in _cells(bottom, top):
            in_rows |= self._rows[row]
        players, cars = [], in_columns & in_rows
        while cars:
            number = cars.bit_length() - 1
            cars ^= 1 << number
            x0, y0, x1, y1, player = self._boxes[number]
            if x0 <= right and x1 >= left and y0 <= top and y1 >= bottom:
                players.append(player)
        return players


def _box_around(track: Track[Any], tick: int) -> Box:
    car, distance = whereabouts(track, tick)
    dx, dy = HEADINGS[car.heading]
    left = right = car.x + dx * distance
    bottom = top = car.y + dy * distance
    for _, corner in track.states:
        if corner.x < left:
            left = corner.x
        elif corner.x > right:
            right = corner.x
        if corner.y < bottom:
            bottom = corner.y
        elif corner.y > top:
            top = corner.y
    return left - MARGIN, bottom - MARGIN, right + MARGIN, top + MARGIN


def _cells(low: int, high: int) -> range:
    first, last = low // CELL, high // CELL
    return range(first, last + 1 if last - first < MAX_CELLS else first + MAX_CELLS)
