"""Codes coordinates, of position or of paint, each in the cheapest of four ways.

Scans are smooth, so a coordinate lies near its guess. What people model is square and symmetric, so
a coordinate is usually one that has come before.

    symbols  0 -  3   the guess, or one of three neighbours' coordinates
             4 - 17   the same as the entry so many places back in this array
            18 - 31   a known coordinate, so many places from the guess in their sorted list
            32 - 54   so far from the guess

In the last three, the symbol gives the number's bit length, and its tail follows in plain bits.
"""

import numpy as np
from attrs import frozen

from gameod.content.codecs.mesh.arrays import Ints, bit_length, leads, roots, unzigzag, zigzag
from gameod.content.codecs.mesh.entropy import EntropyReader, EntropyWriter, Odds
from gameod.content.codecs.mesh.steps import Steps
from gameod.net.message import Malformed

BITS = 21
"""Every coordinate fits in so many."""
MAX_KNOWN = 2048
_REPEAT, _KNOWN, _OFFSET = 4, 18, 32
_SHORT, _LONG = 14, 23
_LEVEL = 14
"""Which of the offsets' symbols stands for a bit length equal to the expected one."""
_PRIOR = (
    [12] * 4 + [4] * 6 + [1] * 8 + [4] * 7 + [1] * 7 + [1] * 10 + [3, 5, 8, 10, 10, 8, 4] + [1] * 6
)


@frozen(eq=False)
class Hints:
    """What both ends know of each coordinate beforehand."""

    axis: Ints
    guess: Ints
    spread: Ints
    """The bit length that its offset from the guess is expected to have."""
    neighbours: Ints
    """(3, coordinates)"""
    context: Ints


class Coordinates:
    def __init__(self, contexts: int, tops: Ints) -> None:
        """Each axis runs from 0 to its top."""
        self._odds = Odds(contexts, _PRIOR)
        self._tops = tops
        self._known = np.zeros(1, np.int64)

    def write(self, writer: EntropyWriter, hints: Hints, values: Ints) -> None:
        if not len(values):
            return
        guess, each = self._guess(hints), np.arange(len(values))
        keys = hints.axis << BITS | values
        order = keys.argsort(kind="stable")
        again = np.flatnonzero(~leads(keys[order]))
        rank = np.minimum(self._known.searchsorted(keys), len(self._known) - 1)

        numbers = np.zeros((7, len(values)), np.int64)
        numbers[4] = 1 << _SHORT
        numbers[4, order[again]] = order[again] - order[again - 1] - 1
        numbers[5] = zigzag(rank - self._known.searchsorted(hints.axis << BITS | guess))
        numbers[6] = zigzag(values - guess)
        lengths = bit_length(numbers)
        symbols = lengths + np.array([0, 1, 2, 3, _REPEAT, _KNOWN, 0])[:, None]
        symbols[6] = _OFFSET + (lengths[6] - hints.spread + _LEVEL) % _LONG

        prices = self._odds.prices()[hints.context, symbols] + np.maximum(lengths - 1, 0)
        prices[0, values != guess] = np.inf
        prices[1:4][hints.neighbours != values] = np.inf
        prices[4:6][lengths[4:6] >= _SHORT] = np.inf
        prices[5, self._known[rank] != keys] = np.inf
        way = prices.argmin(0)
        writer.symbols(self._odds, hints.context, symbols[way, each])
        writer.tails(lengths[way, each], numbers[way, each])
        self._learn(keys)

    def read(self, reader: EntropyReader, hints: Hints) -> Steps[Ints]:
        if not len(hints.guess):
            return hints.guess
        symbols = yield from reader.symbols(self._odds, hints.context)
        guess, each = self._guess(hints), np.arange(len(symbols))
        offset = symbols >= _OFFSET
        known = ~offset & (symbols >= _KNOWN)
        repeat = (symbols >= _REPEAT) & (symbols < _KNOWN)
        numbers = reader.tails(
            offset * ((symbols - _OFFSET - _LEVEL + hints.spread) % _LONG)
            + known * (symbols - _KNOWN)
            + repeat * (symbols - _REPEAT)
        )
        signed = unzigzag(numbers)
        rank = known * (self._known.searchsorted(hints.axis << BITS | guess) + signed)
        source = each - repeat * (numbers + 1)
        if ((rank < 0) | (rank >= len(self._known)) | (source < 0)).any():
            raise Malformed("a mesh repeats a coordinate that it never gave")
        yield
        copied = np.concatenate([guess[None], hints.neighbours])[symbols & 3, each]
        values = np.where(offset, guess + signed, copied)
        values = np.where(known, self._known[rank] & ((1 << BITS) - 1), values)[roots(source)]
        if ((values < 0) | (values > self._tops[hints.axis])).any():
            raise Malformed("a mesh reaches outside its bounds")
        self._learn(hints.axis << BITS | values)
        return values

    def _guess(self, hints: Hints) -> Ints:
        guess: Ints = np.minimum(np.maximum(hints.guess, 0), self._tops[hints.axis])
        return guess

    def _learn(self, keys: Ints) -> None:
        if len(self._known) < MAX_KNOWN:
            merged = np.sort(np.concatenate([self._known, keys]))
            self._known = merged[leads(merged)]
