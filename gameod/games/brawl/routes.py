"""Finds the way round obstacles.

A set of tiles is one large integer, with a bit for each, so a search spreads by shifting it.
"""

from functools import cache, lru_cache

from gameod.games.brawl.ruins.plan import HEIGHTS, TILE, TILES, Place, is_free, middle_of

LOOK_AHEAD = 7
"""Tiles of a route among which corners are cut."""


def waypoint(start: Place, goal: Place) -> Place:
    """A place on a shortest way to `goal` that can be walked to in a straight line."""
    here, there = ((x // TILE, y // TILE) for x, y in (start, goal))
    tile = _next_tile(here, there)
    return goal if tile == there else middle_of(*tile)


@lru_cache(1024)
def _next_tile(start: Place, goal: Place) -> Place:
    rings, free = [_bit(goal)], _free()
    while not rings[-1] & _bit(start):
        near = rings[-1]
        rings.append(near | (near << 1 | near >> 1 | near << TILES | near >> TILES) & free)
        if rings[-1] == near:
            return goal
    best = tile = start
    for ring in reversed(rings[-1 - LOOK_AHEAD : -1]):
        x, y = tile
        steps = [to for to in ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)) if ring & _bit(to)]
        tile = min(steps, key=lambda to: (to[0] - goal[0]) ** 2 + (to[1] - goal[1]) ** 2)
        if not is_free(start, tile):
            break
        best = tile
    return best


@cache
def _free() -> int:
    return int("".join("0" if top else "1" for column in HEIGHTS for top in column)[::-1], 2)


def _bit(tile: Place) -> int:
    return 1 << tile[0] * TILES + tile[1]
