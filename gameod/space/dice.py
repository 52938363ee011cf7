"""Chance that lives in the world, so that every mirror has the same luck."""

import bisect
import itertools
from collections.abc import MutableSequence, Sequence
from typing import Any, TypeVar

from attrs import define, field

from gameod.space.fixed import ONE, Fixed, Number, parts

T = TypeVar("T")
_WORD = 1 << 64


def _word(seed: int) -> int:
    return seed % _WORD


@define
class Dice:
    """Use `Dice(seed)` as `random.Random(seed)`, in `start` and `step`.

    It is SplitMix64, and its sequences will stay as they are. Clients are sent the world, so a
    player who cares to can foresee the throws.
    """

    state: int = field(default=0, converter=_word)

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        choices = range(start) if stop is None else range(start, stop, step)
        count = -((choices.start - choices.stop) // choices.step)
        if not 0 < count <= _WORD:
            raise ValueError(f"cannot choose from {choices}")
        while (throw := self._throw()) >= _WORD - _WORD % count:
            pass
        return choices[throw % count]

    def randint(self, low: int, high: int) -> int:
        return self.randrange(low, high + 1)

    def random(self) -> Fixed:
        """From 0 up to, but never, 1."""
        return Fixed.of_parts(self.randrange(ONE))

    def uniform(self, a: Number, b: Number) -> Fixed:
        return Fixed.of_parts(self.randint(*sorted((parts(a), parts(b)))))

    def choice(self, items: Sequence[T]) -> T:
        if not items:
            raise IndexError("cannot choose from an empty sequence")
        return items[self.randrange(len(items))]

    def choices(
        self, items: Sequence[T], weights: Sequence[Number] | None = None, *, k: int = 1
    ) -> list[T]:
        if weights is None:
            return [self.choice(items) for _ in range(k)]
        if len(weights) != len(items):
            raise ValueError("there must be as many weights as items")
        ends = list(itertools.accumulate(map(parts, weights)))
        return [items[bisect.bisect(ends, self.randrange(ends[-1]))] for _ in range(k)]

    def shuffle(self, items: MutableSequence[Any]) -> None:
        for last in reversed(range(1, len(items))):
            other = self.randrange(last + 1)
            items[last], items[other] = items[other], items[last]

    def sample(self, items: Sequence[T], k: int) -> list[T]:
        if not 0 <= k <= len(items):
            raise ValueError(f"cannot take {k} of {len(items)}")
        left = list(items[:])  # the slice refuses a set, whose order differs between mirrors
        return [left.pop(self.randrange(len(left))) for _ in range(k)]

    def _throw(self) -> int:
        self.state = mixed = (self.state + 0x9E3779B97F4A7C15) % _WORD
        mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9 % _WORD
        mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB % _WORD
        return mixed ^ mixed >> 31
