"""The corners around the points that split, in an order that both ends agree on."""

import numpy as np
from attrs import frozen

from gameod.content.codecs.mesh.arrays import Flags, Ints, ahead, behind, pair_keys, starts
from gameod.net.message import Malformed

MAX_FAN = 64
"""The most corners that a point may have when it splits."""


class Fans:
    """Fans lie end to end, each anticlockwise. A *seat* is an index into that list."""

    def __init__(self, point: Ints, parents: Ints, points: int) -> None:
        """`point` is that of each corner in the mesh, and `parents` rise."""
        splits = np.zeros(points, np.bool_)
        splits[parents] = True
        corners = np.flatnonzero(splits.take(point))
        if len(corners) > MAX_FAN * len(parents):
            raise Malformed("a mesh splits a point that has too many faces")
        fan = parents.searchsorted(point[corners])
        self.parents = parents
        self.size = np.bincount(fan, minlength=len(parents))
        if self.size.min() < 1 or self.size.max() > MAX_FAN:
            raise Malformed("a mesh splits a point that has no faces, or too many")
        self.first = starts(self.size)

        leaving = pair_keys(fan, point[behind(corners)])
        order = leaving.argsort(kind="stable")
        corners, leaving, self.fan = corners[order], leaving[order], fan[order]
        entering = pair_keys(self.fan, point[ahead(corners)])
        self.corner = corners[_in_turn(entering, leaving, int(self.size.max()))]
        self.a, self.b = point[ahead(self.corner)], point[behind(self.corner)]
        """Each seat's face is (parent, a, b). Unless the fan is broken, b is the next seat's a."""
        self.rank = np.arange(len(corners)) - self.first[self.fan]

    def seat(self, ranks: Ints) -> Ints:
        """One in each fan, counting round from its first."""
        seats: Ints = self.first + ranks % self.size
        return seats

    def run(self, start: Ints, length: Ints) -> Flags:
        within: Flags = (self.rank - start[self.fan]) % self.size[self.fan] < length[self.fan]
        return within

    def sums(self, values: Ints) -> Ints:
        sums: Ints = np.add.reduceat(values, self.first)
        return sums


def _in_turn(entering: Ints, leaving: Ints, longest: int) -> Ints:
    """Orders faces so that each enters by the edge that the one before left by. `leaving` rises."""
    each = np.arange(len(entering))
    before = np.minimum(leaving.searchsorted(entering), len(each) - 1)
    before = np.where(leaving[before] == entering, before, each)
    doublings = range(longest.bit_length())
    lowest, far = each, before
    for _ in doublings:
        lowest, far = np.minimum(lowest, lowest[far]), far[far]
    head = np.where((before[far] != far) & (lowest == each), each, before)
    depth = (head != each).astype(np.int64)
    for _ in doublings:
        depth, head = depth + depth[head], head[head]
    return np.argsort(pair_keys(head, depth), kind="stable")


@frozen(eq=False)
class Cuts:
    """How each fan opens. A run of its corners moves to the child, and a face may fill each gap."""

    start: Ints
    length: Ints
    moves: Flags
    """For each seat. These are the run, unless the fan is tangled."""
    fills: Flags
    """(fans, 2): whether there is a new face (child, parent, a) at the run's start, and whether
    there is a new face (child, b, parent) at its end."""
