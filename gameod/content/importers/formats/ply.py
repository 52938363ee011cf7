"""Reads PLY, binary or text."""

import io
import struct
from typing import Any

import numpy as np
from trimesh.exchange.ply import load_ply

from gameod.content.codecs.shapes import Mesh
from gameod.content.importers.formats.parts import LINES, Pieces, SourcePart, make_mesh, once
from gameod.content.importers.formats.polygons import triangulate
from gameod.content.importers.formats.source import Refusal, Source, damaged
from gameod.content.pack.scene import AlphaMode

_TYPES = {
    name: code
    for names in (
        "char uchar short ushort int uint float double",
        "int8 uint8 int16 uint16 int32 uint32 float32 float64",
    )
    for name, code in zip(names.split(), "bBhHiIfd", strict=True)
}
_ALIASES = {
    b"red": (b"diffuse_red", b"r"),
    b"green": (b"diffuse_green", b"g"),
    b"blue": (b"diffuse_blue", b"b"),
    b"alpha": (b"diffuse_alpha",),
    b"u": (b"texture_u", b"s"),
    b"v": (b"texture_v", b"t"),
    b"vertex_indices": (b"vertex_index",),
}
"""What other programs call a property."""
_READ = {b"x", b"y", b"z", b"nx", b"ny", b"nz", b"texcoord", *_ALIASES}


def read_ply(source: Source) -> Pieces:
    head, end, body = source.read().partition(b"end_header")
    if not end or b"ply" not in head[:8].lower():
        raise Refusal("it is cut short or not PLY: it has no header")
    with damaged("PLY"):
        lines = [words for line in head.splitlines() if (words := line.split())]
        layout = [words for words in lines if words[0] in (b"format", b"element", b"property")]
        _rename_properties(layout, source)
        counts = {words[1]: int(words[2]) for words in layout if words[0] == b"element"}
        if not counts.get(b"face") or not counts.get(b"vertex"):
            return Pieces([])
        if b"ascii" in layout[0]:
            rows = [row for row in body.splitlines() if row.strip()]
            if len(rows) < sum(counts.values()):
                raise Refusal(f"it is cut short: {len(rows):,} of {sum(counts.values()):,} rows")
            loaded = _load(layout, b"\n".join(rows[: sum(counts.values())]))
        else:
            body = body.partition(b"\n")[2]
            try:
                loaded = _load(layout, body)
            except ValueError:  # trimesh reads a binary file only if its faces are of one size
                loaded = _load([[b"format ascii 1.0"], *layout[1:]], _as_text(layout, body))
        if all(loaded.get(kind) is not None for kind in ("vertex_colors", "face_colors")):
            source.dropped.add("the colours of faces (those of the vertices are kept)")
        names = [b" ".join(words[2:]) for words in lines if _names_texture(words)]
        if len(names) > 1:
            source.dropped.add("the textures after the first (export it as glTF or OBJ)")
        image = source.texture(names[0].decode(errors="surrogateescape")) if names else None
        mesh = _mesh(loaded)
        # Viewers ignore the alpha of a PLY file's colours, and programs leave any value there.
        has_alpha = mesh.colours is not None and mesh.colours[:, 3].min() < 255
        alpha_mode = AlphaMode.OPAQUE if has_alpha else None
        return Pieces([once(SourcePart(mesh, image, alpha_mode=alpha_mode))])


def _names_texture(words: list[bytes]) -> bool:
    return len(words) > 2 and words[1].lower() == b"texturefile"


def _rename_properties(layout: list[list[bytes]], source: Source) -> None:
    """Gives the properties their usual names, in place, and notes those that are not read."""
    elements: dict[bytes, list[list[bytes]]] = {}
    properties: list[list[bytes]] = []
    for words in layout:
        if words[0] == b"property":
            words[-1] = words[-1].lower()
            properties.append(words)
        elif words[0] == b"element":
            properties = elements.setdefault(words[1], []) if int(words[2]) else []
    unread = set()
    for element, properties in elements.items():
        if element == b"edge":
            source.dropped.add(LINES)
        elif element not in (b"vertex", b"face"):
            unread.add(element)
        else:
            by_name = {words[-1]: words for words in properties}
            for usual, aliases in _ALIASES.items():
                if given := [by_name[name] for name in (usual, *aliases) if name in by_name]:
                    given[0][-1] = usual
            unread |= {words[-1] for words in properties} - _READ
    if unread:
        source.dropped.add(f"other data ({b', '.join(sorted(unread)).decode('latin-1')[:100]})")


def _load(layout: list[list[bytes]], body: bytes) -> dict[str, Any]:
    tidy = b"\n".join([b"ply", *map(b" ".join, layout), b"end_header", body])
    loaded: dict[str, Any] = load_ply(io.BytesIO(tidy), fix_texture=False, skip_materials=True)
    return loaded


def _as_text(layout: list[list[bytes]], body: bytes) -> bytes:
    order, file = ">" if b"big" in layout[0][1] else "<", io.BytesIO(body)

    def read(kind: bytes, count: int = 1) -> tuple[Any, ...]:
        form = f"{order}{count}{_TYPES[kind.decode()]}"
        return struct.unpack(form, file.read(min(struct.calcsize(form), len(body))))

    elements: list[tuple[int, list[list[bytes]]]] = []
    for words in layout[1:]:
        if words[0] == b"element":
            elements.append((int(words[2]), []))
        else:
            elements[-1][1].append(words[1:-1])
    rows = []
    for count, properties in elements:
        for _ in range(count if properties else 0):
            row: list[Any] = []
            for kinds in properties:
                size = read(kinds[1]) if kinds[0] == b"list" else ()
                row += size + read(kinds[-1], *size)
            rows.append(" ".join(map(str, row)))
    return "\n".join(rows).encode()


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
    corners, sizes = _lists(face["data"]["vertex_indices"])
    if len(sizes) != face["length"] or sizes.min() < 3 or corners.min() < 0:
        raise IndexError("a face is incomplete")
    corners = corners.astype(np.int64)
    positions = loaded["vertices"][corners].astype(np.float64)

    uv = None
    if "texcoord" in face["properties"]:
        uv = _lists(face["data"]["texcoord"])[0].reshape(-1, 2)
    elif "u" in vertex["properties"]:
        uv = np.column_stack([vertex["data"]["u"], vertex["data"]["v"]])[corners]
    colours = _colours(loaded.get("vertex_colors"))
    if colours is not None:
        colours = colours[corners]
    elif loaded.get("face_colors") is not None:  # by polygon or by triangle, as its version has it
        channels = [c for c in ("red", "green", "blue", "alpha") if c in face["properties"]]
        colours = _colours(np.column_stack([face["data"][c] for c in channels])).repeat(sizes, 0)
    uv = None if uv is None else uv * (1, -1) + (0, 1)
    triangles = triangulate(positions, sizes)
    normals = None
    if {"nx", "ny", "nz"} <= vertex["properties"].keys():
        normals = np.column_stack([vertex["data"][name] for name in ("nx", "ny", "nz")])[corners]
    return make_mesh(positions, triangles, uv, colours, normals)
