"""pygame's `Vector2`, `clamp` and `lerp`."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

EPSILON = 1e-6
"""Vectors that differ by less than this are equal."""
_QUARTER_TURNS = (1, 0), (0, 1), (-1, 0), (0, -1)

Pair = Any
"""A vector, or any sequence of two numbers."""


def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


def lerp(a: float, b: float, weight: float) -> float:
    _check_share(weight)
    return a * (1 - weight) + b * weight


def _check_share(share: float) -> None:
    if not 0 <= share <= 1:
        raise ValueError("Argument 2 must be in range [0, 1]")


def _pair(value: Any) -> tuple[float, float] | None:
    if isinstance(value, Vector2):
        return value.x, value.y
    if hasattr(value, "__len__") and len(value) == 2:
        return value[0], value[1]
    return None


def _in_place(method: Callable[..., "Vector2"]) -> Callable[..., None]:
    def change(vector: "Vector2", *args: Any) -> None:
        vector.x, vector.y = method(vector, *args)

    return change


def _augmented(method: Callable[..., Any]) -> Callable[..., Any]:
    """As in pygame, `a += b` changes `a` for all who hold it."""

    def change(vector: "Vector2", other: Any) -> Any:
        result = method(vector, other)
        if not isinstance(result, Vector2):
            return result
        vector.x, vector.y = result.x, result.y
        return vector

    return change


class Vector2:
    __slots__ = ("x", "y")
    x: float
    y: float

    def __init__(self, x: Any = 0.0, y: Any = None) -> None:
        if y is None:
            x, y = _pair(x) or (x, x)
        self.x = float(x)
        self.y = float(y)

    def update(self, x: Any = 0.0, y: Any = None) -> None:
        Vector2.__init__(self, x, y)

    def _like(self, x: float, y: float) -> Self:
        made = object.__new__(type(self))
        made.x = x
        made.y = y
        return made

    def copy(self) -> Self:
        return self._like(self.x, self.y)

    __copy__ = __pos__ = copy

    @property
    def xy(self) -> Self:
        return self.copy()

    @xy.setter
    def xy(self, value: Pair) -> None:
        self.update(value)

    @property
    def yx(self) -> Self:
        return self._like(self.y, self.x)

    # As a sequence

    def __len__(self) -> int:
        return 2

    def __iter__(self) -> Iterator[float]:
        return iter((self.x, self.y))

    def __getitem__(self, index: Any) -> Any:
        return [self.x, self.y][index]

    def __setitem__(self, index: Any, value: Any) -> None:
        both = [self.x, self.y]
        both[index] = value
        self.update(*both)

    def __eq__(self, other: object) -> bool:
        pair = None if isinstance(other, str) else _pair(other)
        if pair is None:
            return False
        return abs(self.x - pair[0]) < EPSILON and abs(self.y - pair[1]) < EPSILON

    def __bool__(self) -> bool:
        return bool(self.x or self.y)

    def __repr__(self) -> str:
        return f"<Vector2({self.x:g}, {self.y:g})>"

    def __str__(self) -> str:
        return f"[{self.x:g}, {self.y:g}]"

    # Arithmetic

    def __add__(self, other: Pair) -> Self:
        if (pair := _pair(other)) is None:
            return NotImplemented
        return self._like(self.x + pair[0], self.y + pair[1])

    def __sub__(self, other: Pair) -> Self:
        if (pair := _pair(other)) is None:
            return NotImplemented
        return self._like(self.x - pair[0], self.y - pair[1])

    def __rsub__(self, other: Pair) -> Self:
        return (-self).__add__(other)

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, _Elementwise):
            return NotImplemented
        if _pair(other):
            return self.dot(other)
        return self._like(self.x * other, self.y * other)

    def __truediv__(self, number: float) -> Self:
        return self._like(self.x / number, self.y / number)

    def __floordiv__(self, number: float) -> Self:
        return self._like(float(math.floor(self.x / number)), float(math.floor(self.y / number)))

    def __neg__(self) -> Self:
        return self._like(-self.x, -self.y)

    def __round__(self, digits: int = 0) -> Self:
        return self._like(round(self.x, digits), round(self.y, digits))

    __radd__ = __add__
    __rmul__ = __mul__
    __iadd__ = _augmented(__add__)
    __isub__ = _augmented(__sub__)
    __imul__ = _augmented(__mul__)
    __itruediv__ = _augmented(__truediv__)
    __ifloordiv__ = _augmented(__floordiv__)

    def elementwise(self) -> "_Elementwise":
        return _Elementwise(self)

    def dot(self, other: Pair) -> float:
        return float(self.x * other[0] + self.y * other[1])

    def cross(self, other: Pair) -> float:
        return float(self.x * other[1] - self.y * other[0])

    # Lengths

    def length_squared(self) -> float:
        return float(self.x * self.x + self.y * self.y)

    def length(self) -> float:
        return math.sqrt(self.length_squared())

    magnitude = length
    magnitude_squared = length_squared

    def distance_to(self, other: Pair) -> float:
        return math.sqrt(self.distance_squared_to(other))

    def distance_squared_to(self, other: Pair) -> float:
        return self.__sub__(other).length_squared()

    def is_normalized(self) -> bool:
        return abs(self.length_squared() - 1) < EPSILON

    def normalize(self) -> Self:
        if not (length := self.length()):
            raise ValueError("Can't normalize Vector of length Zero")
        return self / length

    def scale_to_length(self, length: float) -> None:
        if (before := self.length()) < EPSILON:
            raise ValueError("Cannot scale a vector with zero length")
        self.update(self * (length / before))

    def clamp_magnitude(self, *limits: float) -> Self:
        least, most = limits if len(limits) == 2 else (0, *limits)
        if not 0 <= least <= most:
            raise ValueError("the lengths must not be negative, nor the least above the most")
        if not (length := self.length()):
            raise ValueError("Cannot clamp a vector with zero length")
        share = clamp(length, least, most) / length
        return self._like(self.x * share, self.y * share)

    def move_towards(self, target: Pair, most: float) -> Self:
        way = Vector2(target).__sub__(self)
        length = way.length()
        if length <= most or not length:
            return self._like(float(target[0]), float(target[1]))
        return self._like(self.x + way.x / length * most, self.y + way.y / length * most)

    def lerp(self, other: Pair, share: float) -> Self:
        return self._like(lerp(self.x, other[0], share), lerp(self.y, other[1], share))

    def reflect(self, normal: Pair) -> Self:
        if Vector2(normal).length_squared() < EPSILON:
            raise ValueError("Normal must not be of length zero.")
        unit = Vector2(normal).normalize()
        twice = 2 * self.dot(unit)
        return self._like(self.x - unit.x * twice, self.y - unit.y * twice)

    def project(self, other: Pair) -> Self:
        onto = Vector2(other)
        if onto.length_squared() < EPSILON:
            raise ValueError("Cannot project onto a vector with zero length")
        return self._like(*onto * (self.dot(onto) / onto.length_squared()))

    # Angles

    def rotate(self, degrees: float) -> Self:
        return self.rotate_rad(math.radians(degrees))

    def rotate_rad(self, angle: float) -> Self:
        angle %= math.tau
        quarters, rest = divmod(angle + EPSILON, math.pi / 2)
        cos: float
        sin: float
        if rest < 2 * EPSILON:
            cos, sin = _QUARTER_TURNS[int(quarters) % 4]
        else:
            cos, sin = math.cos(angle), math.sin(angle)
        return self._like(cos * self.x - sin * self.y, sin * self.x + cos * self.y)

    def angle_to(self, other: Pair) -> float:
        return math.degrees(math.atan2(other[1], other[0]) - math.atan2(self.y, self.x))

    def as_polar(self) -> tuple[float, float]:
        return self.length(), math.degrees(math.atan2(self.y, self.x))

    def from_polar(self, polar: Sequence[float]) -> None:
        length, angle = polar[0], math.radians(polar[1])
        self.update(length * math.cos(angle), length * math.sin(angle))

    normalize_ip = _in_place(normalize)
    clamp_magnitude_ip = _in_place(clamp_magnitude)
    move_towards_ip = _in_place(move_towards)
    reflect_ip = _in_place(reflect)
    rotate_ip = _in_place(rotate)
    rotate_rad_ip = _in_place(rotate_rad)


def _each(operation: Callable[[float, float], float]) -> Callable[..., Vector2]:
    def apply(left: "_Elementwise", right: Any) -> Vector2:
        other = right.vector if isinstance(right, _Elementwise) else Vector2(right)
        return Vector2(operation(left.vector.x, other.x), operation(left.vector.y, other.y))

    return apply


class _Elementwise:
    """A vector whose arithmetic works on x and y apart."""

    def __init__(self, vector: Vector2) -> None:
        self.vector = vector

    __add__ = __radd__ = _each(operator.add)
    __mul__ = __rmul__ = _each(operator.mul)
    __sub__ = _each(operator.sub)
    __truediv__ = _each(operator.truediv)
    __floordiv__ = _each(operator.floordiv)
    __mod__ = _each(operator.mod)
    __pow__ = _each(operator.pow)

    def __abs__(self) -> Vector2:
        return Vector2(abs(self.vector.x), abs(self.vector.y))
