"""Small simulations for the tests."""

from dataclasses import dataclass, field

from gameod.game import Pose, Simulation
from gameod.space import Dice

SPEED = 3


@dataclass(frozen=True)
class Input:
    move: int = 0
    fire: bool = False
    mark: int = 0
    aim: float = 0.0


@dataclass(frozen=True)
class Wall:
    x: int


@dataclass
class Warp:
    x: int


@dataclass
class World:
    dice: Dice
    places: dict[int, float] = field(default_factory=dict)
    held: dict[int, Input] = field(default_factory=dict)
    marks: dict[int, list[int]] = field(default_factory=dict)
    crate: float = 50.0
    shots: int = 0
    luck: int = 0
    steps: int = 0


class Shove(Simulation[World, Input]):
    """Players walk along a line, push a crate, and build a wall with each shot."""

    action_type = Warp
    item_type = Wall

    def start(self, rules, seed):
        return World(Dice(seed))

    def step(self, world, step):
        world.steps += 1
        for player in step.joined:
            world.places[player], world.held[player], world.marks[player] = 0.0, Input(), []
        for player in step.left:
            del world.places[player], world.held[player]
        for player, warp in step.actions:
            world.places[player] = float(warp.x)
        for player, held in step.inputs.items():
            world.places[player] += SPEED * held.move
            if abs(world.places[player] - world.crate) < 10:
                world.crate += SPEED * held.move
            if held.mark != world.held[player].mark:
                world.marks[player].append(held.mark)
            if held.fire and not world.held[player].fire:
                world.shots += 1
                step.scenery.put(world.shots, Wall(round(world.places[player])))
                step.cue("shot", [player], x=world.places[player])
            world.held[player] = held

    def poses(self, world):
        return {"crate": Pose(world.crate, 0), **{p: Pose(x, 0) for p, x in world.places.items()}}

    def extent(self, item):
        return item.x, 0, item.x, 0, 1

    def think(self, bot, nearby):
        if bot.random.random() < 0.2:
            return Input(move=bot.random.choice((-1, 0, 1)), fire=not bot.body.fire)
        return None
