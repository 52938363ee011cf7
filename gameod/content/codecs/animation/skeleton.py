"""A rig as arrays, which turns the nodes' properties into joint matrices.

A *channel* is one property as a row of four numbers. All nodes' translations come first, then their
rotations, their scales, and each morph target's weight.
"""

import numpy as np

from gameod.content.codecs.animation.rig import LARGEST, ROTATION, Joint, Rig, RigNode
from gameod.content.codecs.animation.transforms import compose, normalised
from gameod.content.codecs.mesh.arrays import Flags, Floats, Ints
from gameod.content.codecs.mesh.deformation import MAX_JOINTS

MAX_NODES = 4096
MAX_WEIGHTS = 4096
"""Morph targets, of all a rig's nodes."""
MAX_NAME = 255


class Skeleton:
    """Raises ValueError if the rig is not a tree, or is past a limit."""

    def __init__(self, rig: Rig) -> None:
        self.nodes = nodes = tuple(rig.nodes)
        self.joints = tuple([Joint(n.name) for n in nodes] if rig.joints is None else rig.joints)
        if not 1 <= len(nodes) <= MAX_NODES or len(self.joints) > MAX_JOINTS:
            raise ValueError(f"a rig has 1 to {MAX_NODES:,} nodes, and up to {MAX_JOINTS:,} joints")
        self._indices: dict[str, int] = {}
        self._weights: dict[str, range] = {}
        self.morph_owners: list[tuple[int, str]] = []
        """The node and the name of each morph target."""
        self.parents: Ints = np.array([self._add(node) for node in nodes], np.int64)
        """-1 for a root."""
        self._jumps = _jumps(self.parents)
        self.rest = _rest_channels(nodes)
        self.rotates: Flags = np.arange(len(self.rest)) // len(nodes) == ROTATION
        """Which channels are rotations."""
        self.joint_nodes: Ints = np.array([self.index(j.node) for j in self.joints], np.int64)
        self.inverse_binds = self._inverse_binds()

    def index(self, node: str) -> int:
        if node not in self._indices:
            raise ValueError(f"the rig has no node {node!r}")
        return self._indices[node]

    def weights_of(self, node: str) -> range:
        """Where a node's morph targets lie among all the weights. Empty for an unknown node."""
        return self._weights.get(node, range(0))

    def channels(self, paths: Ints, targets: Ints) -> Ints:
        """Those of a clip's tracks. Raises ValueError if the clip is for another rig."""
        counts = np.array([len(self.nodes)] * 3 + [len(self.morph_owners)], np.int64)
        if (targets >= counts[paths]).any():
            raise ValueError("it moves a node that the rig lacks")
        return paths * len(self.nodes) + targets

    def below(self, node: str) -> Flags:
        """Which channels belong to this node or to those under it."""
        inside = np.arange(len(self.nodes)) == self.index(node)
        for nodes, ancestors in self._jumps:
            inside[nodes] |= inside[ancestors]
        owners = np.array([owner for owner, _ in self.morph_owners], np.int64)
        return np.concatenate([inside, inside, inside, inside[owners]])

    def world(self, channels: Floats) -> Floats:
        """Each node's matrix in the model, from channels of shape (instances, channels, 4)."""
        count = len(self.nodes)
        translation, rotation, scale = (channels[:, n * count : (n + 1) * count] for n in range(3))
        matrices = compose(translation[..., :3], rotation, scale[..., :3])
        for nodes, ancestors in self._jumps:
            joined = matrices.take(ancestors, 1) @ matrices.take(nodes, 1)
            matrices[:, nodes] = joined.clip(-LARGEST, LARGEST)  # scales multiply without limit
        return matrices

    def joint_matrices(self, channels: Floats) -> Floats:
        """(instances, joints, 3, 4)"""
        matrices: Floats = self.world(channels)[:, self.joint_nodes, :3] @ self.inverse_binds
        return matrices

    def weights(self, channels: Floats) -> Floats:
        """(instances, morph targets)"""
        return channels[:, 3 * len(self.nodes) :, 0]

    def _add(self, node: RigNode) -> int:
        """Returns its parent's index."""
        if node.name in self._indices:
            raise ValueError(f"two nodes of a rig have the name {node.name!r}")
        if not all(0 < len(name) <= MAX_NAME for name in (node.name, *node.morphs)):
            raise ValueError(f"a node or morph target needs a name of 1 to {MAX_NAME} characters")
        if node.parent is not None and node.parent not in self._indices:
            raise ValueError(f"the node {node.name!r} must come after its parent {node.parent!r}")
        first, index = len(self.morph_owners), len(self._indices)
        if first + len(node.morphs) > MAX_WEIGHTS:
            raise ValueError(f"a rig has up to {MAX_WEIGHTS:,} morph targets")
        self.morph_owners += [(index, name) for name in node.morphs]
        self._weights[node.name] = range(first, len(self.morph_owners))
        self._indices[node.name] = index
        return -1 if node.parent is None else self._indices[node.parent]

    def _inverse_binds(self) -> Floats:
        binds: Floats = self.world(self.rest[None])[0, self.joint_nodes]
        for number, joint in enumerate(self.joints):
            if joint.inverse_bind is None:
                binds[number] = np.linalg.pinv(binds[number])
            elif np.shape(joint.inverse_bind) == (4, 4):
                binds[number] = joint.inverse_bind
            else:
                raise ValueError("a joint's inverse_bind must be 4 by 4")
        binds[:, 3] = 0, 0, 0, 1
        return _checked(binds)


def _jumps(parents: Ints) -> list[tuple[Ints, Ints]]:
    """Nodes with their ancestors 1, 2, 4 and so on levels up: a deep tree takes few steps."""
    jumps, ancestors = [], parents.copy()
    while len(nodes := np.flatnonzero(ancestors >= 0)):
        jumps.append((nodes.astype(np.int64), ancestors[nodes]))
        ancestors[nodes] = ancestors[ancestors[nodes]]
    return jumps


def _rest_channels(nodes: tuple[RigNode, ...]) -> Floats:
    for node in nodes:
        if (len(node.translation), len(node.rotation), len(node.scale)) != (3, 4, 3):
            raise ValueError(f"the node {node.name!r} needs 3, 4 and 3 numbers for its transform")
    rows = [(*node.translation, 0) for node in nodes]
    rows += [tuple(node.rotation) if any(node.rotation) else (0, 0, 0, 1) for node in nodes]
    rows += [(*node.scale, 0) for node in nodes]
    rows += [(weight, 0, 0, 0) for node in nodes for weight in node.morphs.values()]
    channels = _checked(np.array(rows, np.float64))
    rotations = slice(len(nodes), 2 * len(nodes))
    channels[rotations] = normalised(channels[rotations])
    return channels


def _checked(numbers: Floats) -> Floats:
    if not (np.abs(numbers) <= LARGEST).all():
        raise ValueError(f"a rig's numbers must be between -{LARGEST:g} and {LARGEST:g}")
    return numbers
