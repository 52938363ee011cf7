"""Rigs and clips as a program describes them. The terms are glTF's."""

from collections.abc import Mapping, Sequence
from typing import Final, Literal

from attrs import Factory, frozen
from numpy.typing import ArrayLike

PATHS: Final = ("translation", "rotation", "scale", "weights")
TRANSLATION, ROTATION, SCALE, WEIGHTS = range(4)
INTERPOLATIONS: Final = ("step", "linear", "cubic")
STEP, LINEAR, CUBIC = range(3)
LARGEST = 1e12
"""Of any number in a rig or a clip."""


@frozen
class RigNode:
    """A bone, or any other part of a model that clips move, as it stands at rest."""

    name: str
    parent: str | None = None
    """The name of an earlier node."""
    translation: Sequence[float] = (0, 0, 0)
    """From its parent, along that one's axes."""
    rotation: Sequence[float] = (0, 0, 0, 1)
    """A quaternion: x, y, z and w."""
    scale: Sequence[float] = (1, 1, 1)
    morphs: Mapping[str, float] = Factory(dict)
    """The name and resting weight of each morph target of the parts whose `morph_node` it is."""


@frozen(eq=False)
class Joint:
    """Binds vertices to a node."""

    node: str
    inverse_bind: ArrayLike | None = None
    """4 by 4, from the mesh's axes to the node's. By default, the mesh is in the rest pose."""
    rigid: bool = False
    """Whether `gameod unpack` writes its triangles as a mesh on that node, and not as a skin."""


@frozen(eq=False)
class Rig:
    """A tree of nodes. A mesh's joint n is node n, unless `joints` lists others."""

    nodes: Sequence[RigNode]
    joints: Sequence[Joint] | None = None


@frozen(eq=False)
class Keyframes:
    """How a clip changes one property of one node."""

    node: str
    path: Literal["translation", "rotation", "scale", "weights"]
    seconds: ArrayLike
    """Rising from 0 or later."""
    values: ArrayLike
    """A row for each time. If cubic, there are three: the in-tangent, value and out-tangent."""
    interpolation: Literal["step", "linear", "cubic"] = "linear"
