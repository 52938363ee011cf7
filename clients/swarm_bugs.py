"""How Swarm's bugs hatch, crawl and bite.

A client runs `step` up to 25 times in a frame when it rolls back. So in most ticks a bug only adds
its velocity to its position, and shots find bugs through a grid.
"""

import math

from swarm_world import (
    BUG_RADIUS,
    COLUMNS,
    HEIGHT,
    MARINE_RADIUS,
    TILE,
    WIDTH,
    Bug,
    Input,
    World,
    damage_tile,
    tile_centre,
    tile_index,
)

from gameod.game import Step

Cells = dict[int, list[int]]
"""The numbers of the bugs on each tile."""
STEER_TICKS = 10
"""Between a bug's decisions. It covers less than a tile in that time, so it skips no wall."""
BITE, BITE_REACH = 3, MARINE_RADIUS + BUG_RADIUS + 4
GNAW_CHANCE = 4
"""A bug that a wall stops damages it in one of so many decisions."""


def hatch(world: World, count: int) -> None:
    """In the lane round the map. Later waves are faster, and more marines get tougher bugs."""
    dice, lane = world.dice, 2 * TILE
    for _ in range(count):
        x, y = dice.randint(lane, WIDTH - lane), dice.randint(lane, HEIGHT - lane)
        x, y = dice.choice([(lane, y), (WIDTH - lane, y), (x, lane), (x, HEIGHT - lane)])
        speed = dice.randint(110, min(200 + 20 * world.wave, 290)) / 100
        is_tough = dice.randrange(8) <= world.wave
        health = 2 + len(world.marines) if is_tough else 1
        world.bugs[world.hatched] = Bug(float(x), float(y), speed, health)
        world.hatched += 1


def bugs_by_cell(world: World) -> Cells:
    cells: Cells = {}
    for number, bug in world.bugs.items():
        cells.setdefault(int(bug.y) // TILE * COLUMNS + int(bug.x) // TILE, []).append(number)
    return cells


def bugs_near(cells: Cells, x: float, y: float) -> list[int]:
    """Those on the four tiles nearest to the point."""
    corner = tile_index(x - TILE / 2, y - TILE / 2)
    tiles = corner, corner + 1, corner + COLUMNS, corner + COLUMNS + 1
    return [number for tile in tiles if tile in cells for number in cells[tile]]


def move_bugs(world: World, cells: Cells, step: Step[Input]) -> None:
    turn = step.tick % STEER_TICKS
    for number, bug in world.bugs.items():
        if number % STEER_TICKS == turn:
            chase(world, bug, step)
            make_room(world, bug, cells)
            avoid_walls(world, bug, step)
        bug.x += bug.vx
        bug.y += bug.vy


def chase(world: World, bug: Bug, step: Step[Input]) -> None:
    """Head for the nearest marine who stands, and bite if that one is in reach."""
    prey, least = None, math.inf
    for player, marine in world.marines.items():
        dx, dy = marine.x - bug.x, marine.y - bug.y
        if marine.health and dx * dx + dy * dy < least:
            prey, least = player, dx * dx + dy * dy
    bug.vx = bug.vy = 0.0
    if prey is None:
        return
    marine, gap = world.marines[prey], math.sqrt(least)
    if gap > BITE_REACH:
        bug.vx = (marine.x - bug.x) / gap * bug.speed
        bug.vy = (marine.y - bug.y) / gap * bug.speed
        return
    marine.health = max(marine.health - BITE, 0)
    step.cue("bite", x=marine.x, y=marine.y)
    if not marine.health:
        step.outcome("down", [prey], weight=70, player=step.players[prey].name)


def make_room(world: World, bug: Bug, cells: Cells) -> None:
    """Veer away from one bug that is too close, so that a swarm does not shrink to a point."""
    for number in cells[tile_index(bug.x, bug.y)]:
        other = world.bugs[number]
        dx, dy = bug.x - other.x, bug.y - other.y
        gap = math.sqrt(dx * dx + dy * dy)
        if 0 < gap < 2 * BUG_RADIUS:
            bug.vx = bug.vx / 2 + dx / gap
            bug.vy = bug.vy / 2 + dy / gap
            return


def avoid_walls(world: World, bug: Bug, step: Step[Input]) -> None:
    """Slide along a wall that is in the way, and gnaw at it."""
    x, y = bug.x + bug.vx * STEER_TICKS, bug.y + bug.vy * STEER_TICKS
    across, down, ahead = tile_index(x, bug.y), tile_index(bug.x, y), tile_index(x, y)
    wall = next((index for index in (across, down, ahead) if world.tiles[index]), None)
    if wall is None:
        return
    if wall != down:
        bug.vx = 0.0
    if world.tiles[down]:
        bug.vy = 0.0
    if not world.dice.randrange(GNAW_CHANCE) and damage_tile(world.tiles, wall, 1):
        x, y = tile_centre(wall)
        step.cue("crumble", x=x, y=y)
