"""Geometry and chance that are the same on every machine, and the cell grid."""

from gameod.space.dice import Dice
from gameod.space.fixed import Fixed
from gameod.space.floats import acos, asin, atan, atan2, cos, dist, exp, hypot, log, power, sin, tan
from gameod.space.grid import Grid
from gameod.space.rect import Rect
from gameod.space.tile_map import TileMap
from gameod.space.vector import Vector2

__all__ = [
    "Dice",
    "Fixed",
    "Grid",
    "Rect",
    "TileMap",
    "Vector2",
    "acos",
    "asin",
    "atan",
    "atan2",
    "cos",
    "dist",
    "exp",
    "hypot",
    "log",
    "power",
    "sin",
    "tan",
]
