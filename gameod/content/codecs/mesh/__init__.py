"""Progressive meshes: a small base, and records that split its points. See docs/formats.rst."""

from gameod.content.codecs.mesh.decoder import MeshDecoder
from gameod.content.codecs.mesh.encoder import encode_mesh
from gameod.content.codecs.mesh.level import MAX_TRIANGLES

__all__ = ["MAX_TRIANGLES", "MeshDecoder", "encode_mesh"]
