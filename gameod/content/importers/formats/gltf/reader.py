"""Reads the meshes of a glTF file's default scene, and notes what a pack does not keep of it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gameod.content.importers.formats.gltf.document import DRACO, MESHOPT, Document, Json, Vertices
from gameod.content.importers.formats.gltf.materials import (
    EMISSIVE_STRENGTH,
    SPECULAR_GLOSSINESS,
    TEXTURE_TRANSFORM,
    UNLIT,
    WEBP,
    GltfMaterials,
)
from gameod.content.importers.formats.gltf.nodes import INSTANCING, VISIBILITY, Nodes
from gameod.content.importers.formats.parts import (
    LINES,
    NORMALS,
    Piece,
    Transform,
    has_own_normals,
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
    UNLIT,
    VISIBILITY,
    WEBP,
    "KHR_mesh_quantization",
}
_SHADING_ONLY = ("KHR_lights_", "KHR_materials_")
"""Extensions that begin so change only the light on a model, so it is read without them."""
_EXTENSION_NAMES = {
    "KHR_lights_punctual": "lights",
    "KHR_materials_transmission": "glass (KHR_materials_transmission)",
}
_MOST_CLIP_NAMES = 5


class _Pose(NamedTuple):
    """Nodes that agree in these are instances of one shape."""

    mesh: int
    skin: int | None = None
    morph_weights: tuple[float, ...] = ()


def read_gltf(source: Source) -> list[Piece]:
    with damaged("glTF"):
        document = Document(source)
        for name in document.tree.get("extensionsRequired", ()):
            if name not in _READ and not name.startswith(_SHADING_ONLY):
                raise Refusal(f"it needs the extension {name}; export it without that")
        source.dropped.update(_dropped(document.tree))
        return list(_Reader(document).pieces())


def _dropped(tree: Json) -> Iterator[str]:
    for name in (*tree.get("extensionsUsed", ()), *tree.get("extensionsRequired", ())):
        if name not in _READ:
            yield _EXTENSION_NAMES.get(name, f"the extension {name}")
    if clips := tree.get("animations"):
        names = [str(clip.get("name", "unnamed")) for clip in clips]
        more = ", ..." if len(names) > _MOST_CLIP_NAMES else ""
        yield f"animation clips ({', '.join(names[:_MOST_CLIP_NAMES])}{more})"
    if tree.get("cameras"):
        yield "cameras"
    if len(tree.get("scenes", ())) > 1:
        yield "scenes other than the default one"


class _Reader:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._dropped = document.source.dropped
        self._nodes = Nodes(document)
        self._materials = GltfMaterials(document)

    def pieces(self) -> Iterator[Piece]:
        poses = self._poses()
        for pose in sorted(poses, key=lambda pose: pose.mesh):
            for primitive in self._document.item("meshes", pose.mesh)["primitives"]:
                if primitive.get("mode", _TRIANGLES) < _TRIANGLES:
                    self._dropped.add(LINES)
                elif "POSITION" in primitive["attributes"]:
                    yield self._piece(primitive, pose, poses[pose])

    def _poses(self) -> dict[_Pose, list[Transform]]:
        poses: dict[_Pose, list[Transform]] = {}
        for node, places in self._nodes.shown():
            weights = tuple(node.get("weights", ()))
            poses.setdefault(_Pose(node["mesh"], node.get("skin"), weights), []).extend(places)
        if not self._document.tree.get("scenes"):  # a library of meshes
            unplaced = set(range(len(self._document.tree.get("meshes", ()))))
            unplaced -= {pose.mesh for pose in poses}
            poses |= {_Pose(mesh): [np.eye(4)] for mesh in unplaced}
        return poses

    def _piece(self, primitive: Json, pose: _Pose, places: list[Transform]) -> Piece:
        vertices = Vertices(self._document, primitive)
        positions = vertices["POSITION"].astype(np.float64)
        order = vertices.indices()
        faces = order[_triangles(primitive.get("mode", _TRIANGLES), len(order))]
        if "NORMAL" in vertices and has_own_normals(positions[faces], vertices["NORMAL"][faces]):
            self._dropped.add(NORMALS)

        if targets := primitive.get("targets"):
            self._dropped.add("morph targets (the default shape is kept)")
            defaults = self._document.item("meshes", pose.mesh).get("weights", ())
            for weight, target in zip(pose.morph_weights or defaults, targets, strict=False):
                if weight and "POSITION" in target:
                    positions += float(weight) * self._document.accessor(target["POSITION"])
        if pose.skin is not None and "JOINTS_0" in vertices:
            self._dropped.add("skins (the rest pose is kept)")
            positions = self._nodes.skinned(positions, vertices, pose.skin)
            places = [np.eye(4)]  # glTF ignores the transform of a skinned mesh's node
        return self._materials.part(primitive, vertices, positions, faces), places


def _triangles(mode: int, count: int) -> NDArray[Any]:
    if mode == _TRIANGLES:
        return np.arange(count).reshape(-1, 3)
    n = np.arange(count - 2)
    if mode == _STRIP:
        return np.column_stack([n, n + 1 + n % 2, n + 2 - n % 2])
    return np.column_stack([0 * n, n + 1, n + 2])
