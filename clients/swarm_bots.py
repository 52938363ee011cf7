"""Swarm's bots: they keep together, back away from bugs, shoot the nearest and bomb crowds."""

import math

from swarm_world import BLAST_RADIUS, HEIGHT, TILE, WIDTH, Input, Marine, World, fits

from gameod.game import Bot

GUN_RANGE, DANGER = 380, 110
CROWD = 8
"""Bugs that are worth a bomb."""
MOVES = [(x, y) for x in (0, -1, 1) for y in (0, -1, 1)]


def choose_input(bot: Bot[Input], world: World) -> Input | None:
    marine = world.marines.get(bot.player)
    if marine is None or not marine.health:
        return Input()
    here = marine.x, marine.y
    bugs = [(bug.x, bug.y) for bug in world.bugs.values()]
    bugs.sort(key=lambda bug: math.dist(bug, here))
    x, y = choose_move(world, marine, bugs, destination(world, bugs, bot.player))
    if not bugs or math.dist(bugs[0], here) > GUN_RANGE:
        return Input(x, y)
    aim = math.degrees(math.atan2(bugs[0][1] - marine.y, bugs[0][0] - marine.x))
    aim += bot.random.gauss(0, 18 / bot.skill)
    crowd = sum(math.dist(bug, bugs[0]) < BLAST_RADIUS for bug in bugs)
    return Input(x, y, round(aim), fire=True, bomb=crowd >= CROWD and not marine.bomb_reload)


def destination(world: World, bugs: list[tuple[float, float]], player: int) -> tuple[float, float]:
    """A comrade who is down, or the last few bugs, or else a post near the centre."""
    for other in world.marines.values():
        if not other.health:
            return other.x, other.y
    if 0 < len(bugs) < CROWD:
        return bugs[0]
    return WIDTH / 2 + 3 * TILE * math.cos(player), HEIGHT / 2 + 3 * TILE * math.sin(player)


def choose_move(
    world: World, marine: Marine, bugs: list[tuple[float, float]], goal: tuple[float, float]
) -> tuple[int, int]:
    def cost(move: tuple[int, int]) -> float:
        spot = marine.x + move[0] * TILE / 2, marine.y + move[1] * TILE / 2
        if not fits(world.tiles, *spot):
            return math.inf
        danger = sum(max(DANGER - math.dist(bug, spot), 0) for bug in bugs[:CROWD])
        return max(math.dist(spot, goal), TILE) + 2 * danger

    return min(MOVES, key=cost)
