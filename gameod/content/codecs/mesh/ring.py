"""Guesses where each child lies from the points that will surround it, in whole numbers.

Two coordinates, across the ring, are guessed from its mean. The third is the one along which the
ring faces most. It is guessed from the ring's plane, and from how the surface bulges out of that.
"""

import numpy as np

from gameod.content.codecs.mesh.arrays import Ints, bit_length, cross, dot
from gameod.content.codecs.mesh.coordinates import Hints
from gameod.content.codecs.mesh.fans import Cuts, Fans

_DIRECTION_BITS = 12
_FINE = 16
"""A bulge is worked out in so many parts of a step."""


class Ring:
    def __init__(self, places: Ints, fans: Fans, cuts: Cuts, normals: Ints | None) -> None:
        """`normals` are those of all points, of any length. Without them, there is no bulge."""
        self._fans, self._moves = fans, cuts.moves[:, None]
        parent = places[fans.parents]
        hub = parent.take(fans.fan, 0)
        a, b = places.take(fans.a, 0) - hub, places.take(fans.b, 0) - hub
        last_seat = fans.seat(cuts.start + cuts.length - 1)
        first, last = a[fans.seat(cuts.start)], b[last_seat]
        self._count = fans.sums(self._moves.astype(np.int64)) + 2
        mean = (fans.sums(a * self._moves) + last + self._count // 2) // self._count
        self._normal = fans.sums(cross(a, b) * self._moves)
        self._spokes, self._last, self._hub = a - mean.take(fans.fan, 0), last - mean, -mean
        self._centre = parent + mean
        self._neighbours = np.array([parent, parent + first, parent + last])

        self.row = np.arange(len(parent))[:, None]
        self.up = np.abs(self._normal).argmax(1)[:, None]
        self.across = np.array([[1, 2], [0, 2], [0, 1]])[self.up[:, 0]]
        self._bulge = np.zeros(self.up.shape, np.int64)
        if normals is not None:
            points = np.concatenate([fans.a, fans.b[last_seat], fans.parents])
            self._bulge = self._bulges(normals.take(points, 0))

    def _bulges(self, normals: Ints) -> Ints:
        """On a sphere, the middle rises by half of a spoke's length along the normal at its end."""
        directions, lengths = _shortened(normals)
        spokes = np.vstack([self._spokes, self._last, self._hub])
        along = _FINE * dot(directions, spokes) // lengths
        of_seats, of_last, of_hub = np.split(along, [len(self._spokes), -len(self._hub)])
        total = self._fans.sums(of_seats * self._moves[:, 0]) + of_last + of_hub
        direction, length = _shortened(self._normal)
        steep = direction[self.row, self.up]
        divisor = 2 * _FINE * self._count * (steep + (steep == 0))
        bulges: Ints = (2 * (total * length)[:, None] + divisor) // (2 * divisor)
        return bulges

    def across_hints(self) -> Hints:
        reach = self._fans.sums(np.abs(self._spokes) * self._moves)
        reach = (reach + np.abs(self._last) + np.abs(self._hub)) // self._count
        at = self.row, self.across
        return self._hints(self.across, self._centre[at], reach[at], 0)

    def height_hints(self, across: Ints) -> Hints:
        normal, at = self._normal, (self.row, self.across)
        steep = normal[self.row, self.up]
        steep += steep == 0
        lean = dot(normal[at], across - self._centre[at])[:, None]
        guess = self._centre[self.row, self.up] - (2 * lean + steep) // (2 * steep)
        off = np.abs(dot(self._spokes, normal.take(self._fans.fan, 0))) * self._moves[:, 0]
        rough = (
            self._fans.sums(off) + np.abs(dot(self._last, normal)) + np.abs(dot(self._hub, normal))
        )
        reach = rough[:, None] // np.abs(steep * self._count)
        # A ring that lies in a plane is mostly on a flat side, however its edges turn.
        return self._hints(self.up, guess + self._bulge * (reach > 0), reach, 3)

    def _hints(self, axis: Ints, guess: Ints, reach: Ints, context: int) -> Hints:
        spread = bit_length(reach).ravel()
        neighbours = self._neighbours[:, self.row, axis].reshape(3, -1)
        return Hints(
            axis.ravel(), guess.ravel(), spread, neighbours, context + (spread > 0) + (spread > 4)
        )


def _shortened(vectors: Ints) -> tuple[Ints, Ints]:
    """Small enough to multiply, with their lengths, which are at least 1."""
    x, y, z = np.abs(vectors).T
    short = vectors >> np.maximum(bit_length(x | y | z) - _DIRECTION_BITS, 0)[:, None]
    return short, np.maximum(np.sqrt(dot(short, short)).astype(np.int64), 1)


def likeliest_starts(places: Ints, fans: Fans, length: Ints) -> Ints:
    """Each fan's ranks, in the order in which a run of this length is likely to start there.

    The child lies where the fan has most room, so the run's inner spokes are the longest.
    """
    spokes = places.take(fans.a, 0) - places.take(fans.parents.take(fans.fan), 0)
    running = np.concatenate([[0], dot(spokes, spokes).cumsum()])
    first, size = fans.first.take(fans.fan), fans.size.take(fans.fan)
    end = fans.rank + np.maximum(np.minimum(length.take(fans.fan), size), 1)
    inner = running[first + np.minimum(end, size)] - running[first + fans.rank + 1]
    inner += running[first + np.maximum(end - size, 0)] - running[first]
    ranks: Ints = fans.rank[np.argsort((fans.fan.astype(np.int64) << 40) - inner, kind="stable")]
    return ranks
