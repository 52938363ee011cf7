"""pygame's `Rect`, in fixed point."""

from collections.abc import Iterable

from attrs import field, frozen

from gameod.space.fixed import Fixed, Number
from gameod.space.vector import Pair, Vector2, as_fixed


@frozen(repr=False)
class Rect:
    """It keeps fractions and never changes. The right and bottom edges are outside it."""

    left: Fixed = field(converter=as_fixed)
    top: Fixed = field(converter=as_fixed)
    width: Fixed = field(converter=as_fixed)
    height: Fixed = field(converter=as_fixed)

    @classmethod
    def around(cls, center: Pair, width: Number, height: Number) -> "Rect":
        """In place of assigning to `center`."""
        corner = center - Vector2(width, height) / 2
        return cls(corner.x, corner.y, width, height)

    def __repr__(self) -> str:
        return f"Rect({self.left}, {self.top}, {self.width}, {self.height})"

    @property
    def xywh(self) -> tuple[float, float, float, float]:
        """As floats, for drawing."""
        return *self.topleft.xy, *self.size.xy

    @property
    def right(self) -> Fixed:
        return self.left + self.width

    @property
    def bottom(self) -> Fixed:
        return self.top + self.height

    @property
    def centerx(self) -> Fixed:
        return self.left + self.width / 2

    @property
    def centery(self) -> Fixed:
        return self.top + self.height / 2

    @property
    def center(self) -> Vector2:
        return Vector2(self.centerx, self.centery)

    @property
    def topleft(self) -> Vector2:
        return Vector2(self.left, self.top)

    @property
    def size(self) -> Vector2:
        return Vector2(self.width, self.height)

    def move(self, x: Number, y: Number) -> "Rect":
        return Rect(self.left + x, self.top + y, self.width, self.height)

    def inflate(self, x: Number, y: Number) -> "Rect":
        return Rect.around(self.center, self.width + x, self.height + y)

    def nearest(self, point: Pair) -> Vector2:
        """The point, moved within the edges. A circle touches if this is within its radius."""
        x, y = map(as_fixed, point)
        return Vector2(max(self.left, min(x, self.right)), max(self.top, min(y, self.bottom)))

    def clamp(self, outer: "Rect") -> "Rect":
        """Moved inside `outer`, or centred on it where it is too large."""
        left = _within(self.left, self.width, outer.left, outer.width)
        top = _within(self.top, self.height, outer.top, outer.height)
        return Rect(left, top, self.width, self.height)

    def clip(self, other: "Rect") -> "Rect":
        """The overlap, which has no size if there is none."""
        if not self.colliderect(other):
            return Rect(self.left, self.top, 0, 0)
        left, top = max(self.left, other.left), max(self.top, other.top)
        right, bottom = min(self.right, other.right), min(self.bottom, other.bottom)
        return Rect(left, top, right - left, bottom - top)

    def union(self, other: "Rect") -> "Rect":
        left, top = min(self.left, other.left), min(self.top, other.top)
        right, bottom = max(self.right, other.right), max(self.bottom, other.bottom)
        return Rect(left, top, right - left, bottom - top)

    def contains(self, other: "Rect") -> bool:
        return self.union(other) == self

    def collidepoint(self, point: Pair) -> bool:
        x, y = point
        return self.left <= x < self.right and self.top <= y < self.bottom

    def colliderect(self, other: "Rect") -> bool:
        across = max(self.left, other.left) < min(self.right, other.right)
        return across and max(self.top, other.top) < min(self.bottom, other.bottom)

    def collidelist(self, others: Iterable["Rect"]) -> int:
        """The index of the first that it overlaps, or -1."""
        return next((index for index, other in enumerate(others) if self.colliderect(other)), -1)


def _within(start: Fixed, size: Fixed, outer_start: Fixed, outer_size: Fixed) -> Fixed:
    room = outer_size - size
    return outer_start + room / 2 if room < 0 else max(outer_start, min(start, outer_start + room))
