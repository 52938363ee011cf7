"""Finds the cars whose unsettled walls may be near a place, at a cost that the field's size does
not change. It is a cache for the bots: it decides no outcome.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from gameod.game import Track
from gameod.space.geometry import UNIT

RENEW_TICKS = 12
MARGIN = 24_000 * UNIT
"""Micrometres: as far as a car gets between two renewals, and as far again for late news."""
CELL = 96_000 * UNIT
LAST_CELL = 53
"""Of the largest arena. It bounds the work that a false position could cause."""

Box = tuple[int, int, int, int]
"""Left, bottom, right and top."""


class Traffic:
    def __init__(self) -> None:
        self._cells: dict[tuple[int, int], list[tuple[Box, int]]] = {}
        self._tick = self._count = -1

    def renew(self, tracks: Mapping[int, Track[Any]], tick: int) -> None:
        """File each car under the box around its unsettled corners, unless that is recent."""
        if 0 <= tick - self._tick < RENEW_TICKS and len(tracks) <= self._count:
            return
        self._tick, self._count = tick, len(tracks)
        self._cells = {}
        for player, track in tracks.items():
            corners = [(car.x, car.y) for _, car in track.states]
            xs, ys = zip(track.at(tick).position, *corners, strict=True)
            box = min(xs) - MARGIN, min(ys) - MARGIN, max(xs) + MARGIN, max(ys) + MARGIN
            for cell in _cells(box):
                self._cells.setdefault(cell, []).append((box, player))

    def near(self, box: Box) -> set[int]:
        left, bottom, right, top = box
        return {
            player
            for cell in _cells(box)
            for (x0, y0, x1, y1), player in self._cells.get(cell, ())
            if x0 <= right and x1 >= left and y0 <= top and y1 >= bottom
        }


def _cells(box: Box) -> Iterator[tuple[int, int]]:
    left, bottom, right, top = (min(max(at // CELL, 0), LAST_CELL) for at in box)
    for column in range(left, right + 1):
        for row in range(bottom, top + 1):
            yield column, row
