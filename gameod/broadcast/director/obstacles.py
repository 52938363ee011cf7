"""The scenery as lines on the ground, and how low a line of sight passes over them."""

import math

import numpy as np
from numpy.typing import NDArray

from gameod.space.grid import Extent

Floats = NDArray[np.float64]

GROWTH, MOST_GROWING = 2.5, 40
"""An item may be drawn before it is settled, as a wall is while a car lays it. It is taken to
grow by so many metres a chunk, for at most so many chunks."""
TOUCHING = 0.05
"""Metres from a body within which a line, such as its own trail, hides nothing."""


class Obstacles:
    def __init__(self) -> None:
        self._lines = np.empty((64, 7))
        """A row each: its two ends, the chunks from and until which it stands, and its key."""
        self._count, self._cleared = 0, -math.inf
        self._standing: set[int] = set()

    def put(self, key: int, extent: Extent, metre: int, chunk: int) -> None:
        x0, y0, x1, y1, radius = (at / metre for at in extent)
        a, b = complex(x0, y0), complex(x1, y1)
        growing = 0 if key in self._standing else min(abs(b - a) / GROWTH, MOST_GROWING)
        since, sides = max(chunk - growing, self._cleared), [(a, b)]
        self.remove(key, chunk)
        self._standing.add(key)
        if radius:
            along = radius * ((b - a) / abs(b - a) if a != b else 1)
            a, b, across = a - along, b + along, along * 1j
            box = [a - across, b - across, b + across, a + across]
            sides = [(box[index - 1], box[index]) for index in range(4)]
        for a, b in sides:
            if self._count == len(self._lines):
                self._lines = np.concatenate([self._lines, np.empty_like(self._lines)])
            self._lines[self._count] = a.real, a.imag, b.real, b.imag, since, math.inf, key
            self._count += 1

    def remove(self, key: int, chunk: int) -> None:
        if key in self._standing:
            self._standing.remove(key)
            lines = self._lines[: self._count]
            lines[(lines[:, 6] == key) & (lines[:, 5] > chunk), 5] = chunk

    def clear(self, chunk: int) -> None:
        ends = self._lines[: self._count, 5]
        np.minimum(ends, chunk, out=ends)
        self._standing, self._cleared = set(), chunk

    def forget(self, before: int) -> None:
        lines = self._lines[: self._count]
        kept = lines[lines[:, 5] >= before]
        self._count = len(kept)
        self._lines[: self._count] = kept

    def corners(self, position: float) -> list[tuple[float, float]]:
        """Two opposite corners of a box around all that stands then, if anything does."""
        lines = self._lines[: self._count]
        ends = lines[(lines[:, 4] <= position) & (position < lines[:, 5]), :4].reshape(-1, 2)
        return [tuple(ends.min(0).tolist()), tuple(ends.max(0).tolist())] if len(ends) else []

    def clearance(self, eyes: Floats, targets: Floats, positions: Floats) -> Floats:
        """For each line of sight, the least height at which it crosses any; or infinity.

        Eyes and targets are rows of x, y and z.
        """
        lines, ends = self._lines[: self._count], np.concatenate([eyes, targets])[:, :2]
        near = (np.maximum(lines[:, :2], lines[:, 2:4]) >= ends.min(0)).all(1)
        near &= (np.minimum(lines[:, :2], lines[:, 2:4]) <= ends.max(0)).all(1)
        near &= (lines[:, 4] <= positions.max()) & (lines[:, 5] >= positions.min())
        if not near.any():
            return np.full(len(eyes), math.inf)
        x0, y0, x1, y1, since, until, _ = lines[near].T
        (x, y, z), (dx, dy, dz) = targets.T[..., None], (eyes - targets).T[..., None]
        with np.errstate(divide="ignore", invalid="ignore"):
            cross = dx * (y1 - y0) - dy * (x1 - x0)
            out = ((x0 - x) * (y1 - y0) - (y0 - y) * (x1 - x0)) / cross
            along = ((x0 - x) * dy - (y0 - y) * dx) / cross
            hit = (along >= 0) & (along <= 1) & (out <= 1) & (out * np.hypot(dx, dy) > TOUCHING)
            hit &= (since <= positions[:, None]) & (positions[:, None] <= until)
            heights: Floats = np.where(hit, z + out * dz, math.inf).min(1)
        return heights
