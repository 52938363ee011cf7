"""pygame's `Rect`: whole pixels, with the same rounding."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Self

Box = tuple[int, int, int, int]


def box_of(*args: Any) -> Box:
    """Anything that pygame takes for a rectangle. Raises TypeError."""
    value = args[0] if len(args) == 1 else args
    if isinstance(value, Rect):
        return value._x, value._y, value._w, value._h
    try:
        if hasattr(value, "rect"):
            return box_of(value.rect() if callable(value.rect) else value.rect)
        if len(value) == 2:
            (x, y), (width, height) = value
        else:
            x, y, width, height = value
        return int(x), int(y), int(width), int(height)
    except (TypeError, ValueError):
        raise TypeError("Argument must be rect style object") from None


def intersection(a: Box, b: Box) -> Box:
    """Of two boxes with no negative side. Where they do not meet, it is empty and at `a`."""
    left = max(a[0], b[0])
    top = max(a[1], b[1])
    right = min(a[0] + a[2], b[0] + b[2])
    bottom = min(a[1] + a[3], b[1] + b[3])
    if right <= left or bottom <= top:
        return a[0], a[1], 0, 0
    return left, top, right - left, bottom - top


def _pair(args: Sequence[Any]) -> tuple[int, int]:
    x, y = args[0] if len(args) == 1 else args
    return int(x), int(y)


def _rounded(number: float) -> int:
    """Halves go away from zero, as in C."""
    if isinstance(number, int):
        return number
    return int(math.copysign(math.floor(abs(number) + 0.5), number))


def _half(number: int) -> int:
    """Towards zero, as in C."""
    return number // 2 if number >= 0 else -(-number // 2)


def _side(slot: str) -> Any:
    def write(rect: "Rect", value: float) -> None:
        setattr(rect, slot, _rounded(value))

    return property(lambda rect: getattr(rect, slot), write)


def _line(slot: str, offset: Callable[["Rect"], int]) -> Any:
    """A coordinate that lies `offset` beyond the left or the top. Setting it moves the whole."""

    def write(rect: "Rect", value: float) -> None:
        setattr(rect, slot, _rounded(value) - offset(rect))

    return property(lambda rect: getattr(rect, slot) + offset(rect), write)


def _point(across: str, down: str) -> Any:
    def write(rect: "Rect", value: Sequence[float]) -> None:
        x, y = value
        setattr(rect, across, x)
        setattr(rect, down, y)

    return property(lambda rect: (getattr(rect, across), getattr(rect, down)), write)


def _in_place(method: Callable[..., "Rect"]) -> Callable[..., None]:
    def change(rect: "Rect", *args: Any, **keywords: Any) -> None:
        rect.update(method(rect, *args, **keywords))

    return change


class Rect:
    __slots__ = ("__weakref__", "_h", "_w", "_x", "_y")

    def __init__(self, *args: Any) -> None:
        self._x, self._y, self._w, self._h = box_of(*args)

    x = left = _side("_x")
    y = top = _side("_y")
    w = width = _side("_w")
    h = height = _side("_h")
    right = _line("_x", lambda rect: rect._w)
    bottom = _line("_y", lambda rect: rect._h)
    centerx = _line("_x", lambda rect: rect._w // 2)
    centery = _line("_y", lambda rect: rect._h // 2)
    size = _point("w", "h")
    topleft = _point("left", "top")
    midtop = _point("centerx", "top")
    topright = _point("right", "top")
    midleft = _point("left", "centery")
    center = _point("centerx", "centery")
    midright = _point("right", "centery")
    bottomleft = _point("left", "bottom")
    midbottom = _point("centerx", "bottom")
    bottomright = _point("right", "bottom")

    @classmethod
    def _of(cls, x: int, y: int, width: int, height: int) -> Self:
        rect = cls.__new__(cls)
        rect._x, rect._y, rect._w, rect._h = x, y, width, height
        return rect

    # As a sequence

    def __len__(self) -> int:
        return 4

    def __iter__(self) -> Iterator[int]:
        return iter(box_of(self))

    def __getitem__(self, index: Any) -> Any:
        return list(self)[index]

    def __setitem__(self, index: Any, value: Any) -> None:
        sides = list(self)
        sides[index] = value
        self.update(sides)

    def __eq__(self, other: object) -> bool:
        try:
            return box_of(self) == box_of(other)
        except TypeError:
            return False

    def __bool__(self) -> bool:
        return bool(self._w and self._h)

    def __contains__(self, item: Any) -> bool:
        return item in box_of(self) if isinstance(item, int) else self.contains(item)

    def __repr__(self) -> str:
        return f"<rect{box_of(self)}>"

    # Making others

    def copy(self) -> Self:
        return self._of(*self)

    __copy__ = copy

    def update(self, *args: Any) -> None:
        self._x, self._y, self._w, self._h = box_of(*args)

    def move(self, *offset: Any) -> Self:
        x, y = _pair(offset)
        return self._of(self._x + x, self._y + y, self._w, self._h)

    def inflate(self, *growth: Any) -> Self:
        x, y = _pair(growth)
        return self._of(self._x - _half(x), self._y - _half(y), self._w + x, self._h + y)

    def scale_by(self, x: float, y: float | None = None) -> Self:
        width = self._w * abs(x)
        height = self._h * abs(x if y is None else y)
        left = self._x + _half(self._w) - width / 2
        top = self._y + _half(self._h) - height / 2
        return self._of(int(left), int(top), int(width), int(height))

    def clamp(self, *other: Any) -> Self:
        x, y, width, height = box_of(*other)
        left = _clamped(self._x, self._w, x, width)
        top = _clamped(self._y, self._h, y, height)
        return self._of(left, top, self._w, self._h)

    def clip(self, *other: Any) -> Self:
        x, y, width, height = box_of(*other)
        if not (_overlap(self._x, self._w, x, width) and _overlap(self._y, self._h, y, height)):
            return self._of(self._x, self._y, 0, 0)
        left, top = max(self._x, x), max(self._y, y)
        right, bottom = min(self.right, x + width), min(self.bottom, y + height)
        return self._of(left, top, right - left, bottom - top)

    def union(self, *other: Any) -> Self:
        return self.unionall([box_of(*other)])

    def unionall(self, others: Sequence[Any]) -> Self:
        boxes = [box_of(self), *map(box_of, others)]
        left = min(box[0] for box in boxes)
        top = min(box[1] for box in boxes)
        right = max(box[0] + box[2] for box in boxes)
        bottom = max(box[1] + box[3] for box in boxes)
        return self._of(left, top, right - left, bottom - top)

    def fit(self, *other: Any) -> Self:
        x, y, width, height = box_of(*other)
        ratio = max(self._w / width, self._h / height) if width and height else math.inf
        fitted_width = int(self._w / ratio + 1e-6) if ratio else 0
        fitted_height = int(self._h / ratio + 1e-6) if ratio else 0
        left = x + _half(width - fitted_width)
        top = y + _half(height - fitted_height)
        return self._of(left, top, fitted_width, fitted_height)

    def normalize(self) -> None:
        self.update(_normal(box_of(self)))

    move_ip = _in_place(move)
    inflate_ip = _in_place(inflate)
    scale_by_ip = _in_place(scale_by)
    clamp_ip = _in_place(clamp)
    union_ip = _in_place(union)
    unionall_ip = _in_place(unionall)

    # Tests

    def contains(self, *other: Any) -> bool:
        x, y, width, height = box_of(*other)
        right, bottom = self._x + self._w, self._y + self._h
        begins_inside = self._x <= x < right and self._y <= y < bottom
        return begins_inside and x + width <= right and y + height <= bottom

    def collidepoint(self, *point: Any) -> bool:
        x, y = _pair(point)
        return self._x <= x < self._x + self._w and self._y <= y < self._y + self._h

    def colliderect(self, *other: Any) -> bool:
        return intersection(_normal(box_of(self)), _normal(box_of(*other)))[2] > 0

    def collidelist(self, others: Sequence[Any]) -> int:
        return next(iter(self.collidelistall(others)), -1)

    def collidelistall(self, others: Sequence[Any]) -> list[int]:
        return [index for index, other in enumerate(others) if self.colliderect(other)]

    def collideobjects(self, objects: Sequence[Any], *, key: Any = None) -> Any:
        return next(iter(self.collideobjectsall(objects, key=key)), None)

    def collideobjectsall(self, objects: Sequence[Any], *, key: Any = None) -> list[Any]:
        return [each for each in objects if self.colliderect(key(each) if key else each)]

    def collidedict(self, others: Mapping[Any, Any], values: bool = False) -> Any:
        return next(iter(self.collidedictall(others, values)), None)

    def collidedictall(self, others: Mapping[Any, Any], values: bool = False) -> list[Any]:
        return [item for item in others.items() if self.colliderect(item[bool(values)])]

    def clipline(self, *line: Any) -> tuple[tuple[int, int], ...]:
        """The ends of the part of a line that is inside, or () if none is."""
        x, y, end_x, end_y = box_of(*line)
        left, top, width, height = _normal(box_of(self))
        enters, leaves = 0.0, 1.0
        for start, step, low, size in (x, end_x - x, left, width), (y, end_y - y, top, height):
            if not size or (not step and not low <= start < low + size):
                return ()
            if step:
                near, far = sorted(((low - start) / step, (low + size - 1 - start) / step))
                enters, leaves = max(enters, near), min(leaves, far)
        if enters > leaves:
            return ()
        return tuple(
            (round(x + (end_x - x) * share), round(y + (end_y - y) * share))
            for share in (enters, leaves)
        )


def _normal(box: Box) -> Box:
    x, y, width, height = box
    return min(x, x + width), min(y, y + height), abs(width), abs(height)


def _overlap(start: int, size: int, other: int, other_size: int) -> bool:
    return other <= start < other + other_size or start <= other < start + size


def _clamped(start: int, size: int, low: int, room: int) -> int:
    if size >= room:
        return low + _half(room) - _half(size)
    return max(low, min(start, low + room - size))
