"""Chooses the part of a sketch's world that is drawn, and the part of that which is shown."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from gameod.ui.sketch import Place, Sketch

CLOSER = 0.35
"""A shot of some players is wider than most whole sketches, so only this much of it is shown."""
ACTOR_ROOM = 2.5
"""A shot's height, in distances from its centre to the farthest of its players."""
SAFE_AREA = 0.8
"""The share of the view within which a shot keeps its first player."""


class Framing(NamedTuple):
    """Which part of the world one frame shows."""

    camera: tuple[int, int] = (0, 0)
    """The place in the world at the picture's top left corner."""
    crop: Place = (0, 0)
    """The picture's top left pixel that is shown."""
    zoom: float = 1


def frame_place(sketch: Sketch, centre: Sequence[float], zoom: float = 1) -> Framing:
    """As near to `centre` as can be, while showing nothing outside the world."""
    world = sketch.world_size or sketch.size
    camera_x, crop_x = _along(centre[0], sketch.size[0], world[0], zoom)
    camera_y, crop_y = _along(centre[1], sketch.size[1], world[1], zoom)
    return Framing((camera_x, camera_y), (crop_x, crop_y), zoom)


def frame_shot(sketch: Sketch, centre: Place, span: float, actors: Sequence[Place]) -> Framing:
    """A spectator's shot, `span` high. If its `actors` do not all fit, the first stays in view."""
    width, height = sketch.size
    x, y = centre
    if actors:
        farthest = max(max(abs(ax - x) * height / width, abs(ay - y)) for ax, ay in actors)
        span = min(span, max(span * CLOSER, ACTOR_ROOM * farthest))
    zoom = max(1, min(height / max(span, 1), sketch.zoom))
    if actors:
        first_x, first_y = actors[0]
        reach = SAFE_AREA / zoom / 2
        x = _clamp(x, first_x - width * reach, first_x + width * reach)
        y = _clamp(y, first_y - height * reach, first_y + height * reach)
    return frame_place(sketch, (x, y), zoom)


def _along(centre: float, picture: int, world: float, zoom: float) -> tuple[int, float]:
    """The camera and the crop along one axis."""
    world = max(world, picture)
    shown = picture / zoom
    # Rounding down, as pygame does with what is drawn, keeps a followed sprite on one pixel.
    camera = math.floor(_clamp(math.floor(centre) - picture // 2, 0, world - picture))
    crop = _clamp(centre - shown / 2 - camera, 0, picture - shown)
    return camera, crop


def _clamp(number: float, low: float, high: float) -> float:
    return max(low, min(number, high))
