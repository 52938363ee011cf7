"""pygame's `Surface`, in 32 bits."""

from collections.abc import Iterable
from typing import Any, Self

from ._batch import MOST_COMMANDS, WINDOW, Pixels, batch, error
from .color import Color, channels_of, packed
from .constants import BLEND_ALPHA_SDL2, SRCALPHA, SRCCOLORKEY
from .rect import Box, Rect, box_of, intersection

MOST_PIXELS = 2**28
"""Browsers refuse a larger canvas."""


class Surface:
    def __init__(self, size: Any, flags: int = 0, depth: Any = 0, masks: Any = None) -> None:
        width, height = map(int, size)
        if min(width, height) < 0 or width * height > MOST_PIXELS:
            raise error("Invalid resolution for Surface")
        transparent = bool(flags & SRCALPHA) or (isinstance(depth, Surface) and depth._transparent)
        self._begin(Pixels(width, height), (0, 0, width, height), transparent)
        if not transparent:
            self.fill((0, 0, 0))

    def _begin(self, pixels: Pixels, box: Box, transparent: bool) -> None:
        self._pixels = pixels
        self._box = box
        """Its part of the pixels, which is all of them unless it is a subsurface."""
        self._transparent = transparent
        self._parent: Surface | None = None
        self._colorkey: int | None = None
        self._alpha: int | None = 255
        self.set_clip(None)

    @classmethod
    def _blank(cls, width: int, height: int, transparent: bool, number: int | None = None) -> Self:
        """The caller must cover all of one that is not `transparent`."""
        surface = cls.__new__(cls)
        surface._begin(Pixels(width, height, number), (0, 0, width, height), transparent)
        return surface

    @classmethod
    def _window(cls, width: int, height: int) -> Self:
        return cls._blank(width, height, True, WINDOW)

    def _draw(self, *command: Any) -> None:
        if len(batch.commands) > MOST_COMMANDS:
            batch.flush()
        if batch.target is not self._target:
            batch.target = self._target
            batch.commands.append(self._target)
        batch.commands.append(command)

    def _source(self, keyed: bool = True) -> tuple[Any, ...]:
        """What a command needs in order to read it."""
        colorkey = self._colorkey if keyed else None
        return self._pixels.number, *self._box, self._transparent, colorkey

    def _changed(self, x: int, y: int, width: int, height: int) -> Rect:
        return Rect._of(*intersection((x, y, width, height), self._clip))

    def _read(self, x: int, y: int, width: int, height: int) -> bytes:
        """As RGBA. It waits for the browser, so it is slow."""
        if not (width and height):
            return b""
        left, top = self._box[:2]
        read = batch.flush().readPixels(self._pixels.number, left + x, top + y, width, height)
        return bytes(read.to_bytes())

    def _styled_as(self, other: "Surface") -> Self:
        self._colorkey, self._alpha = other._colorkey, other._alpha
        return self

    # Size

    def get_width(self) -> int:
        return self._box[2]

    def get_height(self) -> int:
        return self._box[3]

    def get_size(self) -> tuple[int, int]:
        return self._box[2:]

    def get_rect(self, **attributes: Any) -> Rect:
        rect = Rect._of(0, 0, *self._box[2:])
        for name, value in attributes.items():
            setattr(rect, name, value)
        return rect

    def __repr__(self) -> str:
        return f"<Surface({self.get_width()}x{self.get_height()}x32)>"

    # Drawing

    def fill(self, color: Any, rect: Any = None, special_flags: int = 0) -> Rect:
        area = self._changed(*(self._clip if rect is None else box_of(rect)))
        if area:
            self._draw("fill", packed(color), *area, special_flags)
        return area

    def blit(
        self, source: "Surface", dest: Any = (0, 0), area: Any = None, special_flags: int = 0
    ) -> Rect:
        x, y = int(dest[0]), int(dest[1])
        left, top, width, height = 0, 0, source._box[2], source._box[3]
        if area is not None:
            wanted = box_of(area)
            left, top, width, height = intersection(wanted, (0, 0, width, height))
            x, y = x + left - wanted[0], y + top - wanted[1]
        changed = self._changed(x, y, width, height)
        if changed:
            blend = 0 if special_flags == BLEND_ALPHA_SDL2 else special_flags
            alpha = 255 if source._alpha is None else source._alpha
            left, top = left + changed._x - x, top + changed._y - y
            self._draw("blit", source._source(), left, top, *changed, alpha, blend)
        return changed

    def blits(self, blit_sequence: Iterable[Any], doreturn: bool = True) -> list[Rect] | None:
        changed = [self.blit(*arguments) for arguments in blit_sequence]
        return changed if doreturn else None

    def scroll(self, dx: int = 0, dy: int = 0) -> None:
        x, y, width, height = self._clip
        part = self.subsurface(self._clip).copy()
        self._draw("replace", part._source(keyed=False), x + dx, y + dy, width, height)

    def set_at(self, position: Any, color: Any) -> None:
        self.fill(color, (position[0], position[1], 1, 1))

    def get_at(self, position: Any) -> Color:
        if not self.get_rect().collidepoint(position):
            raise IndexError("pixel index out of range")
        return Color(self._read(int(position[0]), int(position[1]), 1, 1))

    def get_bounding_rect(self, min_alpha: int = 1) -> Rect:
        width, height = self.get_size()
        shown = bytes(alpha >= min_alpha for alpha in range(256))
        mask = self.convert_alpha()._read(0, 0, width, height)[3::4].translate(shown)
        rows = [mask[y * width : (y + 1) * width] for y in range(height)]
        spans = [
            Rect(row.find(1), y, row.rfind(1) + 1 - row.find(1), 1)
            for y, row in enumerate(rows)
            if 1 in row
        ]
        return spans[0].unionall(spans) if spans else Rect(0, 0, 0, 0)

    # Other surfaces

    def _copied(self, transparent: bool, keyed: bool = False) -> "Surface":
        width, height = self.get_size()
        copy = Surface._blank(width, height, transparent)
        if self._transparent and not transparent:
            copy.fill((0, 0, 0))
            copy._draw("blit", self._source(keyed), 0, 0, 0, 0, width, height, 255, 0)
        else:
            copy._draw("replace", self._source(keyed), 0, 0, width, height)
        return copy

    def copy(self) -> "Surface":
        return self._copied(self._transparent)._styled_as(self)

    __copy__ = copy

    def convert(self, *_: Any) -> "Surface":
        return self._copied(transparent=False)._styled_as(self)

    def convert_alpha(self, *_: Any) -> "Surface":
        return self._copied(transparent=True, keyed=True)

    def subsurface(self, *rect: Any) -> Self:
        x, y, width, height = box_of(*rect)
        fits = x + width <= self.get_width() and y + height <= self.get_height()
        if min(x, y, width, height) < 0 or not fits:
            raise ValueError("subsurface rectangle outside surface area")
        part = type(self).__new__(type(self))
        box = self._box[0] + x, self._box[1] + y, width, height
        part._begin(self._pixels, box, self._transparent)
        part._parent = self
        return part._styled_as(self)

    def get_parent(self) -> "Surface | None":
        return self._parent

    def get_abs_parent(self) -> "Surface":
        return self._parent.get_abs_parent() if self._parent else self

    def get_offset(self) -> tuple[int, int]:
        left, top = self._parent.get_abs_offset() if self._parent else (0, 0)
        return self._box[0] - left, self._box[1] - top

    def get_abs_offset(self) -> tuple[int, int]:
        return self._box[:2]

    # State

    def set_clip(self, *rect: Any) -> None:
        whole = 0, 0, *self._box[2:]
        self._clip = whole if rect in ((), (None,)) else intersection(box_of(*rect), whole)
        left, top = self._box[:2]
        self._target = "target", self._pixels.number, left, top, *self._clip, self._transparent

    def get_clip(self) -> Rect:
        return Rect._of(*self._clip)

    def set_colorkey(self, color: Any, flags: int = 0) -> None:
        self._colorkey = None if color is None else packed(color) >> 8

    def get_colorkey(self) -> tuple[int, ...] | None:
        return None if self._colorkey is None else channels_of(self._colorkey << 8 | 255)

    def set_alpha(self, value: float | None = None, flags: int = 0) -> None:
        self._alpha = None if value is None else max(0, min(int(value), 255))

    def get_alpha(self) -> int | None:
        return self._alpha

    def get_flags(self) -> int:
        return SRCALPHA * self._transparent | SRCCOLORKEY * (self._colorkey is not None)

    def get_bitsize(self) -> int:
        return 32

    def get_bytesize(self) -> int:
        return 4

    def map_rgb(self, color: Any) -> int:
        value = packed(color)
        return value >> 8 | (value & 255) << 24 if self._transparent else value >> 8

    def lock(self) -> None:
        """No surface needs it."""

    unlock = lock
