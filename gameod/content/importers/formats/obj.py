"""Reads Wavefront OBJ.

trimesh's own reader counts negative indices from the end of the file, loses indented lines, and
drops all of a material's UVs if one face has none. Tidying a file for it is as much work as reading
the statements, so they are read here.
"""

import numpy as np
from attrs import Factory, define

from gameod.content.codecs.mesh.arrays import number_rows
from gameod.content.importers.formats.mtl import MtlMaterials
from gameod.content.importers.formats.parts import LINES, Pieces, make_mesh, once
from gameod.content.importers.formats.polygons import triangulate
from gameod.content.importers.formats.source import Refusal, Source, damaged
from gameod.content.importers.formats.wavefront import name_in, statements, words_in

_GROUPING = {"o", "g", "s", "mg"}
"""Statements that change no surface."""
_FREE_FORM = ("vp", "cstype", "deg", "curv", "curv2", "surf", "parm", "trim", "hole", "end")
_DROPPED = {"l": LINES, "p": LINES} | dict.fromkeys(_FREE_FORM, "free-form curves and surfaces")


@define
class _Polygons:
    """Their corners lie end to end. Indices count from 1."""

    sizes: list[int] = Factory(list)
    points: list[int] = Factory(list)
    uvs: list[int] = Factory(list)
    normals: list[int] = Factory(list)
    """0 where a corner has none."""


class _Statements:
    """Collects the vertices and faces of a file's statements."""

    def __init__(self, source: Source) -> None:
        self.points: list[list[float]] = []
        self.uvs: list[list[float]] = []
        self.normals: list[list[float]] = []
        self.libraries: list[str] = []
        self.faces: dict[tuple[str, bool], _Polygons] = {}
        """By material, and by whether they have UVs."""
        self._source = source
        self._material = ""
        self._first_unknown = ""
        self._highest = [(0, 0), (0, 0)]
        """The highest index of a point and of a UV, each with its line."""
        for number, keyword, rest in statements(source.read()):
            try:
                self._take(number, keyword, rest)
            except ValueError:
                raise Refusal(f"line {number} is damaged: {keyword} {rest[:40]!r}") from None
        if self._first_unknown:
            source.warn(f"lines that are not OBJ are skipped, such as {self._first_unknown}")
        for (index, number), given in zip(self._highest, (self.points, self.uvs), strict=True):
            if index > len(given) and (given or given is self.points):
                raise Refusal(f"line {number} names vertex {index:,}, but there are {len(given):,}")

    def _take(self, number: int, keyword: str, rest: str) -> None:
        if keyword == "v":
            x, y, z, *more = map(float, words_in(rest))
            self.points.append([x, y, z, *more[:3]] if len(more) >= 3 else [x, y, z])
        elif keyword == "vt":
            u, *more = map(float, words_in(rest))
            self.uvs.append([u, more[0] if more else 0])
        elif keyword == "vn":
            self.normals.append(_normal(rest))
        elif keyword == "f":
            self._face(number, [corner.split("/") for corner in words_in(rest)])
        elif keyword == "usemtl":
            self._material = name_in(rest)
        elif keyword == "mtllib":
            self.libraries.append(rest)
        elif keyword in _DROPPED:
            self._source.dropped.add(_DROPPED[keyword])
        elif keyword not in _GROUPING and not self._first_unknown:
            self._first_unknown = f"line {number}: {keyword[:40]!r}"

    def _face(self, number: int, corners: list[list[str]]) -> None:
        mapped = all(len(corner) > 1 and corner[1] for corner in corners)
        polygons = self.faces.setdefault((self._material, mapped), _Polygons())
        polygons.sizes.append(len(corners))
        polygons.points += self._indices(number, corners, 0, len(self.points))
        if mapped:
            polygons.uvs += self._indices(number, corners, 1, len(self.uvs))
        for corner in corners:
            index = int(corner[2]) if len(corner) > 2 and corner[2] else 0
            polygons.normals.append(index + len(self.normals) + 1 if index < 0 else index)

    def _indices(self, number: int, corners: list[list[str]], column: int, known: int) -> list[int]:
        indices = [int(corner[column]) for corner in corners]
        indices = [index + known + 1 if index < 0 else index for index in indices]
        if len(indices) < 3 or min(indices) < 1:
            raise ValueError
        self._highest[column] = max(self._highest[column], (max(indices), number))
        return indices


def _normal(rest: str) -> list[float]:
    """Exporters write such things as "-1.#IND" for the normal of a degenerate face."""
    try:
        x, y, z = map(float, words_in(rest))
    except ValueError:
        return [0, 0, 0]
    return [x, y, z]


def read_obj(source: Source) -> Pieces:
    with damaged("OBJ"):
        found = _Statements(source)
        materials = MtlMaterials(source, found.libraries)
        width = max(map(len, found.points), default=3)
        points = np.array([row + [np.nan] * (width - len(row)) for row in found.points], np.float64)
        if width > 3:
            if (points[:, 3:] > 2).any():  # some scanners write bytes
                points[:, 3:] /= 255
            points[:, 3:] = np.nan_to_num(points[:, 3:], nan=1)
        uvs = np.array(found.uvs).reshape(-1, 2) * (1, -1) + (0, 1)
        normals = np.array([[0, 0, 0], *found.normals], np.float32)
        pieces = []
        for (name, mapped), polygons in found.faces.items():
            mapped &= len(uvs) > 0
            point = np.array(polygons.points, np.int64) - 1
            texel = np.array(polygons.uvs, np.int64) - 1 if mapped else 0 * point
            normal = np.array(
                [n if 0 < n < len(normals) else 0 for n in polygons.normals], np.int64
            )
            vertices, corners = number_rows(np.column_stack([normal, texel, point]))
            used_normals, used_uvs, used = vertices.T
            triangles = triangulate(points[point, :3], np.array(polygons.sizes, np.int64))
            mesh = make_mesh(
                positions=points[used, :3],
                faces=corners[triangles],
                uv=uvs[used_uvs] if mapped else None,
                colours=points[used, 3:] if width > 3 else None,
                normals=normals[used_normals] if used_normals.any() else None,
            )
            pieces.append(once(materials.part(mesh, name)))
        return Pieces(pieces)
