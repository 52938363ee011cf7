"""Progressive, deformable NURBS surfaces. docs/formats.rst gives the format."""

from gameod.content.codecs.nurbs.records import NurbsDecoder, encode_nurbs
from gameod.content.codecs.nurbs.surface import Surface, Track, waving_flag

__all__ = ["NurbsDecoder", "Surface", "Track", "encode_nurbs", "waving_flag"]
