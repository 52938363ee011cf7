"""pygame's `Vector2`, in fixed point."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from attrs import field, frozen

from gameod.space.angles import FINE, angle_of, cos_sin
from gameod.space.fixed import ONE, Fixed, Number, nearest, parts, root

Pair: TypeAlias = "Vector2 | Sequence[Number]"


def as_fixed(number: Number) -> Fixed:
    return number if type(number) is Fixed else Fixed(number)


def _parts(pair: Pair) -> tuple[int, int]:
    x, y = pair
    return parts(x), parts(y)


def _of(x: int, y: int) -> "Vector2":
    return Vector2(Fixed.of_parts(x), Fixed.of_parts(y))


@frozen(repr=False)
class Vector2:
    """It never changes: where pygame's would, as in `scale_to_length`, it returns a new one.

    Angles are degrees. A vector of no length has no direction, and normalises to itself.
    """

    x: Fixed = field(default=Fixed(), converter=as_fixed)
    y: Fixed = field(default=Fixed(), converter=as_fixed)

    def __add__(self, other: Pair) -> "Vector2":
        x, y = _parts(other)
        return _of(self.x.parts + x, self.y.parts + y)

    def __sub__(self, other: Pair) -> "Vector2":
        x, y = _parts(other)
        return _of(self.x.parts - x, self.y.parts - y)

    def __rsub__(self, other: Pair) -> "Vector2":
        return -self + other

    def __mul__(self, factor: Number) -> "Vector2":
        return Vector2(self.x * factor, self.y * factor)

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, divisor: Number) -> "Vector2":
        return Vector2(self.x / divisor, self.y / divisor)

    def __neg__(self) -> "Vector2":
        return Vector2(-self.x, -self.y)

    def __bool__(self) -> bool:
        return bool(self.x or self.y)

    def __iter__(self) -> Iterator[Fixed]:
        return iter((self.x, self.y))

    def __repr__(self) -> str:
        return f"Vector2({self.x}, {self.y})"

    @property
    def xy(self) -> tuple[float, float]:
        """As floats, for drawing."""
        return float(self.x), float(self.y)

    def dot(self, other: Pair) -> Fixed:
        x, y = _parts(other)
        return Fixed.of_parts(nearest(self.x.parts * x + self.y.parts * y, ONE))

    def cross(self, other: Pair) -> Fixed:
        x, y = _parts(other)
        return Fixed.of_parts(nearest(self.x.parts * y - self.y.parts * x, ONE))

    def length(self) -> Fixed:
        return Fixed.of_parts(root(self.x.parts**2 + self.y.parts**2))

    def length_squared(self) -> Fixed:
        return self.dot(self)

    def distance_to(self, other: Pair) -> Fixed:
        return (self - other).length()

    def distance_squared_to(self, other: Pair) -> Fixed:
        return (self - other).length_squared()

    def normalize(self) -> "Vector2":
        return self.scale_to_length(1)

    def scale_to_length(self, length: Number) -> "Vector2":
        if not self:
            return self
        x, y, wanted = self.x.parts * FINE, self.y.parts * FINE, parts(length)
        present = root(x * x + y * y)
        return _of(nearest(x * wanted, present), nearest(y * wanted, present))

    def clamp_magnitude(self, most: Number) -> "Vector2":
        return self.scale_to_length(most) if self.length() > most else self

    def move_towards(self, target: Pair, distance: Number) -> "Vector2":
        return self + (target - self).clamp_magnitude(distance)

    def lerp(self, other: Pair, share: Number) -> "Vector2":
        return self + (other - self) * share

    def rotate(self, degrees: Number) -> "Vector2":
        (cos, sin), (x, y) = cos_sin(degrees), _parts(self)
        return _of(nearest(x * cos - y * sin, FINE), nearest(x * sin + y * cos, FINE))

    def reflect(self, normal: Pair) -> "Vector2":
        (x, y), (nx, ny) = _parts(self), _parts(normal)
        twice, square = 2 * (x * nx + y * ny), nx * nx + ny * ny
        if not square:
            return self
        return _of(x - nearest(twice * nx, square), y - nearest(twice * ny, square))

    def as_polar(self) -> tuple[Fixed, Fixed]:
        """The length, and the angle from the x axis."""
        return self.length(), angle_of(*_parts(self))

    def angle_to(self, other: Pair) -> Fixed:
        """The difference of their angles, from -360 to 360 as in pygame."""
        return angle_of(*_parts(other)) - angle_of(*_parts(self))
