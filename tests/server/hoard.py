"""A game whose bodies, world and scenery are as large as its rules and commands say."""

from hashlib import shake_128
from random import Random

from attrs import define, evolve, frozen

from gameod.game import Game, Pose


@frozen
class Rules:
    world_bytes: int = 0
    items: int = 0
    items_per_tick: int = 0
    """By default the first tick makes them all."""
    item_bytes: int = 100
    body_bytes: int = 0
    outcome_bytes: int = 0
    change_ticks: int = 0
    """One byte of the world changes this often."""


@frozen
class Carry:
    dx: int = 0
    load: bytes | None = None
    trick: str = ""


@frozen
class Porter:
    x: int = 0
    dx: int = 0
    load: bytes = b""


@frozen
class Crate:
    x: int
    contents: bytes


@define
class Store:
    rules: Rules
    goods: bytes
    changes: int = 0


class Hoard(Game[Store, Porter, Carry]):
    rules_type = Rules
    item_type = Crate

    def start(self, rules, seed):
        return Store(rules, Random(1).randbytes(rules.world_bytes))

    def control(self, body, command, nearby):
        if command.trick == "raise":
            raise KeyError("no such trick")
        load = body.load if command.load is None else command.load
        dx = {"float": 0.5, "huge": 2**70, "object": object()}.get(command.trick, command.dx)
        return evolve(body, dx=dx, load=load)

    def advance(self, body, ticks):
        return evolve(body, x=body.x + body.dx * ticks)

    def think(self, bot, nearby):
        return Carry(dx=bot.random.choice((-1, 0, 1)))

    def pose(self, body):
        return Pose(body.x, 0, radius=5)

    def extent(self, item):
        return item.x, 0, item.x, 0, 0

    def step(self, world, step):
        rules = world.rules
        batch = rules.items_per_tick or rules.items
        for key in range((step.tick - 1) * batch, min(step.tick * batch, rules.items)):
            contents = shake_128(key.to_bytes(4)).digest(rules.item_bytes)
            step.scenery.put(key, Crate(key, contents))
        for player in step.players:
            if player not in step.bodies:
                step.spawn(player, Porter(load=Random(player).randbytes(rules.body_bytes)))
        if rules.change_ticks and step.tick % rules.change_ticks == 0:
            at = step.tick * 7919 % len(world.goods)
            world.goods = world.goods[:at] + bytes([step.tick % 256]) + world.goods[at + 1 :]
            world.changes += 1
        if step.tick % 60 == 0:
            places = sum(body.x for body in step.bodies.values())
            step.outcome("count", places=places, note="x" * rules.outcome_bytes)
