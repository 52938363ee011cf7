"""Lines, polygons and shaded solids, drawn through a camera."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pygame
from numpy.typing import ArrayLike

from gameod.ui.camera import Camera, Floats
from gameod.ui.palette import Colour

_SUN = np.array([0.35, 0.45, 0.82])


def pairs(pixels: Floats) -> Iterator[tuple[float, float]]:
    """Rows as tuples. Several times faster than `tolist`, whose lists wake the collector."""
    return zip(pixels[:, 0].tolist(), pixels[:, 1].tolist(), strict=True)


def mapped(surface: pygame.Surface, colours: Floats) -> list[int]:
    """Rows of red, green and blue as the pixel values of a 32-bit surface."""
    weights = 1 << np.array(surface.get_shifts()[:3])
    values: list[int] = (np.minimum(colours, 255).astype(np.int64) @ weights).tolist()
    return values


def lines(
    surface: pygame.Surface, camera: Camera, a: Floats, b: Floats, colours: ArrayLike, width: int
) -> None:
    """Segments from `a` to `b`, in one colour or one each."""
    each = np.broadcast_to(np.asarray(colours, float), a.shape)
    a, b, kept = camera.clip(a, b)
    starts, ends, draw = pairs(camera.project(a)), pairs(camera.project(b)), pygame.draw.line
    for colour, start, end in zip(mapped(surface, each[kept]), starts, ends, strict=True):
        draw(surface, colour, start, end, width)


def smooth_lines(
    surface: pygame.Surface, camera: Camera, a: Floats, b: Floats, colour: Colour
) -> None:
    """Thin, antialiased segments: several times the cost of `lines`."""
    a, b, _ = camera.clip(a, b)
    for start, end in zip(pairs(camera.project(a)), pairs(camera.project(b)), strict=True):
        pygame.draw.aaline(surface, colour, start, end)


def polygon(surface: pygame.Surface, camera: Camera, corners: ArrayLike, colour: Colour) -> None:
    if outline := camera.outline(corners):
        pygame.draw.polygon(surface, colour, outline)


def glass(surface: pygame.Surface, camera: Camera, corners: ArrayLike, colour: Colour) -> None:
    """A polygon that adds its light to what is behind it."""
    if outline := camera.outline(corners):
        low = np.floor(np.min(outline, axis=0))
        pane = pygame.Surface((np.max(outline, axis=0) - low + 1).tolist(), 0, surface)
        pygame.draw.polygon(pane, colour, (outline - low).tolist())
        surface.blit(pane, low.tolist(), special_flags=pygame.BLEND_RGB_ADD)


def ring(x: float, y: float, radius: float, z: float = 0, sides: int = 28) -> tuple[Floats, Floats]:
    """The segments of a level circle."""
    angles = np.linspace(0, math.tau, sides + 1)
    points = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1) * radius + (x, y, z)
    return points[:-1], points[1:]


def grid(low: Sequence[float], high: Sequence[float], step: float) -> tuple[Floats, Floats]:
    """The floor's lines at multiples of `step`, between two corners."""
    xs, ys = (np.arange(math.ceil(low[k] / step) * step, high[k] + 1e-6, step) for k in (0, 1))
    ends = [(x, low[1], 0, x, high[1], 0) for x in xs] + [(low[0], y, 0, high[0], y, 0) for y in ys]
    array = np.array(ends, float).reshape(-1, 6)
    return array[:, :3], array[:, 3:]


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
        position: ArrayLike,
        tint: Colour,
        yaw: float,
        roll: float = 0,
        scale: float = 1,
    ) -> None:
        if not camera.sees(position, self.radius * scale):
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
