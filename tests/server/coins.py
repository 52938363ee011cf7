"""A game with chance everywhere that it can be kept, and nothing that it announces unasked."""

from attrs import define, evolve, frozen

from gameod.game import Game, Pose
from gameod.space import Dice
from gameod.testing import Cluster


@frozen
class Walk:
    dx: int = 0


@frozen
class Walker:
    luck: Dice
    x: int = 0
    dx: int = 0


@frozen
class Chest:
    luck: Dice
    gold: int = 0


@define
class Vault:
    dice: Dice
    weather: Dice
    gold: int = 0
    throw: int = 0


class Coins(Game[Vault, Walker, Walk]):
    item_type = Chest
    speed = 3

    def start(self, rules, seed):
        return Vault(Dice(seed), Dice(seed, public=True))

    def control(self, body, command, nearby):
        return evolve(body, dx=max(-9, min(command.dx, 9)))

    def advance(self, body, ticks):
        return evolve(body, x=body.x + self.speed * body.dx * ticks)

    def pose(self, body):
        return Pose(body.x, 0)

    def extent(self, item):
        return 0, 0, 0, 0, 1

    def step(self, world, step):
        if not step.scenery:
            step.scenery.put(1, Chest(Dice(world.dice.randrange(2**63))))
        for player in step.players:
            if player not in step.bodies:
                step.spawn(player, Walker(Dice(world.dice.randrange(2**63))))


def seated(game, mirrors, **options):
    """A cluster with a player at each mirror."""
    cluster = Cluster(game, mirrors, **options)
    cluster.run(1)
    players = [cluster.join(name).node for name in cluster.names]
    cluster.expect_whole(5)
    cluster.run(1)
    return cluster, players


def timeline(cluster, name):
    return cluster.match(name).state.timeline


def said(cluster, name):
    return "\n".join(note.text for note in cluster.mirrors[name].notes)
