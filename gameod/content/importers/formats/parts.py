"""Gathers the pieces of a file into few parts, since each part costs a base record at start-up."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from gameod.content.codecs.mesh import MAX_TRIANGLES
from gameod.content.codecs.mesh.grid import FARTHEST, FARTHEST_UV
from gameod.content.codecs.shapes import Mesh, Pixels
from gameod.content.pack.scene import Matrix

WHITE = 0xFFFFFFFF
GLOWING = 0.5
"""A material glows if it emits this much."""
MAX_PLACEMENTS = 96
"""Parts and further copies, together. So many fit in a model's record, with a matrix each."""
NORMALS = "normals (each triangle is lit as flat)"
LINES = "points and lines"
"""Features that several formats have, and a pack does not keep."""
_FLAT_COSINE = 0.99
"""Eight degrees: more than a quantized normal or a slightly bent quad is off by."""
_UV_ROUNDING = 1e-3
_PART_BYTES, _COPY_BYTES, _TRIANGLE_BYTES = 400, 110, 2
_MIRROR = np.diag([-1.0, 1, 1, 1])

Transform = NDArray[np.float64]
"""4 by 4."""


@frozen(eq=False)
class SourcePart:
    """As `gameod.content.pack.scene.Part`, but with the mesh and the image themselves."""

    mesh: Mesh
    image: Pixels | None = None
    colour: int = WHITE
    two_sided: bool = False
    glows: bool = False
    copies: tuple[Matrix, ...] = ()


Piece = tuple[SourcePart, list[Transform]]
"""A surface as its file has it, and everywhere that it stands."""


def once(part: SourcePart) -> Piece:
    return part, [np.eye(4)]


def has_own_normals(corners: NDArray[Any], normals: NDArray[Any]) -> bool:
    """Whether these normals differ from those of the triangles. Both are (triangles, 3, 3)."""
    flat = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, None]
    lengths = np.linalg.norm(flat, axis=2) * np.linalg.norm(normals.astype(np.float64), axis=2)
    return bool((np.abs((flat * normals).sum(2)) < _FLAT_COSINE * lengths).any())


def within_image(uv: NDArray[np.float64]) -> bool:
    """Whether it makes no difference how the texture goes on beyond its edges."""
    return bool((np.abs(uv - 0.5) <= 0.5 + _UV_ROUNDING).all())


def make_mesh(positions: Any, faces: Any, uv: Any = None, colours: Any = None) -> Mesh:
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
    triangles = faces.reshape(-1, 3).astype(np.int32)
    return Mesh(positions.reshape(len(positions), 3), triangles, uv, colours)


def gather(pieces: Iterable[Piece], warn: Callable[[str], None]) -> list[SourcePart]:
    sound = [_sound(piece, warn) for piece in pieces]
    pieces = [(part, places) for part, places in sound if len(part.mesh.faces) and places]
    if not pieces:
        raise ValueError("it has no triangles (points and lines are not drawn)")
    if len({_material(part) for part, _ in pieces}) > MAX_PLACEMENTS:
        pieces = [(_tinted(part), places) for part, places in pieces]
    room = MAX_PLACEMENTS - len({_material(part) for part, _ in pieces})
    if room < 0:
        raise ValueError(f"it has more than {MAX_PLACEMENTS} textures; bake them into fewer")

    size = np.ptp(np.concatenate([_corners(*piece) for piece in pieces]), axis=0).max()
    merged: dict[object, list[Piece]] = {}
    copied = []
    for part, places in sorted(pieces, key=lambda piece: -len(piece[0].mesh.faces)):
        rest = dict(enumerate(places))
        for side in np.eye(4), _MIRROR:
            chosen = [n for n, place in rest.items() if _can_copy(part.mesh, place @ side, size)]
            chosen = chosen[:room]
            saved = (len(chosen) - 1) * len(part.mesh.faces) * _TRIANGLE_BYTES
            if saved > _PART_BYTES + _COPY_BYTES * len(chosen):
                room -= len(chosen)
                copies = tuple(tuple((rest.pop(n) @ side)[:3].ravel().tolist()) for n in chosen)
                copied.append(evolve(_merge([(part, [side])]), copies=copies))
        if rest:
            merged.setdefault(_material(part), []).append((part, list(rest.values())))
    return [*map(_merge, merged.values()), *copied]


