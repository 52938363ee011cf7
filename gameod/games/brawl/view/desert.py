"""The sky, the ground with its shadows, and the dust in which they meet."""

import math
from functools import lru_cache

import numpy as np
import pygame

from gameod import drawing
from gameod.drawing import Camera, Content, Floats, Weather
from gameod.games.brawl.ruins.pack import GROUND_METRES
from gameod.games.brawl.ruins.plan import METRE
from gameod.games.brawl.ruins.textures import clouds
from gameod.games.brawl.state import SCOPE
from gameod.painter import WHITE

DUST, SAND, ZENITH, SHADE = (240, 190, 150), (205, 162, 116), (38, 62, 132), (158, 150, 184)
SUN = 0.74, 0.45, 0.5
EVENING = Weather(
    DUST,
    ambient=(0.44, 0.41, 0.52),
    lamps=((SUN, (0.62, 0.52, 0.3)), ((-0.6, 0.3, 0.74), (0.14, 0.13, 0.14))),
    sight=SCOPE / METRE,
)
"""Its fog ends where the scope does, so nobody is seen to appear."""
SKY_TOP = 1.2
"""The tangent of the angle above which the sky is plain."""
COARSE = 16
"""The pixels across between two samples of the fog on the ground."""


def draw_sky(surface: pygame.Surface, camera: Camera) -> None:
    (width, height), horizon = camera.size, round(camera.horizon)
    sky = _sky(height)
    top, around = horizon - sky.get_height(), sky.get_width()
    surface.fill(ZENITH, (0, 0, width, max(top, 0)))
    for x in range(round(camera.yaw / 360 * around + width / 2) % around - around, width, around):
        surface.blit(sky, (x, top))


def draw_ground(surface: pygame.Surface, camera: Camera, content: Content) -> None:
    x, y, _ = camera.position
    square = [(x + a, y + b, 0) for a, b in ((-1e4, -1e4), (1e4, -1e4), (1e4, 1e4), (-1e4, 1e4))]
    if not content.draw_floor(surface, camera, "ground", GROUND_METRES, square):
        surface.fill(SAND, _below(camera))
        drawing.lines(
            surface, camera, *drawing.grid((x - 24, y - 24), (x + 24, y + 24), 4), DUST, 1
        )


def draw_shadows(surface: pygame.Surface, camera: Camera, boxes: Floats) -> None:
    """A row a box: the middle of its foot, half its width and depth, and its height."""
    x, y, wide, deep, height = boxes.T
    dx, dy = -height * SUN[0] / SUN[2], -height * SUN[1] / SUN[2]
    xs = x + np.array([wide, wide, -wide, dx - wide, dx - wide, dx + wide])
    ys = y + np.array([-deep, deep, deep, dy + deep, dy - deep, dy - deep])
    corners = np.array([xs, ys, 0 * xs])
    reach = np.hypot(dx, dy) / 2 + np.hypot(wide, deep)
    corners = corners.T[camera.touches(corners.mean(1), reach)]
    plain = camera.depth(corners).min(1, initial=9) > 2
    outlines = camera.project(corners[plain]).tolist() + list(map(camera.outline, corners[~plain]))
    mask, below = _mask(camera.size), _below(camera)
    mask.fill(WHITE, below)
    drawn = [pygame.draw.polygon(mask, SHADE, outline) for outline in outlines if outline]
    if drawn := [box for box in drawn if box]:
        area = drawn[0].unionall(drawn).clip(below)
        surface.blit(mask, area, area, pygame.BLEND_RGB_MULT)


def draw_dust(surface: pygame.Surface, camera: Camera, weather: Weather) -> None:
    """The fog over the ground, which the things get by themselves."""
    (width, height), below = camera.size, _below(camera)
    rows = np.arange(below.top, height) + 0.5 - height / 2
    columns = np.linspace(-width / 2, width / 2, width // COARSE)[:, None]
    fall = np.maximum(-camera.forward[2] * camera.focal - camera.axes[1, 2] * rows, 1e-6)
    metres = camera.position[2] / fall * np.sqrt(camera.focal**2 + rows**2 + columns**2)
    fog = 255 * weather.fog(metres)
    if count := int((fog[0] > 4).sum()):
        dust = pygame.Surface((len(fog), count), pygame.SRCALPHA)
        dust.fill(weather.haze)
        pygame.surfarray.pixels_alpha(dust)[:] = fog[:, :count]
        surface.blit(pygame.transform.scale(dust, (width, count)), below)


def _below(camera: Camera) -> pygame.Rect:
    width, height = camera.size
    top = max(0, min(math.floor(camera.horizon), height))
    return pygame.Rect(0, top, width, height - top)


@lru_cache(1)
def _mask(size: tuple[int, int]) -> pygame.Surface:
    return pygame.Surface(size, depth=32)


@lru_cache(1)
def _sky(rows: int) -> pygame.Surface:
    """All the way round, for a picture of so many rows."""
    bearing = np.linspace(0, -math.tau, 1024, endpoint=False)[:, None]
    up = np.linspace(SKY_TOP, 0, 200)
    stops = {0: DUST, 0.06: DUST, 0.2: (226, 166, 156), 0.5: (120, 130, 184), SKY_TOP: ZENITH}
    sky = np.stack([np.interp(up, list(stops), part) for part in zip(*stops.values(), strict=True)])
    sky = sky.T[None].repeat(len(bearing), 0)

    def cover(share: Floats, colour: tuple[int, int, int]) -> None:
        sky[:] += (np.array(colour) - sky) * share.clip(0, 1)[..., None]

    noise = clouds(256, 40, 20) + 0.4 * clouds(256, 10, 21)
    streaks = np.tile(noise, (4, 1))[:, (np.sqrt(up) * 700).astype(int) % 256]
    cover((streaks - 0.5).clip(0, 1.4) * 0.4 * np.sin(up.clip(0, 0.8) * 3.9) ** 2, (255, 214, 196))
    aside = (bearing - math.atan2(SUN[1], SUN[0]) + math.pi) % math.tau - math.pi
    from_sun = np.hypot(aside, up - 0.42)
    cover(0.9 * np.exp(-from_sun * 5) * np.minimum(up * 8, 1), (255, 232, 180))
    cover((0.05 - from_sun) * 90, (255, 252, 236))
    for seed, tall, colour in ((0, 0.17, (196, 146, 156)), (100, 0.12, (176, 122, 132))):
        ridge = np.interp(np.arange(1024) / 4, np.arange(256), noise[seed], period=256)[:, None]
        top = tall * (0.85 + 0.3 * np.tanh(1.5 * ridge) + 0.04 * ridge)
        cover(((top - up) * 170).clip(0, 1) * ((up - 0.03) * 7).clip(0, 1), colour)
    small = pygame.Surface(sky.shape[:2], depth=32)
    pygame.surfarray.blit_array(small, sky.astype(np.uint8))
    focal = rows * 0.8
    return pygame.transform.smoothscale(small, (round(focal * 7.2), round(focal * SKY_TOP)))
