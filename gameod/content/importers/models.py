"""Reads an artist's model file as a few parts, and writes parts as GLB. See docs/content.rst."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from gameod.content.importers.formats.gltf.reader import read_gltf
from gameod.content.importers.formats.gltf.writer import write_glb
from gameod.content.importers.formats.merging import gather
from gameod.content.importers.formats.obj import read_obj
from gameod.content.importers.formats.parts import SourceModel, SourcePart
from gameod.content.importers.formats.ply import read_ply
from gameod.content.importers.formats.source import Source
from gameod.content.importers.formats.stl import read_stl
from gameod.content.importers.root import Root

__all__ = ["MODEL_SUFFIXES", "SourceModel", "SourcePart", "read_model", "write_glb"]

_READERS = {
    ".glb": read_gltf,
    ".gltf": read_gltf,
    ".obj": read_obj,
    ".ply": read_ply,
    ".stl": read_stl,
}
MODEL_SUFFIXES = frozenset(_READERS)
"""In lower case."""


def read_model(path: Path, warn: Callable[[str], None], root: Root | None = None) -> SourceModel:
    """Raises ValueError with one line, which names the file and the cause."""
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise ValueError(f"{path}: not a model ({' '.join(sorted(MODEL_SUFFIXES))})")
    source = Source(path, root or Root(path), warn)
    try:
        with np.errstate(all="ignore"):
            found = reader(source)
            parts = gather(found.pieces, source.warn)
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror or error}") from error
    except ValueError as error:
        raise ValueError(f"{path}: {' '.join(str(error).split())}") from error
    if source.dropped:
        source.warn(f"not kept: {'; '.join(sorted(source.dropped))}")
    return SourceModel(parts, found.rig, found.clips)
