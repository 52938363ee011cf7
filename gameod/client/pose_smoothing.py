"""Where to draw a `Simulation`'s things: between two ticks, and with corrections eased out."""

import math
from collections.abc import Hashable, Mapping

from gameod.game import Pose

Poses = Mapping[Hashable, Pose]

STIFFNESS = 0.18
"""Of the critically damped spring that takes up an error, per tick. The error is nearly gone in
half a second, and in no tick does more than a fifteenth of it go."""
AT_REST = 0.01
"""Game units. A smaller error is dropped."""
TELEPORT_METRES = 2
TELEPORT_SPEEDS = 4
"""A move in one tick is a teleport if it is longer than so many metres and so many of the last."""
GLIDE_METRES = 8
"""A smaller error glides. So does a larger one, if the thing could have gone so far."""
SPEED_MEMORY = 0.95
"""The share of a thing's top speed that is remembered from one correction to the next."""
_new_tuple = tuple.__new__
"""Makes a `Pose` in half the time, which counts with hundreds in a frame."""


def is_teleport(move: complex, speed: float, metre: int) -> bool:
    """Whether a thing that was going at `speed` did not pass through what this move spans."""
    return abs(move) > max(TELEPORT_METRES * metre, TELEPORT_SPEEDS * speed)


class PoseSmoother:
    """Knows the poses after two ticks in a row, and what is left of each thing's error."""

    def __init__(self, metre: int) -> None:
        self._metre = metre
        self._older: Poses = {}
        self._before: Poses = {}
        self.latest: Poses = {}
        self._errors: dict[Hashable, tuple[complex, complex]] = {}
        """The offset from its true place at which a thing is drawn, and that offset's speed."""
        self._top_speeds: dict[Hashable, float] = {}

    def advance(self, poses: Poses) -> None:
        """These are the poses after the next tick."""
        self._older, self._before, self.latest = self._before, self.latest, poses

    def correct(self, before: Poses, latest: Poses, share: float, ticks: int) -> None:
        """The last two ticks were different, because up to `ticks` before them were.

        `share` is how far between those two the last frame was drawn.
        """
        top_speeds, errors = {}, self._errors
        rest, near = 1 - share, GLIDE_METRES * self._metre
        for key, new in latest.items():
            if (old := self.latest.get(key)) is None:
                continue
            speed = top_speeds[key] = self._top_speeds.get(key, 0) * SPEED_MEMORY
            old_before, new_before = self._before.get(key, old), before.get(key, new)
            if old == new and old_before == new_before:
                continue
            old_move, new_move = self._move(old_before, old, key), self._move(new_before, new, key)
            speed = top_speeds[key] = max(speed, abs(old_move), abs(new_move))
            error = complex(old[0] - new[0], old[1] - new[1]) - (old_move - new_move) * rest
            offset, velocity = errors.pop(key, (0j, 0j))
            if abs(error) <= near or abs(error) <= 2 * speed * ticks:
                errors[key] = offset + error, velocity
        self._top_speeds = top_speeds
        self._before, self.latest = before, latest

    def show(self, share: float, elapsed: float) -> dict[Hashable, Pose]:
        """The poses `share` of the way through the latest tick, `elapsed` ticks after the last."""
        shown, errors = {}, {}
        earlier, rest, near = self._before, 1 - share, TELEPORT_METRES * self._metre
        decay = math.exp(-STIFFNESS * elapsed)
        for key, pose in self.latest.items():
            x, y, facing, radius = pose
            before, error = earlier.get(key, pose), self._errors.get(key)
            dx, dy = x - before[0], y - before[1]
            is_near = -near < dx < near and -near < dy < near
            if not is_near and not self._move(before, pose, key):
                dx, dy, error = 0, 0, None
            if error:
                offset, velocity = error
                pull = (velocity + STIFFNESS * offset) * elapsed
                offset = (offset + pull) * decay
                velocity = (velocity - STIFFNESS * pull) * decay
                if abs(offset) > AT_REST or abs(velocity) > AT_REST:
                    errors[key] = offset, velocity
                    x, y = x + offset.real, y + offset.imag
            elif not (dx or dy):
                shown[key] = pose
                continue
            shown[key] = _new_tuple(Pose, (x - dx * rest, y - dy * rest, facing, radius))
        self._errors = errors
        return shown

    def _move(self, before: Pose, after: Pose, key: Hashable) -> complex:
        """How far a thing went in a tick; nothing, if it did not pass through what lies between."""
        move = complex(after[0] - before[0], after[1] - before[1])
        if abs(move) <= TELEPORT_METRES * self._metre:
            return move
        older = self._older.get(key, before)
        last = math.hypot(before.x - older.x, before.y - older.y)
        return 0j if is_teleport(move, last, self._metre) else move
