"""The whole arena, small, in a corner of the window."""

import math

import numpy as np
import pygame
from numpy.typing import NDArray

from gameod.drawing import Floats
from gameod.games.racing.state import METRE
from gameod.games.racing.view.layout import Layout
from gameod.games.racing.view.scene import FLOOR, LOST_FLOOR
from gameod.painter import MARGIN, MUTED, WHITE, Canvas, Colour, mix

MAP_SIDE = 132
ARROW_LENGTH = 6
OVERHANG = ARROW_LENGTH + 1
"""Room round the map for the marker of a car at the rim."""
OPACITY = 225
SPECK_FRAMES = 15
"""The distant cars are known only roughly, and are put on the map once in so many."""

Words = NDArray[np.uint32]
"""Pixels whose bytes are red, green, blue and alpha."""


class Minimap:
    """Keeps the settled walls and the distant cars as a picture, and draws the rest over it."""

    def __init__(self) -> None:
        self._walls: Words = np.zeros((0, 0), np.uint32)
        self._ground = pygame.Surface((0, 0))
        self._edition = self._drawn = -1
        self._frames = 0
        self._shown: object = None

    def draw(self, canvas: Canvas, layout: Layout, followed: int | None, rim: Colour) -> None:
        x, y = canvas.width - MARGIN - MAP_SIDE, canvas.height - MARGIN - MAP_SIDE
        side, width = round(MAP_SIDE * canvas.scale), canvas.stroke(0.8)
        inset, margin = round(layout.inset / layout.size * side), round(OVERHANG * canvas.scale)
        self._update(layout, side, inset, width, margin)
        picture, factor = self._ground.copy(), side / layout.size
        left, bottom = margin, margin + side - 1
        for x0, y0, _, x1, y1, _, *colour in layout.walls[layout.settled :].tolist():
            start = left + x0 * factor, bottom - y0 * factor
            end = left + x1 * factor, bottom - y1 * factor
            pygame.draw.line(picture, colour, start, end, width)
        within = pygame.Rect(margin, margin, side, side).inflate(-2 * inset, -2 * inset)
        pygame.draw.rect(picture, rim, within, canvas.stroke(1))
        if layout.zone_radius:
            centre, radius = picture.get_rect().center, layout.zone_radius * factor
            pygame.draw.circle(picture, layout.zone_colour, centre, radius, canvas.stroke(1))
        for player, racer in layout.racers.items():
            at = margin + racer.x * factor, margin + side - racer.y * factor
            if player == followed:
                _draw_arrow(picture, at, racer.yaw, ARROW_LENGTH * canvas.scale)
            else:
                pygame.draw.circle(picture, mix(racer.colour, WHITE, 0.3), at, 2.8 * canvas.scale)
        canvas.blit(picture, (x - margin / canvas.scale, y - margin / canvas.scale))

    def _update(self, layout: Layout, side: int, inset: int, width: int, margin: int) -> None:
        if (layout.edition, side) != (self._edition, len(self._walls)):
            self._walls = np.zeros((side, side), np.uint32)
            self._edition, self._drawn = layout.edition, 0
        if self._drawn < layout.settled:
            _plot(self._walls, layout.walls[self._drawn : layout.settled], layout.size, width)
            self._drawn = layout.settled
        self._frames += bool(layout.distant)
        specks = 1 + self._frames // SPECK_FRAMES if layout.distant else 0
        shown = self._edition, self._drawn, side, inset, margin, specks
        if shown == self._shown:
            return
        self._shown = shown
        pixels = np.full((side, side), _words(np.array([LOST_FLOOR]))[0])
        pixels[inset : side - inset, inset : side - inset] = _words(np.array([FLOOR]))[0]
        np.copyto(pixels, self._walls, where=self._walls > 0)
        if poses := layout.distant.values():
            places = np.array([[pose.x for pose in poses], [pose.y for pose in poses]])
            x, y = (places * (side / layout.size / METRE)).astype(np.intp).clip(0, side - 1)
            pixels[side - 1 - y, x] = _words(np.array([MUTED]))[0]
        # Blitting is several times faster from a surface of the usual layout.
        self._ground = pygame.Surface((side + 2 * margin,) * 2, pygame.SRCALPHA)
        image = pygame.image.frombuffer(pixels.tobytes(), (side, side), "RGBA")
        self._ground.blit(image, (margin, margin))


def _draw_arrow(picture: pygame.Surface, at: tuple[float, float], yaw: float, size: float) -> None:
    turns = [math.radians(yaw + corner) for corner in (0, 140, -140)]
    corners = [(at[0] + size * math.cos(turn), at[1] - size * math.sin(turn)) for turn in turns]
    pygame.draw.polygon(picture, WHITE, corners)
    pygame.draw.aalines(picture, WHITE, True, corners)


def _plot(pixels: Words, walls: Floats, arena: float, width: int) -> None:
    """A dot at each pixel along each wall."""
    side = len(pixels)
    starts = walls[:, :2].T * (side / arena)
    spans = walls[:, 3:5].T * (side / arena) - starts
    counts = np.abs(spans).max(axis=0).astype(np.intp) + 2
    steps = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
    dots = starts.repeat(counts, 1) + (spans / (counts - 1)).repeat(counts, 1) * steps
    x, y = dots.astype(np.intp).clip(0, side - width)
    colours = _words(walls[:, 6:]).repeat(counts)
    for across, up in np.ndindex(width, width):
        pixels[side - 1 - up - y, x + across] = colours


def _words(colours: Floats) -> Words:
    channels = np.full((len(colours), 4), OPACITY, np.uint8)
    channels[:, :3] = colours
    return channels.view(np.uint32)[:, 0]
