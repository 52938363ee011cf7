"""`pygame.transform`."""

import math
from typing import Any

from .color import Color
from .rect import Rect
from .surface import Surface


def _transformed(
    surface: Surface,
    size: tuple[int, int],
    stretch: tuple[float, float],
    degrees: float = 0,
    smooth: bool = False,
    transparent: bool = False,
) -> Surface:
    """`surface`, stretched and then turned, in the middle of a new one of this size."""
    made = Surface._blank(*size, transparent or surface._transparent)
    if degrees % 90 and not made._transparent:
        made.fill(surface.get_colorkey() or "#000000")
    if all(size) and all(surface.get_size()):
        source = surface._source(keyed=transparent)
        made._draw("transform", source, *map(float, stretch), float(degrees), smooth)
    return made


def _scaled(surface: Surface, size: Any, smooth: bool, into: Surface | None) -> Surface:
    width, height = map(int, size)
    if min(width, height) < 0:
        raise ValueError("Cannot scale to negative size")
    stretch = width / max(surface.get_width(), 1), height / max(surface.get_height(), 1)
    made = _transformed(surface, (width, height), stretch, smooth=smooth)._styled_as(surface)
    if into is None:
        return made
    if into.get_size() != (width, height):
        raise ValueError("Destination surface not the given width or height.")
    into._draw("replace", made._source(keyed=False), 0, 0, width, height)
    return into


def _times(surface: Surface, factor: Any) -> tuple[float, float]:
    x, y = factor if hasattr(factor, "__len__") else (factor, factor)
    return surface.get_width() * x, surface.get_height() * y


def _turned_size(surface: Surface, degrees: float, scale: float) -> tuple[float, float]:
    width, height = _times(surface, scale)
    cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
    return round(width * cos + height * sin, 9), round(width * sin + height * cos, 9)


def scale(surface: Surface, size: Any, dest_surface: Surface | None = None) -> Surface:
    return _scaled(surface, size, False, dest_surface)


def scale_by(surface: Surface, factor: Any, dest_surface: Surface | None = None) -> Surface:
    return scale(surface, _times(surface, factor), dest_surface)


def smoothscale(surface: Surface, size: Any, dest_surface: Surface | None = None) -> Surface:
    return _scaled(surface, size, True, dest_surface)


def smoothscale_by(surface: Surface, factor: Any, dest_surface: Surface | None = None) -> Surface:
    return smoothscale(surface, _times(surface, factor), dest_surface)


def scale2x(surface: Surface, dest_surface: Surface | None = None) -> Surface:
    """Unlike pygame's, it does not round off corners."""
    return scale_by(surface, 2, dest_surface)


def flip(surface: Surface, flip_x: bool, flip_y: bool) -> Surface:
    stretch = -1 if flip_x else 1, -1 if flip_y else 1
    return _transformed(surface, surface.get_size(), stretch)._styled_as(surface)


def rotate(surface: Surface, angle: float) -> Surface:
    width, height = _turned_size(surface, angle, 1)
    return _transformed(surface, (int(width), int(height)), (1, 1), angle)._styled_as(surface)


def rotozoom(surface: Surface, angle: float, scale: float) -> Surface:
    if abs(angle) <= 0.001:
        width, height = (max(int(side), 1) for side in _times(surface, scale))
    else:
        # pygame turns half of each side, rounded down, and leaves a margin.
        half_width, half_height = (side // 2 * scale for side in surface.get_size())
        cos, sin = abs(math.cos(math.radians(angle))), abs(math.sin(math.radians(angle)))
        width = 2 * max(math.ceil(half_width * cos + half_height * sin), 1)
        height = 2 * max(math.ceil(half_width * sin + half_height * cos), 1)
    keyed = surface.get_colorkey() is not None
    return _transformed(surface, (width, height), (scale, scale), angle, True, keyed)


def grayscale(surface: Surface) -> Surface:
    made = surface.copy()
    made._draw("grayscale")
    return made


def average_color(surface: Surface, rect: Any = None) -> tuple[int, ...]:
    area = surface.get_rect() if rect is None else Rect(rect).clip(surface.get_rect())
    pixels = surface._read(*area)
    count = max(area.width * area.height, 1)
    return tuple(Color([sum(pixels[channel::4]) // count for channel in range(4)]))
