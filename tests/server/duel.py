"""A game with a rule of each kind."""

import enum
from dataclasses import dataclass
from typing import Annotated, Literal

from gameod.game import Between, Simulation


class Mode(enum.Enum):
    TEAMS = 1
    FREE_FOR_ALL = 2


@dataclass(frozen=True, kw_only=True)
class Rules:
    lives: Annotated[int, range(1, 10)] = 3
    gravity: Annotated[float, Between(0, 2)] = 1
    fog: bool = False
    mode: Mode = Mode.TEAMS
    map: Literal["desert", "Old Town"] = "desert"
    motto: str = ""
    enemies: int = 10
    limit: int | None = None

    def __post_init__(self):
        if self.fog and self.lives == 1:
            raise ValueError("fog needs two lives")


@dataclass
class World:
    rules: Rules


class Duel(Simulation[World, None]):
    rules_type = Rules

    def start(self, rules, seed):
        return World(rules)

    def step(self, world, step):
        if step.tick % 60 == 0:
            step.outcome("second", lives=world.rules.lives)
