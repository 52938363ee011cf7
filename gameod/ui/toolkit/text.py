"""Turns any string into pixels, taking each character from a font that has it."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import groupby

import pygame
import pygame.freetype

from gameod.net.text import printable, without_ignorables
from gameod.ui.toolkit.palette import Colour

# For what pygame's own font lacks: Linux, then Windows, then macOS.
_FAMILIES = (
    *("dejavusans", "notosanscjksc", "notosans", "wenquanyimicrohei", "droidsansfallback"),
    *("segoeui", "microsoftyahei", "yugothic", "malgungothic", "segoeuisymbol"),
    *("pingfangsc", "hiraginosansgb", "applesdgothicneo", "arialunicodems", "arialunicode"),
)


@cache
def _font(family: str | None) -> pygame.freetype.Font | None:
    pygame.freetype.init()
    path = family and pygame.font.match_font(family, bold=True)
    if family and not path:
        return None
    font = pygame.freetype.Font(path, 16)
    font.origin = font.kerning = True
    return font


@lru_cache(4096)
def _font_for(character: str) -> pygame.freetype.Font:
    for family in (None, *_FAMILIES):
        if (font := _font(family)) and font.get_metrics(character)[0]:
            return font
    return _font_for("?")


@lru_cache(512)
def render(text: str, size: int, colour: Colour, slanted: bool = False) -> pygame.Surface:
    """One line, `size` pixels to the em. The surface is shared: do not draw on it."""
    style = pygame.freetype.STYLE_OBLIQUE if slanted else pygame.freetype.STYLE_NORMAL
    size, pen, runs = max(size, 1), 0, []
    for font, characters in groupby(without_ignorables(printable(text)), _font_for):
        run = "".join(characters)
        glyphs, box = font.render(run, colour, style=style, size=size)
        runs.append((glyphs, (pen + max(box.x, 0), size - box.y)))
        pen += max(box.x, 0) + box.width
    surface = pygame.Surface((pen, round(size * 1.3)), pygame.SRCALPHA)
    for glyphs, place in runs:
        surface.blit(glyphs, place, special_flags=pygame.BLEND_RGBA_MAX)
    return surface


def draw_lines(
    surface: pygame.Surface,
    lines: Sequence[str],
    at: Sequence[float],
    size: float,
    colour: str | Sequence[int],
    anchor: str,
) -> pygame.Rect:
    """The block's `anchor`, an attribute of a Rect, is put `at`, and its lines align that way."""
    ink = pygame.Color(colour)
    images = [render(line, round(size), (ink.r, ink.g, ink.b)) for line in lines]
    line_height = images[0].get_height()
    block = pygame.Rect(0, 0, max(image.get_width() for image in images), line_height * len(lines))
    setattr(block, anchor, (at[0], at[1]))
    align = 0 if "left" in anchor else 1 if "right" in anchor else 0.5
    for row, image in enumerate(images):
        indent = (block.width - image.get_width()) * align
        surface.blit(image, (block.left + indent, block.top + row * line_height))
    return block


@lru_cache(256)
def wrap(text: str, size: int, width: int) -> tuple[str, ...]:
    """Lines of at most `width` pixels, broken at a space where there is one."""
    lines, line, used = [], "", 0.0
    for character in without_ignorables(printable(text)):
        if used + _advance(character, size) > width and line:
            head, space, tail = line.rpartition(" ")
            lines.append(head if space else line)
            line = tail if space else ""
            used = sum(_advance(kept, size) for kept in line)
        line += character
        used += _advance(character, size)
    return (*lines, line)


def _advance(character: str, size: int) -> float:
    metrics = _font_for(character).get_metrics(character, size=max(size, 1))[0]
    return metrics[4] if metrics else size
