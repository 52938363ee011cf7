"""A small game for the tests of the menus, and a way to wait for its window."""

from attrs import define, frozen

from gameod.game import Pose, Simulation
from gameod.sketch import Sketch
from tests.processes import until

GAME = f"{__name__}:LaneRunners"
FINISH = 30


@frozen
class Input:
    x: int = 0


@frozen
class Choices:
    head_start: int = 0


@define
class World:
    places: dict[int, int]
    ticks: int = 0


class LaneRunners(Simulation[World, Input]):
    choices_type = Choices

    def start(self, rules, seed):
        return World({})

    def step(self, world, step):
        world.ticks += 1
        for player, chosen in step.choices.items():
            world.places[player] = chosen.head_start
        for player, held in step.inputs.items():
            world.places[player] = world.places.get(player, 0) + held.x

    def poses(self, world):
        return {player: Pose(place, player) for player, place in world.places.items()}


class LaneSketch(Sketch):
    size = 16, 9

    def command(self, keys):
        return Input(keys.x)

    def is_out(self, scene):
        return scene.world.places.get(scene.me, 0) > FINISH

    def draw(self, screen, scene):
        screen.fill((0, 200, 0))


def wait(app, condition):
    return until(condition, lambda: app.problem, pause=lambda _: app.step())


def world_of(app):
    return app.match.client.nearby.world
