"""Draws the arena, its walls and its cars, from above or in perspective."""

import math
import re
from functools import lru_cache, partial

import numpy as np
import pygame
from numpy.typing import ArrayLike

from gameod import drawing
from gameod.drawing import NOWHERE, RIBBONS_FAR, Camera, Content, Figure, Floats, Ribbons
from gameod.games.racing.view.layout import Layout, Racer, split
from gameod.games.racing.view.model import CAR, DISTANT_CAR, NOSE
from gameod.painter import BLACK, WHITE, Colour, mix

WALL_HEIGHT = 1.5
RIM_HEIGHT = 5.0
FLOOR = (10, 14, 36)
GRID = (34, 62, 128)
LOST_FLOOR = (52, 8, 24)
RIM = (90, 150, 255)
CLOSING_RIM = (255, 50, 60)
FLOOR_TILE = 20
CAR_NAME = re.compile(r"car[0-9]+")
CAR_SIZE = 4.2, 2.9, 2.2
TOP_SCALE = 1.45
"""Cars are drawn so much larger from above."""
SIGHT = 300
"""Metres within which the floor has lines and the rim has posts."""


def draw_chase(
    surface: pygame.Surface,
    camera: Camera,
    layout: Layout,
    rim: Colour,
    content: Content,
    focus: ArrayLike | None,
) -> None:
    """Nothing of the content may hide the point `focus`."""
    props, figures, shaded, models = [], [], [], _models(content, layout)
    eye = camera.position.tolist()
    for player, racer in layout.racers.items():
        distance = math.dist((racer.x, racer.y, 0), eye)
        if distance < 50 and camera.spot((racer.x, racer.y, 0), 3):
            shaded.append(racer)
        if distance > 10 and not camera.spot((racer.x, racer.y, 0), 4):
            continue
        if distance >= RIBBONS_FAR:
            props.append((distance, partial(_draw_speck, surface, camera, racer)))
        elif player in models:
            figures.append(_figure(models[player], racer, 1))
        else:
            props.append((distance, partial(_draw_car, surface, camera, racer, 1, distance < 60)))
    field = layout.inset, layout.size - layout.inset
    view = content.render(camera, layout.size, figures, field, focus)
    ribbons = Ribbons(camera, *split(layout.walls), WALL_HEIGHT)
    drawing.draw_sky(surface, camera)
    textured = _draw_floor(surface, camera, layout, content)
    ribbons.draw_reflections(surface, FLOOR, content.pace.thrifty)
    if not textured:
        _draw_grid(surface, camera, layout, GRID)
    drawing.draw_haze(surface, camera)
    for racer in shaded:
        _draw_shadow(surface, camera, racer)
    view.draw(surface)
    _draw_fence(surface, camera, layout, rim)
    ribbons.draw(surface, props, view, content.pace.thrifty)


def draw_top(
    surface: pygame.Surface, camera: Camera, layout: Layout, rim: Colour, content: Content
) -> None:
    """As on a map, the walls and cars are drawn over whatever stands or flies there."""
    surface.fill(drawing.GROUND)
    if not _draw_floor(surface, camera, layout, content):
        _draw_grid(surface, camera, layout, mix(GRID, FLOOR, 0.5))
    content.render(camera, layout.size, field=NOWHERE, brightness=0.5).draw(surface)
    unit = max(1, round(min(surface.get_size()) / 540))
    corners = _square(layout.inset, layout.size - layout.inset)
    for colour, width in ((mix(rim, BLACK, 0.65), 9), (rim, 3)):
        drawing.lines(surface, camera, corners, np.roll(corners, 1, 0), colour, width * unit)
    starts, ends, colours = split(layout.walls)
    drawing.lines(surface, camera, starts, ends, colours * 0.75, 4 * unit)
    drawing.lines(surface, camera, starts, ends, colours * 0.75 + 90, 2 * unit)
    models = _models(content, layout)
    figures = [_figure(name, layout.racers[player], TOP_SCALE) for player, name in models.items()]
    content.render_figures(camera, figures).draw(surface)
    for player, racer in layout.racers.items():
        if player not in models:
            _draw_car(surface, camera, racer, TOP_SCALE, True)
        if racer.car.hold:
            _draw_arrow(surface, camera, racer, 2 * unit)


def _models(content: Content, layout: Layout) -> dict[int, str]:
    """The name of each racer's model, if it has come. The players take the pack's cars in turn."""
    names = sorted(name for name in content.preloaded if CAR_NAME.fullmatch(name))
    there = {name for name in names if content.has_model(name)}
    chosen = {player: names[player % len(names)] for player in layout.racers} if names else {}
    return {player: name for player, name in chosen.items() if name in there}


def _figure(name: str, racer: Racer, scale: float) -> Figure:
    x, y, _ = _placed(racer, [((NOSE - CAR_SIZE[0] / 2) * scale, 0)])[0]
    length, width, height = (side * scale for side in CAR_SIZE)
    lift = 0.05 + width / 2 * math.sin(math.radians(abs(_lean(racer))))
    return Figure(
        name, (x, y, lift), (length, width, height), racer.yaw, _lean(racer), racer.colour
    )


def _lean(racer: Racer) -> float:
    return -max(-22, min(racer.swing * 1.6, 22))


def _square(low: float, high: float) -> Floats:
    return np.array([(low, low, 0), (high, low, 0), (high, high, 0), (low, high, 0)], float)


