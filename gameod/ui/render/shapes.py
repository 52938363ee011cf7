"""Lines, polygons and shaded solids, drawn through a camera."""

import math
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import pygame
from numpy.typing import ArrayLike

from gameod.ui.render import line_drawing
from gameod.ui.render.camera import Camera, Floats
from gameod.ui.toolkit.palette import BLACK, Colour

FEW, SOME = 6, 150
"""Up to so many lines are clipped, and drawn, faster one by one than all at once."""
_SUN = np.array([0.35, 0.45, 0.82])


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
        xs, ys = zip(*outline, strict=True)
        left, top = int(min(xs)), int(min(ys))
        pane = pygame.Surface((int(max(xs)) - left + 1, int(max(ys)) - top + 1), 0, surface)
        pygame.draw.polygon(pane, colour, [(x - left, y - top) for x, y in outline])
        surface.blit(pane, (left, top), special_flags=pygame.BLEND_RGB_ADD)


def ring(x: float, y: float, radius: float, z: float = 0, sides: int = 28) -> tuple[Floats, Floats]:
    """The segments of a level circle."""
    points = _circle(sides) * radius + (x, y, z)
    return points[:-1], points[1:]


@cache
def _circle(sides: int) -> Floats:
    angles = np.linspace(0, math.tau, sides + 1)
    return np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)


def grid(low: Sequence[float], high: Sequence[float], step: float) -> tuple[Floats, Floats]:
    """The floor's lines at multiples of `step`, between two corners."""
    xs, ys = (np.arange(math.ceil(low[k] / step) * step, high[k] + 1e-6, step) for k in (0, 1))
    ends = np.zeros((2, len(xs) + len(ys), 3))
    ends[0, :, :2], ends[1, :, :2] = low[:2], high[:2]
    ends[:, : len(xs), 0], ends[:, len(xs) :, 1] = xs, ys
    return ends[0], ends[1]


class Solid:
    """Flat-shaded quadrilaterals, each anticlockwise when seen from outside, with x forwards.

    A face's paint is (share of the tint, share of white, share that shines without light).
    """

    def __init__(self, faces: ArrayLike, paints: ArrayLike) -> None:
        self._faces, self._paints = np.array(faces, float), np.array(paints, float)
        corners = self._faces.transpose(1, 0, 2)
        normals = np.cross(corners[2] - corners[0], corners[3] - corners[1])
        self._normals = normals / np.linalg.norm(normals, axis=1, keepdims=True)
        self.radius = float(np.linalg.norm(self._faces, axis=2).max())

    def draw(
        self,
        surface: pygame.Surface,
        camera: Camera,
        position: Sequence[float],
        tint: Colour,
        yaw: float,
        roll: float = 0,
        scale: float = 1,
    ) -> None:
        if not camera.spot(position, self.radius * scale):
            return
        cos, sin = math.cos(math.radians(yaw)), math.sin(math.radians(yaw))
        up, side = math.cos(math.radians(roll)), math.sin(math.radians(roll))
        axes = np.array(
            [(cos, sin, 0), (-sin * up, cos * up, side), (sin * side, -cos * side, up)], float
        )
        faces, normals = self._faces @ axes * scale + np.asarray(position), self._normals @ axes
        sight = faces.sum(axis=1) / 4 - camera.position
        order = np.argsort(-(sight * sight).sum(axis=1))
        order = order[(sight * normals).sum(axis=1)[order] < 0]
        tinted, white, shining = self._paints[order].T
        light = np.maximum(0.55 + 0.5 * (normals[order] @ _SUN), shining)
        colours = (tinted[:, None] * tint + white[:, None] * 255) * light[:, None]
        outlines = camera.project(faces[order]).tolist()
        for colour, outline in zip(mapped(surface, colours), outlines, strict=True):
            pygame.draw.polygon(surface, colour, outline)
