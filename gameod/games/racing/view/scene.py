"""Describes the arena, its walls and its cars, from above or in perspective."""

import math
import re
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from gameod.drawing import (
    GROUND,
    Camera,
    Content,
    DrawList,
    Figure,
    Floats,
    Floor,
    Walls,
    night_sky,
)
from gameod.games.racing.view.layout import Layout, Racer, split
from gameod.games.racing.view.model import CAR, DISTANT_CAR, HEIGHT, LENGTH, WIDTH
from gameod.painter import BLACK, WHITE, Colour, mix

WALL_HEIGHT = 1.5
RIM_HEIGHT = 5.0
FLOOR = (10, 14, 36)
GRID = (34, 62, 128)
LOST_FLOOR = (52, 8, 24)
RIM = (90, 150, 255)
CLOSING_RIM = (255, 50, 60)
FLOOR_TILE = 20
GRID_STEP = 10
CAR_NAME = re.compile(r"car[0-9]+")
WHITENESS = 0.8
"""A car is nearly white, so that it stands out from its own walls."""
MOST_LEAN = 10
TOP_SCALE = 1.25
"""Cars are drawn so much larger from above."""
SIGHT, SIGHT_STEP = 300, 20
"""Metres within which the rim has posts, and which the camera moves until they are chosen anew."""
SPECK_PIXELS, PLAIN_PIXELS = 3, 8
"""To a metre. A car that is smaller is a speck of light, or a plain wedge if it has no model."""


def chase(
    camera: Camera, layout: Layout, rim: Colour, content: Content, focus: ArrayLike | None
) -> DrawList:
    """Nothing of the content may hide the point `focus`."""
    draw_list = _arena(camera, layout, GRID, brightest=96 if camera.pitch > -90 else 56)
    draw_list.sky = night_sky()
    draw_list.focus = focus
    draw_list.glow = 0.6
    _add_fence(draw_list, layout, rim)
    models, eye = _models(content, layout), camera.position.tolist()
    for player, racer in layout.racers.items():
        distance = math.dist((racer.x, racer.y, 0), eye)
        if distance > 10 and not camera.spot((racer.x, racer.y, 0), 4):
            continue
        if distance * SPECK_PIXELS > camera.focal:
            draw_list.flare((racer.x, racer.y, 0.8), 2, racer.colour)
            continue
        x, y, _ = _placed(racer, [(-LENGTH / 2, 0)])[0]
        draw_list.pool(x, y, 4.2, racer.colour, 0.7)
        draw_list.flare((racer.x, racer.y, 0.3), 0.7, racer.colour)
        if player in models:
            draw_list.figures.append(_figure(models[player], racer, 1))
        else:
            _add_stand_in(draw_list, racer, 1, close=distance * PLAIN_PIXELS < camera.focal)
    return draw_list


def top(camera: Camera, layout: Layout, rim: Colour, content: Content) -> DrawList:
    draw_list = _arena(camera, layout, mix(GRID, FLOOR, 0.5), brightest=56)
    draw_list.flat = True
    draw_list.brightness = 0.5
    draw_list.glow = 1.6
    corners = _square(layout.inset, layout.size - layout.inset)
    for colour, width in ((mix(rim, BLACK, 0.65), 9), (rim, 3)):
        draw_list.lines(corners, corners[[1, 2, 3, 0]], colour, width)
    models = _models(content, layout)
    for player, racer in layout.racers.items():
        _add_chevron(draw_list, racer)
        if player in models:
            draw_list.figures.append(_figure(models[player], racer, TOP_SCALE))
        else:
            _add_stand_in(draw_list, racer, TOP_SCALE, close=True)
        if racer.car.hold:
            _add_arrow(draw_list, racer)
    return draw_list


def _arena(camera: Camera, layout: Layout, grid: Colour, brightest: int) -> DrawList:
    """The floor, dim enough for the walls to stand out, and the walls."""
    low, high = layout.inset, layout.size - layout.inset
    floor = Floor(
        image="floor",
        tile=FLOOR_TILE,
        colour=FLOOR,
        grid=(GRID_STEP, grid),
        box=(low, low, high, high),
        brightest=brightest,
        gloss=0.7,
    )
    walls = Walls(*split(layout.walls), WALL_HEIGHT)
    draw_list = DrawList(camera, floor=floor, walls=walls, arena=layout.size)
    if layout.inset:
        inner, outer = _square(low, high), _square(0, layout.size)
        border = [[inner[k - 1], inner[k], outer[k], outer[k - 1]] for k in range(4)]
        draw_list.polygon(border, LOST_FLOOR)
    return draw_list


