"""Where a glTF file's nodes put its meshes, in the pose that it shows before any clip plays."""

import itertools
from collections.abc import Iterator

import numpy as np
from trimesh.transformations import quaternion_matrix

from gameod.content.codecs.mesh.arrays import Floats
from gameod.content.importers.formats.gltf.document import Document, Json, Vertices, extension
from gameod.content.importers.formats.parts import Transform
from gameod.content.importers.formats.source import Refusal

INSTANCING = "EXT_mesh_gpu_instancing"
VISIBILITY = "KHR_node_visibility"
MAX_INSTANCES = 100_000
"""Of one file. Instances that have no data of their own cost the file nothing."""


class Nodes:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._instances = 0
        nodes = document.tree.get("nodes", ())
        children = {child for node in nodes for child in node.get("children", ())}
        self._roots = [index for index in range(len(nodes)) if index not in children]
        self._world: dict[int, Transform] = {}
        waiting = [(index, np.eye(4)) for index in self._roots]
        while waiting:
            index, parent = waiting.pop()
            if index in self._world:
                raise Refusal(f"its node {index} has two parents, which glTF forbids")
            node = document.item("nodes", index)
            self._world[index] = parent @ _local(node)
            waiting += [(child, self._world[index]) for child in node.get("children", ())]
        if len(self._world) < len(nodes):
            raise Refusal("one of its nodes is its own ancestor")

    def shown(self) -> Iterator[tuple[Json, list[Transform]]]:
        """The default scene's visible nodes that have a mesh, each with where that stands."""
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
                yield node, self._places(node, self._world[index])

    def skinned(self, positions: Floats, vertices: Vertices, skin_index: int) -> Floats:
        """The positions in the world, where their joints put them."""
        skin = self._document.item("skins", skin_index)
        matrices = np.array([self._world[joint] for joint in skin["joints"]])
        if "inverseBindMatrices" in skin:
            columns = self._document.accessor(skin["inverseBindMatrices"])[: len(matrices)]
            matrices = matrices @ columns.reshape(-1, 4, 4).swapaxes(1, 2)
        homogeneous = np.column_stack([positions, np.ones(len(positions))])
        moved = np.zeros_like(homogeneous)
        for group in itertools.takewhile(lambda n: f"JOINTS_{n}" in vertices, itertools.count()):
            joints, weights = vertices[f"JOINTS_{group}"], vertices[f"WEIGHTS_{group}"]
            for joint, weight in zip(joints.T, weights.T, strict=True):
                # Exporters leave any joint beside a weight of 0.
                matrix = matrices[np.where(weight > 0, joint, 0).astype(np.int64)]
                moved += weight[:, None] * np.einsum("nij,nj->ni", matrix, homogeneous)
        total_weight = moved[:, 3:]
        return np.where(total_weight > 0, moved[:, :3] / total_weight, positions)

    def _places(self, node: Json, world: Transform) -> list[Transform]:
        attributes = extension(node, INSTANCING).get("attributes", {})
        arrays = {
            name.lower(): self._document.accessor(attributes[name])
            for name in ("TRANSLATION", "ROTATION", "SCALE")
            if name in attributes
        }
        if not arrays:
            return [world]
        if len(arrays) < len(attributes):
            self._document.source.dropped.add("the colours and other attributes of instances")
        self._instances += max(map(len, arrays.values()))
        if self._instances > MAX_INSTANCES:
            raise Refusal(f"it has more than {MAX_INSTANCES:,} instances")
        rows = zip(*arrays.values(), strict=True)
        return [world @ _local(dict(zip(arrays, row, strict=True))) for row in rows]


def _local(node: Json) -> Transform:
    if "matrix" in node:
        return np.array(node["matrix"], np.float64).reshape(4, 4).T
    x, y, z, w = node.get("rotation", (0, 0, 0, 1))
    matrix: Transform = quaternion_matrix([w, x, y, z])  # type: ignore[no-untyped-call]
    matrix[:3, :3] *= node.get("scale", 1)
    matrix[:3, 3] = node.get("translation", 0)
    return matrix
