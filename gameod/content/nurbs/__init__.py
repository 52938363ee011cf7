"""Progressive, deformable NURBS surfaces. docs/textures.rst gives the format."""

from gameod.content.nurbs.records import NurbsDecoder, encode_nurbs
from gameod.content.nurbs.surface import Surface, Track, waving_flag

__all__ = ["NurbsDecoder", "Surface", "Track", "encode_nurbs", "waving_flag"]
