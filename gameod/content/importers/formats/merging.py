"""Gathers the pieces of a file into few parts, since each part costs a base record at start-up."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from gameod.content.codecs.mesh import MAX_TRIANGLES
from gameod.content.codecs.mesh.grid import FARTHEST, FARTHEST_UV
from gameod.content.codecs.shapes import Mesh, with_faces
from gameod.content.importers.formats.parts import (
    WHITE,
    Piece,
    SourcePart,
    Transform,
    is_translucent,
    moved,
    settings_of,
)
from gameod.content.pack.reach import box_corners, box_of
from gameod.content.pack.scene import AlphaMode

MAX_PLACEMENTS = 96
"""Parts and further copies, together. So many fit in a model's record, with a matrix each."""
_GLOWING = 188
"""Half of full light, in sRGB."""
_PART_BYTES, _COPY_BYTES, _TRIANGLE_BYTES = 400, 110, 2
_MIRROR = np.diag([-1.0, 1, 1, 1])


def gather(pieces: Iterable[Piece], warn: Callable[[str], None]) -> list[SourcePart]:
    sound = [_sound(piece, warn) for piece in pieces]
    pieces = [(part, places) for part, places in sound if len(part.mesh.faces) and places]
    if not pieces:
        raise ValueError("it has no triangles (points and lines are not drawn)")
    pieces = [(_with_alpha_mode(part), places) for part, places in pieces]
    if len({_material(part) for part, _ in pieces}) > MAX_PLACEMENTS:
        if len({(p.roughness, p.metallic, p.emissive) for p, _ in pieces}) > 1:
            warn(f"it has over {MAX_PLACEMENTS} materials, so their shine and emission are rounded")
        pieces = [(_tinted(part), places) for part, places in pieces]
    room = MAX_PLACEMENTS - len({_material(part) for part, _ in pieces})
    if room < 0:
        raise ValueError(f"it has more than {MAX_PLACEMENTS} textures; bake them into fewer")

    size = np.ptp(np.concatenate([_corners(*piece) for piece in pieces]), axis=0).max()
    merged: dict[object, list[Piece]] = {}
    copied = []
    for part, places in sorted(pieces, key=lambda piece: -len(piece[0].mesh.faces)):
        rest = dict(enumerate(places))
        for side in () if part.deforms else (np.eye(4), _MIRROR):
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


def _sound(piece: Piece, warn: Callable[[str], None]) -> Piece:
    """Without unused vertices, and without whatever is not a number."""
    part, places = piece
    mesh = part.mesh
    faces = mesh.faces[np.isfinite(mesh.positions.sum(1))[mesh.faces].all(1)]
    finite = [place for place in places if np.isfinite(place).all()]
    if len(faces) < len(mesh.faces) or len(finite) < len(places):
        warn("triangles whose positions are not numbers are left out")
    mesh = with_faces(mesh, faces)
    if mesh.uv is not None and not (fine := np.abs(mesh.uv) <= FARTHEST_UV).all():
        warn("UVs that are not numbers are taken as 0")
        mesh = evolve(mesh, uv=np.where(fine, mesh.uv, 0.0))
    if mesh.uv is None and (part.image is not None or part.emissive_image is not None):
        warn("a texture is left out, since its triangles have no UVs")
        emissive = part.emissive if part.emissive_image is None else 0
        part = evolve(part, image=None, emissive_image=None, emissive=emissive)
    return evolve(part, mesh=mesh), finite


def _with_alpha_mode(part: SourcePart) -> SourcePart:
    """Only glTF says which it has."""
    if part.alpha_mode is None and is_translucent(part):
        return evolve(part, alpha_mode=AlphaMode.BLEND)
    return part


def _material(part: SourcePart) -> object:
    """Equal for pieces that can be one part."""
    skinned = part.mesh.joints is not None
    return id(part.image), id(part.emissive_image), skinned, *settings_of(part).values()


def _colours(mesh: Mesh) -> NDArray[np.uint8]:
    if mesh.colours is None:
        return np.full((len(mesh.positions), 4), 255, np.uint8)
    return mesh.colours


def _tinted(part: SourcePart) -> SourcePart:
    """With its material's colour moved into its vertices, and the rest rounded to few values."""
    if part.emissive_image is None:
        if max(part.emissive.to_bytes(3)) >= _GLOWING and part.image is None:
            part = evolve(part, colour=part.emissive << 8 | part.colour & 255, glows=True)
        part = evolve(part, emissive=0, emissive_strength=1)
    colours = np.rint(_colours(part.mesh) / 255 * list(part.colour.to_bytes(4))).astype(np.uint8)
    return evolve(
        part,
        mesh=evolve(part.mesh, colours=colours),
        colour=WHITE,
        roughness=round(2 * part.roughness) / 2,
        metallic=round(part.metallic),
    )


def _corners(part: SourcePart, places: Sequence[Transform]) -> NDArray[np.float64]:
    box = box_corners(box_of(part.mesh.positions))
    corners = np.concatenate([box @ place[:3, :3].T + place[:3, 3] for place in places])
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
    if (count := sum(len(part.mesh.faces) * len(at) for part, at in pieces)) > MAX_TRIANGLES:
        raise ValueError(f"it has {count:,} triangles in one material; cut it to {MAX_TRIANGLES:,}")
    meshes = [moved(part.mesh, place) for part, places in pieces for place in places]
    firsts = np.cumsum([0, *(len(mesh.positions) for mesh in meshes[:-1])]).tolist()
    whole = Mesh(
        positions=np.concatenate([mesh.positions for mesh in meshes]),
        faces=np.concatenate([m.faces + first for m, first in zip(meshes, firsts, strict=True)]),
        uv=_joined(meshes, "uv"),
        colours=_joined(meshes, "colours", missing=255),
        normals=_joined(meshes, "normals"),
        joints=_joined(meshes, "joints"),
        weights=_joined(meshes, "weights"),
        morphs=_joined(meshes, "morphs"),
        morph_normals=_joined(meshes, "morph_normals"),
    )
    return evolve(pieces[0][0], mesh=whole)


def _joined(meshes: list[Mesh], attribute: str, missing: int = 0) -> NDArray[Any] | None:
    """An attribute's arrays end to end. Vertices run along the last axis but one."""
    arrays = [getattr(mesh, attribute) for mesh in meshes]
    like = next((array for array in arrays if array is not None), None)
    if like is None:
        return None
    for index, mesh in enumerate(meshes):
        if arrays[index] is None:
            shape = *like.shape[:-2], len(mesh.positions), like.shape[-1]
            arrays[index] = np.full(shape, missing, like.dtype)
    return np.concatenate(arrays, axis=-2)
