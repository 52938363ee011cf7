"""A round of three that ends 2 s after ann or both others go. Its window prints what it shows."""

import json

from attrs import define, frozen

from gameod.game import TICK_RATE, Game, Pose
from gameod.sketch import Sketch


@frozen
class Nothing:
    pass


@define
class Round:
    seed: int
    seconds: int = 0
    names: tuple[str, ...] = ()
    was_full: bool = False
    ticks_left: int = 2 * TICK_RATE


class LastRound(Game[Round, Nothing, Nothing]):
    painter = "Printer"

    def start(self, rules, seed):
        return Round(seed % 10**9)

    def control(self, body, command, nearby):
        return body

    def advance(self, body, ticks):
        return body

    def pose(self, body):
        return Pose(0, 0)

    def step(self, world, step):
        world.seconds += step.tick % TICK_RATE == 0
        world.names = tuple(sorted(player.name for player in step.players.values()))
        world.was_full |= len(step.players) == 3
        has_split = "ann" not in world.names or world.names == ("ann",)
        if world.was_full and has_split and world.ticks_left:
            world.ticks_left -= 1


class Printer(Sketch):
    size = 200, 200
    last = None

    def draw(self, surface, scene):
        world = scene.world
        shown = {
            "seed": world.seed,
            "seconds": world.seconds,
            "players": world.names,
            "finished": not world.ticks_left,
        }
        if shown != self.last:
            self.last = shown
            print(json.dumps(shown), flush=True)
