"""How a fighter moves, and slides along what is in its way."""

from gameod.games.brawl.ruins.plan import HEIGHTS, TILE, is_free
from gameod.games.brawl.state import GIRTH, INSIDE, SPEED, Fighter
from gameod.space.geometry import HEADINGS, UNIT


def velocity(heading: int, pace: int) -> tuple[int, int]:
    """Never above `SPEED`, whatever is asked."""
    speed = SPEED * max(0, min(pace, 100)) // 100
    dx, dy = (
        abs(part) * speed // (UNIT + 1) * (1 if part > 0 else -1)
        for part in HEADINGS[heading % 360]
    )
    return dx, dy


def walk(x: int, y: int, dx: int, dy: int, ticks: int) -> tuple[int, int]:
    """Each tick moves along x and then along y, as far as the fighter's square is free to.

    The square covers from `GIRTH` below its middle up to, but not including, `GIRTH` above.
    """
    end = x + dx * ticks, y + dy * ticks
    (left, right), (bottom, top) = sorted((x, end[0])), sorted((y, end[1]))
    low, high = (left - GIRTH, bottom - GIRTH), (right + GIRTH, top + GIRTH)
    if is_free((low[0] // TILE, low[1] // TILE), (high[0] // TILE, high[1] // TILE)):
        return end
    for _ in range(ticks):
        x += dx
        column = HEIGHTS[tile := (x + GIRTH - 1 if dx > 0 else x - GIRTH) // TILE]
        if column[(y - GIRTH) // TILE] or column[(y + GIRTH - 1) // TILE]:
            x = _against(tile, dx)
        y += dy
        row = (y + GIRTH - 1 if dy > 0 else y - GIRTH) // TILE
        if HEIGHTS[(x - GIRTH) // TILE][row] or HEIGHTS[(x + GIRTH - 1) // TILE][row]:
            y = _against(row, dy)
    return x, y


def _against(tile: int, step: int) -> int:
    """A fighter that a false state has put within an obstacle is never pushed out of the world."""
    edge = tile * TILE - GIRTH if step > 0 else (tile + 1) * TILE + GIRTH
    return max(INSIDE.start, min(edge, INSIDE.stop - 1))


def advanced(body: Fighter, ticks: int) -> Fighter:
    if not (body.stride or body.reload):
        return body
    steps = min(ticks, body.stride)
    x, y = walk(body.x, body.y, body.dx, body.dy, steps)
    left = body.stride - steps, max(body.reload - ticks, 0)
    return Fighter(body.life, x, y, body.yaw, body.pitch, body.dx, body.dy, *left, body.shot)
