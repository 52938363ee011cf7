"""Shove's bots: they take the shortest way to the flag, and shove whatever stands in it."""

import functools
import heapq
import math

from shove_world import (
    FLAG_REACH,
    FLAG_X,
    FLAG_Y,
    GRAVITY,
    HALF,
    JUMP,
    LEDGE,
    ROCK,
    RUN,
    SHOVE_REACH,
    TILE,
    Box,
    Hero,
    Input,
    World,
    spots,
    tile_at,
)

from gameod.game import Bot

Spot = tuple[float, float]
MARGIN = 0.75
"""A bot plans only jumps that it could make at this part of its speed."""
JUMP_COST = 2 * TILE
"""So that it walks where it can."""
BRAKING_TICKS = 4


def choose_input(bot: Bot[Input], world: World) -> Input | None:
    hero = world.heroes.get(bot.player)
    if hero is None or bot.random.random() > 0.55 + 0.15 * bot.skill:
        return None
    rivals = [other for other in world.heroes.values() if other is not hero]
    in_front = [box for box in [*rivals, *world.crates] if is_in_front(hero, box)]
    shove = bool(in_front) and bot.random.random() < 0.06 * bot.skill
    if abs(hero.x - FLAG_X) < FLAG_REACH and hero.y <= FLAG_Y:
        return Input(guard(hero, rivals), jump=False, shove=shove)
    x, jump = climb(hero)
    hop = bool(in_front) and bot.random.random() < 0.1
    return Input(towards(hero, x), jump=jump or hop, shove=shove)


def is_in_front(hero: Hero, box: Box) -> bool:
    return 0 < (box.x - hero.x) * hero.facing < SHOVE_REACH and abs(box.y - hero.y) < HALF


def towards(hero: Hero, x: float) -> int:
    gap = x - (hero.x + hero.vx * BRAKING_TICKS)
    return (gap > HALF / 2) - (gap < -HALF / 2)


def guard(hero: Hero, rivals: list[Hero]) -> int:
    """Face a rival who comes close, and otherwise keep to the flag."""
    for rival in rivals:
        if math.dist((rival.x, rival.y), (hero.x, hero.y)) < 1.5 * SHOVE_REACH:
            return 1 if rival.x > hero.x else -1
    return towards(hero, FLAG_X)


def climb(hero: Hero) -> tuple[float, bool]:
    """The x to make for, and whether to hold the jump."""
    distances = distances_to_flag()
    here = hero.x, hero.y
    if hero.airborne:
        reachable = [spot for spot in distances if can_reach(here, hero.vy, spot)]
        nearest = min(distances, key=lambda spot: math.dist(here, spot) + max(hero.y - spot[1], 0))
        return min(reachable, key=lambda spot: distances[spot], default=nearest)[0], hero.vy < 0
    reachable = [spot for spot in distances if can_reach(here, -JUMP, spot)]
    target = min(reachable, key=lambda spot: distances[spot], default=here)
    return target[0], not can_walk(here, target)


def can_reach(start: Spot, vy: float, spot: Spot) -> bool:
    """Whether a hero who leaves `start` at this vertical speed can come down on `spot`."""
    spare_height = vy * vy / (2 * GRAVITY) * (vy < 0) + spot[1] - start[1]
    if spare_height < HALF * (vy == -JUMP):
        return False
    ticks = (math.sqrt(vy * vy + 2 * GRAVITY * (spot[1] - start[1])) - vy) / GRAVITY
    slack = 0 if vy == -JUMP else TILE  # once in the air, catching the edge will do
    return abs(spot[0] - start[0]) <= ticks * RUN * MARGIN + slack


def can_walk(start: Spot, spot: Spot) -> bool:
    """Whether `spot` is level with `start`, and the next stride towards it has a floor."""
    stride = start[0] + math.copysign(HALF, spot[0] - start[0])
    return start[1] == spot[1] and tile_at(stride, start[1] + TILE) in (ROCK, LEDGE)


@functools.cache
def distances_to_flag() -> dict[Spot, float]:
    """From each spot where a hero can stand, by Dijkstra's algorithm."""
    floors = [(x, y - TILE) for x, y in spots(ROCK) + spots(LEDGE) if tile_at(x, y - TILE) != ROCK]
    distances: dict[Spot, float] = {}
    queue = [(0.0, (FLAG_X + side * TILE / 2, float(FLAG_Y))) for side in (-1, 1)]
    while queue:
        distance, spot = heapq.heappop(queue)
        if spot in distances:
            continue
        distances[spot] = distance
        for start in floors:
            if start not in distances and can_reach(start, -JUMP, spot):
                length = math.dist(start, spot)
                cost = length if length == TILE else length + JUMP_COST
                heapq.heappush(queue, (distance + cost, start))
    return distances
