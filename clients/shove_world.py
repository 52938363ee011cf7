"""Shove's level, its state, and how boxes move in it. Positions are pixels, with y downwards."""

from attrs import Factory, define, frozen

TILE = 32
ROCK, LEDGE, LAVA, CRATE, START = "#-~cS"
"""A ledge carries what lands on it, and lets through what jumps from below."""
LEFT_HALF = (
    "                              ",
    "                              ",
    "                              ",
    "                              ",
    "                              ",
    "                          c   ",
    "                         -----",
    "                              ",
    "                    ---       ",
    "               c              ",
    "             -----            ",
    "                         c    ",
    "                        ----  ",
    "        -----                 ",
    "                   ----       ",
    "                              ",
    "              ---             ",
    " S S S S  c         c         ",
    "############      #####    ###",
    "############~~~~~~#####~~~~###",
    "############~~~~~~#####~~~~###",
)
LEVEL = tuple(row + row[::-1] for row in LEFT_HALF)
WIDTH, HEIGHT = len(LEVEL[0]) * TILE, len(LEVEL) * TILE

HALF = 14
"""Half the side of a hero or a crate."""
FLAG_X, FLAG_Y = WIDTH / 2, 6 * TILE - HALF
FLAG_REACH = 56
GRAVITY, MAX_FALL = 0.55, 13.0
RUN, JUMP = 4.2, 11.4
SHOVE_REACH, SHOVE_COOLDOWN = 52, 45


@frozen
class Rules:
    hold_seconds: int = 8
    """At the flag, to win a round."""


@frozen
class Input:
    x: int = 0
    jump: bool = False
    shove: bool = False


@define
class Box:
    """A crate, or a hero's body. `x` and `y` are its centre."""

    x: float
    y: float
    vx: float = 0.0
    vy: float = 0.0
    airborne: int = 0
    """Ticks since it last stood on something."""


@define
class Hero(Box):
    facing: int = 1
    cooldown: int = 0
    """Ticks until the next shove."""
    stunned: int = 0
    """Ticks until the player has full control again."""
    shoved_by: int | None = None
    held: int = 0
    """Ticks at the flag in this round."""


@define
class World:
    rules: Rules
    crates: list[Box]
    heroes: dict[int, Hero] = Factory(dict)
    wins: dict[int, int] = Factory(dict)
    holder: int | None = None
    winner: int | None = None
    next_round: int = 0
    """The tick at which it begins, once there is a winner."""


def tile_at(x: float, y: float) -> str:
    """The level has walls at its sides, and is open above."""
    if not 0 <= x < WIDTH:
        return ROCK
    if y < 0:
        return " "
    return LEVEL[int(min(y, HEIGHT - 1) // TILE)][int(x // TILE)]


def spots(kind: str) -> list[tuple[float, float]]:
    """Where a box stands on the floor of each such tile."""
    return [
        ((column + 0.5) * TILE, (row + 1.0) * TILE - HALF)
        for row, tiles in enumerate(LEVEL)
        for column, tile in enumerate(tiles)
        if tile == kind
    ]


CRATE_SPOTS, START_SPOTS = spots(CRATE), spots(START)


def slide(box: Box, dx: float) -> None:
    """Move sideways by less than a tile, and stop at rock."""
    box.x += dx
    side = 1 if dx > 0 else -1
    edge = box.x + side * HALF
    if ROCK in (tile_at(edge, box.y - HALF + 1), tile_at(edge, box.y + HALF - 1)):
        box.x = (edge // TILE + 0.5) * TILE - side * (TILE / 2 + HALF)
        box.vx = 0.0


def fall(box: Box) -> None:
    """Move under gravity for a tick, and land on rock or a ledge."""
    box.vy = min(box.vy + GRAVITY, MAX_FALL)
    feet_before = box.y + HALF
    box.y += box.vy
    box.airborne += 1
    floor = (box.y + HALF) // TILE * TILE
    below = tile_at(box.x - HALF + 1, floor), tile_at(box.x + HALF - 1, floor)
    if box.vy > 0 and feet_before <= floor and (ROCK in below or LEDGE in below):
        land(box, floor)


def land(box: Box, floor: float) -> None:
    box.y = floor - HALF
    box.vy = 0.0
    box.airborne = 0


def collide(one: Box, other: Box) -> None:
    """Part two boxes that overlap: one stands on the other, or each pushes the other aside."""
    overlap_x = 2 * HALF - abs(one.x - other.x)
    overlap_y = 2 * HALF - abs(one.y - other.y)
    if overlap_x <= 0 or overlap_y <= 0:
        return
    if overlap_y < min(overlap_x, HALF):
        upper, lower = (one, other) if one.y < other.y else (other, one)
        if upper.vy >= 0:
            land(upper, lower.y - HALF)
        return
    left, right = (one, other) if one.x < other.x else (other, one)
    if left.vx > right.vx:
        left.vx = right.vx = (left.vx + right.vx) / 2
    slide(left, -overlap_x / 2)
    slide(right, overlap_x / 2)
