"""Swarm's state and its map. Positions are pixels, with y downwards, and angles are degrees."""

from attrs import Factory, define, frozen

from gameod.space import Dice

TILE, COLUMNS, ROWS = 32, 48, 36
WIDTH, HEIGHT = COLUMNS * TILE, ROWS * TILE
WALL, BEDROCK = 6, 99
"""A tile's value is the damage that it can still take. Nothing damages bedrock."""
WALLS, CLEARING = 70, 4
"""The number of walls in a map, and the tiles that stay clear round its centre."""
MARINE_RADIUS, BUG_RADIUS, BLAST_RADIUS = 12, 9, 100
FULL_HEALTH = 100
BOMB_RELOAD, FUSE, REVIVE_TICKS = 240, 50, 60


@frozen
class Rules:
    waves: int = 5
    first_wave: int = 100
    """Its bugs. Each later wave has 50 more, up to 200."""


@frozen
class Input:
    x: int = 0
    y: int = 0
    aim: int = 0
    fire: bool = False
    bomb: bool = False


@define
class Marine:
    x: float
    y: float
    aim: int = 0
    health: int = FULL_HEALTH
    gun_reload: int = 0
    bomb_reload: int = 0
    revival: int = 0
    """Ticks that a comrade has stood by, while this one is down."""


@define
class Bug:
    x: float
    y: float
    speed: float
    health: int
    vx: float = 0.0
    vy: float = 0.0


@define
class Missile:
    """A shot or a bomb."""

    owner: int
    x: float
    y: float
    vx: float
    vy: float
    ticks_left: int


@define
class World:
    rules: Rules
    dice: Dice
    tiles: list[int]
    marines: dict[int, Marine] = Factory(dict)
    bugs: dict[int, Bug] = Factory(dict)
    shots: list[Missile] = Factory(list)
    bombs: list[Missile] = Factory(list)
    kills: dict[int, int] = Factory(dict)
    hatched: int = 0
    """Bugs so far, which numbers the next."""
    wave: int = 0
    countdown: int = 0
    """Ticks until the next wave or, once there is a `result`, the next round."""
    result: str = ""
    """Empty, "victory" or "defeat"."""


def tile_index(x: float, y: float) -> int:
    return int(y // TILE) * COLUMNS + int(x // TILE)


def tile_centre(index: int) -> tuple[float, float]:
    row, column = divmod(index, COLUMNS)
    return (column + 0.5) * TILE, (row + 0.5) * TILE


def new_map(dice: Dice) -> list[int]:
    """Scattered walls, inside a clear lane where bugs hatch, inside a border of bedrock."""
    tiles = [BEDROCK] * (COLUMNS * ROWS)
    for row in range(1, ROWS - 1):
        for column in range(1, COLUMNS - 1):
            tiles[row * COLUMNS + column] = 0
    for _ in range(WALLS):
        length = dice.randint(2, 6)
        width, height = dice.choice([(length, 1), (1, length), (2, 2)])
        left = dice.randint(3, COLUMNS - 3 - width)
        top = dice.randint(3, ROWS - 3 - height)
        for row in range(top, top + height):
            for column in range(left, left + width):
                if max(abs(column - COLUMNS // 2), abs(row - ROWS // 2)) > CLEARING:
                    tiles[row * COLUMNS + column] = WALL
    return tiles


def damage_tile(tiles: list[int], index: int, damage: int) -> bool:
    """Returns whether that destroyed a wall."""
    if tiles[index] in (0, BEDROCK):
        return False
    tiles[index] = max(tiles[index] - damage, 0)
    return not tiles[index]


def fits(tiles: list[int], x: float, y: float) -> bool:
    """Whether a marine can stand there."""
    sides = -MARINE_RADIUS, MARINE_RADIUS
    return not any(tiles[tile_index(x + dx, y + dy)] for dx in sides for dy in sides)
