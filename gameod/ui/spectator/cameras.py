"""The cameras that a spectator has besides the director's: one to fly, and one over everything."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from gameod.broadcast.director.camera import Actor
from gameod.game import AnyGame, Nearby
from gameod.space.viewpoint import Viewpoint
from gameod.ui.render.camera import Floats, ease
from gameod.ui.toolkit.controls import Controls

HEIGHTS = 1.0, 2000.0
TURN = 100
"""Degrees a second."""
DRAG_DEGREES = 0.2
"""For each pixel that the mouse is dragged."""
WHEEL_CLIMB = 0.15
"""The share of its height by which a notch of the wheel moves a free camera."""
SMALLEST_SPAN = 12
OVERVIEW_FOV, OVERVIEW_PITCH = 70, -62
"""Wide and low, since a game may have fog."""


class FreeCamera:
    """It begins where the last camera stood, and flies faster the higher it is."""

    def __init__(self, start: Viewpoint) -> None:
        self._x, self._y, self._z = start.position
        self._yaw, self._pitch = start.yaw, start.pitch
        self.look(0, 0)

    def look(self, right: float, down: float) -> None:
        self._yaw, self._pitch = self._yaw - right, max(-85, min(self._pitch - down, 45))

    def climb(self, amount: float) -> None:
        self._z = max(HEIGHTS[0], min(self._z * math.exp(amount), HEIGHTS[1]))

    def steer(self, controls: Controls, seconds: float) -> None:
        def axis(more: str, less: str) -> float:
            return (controls.level(f"fly_{more}") - controls.level(f"fly_{less}")) * seconds

        self.look(TURN * axis("turn_right", "turn_left"), 0)
        self.climb(1.2 * axis("up", "down"))
        turn, speed = math.radians(self._yaw), 14 + 2 * self._z
        ahead, right = speed * axis("ahead", "back"), speed * axis("right", "left")
        self._x += ahead * math.cos(turn) + right * math.sin(turn)
        self._y += ahead * math.sin(turn) - right * math.cos(turn)

    def viewpoint(self, actors: Mapping[int, Actor]) -> Viewpoint:
        turn = math.radians(self._yaw)
        reach = self._z / math.tan(math.radians(max(-self._pitch, 20)))
        focus = self._x + reach * math.cos(turn), self._y + reach * math.sin(turn)
        eye = self._x, self._y, self._z
        return Viewpoint(eye, self._yaw, self._pitch, 60, focus, SMALLEST_SPAN + 8 * self._z)


class OverviewCamera:
    """Keeps all the bodies in view, and for a `flat` picture the scenery too.

    It widens quickly and narrows slowly, to no less than the span `least`.
    """

    def __init__(self, game: AnyGame, flat: bool, least: float) -> None:
        self._game, self._flat, self._least = game, flat, max(least, SMALLEST_SPAN)
        self._box: Floats | None = None
        """The least x and y, and then the negated greatest."""
        self._scenery: list[tuple[float, float]] = []
        self._stale = 0.0

    def viewpoint(
        self,
        nearby: Nearby[Any, Any],
        actors: Mapping[int, Actor],
        aspect: float,
        seconds: float,
    ) -> Viewpoint:
        self._stale -= seconds
        if self._flat and self._stale <= 0:
            ends = [self._game.extent(item)[:4] for item in nearby.scenery.values()]
            points = np.reshape(np.array(ends, float), (-1, 2)) / self._game.metre
            self._scenery, self._stale = [points.min(0), points.max(0)] if ends else [], 1
        if places := [*self._scenery, *((each.x, each.y) for each in actors.values())]:
            wanted = np.concatenate([np.min(places, 0), -np.max(places, 0)])
            box = wanted if self._box is None else self._box
            rate = np.where(wanted < box, ease(seconds, 0.25), ease(seconds, 5))
            self._box = box + (wanted - box) * rate
        left, low, right, high = (0,) * 4 if self._box is None else self._box * (1, 1, -1, -1)
        x, y = (left + right) / 2, (low + high) / 2
        span = max(1.3 * (high - low), 1.3 * (right - left) / aspect, self._least)
        distance = span / 2 / math.tan(math.radians(OVERVIEW_FOV / 2))
        tilt = math.radians(OVERVIEW_PITCH)
        eye = x, y - distance * math.cos(tilt), -distance * math.sin(tilt)
        return Viewpoint(eye, 90, OVERVIEW_PITCH, OVERVIEW_FOV, (x, y), span)
