"""Turns a shot into a viewpoint, from frame to frame."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from gameod.broadcast.cues import Cue
from gameod.space.viewpoint import Viewpoint


class Figure(NamedTuple):
    """A body, in metres and degrees."""

    x: float
    y: float
    facing: float
    radius: float


class Crane:
    def __init__(self) -> None:
        self._last = Figure(0, 0, 0, 1)

    def viewpoint(self, cue: Cue, position: float, figures: Mapping[int, Figure]) -> Viewpoint:
        """`position` is the broadcast's, and `figures` are as of `cue.shown(position)`."""
        self._last = at = next((figures[a] for a in cue.shot.actors if a in figures), self._last)
        turn = math.radians(at.facing)
        eye = at.x - 12 * math.cos(turn), at.y - 12 * math.sin(turn), 7.0
        return Viewpoint(eye, at.facing, -14, 58, (at.x, at.y), 100)
