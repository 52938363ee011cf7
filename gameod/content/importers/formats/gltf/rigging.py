"""Makes one rig of a glTF file's skins, animated nodes and morph targets.

A mesh on an animated node is bound to one joint there, so that it can be merged with others and is
drawn as a skin is. Vertices are first moved to about where they are at rest, which puts meshes of
any units on one grid. The joints' inverse bind matrices undo that.
"""

import itertools
from typing import Any

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from gameod.content.codecs.animation.deform import deform
from gameod.content.codecs.animation.rig import Joint, Rig, RigNode
from gameod.content.codecs.animation.skeleton import Skeleton
from gameod.content.codecs.animation.transforms import compose
from gameod.content.codecs.mesh.arrays import Floats, Ints
from gameod.content.codecs.mesh.deformation import MAX_INFLUENCES, MAX_MORPHS
from gameod.content.codecs.shapes import Mesh
from gameod.content.importers.formats.gltf.clips import (
    channels,
    clip_names,
    note_dropped,
    read_clips,
    unique_names,
)
from gameod.content.importers.formats.gltf.document import Document, Json, Vertices
from gameod.content.importers.formats.gltf.nodes import Nodes, local, properties
from gameod.content.importers.formats.parts import Piece, Pieces, SourcePart, Transform, moved, once
from gameod.content.importers.formats.source import Refusal

MAX_MORPHING = 48
"""Primitives with morph targets. They cannot be merged, and other parts need room too."""
MAX_MOVING = 20_000_000
"""Vertices and corners that move, counted for each node and each morph target that has them."""
_SHRUNK = 1 / 16
"""A node that rests at under this share of its largest scale is bound at that largest."""
_WORST_CONDITION = 1e9


