"""The part of pygame that a game can use in a browser, where this package has that name.

Nothing here holds a pixel. Drawing adds commands to a batch, which `bindings/flat.js` carries out
on the browser's canvases, once a frame or when pixels are read.
"""

# ruff: noqa: F401, F403

from . import draw, event, font, image, key, math, mixer, time, transform
from ._batch import error
from .color import Color
from .constants import *
from .math import Vector2
from .rect import Rect
from .surface import Surface


def init() -> tuple[int, int]:
    """There is nothing to start."""
    return 0, 0


def get_init() -> bool:
    return True
