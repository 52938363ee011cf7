"""Chance that lives in the world, so that every mirror has the same luck."""

import bisect
import hashlib
import itertools
from collections.abc import MutableSequence, Sequence
from typing import Any, TypeVar

from attrs import define, field

from gameod.space.fixed import ONE, Fixed, Number, parts

T = TypeVar("T")
_WORD = 1 << 64
_KEY_BYTES = 16
_FLOAT_STEPS = 1 << 53
"""As many as a float can tell apart just below 1."""


@define(init=False)
class Dice:
    """Use `Dice(seed)` as `random.Random(seed)`, in `start` and `step`.

    Its throws are secret: players and spectators get an unrelated stand-in. With `public=True`
    they get it whole, and can predict it. One seed gives unrelated throws in the two kinds.
    """

    _key: bytes = field(alias="seed", repr=False)
    public: bool
    _throws: int

    def __init__(self, seed: int | bytes = 0, *, public: bool = False, throws: int = 0) -> None:
        """A copy is made from the key of another, as bytes, and its count of `throws`."""
        if not isinstance(seed, bytes):
            # Hashed, since a public key must not give away the seed, which other dice share.
            purpose = b"public dice" if public else b"secret dice"
            number = (seed % _WORD).to_bytes(8)
            seed = hashlib.blake2b(number, digest_size=_KEY_BYTES, person=purpose).digest()
        self._key = seed
        self.public = public
        self._throws = throws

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

    def random_float(self) -> float:
        """As `random`, for a float field."""
        return self.randrange(_FLOAT_STEPS) / _FLOAT_STEPS

    def uniform_float(self, a: float, b: float) -> float:
        """As `uniform`, for a float field."""
        return a + (b - a) * self.random_float()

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
        """Keyed BLAKE2b of a counter, so that no throw tells anything of another."""
        count = (self._throws % _WORD).to_bytes(8)
        self._throws += 1
        return int.from_bytes(hashlib.blake2b(count, key=self._key, digest_size=8).digest())
