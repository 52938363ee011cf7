"""What a game supplies, and what it is given.

A game's rules, world, bodies, commands and scenery items are dataclasses, `attrs` classes or
named tuples. Their encoding, snapshots and updates derive from the annotations.
"""

from gameod.classes import Between, FileRule
from gameod.game.base import AnyGame as AnyGame
from gameod.game.base import Bot, Game, Run
from gameod.game.base import NoRules as NoRules
from gameod.game.nearby import CHECKPOINT_TICKS as CHECKPOINT_TICKS
from gameod.game.nearby import Nearby, Pose, Track
from gameod.game.simulation import AnySimulation as AnySimulation
from gameod.game.simulation import Held as Held
from gameod.game.simulation import NoInput as NoInput
from gameod.game.simulation import Simulation
from gameod.game.step import TICK_RATE, Outcome, Player, Step
from gameod.game.step import Body as Body
from gameod.game.step import World as World
from gameod.space.grid import Extent
from gameod.space.scenery import Scenery

__all__ = [
    "TICK_RATE",
    "Between",
    "Bot",
    "Extent",
    "FileRule",
    "Game",
    "Nearby",
    "Outcome",
    "Player",
    "Pose",
    "Run",
    "Scenery",
    "Simulation",
    "Step",
    "Track",
]
