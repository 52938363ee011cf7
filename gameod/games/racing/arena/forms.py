"""Meshes from grids of points. z is up, and a front faces along x."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gameod.packs import Mesh

Floats = NDArray[np.float64]


def skin(points: ArrayLike, tiles: Sequence[float] = (), colours: ArrayLike | None = None) -> Mesh:
    """Seen from outside, the rows go down and each runs to the right.

    A texture repeats `tiles` times, across and down. `colours` broadcast to the points.
    """
    grid = np.array(points, float)
    rows, columns = grid.shape[:2]
    index = np.arange(rows * columns).reshape(rows, columns)
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    faces = np.stack([a, b, c, a, c, d], -1).reshape(-1, 3).astype(np.int32)
    positions = grid.reshape(-1, 3).round(4)
    corners = positions[faces]
    faces = faces[(corners != np.roll(corners, 1, 1)).any(2).all(1)]
    uv = paint = None
    if tiles:
        steps = np.linspace(0, tiles[0], columns), np.linspace(0, tiles[1], rows)
        uv = np.stack(np.meshgrid(*steps), -1).reshape(-1, 2)
    if colours is not None:
        paint = np.full((rows * columns, 4), 255, np.uint8)
        paint[:, :3] = np.broadcast_to(colours, grid.shape).reshape(-1, 3)
    return Mesh(positions, faces, uv, paint)


def panel(half: float, top: Sequence[float], bottom: Sequence[float], tiles: float = 1) -> Mesh:
    """A textured rectangle along y. Its top and bottom edges are each at (x, z)."""
    return skin([[(x, -half, z), (x, half, z)] for x, z in (top, bottom)], (tiles, 1))


def turned(profile: ArrayLike, sides: int) -> Floats:
    """The grid of a solid around the z axis, from (radius, z) at its top to its bottom."""
    radius, z = np.array(profile, float).T[:, :, None]
    angles = (np.arange(sides + 1) % sides + 0.5) * 2 * np.pi / sides
    return np.stack([radius * np.cos(angles), radius * np.sin(angles), z + 0 * angles], -1)


def box(low: Sequence[float], high: Sequence[float]) -> Floats:
    """The grid of a box with no underside."""
    unit = turned([(0, 1), (0.5**0.5, 1), (0.5**0.5, 0)], 4) + np.array([0.5, 0.5, 0])
    grid: Floats = low + unit * np.subtract(high, low)
    return grid


def tube(path: Floats, radius: float, sides: int, up: ArrayLike = (0, 0, 1)) -> Floats:
    """The grid of a closed tube through points, which never run along `up`."""
    along = np.roll(path, -1, 0) - np.roll(path, 1, 0)
    first = np.cross(along, np.array(up, float))
    across = np.stack([first, np.cross(first, along)], 1)
    across /= np.linalg.norm(across, axis=2, keepdims=True)
    rings = path[:, None] + turned([(radius, 0)], sides)[0, :, :2] @ across
    return np.concatenate([rings, rings[:1]])


def circle(radius: float, count: int) -> Floats:
    points: Floats = turned([(radius, 0)], count)[0, :-1]
    return points


def lying(grid: Floats) -> Floats:
    """With its top turned to the front."""
    return grid[..., [2, 0, 1]]


def joined(*meshes: Mesh) -> Mesh:
    """All must have the same attributes."""
    starts = np.cumsum([0, *(len(mesh.positions) for mesh in meshes)], dtype=np.int32)
    uv = [mesh.uv for mesh in meshes if mesh.uv is not None]
    colours = [mesh.colours for mesh in meshes if mesh.colours is not None]
    return Mesh(
        np.vstack([mesh.positions for mesh in meshes]),
        np.vstack([mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)]),
        np.vstack(uv) if uv else None,
        np.vstack(colours) if colours else None,
    )


def copy_at(
    x: int = 0, y: int = 0, z: int = 0, size: Sequence[float] = (1, 1, 1)
) -> tuple[float, ...]:
    """A part's matrix. Whole numbers travel in a byte or two."""
    return size[0], 0, 0, x, 0, size[1], 0, y, 0, 0, size[2], z
