"""The fighter's model: a skinned suit with a cannon on its right arm. It faces along x.

At rest its arms hang, and its box is centred on its feet, which is where a figure is placed.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gameod.games.brawl.ruins.clips import CLIPS, HIPS_HEIGHT
from gameod.packs import Mesh, PackBuilder, Part, Rig, RigNode

NAME = "fighter"
HEIGHT = 1.92
SIDES = 10
"""Of each limb."""
ARMOUR, CLOTH, STEEL = 255, 70, 130
"""Greys, which the player's colour tints."""

_LEG, _ARM = 0.13, 0.33
"""How far each is from the middle."""

Ring = tuple[float, float, float, float, str, int]
"""A limb's outline at one height: z, x, half its depth and width, its nodes, and its grey."""


def _nodes() -> list[RigNode]:
    nodes = [
        RigNode("hips", translation=(0, 0, HIPS_HEIGHT)),
        RigNode("chest", "hips", (0, 0, 0.2)),
        RigNode("head", "chest", (0, 0, 0.42)),
    ]
    for side, sign in ("left", 1), ("right", -1):
        nodes += [
            RigNode(f"{side}_thigh", "hips", (0, sign * _LEG, -0.04)),
            RigNode(f"{side}_shin", f"{side}_thigh", (0, 0, -0.42)),
            RigNode(f"{side}_foot", f"{side}_shin", (0, 0, -0.4)),
            RigNode(f"{side}_arm", "chest", (0, sign * _ARM, 0.29)),
            RigNode(f"{side}_forearm", f"{side}_arm", (0, 0, -0.3)),
        ]
    return nodes


_NODES = _nodes()
_TRUNK: list[Ring] = [
    (0.86, 0, 0.08, 0.1, "hips", CLOTH),
    (0.98, 0, 0.16, 0.23, "hips", CLOTH),
    (1.12, 0, 0.13, 0.18, "hips chest", CLOTH),
    (1.18, 0, 0.17, 0.22, "chest", ARMOUR),
    (1.42, 0.02, 0.21, 0.3, "chest", ARMOUR),
    (1.55, 0, 0.15, 0.24, "chest", ARMOUR),
    (1.6, 0, 0.07, 0.08, "chest head", CLOTH),
]
_HELMET: list[Ring] = [
    (1.58, 0.01, 0.1, 0.09, "head", CLOTH),
    (1.66, 0.02, 0.17, 0.15, "head", ARMOUR),
    (1.8, 0.01, 0.18, 0.16, "head", ARMOUR),
    (1.89, 0, 0.12, 0.11, "head", ARMOUR),
    (HEIGHT, 0, 0.04, 0.04, "head", ARMOUR),
]
_BACKPACK: list[Ring] = [
    (1.12, -0.18, 0.05, 0.13, "chest", STEEL),
    (1.2, -0.19, 0.11, 0.19, "chest", STEEL),
    (1.5, -0.19, 0.11, 0.19, "chest", STEEL),
    (1.58, -0.17, 0.05, 0.13, "chest", STEEL),
]
_LEGS: list[Ring] = [
    (0.12, 0, 0.075, 0.07, "*shin *foot", CLOTH),
    (0.2, 0, 0.085, 0.08, "*shin", ARMOUR),
    (0.44, 0, 0.11, 0.1, "*shin", ARMOUR),
    (0.52, 0.01, 0.09, 0.085, "*thigh *shin", CLOTH),
    (0.6, 0, 0.105, 0.1, "*thigh", ARMOUR),
    (0.86, 0, 0.135, 0.115, "*thigh", ARMOUR),
    (0.99, 0, 0.1, 0.09, "hips *thigh", CLOTH),
]
_BOOTS: list[Ring] = [
    (0, 0.09, 0.21, 0.1, "*foot", CLOTH),
    (0.07, 0.08, 0.2, 0.1, "*foot", STEEL),
    (0.16, 0, 0.09, 0.08, "*foot", STEEL),
]
_ARMS: list[Ring] = [
    (0.8, 0, 0.04, 0.04, "*forearm", CLOTH),
    (0.88, 0, 0.07, 0.06, "*forearm", CLOTH),
    (1.1, 0, 0.08, 0.075, "*forearm", ARMOUR),
    (1.17, 0, 0.065, 0.06, "*arm *forearm", CLOTH),
    (1.33, 0, 0.08, 0.075, "*arm", CLOTH),
    (1.37, 0, 0.13, 0.12, "*arm", ARMOUR),
    (1.52, 0, 0.14, 0.125, "*arm", ARMOUR),
    (1.6, 0, 0.06, 0.05, "chest *arm", ARMOUR),
]
_CANNON: list[Ring] = [
    (0.46, 0, 0.055, 0.055, "right_forearm", CLOTH),
    (0.76, 0, 0.065, 0.06, "right_forearm", CLOTH),
    (0.82, 0, 0.11, 0.095, "right_forearm", STEEL),
    (1.08, 0, 0.11, 0.095, "right_forearm", STEEL),
]
_MUZZLE: list[Ring] = [(z, 0, 0.065, 0.065, "right_forearm", ARMOUR) for z in (0.42, 0.48)]
_VISOR: list[Ring] = [(z, 0.075, 0.135, 0.14, "head", ARMOUR) for z in (1.71, 1.79)]
_BAND: list[Ring] = [(z, 0.01, 0.21, 0.28, "chest", ARMOUR) for z in (1.24, 1.33)]
"""It glows, so that a fighter stands out from any side and in shadow."""


