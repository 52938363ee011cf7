"""The paint (UV, colour, normal, joints and morph targets) of a mesh's corners as it grows.

Corners of one point that have the same paint share a *wedge*, which is a vertex of the decoded
mesh. Each corner that a step moves or adds names a wedge nearby, or brings fresh paint.
"""

import numpy as np
from attrs import frozen

from gameod.content.codecs.mesh.arrays import (
    Flags,
    GrowingArray,
    Ints,
    ahead,
    behind,
    bit_length,
    dot,
    group_starts,
    leads,
    roots,
)
from gameod.content.codecs.mesh.coordinates import Coordinates, Hints
from gameod.content.codecs.mesh.entropy import EntropyReader, EntropyWriter, Odds
from gameod.content.codecs.mesh.fans import Cuts, Fans
from gameod.content.codecs.mesh.steps import Steps
from gameod.net.message import Malformed

_AS_BEFORE, _AS_FIRST, _AS_NEAR, _AS_OTHER, _FRESH = range(5)
_OPENING, _MOVED, _CLOSING, _PARENT, _SIDE, _LOOSE = range(6)
_MOST_IN_STEP = 400_000
"""Corners times columns. A corner that copies its paint costs one symbol, however many it has."""
_OWN_ODDS = 18
"""Columns from this one on, which only morph targets reach, share their odds."""


@frozen(eq=False)
class Bare:
    """The corners that wait for paint, in chains that each belong to one point."""

    corner: Ints
    point: Ints
    head: Flags
    """Whether it begins a chain."""
    role: Ints
    near: Ints
    """(3, corners): the wedges of a face nearby, the likeliest one first."""
    other: Ints
    """The next likeliest wedge."""