def _models(content: Content, layout: Layout) -> dict[int, str]:
    """The name of each racer's model, if it has come. The players take the pack's cars in turn."""
    names = sorted(name for name in content.preloaded if CAR_NAME.fullmatch(name))
    there = {name for name in names if content.has_model(name)}
    chosen = {player: names[player % len(names)] for player in layout.racers} if names else {}
    return {player: name for player, name in chosen.items() if name in there}


def _figure(name: str, racer: Racer, scale: float) -> Figure:
    x, y, _ = _placed(racer, [(-LENGTH / 2 * scale, 0)])[0]
    size = LENGTH * scale, WIDTH * scale, HEIGHT * scale
    tint = mix(racer.colour, WHITE, WHITENESS)
    return Figure(name, (x, y, 0.1), size, racer.yaw, _lean(racer), tint, flash=0.25)


def _lean(racer: Racer) -> float:
    return -max(-MOST_LEAN, min(racer.swing, MOST_LEAN))


def _square(low: float, high: float) -> Floats:
    return np.array([(low, low, 0), (high, low, 0), (high, high, 0), (low, high, 0)], float)


def _add_fence(draw_list: DrawList, layout: Layout, rim: Colour) -> None:
    """The rim. A side that the camera is outside of would hide the race, so it is only a line."""
    low, high = layout.inset, layout.size - layout.inset
    x, y, _ = draw_list.camera.position.tolist()
    sides = y > low, x < high, y < high, x > low
    panes, thin, tops, feet = _fence(low, high, sides, round(x / SIGHT_STEP), round(y / SIGHT_STEP))
    draw_list.glass(panes, mix(rim, BLACK, 0.84))
    draw_list.lines(thin[0], thin[1], mix(rim, GROUND, 0.5))
    draw_list.lines(tops[0], tops[1], mix(rim, WHITE, 0.3), width=2)
    draw_list.lines(feet[0], feet[1], mix(rim, WHITE, 0.2), width=3)


@lru_cache(4)
def _fence(
    low: float, high: float, sides: tuple[bool, ...], column: int, row: int
) -> tuple[Floats, ...]:
    """The panes of those sides; the starts and ends of their posts and rails, and of their top
    rails; and those of the foot of every side. The camera's place is in steps of SIGHT_STEP."""
    corners, up = _square(low, high), np.array([0, 0, RIM_HEIGHT])
    around = np.array([corners, corners[[1, 2, 3, 0]]])
    a, b = around[:, list(sides)]
    shares = np.arange(-low % 10, high - low, 10) / max(high - low, 1e-9)
    feet, tops = (a + np.multiply.outer(shares, b - a)).reshape(-1, 3), np.array([a, b]) + up
    rails = np.hstack([tops - up / 3, tops - up * 2 / 3])
    panes = np.stack([a, b, b + up, a + up], 1)
    gaps = np.abs(feet[:, :2] - (column * SIGHT_STEP, row * SIGHT_STEP)).max(axis=1)
    near = feet[gaps < SIGHT + SIGHT_STEP / 2]
    return panes, np.hstack([np.array([near, near + up]), rails]), tops, around + up / 50


def _placed(racer: Racer, points: list[tuple[float, float]]) -> list[tuple[float, float, float]]:
    """Points given as (forwards, left) of a car's nose, on the floor."""
    cos, sin = math.cos(math.radians(racer.yaw)), math.sin(math.radians(racer.yaw))
    return [(racer.x + f * cos - s * sin, racer.y + f * sin + s * cos, 0) for f, s in points]


def _add_stand_in(draw_list: DrawList, racer: Racer, scale: float, close: bool) -> None:
    position = _placed(racer, [(0, 0)])[0]
    model = CAR if close else DISTANT_CAR
    draw_list.solid(model, position, racer.colour, racer.yaw, _lean(racer), scale)


def _add_chevron(draw_list: DrawList, racer: Racer) -> None:
    """From above a car is hardly wider than its wall. This marks the point that collides."""
    nose, *wings = _placed(racer, [(0, 0), (-2.6, 1.1), (-2.6, -1.1)])
    draw_list.lines([nose, nose], wings, WHITE, width=2)


def _add_arrow(draw_list: DrawList, racer: Racer) -> None:
    starts = _placed(racer, [(at, side) for at in (3, 5.5, 8) for side in (1.3, -1.3)])
    tips = _placed(racer, [(at + 1.3, 0) for at in (3, 5.5, 8) for _ in range(2)])
    draw_list.lines(starts, tips, racer.colour, width=2)
