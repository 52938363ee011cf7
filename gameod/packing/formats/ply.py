"""Reads PLY, binary or text."""

import io
from typing import Any

import numpy as np
from trimesh.exchange.ply import load_ply

from gameod.content.shapes import Mesh
from gameod.packing.formats.parts import Piece, SourcePart, make_mesh, once
from gameod.packing.formats.source import Refusal, Source, damaged


def read_ply(source: Source) -> list[Piece]:
    head, end, body = source.read().partition(b"end_header")
    if not end or b"ply" not in head[:8].lower():
        raise Refusal("it is cut short or not PLY: it has no header")
    with damaged("PLY"):
        lines = [words for line in head.splitlines() if (words := line.split())]
        layout = [words for words in lines if words[0] in (b"format", b"element", b"property")]
        counts = {words[1]: int(words[2]) for words in layout if words[0] == b"element"}
        if not counts.get(b"face") or not counts.get(b"vertex"):
            return []
        if b"ascii" in layout[0]:
            rows = [row for row in body.splitlines() if row.strip()]
            if len(rows) < sum(counts.values()):
                raise Refusal(f"it is cut short: {len(rows):,} of {sum(counts.values()):,} rows")
            body = b"\n" + b"\n".join(rows[: sum(counts.values())])
        tidy = b"\n".join([b"ply", *map(b" ".join, layout), end + body])
        loaded = load_ply(io.BytesIO(tidy), fix_texture=False, skip_materials=True)
        names = [b" ".join(words[2:]) for words in lines if b"TextureFile" in words[1:2]]
        if len(names) > 1:
            source.warn("only the first of its textures is used; export it as glTF or OBJ")
        image = source.texture(names[0].decode(errors="surrogateescape")) if names else None
        return [once(SourcePart(_mesh(loaded), image))]


def _colours(values: Any) -> Any:
    if values is None or (values.dtype.kind == "f" and values.max() <= 1):
        return values
    return values / (65535 if values.max() > 255 else 255)


def _lists(column: Any) -> tuple[Any, Any]:
    """A property that is a list for each face: all the values end to end, and each list's size."""
    if column.dtype.names:
        column = column["f1"]
    if column.dtype == object:
        return np.concatenate(column), np.array([len(row) for row in column])
    return column.ravel(), np.full(len(column), column.size // len(column))


def _mesh(loaded: dict[str, Any]) -> Mesh:
    """Each corner gets a vertex of its own, since colours and UVs may belong to faces."""
    raw = loaded["metadata"]["_ply_raw"]
    face, vertex = raw["face"], raw["vertex"]
    name = "vertex_index" if "vertex_index" in face["properties"] else "vertex_indices"
    corners, sizes = _lists(face["data"][name])
    if len(sizes) != face["length"] or sizes.min() < 3 or corners.min() < 0:
        raise IndexError("a face is incomplete")
    corners = corners.astype(np.int64)
    each, firsts = np.arange(len(corners)), (sizes.cumsum() - sizes).repeat(sizes)
    faces = np.column_stack([firsts, each - 1, each])[each >= firsts + 2]

    uv = None
    if "texcoord" in face["properties"]:
        uv = _lists(face["data"]["texcoord"])[0].reshape(-1, 2)
    for u, v in ("texture_u", "texture_v"), ("u", "v"), ("s", "t"):
        if uv is None and u in vertex["properties"]:
            uv = np.column_stack([vertex["data"][u], vertex["data"][v]])[corners]
    colours = _colours(loaded.get("vertex_colors"))
    if (by_face := _colours(loaded.get("face_colors"))) is not None and (
        colours is None or (colours == colours[0]).all()
    ):
        colours = by_face.repeat(sizes, 0)
    elif colours is not None:
        colours = colours[corners]
    uv = None if uv is None else uv * (1, -1) + (0, 1)
    return make_mesh(loaded["vertices"][corners], faces, uv, colours)