class Rigging:
    """Binds one file's meshes as they are read, and then gives the rig that they need."""

    def __init__(self, document: Document, nodes: Nodes) -> None:
        self._document, self._nodes, self._dropped = document, nodes, document.source.dropped
        self._names = unique_names((n.get("name") for n in document.tree.get("nodes", ())), "node")
        self._targets: set[int] = set()
        self._largest_scales: dict[int, Floats] = {}
        """Of each node that a clip moves."""
        for animation in document.tree.get("animations", ()):
            for node, target, sampler in channels(animation):
                self._note_channel(node, target["path"], sampler)
        self._anchors: dict[int, tuple[int, Transform]] = {}
        """The nearest node at or above each that a clip moves, and where each stands in that."""
        self._bind_poses: dict[int, Transform] = {}
        for index, parent in nodes.parents.items() if self._largest_scales else ():
            self._anchor(index, parent)
        self._joints: list[tuple[int, Transform, bool]] = []
        self._joints_at: dict[int, list[int]] = {}
        self._moving = 0
        self._skins: dict[int, tuple[Transform, Ints]] = {}
        self._morphs: dict[int, dict[str, float]] = {}

    def moves(self, index: int) -> bool:
        """Whether a node's mesh may take another shape or place than it has at rest."""
        node = self._document.item("nodes", index)
        primitives = self._document.item("meshes", node["mesh"])["primitives"]
        morphs = any(primitive.get("targets") for primitive in primitives)
        return morphs or "skin" in node or index in self._anchors

    def piece(
        self, part: SourcePart, vertices: Vertices, index: int, instances: list[Transform]
    ) -> Piece:
        """Of a primitive on a node that `moves`."""
        node = self._document.item("nodes", index)
        copies = 1 + len(vertices.targets)
        self._moving += copies * len(part.mesh.positions) + part.mesh.faces.size
        if self._moving > MAX_MOVING:
            raise Refusal(f"it has more than {MAX_MOVING:,} moving vertices; simplify it")
        if vertices.targets:
            part = self._morphed(part, vertices, index)
        if "skin" in node and "JOINTS_0" in vertices:
            # glTF ignores the transform of a skinned mesh's node.
            place, palette = self._skin(node["skin"])
            joints, weights = self._influences(vertices, len(part.mesh.positions))
            mesh, places = evolve(part.mesh, joints=palette[joints], weights=weights), [place]
        elif index in self._anchors:
            anchor, within = self._anchors[index]
            bind_pose = _invertible(self._bind_poses[anchor])
            weights = np.tile(np.eye(MAX_INFLUENCES)[0], (len(part.mesh.positions), 1))
            joint = self._joint(anchor, np.linalg.inv(bind_pose).astype(np.float64), rigid=True)
            mesh = evolve(part.mesh, joints=np.full(weights.shape, joint), weights=weights)
            places = [bind_pose @ within @ instance for instance in instances]
        else:
            mesh, places = part.mesh, [self._nodes.world[index] @ each for each in instances]
        return evolve(part, mesh=mesh), places

    def finish(self, pieces: list[Piece]) -> Pieces:
        if not self._joints and not self._morphs:
            note_dropped(self._document, clip_names(self._document), "that move no mesh")
            return Pieces(pieces)
        try:
            if sum(bool(part.morph_node) for part, _ in pieces) > MAX_MORPHING:
                raise ValueError(f"up to {MAX_MORPHING} meshes may have morph targets")
            rig = self._rig()
            skeleton = Skeleton(rig)
        except ValueError as error:
            self._dropped.add(f"skins, morph targets and clips ({error}; the rest pose is kept)")
            return Pieces(self._at_rest(pieces))
        clips = read_clips(self._document, skeleton, dict(enumerate(self._names)))
        return Pieces(pieces, rig, clips)

    def _note_channel(self, index: int, path: str, sampler: Json) -> None:
        node = self._document.item("nodes", index)
        self._targets.add(index)
        if path == "weights":
            return
        largest = self._largest_scales.setdefault(index, np.abs(properties(node)[2]))
        if path == "scale":
            keys = np.abs(self._document.accessor(sampler["output"]))
            if sampler.get("interpolation") == "CUBICSPLINE":
                keys = keys[1::3]
            np.maximum(largest, np.where(np.isfinite(keys), keys, 0).max(0, initial=0), out=largest)

    def _anchor(self, index: int, parent: int | None) -> None:
        node = self._document.item("nodes", index)
        own = local(node)
        if index in self._largest_scales:
            self._anchors[index] = index, np.eye(4)
            translation, rotation, scale = properties(node)
            largest = self._largest_scales[index]
            scale = np.where(np.abs(scale) < _SHRUNK * largest, largest, scale)
            own = compose(translation, rotation, scale)
        elif parent is not None and parent in self._anchors:
            anchor, within = self._anchors[parent]
            self._anchors[index] = anchor, within @ own
        self._bind_poses[index] = own if parent is None else self._bind_poses[parent] @ own

    def _joint(self, node: int, inverse_bind: Transform, rigid: bool) -> int:
        """Exporters write a skin for each mesh, and those mostly agree."""
        tolerance = 1e-5 * np.abs(inverse_bind[:3]).max()
        for number in self._joints_at.setdefault(node, []):
            _, known, known_rigid = self._joints[number]
            if known_rigid == rigid and np.abs(known - inverse_bind).max() <= tolerance:
                return number
        self._joints_at[node].append(len(self._joints))
        self._joints.append((node, inverse_bind, rigid))
        return len(self._joints) - 1

    def _skin(self, index: int) -> tuple[Transform, Ints]:
        """Where its meshes are put, and the rig's number for each of its joints."""
        if index not in self._skins:
            skin = self._document.item("skins", index)
            nodes = skin["joints"]
            binds = np.array([np.eye(4)] * len(nodes))
            if "inverseBindMatrices" in skin:
                columns = self._document.accessor(skin["inverseBindMatrices"])[: len(nodes)]
                binds = columns.reshape(len(nodes), 4, 4).swapaxes(1, 2).astype(np.float64)
            place = _invertible(self._nodes.world[nodes[0]] @ binds[0])
            binds = binds @ np.linalg.inv(place)
            palette = [self._joint(n, b, rigid=False) for n, b in zip(nodes, binds, strict=True)]
            self._skins[index] = place, np.array(palette, np.int64)
        return self._skins[index]

    def _influences(self, vertices: Vertices, count: int) -> tuple[Ints, Floats]:
        """The heaviest joints of each vertex. One that has none follows the first."""
        sets = list(itertools.takewhile(lambda n: f"JOINTS_{n}" in vertices, itertools.count()))
        joints = np.hstack([vertices[f"JOINTS_{n}"].reshape(count, 4) for n in sets])
        weights = np.hstack([vertices[f"WEIGHTS_{n}"].reshape(count, 4) for n in sets])
        weights = np.where(np.isfinite(weights) & (weights > 0), weights, 0).astype(np.float64)
        if np.count_nonzero(weights, axis=1).max(initial=0) > MAX_INFLUENCES:
            self._dropped.add(f"a vertex's joints beyond the {MAX_INFLUENCES} that move it most")
        heaviest = np.argsort(-weights, axis=1, kind="stable")[:, :MAX_INFLUENCES]
        weights = np.take_along_axis(weights, heaviest, 1)
        # Exporters leave any joint beside a weight of 0.
        joints = np.take_along_axis(joints, heaviest, 1).astype(np.int64) * (weights > 0)
        weights[~weights.any(1), 0] = 1
        return joints, weights / weights.sum(1, keepdims=True)

    def _morphed(self, part: SourcePart, vertices: Vertices, index: int) -> SourcePart:
        node, mesh = self._document.item("nodes", index), part.mesh
        source, count = self._document.item("meshes", node["mesh"]), len(vertices.targets)
        weights = [*map(float, node.get("weights") or source.get("weights", ())), *[0.0] * count]
        if any(target.keys() - {"POSITION", "NORMAL", "TANGENT"} for target in vertices.targets):
            self._dropped.add("the morphing of UVs and colours")
        if count > MAX_MORPHS:
            self._dropped.add(
                f"morph targets where a mesh has over {MAX_MORPHS} (it stays at rest)"
            )
            used = np.flatnonzero(weights[:count]).tolist()
            mesh = self._with_targets(mesh, [vertices.targets[number] for number in used])
            return evolve(part, mesh=deform(mesh, np.zeros(0), np.array(weights)[used]))
        extras = source.get("extras")
        given = extras.get("targetNames", []) if isinstance(extras, dict) else []
        names = unique_names([*given, *[None] * count][:count], "target")
        if len(self._morphs.setdefault(index, dict(zip(names, weights, strict=False)))) != count:
            raise ValueError("the primitives of a mesh differ in their number of morph targets")
        mesh = self._with_targets(mesh, vertices.targets)
        return evolve(part, mesh=mesh, morph_node=self._names[index])

    def _with_targets(self, mesh: Mesh, targets: list[Json]) -> Mesh:
        def offsets(name: str) -> Floats:
            array = np.zeros((len(targets), *mesh.positions.shape))
            for number, target in enumerate(targets):
                if name in target:
                    array[number] = self._document.accessor(target[name])
            return np.where(np.isfinite(array), array, 0)

        turns = mesh.normals is not None and any("NORMAL" in target for target in targets)
        morph_normals = offsets("NORMAL") if turns else None
        return evolve(mesh, morphs=offsets("POSITION"), morph_normals=morph_normals)

    def _rig(self) -> Rig:
        """Of the nodes that clips, joints and morph targets name, and those above them."""
        parents, names = self._nodes.parents, self._names
        needed: set[int | None] = {*self._targets, *self._joints_at, *self._morphs}
        for index, parent in reversed(parents.items()):
            if index in needed:
                needed.add(parent)
        nodes = []
        for index, parent in parents.items():
            if index in needed:
                translation, rotation, scale = properties(self._document.item("nodes", index))
                node = RigNode(
                    name=names[index],
                    parent=None if parent is None else names[parent],
                    translation=translation.tolist(),
                    rotation=rotation.tolist(),
                    scale=scale.tolist(),
                    morphs=self._morphs.get(index, {}),
                )
                nodes.append(node)
        return Rig(nodes, [Joint(names[node], bind, rigid) for node, bind, rigid in self._joints])

    def _at_rest(self, pieces: list[Piece]) -> list[Piece]:
        matrices = np.array([(self._nodes.world[n] @ bind)[:3] for n, bind, _ in self._joints])
        weights = {self._names[n]: np.array([*each.values()]) for n, each in self._morphs.items()}
        still = [piece for piece in pieces if not piece[0].deforms]
        for part, places in pieces:
            for place in places if part.deforms else ():
                own = weights.get(part.morph_node, np.zeros(0))
                mesh = deform(moved(part.mesh, place), matrices, own)
                still.append(once(evolve(part, mesh=mesh, morph_node="")))
        return still


def _invertible(matrix: NDArray[Any]) -> Transform:
    """Or else the identity."""
    sound = np.isfinite(matrix).all() and np.linalg.cond(matrix[:3, :3]) < _WORST_CONDITION
    return np.vstack([matrix[:3], [0, 0, 0, 1]]) if sound else np.eye(4)
