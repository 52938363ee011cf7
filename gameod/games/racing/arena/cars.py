"""The cars. They are white and grey, for a player's colour to tint, and 3.6 m by under 0.8 m."""

from collections.abc import Iterator, Sequence

import numpy as np

from gameod.games.racing.arena.forms import box, copy_at, joined, lying, skin, turned
from gameod.packs import Mesh, PackBuilder, Part

PAINT, DARK, GLASS = 0xD8D8D8FF, 0x485068FF, 0x283050FF

Rib = tuple[float, float, float, float]
"""Where along the car, half its width there, its bottom and its top."""


def cars(pack: PackBuilder) -> Iterator[bytes]:
    """Each is a body of its own, with copies of the same canopy, jet, flame and wheel."""
    canopy = pack.mesh(
        _hull([(1, 0, 0, 0), (0.5, 0.8, -0.5, 0.75), (-0.2, 1, -0.5, 1), (-1, 0, 0, 0)])
    )
    flame = pack.mesh(skin(lying(turned([(0.8, 0), (0.62, -1.2), (0, -3)], 8))))
    drum = turned([(0, 1), (0.8, 1), (1, 0.6), (1, -0.6), (0.8, -1), (0, -1)], 8)
    jet, wheel = pack.mesh(skin(lying(drum))), pack.mesh(skin(drum[..., [1, 2, 0]]))

    def car(
        body: Sequence[Mesh], cockpit: tuple[int, int], jets: Sequence[int], axles: int
    ) -> bytes:
        """In centimetres: the cockpit's x and z, the z of each jet, and the x of the wheels."""
        wheels = tuple(copy_at(x, 0, 48, (48, 30, 48)) for x in (axles, -axles))
        parts = [
            Part(pack.mesh(joined(*body)), None, PAINT),
            Part(canopy, None, GLASS, copies=(copy_at(cockpit[0], 0, cockpit[1], (70, 24, 34)),)),
            Part(jet, None, DARK, copies=tuple(copy_at(-115, 0, z, (30, 22, 22)) for z in jets)),
            Part(flame, glows=True, copies=tuple(copy_at(-146, 0, z, (11, 22, 22)) for z in jets)),
            Part(wheel, None, GLASS, copies=wheels),
        ]
        return pack.model(parts, y_up=False)

    dart = _hull([(180, 3, 22, 30), (95, 24, 30, 95), (0, 36, 30, 135), (-135, 28, 50, 140)])
    yield car([dart, _fin(-60, 130, 70)], (20, 122), [80, 122], 85)
    racer = _hull([(180, 4, 18, 28), (110, 30, 24, 112), (10, 26, 40, 110), (-135, 36, 30, 165)])
    yield car([racer, _wing(-95, -150, 38, 190), _fin(-85, 150, 42)], (15, 108), [70, 130], 92)
    shark = _hull([(180, 3, 40, 48), (80, 32, 26, 120), (-40, 36, 26, 150), (-135, 18, 70, 125)])
    yield car([shark, _fin(10, 140, 62)], (70, 108), [98], 75)
    wedge = _hull([(180, 6, 14, 20), (60, 26, 20, 88), (-70, 36, 24, 168), (-135, 30, 40, 178)])
    yield car([wedge, _wing(-100, -145, 38, 182)], (-5, 122), [62, 104, 146], 80)


def _hull(ribs: Sequence[Rib]) -> Mesh:
    """A closed, rounded skin over ribs from nose to tail."""
    x, half, low, high = np.array(ribs, float).T
    ends = [0, *range(len(ribs)), -1]
    grid = lying(
        turned([(r, at) for r, at in zip([0, *[1.08] * len(ribs), 0], x[ends], strict=True)], 8)
    )
    grid[..., 1] = grid[..., 1] * half[ends, None]
    grid[..., 2] = ((low + high)[ends, None] + grid[..., 2] * (high - low)[ends, None]) / 2
    return skin(grid)


def _wing(front: float, back: float, half: float, z: float) -> Mesh:
    return skin(box((back, -half, z), (front, half, z + 7)))


def _fin(x: float, z: float, height: float) -> Mesh:
    fin = box((x - 60, -4, z), (x, 4, z + height))
    fin[..., 0] -= (fin[..., 2] - z) * (fin[..., 0] - x + 70) / 90
    return skin(fin)
