"""The cars. They are white and grey, for each player's colour to tint, and about 4 m long."""

from collections.abc import Iterator, Sequence

import numpy as np

from gameod.games.racing.arena.forms import box, joined, lying, skin, turned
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
        body: Sequence[Mesh],
        cockpit: tuple[int, int],
        jets: Sequence[tuple[int, int, int, int]],
        wheels: Sequence[tuple[int, int, int]] = (),
    ) -> bytes:
        """In centimetres: the cockpit's x and z; x, y, z and radius of jets; x, y and radius."""
        parts = [
            Part(pack.mesh(joined(*body)), None, PAINT),
            Part(canopy, None, GLASS, copies=(_at(cockpit[0], 0, cockpit[1], 85, 36, 34),)),
            Part(jet, None, DARK, copies=tuple(_at(x, y, z, 40, r, r) for x, y, z, r in jets)),
            Part(
                flame, glows=True, copies=tuple(_at(x - 41, y, z, 14, r, r) for x, y, z, r in jets)
            ),
        ]
        if wheels:
            copies = tuple(_at(x, s * y, r, r, 24, r) for x, y, r in wheels for s in (-1, 1))
            parts.append(Part(wheel, None, GLASS, copies=copies))
        return pack.model(parts, y_up=False)

    dart = _hull([(240, 6, 20, 26), (130, 42, 15, 56), (0, 62, 12, 78), (-130, 46, 22, 72)])
    pods = [(110, 3, 20, 24), (20, 27, 12, 56), (-110, 33, 12, 70)]
    yield car(
        [dart, *_pair(pods, 108), _wing(40, -90, 105, 34), *_fins(-40, 108, 60)],
        (20, 70),
        [(-115, y, 42, 30) for y in (-108, 108)],
    )
    racer = _hull([(235, 16, 14, 24), (110, 32, 12, 54), (10, 72, 10, 66), (-130, 52, 14, 70)])
    yield car(
        [racer, _wing(235, 195, 105, 14), _wing(-105, -155, 105, 108), *_fins(-85, 62, 55)],
        (10, 62),
        [(-125, y, 42, 24) for y in (-30, 30)],
        [(140, 92, 34), (-85, 108, 44)],
    )
    manta = _hull([(230, 14, 22, 28), (110, 70, 14, 52), (-40, 142, 16, 62), (-120, 132, 26, 50)])
    yield car(
        [manta, *_fins(-50, 122, 42)],
        (45, 58),
        [(-110, y, 48, 27) for y in (-58, 58)],
    )
    prongs = [(245, 3, 22, 26), (120, 30, 12, 58), (-40, 42, 10, 72), (-115, 32, 18, 64)]
    cabin = _hull([(90, 12, 30, 40), (10, 56, 20, 72), (-110, 50, 22, 74)])
    yield car(
        [*_pair(prongs, 88), cabin, _wing(-80, -140, 135, 76)],
        (-10, 70),
        [(-120, y, 42, 27) for y in (-88, 88)],
    )


def _hull(ribs: Sequence[Rib], y: float = 0) -> Mesh:
    """A closed, rounded skin over ribs from nose to tail."""
    x, half, low, high = np.array(ribs, float).T
    ends = [0, *range(len(ribs)), -1]
    grid = lying(
        turned([(r, at) for r, at in zip([0, *[1.08] * len(ribs), 0], x[ends], strict=True)], 8)
    )
    grid[..., 1] = y + grid[..., 1] * half[ends, None]
    grid[..., 2] = ((low + high)[ends, None] + grid[..., 2] * (high - low)[ends, None]) / 2
    return skin(grid)


def _pair(ribs: Sequence[Rib], y: float) -> list[Mesh]:
    return [_hull(ribs, -y), _hull(ribs, y)]


def _wing(front: float, back: float, half: float, z: float) -> Mesh:
    return skin(box((back, -half, z), (front, half, z + 7)))


def _fins(x: float, y: float, z: float) -> list[Mesh]:
    fin = box((x - 60, -4, z), (x, 4, z + 54))
    fin[..., 0] -= (fin[..., 2] - z) * (fin[..., 0] - x + 90) / 90
    return [skin(fin + np.array([0, side, 0])) for side in (-y, y)]


def _at(x: int, y: int, z: int, length: int, width: int, height: int) -> tuple[float, ...]:
    return length, 0, 0, x, 0, width, 0, y, 0, 0, height, z
