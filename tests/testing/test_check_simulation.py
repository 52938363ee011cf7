"""check_game on a Simulation, and on actions, effects and views."""

from dataclasses import dataclass, field
from typing import Annotated

import pytest

from gameod.game import Between, Pose, Simulation
from gameod.space import Dice, cos, sin
from gameod.testing import Violation, check_game
from tests.testing import plants


@dataclass(frozen=True)
class Stick:
    turn: Annotated[float, Between(-1, 1)] = 0


@dataclass(frozen=True)
class Drop:
    slot: int


@dataclass(frozen=True)
class Wave:
    pass


@dataclass
class Boat:
    x: float = 0
    y: float = 0
    angle: float = 0
    hold: list[int] = field(default_factory=lambda: [1, 2])


@dataclass
class Lake:
    dice: Dice
    boats: dict[int, Boat] = field(default_factory=dict)
    leader: Boat | None = None
    visited: set[tuple[int, int]] = field(default_factory=set)


class Sail(Simulation[Lake, Stick]):
    action_type = Drop | Wave

    def start(self, rules, seed):
        return Lake(Dice(seed))

    def step(self, world, step):
        for player, stick in step.inputs.items():
            boat = world.boats.setdefault(player, Boat())
            boat.angle += stick.turn / 10
            boat.x += cos(boat.angle) + world.dice.uniform_float(0, 0.1)
            boat.y += sin(boat.angle)
            world.visited.add((int(boat.x) // 9, int(boat.y) // 9))
        for player, action in step.actions:
            if isinstance(action, Drop) and player in world.boats:
                self.drop(world.boats[player], action.slot)
        self.more(world, step)

    def drop(self, boat, slot):
        if 0 <= slot < len(boat.hold):
            del boat.hold[slot]

    def more(self, world, step):
        pass

    def think(self, bot, nearby):
        assert not any(boat.hold for p, boat in nearby.world.boats.items() if p != bot.player)
        bot.act(Wave())
        return Stick(bot.random.uniform(-1, 1))

    def view(self, world, viewer):
        for player, boat in world.boats.items():
            if player != viewer:
                boat.hold = []
        return world

    def poses(self, world):
        return {player: Pose(boat.x, boat.y) for player, boat in world.boats.items()}


class Aliased(Sail):
    def more(self, world, step):
        world.leader = world.leader or world.boats.get(1)


class UndeclaredAttribute(Sail):
    def more(self, world, step):
        if getattr(world, "gust", False) and step.tick == 11:
            world.visited.add((-5, -5))
        world.gust = True


class RemembersItsLastTick(Sail):
    last = 0

    def more(self, world, step):
        if 1 < step.tick <= self.last:
            world.visited.add((-5, -5))
        self.last = step.tick


class TrustsAnAction(Sail):
    def drop(self, boat, slot):
        del boat.hold[slot]


class ViewOfNothing(Sail):
    def view(self, world, viewer):
        super().view(world, viewer)


class PosesAsPairs(Sail):
    def poses(self, world):
        return {player: (boat.x, boat.y) for player, boat in world.boats.items()}


class Shoved(plants.Walk):
    effect_type = plants.Push

    def more(self, world, step):
        step.affect(min(step.bodies), plants.Push(2))

    def affect(self, body, effect):
        return plants.Walker((body.x + effect.speed) % plants.TRACK, body.speed)


class ShovedInPlace(Shoved):
    def affect(self, body, effect):
        object.__setattr__(body, "x", body.x + 1)
        return body


@pytest.mark.parametrize("game", [Sail, Shoved])
def test_a_correct_game_is_not_accused(game):
    check_game(game, stories=5, seconds=0.7, players=3)


@pytest.mark.parametrize(
    ("game", "cause"),
    [
        (Aliased, r"world\.boats\[1\] and world\.leader are one object"),
        (UndeclaredAttribute, r"(?s)a rollback gives another result.*leaves out world\.gust"),
        (RemembersItsLastTick, r"(?s)a rollback gives another result.*changed: self\.last"),
        (TrustsAnAction, r"(?s)IndexError.*acts with .*Drop\(slot="),
        (ViewOfNothing, "view, at .* must return a world"),
        (PosesAsPairs, "poses, at .* must give a Pose"),
        (ShovedInPlace, "affect, at .* must return a new body"),
    ],
)
def test_a_mistake_is_named(game, cause, monkeypatch):
    monkeypatch.setattr("gameod.testing.checking.search.SHRINK_TICKS", 0)
    with pytest.raises(Violation, match=cause):
        check_game(game, stories=100, seconds=0.35, players=2)
