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
STILL_FRAMES = 4
"""While no car has moved by a pixel of the map, it is drawn anew once in so many."""
MOST_LINES = 32
"""Settled walls that are drawn one by one, before they are plotted on the ground together."""

Point = tuple[float, float]
Words = NDArray[np.uint32]
"""Pixels whose bytes are blue, green, red and alpha, which pygame copies fastest."""


class Minimap:
    """Keeps the settled walls and the distant cars as a ground, and draws the rest over that."""

    def __init__(self) -> None:
        self._walls: Words = np.zeros((0, 0), np.uint32)
        self._ground = self._picture = pygame.Surface((0, 0))
        self._edition = self._plotted = -1
        self._frames = self._pictured_frame = 0
        self._ground_for: object = None
        self._pictured_for: object = None
        self._pictured_points: list[Point] = []

    def draw(self, canvas: Canvas, layout: Layout, followed: int | None, rim: Colour) -> None:
        side, margin = round(MAP_SIDE * canvas.scale), round(OVERHANG * canvas.scale)
        factor = side / layout.size
        cars = {
            player: (margin + racer.x * factor, margin + side - racer.y * factor)
            for player, racer in layout.racers.items()
        }
        arrow: list[Point] = []
        if followed in cars:
            yaw = layout.racers[followed].yaw
            arrow = _arrow(cars.pop(followed), yaw, ARROW_LENGTH * canvas.scale)
        self._frames += 1
        conditions, points = (
            (side, margin, layout.size, followed, [*cars]),
            [*cars.values(), *arrow],
        )
        if layout.leapt or conditions != self._pictured_for or not self._is_current(points):
            self._pictured_for, self._pictured_points = conditions, points
            self._pictured_frame = self._frames
            self._picture = self._arena(canvas, layout, rim, side, margin)
            for player, at in cars.items():
                colour = mix(layout.racers[player].colour, WHITE, 0.3)
                pygame.draw.circle(self._picture, colour, at, 2.8 * canvas.scale)
            if arrow:
                pygame.draw.polygon(self._picture, WHITE, arrow)
                pygame.draw.aalines(self._picture, WHITE, True, arrow)
        inwards = MARGIN + MAP_SIDE + margin / canvas.scale
        canvas.blit(self._picture, (canvas.width - inwards, canvas.height - inwards))

    def _is_current(self, points: list[Point]) -> bool:
        """Whether the last picture is recent, and has each of these within a pixel."""
        return (
            self._frames - self._pictured_frame < STILL_FRAMES
            and len(points) == len(self._pictured_points)
            and max(map(math.dist, points, self._pictured_points), default=0) < 1
        )

    def _arena(
        self, canvas: Canvas, layout: Layout, rim: Colour, side: int, margin: int
    ) -> pygame.Surface:
        """A new picture of all but the near cars."""
        inset, width = round(layout.inset / layout.size * side), canvas.stroke(0.8)
        self._update_ground(layout, side, inset, width, margin)
        picture, factor = self._ground.copy(), side / layout.size
        left, bottom = margin, margin + side - 1
        for x0, y0, _, x1, y1, _, *colour in layout.walls[self._plotted :].tolist():
            start = left + x0 * factor, bottom - y0 * factor
            end = left + x1 * factor, bottom - y1 * factor
            pygame.draw.line(picture, colour, start, end, width)
        within = pygame.Rect(margin, margin, side, side).inflate(-2 * inset, -2 * inset)
        pygame.draw.rect(picture, rim, within, canvas.stroke(1))
        if layout.zone_radius:
            centre, radius = picture.get_rect().center, layout.zone_radius * factor
            pygame.draw.circle(picture, layout.zone_colour, centre, radius, canvas.stroke(1))
        return picture

    def _update_ground(
        self, layout: Layout, side: int, inset: int, width: int, margin: int
    ) -> None:
        if (layout.edition, side) != (self._edition, len(self._walls)):
            self._walls = np.zeros((side, side), np.uint32)
            self._edition, self._plotted = layout.edition, 0
        if layout.settled - self._plotted > MOST_LINES:
            _plot(self._walls, layout.walls[self._plotted : layout.settled], layout.size, width)
            self._plotted = layout.settled
        specks = 1 + self._frames // SPECK_FRAMES if layout.distant else 0
        conditions = self._edition, self._plotted, side, inset, margin, specks
        if conditions == self._ground_for:
            return
        self._ground_for = conditions
        whole = np.zeros((side + 2 * margin,) * 2, np.uint32)
        pixels = whole[margin : margin + side, margin : margin + side]
        lost_floor, floor, speck = _words(np.array([LOST_FLOOR, FLOOR, MUTED]))
        pixels[:] = lost_floor
        pixels[inset : side - inset, inset : side - inset] = floor
        np.copyto(pixels, self._walls, where=self._walls > 0)
        if poses := layout.distant.values():
            places = np.array([[pose.x for pose in poses], [pose.y for pose in poses]])
            x, y = (places * (side / layout.size / METRE)).astype(np.intp).clip(0, side - 1)
            pixels[side - 1 - y, x] = speck
        self._ground = pygame.image.frombuffer(whole.tobytes(), whole.shape, "BGRA")


def _arrow(at: Point, yaw: float, size: float) -> list[Point]:
    turns = [math.radians(yaw + corner) for corner in (0, 140, -140)]
    return [(at[0] + size * math.cos(turn), at[1] - size * math.sin(turn)) for turn in turns]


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
    channels[:, :3] = colours[:, ::-1]
    return channels.view(np.uint32)[:, 0]
