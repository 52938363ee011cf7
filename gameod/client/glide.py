"""Motion timers: how a body on screen follows its reference without ever jumping.

A correction is split in two. The part along the body's path moves its timer, which then runs at
half or double speed until it meets the reference's (or at a quarter, while it is far ahead). The
part across the path fades out.
"""

import math
from collections.abc import Callable
from typing import Any

from gameod.client.picture import Shown
from gameod.game import TICK_RATE, AnyGame, Track

FADE_TICKS = 6
SLOW_FADE_TICKS = 30
"""A sideways error fades no faster than the body moves, unless that would take longer than this."""
FAR_AHEAD = 4
"""Ticks. Half steps alone fall behind the corrections of a distant body that brakes hard."""
MAX_DIFFERENCE = TICK_RATE
"""A timer further out than this, as after a stall, is set rather than run."""


def timer_step(difference: float, frame: float) -> float:
    """How far a timer that is `difference` ahead runs in a frame. The last step lands exactly."""
    slowest = frame / (4 if difference > FAR_AHEAD else 2)
    return max(slowest, min(frame - difference, 2 * frame))


class Glide:
    def __init__(
        self,
        game: AnyGame,
        track: Track[Any],
        reference: float,
        step: Callable[[float, float], float] = timer_step,
    ) -> None:
        self._game, self._step = game, step
        self.timer = self._reference = reference
        self._at = self._position(track, reference)
        self._offset = 0j
        self._speed = math.inf
        """In a tick, when the body last moved."""

    def show(self, track: Track[Any], reference: float, timed: bool = True) -> Shown[Any]:
        """The body in the next frame. If not `timed`, its timer is the reference's."""
        frame, self._reference = max(reference - self._reference, 0), reference
        here = self._position(track, self.timer)
        if here != self._at:
            if timed and (velocity := self._position(track, self.timer + 1) - here):
                along = ((self._at - here) / velocity).real
                self.timer += max(-MAX_DIFFERENCE / 2, min(along, MAX_DIFFERENCE / 2))
            self._offset += self._at - self._position(track, self.timer)
        difference = self.timer - (reference - frame)
        if timed and abs(difference) < MAX_DIFFERENCE and frame < MAX_DIFFERENCE:
            self.timer += self._step(difference, frame)
        else:
            self.timer = reference
        self._at = self._position(track, self.timer)
        if self._offset:
            self._fade(abs(self._position(track, self.timer + 1) - self._at), frame)
        body, shown = track.at(math.floor(self.timer)), self._at + self._offset
        return Shown(body, self.timer, shown.real, shown.imag, self._game.pose(body).facing)

    def _fade(self, speed: float, frame: float) -> None:
        self._speed, size = speed or self._speed, abs(self._offset)
        limit = max(self._speed, size / SLOW_FADE_TICKS) * frame
        self._offset *= max(math.exp(-frame / FADE_TICKS), 1 - limit / size)

    def _position(self, track: Track[Any], time: float) -> complex:
        tick = math.floor(time)
        a, b = self._game.pose(track.at(tick)), self._game.pose(track.at(tick + 1))
        return complex(a.x, a.y) + complex(b.x - a.x, b.y - a.y) * (time - tick)
