"""Where a glTF file's nodes put its meshes, in the pose that it shows before any clip plays."""

from collections.abc import Iterator

import numpy as np

from gameod.content.codecs.animation.transforms import compose, decompose, normalised
from gameod.content.codecs.mesh.arrays import Floats
from gameod.content.importers.formats.gltf.document import Document, Json, extension
from gameod.content.importers.formats.parts import Transform
from gameod.content.importers.formats.source import Refusal

INSTANCING = "EXT_mesh_gpu_instancing"
VISIBILITY = "KHR_node_visibility"
MAX_INSTANCES = 100_000
"""Of one file. Instances that have no data of their own cost the file nothing."""


class Nodes:
    """The tree of one file's nodes."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._instances = 0
        nodes = document.tree.get("nodes", ())
        children = {child for node in nodes for child in node.get("children", ())}
        self._roots = [index for index in range(len(nodes)) if index not in children]
        self.parents: dict[int, int | None] = {}
        """Each node comes after its parent."""
        self.world: dict[int, Transform] = {}
        waiting: list[tuple[int, int | None]] = [(index, None) for index in self._roots[::-1]]
        while waiting:
            index, parent = waiting.pop()
            if index in self.parents:
                raise Refusal(f"its node {index} has two parents, which glTF forbids")
            node = document.item("nodes", index)
            self.parents[index] = parent
            self.world[index] = local(node) if parent is None else self.world[parent] @ local(node)
            waiting += [(child, index) for child in node.get("children", [])[::-1]]
        if len(self.parents) < len(nodes):
            raise Refusal("one of its nodes is its own ancestor")

    def shown(self) -> Iterator[tuple[int, list[Transform]]]:
        """The default scene's visible nodes that have a mesh, with where it stands in each."""
        tree, roots = self._document.tree, self._roots
        if tree.get("scenes"):
            roots = self._document.item("scenes", tree.get("scene", 0)).get("nodes", [])
        waiting, seen = list(roots), set()
        while waiting:
            index = waiting.pop()
            node = self._document.item("nodes", index)
            if index in seen or not extension(node, VISIBILITY).get("visible", True):
                continue
            seen.add(index)
            waiting += node.get("children", ())
            if "mesh" in node:
                yield index, self._instances_of(node)

    def _instances_of(self, node: Json) -> list[Transform]:
        attributes = extension(node, INSTANCING).get("attributes", {})
        arrays = {
            name.lower(): self._document.accessor(attributes[name])
            for name in ("TRANSLATION", "ROTATION", "SCALE")
            if name in attributes
        }
        if not arrays:
            return [np.eye(4)]
        if len(arrays) < len(attributes):
            self._document.source.dropped.add("the colours and other attributes of instances")
        self._instances += max(map(len, arrays.values()))
        if self._instances > MAX_INSTANCES:
            raise Refusal(f"it has more than {MAX_INSTANCES:,} instances")
        rows = zip(*arrays.values(), strict=True)
        return [local(dict(zip(arrays, row, strict=True))) for row in rows]


def local(node: Json) -> Transform:
    """From the node's axes to its parent's."""
    if "matrix" in node:
        return np.array(node["matrix"], np.float64).reshape(4, 4).T
    return compose(*properties(node))


def properties(node: Json) -> tuple[Floats, Floats, Floats]:
    """Its translation, rotation and scale."""
    if "matrix" in node:
        return decompose(local(node))
    rotation = np.array(node.get("rotation", (0, 0, 0, 1)), np.float64)
    return (
        np.array(node.get("translation", (0, 0, 0)), np.float64),
        normalised(rotation) if rotation.any() else np.array([0, 0, 0, 1.0]),
        np.array(node.get("scale", (1, 1, 1)), np.float64),
    )
