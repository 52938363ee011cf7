"""`pygame.font`. Text is always smoothed, and its size may differ from pygame's by a pixel."""

import math
from collections.abc import Iterable
from typing import Any

from ._text import DEFAULT_FILE, Face, measure, rendered
from .surface import Surface

DEFAULT_SCALE = 0.6875
"""pygame shrinks `Font(None, size)` by this."""


def init() -> None:
    """There is nothing to start."""


def get_init() -> bool:
    return True


def get_default_font() -> str:
    return DEFAULT_FILE


def get_fonts() -> list[str]:
    """A browser does not say which it has."""
    return []


def match_font(name: Any, bold: bool = False, italic: bool = False) -> str | None:
    """None, which `Font` takes for the default."""
    return None


def _setter(name: str) -> Any:
    return lambda font, value: setattr(font, name, bool(value))


def _getter(name: str) -> Any:
    return lambda font: getattr(font, name)


class Font:
    def __init__(self, filename: Any = None, size: int = 12) -> None:
        self._face = Face.of_file(filename)
        self._pixels = max(int(size * DEFAULT_SCALE if filename is None else size), 1)
        self.bold = self.italic = self.underline = self.strikethrough = False

    set_bold, get_bold = _setter("bold"), _getter("bold")
    set_italic, get_italic = _setter("italic"), _getter("italic")
    set_underline, get_underline = _setter("underline"), _getter("underline")
    set_strikethrough, get_strikethrough = _setter("strikethrough"), _getter("strikethrough")

    @property
    def _css(self) -> str:
        return self._face.css(self._pixels, self.bold, self.italic)

    def get_ascent(self) -> int:
        own = self._face == Face()
        return math.ceil(0.8 * self._pixels if own else measure(self._css, "").ascent)

    def get_descent(self) -> int:
        own = self._face == Face()
        return -int(0.2 * self._pixels if own else measure(self._css, "").descent)

    def get_height(self) -> int:
        return self.get_ascent() - self.get_descent()

    def get_linesize(self) -> int:
        return math.ceil(1.1 * self.get_height())

    def size(self, text: str) -> tuple[int, int]:
        measures = measure(self._css, text)
        return math.ceil(max(measures.advance, measures.right)), self.get_height()

    def render(
        self, text: str | bytes | None, antialias: bool, color: Any, background: Any = None
    ) -> Surface:
        line = text.decode("latin-1") if isinstance(text, bytes) else text or ""
        width, height = self.size(line)
        ascent, thickness = self.get_ascent(), max(self._pixels // 15, 1)
        height = max(height, ascent - math.floor(measure(self._css, line).bottom))
        surface = rendered(self._css, line, (width, height), (0, ascent), color, background)
        if self.underline:
            surface.fill(color, (0, ascent + 1, width, thickness))
        if self.strikethrough:
            surface.fill(color, (0, height // 2, width, thickness))
        return surface


def SysFont(
    name: str | Iterable[str] | None, size: int, bold: bool = False, italic: bool = False
) -> Font:
    font = Font(DEFAULT_FILE if name else None, size)
    font._face = Face.of_names(name)
    font.bold, font.italic = bold, italic
    return font
