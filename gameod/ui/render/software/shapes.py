"""Lines and polygons, drawn through a camera."""

from collections.abc import Iterator

import numpy as np
import pygame
from numpy.typing import ArrayLike

from gameod.ui.render.camera import Camera, Floats
from gameod.ui.render.software import line_drawing
from gameod.ui.toolkit.palette import BLACK, Colour

Outline = list[tuple[float, float]]

FEW, SOME = 6, 150
"""Up to so many lines are clipped, and drawn, faster one by one than all at once."""


def pairs(pixels: Floats) -> Iterator[tuple[float, float]]:
    """Columns as tuples. Several times faster than `tolist`, whose lists wake the collector."""
    return zip(*pixels.tolist(), strict=True)


def mapped(surface: pygame.Surface, colours: Floats) -> list[int]:
    """Rows of red, green and blue as the pixel values of a 32-bit surface."""
    values: list[int] = line_drawing.words(surface, colours).tolist()
    return values


def lines(
    surface: pygame.Surface, camera: Camera, a: Floats, b: Floats, colours: ArrayLike, width: int
) -> None:
    """Segments from `a` to `b`, in one colour or one each."""
    each = np.asarray(colours, float)
    if len(a) <= FEW and each.ndim == 1:
        ink = each.clip(0, 255).astype(int).tolist()
        for ends in zip(a.tolist(), b.tolist(), strict=True):
            if seen := camera.outline(ends):
                pygame.draw.line(surface, ink, min(seen), max(seen), width)
        return
    a, b, kept = camera.clip(a, b)
    if not len(kept):
        return
    paint = line_drawing.words(
        surface, each[kept] if each.ndim > 1 else each[None].repeat(len(a), 0)
    )
    starts, ends = camera.columns(np.array([a.T, b.T]))
    if len(kept) > SOME:
        line_drawing.solid(surface, starts, ends, paint, width)
        return
    for colour, start, end in zip(paint.tolist(), pairs(starts), pairs(ends), strict=True):
        pygame.draw.line(surface, colour, start, end, width)


def smooth_lines(
    surface: pygame.Surface,
    camera: Camera,
    a: Floats,
    b: Floats,
    colour: Colour,
    ground: Colour = BLACK,
) -> None:
    """Thin, antialiased segments, lighter than the `ground` that they lie on."""
    a, b, _ = camera.clip(a, b)
    line_drawing.smooth(surface, camera.columns(a.T), camera.columns(b.T), colour, ground)


def polygon(surface: pygame.Surface, camera: Camera, corners: ArrayLike, colour: Colour) -> None:
    if outline := camera.outline(corners):
        pygame.draw.polygon(surface, colour, outline)


def glass(surface: pygame.Surface, camera: Camera, corners: ArrayLike, colour: Colour) -> None:
    """A polygon that adds its light to what is behind it."""
    if outline := camera.outline(corners):
        size, corner, points = _boxed(outline)
        pane = pygame.Surface(size, 0, surface)
        pygame.draw.polygon(pane, colour, points)
        surface.blit(pane, corner, special_flags=pygame.BLEND_RGB_ADD)


def polygons(
    surface: pygame.Surface, camera: Camera, corners: Floats, colour: Colour, opacity: float
) -> None:
    """`corners` has the shape (polygons, corners, 3)."""
    for outline in outlines(camera, corners):
        if opacity >= 1:
            pygame.draw.polygon(surface, colour, outline)
            continue
        size, corner, points = _boxed(outline)
        pane = pygame.Surface(size, pygame.SRCALPHA)
        pygame.draw.polygon(pane, (*colour, round(255 * max(opacity, 0))), points)
        surface.blit(pane, corner)


def outlines(camera: Camera, corners: Floats) -> list[Outline]:
    """The pixels of each convex polygon that is in view. Only those that need it are clipped."""
    if len(corners) <= FEW:
        return [outline for each in corners if (outline := camera.outline(each))]
    middles = corners.mean(1)
    reach = np.linalg.norm(corners - middles[:, None], axis=2).max(1)
    corners = corners[camera.touches(middles.T, reach)]
    whole = camera.sees(corners).all(1)
    cut = [outline for each in corners[~whole] if (outline := camera.outline(each))]
    return [*camera.project(corners[whole]).tolist(), *cut]


def _boxed(outline: Outline) -> tuple[tuple[int, int], tuple[int, int], Outline]:
    """The size and the top left corner of its box, and its points from there."""
    xs, ys = zip(*outline, strict=True)
    left, top = int(min(xs)), int(min(ys))
    size = int(max(xs)) - left + 1, int(max(ys)) - top + 1
    return size, (left, top), [(x - left, y - top) for x, y in outline]
