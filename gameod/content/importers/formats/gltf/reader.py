"""Reads the meshes of a glTF file's default scene, and notes what a pack does not keep of it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gameod.content.codecs.mesh.arrays import Floats
from gameod.content.importers.colour import linear_to_srgb
from gameod.content.importers.formats.gltf.document import (
    DRACO,
    MESHOPT,
    Document,
    Json,
    Vertices,
    normalized,
)
from gameod.content.importers.formats.gltf.materials import (
    EMISSIVE_STRENGTH,
    SPECULAR_GLOSSINESS,
    TEXTURE_TRANSFORM,
    TRANSMISSION,
    UNLIT,
    WEBP,
    GltfMaterials,
)
from gameod.content.importers.formats.gltf.nodes import INSTANCING, VISIBILITY, Nodes
from gameod.content.importers.formats.gltf.rigging import Rigging
from gameod.content.importers.formats.parts import (
    LINES,
    Piece,
    Pieces,
    SourcePart,
    Transform,
    make_mesh,
)
from gameod.content.importers.formats.source import Refusal, Source, damaged

_TRIANGLES, _STRIP = 4, 5
_READ = {
    DRACO,
    EMISSIVE_STRENGTH,
    INSTANCING,
    *MESHOPT,
    SPECULAR_GLOSSINESS,
    TEXTURE_TRANSFORM,
    TRANSMISSION,
    UNLIT,
    VISIBILITY,
    WEBP,
    "KHR_mesh_quantization",
}
_SHADING_ONLY = ("KHR_lights_", "KHR_materials_")
"""Extensions that begin so change only the light on a model, so it is read without them."""
_EXTENSION_NAMES = {"KHR_lights_punctual": "lights"}
_ATTRIBUTES = ("POSITION", "NORMAL", "COLOR_0", "JOINTS_", "WEIGHTS_", "TEXCOORD_", "TANGENT")
"""Tangents and further UVs serve only maps, which are named if they are dropped."""


def read_gltf(source: Source) -> Pieces:
    with damaged("glTF"):
        document = Document(source)
        for name in document.tree.get("extensionsRequired", ()):
            if name not in _READ and not name.startswith(_SHADING_ONLY):
                raise Refusal(f"it needs the extension {name}; export it without that")
        source.dropped.update(_dropped(document.tree))
        return _Reader(document).read()


def _dropped(tree: Json) -> Iterator[str]:
    for name in (*tree.get("extensionsUsed", ()), *tree.get("extensionsRequired", ())):
        if name not in _READ:
            yield _EXTENSION_NAMES.get(name, f"the extension {name}")
    if tree.get("cameras"):
        yield "cameras"
    if len(tree.get("scenes", ())) > 1:
        yield "scenes other than the default one"


class _Reader:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._dropped = document.source.dropped
        self._nodes = Nodes(document)
        self._rigging = Rigging(document, self._nodes)
        self._materials = GltfMaterials(document)

    def read(self) -> Pieces:
        tree = self._document.tree
        still: dict[int, list[Transform]] = {}
        moving: dict[int, list[tuple[int, list[Transform]]]] = {}
        for index, instances in self._nodes.shown():
            mesh = self._document.item("nodes", index)["mesh"]
            if self._rigging.moves(index):
                moving.setdefault(mesh, []).append((index, instances))
            else:
                still.setdefault(mesh, []).extend(self._nodes.world[index] @ i for i in instances)
        if not tree.get("scenes"):  # a library of meshes
            unplaced = set(range(len(tree.get("meshes", ())))) - {*still, *moving}
            still |= {mesh: [np.eye(4)] for mesh in unplaced}

        pieces: list[Piece] = []
        for mesh in sorted({*still, *moving}):
            for part, vertices in self._primitives(mesh):
                if mesh in still:
                    pieces.append((part, still[mesh]))
                for index, instances in moving.get(mesh, ()):
                    pieces.append(self._rigging.piece(part, vertices, index, instances))
        return self._rigging.finish(pieces)

    def _primitives(self, mesh: int) -> Iterator[tuple[SourcePart, Vertices]]:
        for primitive in self._document.item("meshes", mesh)["primitives"]:
            if primitive.get("mode", _TRIANGLES) < _TRIANGLES:
                self._dropped.add(LINES)
            elif "POSITION" in primitive["attributes"]:
                vertices = Vertices(self._document, primitive)
                yield self._part(primitive, vertices), vertices

    def _part(self, primitive: Json, vertices: Vertices) -> SourcePart:
        for name in primitive["attributes"]:
            if not name.startswith(_ATTRIBUTES):
                self._dropped.add(f"the vertex attribute {name[:40]}")
        order = vertices.indices()
        mesh = make_mesh(
            positions=vertices["POSITION"],
            faces=order[_triangles(primitive.get("mode", _TRIANGLES), len(order))],
            colours=_colours(vertices),
            normals=vertices.get("NORMAL"),
        )
        return self._materials.part(primitive, vertices, mesh)


def _colours(vertices: Vertices) -> Floats | None:
    """RGBA in sRGB, from 0 to 1."""
    if "COLOR_0" not in vertices:
        return None
    linear = normalized(vertices["COLOR_0"])
    alpha = linear[:, 3] if linear.shape[1] > 3 else np.ones(len(linear))
    return np.column_stack([linear_to_srgb(linear[:, :3]), alpha])


def _triangles(mode: int, count: int) -> NDArray[Any]:
    if mode == _TRIANGLES:
        return np.arange(count).reshape(-1, 3)
    n = np.arange(count - 2)
    if mode == _STRIP:
        return np.column_stack([n, n + 1 + n % 2, n + 2 - n % 2])
    return np.column_stack([0 * n, n + 1, n + 2])
