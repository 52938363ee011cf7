"""The moving picture behind the menus, and the logo."""

import math
from functools import lru_cache
from random import Random

import numpy as np
import pygame

from gameod.ui.render import shapes, sky
from gameod.ui.render.camera import Camera
from gameod.ui.render.stage import Stage
from gameod.ui.render.world.ribbons import Ribbons
from gameod.ui.toolkit.canvas import Canvas
from gameod.ui.toolkit.palette import PLAYERS, WHITE, mix

LAP = 240
"""Metres after which the scenery repeats."""

# Each letter is one wall, through points of a 4 by 4 grid.
_LOGO = (
    *("40 00 04 44 42 22", "04 00 40 44 42 02", "04 00 22 40 44"),
    *("40 00 02 32 02 04 44", "00 40 44 04 00", "00 30 41 43 34 04 00"),
)


class Backdrop:
    def __init__(self) -> None:
        self._stage, self._time = Stage(), 0.0
        random, walls = Random(4), []
        for lane, middle in enumerate((-16, 16, -34, 34, -58, 58)):
            ys = [0, *sorted(random.sample(range(10, LAP, 10), 7)), LAP]
            xs = [middle + random.uniform(-7, 7) for _ in ys[1:]]
            for k, x in enumerate(xs):
                walls.append((x, ys[k], 0, x, ys[k + 1], 0, *PLAYERS[lane]))
                walls.append((xs[k - 1], ys[k], 0, x, ys[k], 0, *PLAYERS[lane]))
        step = np.array([0, LAP, 0, 0, LAP, 0, 0, 0, 0])
        self._walls = np.vstack([np.array(walls) + lap * step for lap in range(4)])

    def draw(self, canvas: Canvas, seconds: float) -> None:
        self._time += seconds
        surface, y = self._stage.begin(canvas.surface), self._time * 14 % LAP
        camera = Camera(surface.get_size(), (0, y, 7), 62 + 3 * math.sin(self._time / 5), 2)
        starts, ends, colours = np.hsplit(self._walls, 3)
        ribbons = Ribbons(camera, starts, ends, colours, 1.5)
        sky.draw_sky(surface, camera)
        ribbons.draw_reflections(surface, sky.GROUND)
        floor = shapes.grid((-150, y), (300, y + 300), 10)
        shapes.smooth_lines(surface, camera, *floor, (34, 52, 118))
        sky.draw_haze(surface, camera)
        ribbons.draw(surface)
        self._stage.show(canvas.surface, glow=0.6)


def draw_logo(canvas: Canvas, middle: float) -> None:
    logo = _logo(round(15 * canvas.scale))
    box = logo.get_rect(center=canvas.pixels((canvas.width / 2, middle, 0, 0)).topleft)
    canvas.surface.blit(logo, box, special_flags=pygame.BLEND_RGB_ADD)


@lru_cache(1)
def _logo(unit: int) -> pygame.Surface:
    size, fine = (unit * 40, unit * 10), unit * 3
    large = pygame.Surface((fine * 40, fine * 10), depth=32)
    for width, whiteness in ((0.62, 0), (0.26, 0.85)):
        for place, letter in enumerate(_LOGO):
            colour = mix(mix(PLAYERS[0], PLAYERS[2], place / 5), WHITE, whiteness)
            cells = [divmod(int(cell), 10) for cell in letter.split()]
            points = [((4.8 + place * 5.4 + x - y / 4) * fine, (3 + y) * fine) for x, y in cells]
            pygame.draw.lines(large, colour, False, points, round(width * fine))
            for point in points:
                pygame.draw.circle(large, colour, point, width * fine / 2)
    logo, halo = pygame.transform.smoothscale(large, size), large
    # Each enlargement stretches the picture by one of its pixels, which the last takes back.
    for blurred in ((40, 10), (80, 20), (160, 40), (size[0] * 96 // 100, size[1] * 84 // 100)):
        halo = pygame.transform.smoothscale(halo, blurred)
    box = halo.get_rect(center=logo.get_rect().center)
    logo.blit(halo, box, special_flags=pygame.BLEND_RGB_ADD)
    return logo
