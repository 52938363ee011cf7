"""The ruins' meshes, in metres, with z up and the front along x."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from gameod.games.brawl.ruins.textures import Field
from gameod.packs import Mesh


def block(width: float, depth: float, height: float, repeat: float, tall: float) -> Mesh:
    """A box with no underside. A texture covers `repeat` metres along it, and `tall` upwards."""
    x, y = width / 2, depth / 2
    around = [(x, -y), (x, y), (-x, y), (-x, -y), (x, -y)]
    along = np.cumsum([0, depth, width, depth, width]) / repeat
    sides = _sheet([[(*corner, z) for corner in around] for z in (0, height)])
    side_uv = [(u, v) for v in (1, 1 - height / tall) for u in along]
    top = [(*corner, height) for corner in around[:4]]
    top_uv = [(a / repeat, 0.66 + 0.2 * b / y) for a, b in around[:4]]
    faces = np.vstack([sides.faces, [(10, 11, 12), (10, 12, 13)]]).astype(np.int32)
    return Mesh(np.vstack([sides.positions, top]), faces, np.array(side_uv + top_uv))


def spindle(profile: Sequence[tuple[float, float]], sides: int) -> Mesh:
    """Round the z axis, from (radius, z) at its foot to its top. Four sides make it square."""
    turns = np.exp(2j * np.pi * (np.arange(sides + 1) % sides + 0.5) / sides)
    return _sheet([[(r * t.real, r * t.imag, z) for t in turns] for r, z in profile])


def head() -> Mesh:
    """A long stone face with a heavy brow. It has detail to spare, for streaming."""
    z = np.linspace(0, 4.4, 34)[:, None]
    turn = np.linspace(-1, 1, 33)
    turn = np.pi * turn * (0.35 + 0.65 * turn * turn)  # most of the points go to the face
    girth = np.interp(z, (0, 0.5, 0.8, 1.2, 3.5, 4.25, 4.4), (0.95, 0.7, 0.68, 0.88, 0.8, 0.7, 0))
    squared = (np.cos(turn) ** 4 + np.sin(turn) ** 4) ** -0.25
    x, y = girth * squared * np.cos(turn) * 0.85, girth * squared * np.sin(turn)

    def bump(height: float, tall: float, side: float, wide: float) -> Field:
        return np.asarray(np.exp(-(((z - height) / tall) ** 2) - ((abs(y) - side) / wide) ** 2))

    nose = np.interp(z, (1.95, 2.13, 3.45, 3.6), (0, 1, 0.3, 0))
    relief = 0.55 * nose * np.exp(-((y / (0.1 + 0.22 * nose)) ** 4))
    relief += 0.22 * bump(3.6, 0.2, 0.25, 0.9) - 0.3 * bump(3.15, 0.24, 0.45, 0.27)
    relief += 0.24 * bump(1.73, 0.08, 0, 0.45) + 0.22 * bump(1.47, 0.08, 0, 0.42)
    relief += 0.25 * bump(1.0, 0.2, 0, 0.6)
    ears = 0.17 * np.exp(-(((z - 2.8) / 0.7) ** 4) - (x / 0.2) ** 2)
    return _sheet(np.stack([x + relief * (x > 0), y * (1 + ears), z + 0 * x], -1))


def fronds(height: float) -> Mesh:
    """The crown of a palm."""
    positions: list[Field] = []
    faces: list[ArrayLike] = []
    for index in range(9):
        out, lift = np.exp(2.4j * index), 0.5 + index % 3 * 0.55
        rows = [
            [((at := out * (reach + 1j * side)).real, at.imag, z) for side in (-half, half)]
            for reach, half, z in ((0, 0.06, 0), (1, 0.4, lift * 0.7), (2.1, 0.36, lift - 0.3))
        ]
        tip = out * 3
        leaf = _sheet([*rows, [(tip.real, tip.imag, lift - 1.4)] * 2])
        faces.append(leaf.faces + sum(map(len, positions)))
        positions.append(leaf.positions)
    return Mesh(np.vstack(positions) + np.array([0, 0, height]), np.vstack(faces).astype(np.int32))


def _sheet(rows: ArrayLike) -> Mesh:
    """Seen from outside, each row runs to the right, and the next is above it."""
    grid = np.round(np.asarray(rows, float), 4)
    points, across = grid.reshape(-1, 3), grid.shape[1]
    first = np.arange(len(points) - across).reshape(-1, across)[:, :-1].reshape(-1, 1, 1)
    faces = (first + np.array([(0, 1, across + 1), (0, across + 1, across)])).reshape(-1, 3)
    a, b, c = points[faces.T]
    return Mesh(points, faces[np.cross(b - a, c - a).any(1)].astype(np.int32))
