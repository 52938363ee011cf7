"""Reads STL, binary or text."""

import io

import numpy as np
from trimesh.exchange.stl import load_stl_ascii, load_stl_binary

from gameod.content.importers.formats.parts import Pieces, SourcePart, make_mesh, once
from gameod.content.importers.formats.source import Refusal, Source, damaged

_HEADER, _FACET = 84, 50


def read_stl(source: Source) -> Pieces:
    data = source.read()
    size = _HEADER + _FACET * int.from_bytes(data[80:_HEADER], "little")
    with damaged("STL"):
        if size <= len(data) and b"\0" in data[:size]:
            loaded = load_stl_binary(io.BytesIO(data[:size]))
            facets = np.frombuffer(data, np.uint8, size - _HEADER, _HEADER).reshape(-1, _FACET)
            if facets[:, -2:].any():  # the attribute word, in which some programs put a colour
                source.dropped.add("the colours of facets")
        elif b"\0" in data.rstrip(b"\0"):
            raise Refusal("it is cut short, or neither binary STL nor text in UTF-8")
        else:
            loaded = load_stl_ascii(io.StringIO(_without_names(data)))
        solids = loaded["geometry"].values() if "geometry" in loaded else [loaded]
        return Pieces([once(SourcePart(make_mesh(s["vertices"], s["faces"]))) for s in solids])


def _without_names(data: bytes) -> str:
    """One solid of the vertices alone: trimesh would take a name like "vertex" for a statement."""
    lines = [line.strip() for line in data.lower().rstrip(b"\0\x1a").splitlines()]
    vertices = [line for line in lines if line.startswith(b"vertex")]
    if not next((line for line in reversed(lines) if line), b"").startswith(
        (b"endsolid", b"end solid")
    ):
        raise Refusal("it is cut short, or not STL: it does not end with 'endsolid'")
    return b"\n".join([b"solid", *vertices, b"endsolid"]).decode("latin-1")
