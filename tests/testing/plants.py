"""A small correct game, and honest mistakes in it. The line at fault ends in `# here`."""

import math
import random
import time

import pygame
from attrs import Factory, define, evolve, field, frozen

from gameod import space
from gameod.game import Game, Pose

TRACK = 400


@frozen
class Push:
    speed: int = 0


@frozen
class Walker:
    x: int = 0
    speed: int = 0


@define
class Road:
    total: int = 0
    scores: dict[int, int] = Factory(dict)
    seen: list[int] = field(init=False, factory=list)


class Walk(Game[Road, Walker, Push]):
    """Whoever is on a stretch of the ring road scores."""

    def start(self, rules, seed):
        return Road()

    def control(self, body, command, nearby):
        return Walker(body.x, max(0, min(command.speed, 9)))

    def advance(self, body, ticks):
        return Walker((body.x + body.speed * ticks) % TRACK, body.speed)

    def pose(self, body):
        return Pose(body.x, 0)

    def think(self, bot, nearby):
        return Push(bot.random.randint(1, 9))

    def step(self, world, step):
        for player in step.players:
            if player not in step.bodies:
                step.spawn(player, Walker(player * 7))
            elif step.bodies[player].x >= TRACK - 10:
                step.outcome("lap", [player])
                step.spawn(player, Walker())
        if step.bodies:
            self.more(world, step)

    def more(self, world, step):
        pass


def xs(step):
    return [body.x for body in step.bodies.values()]


class TruncatedSum(Walk):
    def more(self, world, step):
        world.total = int(sum([0.1] * (9 + step.tick)))  # here


class Square(Walk):
    def more(self, world, step):
        world.total = int((step.tick / 7) ** 2)  # here


class RootInPlace(Walk):
    def more(self, world, step):
        roots = [step.tick]
        roots[0] **= 0.5  # here


class Length(Walk):
    def more(self, world, step):
        world.total = int(pygame.Vector2(1, step.tick).length())  # here


class FloatInAField(Walk):
    def more(self, world, step):
        world.total = sum(xs(step)) / 2  # here


class FloatInABody(Walk):
    def control(self, body, command, nearby):
        return Walker(body.x, max(0, min(command.speed, 9)) * 1.5)  # here


class Sine(Walk):
    def more(self, world, step):
        world.total = int(100 * math.sin(step.tick))  # here


class FirstOfNames(Walk):
    def more(self, world, step):
        for name in {player.name for player in step.players.values()}:  # here
            step.outcome("first", player=name)
            break


class ListOfNumbers(Walk):
    def more(self, world, step):
        world.total = list(set(step.bodies))[-1]  # here


class PoppedNumber(Walk):
    def more(self, world, step):
        world.total = (step.bodies.keys() & step.players.keys()).pop()  # here


class TieInASet(Walk):
    def more(self, world, step):
        world.total = max(set(step.bodies), key=lambda p: world.scores.get(p, 0))  # here


class DictFromASet(Walk):
    def more(self, world, step):
        world.scores = dict.fromkeys(frozenset(step.bodies), 0)  # here
        world.total = next(iter(world.scores))


class HashOfAName(Walk):
    def more(self, world, step):
        world.total = hash(step.players[min(step.bodies)].name) % 100  # here


class GlobalRandom(Walk):
    def more(self, world, step):
        world.total = random.randint(0, 9)  # here


class Clock(Walk):
    def more(self, world, step):
        world.total = int(time.time()) // 3600  # here


class Crash(Walk):
    def control(self, body, command, nearby):
        return Walker(body.x, (0, 3, 9)[command.speed])  # here


class CountOnSelf(Walk):
    def start(self, rules, seed):
        self.count = 0
        return Road()

    def more(self, world, step):
        self.count += 1
        world.total = self.count


COUNTS = {}


class CountInAGlobal(Walk):
    def more(self, world, step):
        world.total = COUNTS["steps"] = COUNTS.get("steps", 0) + 1


class DecidingCache(Walk):
    def more(self, world, step):
        world.seen.append(step.tick)
        world.total = len(world.seen)


class Friction(Walk):
    def advance(self, body, ticks):
        return Walker((body.x + body.speed * ticks // 2) % TRACK, body.speed)


class Unbounded(Walk):
    def control(self, body, command, nearby):
        return evolve(body, speed=body.speed + abs(command.speed))


class ScoreInControl(Walk):
    def control(self, body, command, nearby):
        nearby.world.total += 1
        return body


class Pruning(Walk):
    def critical(self, before, after):
        return False

    def obsolete(self, run, nearby):
        (since, first), (until, _) = run.events[0], run.events[-1]
        return first.x + 9 * (until - since) < TRACK - 10


class AlwaysObsolete(Pruning):
    def obsolete(self, run, nearby):
        return True


class OnlyTheEnds(Pruning):
    def obsolete(self, run, nearby):
        return all(body.x < TRACK - 10 for _, body in (run.events[0], run.events[-1]))


class ForgottenPickup(Pruning):
    def more(self, world, step):
        world.total += sum(100 < x < 120 for x in xs(step))


class ForgottenOthers(Pruning):
    def more(self, world, step):
        if len(set(xs(step))) < len(step.bodies):
            step.outcome("bump")


SQUARES = {}


class Careful(Walk):
    """Has sets, floats, chance and caches, all in ways that are the same everywhere."""

    def think(self, bot, nearby):
        return Push(int(5 + 4 * math.sin(nearby.tick + bot.random.random())))

    def more(self, world, step):
        here = set(step.bodies)
        for player in here:
            world.scores[player] = world.scores.get(player, 0) + 1
        world.total = sum(here) + min(here) + sorted(here)[-1] + hash((1, 2)) % 5
        world.total += int(xs(step)[0] * 0.5 + 0.25) + int(math.sqrt(step.tick))
        world.total += SQUARES.setdefault(step.tick, step.tick**2)
        world.total += int(random.Random(step.tick).random() * 9)
        world.total += int(space.sin(step.tick / 3 + 0.1) + math.fsum([0.1] * 10) + 1.5**2)
        world.total += int((pygame.Vector2(0.1, step.tick) * 0.3).y + sum([0.1, 0.2]))
        world.seen.append(step.tick)
        step.outcome("place", metres=xs(step)[0] / 1000)
