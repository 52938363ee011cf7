"""Finds the cars whose unsettled walls may be near a place, at a cost that the field's size hardly
changes. It is a cache for the bots: it decides no outcome.
"""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate
from operator import or_
from typing import Any

from gameod.game import Track
from gameod.space.geometry import HEADINGS, UNIT

RENEW_TICKS = 12
MARGIN = 24_000 * UNIT
"""Micrometres: as far as a car gets between two renewals, and as far again for late news."""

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


class _Edges:
    """The same edge of every car's box, in order. A set of cars has a bit for each."""

    def __init__(self, edges: Sequence[int], bits: Sequence[int]) -> None:
        order = sorted(range(len(edges)), key=edges.__getitem__)
        self._edges = sorted(edges)
        self._cars = list(accumulate(map(bits.__getitem__, order), or_, initial=0))

    def up_to(self, place: int) -> int:
        """The cars whose edge is at this place, or before it."""
        return self._cars[bisect_right(self._edges, place)]


class Traffic:
    """A box around each car's unsettled corners, with the edges sorted along each axis."""

    def __init__(self) -> None:
        self._players: list[int] = []
        """By the number of their bit."""
        self._edges: list[_Edges] = []
        """In the order of a `Box`, unless there are no cars."""
        self._tick = -RENEW_TICKS

    def renew(self, tracks: Mapping[int, Track[Any]], tick: int) -> None:
        """Find the boxes anew, unless they are recent."""
        if 0 <= tick - self._tick < RENEW_TICKS and len(tracks) <= len(self._players):
            return
        self._tick = tick
        self._players = list(tracks)
        boxes = [_box_around(track, tick) for track in tracks.values()]
        bits = [1 << number for number in range(len(boxes))]
        self._edges = [_Edges(edges, bits) for edges in zip(*boxes, strict=True)]

    def near(self, box: Box) -> list[int]:
        """The players whose boxes come within `MARGIN` of this one."""
        if not self._players:
            return []
        left, bottom, right, top = box
        lefts, bottoms, rights, tops = self._edges
        begun = lefts.up_to(right + MARGIN) & bottoms.up_to(top + MARGIN)
        ended = rights.up_to(left - MARGIN - 1) | tops.up_to(bottom - MARGIN - 1)
        players, cars = [], begun & ~ended
        while cars:
            number = cars.bit_length() - 1
            cars ^= 1 << number
            players.append(self._players[number])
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
    return left, bottom, right, top