class Paint:
    def __init__(self, tops: Ints) -> None:
        self.wedge = GrowingArray()
        """Of each corner."""
        self.values, self.owner = GrowingArray(len(tops)), GrowingArray()
        """Each wedge's paint and point. Wedge 0 is blank, and stands in where there is no other."""
        self.values.add(np.zeros((1, len(tops)), np.int64))
        self.owner.add(np.array([-1]))
        self._latest = GrowingArray()
        """Each point's newest wedge."""
        self._choices = Odds(4 * (_LOOSE + 1), [2, 1, 2, 1, 2])
        self._fresh = Coordinates(4 * min(len(tops), _OWN_ODDS + 1), tops)

    def after_splits(self, fans: Fans, cuts: Cuts, children: Ints) -> Bare:
        wedge = self.wedge.all
        fan, end = np.nonzero(cuts.fills)
        new = len(wedge) + 3 * np.arange(len(fan))
        ranks = np.array([cuts.start, cuts.start + cuts.length - 1])
        inside = fans.corner[fans.seat(ranks)[end, fan]]
        outside = fans.corner[fans.seat(ranks + np.array([[-1], [1]]))[end, fan]]
        side_inside = np.where(end, behind(inside), ahead(inside))
        side_outside = np.where(end, ahead(outside), behind(outside))

        seats = np.flatnonzero(cuts.moves)
        moved, moved_fan = fans.corner[seats], fans.fan[seats]
        turn = (fans.rank[seats] - cuts.start[moved_fan]) % fans.size[moved_fan]
        chain = np.concatenate([moved_fan, fan])
        order = (chain << 8 | np.concatenate([turn + 1, 255 * end])).argsort()
        source = np.concatenate([moved, inside])[order]
        role = np.concatenate([np.full(len(moved), _MOVED), _CLOSING * end])[order]
        head = leads(chain[order])
        before = np.where(head, source, source[np.arange(len(source)) - 1])

        near = np.concatenate([source, inside, side_inside])
        return Bare(
            np.concatenate([np.concatenate([moved, new])[order], new + 1 + end, new + 2 - end]),
            np.concatenate([children[chain[order]], self.owner.all[wedge[near[len(source) :]]]]),
            np.concatenate([head, np.ones(2 * len(fan), np.bool_)]),
            np.concatenate([role, np.array([_PARENT, _SIDE]).repeat(len(fan))]),
            wedge[np.array([near, ahead(near), behind(near)])],
            wedge[np.concatenate([before, outside, side_outside])],
        )

    def after_faces(self, point: Ints) -> Bare:
        """`point` is that of each new corner."""
        order = point.argsort(kind="stable")
        latest = np.zeros(len(point), np.int64)
        old = point < len(self._latest.all)
        latest[old] = self._latest.all[point[old]]
        return Bare(
            len(self.wedge.all) + order,
            point[order],
            leads(point[order]),
            np.full(len(point), _LOOSE),
            latest[np.array([order, ahead(order), behind(order)])],
            latest[ahead(order)],
        )

    def write(self, writer: EntropyWriter, bare: Bare, places: Ints, values: Ints) -> None:
        each, known = np.arange(len(values)), self.values.all
        offers = [
            values[each - 1],
            values[group_starts(bare.head)],
            known[bare.near[0]],
            known[bare.other],
        ]
        fits = (np.array([*offers, values]) == values).all(2)
        fits[:_AS_NEAR, bare.head] = False
        choices = fits.argmax(0)
        writer.symbols(self._choices, self._contexts(bare), choices)
        fresh = choices == _FRESH
        self._fresh.write(writer, self._hints(bare, fresh, places), values[fresh].T.ravel())
        self._apply(bare, choices, values[fresh], len(places))

    def read(self, reader: EntropyReader, bare: Bare, places: Ints) -> Steps[None]:
        if len(bare.corner) * self.values.all.shape[1] > _MOST_IN_STEP:
            raise Malformed("a mesh record holds too much")
        choices = yield from reader.symbols(self._choices, self._contexts(bare))
        if (choices[bare.head] < _AS_NEAR).any():
            raise Malformed("a mesh repeats paint that it never gave")
        hints = self._hints(bare, choices == _FRESH, places)
        yield
        values = yield from self._fresh.read(reader, hints)
        yield
        self._apply(bare, choices, values.reshape(self.values.all.shape[1], -1).T, len(places))

    def _contexts(self, bare: Bare) -> Ints:
        seam = (self.values.all.take(bare.near[0], 0) != self.values.all.take(bare.other, 0)).any(1)
        contexts: Ints = 4 * bare.role + 2 * bare.head + seam
        return contexts

    def _hints(self, bare: Bare, fresh: Flags, places: Ints) -> Hints:
        """The guess carries the nearby face's paint on, linearly, to the corner's place."""
        near = bare.near[:, fresh]
        origin, a, b = places[self.owner.all[near]]
        a, b, to = a - origin, b - origin, places[bare.point[fresh]] - origin
        aa, ab, bb, at, bt = dot(a, a), dot(a, b), dot(b, b), dot(a, to), dot(b, to)
        whole = np.maximum((aa * bb - ab * ab) >> 12, 1)
        along_a = ((bb * at - ab * bt) // whole).clip(-8192, 8192)
        along_b = ((aa * bt - ab * at) // whole).clip(-8192, 8192)

        paints = self.values.all[near].transpose(0, 2, 1)
        to_a, to_b = paints[1] - paints[0], paints[2] - paints[0]
        guess = paints[0] + ((along_a * to_a + along_b * to_b + 2048) >> 12)
        spread = bit_length((np.abs(to_a) + np.abs(to_b)) >> 2)
        axis = np.arange(len(guess), dtype=np.int64)[:, None].repeat(near.shape[1], 1)
        context = (
            4 * np.minimum(axis, _OWN_ODDS) + 2 * (bare.role[fresh] >= _PARENT) + (spread == 0)
        )
        return Hints(
            axis.ravel(), guess.ravel(), spread.ravel(), paints.reshape(3, -1), context.ravel()
        )

    def _apply(self, bare: Bare, choices: Ints, fresh: Ints, points: int) -> None:
        each = np.arange(len(choices))
        wedge = np.where(choices == _AS_OTHER, bare.other, bare.near[0])
        values = self.values.all.take(wedge, 0)
        values[choices == _FRESH] = fresh
        new = (choices == _FRESH) | (choices >= _AS_NEAR) & (self.owner.all[wedge] != bare.point)
        wedge[new] = len(self.owner.all) + np.arange(new.sum())
        self.values.add(values[new])
        self.owner.add(bare.point[new])
        self._latest.add(np.zeros(points - len(self._latest.all), np.int64))
        np.maximum.at(self._latest.all, bare.point[new], wedge[new])

        links = np.where(
            choices == _AS_FIRST, group_starts(bare.head), each - (choices == _AS_BEFORE)
        )
        self.wedge.add(np.zeros((bare.corner >= len(self.wedge.all)).sum(), np.int64))
        self.wedge.all[bare.corner] = wedge[roots(links)]
