"""`pygame.freetype`, without rotation or vertical text."""

import math
from collections.abc import Iterable
from typing import Any

from ._text import Face, measure, rendered
from .font import get_init, init
from .rect import Rect
from .surface import Surface

__all__ = ["Font", "SysFont", "get_init", "init"]

STYLE_NORMAL = 0
STYLE_STRONG = 1
STYLE_OBLIQUE = 2
STYLE_DEFAULT = 255


class Font:
    def __init__(self, file: Any, size: float = 0) -> None:
        self._face = Face.of_file(file)
        self.size = size
        self.fgcolor: Any = (0, 0, 0)
        self.origin = self.kerning = self.strong = self.oblique = False
        self.antialiased = True

    def _css(self, style: int, size: float) -> str:
        if style == STYLE_DEFAULT:
            return self._face.css(size or self.size, self.strong, self.oblique)
        bold, italic = bool(style & STYLE_STRONG), bool(style & STYLE_OBLIQUE)
        return self._face.css(size or self.size, bold, italic)

    def get_rect(self, text: str, style: int = STYLE_DEFAULT, *, size: float = 0) -> Rect:
        """Its `y` is how far the text rises above the baseline."""
        measures = measure(self._css(style, size), text)
        left, top = math.floor(measures.left), math.ceil(measures.top)
        right = max(measures.right, measures.advance) if text.endswith(" ") else measures.right
        return Rect(left, top, math.ceil(right) - left, top - math.floor(measures.bottom))

    def get_metrics(self, text: str, size: float = 0) -> list[tuple[float, ...]]:
        each = [measure(self._css(STYLE_DEFAULT, size), character) for character in text]
        return [(m.left, m.right, m.bottom, m.top, m.advance, 0) for m in each]

    def get_sized_height(self, size: float = 0) -> int:
        return math.ceil(1.1 * (size or self.size))

    def render(
        self,
        text: str,
        fgcolor: Any = None,
        bgcolor: Any = None,
        style: int = STYLE_DEFAULT,
        *,
        size: float = 0,
    ) -> tuple[Surface, Rect]:
        box = self.get_rect(text, style, size=size)
        colour = self.fgcolor if fgcolor is None else fgcolor
        pen = -box.x, box.y
        return rendered(self._css(style, size), text, box.size, pen, colour, bgcolor), box

    def render_to(self, surf: Surface, dest: Any, text: str, *args: Any, **keywords: Any) -> Rect:
        image, box = self.render(text, *args, **keywords)
        at = (dest[0] + box.x, dest[1] - box.y) if self.origin else (dest[0], dest[1])
        surf.blit(image, at)
        return image.get_rect(topleft=at)


def SysFont(
    name: str | Iterable[str] | None, size: float, bold: bool = False, italic: bool = False
) -> Font:
    font = Font(None, size)
    font._face = Face.of_names(name)
    font.strong, font.oblique = bold, italic
    return font
