"""Writes a rig as glTF's nodes and skin, and clips as its animations."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from attrs import evolve

from gameod.content.codecs.animation.rig import Keyframes
from gameod.content.codecs.animation.skeleton import Skeleton
from gameod.content.codecs.mesh.arrays import Ints
from gameod.content.codecs.shapes import Mesh, with_faces
from gameod.content.importers.formats.gltf.clips import INTERPOLATION_NAMES
from gameod.content.importers.formats.gltf.glb import Glb
from gameod.content.importers.formats.parts import Transform, moved

SKIN = -1
"""In place of the node that a mesh is on."""
_GLTF_INTERPOLATIONS = {ours: theirs for theirs, ours in INTERPOLATION_NAMES.items()}


class RigWriter:
    """One copy of a rig, which stands at `place`."""

    def __init__(self, file: Glb, skeleton: Skeleton, place: Transform) -> None:
        self._file, self._skeleton = file, skeleton
        self._root: int | None = None
        # A skin's joints must have one root.
        if (place != np.eye(4)).any() or np.count_nonzero(skeleton.parents < 0) > 1:
            self._root = file.add_node(placing(place))
        self._nodes: list[int] = []
        rest = skeleton.rest[: 3 * len(skeleton.nodes)].reshape(3, -1, 4).swapaxes(0, 1).tolist()
        for node, parent, (t, r, s) in zip(skeleton.nodes, skeleton.parents, rest, strict=True):
            entry = {"name": node.name, "translation": t[:3], "rotation": r, "scale": s[:3]}
            self._nodes.append(
                file.add_node(entry, self._nodes[parent] if parent >= 0 else self._root)
            )
        self._rigid = np.array([joint.rigid for joint in skeleton.joints], np.bool_)
        self._in_skin: dict[int, int] = {}
        """The skin's number for each of the rig's joints that it has."""
        self._skin: dict[str, Any] = {}
        self._morphing: dict[str, list[int]] = {}
        for joint in np.flatnonzero(~self._rigid).tolist():
            self._in_skin[joint] = len(self._in_skin)

    def split(self, mesh: Mesh) -> Iterator[tuple[int | None, Mesh]]:
        """The triangles that each node carries, in its axes, and then those of the SKIN.

        A mesh without joints is on no node.
        """
        if mesh.joints is None or mesh.weights is None or not len(self._rigid):
            yield None, evolve(mesh, joints=None, weights=None)
            return
        joints = np.minimum(mesh.joints.astype(np.int64), len(self._rigid) - 1)
        sole = np.where(self._rigid[joints[:, 0]] & (mesh.weights[:, 0] == 1), joints[:, 0], SKIN)
        corners = sole[mesh.faces]
        carriers = np.where((corners == corners[:, :1]).all(1), corners[:, 0], SKIN)
        for joint in np.unique(carriers[carriers != SKIN]).tolist():
            piece = evolve(
                with_faces(mesh, mesh.faces[carriers == joint]), joints=None, weights=None
            )
            node = int(self._skeleton.joint_nodes[joint])
            yield node, moved(piece, self._skeleton.inverse_binds[joint])
        if (carriers == SKIN).any():
            skin = with_faces(evolve(mesh, joints=joints), mesh.faces[carriers == SKIN])
            yield SKIN, evolve(skin, joints=self._skin_joints(skin))

    def add_mesh(self, primitives: list[dict[str, Any]], node: int | None, morph_node: str) -> None:
        """On a node that `split` gave. The primitives have the morph targets of `morph_node`."""
        mesh: dict[str, Any] = {"primitives": primitives}
        if morph_node:
            morphs = self._skeleton.nodes[self._skeleton.index(morph_node)].morphs
            mesh |= {"weights": list(morphs.values()), "extras": {"targetNames": list(morphs)}}
        entry = {"mesh": self._file.add("meshes", mesh)}
        if node == SKIN:
            if not self._skin:
                self._skin["joints"] = []
                self._skin_index = self._file.add("skins", self._skin)
            holder = self._file.add_node(entry | {"skin": self._skin_index})
        elif node is None:
            holder = self._file.add_node(entry, self._root)
        elif morph_node not in ("", self._skeleton.nodes[node].name) or self._has_mesh(node):
            holder = self._file.add_node(entry, self._nodes[node])
        else:
            holder = self._nodes[node]
            self._file.lists["nodes"][holder] |= entry
        self._morphing.setdefault(morph_node, []).append(holder)

    def finish(self) -> None:
        if not self._skin:
            return
        listed: dict[int, None] = {}
        for joint in self._in_skin:
            node = self._nodes[self._skeleton.joint_nodes[joint]]
            # A skin may list a node only once, so a child stands in for it.
            listed[self._file.add_node({}, node) if node in listed else node] = None
        binds = self._skeleton.inverse_binds[list(self._in_skin)].swapaxes(1, 2)
        self._skin |= {"joints": list(listed), "inverseBindMatrices": self._file.accessor(binds)}

    def targets(self, keyframes: Keyframes) -> list[int]:
        """The file's nodes that these keyframes animate."""
        if keyframes.path == "weights":
            return self._morphing.get(keyframes.node, [])
        return [self._nodes[self._skeleton.index(keyframes.node)]]

    def _has_mesh(self, node: int) -> bool:
        return "mesh" in self._file.lists["nodes"][self._nodes[node]]

    def _skin_joints(self, mesh: Mesh) -> Ints:
        assert mesh.joints is not None and mesh.weights is not None
        numbers = np.zeros(len(self._rigid), np.int64)
        for joint in np.unique(mesh.joints[mesh.weights > 0]).tolist():
            numbers[joint] = self._in_skin.setdefault(joint, len(self._in_skin))
        joints: Ints = numbers[mesh.joints] * (mesh.weights > 0)
        return joints


def placing(matrix: Transform) -> dict[str, Any]:
    """A node's fields."""
    return {} if (matrix == np.eye(4)).all() else {"matrix": matrix.T.ravel().tolist()}


def write_clips(file: Glb, rigs: list[RigWriter], clips: Mapping[str, Sequence[Keyframes]]) -> None:
    for name, clip in clips.items():
        samplers: list[dict[str, Any]] = []
        channels = []
        for keyframes in clip:
            nodes = [node for rig in rigs for node in rig.targets(keyframes)]
            for node in nodes:
                target = {"node": node, "path": keyframes.path}
                channels.append({"sampler": len(samplers), "target": target})
            if nodes:
                samplers.append(_sampler(file, keyframes))
        if channels:
            file.add("animations", {"name": name, "channels": channels, "samplers": samplers})


def _sampler(file: Glb, keyframes: Keyframes) -> dict[str, Any]:
    seconds = np.array(keyframes.seconds, np.float32).ravel()
    # They must rise, even where 32 bits cannot tell two ticks apart. Such floats order as integers.
    bits, each = seconds.view(np.int32).astype(np.int64), np.arange(len(seconds))
    seconds = (np.maximum.accumulate(bits - each) + each).astype(np.int32).view(np.float32)
    width = {"rotation": 4, "weights": 1}.get(keyframes.path, 3)
    return {
        "input": file.accessor(seconds, bounds=True),
        "output": file.accessor(np.reshape(keyframes.values, (-1, width))),
        "interpolation": _GLTF_INTERPOLATIONS[keyframes.interpolation],
    }
