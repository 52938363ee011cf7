"""Routes that wander all over an arena and never meet, so that a crowd lives through a long round.

They are self-avoiding walks on a raster, planned a little ahead, and backed out of dead ends.
"""

from collections import deque
from typing import NamedTuple

from gameod.games.racing.state import METRE

CELL = 2 * METRE
LONGEST = 22
"""Cells in a leg. The mean is about a second's drive."""
HORIZON = 16
"""Legs that are planned ahead."""


class Leg(NamedTuple):
    heading: int
    start: int
    end: int
    """Cells by number. The start belongs to the leg before."""


class Raster:
    def __init__(self, size, random):
        self.side = side = size // CELL
        self._taken, self._random = bytearray(side * side), random
        self._strides = {0: 1, 90: side, 180: -1, 270: -side}
        for rim in (
            slice(side),
            slice(-side, None),
            slice(0, None, side),
            slice(side - 1, None, side),
        ):
            self._taken[rim] = b"\1" * side

    def middle(self, cell):
        y, x = divmod(cell, self.side)
        return x * CELL + CELL // 2, y * CELL + CELL // 2

    def begin(self, car):
        """The first leg is short, since other cars may not have been heard of yet."""
        cell = car.y // CELL * self.side + car.x // CELL
        self._taken[cell] = 1
        return deque([self._claim(car.heading, cell, 3)])

    def extend(self, route):
        """Adds a leg, or takes some back. The first two are being driven, and stay."""
        last, random = route[-1], self._random
        want, side = random.randint(3, LONGEST), random.choice((90, 270))
        options = [((last.heading + turn) % 360) for turn in (side, 360 - side)]
        room, heading = max(
            ((self._room(heading, last.end, want), heading) for heading in options),
            key=lambda option: option[0],
        )
        if room >= 2:
            route.append(self._claim(heading, last.end, room))
            return
        for _ in range(min(int(2 ** random.uniform(0, 4)), len(route) - 2)):
            self._mark(route.pop(), b"\0")

    def _room(self, heading, cell, want):
        stride = self._strides[heading]
        ahead = self._taken[cell + stride : max(cell + stride * (want + 1), 0) : stride]
        return len(ahead) if (blocked := ahead.find(1)) < 0 else blocked

    def _claim(self, heading, cell, length):
        leg = Leg(heading, cell, cell + length * self._strides[heading])
        self._mark(leg, b"\1")
        return leg

    def _mark(self, leg, value):
        stride = self._strides[leg.heading]
        cells = slice(leg.start + stride, leg.end + stride, stride)
        self._taken[cells] = value * ((leg.end - leg.start) // stride)
