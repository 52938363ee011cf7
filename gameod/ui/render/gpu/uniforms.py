"""What is the same for a whole picture, in the order of the block in `common.glsl`."""

import math
from typing import NamedTuple

import numpy as np

from gameod.ui.render.camera import NEAR, Camera
from gameod.ui.render.draw_list import LINE_ROWS, DrawList, Floor
from gameod.ui.render.gpu.device import Floats32
from gameod.ui.render.sky import GROUND
from gameod.ui.render.weather import HAZE_METRES
from gameod.ui.toolkit.palette import Colour

LAMPS = 4
CLEARING = 4.0
"""Metres around the focus that nothing may hide."""
SHADOW_METRES = 34
"""The radius that has shadows, for a camera on the ground. From higher up it is larger."""
CASTER_METRES = 200
"""How far beyond that, towards the lamp, something can cast one."""
NO_EDGE = 1e9

Row = tuple[float, float, float, float]
_NOTHING: Row = 0, 0, 0, 0


class ShadowView(NamedTuple):
    """The part of the world that the first lamp's shadow map covers."""

    middle: tuple[float, float, float]
    radius: float
    rows: tuple[Row, Row, Row]
    texel: float
    """In metres."""


def shadow_view(draw_list: DrawList, side: int) -> ShadowView | None:
    """It moves by whole texels and grows by steps, so that the edges of shadows hold still."""
    lamps, camera = draw_list.weather.lamps, draw_list.camera
    if draw_list.flat or not lamps or lamps[0][0][2] <= 0:
        return None
    x, y, height = camera.position.tolist()
    steps = round(math.log(1 + 1.5 * abs(height) / SHADOW_METRES, 1.25))
    radius = SHADOW_METRES * 1.25**steps
    looked_at = abs(height) / math.tan(math.radians(min(max(-camera.pitch, 1), 89)))
    ahead = min(looked_at + 0.3 * radius * math.cos(math.radians(camera.pitch)), 0.7 * radius)
    turn = math.radians(camera.yaw)
    middle = x + ahead * math.cos(turn), y + ahead * math.sin(turn), 0.0

    sun_x, sun_y, sun_z = lamps[0][0]
    bearing, rise = math.atan2(sun_y, sun_x), math.atan2(sun_z, math.hypot(sun_x, sun_y))
    cos, sin, flat, up = math.cos(bearing), math.sin(bearing), math.cos(rise), math.sin(rise)
    texel = 2 * radius / side

    def row(a: float, b: float, c: float, reach: float) -> Row:
        offset = round((a * middle[0] + b * middle[1]) / texel) * texel
        return a / reach, b / reach, c / reach, -offset / reach

    rows = (
        row(-sin, cos, 0, radius),
        row(-cos * up, -sin * up, flat, radius),
        row(-cos * flat, -sin * flat, -up, radius + CASTER_METRES),
    )
    return ShadowView(middle, radius, rows, texel)


def has_mirror(draw_list: DrawList) -> bool:
    """Whether the floor reflects what stands on it."""
    return bool(draw_list.floor and draw_list.floor.gloss) and not draw_list.flat


def uniforms_of(
    draw_list: DrawList, scale: float, shadow: ShadowView | None, floor_light: float | None
) -> Floats32:
    """`floor_light` multiplies the floor's image, and is None if that has not come."""
    camera, weather, sky = draw_list.camera, draw_list.weather, draw_list.sky
    floor = draw_list.floor or Floor()
    right, down, forward = camera.axes.tolist()
    # Haze lies along the ground, so there is none between a map and its camera.
    haze_rate = math.hypot(*forward[:2]) / (HAZE_METRES * max(scale, 1))
    lamps = [*weather.lamps, *[((0, 0, 1), (0, 0, 0))] * LAMPS][:LAMPS]
    focus = _NOTHING if draw_list.focus is None else (*np.array(draw_list.focus).flat, CLEARING)
    plain = *_shares(floor.colour), 0
    rows = [
        (*camera.position.tolist(), _near_plane(camera, draw_list.flat)),
        (*right, camera.focal),
        (*down, camera.size[1] / LINE_ROWS),
        (*forward, haze_rate),
        (*camera.size, draw_list.glow, sky.top if sky else 0),
        (*weather.ambient, weather.sight or 0),
        (*_shares(weather.haze), 0),
        *((*towards, 0) for towards, _ in lamps),
        *((*light, 0) for _, light in lamps),
        *(shadow.rows if shadow else [_NOTHING] * 3),
        (*weather.shade, shadow.texel if shadow else 0),
        focus,
        floor.box or (-NO_EDGE, -NO_EDGE, NO_EDGE, NO_EDGE),
        plain if floor_light is None else (floor_light, floor_light, floor_light, floor.tile),
        (*_shares(floor.grid[1]), floor.grid[0]) if floor.grid else _NOTHING,
        (*_shares(GROUND), 0 if draw_list.flat else floor.gloss),
        (*_shares(sky.pixels[0, 0, :3].tolist() if sky else weather.haze), 0),
    ]
    return np.array(rows, np.float32)


def _near_plane(camera: Camera, flat: bool) -> float:
    """A map's camera is far away, where depths could not otherwise be told apart."""
    return max(NEAR, float(camera.position[2]) / 4) if flat else NEAR


def _shares(colour: Colour) -> tuple[float, float, float]:
    return colour[0] / 255, colour[1] / 255, colour[2] / 255