def is_translucent(part: SourcePart) -> bool:
    """Whether it needs blending. The soft edges of a cut-out do not count."""
    if part.colour & 255 < 255:
        return part.colour & 255 > 0
    if part.mesh.colours is not None and part.mesh.colours[:, 3].min() < 255:
        return True
    if part.image is None:
        return False
    alpha = part.image[..., 3]
    return bool(np.count_nonzero(alpha == 255) < np.count_nonzero(alpha) / 2)


def _sound(piece: Piece, warn: Callable[[str], None]) -> Piece:
    """Without unused vertices, and without whatever is not a number."""
    part, places = piece
    mesh, image = part.mesh, part.image
    faces = mesh.faces[np.isfinite(mesh.positions.sum(1))[mesh.faces].all(1)]
    finite = [place for place in places if np.isfinite(place).all()]
    if len(faces) < len(mesh.faces) or len(finite) < len(places):
        warn("triangles whose positions are not numbers are left out")
    used, corners = np.unique(faces, return_inverse=True)
    uv = None if mesh.uv is None else mesh.uv[used]
    if uv is not None and not (fine := np.abs(uv) <= FARTHEST_UV).all():
        warn("UVs that are not numbers are taken as 0")
        uv = np.where(fine, uv, 0.0)
    if uv is None and image is not None:
        warn("a texture is left out, since its triangles have no UVs")
        image = None
    colours = None if mesh.colours is None else mesh.colours[used]
    mesh = Mesh(mesh.positions[used], corners.reshape(-1, 3).astype(np.int32), uv, colours)
    return evolve(part, mesh=mesh, image=image), finite


def _material(part: SourcePart) -> object:
    return id(part.image), part.colour, part.two_sided, part.glows


def _colours(mesh: Mesh) -> NDArray[np.uint8]:
    if mesh.colours is None:
        return np.full((len(mesh.positions), 4), 255, np.uint8)
    return mesh.colours


def _tinted(part: SourcePart) -> SourcePart:
    """With its material's colour moved into its vertices."""
    colours = np.rint(_colours(part.mesh) / 255 * list(part.colour.to_bytes(4))).astype(np.uint8)
    return evolve(part, mesh=evolve(part.mesh, colours=colours), colour=WHITE)


def _moved(positions: NDArray[np.float64], place: Transform) -> NDArray[np.float64]:
    return positions @ place[:3, :3].T + place[:3, 3]


def _corners(part: SourcePart, places: Sequence[Transform]) -> NDArray[np.float64]:
    low, high = part.mesh.positions.min(0), part.mesh.positions.max(0)
    box = np.where(np.arange(8)[:, None] >> np.arange(3) & 1, high, low)
    corners = np.concatenate([_moved(box, place) for place in places])
    if not (np.abs(corners) <= FARTHEST).all():
        raise ValueError(f"it reaches farther than {FARTHEST:g} units from its origin")
    return corners


def _can_copy(mesh: Mesh, place: Transform, size: float) -> bool:
    """A copy is neither mirrored nor sheared, and does not stretch its grid past the model's."""
    axes = place[:3, :3]
    if not np.linalg.det(axes) > 0 or np.abs(place).max() > 1e9:
        return False
    scales = np.linalg.norm(axes, axis=0)
    square = np.allclose((axes / scales).T @ (axes / scales), np.eye(3), atol=1e-5)
    return bool(square and scales.max() * np.ptp(mesh.positions, axis=0).max() <= 1.001 * size)


def _merge(pieces: Sequence[Piece]) -> SourcePart:
    """Of one material."""
    placed = [(part.mesh, place) for part, places in pieces for place in places]
    if (count := sum(len(mesh.faces) for mesh, _ in placed)) > MAX_TRIANGLES:
        raise ValueError(f"it has {count:,} triangles in one material; cut it to {MAX_TRIANGLES:,}")
    positions, faces, first = [], [], 0
    for mesh, place in placed:
        positions.append(_moved(mesh.positions, place))
        faces.append(mesh.faces[:, :: -1 if np.linalg.det(place[:3, :3]) < 0 else 1] + first)
        first += len(mesh.positions)
    meshes, uv, colours = [mesh for mesh, _ in placed], None, None
    if any(mesh.uv is not None for mesh in meshes):
        uv = np.concatenate([0 * m.positions[:, :2] if m.uv is None else m.uv for m in meshes])
    if any(mesh.colours is not None for mesh in meshes):
        colours = np.concatenate([_colours(mesh) for mesh in meshes])
    whole = Mesh(np.concatenate(positions), np.concatenate(faces), uv, colours)
    return evolve(pieces[0][0], mesh=whole)
