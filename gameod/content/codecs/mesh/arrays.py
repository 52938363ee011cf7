"""Index arithmetic on arrays of corners. Corners 3f, 3f + 1 and 3f + 2 are those of face f."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Vectors = TypeVar("Vectors", Ints, Floats)

_AHEAD: Ints = np.array([1, 1, -2], np.int64)
_BEHIND: Ints = np.array([2, -1, -1], np.int64)


def ahead(corners: Ints) -> Ints:
    """The next corner of each one's face, anticlockwise."""
    return corners + _AHEAD.take(corners % 3)


def behind(corners: Ints) -> Ints:
    return corners + _BEHIND.take(corners % 3)


def pair_keys(high: Ints, low: Ints) -> Ints:
    """One 64-bit key for each pair of indices, which sorts by `high` and then by `low`.

    NumPy's own results have only 32 bits in WebAssembly, and by default on Windows before NumPy 2.
    """
    return high.astype(np.int64) << 32 | low


def split_keys(keys: Ints) -> tuple[Ints, Ints]:
    """The indices that `pair_keys` was given."""
    return keys >> 32, keys & 0xFFFFFFFF


def corners_of(faces: Ints) -> Ints:
    return (3 * faces[:, None] + np.arange(3)).ravel()


def starts(sizes: Ints) -> Ints:
    """Where each of these groups begins, when they are laid end to end."""
    return sizes.cumsum() - sizes


def spans(firsts: Ints, sizes: Ints) -> Ints:
    """The ranges of these starts and sizes, end to end."""
    return (firsts - starts(sizes)).repeat(sizes) + np.arange(sizes.sum())


def leads(keys: Ints) -> Flags:
    """Which keys differ from the one before."""
    flags = np.ones(len(keys), np.bool_)
    flags[1:] = keys[1:] != keys[:-1]
    return flags


def group_starts(is_first: Flags) -> Ints:
    """For each entry, where its group begins."""
    return np.maximum.accumulate(np.arange(len(is_first)) * is_first)


def roots(links: Ints) -> Ints:
    """Where each chain of links ends, at an entry that links to itself. There must be no loop."""
    while ((further := links[links]) != links).any():
        links = further
    return links


def bit_length(values: Ints) -> Ints:
    lengths: Ints = np.frexp(values)[1].astype(np.int64)
    return lengths


def zigzag(signed: Ints) -> Ints:
    """0, -1, 1, -2 and so on become 0, 1, 2, 3."""
    return (signed << 1) ^ (signed >> 63)


def unzigzag(unsigned: Ints) -> Ints:
    return (unsigned >> 1) ^ -(unsigned & 1)


def cross(a: Vectors, b: Vectors) -> Vectors:
    """Of rows. `np.cross` takes several times as long on small arrays."""
    product = np.empty_like(a)
    for i, j, k in (0, 1, 2), (1, 2, 0), (2, 0, 1):
        product[:, i] = a[:, j] * b[:, k] - a[:, k] * b[:, j]
    return product


def dot(a: Vectors, b: Vectors) -> Vectors:
    product: Vectors = np.einsum("ij,ij->i", a, b)
    return product


def unit_rows(vectors: Floats) -> tuple[Floats, Floats]:
    """Each row scaled to a length of 1, unless it is zero, and the lengths that they had."""
    lengths = np.sqrt(dot(vectors, vectors))
    return vectors / np.maximum(lengths, 1e-30)[:, None], lengths


def number_rows(rows: Ints) -> tuple[Ints, Ints]:
    """The distinct rows, and which of them each row is."""
    order = np.lexsort([np.arange(len(rows)), *rows.T])
    new = np.ones(len(rows), np.bool_)
    new[1:] = (rows[order[1:]] != rows[order[:-1]]).any(1)
    numbers = np.empty(len(rows), np.int64)
    numbers[order] = new.cumsum() - 1
    return rows[order[new]], numbers


class GrowingArray:
    """An array that grows at its end, in time proportional to what is added."""

    def __init__(self, *width: int) -> None:
        self._room: Ints = np.zeros((0, *width), np.int64)
        self.all = self._room

    def add(self, rows: Ints) -> None:
        used = len(self.all)
        needed = used + len(rows)
        if needed > len(self._room):
            self._room = np.empty((2 * needed, *self._room.shape[1:]), np.int64)
            self._room[:used] = self.all
        self._room[used:needed] = rows
        self.all = self._room[:needed]
