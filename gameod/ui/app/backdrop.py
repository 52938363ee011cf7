"""The moving picture behind the menus, and the logo."""

import math
from functools import lru_cache
from random import Random

import numpy as np
import pygame

from gameod.ui.render.camera import Camera
from gameod.ui.render.draw_list import DrawList, Floor, Walls
from gameod.ui.render.renderer import Renderer
from gameod.ui.render.sky import night_sky
from gameod.ui.render.world import Content
from gameod.ui.toolkit.canvas import Canvas
from gameod.ui.toolkit.palette import PLAYERS, WHITE, mix

LAP = 240
"""Metres after which the scenery repeats."""
FLOOR = Floor(grid=(10, (34, 52, 118)), gloss=0.7)

# Each letter is one wall, through points of a 4 by 4 grid.
_LOGO = (
    *("40 00 04 44 42 22", "04 00 40 44 42 02", "04 00 22 40 44"),
    *("40 00 02 32 02 04 44", "00 40 44 04 00", "00 30 41 43 34 04 00"),
)


class Backdrop:
    def __init__(self) -> None:
        self._renderer, self._content = Renderer(), Content()
        self._time = 0.0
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
        position = 0, self._time * 14 % LAP, 7
        camera = Camera(canvas.surface.get_size(), position, 62 + 3 * math.sin(self._time / 5), 2)
        starts, ends, colours = np.hsplit(self._walls, 3)
        walls = Walls(starts, ends, colours, height=1.5)
        draw_list = DrawList(camera, sky=night_sky(), floor=FLOOR, walls=walls, glow=0.6)
        self._renderer.draw(canvas, self._content, draw_list)


def draw_logo(canvas: Canvas, middle: float) -> None:
    logo = _logo(round(15 * canvas.scale))
    box = logo.get_rect(center=canvas.pixels((canvas.width / 2, middle, 0, 0)).topleft)
    canvas.surface.blit(logo, box)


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
    return _without_black(logo)


def _without_black(light: pygame.Surface) -> pygame.Surface:
    """Transparent where it was dark, and the same as before when put on black."""
    colours = pygame.surfarray.array3d(light)
    alphas = colours.max(axis=2)
    image = pygame.Surface(light.get_size(), pygame.SRCALPHA)
    pygame.surfarray.pixels3d(image)[:] = 255.0 * colours / np.maximum(alphas, 1)[..., None]
    pygame.surfarray.pixels_alpha(image)[:] = alphas
    return image
