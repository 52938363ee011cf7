"""Animated glTF files of every kind, and the poses that a pack of one gives."""

import functools

import numpy as np
from scipy.spatial import cKDTree

from gameod.content.animation import Animator, Posing, deform
from gameod.content.codecs.mesh import MeshDecoder
from gameod.content.delivery.library import Library
from gameod.content.importers.formats.parts import moved
from gameod.content.importers.packer import pack_source
from tests.content.importers.files import add_accessor, gltf

INTERPOLATIONS = "STEP", "LINEAR", "CUBICSPLINE"


def channel(tree, clip, node, path, seconds, values, interpolation="LINEAR"):
    animations = tree.setdefault("animations", [])
    if not any(each["name"] == clip for each in animations):
        animations.append({"name": clip, "channels": [], "samplers": []})
    [animation] = (each for each in animations if each["name"] == clip)
    target = {"node": node, "path": path}
    animation["channels"].append({"sampler": len(animation["samplers"]), "target": target})
    rows = np.reshape(values, (-1, {"rotation": 4, "weights": 1}.get(path, 3)))
    sampler = {
        "input": add_accessor(tree, np.reshape(seconds, (-1, 1))),
        "output": add_accessor(tree, rows),
    }
    animation["samplers"].append(sampler | {"interpolation": interpolation})


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def puppet(seed):
    """A random tree with a skin, meshes on its nodes, morph targets, and a clip of each kind."""
    random = np.random.default_rng(seed)
    tree = gltf(meshes=[], nodes=[], scenes=[{"nodes": [0]}])
    for index in range(9):
        node = {
            "name": f"n{index}",
            "translation": random.normal(size=3).tolist(),
            "rotation": unit(random.normal(size=4)).tolist(),
            "scale": random.uniform(0.6, 1.4, 3).tolist(),
        }
        tree["nodes"].append(node)
        if index:
            tree["nodes"][random.integers(min(index, 6))].setdefault("children", []).append(index)
    tree["nodes"][6]["scale"][0] *= -1
    tree["nodes"][7]["scale"] = [0, 0, 0]
    binds = np.eye(4) + random.normal(0, 0.2, (4, 4, 4)) * [1, 1, 1, 0]
    inverse_binds = add_accessor(tree, binds.reshape(4, 16))
    tree["skins"] = [{"joints": [1, 2, 3, 4], "inverseBindMatrices": inverse_binds}]
    for index in 0, 5, 6, 7, 8:
        _add_mesh(tree, index, random, skinned=index == 0, morphs=index in (0, 8))
    for clip in INTERPOLATIONS:
        for node, path, width in _animated():
            seconds = np.sort(random.choice(60, random.integers(2, 7), replace=False)) / 30
            values = random.normal(size=(len(seconds), 3, width))
            if path == "rotation":
                values[:, 1] = unit(values[:, 1])
            elif path == "scale":
                values = np.array([0, 1, 0])[:, None] + values / 8
            keys = values if clip == "CUBICSPLINE" else values[:, 1]
            channel(tree, clip, node, path, seconds, keys, clip)
    return tree


def _animated():
    yield from ((node, "rotation", 4) for node in (1, 2, 3, 5))
    yield from ((node, "translation", 3) for node in (2, 4, 7))
    yield from ((node, "scale", 3) for node in (3, 7))
    yield from ((node, "weights", 2) for node in (0, 8))


def _add_mesh(tree, index, random, skinned, morphs, count=12):
    attributes = {"POSITION": add_accessor(tree, random.normal(size=(count, 3)))}
    primitive, node = {"attributes": attributes}, tree["nodes"][index]
    if skinned:
        weights = random.multinomial(255, [0.5, 0.3, 0.2, 0], count) / 255
        joints = random.permuted(np.tile(np.arange(4), (count, 1)), axis=1)
        attributes["JOINTS_0"] = add_accessor(tree, joints, "u1")
        attributes["WEIGHTS_0"] = add_accessor(tree, weights)
        node["skin"] = 0
    mesh = {"primitives": [primitive]}
    if morphs:
        targets = random.normal(0, 0.3, (2, count, 3))
        primitive["targets"] = [{"POSITION": add_accessor(tree, each)} for each in targets]
        mesh |= {"weights": [0.25, 0], "extras": {"targetNames": ["grin", "frown"]}}
    node["mesh"] = len(tree["meshes"])
    tree["meshes"].append(mesh)


class Packed:
    """The one model of a file, packed and then decoded as a client does it."""

    def __init__(self, path, warn=lambda _: None):
        self.pack = pack_source(path, warn)
        [name] = self.pack.scene.names.values()
        self.model = self.pack.model(name)

    @functools.cached_property
    def _meshes(self):
        meshes = []
        for part in self.model.parts:
            base, *bodies = self.pack.units[part.shape].bodies()
            decoder = MeshDecoder(base)
            for body in bodies:
                decoder.refine(body)
            meshes.append(decoder.mesh())
        return meshes

    def meshes(self, posing):
        meshes = self._meshes
        if self.model.rig:
            problems = []
            animator = Animator(Library.of(self.pack), self.model, problems.append)
            assert animator.ready
            poses = animator.poses([posing], 0)
            while animator.behind:
                poses = animator.poses([posing], 0)
            assert problems == []
            meshes = [
                deform(mesh, poses.joints[0], poses.morph_weights(part.morph_node)[0])
                for part, mesh in zip(self.model.parts, meshes, strict=True)
            ]
        return [
            moved(mesh, np.reshape([*copy, 0, 0, 0, 1], (4, 4)))
            for part, mesh in zip(self.model.parts, meshes, strict=True)
            for copy in part.copies or [np.eye(4)[:3].ravel()]
        ]

    def triangles(self, *playing):
        """(triangles, 3, 3)"""
        return np.concatenate([m.positions[m.faces] for m in self.meshes(Posing(playing))])


def difference(ours, theirs):
    """How far a triangle of either is from its match, as a share of the model's size."""
    assert len(ours) == len(theirs)

    def farthest(some, others):
        turned = np.concatenate([np.roll(others, turn, 1) for turn in range(3)])
        return cKDTree(turned.reshape(-1, 9)).query(some.reshape(-1, 9), p=np.inf)[0].max()

    size = np.ptp(theirs.reshape(-1, 3), axis=0).max()
    return max(farthest(ours, theirs), farthest(theirs, ours)) / size
