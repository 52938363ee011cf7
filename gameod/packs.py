"""Makes a pack of content from arrays, in a program."""

from gameod.content.builder import PackBuilder, Waypoint
from gameod.content.nurbs import Surface, Track, waving_flag
from gameod.content.pack import Pack, read_pack, write_pack
from gameod.content.scene import Part
from gameod.content.shapes import Mesh, Pixels

__all__ = [
    "Mesh",
    "Pack",
    "PackBuilder",
    "Part",
    "Pixels",
    "Surface",
    "Track",
    "Waypoint",
    "read_pack",
    "waving_flag",
    "write_pack",
]
