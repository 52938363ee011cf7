"""Draws the arena, its walls and its cars, from above or in perspective."""

import math
from functools import partial

import numpy as np
import pygame

from gameod.games.racing.view.layout import Layout, Racer, split
from gameod.games.racing.view.model import CAR, DISTANT_CAR, NOSE
from gameod.ui import drawing, sky
from gameod.ui.camera import Camera, Floats
from gameod.ui.palette import BLACK, WHITE, Colour, mix
from gameod.ui.ribbons import FAR, Ribbons

WALL_HEIGHT = 1.5
RIM_HEIGHT = 5.0
FLOOR = (10, 14, 36)
GRID = (34, 62, 128)
LOST_FLOOR = (52, 8, 24)
RIM = (90, 150, 255)
CLOSING_RIM = (255, 50, 60)
SIGHT = 300
"""Metres within which the floor has lines and the rim has posts."""


def draw_chase(surface: pygame.Surface, camera: Camera, layout: Layout, rim: Colour) -> None:
    ribbons = Ribbons(camera, *split(layout.walls), WALL_HEIGHT)
    sky.draw_sky(surface, camera)
    _draw_floor(surface, camera, layout)
    ribbons.draw_reflections(surface, FLOOR)
    _draw_grid(surface, camera, layout, GRID)
    sky.draw_haze(surface, camera)
    _draw_fence(surface, camera, layout, rim)
    props = []
    for racer in layout.racers.values():
        distance = math.dist((racer.x, racer.y, 0), camera.position)
        if distance < 50 and camera.sees((racer.x, racer.y, 0), 3):
            _draw_shadow(surface, camera, racer)
        draw = partial(_draw_car, surface, camera, racer, 1, distance < 60)
        far = partial(_draw_speck, surface, camera, racer)
        props.append((distance, draw if distance < FAR else far))
    ribbons.draw(surface, props)


def draw_top(surface: pygame.Surface, camera: Camera, layout: Layout, rim: Colour) -> None:
    surface.fill(sky.GROUND)
    _draw_floor(surface, camera, layout)
    _draw_grid(surface, camera, layout, mix(GRID, FLOOR, 0.5))
    unit = max(1, round(min(surface.get_size()) / 540))
    corners = _square(layout.inset, layout.size - layout.inset)
    for colour, width in ((mix(rim, BLACK, 0.65), 9), (rim, 3)):
        drawing.lines(surface, camera, corners, np.roll(corners, 1, 0), colour, width * unit)
    starts, ends, colours = split(layout.walls)
    drawing.lines(surface, camera, starts, ends, colours * 0.75, 4 * unit)
    drawing.lines(surface, camera, starts, ends, colours * 0.75 + 90, 2 * unit)
    for racer in layout.racers.values():
        _draw_car(surface, camera, racer, 1.45, True)
        if racer.car.hold:
            _draw_arrow(surface, camera, racer, 2 * unit)


def _square(low: float, high: float) -> Floats:
    return np.array([(low, low, 0), (high, low, 0), (high, high, 0), (low, high, 0)], float)


def _draw_floor(surface: pygame.Surface, camera: Camera, layout: Layout) -> None:
    if layout.inset:
        drawing.polygon(surface, camera, _square(0, layout.size), LOST_FLOOR)
    drawing.polygon(surface, camera, _square(layout.inset, layout.size - layout.inset), FLOOR)


def _draw_grid(surface: pygame.Surface, camera: Camera, layout: Layout, colour: Colour) -> None:
    low, high = (np.clip(camera.position + d, 0, layout.size).tolist() for d in (-SIGHT, SIGHT))
    lines = drawing.grid(low, high, 10)
    if camera.pitch > -90:
        drawing.smooth_lines(surface, camera, *lines, colour)
    else:
        drawing.lines(surface, camera, *lines, colour, 1)


def _draw_fence(surface: pygame.Surface, camera: Camera, layout: Layout, rim: Colour) -> None:
    """The rim. A side that the camera is outside of would hide the race, so it is only a line."""
    corners, up = _square(layout.inset, layout.size - layout.inset), np.array([0, 0, RIM_HEIGHT])
    ends, width = np.roll(corners, -1, 0), max(1, surface.get_height() // 270)
    for a, b in zip(corners, ends, strict=True):
        along, sight = b - a, camera.position - a
        if along[0] * sight[1] <= along[1] * sight[0]:
            continue
        drawing.polygon(surface, camera, [a, b, b + up, a + up], mix(rim, sky.GROUND, 0.8))
        length = float(np.abs(along).sum())
        posts = a + along * (np.arange(-layout.inset % 10, length, 10) / length)[:, None]
        posts = posts[np.abs(posts - camera.position).max(axis=1) < SIGHT]
        rails = np.outer((1 / 3, 2 / 3), up)
        starts, stops = np.vstack([posts, a + rails]), np.vstack([posts + up, b + rails])
        drawing.lines(surface, camera, starts, stops, mix(rim, sky.GROUND, 0.5), 1)
        drawing.lines(surface, camera, (a + up)[None], (b + up)[None], mix(rim, WHITE, 0.3), width)
    drawing.lines(surface, camera, corners, ends, rim, width)


def _placed(racer: Racer, points: list[tuple[float, float]]) -> Floats:
    """Points given as (forwards, left) of a car, on the floor."""
    cos, sin = math.cos(math.radians(racer.yaw)), math.sin(math.radians(racer.yaw))
    back = NOSE if racer.stopped else 0
    return np.array(
        [
            (racer.x + (f - back) * cos - s * sin, racer.y + (f - back) * sin + s * cos, 0)
            for f, s in points
        ]
    )


def _draw_shadow(surface: pygame.Surface, camera: Camera, racer: Racer) -> None:
    half = [(-1.7, 1.1), (-1.2, 1.55), (0.6, 1.45), (2.7, 0.4)]
    outline = _placed(racer, half + [(f, -s) for f, s in reversed(half)])
    pygame.draw.polygon(surface, mix(FLOOR, racer.colour, 0.2), camera.project(outline).tolist())


def _draw_car(
    surface: pygame.Surface, camera: Camera, racer: Racer, scale: float, close: bool
) -> None:
    lean = max(-22, min(racer.swing * 1.6, 22))
    position = _placed(racer, [(0, 0)])[0]
    model = CAR if close else DISTANT_CAR
    model.draw(surface, camera, position, racer.colour, racer.yaw, -lean, scale)


def _draw_speck(surface: pygame.Surface, camera: Camera, racer: Racer) -> None:
    if camera.sees(at := (racer.x, racer.y, 0.6), 1):
        radius = max(1.5, camera.focal / float(camera.depth(at)))
        pygame.draw.circle(
            surface, mix(racer.colour, WHITE, 0.5), camera.project(at).tolist(), radius
        )


def _draw_arrow(surface: pygame.Surface, camera: Camera, racer: Racer, width: int) -> None:
    starts = _placed(racer, [(at, side) for at in (5, 7.5, 10) for side in (1.3, -1.3)])
    tips = _placed(racer, [(at + 1.3, 0) for at in (5, 7.5, 10) for _ in range(2)])
    drawing.lines(surface, camera, starts, tips, racer.colour, width)
