"""A model as a reader finds it in a file, with its meshes and images as arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from attrs import Factory, evolve, frozen
from numpy.typing import NDArray

from gameod.content.codecs.animation.rig import Keyframes, Rig
from gameod.content.codecs.animation.transforms import normal_matrices
from gameod.content.codecs.mesh.arrays import unit_rows
from gameod.content.codecs.shapes import Mesh, Pixels
from gameod.content.pack.scene import AlphaMode, Matrix, Part, Sampler

WHITE = 0xFFFFFFFF
LINES = "points and lines"
"""A feature that several formats have, and a pack does not keep."""

Transform = NDArray[np.float64]
"""4 by 4."""

_PLAIN_SAMPLER = Sampler()
_UNITS = "shape", "texture", "emissive_texture"
SETTINGS = tuple(name for name in Part.__struct_fields__ if name not in _UNITS)
"""The fields that a `SourcePart` and a `Part` have in common."""


@frozen(eq=False)
class SourcePart:
    """As `gameod.content.pack.scene.Part`, but with the mesh and the images themselves."""

    mesh: Mesh
    image: Pixels | None = None
    colour: int = WHITE
    two_sided: bool = False
    glows: bool = False
    copies: tuple[Matrix, ...] = ()
    alpha_mode: AlphaMode | None = None
    sampler: Sampler = _PLAIN_SAMPLER
    roughness: float = 1
    metallic: float = 0
    alpha_cutoff: float = 0.5
    transmission: float = 0
    emissive: int = 0
    emissive_strength: float = 1
    emissive_image: Pixels | None = None
    emissive_sampler: Sampler = _PLAIN_SAMPLER
    morph_node: str = ""

    @property
    def deforms(self) -> bool:
        return self.mesh.joints is not None or self.mesh.morphs is not None


def settings_of(part: Part | SourcePart) -> dict[str, Any]:
    return {name: getattr(part, name) for name in SETTINGS}


Piece = tuple[SourcePart, list[Transform]]
"""A surface as its file has it, and everywhere that it stands."""


@frozen(eq=False)
class Pieces:
    """All that a reader found."""

    pieces: Sequence[Piece]
    rig: Rig | None = None
    clips: Mapping[str, Sequence[Keyframes]] = Factory(dict)


@frozen(eq=False)
class SourceModel:
    """The same, with the pieces merged into a few parts."""

    parts: Sequence[SourcePart]
    rig: Rig | None = None
    clips: Mapping[str, Sequence[Keyframes]] = Factory(dict)


def once(part: SourcePart) -> Piece:
    return part, [np.eye(4)]


def make_mesh(
    positions: Any, faces: Any, uv: Any = None, colours: Any = None, normals: Any = None
) -> Mesh:
    """From arrays as trimesh gives them. Colours are sRGB, from 0 to 1."""
    positions, faces = np.asarray(positions, np.float64), np.asarray(faces, np.int64)
    if faces.size and (faces.min() < 0 or faces.max() >= len(positions)):
        raise IndexError("a face names a vertex that is not there")
    if colours is not None:
        rgba = np.ones((len(positions), 4))
        rgba[:, : colours.shape[1]] = colours
        colours = np.rint(255 * np.nan_to_num(rgba).clip(0, 1)).astype(np.uint8)
    if uv is not None:
        uv = np.asarray(uv, np.float64).reshape(len(positions), 2)
    if normals is not None:
        normals, _ = unit_rows(np.asarray(normals, np.float64).reshape(len(positions), 3))
        normals[~np.isfinite(normals).all(1)] = 0
    triangles = faces.reshape(-1, 3).astype(np.int32)
    return Mesh(positions.reshape(len(positions), 3), triangles, uv, colours, normals)


def moved(mesh: Mesh, place: Transform) -> Mesh:
    """Its outside stays outside, even in a mirror."""
    linear = place[:3, :3]
    normals, morph_normals = mesh.normals, mesh.morph_normals
    if normals is not None:
        turn = normal_matrices(linear / (np.abs(linear).max() or 1)).T
        normals, lengths = unit_rows(normals @ turn)
        if morph_normals is not None:
            morph_normals = morph_normals @ turn / np.where(lengths > 0, lengths, 1)[:, None]
    return evolve(
        mesh,
        positions=mesh.positions @ linear.T + place[:3, 3],
        faces=mesh.faces[:, :: -1 if np.linalg.det(linear) < 0 else 1],
        normals=normals,
        morphs=None if mesh.morphs is None else mesh.morphs @ linear.T,
        morph_normals=morph_normals,
    )


def is_translucent(part: SourcePart) -> bool:
    """Whether it needs blending. The soft edges of a cut-out do not count."""
    if part.colour & 255 < 255:
        return True
    if part.image is None:
        return False
    alpha = part.image[..., 3]
    return bool(np.count_nonzero(alpha == 255) < np.count_nonzero(alpha) / 2)
