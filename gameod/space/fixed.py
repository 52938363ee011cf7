"""A number with a fraction, whose arithmetic is the same on every machine."""

import math
from typing import Any, TypeAlias

ONE = 1 << 16
"""A `Fixed` is a whole number of these parts of 1."""

Number: TypeAlias = "Fixed | int | float"


def nearest(numerator: int, denominator: int) -> int:
    """The quotient, with a half rounded away from zero, so that left and right behave alike."""
    size = (2 * abs(numerator) + abs(denominator)) // (2 * abs(denominator))
    return size if (numerator < 0) == (denominator < 0) else -size


def parts(number: Number) -> int:
    if isinstance(number, Fixed):
        return number.parts
    if isinstance(number, int):
        return number * ONE
    numerator, denominator = number.as_integer_ratio()
    return nearest(numerator * ONE, denominator)


class Fixed:
    """Use it as a float. It has steps of 1/65,536, and can be sent up to about 10^14.

    It mixes with ints, and with floats that are constants, such as the 0.98 in `speed * 0.98`.
    """

    __slots__ = ("parts",)
    parts: int

    def __init__(self, number: Number = 0) -> None:
        self.parts = parts(number)

    @staticmethod
    def of_parts(count: int) -> "Fixed":
        number = object.__new__(Fixed)
        number.parts = count
        return number

    def as_integer_ratio(self) -> tuple[int, int]:
        return self.parts, ONE

    def sqrt(self) -> "Fixed":
        return _of(root(self.parts * ONE))

    def __add__(self, other: Number) -> "Fixed":
        return _of(self.parts + parts(other))

    def __sub__(self, other: Number) -> "Fixed":
        return _of(self.parts - parts(other))

    def __rsub__(self, other: Number) -> "Fixed":
        return _of(parts(other) - self.parts)

    def __mul__(self, other: Number) -> "Fixed":
        if not isinstance(other, _NUMBERS):
            return NotImplemented
        numerator, denominator = other.as_integer_ratio()
        return _of(nearest(self.parts * numerator, denominator))

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Number) -> "Fixed":
        numerator, denominator = other.as_integer_ratio()
        return _of(nearest(self.parts * denominator, numerator))

    def __rtruediv__(self, other: Number) -> "Fixed":
        numerator, denominator = other.as_integer_ratio()
        return _of(nearest(numerator * ONE * ONE, denominator * self.parts))

    def __floordiv__(self, other: Number) -> int:
        return self.parts // parts(other)

    def __mod__(self, other: Number) -> "Fixed":
        return _of(self.parts % parts(other))

    def __pow__(self, power: int) -> "Fixed":
        if not isinstance(power, int) or power < 0:
            raise ValueError(f"a power must be a whole number from 0, not {power}; there is sqrt()")
        return _of(nearest(self.parts**power * ONE, ONE**power))

    def __neg__(self) -> "Fixed":
        return _of(-self.parts)

    def __abs__(self) -> "Fixed":
        return _of(abs(self.parts))

    def __eq__(self, other: object) -> bool:
        return self.parts == _exact(other) if isinstance(other, _NUMBERS) else NotImplemented

    def __lt__(self, other: Number) -> bool:
        return self.parts < _exact(other)

    def __le__(self, other: Number) -> bool:
        return self.parts <= _exact(other)

    def __gt__(self, other: Number) -> bool:
        return self.parts > _exact(other)

    def __ge__(self, other: Number) -> bool:
        return self.parts >= _exact(other)

    def __hash__(self) -> int:
        return hash(float(self) if self.parts % ONE else self.parts // ONE)

    def __bool__(self) -> bool:
        return bool(self.parts)

    def __float__(self) -> float:
        return self.parts / ONE

    def __int__(self) -> int:
        return self.parts // ONE if self.parts >= 0 else -(-self.parts // ONE)

    def __floor__(self) -> int:
        return self.parts // ONE

    def __ceil__(self) -> int:
        return -(-self.parts // ONE)

    def __round__(self, digits: int | None = None) -> Any:
        """An int or, with `digits`, a float for an outcome's details."""
        return nearest(self.parts, ONE) if digits is None else round(float(self), digits)

    def __format__(self, form: str) -> str:
        return format(round(self, 5), form)

    def __repr__(self) -> str:
        return f"Fixed({self})"

    def __str__(self) -> str:
        return f"{self:.5f}".rstrip("0").rstrip(".")


_NUMBERS = Fixed, int, float
_of = Fixed.of_parts


def _exact(number: Number) -> float:
    return number.parts if isinstance(number, Fixed) else number * ONE


def root(square: int) -> int:
    """The nearest whole square root."""
    return (math.isqrt(4 * square) + 1) // 2