def _draw_floor(surface: pygame.Surface, camera: Camera, layout: Layout, content: Content) -> bool:
    """Returns whether it has the pack's texture."""
    whole, left = _square(0, layout.size), _square(layout.inset, layout.size - layout.inset)
    brightest = 96 if camera.pitch > -90 else 56  # the walls must stand out
    textured = content.draw_floor(surface, camera, "floor", FLOOR_TILE, left, brightest)
    if textured:
        _draw_border(surface, camera, whole, _square(-1e5, 1e5), drawing.GROUND)
    else:
        drawing.polygon(surface, camera, left, FLOOR)
    if layout.inset:
        _draw_border(surface, camera, left, whole, LOST_FLOOR)
    return textured


def _draw_border(
    surface: pygame.Surface, camera: Camera, inner: Floats, outer: Floats, colour: Colour
) -> None:
    for k in range(4):
        drawing.polygon(surface, camera, [inner[k - 1], inner[k], outer[k], outer[k - 1]], colour)


def _draw_grid(surface: pygame.Surface, camera: Camera, layout: Layout, colour: Colour) -> None:
    low, high = (np.clip(camera.position + d, 0, layout.size).tolist() for d in (-SIGHT, SIGHT))
    lines = drawing.grid(low, high, 10)
    if camera.pitch > -90:
        drawing.smooth_lines(surface, camera, *lines, colour, FLOOR)
    else:
        drawing.lines(surface, camera, *lines, colour, 1)


def _draw_fence(surface: pygame.Surface, camera: Camera, layout: Layout, rim: Colour) -> None:
    """The rim. A side that the camera is outside of would hide the race, so it is only a line."""
    low, high, (x, y, _) = layout.inset, layout.size - layout.inset, camera.position.tolist()
    panes, posts, rails, tops = _fence(low, high, (y > low, x < high, y < high, x > low))
    tint, width = mix(rim, BLACK, 0.84), max(1, surface.get_height() // 270)
    for pane in panes:
        drawing.glass(surface, camera, pane, tint)
    near = (np.abs(posts[0, :, 0] - x) < SIGHT) & (np.abs(posts[0, :, 1] - y) < SIGHT)
    thin = np.concatenate([posts.compress(near, 1), rails], 1)
    drawing.lines(surface, camera, thin[0], thin[1], mix(rim, drawing.GROUND, 0.5), 1)
    drawing.lines(surface, camera, tops[0], tops[1], mix(rim, WHITE, 0.3), width)
    corners = _square(low, high)
    drawing.lines(surface, camera, corners, corners[[1, 2, 3, 0]], mix(rim, WHITE, 0.2), width + 1)


@lru_cache(1)
def _fence(low: float, high: float, sides: tuple[bool, ...]) -> tuple[Floats, ...]:
    """The panes of those sides; then the starts and ends of their posts, rails and top rails."""
    corners, up = _square(low, high), np.array([0, 0, RIM_HEIGHT])
    a, b = corners[list(sides)], corners[[1, 2, 3, 0]][list(sides)]
    shares = np.arange(-low % 10, high - low, 10) / max(high - low, 1e-9)
    feet, tops = (a + np.multiply.outer(shares, b - a)).reshape(-1, 3), np.array([a, b]) + up
    rails = np.hstack([tops - up / 3, tops - up * 2 / 3])
    return np.stack([a, b, b + up, a + up], 1), np.array([feet, feet + up]), rails, tops


def _placed(racer: Racer, points: list[tuple[float, float]]) -> list[tuple[float, float, float]]:
    """Points given as (forwards, left) of a car, on the floor."""
    cos, sin = math.cos(math.radians(racer.yaw)), math.sin(math.radians(racer.yaw))
    back = NOSE if racer.stopped else 0
    return [
        (racer.x + (f - back) * cos - s * sin, racer.y + (f - back) * sin + s * cos, 0)
        for f, s in points
    ]


def _draw_shadow(surface: pygame.Surface, camera: Camera, racer: Racer) -> None:
    half = [(-1.7, 1.1), (-1.2, 1.55), (0.6, 1.45), (2.7, 0.4)]
    outline = _placed(racer, half + [(f, -s) for f, s in reversed(half)])
    drawing.polygon(surface, camera, outline, mix(FLOOR, racer.colour, 0.2))


def _draw_car(
    surface: pygame.Surface, camera: Camera, racer: Racer, scale: float, close: bool
) -> None:
    position = _placed(racer, [(0, 0)])[0]
    model = CAR if close else DISTANT_CAR
    model.draw(surface, camera, position, racer.colour, racer.yaw, _lean(racer), scale)


def _draw_speck(surface: pygame.Surface, camera: Camera, racer: Racer) -> None:
    if spot := camera.spot((racer.x, racer.y, 0.6), 1):
        radius = max(1.5, camera.focal / spot[2])
        pygame.draw.circle(surface, mix(racer.colour, WHITE, 0.5), spot[:2], radius)


def _draw_arrow(surface: pygame.Surface, camera: Camera, racer: Racer, width: int) -> None:
    starts = _placed(racer, [(at, side) for at in (5, 7.5, 10) for side in (1.3, -1.3)])
    tips = _placed(racer, [(at + 1.3, 0) for at in (5, 7.5, 10) for _ in range(2)])
    drawing.lines(surface, camera, np.array(starts), np.array(tips), racer.colour, width)
