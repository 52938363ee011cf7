"""Reads Wavefront OBJ and MTL.

trimesh's own reader counts negative indices from the end of the file, loses indented lines, and
drops all of a material's UVs if one face has none. Tidying a file for it is as much work as reading
the statements, so they are read here.
"""

import io
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gameod.content.mesh.arrays import pair_keys, split_keys
from gameod.content.shapes import Mesh
from gameod.packing.formats.parts import GLOWING, Piece, SourcePart, from_linear, make_mesh, once
from gameod.packing.formats.polygons import triangulate
from gameod.packing.formats.source import Refusal, Source, damaged

_OPTIONS = re.compile(r"(?:-(?:[ost]|mm)(?:\s+[-+.\de]+(?=\s)){1,3}\s+|-[a-z]+\s+\S+\s+)*")
_COMMENT = re.compile(r"\s+#\s.*")
Material = dict[str, str]
"""What follows each keyword."""


def _lines(data: bytes) -> Iterator[tuple[int, str, str]]:
    """Each statement's line number, keyword and the rest."""
    text, held = data.decode("utf-8-sig", "surrogateescape"), ""
    if "\0" in text.rstrip("\0"):
        raise Refusal("it is not text in UTF-8; export it again, or save it as UTF-8")
    for number, line in enumerate(io.StringIO(text, None), 1):
        line, held = held + line.rstrip(), ""
        if line.endswith("\\") and not line.startswith("#"):
            held = line[:-1] + " "
        elif words := line.split(None, 1):
            yield number, words[0].lower(), words[1] if len(words) > 1 else ""


def _numbers(rest: str) -> list[str]:
    return rest.partition("#")[0].split()


def _name(rest: str) -> str:
    return " ".join(_COMMENT.sub("", rest).split())


class _Statements:
    def __init__(self, data: bytes) -> None:
        self.points: list[list[float]] = []
        self.uvs: list[list[float]] = []
        self.libraries: list[str] = []
        self.faces: dict[tuple[str, bool], tuple[list[int], list[int], list[int]]] = {}
        """By material, and by whether they have UVs: the polygons' sizes, points and UVs."""
        self._material = ""
        self._highest = [(0, 0), (0, 0)]
        """The highest index of a point and of a UV, each with its line."""
        for number, keyword, rest in _lines(data):
            try:
                self._take(number, keyword, rest)
            except ValueError:
                raise Refusal(f"line {number} is damaged: {keyword} {rest[:40]!r}") from None
        for (index, number), given in zip(self._highest, (self.points, self.uvs), strict=True):
            if index > len(given) and (given or given is self.points):
                raise Refusal(f"line {number} names vertex {index:,}, but there are {len(given):,}")

    def _take(self, number: int, keyword: str, rest: str) -> None:
        if keyword == "v":
            x, y, z, *more = map(float, _numbers(rest))
            self.points.append([x, y, z, *more[:3]] if len(more) >= 3 else [x, y, z])
        elif keyword == "vt":
            u, *more = map(float, _numbers(rest))
            self.uvs.append([u, more[0] if more else 0])
        elif keyword == "f":
            self._face(number, [corner.split("/") for corner in _numbers(rest)])
        elif keyword == "usemtl":
            self._material = _name(rest)
        elif keyword == "mtllib":
            self.libraries.append(rest)

    def _face(self, number: int, corners: list[list[str]]) -> None:
        mapped = all(len(corner) > 1 and corner[1] for corner in corners)
        sizes, *columns = self.faces.setdefault((self._material, mapped), ([], [], []))
        sizes.append(len(corners))
        for column, given in enumerate((self.points, self.uvs)[: 1 + mapped]):
            indices = [int(corner[column]) for corner in corners]
            indices = [index + len(given) + 1 if index < 0 else index for index in indices]
            if len(indices) < 3 or min(indices) < 1:
                raise ValueError
            self._highest[column] = max(self._highest[column], (max(indices), number))
            columns[column] += indices


def read_obj(source: Source) -> list[Piece]:
    with damaged("OBJ"):
        found = _Statements(source.read())
        materials = _materials(source, found.libraries)
        width = max(map(len, found.points), default=3)
        points = np.array([row + [1] * (width - len(row)) for row in found.points])
        if width > 3 and points[:, 3:].max() > 2:  # some scanners write bytes
            points[:, 3:] /= 255
        uvs = np.array(found.uvs).reshape(-1, 2) * (1, -1) + (0, 1)
        pieces = []
        for (name, mapped), (sizes, point, texel) in found.faces.items():
            mapped &= len(uvs) > 0
            pairs = pair_keys(np.array(point) - 1, np.array(texel if mapped else [1]) - 1)
            vertices, corners = np.unique(pairs, return_inverse=True)
            used, used_uvs = split_keys(vertices)
            uv = uvs[used_uvs] if mapped else None
            faces = corners[triangulate(points[used[corners], :3], np.array(sizes))]
            colours = points[used, 3:] if width > 3 else None
            mesh = make_mesh(points[used, :3], faces, uv, colours)
            if name and materials and name not in materials:
                source.warn(f"the material {name!r} is in none of its MTL files")
            pieces.append(once(_part(source, mesh, *materials.get(name, ({}, source.path)))))
        return pieces


def _materials(source: Source, libraries: list[str]) -> dict[str, tuple[Material, Path]]:
    """By name, each with its file."""
    materials = {}
    for library in dict.fromkeys(libraries):
        several = re.split(r"(?<=\.mtl)\s+", _COMMENT.sub("", library), flags=re.IGNORECASE)
        for name in [library] if source.find(library) else several:
            if not (path := source.find(name)):
                source.warn(f"the material file {name!r} is missing")
                continue
            material: Material = {}
            try:
                for _, keyword, rest in _lines(source.read(path)):
                    if keyword == "newmtl":
                        material = {}
                        materials[_name(rest)] = material, path
                    material[keyword] = rest
            except (OSError, Refusal) as error:
                source.warn(f"the material file {name!r} is left out: {error}")
    return materials


def _part(source: Source, mesh: Mesh, material: Material, path: Path) -> SourcePart:
    def numbers(keyword: str, default: float) -> list[float]:
        words = _numbers(material.get(keyword, ""))
        try:
            return ([float(word) for word in words] or [default]) * 3
        except ValueError:
            source.warn(f"{keyword} {material[keyword]!r} in {path.name} is not numbers")
            return [default] * 3

    image, rgb = None, numbers("kd", 1)[:3]
    if name := material.get("map_kd"):
        if not source.find(name, path):
            name = _COMMENT.sub("", _OPTIONS.sub("", name, 1))
        image = source.texture(name, path)
    if image is not None:  # exporters leave any Kd beside a texture, black included
        rgb = [1, 1, 1]
    emitted = numbers("ke", 0)[:3]
    glows = max(emitted) >= GLOWING and "map_ke" not in material
    red, green, blue = emitted if glows and image is None else rgb
    # Exporters disagree on which way Tr runs, and none means a surface to be wholly invisible.
    alpha = numbers("d", 1 - numbers("tr", 0)[0] or 1)[0]
    return SourcePart(mesh, image, from_linear(red, green, blue, alpha), glows=glows)
