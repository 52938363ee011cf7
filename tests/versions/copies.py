"""A small game in two files, and edited copies of it."""

import importlib
import sys
from contextlib import contextmanager

TUNING = """
LIMITS = {"low": 0, "high": 600}
GRAVITY = 2
INK = "red"
"""

GAME = '''
"""Skating."""

import enum
import functools
import math
import os

from attrs import Factory, define, frozen

import tuning
from gameod.game import Game, Pose
from gameod.space import Dice, Vector2

SPEED = 3
SHADE = 40
WAVE = [math.sin(n) for n in range(5)]
FRUIT = {"plum", "pear", "fig"}
START = Vector2(4, 5)
LEVEL = os.path.join(os.path.dirname(__file__), "level.txt")
_MEMO = {}


class Ice(enum.IntEnum):
    THIN = 0
    THICK = 1


@frozen
class Push:
    dx: int = 0


@frozen
class Skater:
    x: int = 0
    dx: int = 0

    @property
    def fast(self):
        return self.dx > 1

    def shade(self):
        return SHADE + 1


@define
class Rink:
    dice: Dice
    ice: Ice = Ice.THIN
    laps: dict[int, int] = Factory(dict)
    prize: int = 10


@functools.cache
def clamp(x, margin=5):
    """Keeps to the rink."""
    return max(tuning.LIMITS["low"] + margin, min(x, tuning.LIMITS["high"]))


class Skating(Game[Rink, Skater, Push]):
    painter = "Drawing"

    def start(self, rules, seed):
        self.read(LEVEL)
        return Rink(Dice(seed))

    def read(self, path):
        _MEMO[len(_MEMO)] = path

    def control(self, body, command, nearby):
        return Skater(body.x, max(-1, min(command.dx, 1)))

    def advance(self, body, ticks):
        return Skater(clamp(body.x + body.dx * SPEED * ticks), body.dx)

    def pose(self, body):
        from tuning import GRAVITY

        return Pose(body.x, round(WAVE[1] * GRAVITY))

    def step(self, world, step):
        for player in sorted(step.players, key=lambda p: -p):
            if player not in step.bodies:
                step.spawn(player, Skater(round(START.x)))
            elif step.bodies[player].fast and player in {1, 2}:
                step.outcome("fruit", text=f"{min(FRUIT)!r:>{SPEED}} {[p for p in step.bodies]}")


class Drawing:
    def draw(self, skater):
        return skater.shade(), tuning.INK
'''


def write(folder, old="", new="", name="skating"):
    """The two files, with one edit in whichever has `old`."""
    assert old in GAME + TUNING
    folder.mkdir(parents=True, exist_ok=True)
    for module, text in (name, GAME), ("tuning", TUNING):
        edited = text.replace(old, new) if old else text
        (folder / f"{module}.py").write_bytes(edited.encode())
    return folder / f"{name}.py"


@contextmanager
def imported(file):
    sys.path.insert(0, str(file.parent))
    try:
        yield importlib.import_module(file.stem).Skating()
    finally:
        sys.path.remove(str(file.parent))
        del sys.modules[file.stem], sys.modules["tuning"]
