"""The sculptures, and what flies."""

import numpy as np
from numpy.typing import ArrayLike

from gameod.games.racing.arena import pictures
from gameod.games.racing.arena.buildings import CYAN, GOLD, PINK, STEEL, Builder
from gameod.games.racing.arena.forms import (
    Floats,
    circle,
    copy_at,
    joined,
    lying,
    skin,
    tube,
    turned,
)
from gameod.packs import PackBuilder, Part


def knot(pack: PackBuilder) -> bytes:
    t = np.linspace(0, 2 * np.pi, 96, endpoint=False)
    reach = 8 + 3.6 * np.cos(3 * t)
    path = np.stack([4 * np.sin(3 * t), reach * np.sin(2 * t), 14 + reach * np.cos(2 * t)], 1)
    grid = tube(path, 1.9, 8, up=(1, 0, 0))
    colours = _blend(grid[..., 2] / 27, (255, 70, 210), (70, 245, 255))
    return pack.model([Part(pack.mesh(skin(grid, (), colours)))], y_up=False)


def trophy(pack: PackBuilder) -> bytes:
    bowl = [(8 * np.cos(t) ** 0.6 + 1, 24 - 13 * np.sin(t)) for t in np.linspace(0, 1.55, 8)]
    stem = [(1.1, 9), (2.2, 7.8), (1.1, 6.6), (1.4, 3.5), (5, 1.6), (5.6, 0)]
    cup = skin(turned([(0, 20), (9, 25), (9.8, 25), *bowl, *stem], 20))
    handles = (
        skin(tube(lying(circle(4, 14)) + np.array([0, y, 19]), 0.7, 5, (1, 0, 0))) for y in (-9, 9)
    )
    return pack.model([Part(pack.mesh(joined(cup, *handles)), None, 0xFFD030FF)], y_up=False)


def planet(pack: PackBuilder) -> bytes:
    ball = turned([(9 * np.sin(t), 9 * np.cos(t)) for t in np.linspace(0, np.pi, 15)], 22)
    colours = _blend(0.5 + 0.5 * np.sin(ball[..., 2] * 0.9), (255, 90, 170), (255, 205, 120))
    ring, tilt = (
        turned([(12, 0), (15, 0)], 16),
        np.array([(1, 0, 0), (0, 0.92, 0.4), (0, -0.4, 0.92)]),
    )
    up = np.array([0, 0, 12])
    parts = [
        Part(pack.mesh(skin(ball @ tilt + up, (), colours))),
        Part(pack.mesh(skin(ring @ tilt + up)), None, CYAN, two_sided=True, glows=True),
    ]
    return pack.model(parts, y_up=False)


def crystal(pack: PackBuilder) -> bytes:
    """A twisted star."""
    z = np.linspace(30, 0, 21)
    grid = turned(np.stack([9 * np.sin(np.pi * (z / 30) ** 0.75), z], 1), 10)
    grid[:, 1::2, :2] *= 0.45
    twisted = (grid[..., 0] + 1j * grid[..., 1]) * np.exp(0.11j * grid[..., 2])
    grid[..., 0], grid[..., 1] = twisted.real, twisted.imag
    colours = _blend(grid[..., 2] / 30, (40, 150, 255), (150, 255, 190))
    return pack.model([Part(pack.mesh(skin(grid, (), colours)))], y_up=False)


def airship(pack: PackBuilder, builder: Builder) -> bytes:
    t, around = np.linspace(0, np.pi, 17), np.linspace(0, np.pi, 9)[:, None]
    girth = 7.5 * np.sin(t) ** 0.7 * (1 + 0.12 * np.cos(t))
    left = np.stack(
        [25 * np.cos(t) + 0 * around, girth * np.sin(around), girth * np.cos(around)], -1
    )
    sides = [skin(left, (1, 1)), skin((left * (1, -1, 1))[:, ::-1], (1, 1))]
    hull = joined(*sides)
    assert hull.uv is not None
    hull.uv[:, 0] = 0.5 + hull.positions[:, 0] / 50 * np.repeat((-1, 1), len(hull.uv) // 2)
    parts = [
        Part(pack.mesh(hull), builder.whole("airship", pictures.hull()), glows=True),
        builder.blocks(PINK, (-22, 0, -7, 5, 1, 14), (-22, 0, 0, 5, 14, 1)),
        builder.blocks(GOLD, (3, 0, -9, 10, 3, 2), glows=True),
    ]
    return pack.model(parts, y_up=False)


def drone(pack: PackBuilder, builder: Builder) -> bytes:
    """In units of a quarter of a metre."""
    rotor = pack.mesh(skin(turned([(2, 2), (3, 2), (3, 1)], 8)))
    corners = tuple(copy_at(x, y) for x, y in ((5, 0), (-5, 0), (0, 5), (0, -5)))
    parts = [
        builder.blocks(STEEL, (0, 0, 0, 10, 1, 1), (0, 0, 0, 1, 10, 1), (0, 0, -2, 3, 3, 3)),
        Part(rotor, None, CYAN, two_sided=True, glows=True, copies=corners),
    ]
    return pack.model(parts, y_up=False)


def _blend(share: Floats, a: ArrayLike, b: ArrayLike) -> Floats:
    colours: Floats = np.asarray(a) + np.multiply.outer(share.clip(0, 1), np.subtract(b, a))
    return colours
