"""Makes a pack of content from arrays, in a program."""

from gameod.content.codecs.animation.rig import Joint, Keyframes, Rig, RigNode
from gameod.content.codecs.nurbs import Surface, Track, waving_flag
from gameod.content.codecs.shapes import Mesh, Pixels
from gameod.content.pack.builder import PackBuilder, Waypoint
from gameod.content.pack.file import Pack, read_pack, write_pack
from gameod.content.pack.scene import AlphaMode, Part, Sampler, Wrap

__all__ = [
    "AlphaMode",
    "Joint",
    "Keyframes",
    "Mesh",
    "Pack",
    "PackBuilder",
    "Part",
    "Pixels",
    "Rig",
    "RigNode",
    "Sampler",
    "Surface",
    "Track",
    "Waypoint",
    "Wrap",
    "read_pack",
    "waving_flag",
    "write_pack",
]
