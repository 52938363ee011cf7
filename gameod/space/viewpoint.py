"""Where a camera stands. Floats and metres, with z up: nothing here decides an outcome."""

from typing import NamedTuple


class Viewpoint(NamedTuple):
    """In degrees: `yaw` from the x axis, `pitch` upwards, and `fov` from top to bottom."""

    position: tuple[float, float, float]
    yaw: float
    pitch: float
    fov: float
    focus: tuple[float, float]
    """The place that it looks at."""
    span: float
    """The metres around `focus`, from top to bottom, that a flat picture shows in its place."""


def shortest_turn(start: float, end: float) -> float:
    """The degrees from one heading to another, from -180 to 180."""
    return (end - start + 180) % 360 - 180
