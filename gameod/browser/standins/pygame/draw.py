"""`pygame.draw`. As there, shapes have hard edges, and replace the pixels that they cover."""

import math
from collections.abc import Sequence
from typing import Any

from .color import packed
from .rect import Rect, box_of
from .surface import Surface

Point = Sequence[float]
ARC_STEP = 0.05
"""Radians between the corners of the polygon that an arc is drawn as."""


def rect(
    surface: Surface,
    color: Any,
    rect: Any,
    width: int = 0,
    border_radius: int = 0,
    border_top_left_radius: int = -1,
    border_top_right_radius: int = -1,
    border_bottom_left_radius: int = -1,
    border_bottom_right_radius: int = -1,
) -> Rect:
    x, y, across, down = box_of(rect)
    if width < 0 or across <= 0 or down <= 0:
        return Rect._of(x, y, 0, 0)
    corners = (
        border_top_left_radius,
        border_top_right_radius,
        border_bottom_left_radius,
        border_bottom_right_radius,
    )
    if not width and max(border_radius, *corners) <= 0:
        return surface.fill(color, (x, y, across, down))
    radii = [int(max(border_radius if radius < 0 else radius, 0)) for radius in corners]
    surface._draw("shape", packed(color), x, y, "roundedBox", across, down, int(width), *radii)
    return surface._changed(x, y, across, down)


def circle(
    surface: Surface,
    color: Any,
    center: Point,
    radius: float,
    width: int = 0,
    draw_top_right: bool = False,
    draw_top_left: bool = False,
    draw_bottom_left: bool = False,
    draw_bottom_right: bool = False,
) -> Rect:
    x, y, radius = int(center[0]), int(center[1]), int(radius)
    if radius < 1 or width < 0:
        return Rect._of(x, y, 0, 0)
    left, top, side = x - radius, y - radius, 2 * radius
    command = "shape", packed(color), left, top, "ellipse", side, side, int(width)
    if not (draw_top_left or draw_top_right or draw_bottom_left or draw_bottom_right):
        surface._draw(*command)
        return surface._changed(left, top, side, side)
    clip = surface.get_clip()
    for wanted, corner in (
        (draw_top_left, (left, top)),
        (draw_top_right, (x, top)),
        (draw_bottom_left, (left, y)),
        (draw_bottom_right, (x, y)),
    ):
        if wanted:
            surface.set_clip(clip.clip(corner, (radius, radius)))
            surface._draw(*command)
    surface.set_clip(clip)
    return surface._changed(left, top, side, side)


def ellipse(surface: Surface, color: Any, rect: Any, width: int = 0) -> Rect:
    x, y, across, down = box_of(rect)
    if width < 0 or across <= 0 or down <= 0:
        return Rect._of(x, y, 0, 0)
    surface._draw("shape", packed(color), x, y, "ellipse", across, down, int(width))
    return surface._changed(x, y, across, down)


def arc(
    surface: Surface, color: Any, rect: Any, start_angle: float, stop_angle: float, width: int = 1
) -> Rect:
    x, y, across, down = box_of(rect)
    if width <= 0:
        return Rect._of(x, y, 0, 0)
    turn = stop_angle - start_angle + (math.tau if stop_angle < start_angle else 0)
    turn = max(0, min(turn, math.tau))
    steps = math.ceil(turn / ARC_STEP) + 1
    angles = [start_angle + turn * step / steps for step in range(steps + 1)]

    def edge(inset: float) -> list[Point]:
        wide, high = max(across / 2 - inset, 0), max(down / 2 - inset, 0)
        middle_x, middle_y = x + across / 2, y + down / 2
        return [(middle_x + wide * math.cos(a), middle_y - high * math.sin(a)) for a in angles]

    return polygon(surface, color, edge(0.5) + edge(width - 0.5)[::-1])


def polygon(surface: Surface, color: Any, points: Sequence[Point], width: int = 0) -> Rect:
    if width:
        return lines(surface, color, True, points, width)
    if len(points) < 3:
        raise ValueError("points argument must contain more than 2 points")
    xs, ys = _coordinates(points)
    surface._draw("polygon", packed(color), xs, ys)
    return _around(surface, xs, ys, 1)


def line(surface: Surface, color: Any, start_pos: Point, end_pos: Point, width: int = 1) -> Rect:
    return lines(surface, color, False, (start_pos, end_pos), width)


def lines(
    surface: Surface, color: Any, closed: bool, points: Sequence[Point], width: int = 1
) -> Rect:
    xs, ys = _coordinates(_path(points, closed))
    if width < 1:
        return Rect._of(xs[0], ys[0], 0, 0)
    surface._draw("lines", packed(color), xs, ys, int(width))
    return _around(surface, xs, ys, int(width))


def aaline(surface: Surface, color: Any, start_pos: Point, end_pos: Point, blend: int = 1) -> Rect:
    return aalines(surface, color, False, (start_pos, end_pos))


def aalines(
    surface: Surface, color: Any, closed: bool, points: Sequence[Point], blend: int = 1
) -> Rect:
    path = _path(points, closed)
    surface._draw("smoothLines", packed(color), [(float(x), float(y)) for x, y in path])
    return _around(surface, *_coordinates(path), 2)


def _path(points: Sequence[Point], closed: bool) -> Sequence[Point]:
    if len(points) < 2:
        raise ValueError("points argument must contain 2 or more points")
    return [*points, points[0]] if closed and len(points) > 2 else points


def _coordinates(points: Sequence[Point]) -> tuple[list[int], list[int]]:
    return [int(point[0]) for point in points], [int(point[1]) for point in points]


def _around(surface: Surface, xs: list[int], ys: list[int], width: int) -> Rect:
    left, top, before = min(xs), min(ys), (width - 1) // 2
    across, down = max(xs) - left + width, max(ys) - top + width
    return surface._changed(left - before, top - before, across, down)
