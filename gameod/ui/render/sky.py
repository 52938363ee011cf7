"""A generated night sky, and the haze in which the floor meets it."""

import math
from functools import lru_cache
from random import Random

import numpy as np
import pygame

from gameod.ui.render.camera import Camera
from gameod.ui.toolkit.palette import Colour, mix

ZENITH = (4, 4, 18)
HAZE = (74, 26, 104)
GROUND = (5, 6, 16)


def draw_sky(surface: pygame.Surface, camera: Camera) -> None:
    """Everything above the horizon, and bare ground below it."""
    horizon = round(camera.horizon)
    panorama = _panorama(surface.get_height())
    width, top = panorama.get_width(), horizon - panorama.get_height()
    surface.fill(ZENITH, (0, 0, surface.get_width(), max(top, 0)))
    surface.fill(GROUND, (0, max(horizon, 0), *surface.get_size()))
    first = round(camera.yaw / 360 * width + surface.get_width() / 2) % width - width
    for x in range(first, surface.get_width(), width):
        surface.blit(panorama, (x, top))


def draw_haze(surface: pygame.Surface, camera: Camera) -> None:
    """Fade whatever has been drawn on the floor, the more the nearer it is to the horizon."""
    clear, haze = _haze(surface.get_size())
    surface.blit(clear, (0, round(camera.horizon)), special_flags=pygame.BLEND_RGB_MULT)
    surface.blit(haze, (0, round(camera.horizon)), special_flags=pygame.BLEND_RGB_ADD)


def _gradient(size: tuple[int, int], stops: dict[float, Colour]) -> pygame.Surface:
    rows, colours = np.linspace(0, 1, size[1]), np.array(list(stops.values()))
    column = np.stack([np.interp(rows, list(stops), channel) for channel in colours.T], axis=1)
    surface = pygame.Surface((1, size[1]), depth=32)
    pygame.surfarray.blit_array(surface, column[None].astype(np.uint8))
    return pygame.transform.scale(surface, size)


@lru_cache(2)
def _haze(size: tuple[int, int]) -> tuple[pygame.Surface, pygame.Surface]:
    size = size[0], size[1] // 3
    density = {share / 12: (1 - share / 12) ** 4 for share in range(13)}
    clear = {at: mix((255, 255, 255), (0, 0, 0), dense) for at, dense in density.items()}
    haze = {at: mix((0, 0, 0), HAZE, dense) for at, dense in density.items()}
    return _gradient(size, clear), _gradient(size, haze)


@lru_cache(2)
def _panorama(rows: int) -> pygame.Surface:
    width, height, random = rows * 6, rows * 6 // 10, Random(7)
    stops = {0: ZENITH, 0.45: (14, 10, 46), 0.75: (46, 18, 84), 0.92: (116, 34, 120)}
    sky = _gradient((width, height), {**stops, 1: (170, 60, 120)})
    for _ in range(700):
        x, y = random.randrange(width), int(height * 0.85 * random.random())
        star = sky.get_at((x, y)).lerp((220, 230, 255), random.random() ** 2)
        sky.fill(star, (x, y, 1 + rows // 900, 1 + rows // 900))
    _draw_sun(sky, (width * 3 // 4, height - rows * 0.085), rows * 0.125)
    for tallest, colour in ((0.075, (62, 22, 96)), (0.05, (30, 14, 62))):
        x = 0
        while x < width:
            across = max(1, round(rows * random.uniform(0.012, 0.04)))
            district = 0.6 + 0.4 * math.cos(x / width * math.tau * 4 + math.pi)
            up = round(rows * tallest * district * random.uniform(0.25, 1.3)) + 1
            sky.fill(colour, (x, height - up, across, up))
            for _ in range(up * across * 6000 // rows**2):
                window = x + random.randrange(across), height - random.randrange(up)
                sky.set_at(window, random.choice([(255, 190, 120), (90, 200, 255), (150, 80, 170)]))
            x += across
    return sky


def _draw_sun(sky: pygame.Surface, centre: tuple[float, float], radius: float) -> None:
    for row in range(-int(radius), int(radius)):
        down = (row / radius + 1) / 2
        if down < 0.3 or down * 11 % 1 > down * 0.55:
            half, y = math.sqrt(radius**2 - row**2), centre[1] + row
            colour = mix((235, 190, 90), (215, 30, 130), min(1, down * 1.3))
            pygame.draw.line(sky, colour, (centre[0] - half, y), (centre[0] + half, y))
