"""The fighter's clips. A positive pitch leans a trunk forwards, and swings a hanging limb back."""

import numpy as np
from numpy.typing import ArrayLike

from gameod.packs import Keyframes

HIPS_HEIGHT = 0.98
STEEPEST_AIM = 80
"""Degrees. In its one second, "aim" goes from so far down to so far up."""
FALL_SECONDS = 0.9

_CYCLE = np.linspace(0, 1, 13)
"""A left and a right step take one second of "run" or "sidestep"."""
_SWING, _LIFT = np.sin(2 * np.pi * _CYCLE), np.cos(2 * np.pi * _CYCLE)


def _turn(
    node: str, seconds: ArrayLike, pitch: ArrayLike = 0, roll: ArrayLike = 0, yaw: ArrayLike = 0
) -> Keyframes:
    """By degrees: the pitch about y, then the roll about x, then the yaw about z."""
    halves = np.radians(np.broadcast_arrays(roll, pitch, yaw, seconds)[:3]) / 2
    (cx, cy, cz), (sx, sy, sz) = np.cos(halves), np.sin(halves)
    x, y, z, w = sx * cy, cx * sy, sx * sy, cx * cy
    rotations = [cz * x - sz * y, cz * y + sz * x, cz * z + sz * w, cz * w - sz * z]
    return Keyframes(node, "rotation", seconds, np.transpose(rotations))


def _hips(seconds: ArrayLike, down: ArrayLike, back: ArrayLike = 0) -> Keyframes:
    back, down, _ = np.broadcast_arrays(back, down, seconds)
    return Keyframes(
        "hips", "translation", seconds, np.transpose([-back, 0 * back, HIPS_HEIGHT - down])
    )


def _aiming(seconds: ArrayLike, up: ArrayLike) -> list[Keyframes]:
    """The chest turns a little of the way, and the arms and head the rest."""
    chest, rest = -0.3 * np.asarray(up), -0.7 * np.asarray(up)
    return [
        _turn("chest", seconds, chest),
        _turn("head", seconds, 0.6 * rest),
        _turn("right_arm", seconds, rest - 40, yaw=6),
        _turn("right_forearm", seconds, -50),
        _turn("left_arm", seconds, rest - 55, yaw=-38),
        _turn("left_forearm", seconds, -25, roll=-25),
    ]


def _idle() -> list[Keyframes]:
    seconds, bend = [0, 1.2, 2.4], np.array([10, 14, 10])
    clip = [_hips(seconds, 0.82 * (1 - np.cos(np.radians(bend)))), _turn("hips", seconds)]
    for side, sign in ("left", 1), ("right", -1):
        clip += [
            _turn(f"{side}_thigh", seconds, -bend, roll=4 * sign),
            _turn(f"{side}_shin", seconds, 2 * bend),
            _turn(f"{side}_foot", seconds, -bend, roll=-4 * sign),
        ]
    return clip + _aiming([0], [0])


def _run() -> list[Keyframes]:
    clip = [_hips(_CYCLE, 0.03 + 0.05 * _SWING**2), _turn("hips", _CYCLE, yaw=-5 * _SWING)]
    for side, sign in ("left", 1), ("right", -1):
        clip += [
            _turn(f"{side}_thigh", _CYCLE, -16 - 42 * sign * _SWING),
            _turn(f"{side}_shin", _CYCLE, 22 + 80 * np.maximum(sign * (_LIFT - 0.4 * _SWING), 0)),
            _turn(f"{side}_foot", _CYCLE, -6 - 10 * sign * _SWING),
        ]
    return clip


def _sidestep() -> list[Keyframes]:
    """To the left."""
    clip = [_hips(_CYCLE, 0.06 + 0.03 * _SWING), _turn("hips", _CYCLE)]
    for side, sign in ("left", 1), ("right", -1):
        bend = 16 + 24 * np.maximum(sign * _LIFT, 0)
        clip += [
            _turn(f"{side}_thigh", _CYCLE, -bend, roll=sign * (12 + 15 * _SWING)),
            _turn(f"{side}_shin", _CYCLE, 2 * bend),
            _turn(f"{side}_foot", _CYCLE, -bend),
        ]
    return clip


def _fall() -> list[Keyframes]:
    """Thrown backwards, with a bounce."""
    seconds = FALL_SECONDS * np.array([0, 0.2, 0.45, 0.65, 0.8, 1])
    clip = [
        _hips(seconds, (0, 0.05, 0.4, 0.8, 0.72, 0.8), back=(0, 0.15, 0.45, 0.7, 0.78, 0.82)),
        _turn("hips", seconds, (0, -15, -45, -80, -74, -80), yaw=(0, 4, 10, 14, 15, 15)),
        _turn("chest", seconds, (0, -18, 8, 4, 8, 0)),
        _turn("head", seconds, (0, -25, 20, -15, 5, -20), yaw=(0, 0, 0, 10, 25, 40)),
    ]
    for side, sign, knee in ("left", 1, 70), ("right", -1, 10):
        spread = sign * np.array([0, 25, 50, 70, 68, 72])
        clip += [
            _turn(
                f"{side}_thigh", seconds, (-10, -12, -35, -45, -25, -4 - knee / 2), roll=spread / 7
            ),
            _turn(f"{side}_shin", seconds, (20, 45, 70, 35, 30, knee)),
            _turn(f"{side}_foot", seconds, (-10, -10, 10, 20, 20, 25)),
            _turn(f"{side}_arm", seconds, (-45, -80, -60, 5, -5, 8), roll=spread),
            _turn(f"{side}_forearm", seconds, (-40, -45, -35, -10, -20, -5)),
        ]
    return clip


CLIPS = {
    "idle": _idle(),
    "run": _run(),
    "sidestep": _sidestep(),
    "aim": _aiming([0, 0.5, 1], [-STEEPEST_AIM, 0, STEEPEST_AIM]),
    "fall": _fall(),
}
