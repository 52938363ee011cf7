"""A sky as a panorama, and a generated one of a city at night."""

import math
from functools import cache
from random import Random

import numpy as np
from attrs import frozen

from gameod.content.codecs.shapes import Pixels
from gameod.ui.render.camera import Floats

ZENITH = (4, 4, 18)
HAZE = (74, 26, 104)
GROUND = (5, 6, 16)

_WIDTH, _HEIGHT = 4096, 410
_RADIAN = _WIDTH / math.tau
"""In texels."""
_WINDOWS = (255, 190, 120), (90, 200, 255), (150, 80, 170)


@frozen(eq=False)
class Sky:
    """A panorama that stands on the horizon. Make it once: each new one is prepared anew."""

    pixels: Pixels
    """RGBA, the top row first. The columns go once round, clockwise from the x axis."""
    top: float
    """The tangent of the top row's angle. Above that, the sky has the first pixel's colour."""


@cache
def night_sky() -> Sky:
    """Stars, a low sun and a city's skyline."""
    stops = {0: ZENITH, 0.45: (14, 10, 46), 0.75: (46, 18, 84), 0.92: (116, 34, 120)}
    stops[1] = 170, 60, 120
    rows = np.linspace(0, 1, _HEIGHT)
    channels = [np.interp(rows, list(stops), part) for part in zip(*stops.values(), strict=True)]
    column = np.stack([*channels, np.full(_HEIGHT, 255)], axis=1).astype(np.uint8)
    pixels = column[:, None].repeat(_WIDTH, axis=1)
    random = Random(7)
    for _ in range(900):
        star = pixels[random.randrange(2, _HEIGHT * 85 // 100), random.randrange(_WIDTH), :3]
        star[:] = star + (np.array((220, 230, 255)) - star) * random.random() ** 2
    _add_sun(pixels, x=_WIDTH * 3 // 4, y=_HEIGHT - 58, radius=85)
    _add_skyline(pixels, random, tallest=51, colour=(62, 22, 96))
    _add_skyline(pixels, random, tallest=34, colour=(30, 14, 62))
    return Sky(pixels, top=_HEIGHT / _RADIAN)


def _add_sun(pixels: Pixels, x: int, y: int, radius: int) -> None:
    area = pixels[y - radius : y + radius, x - radius : x + radius, :3]
    down, across = np.mgrid[: len(area), : 2 * radius] + 0.5
    share: Floats = down / (2 * radius)
    disc = (radius - np.hypot(across - radius, down - radius)).clip(0, 1)
    disc *= (share < 0.3) | (share * 11 % 1 > share * 0.55)
    redness = np.minimum(share * 1.3, 1)[..., None]
    colours = (1 - redness) * (235, 190, 90) + redness * (215, 30, 130)
    area[:] = area + (colours - area) * disc[..., None]


def _add_skyline(pixels: Pixels, random: Random, tallest: int, colour: tuple[int, ...]) -> None:
    x = 0
    while x < _WIDTH:
        across = min(random.randrange(8, 28), _WIDTH - x)
        district = 0.6 + 0.4 * math.cos(4 * x / _RADIAN + math.pi)
        up = round(tallest * district * random.uniform(0.25, 1.3)) + 1
        tower = pixels[_HEIGHT - up :, x : x + across, :3]
        tower[:] = colour
        for _ in range(up * across // 70):
            tower[random.randrange(up), random.randrange(across)] = random.choice(_WINDOWS)
        x += across
