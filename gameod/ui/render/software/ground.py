"""The floor with what lies on it, in software."""

from functools import lru_cache

import numpy as np
import pygame

from gameod.ui.render.camera import Camera, Floats
from gameod.ui.render.draw_list import DrawList, Floor, Light
from gameod.ui.render.geometry import grid
from gameod.ui.render.sky import GROUND
from gameod.ui.render.software import shapes
from gameod.ui.render.software.models import Models
from gameod.ui.render.software.sky import below_horizon
from gameod.ui.toolkit.palette import BLACK, WHITE, mix

FAR_AWAY = 1e5
GRID_LINES = 30
"""To each side of the camera."""
LEAST_POOL_PIXELS = 20
"""Of a radius. A smaller pool of light is left out."""


def draw_floor(surface: pygame.Surface, camera: Camera, floor: Floor, models: Models) -> bool:
    """Everything below the horizon. Returns whether it has its image."""
    x, y, _ = camera.position.tolist()
    everywhere = _rectangle(x - FAR_AWAY, y - FAR_AWAY, x + FAR_AWAY, y + FAR_AWAY)
    corners = _rectangle(*floor.box) if floor.box else everywhere
    textured = bool(floor.image) and models.draw_floor(
        surface, camera, floor.image, floor.tile, corners, floor.brightest
    )
    if not textured:
        surface.fill(GROUND if floor.box else floor.colour, below_horizon(camera))
    if floor.box and textured:
        for k in range(4):
            border = [corners[k - 1], corners[k], everywhere[k], everywhere[k - 1]]
            shapes.polygon(surface, camera, border, GROUND)
    elif floor.box:
        shapes.polygon(surface, camera, corners, floor.colour)
    return textured


def draw_grid(surface: pygame.Surface, camera: Camera, floor: Floor) -> None:
    if not floor.grid:
        return
    step, colour = floor.grid
    box = floor.box or (-np.inf, -np.inf, np.inf, np.inf)
    low = np.clip(camera.position[:2] - GRID_LINES * step, box[:2], box[2:]).tolist()
    high = np.clip(camera.position[:2] + GRID_LINES * step, box[:2], box[2:]).tolist()
    if camera.pitch > -90:
        shapes.smooth_lines(surface, camera, *grid(low, high, step), colour, floor.colour)
    else:
        shapes.lines(surface, camera, *grid(low, high, step), colour, 1)


def draw_pool(surface: pygame.Surface, camera: Camera, pool: Light) -> None:
    spot = camera.spot(pool.at, pool.radius)
    if spot and pool.radius * camera.focal / spot[2] > LEAST_POOL_PIXELS:
        width = 1.1 * pool.radius * camera.focal / spot[2]
        slant = min(abs(camera.position[2]) / spot[2], 1)
        patch = pygame.Surface((width, width * slant), 0, surface)
        colour = mix(BLACK, pool.colour, min(max(pool.strength, 0) / 4, 1))
        pygame.draw.ellipse(patch, colour, patch.get_rect())
        surface.blit(patch, patch.get_rect(center=spot[:2]), special_flags=pygame.BLEND_RGB_ADD)


def draw_shadows(surface: pygame.Surface, draw_list: DrawList) -> None:
    camera, lamps, boxes = draw_list.camera, draw_list.weather.lamps, draw_list.shadow_boxes
    if boxes is None or not lamps or lamps[0][0][2] <= 0:
        return
    sun_x, sun_y, sun_z = lamps[0][0]
    x, y, wide, deep, height = boxes.T
    wide, deep = np.copysign(wide, sun_x), np.copysign(deep, sun_y)
    dx, dy = -height * sun_x / sun_z, -height * sun_y / sun_z
    xs = x + np.array([wide, wide, -wide, dx - wide, dx - wide, dx + wide])
    ys = y + np.array([-deep, deep, deep, dy + deep, dy - deep, dy - deep])
    corners = np.array([xs, ys, 0 * xs])
    reach = np.hypot(dx, dy) / 2 + np.hypot(wide, deep)
    corners = corners.T[camera.touches(corners.mean(1), reach)]
    plain = camera.depth(corners).min(1, initial=9) > 2
    outlines = camera.project(corners[plain]).tolist() + list(map(camera.outline, corners[~plain]))
    shade = [round(255 * share) for share in draw_list.weather.shade]
    mask, below = _mask(camera.size), below_horizon(camera)
    mask.fill(WHITE, below)
    drawn = [pygame.draw.polygon(mask, shade, outline) for outline in outlines if outline]
    if drawn := [box for box in drawn if box]:
        area = drawn[0].unionall(drawn).clip(below)
        surface.blit(mask, area, area, pygame.BLEND_RGB_MULT)


def _rectangle(left: float, near: float, right: float, far: float) -> Floats:
    return np.array([(left, near, 0), (right, near, 0), (right, far, 0), (left, far, 0)], float)


@lru_cache(2)
def _mask(size: tuple[int, int]) -> pygame.Surface:
    return pygame.Surface(size, depth=32)
