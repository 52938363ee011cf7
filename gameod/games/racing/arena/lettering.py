"""Words as neon tubes."""

from itertools import pairwise

import numpy as np

from gameod.games.racing.arena.forms import Floats

# Each letter is one stroke, through points of a 4 by 4 grid.
_STROKES = {
    "A": "04 00 40 44 42 02",
    "B": "02 32 30 00 04 44 42 32",
    "C": "40 00 04 44",
    "D": "00 30 41 43 34 04 00",
    "E": "40 00 02 32 02 04 44",
    "G": "40 00 04 44 42 22",
    "M": "04 00 22 40 44",
    "N": "04 00 44 40",
    "O": "00 40 44 04 00",
    "P": "04 00 40 42 02",
    "R": "04 00 40 42 02 22 44",
    "T": "00 40 20 24",
    "U": "00 04 44 40",
    "X": "00 44 22 04 40",
    " ": "",
}


def distances(word: str, width: int, height: int, tall: float) -> Floats:
    """From each pixel to the centred word, as a share of its letters' height, `tall` pixels."""
    y = (np.arange(height)[:, None] - height / 2) / tall * 4 + 2
    x = (np.arange(width) - width / 2) / tall * 4.6 + len(word) * 2.9 - 0.9
    nearest = np.full((height, width), 99.0)
    for place, letter in enumerate(word):
        near = np.flatnonzero(np.abs(x - place * 5.8 - 2) < 6)
        across = x[near] - place * 5.8 + (y - 2) / 5
        points = [divmod(int(cell), 10) for cell in _STROKES[letter].split()]
        for (ax, ay), (bx, by) in pairwise(points):
            dx, dy = bx - ax, by - ay
            share = (((across - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy)).clip(0, 1)
            gap = (across - ax - share * dx) ** 2 + (y - ay - share * dy) ** 2
            nearest[:, near] = np.minimum(nearest[:, near], gap)
    shares: Floats = np.sqrt(nearest) / 4
    return shares
