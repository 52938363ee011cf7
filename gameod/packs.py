"""Makes a pack of content from arrays, in a program."""

from gameod.content.codecs.nurbs import Surface, Track, waving_flag
from gameod.content.codecs.shapes import Mesh, Pixels
from gameod.content.pack.builder import PackBuilder, Waypoint
from gameod.content.pack.file import Pack, read_pack, write_pack
from gameod.content.pack.scene import Part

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
