"""The sky, and the haze or fog in which the floor meets it."""

import math
from functools import lru_cache

import numpy as np
import pygame

from gameod.ui.render.camera import Camera
from gameod.ui.render.sky import GROUND, HAZE, Sky, night_sky
from gameod.ui.render.weather import Weather
from gameod.ui.toolkit.palette import Colour, mix

FOCAL = 0.9
"""The focal length for which a panorama is scaled, as a share of the picture's height."""
FOG_STEP = 16
"""The pixels across between two samples of the fog on the floor."""


def draw_sky(surface: pygame.Surface, camera: Camera) -> None:
    """Everything above the horizon, and bare ground below it."""
    draw_panorama(surface, camera, night_sky())
    surface.fill(GROUND, below_horizon(camera))


def draw_panorama(surface: pygame.Surface, camera: Camera, sky: Sky) -> None:
    panorama = _scaled(sky, surface.get_height())
    width = panorama.get_width()
    top = round(camera.horizon) - panorama.get_height()
    surface.fill(sky.pixels[0, 0, :3].tolist(), (0, 0, surface.get_width(), max(top, 0)))
    first = round(camera.yaw / 360 * width + surface.get_width() / 2) % width - width
    for x in range(first, surface.get_width(), width):
        surface.blit(panorama, (x, top))


def draw_haze(surface: pygame.Surface, camera: Camera) -> None:
    """Fade whatever has been drawn on the floor, the more the nearer it is to the horizon."""
    draw_fog(surface, camera, Weather(haze=HAZE))


def draw_fog(surface: pygame.Surface, camera: Camera, weather: Weather) -> None:
    """Over the floor. Models get theirs by themselves."""
    if not weather.sight:
        clear, haze = _haze(surface.get_size(), weather.haze)
        surface.blit(clear, (0, round(camera.horizon)), special_flags=pygame.BLEND_RGB_MULT)
        surface.blit(haze, (0, round(camera.horizon)), special_flags=pygame.BLEND_RGB_ADD)
        return
    width, height = camera.size
    below = below_horizon(camera)
    rows = np.arange(below.top, height) + 0.5 - height / 2
    columns = np.linspace(-width / 2, width / 2, max(width // FOG_STEP, 1))[:, None]
    fall = np.maximum(-camera.forward[2] * camera.focal - camera.axes[1, 2] * rows, 1e-6)
    metres = abs(camera.position[2]) / fall * np.sqrt(camera.focal**2 + rows**2 + columns**2)
    fog = 255 * weather.fog(metres)
    if count := int((fog[0] > 4).sum()):
        dust = pygame.Surface((len(fog), count), pygame.SRCALPHA)
        dust.fill(weather.haze)
        pygame.surfarray.pixels_alpha(dust)[:] = fog[:, :count]
        surface.blit(pygame.transform.scale(dust, (width, count)), below)


def below_horizon(camera: Camera) -> pygame.Rect:
    width, height = camera.size
    top = max(0, min(math.floor(camera.horizon), height))
    return pygame.Rect(0, top, width, height - top)


def _gradient(size: tuple[int, int], stops: dict[float, Colour]) -> pygame.Surface:
    rows, colours = np.linspace(0, 1, size[1]), np.array(list(stops.values()))
    column = np.stack([np.interp(rows, list(stops), channel) for channel in colours.T], axis=1)
    surface = pygame.Surface((1, size[1]), depth=32)
    pygame.surfarray.blit_array(surface, column[None].astype(np.uint8))
    return pygame.transform.scale(surface, size)


@lru_cache(4)
def _haze(size: tuple[int, int], colour: Colour) -> tuple[pygame.Surface, pygame.Surface]:
    size = size[0], size[1] // 3
    density = {share / 12: (1 - share / 12) ** 4 for share in range(13)}
    clear = {at: mix((255, 255, 255), (0, 0, 0), dense) for at, dense in density.items()}
    haze = {at: mix((0, 0, 0), colour, dense) for at, dense in density.items()}
    return _gradient(size, clear), _gradient(size, haze)


@lru_cache(3)
def _scaled(sky: Sky, rows: int) -> pygame.Surface:
    source = pygame.Surface(sky.pixels.shape[1::-1], depth=32)
    pygame.surfarray.blit_array(source, sky.pixels[..., :3].swapaxes(0, 1))
    focal = FOCAL * rows
    return pygame.transform.smoothscale(source, (round(math.tau * focal), round(sky.top * focal)))