def add_fighter(pack: PackBuilder) -> None:
    suit = [_limb(rings) for rings in (_TRUNK, _HELMET, _BACKPACK)] + [_limb(_CANNON, -_ARM)]
    for side, sign in ("left_", 1), ("right_", -1):
        for rings, aside in (_LEGS, _LEG), (_BOOTS, _LEG), (_ARMS, _ARM):
            suit.append(_limb(rings, sign * aside, side))
    lights = [_limb(_VISOR), _limb(_BAND), _limb(_MUZZLE, -_ARM)]
    parts = [
        Part(pack.mesh(_joined(suit)), roughness=0.55),
        Part(pack.mesh(_joined(lights)), glows=True),
    ]
    pack.name(NAME, pack.model(parts, y_up=False, rig=Rig(_NODES), clips=CLIPS), preload=True)


def _limb(rings: Sequence[Ring], y: float = 0, side: str = "") -> Mesh:
    """A closed tube, from its lowest ring up. A "*" in a node's name stands for the side.

    A ring that names two nodes follows each by half.
    """
    rings = [(*rings[0][:2], 0, 0, *rings[0][4:]), *rings, (*rings[-1][:2], 0, 0, *rings[-1][4:])]
    turns = np.linspace(0, 2 * np.pi, SIDES, endpoint=False)
    names = [node.name for node in _NODES]
    positions, joints, greys = [], [], []
    for z, x, depth, width, nodes, grey in rings:
        positions += [(x + depth * np.cos(turn), y + width * np.sin(turn), z) for turn in turns]
        followed = nodes.replace("*", side).split()
        joints += [(names.index(followed[0]), names.index(followed[-1]))] * SIDES
        greys += [(grey, grey, grey, 255)] * SIDES
    low = np.arange(len(positions) - SIDES)
    beside = low - low % SIDES + (low + 1) % SIDES
    lower = np.column_stack([low, beside, beside + SIDES])[SIDES:]
    upper = np.column_stack([low, beside + SIDES, low + SIDES])[:-SIDES]
    faces = np.vstack([lower, upper]).astype(np.int32)
    return Mesh(
        positions=np.array(positions),
        faces=faces,
        colours=np.array(greys, np.uint8),
        normals=_smooth_normals(np.array(positions), faces),
        joints=np.array(joints),
        weights=np.tile([0.5, 0.5], (len(joints), 1)),
    )


def _smooth_normals(
    positions: NDArray[np.float64], faces: NDArray[np.int32]
) -> NDArray[np.float64]:
    """The mean of the faces around each place, by their areas."""
    _, place = np.unique(positions, axis=0, return_inverse=True)
    a, b, c = positions[faces.T]
    sums = np.zeros(positions.shape)
    np.add.at(sums, place.ravel()[faces], np.cross(b - a, c - a)[:, None])
    return sums[place.ravel()]


def _joined(meshes: Sequence[Mesh]) -> Mesh:
    firsts = np.cumsum([0, *(len(mesh.positions) for mesh in meshes[:-1])])
    arrays = {
        name: np.vstack([getattr(mesh, name) for mesh in meshes])
        for name in ("positions", "colours", "normals", "joints", "weights")
    }
    faces = np.vstack([mesh.faces + first for mesh, first in zip(meshes, firsts, strict=True)])
    return Mesh(faces=faces, **arrays)
