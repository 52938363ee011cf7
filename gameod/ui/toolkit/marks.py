"""What a canvas draws, as values in pixels. Equal marks draw the same pixels."""

from collections.abc import Sequence
from typing import NamedTuple

import pygame

Point = tuple[float, float]
Ink = tuple[int, ...]

SLACK = 2
"""Pixels by which rounding and smoothing may carry a shape past its outline."""


class Blit(NamedTuple):
    """An image that never changes."""

    image: pygame.Surface
    corner: tuple[int, int]

    def draw(self, surface: pygame.Surface) -> None:
        surface.blit(self.image, self.corner)

    def bounds(self) -> pygame.Rect:
        return pygame.Rect(self.corner, self.image.get_size())


class Rectangle(NamedTuple):
    """Filled if its width is 0."""

    colour: Ink
    box: tuple[int, int, int, int]
    width: int

    def draw(self, surface: pygame.Surface) -> None:
        pygame.draw.rect(surface, self.colour, self.box, self.width)

    def bounds(self) -> pygame.Rect:
        x, y, width, height = self.box
        return _around([(x, y), (x + width, y + height)], reach=self.width)


class Disc(NamedTuple):
    """Filled if its width is 0."""

    colour: Ink
    centre: Point
    radius: float
    width: int

    def draw(self, surface: pygame.Surface) -> None:
        pygame.draw.circle(surface, *self)

    def bounds(self) -> pygame.Rect:
        return _around([self.centre], reach=self.radius)


class Polygon(NamedTuple):
    """Filled, with smoothed edges."""

    colour: Ink
    corners: tuple[Point, ...]

    def draw(self, surface: pygame.Surface) -> None:
        pygame.draw.polygon(surface, self.colour, self.corners)
        pygame.draw.aalines(surface, self.colour, True, self.corners)

    def bounds(self) -> pygame.Rect:
        return _around(self.corners, reach=0)


Mark = Blit | Rectangle | Disc | Polygon


def _around(points: Sequence[Point], reach: float) -> pygame.Rect:
    xs, ys = zip(*points, strict=True)
    margin = abs(reach) + SLACK
    left, top = min(xs) - margin, min(ys) - margin
    return pygame.Rect(left, top, max(xs) + margin - left + SLACK, max(ys) + margin - top + SLACK)
