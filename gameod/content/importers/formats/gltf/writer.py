"""Writes parts as one GLB file. trimesh's exporter has no unlit materials, and rounds colours."""

import io
import json
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gameod.content.codecs.shapes import Mesh, Pixels
from gameod.content.importers.colour import srgb_to_linear, to_linear
from gameod.content.importers.formats.parts import WHITE, SourcePart

_COMPONENTS = {"<u4": 5125, "<f4": 5126}
_VERTICES, _INDICES = 34962, 34963
_UNLIT = "KHR_materials_unlit"


def write_glb(parts: list[SourcePart]) -> bytes:
    """In the parts' own axes and units, with their textures inside."""
    file = _File()
    for part in parts:
        file.add_part(part)
    return file.finish()


class _File:
    def __init__(self) -> None:
        self._lists: dict[str, list[Any]] = {}
        self._buffer = bytearray()
        self._textures: dict[int, int] = {}
        self._meshes: dict[int, dict[str, Any]] = {}

    def add_part(self, part: SourcePart) -> None:
        mesh = part.mesh
        low, high = mesh.positions.min(0), mesh.positions.max(0)
        # Far from the origin, 32-bit floats would lose the shape. A node's numbers are 64-bit.
        origin = low if np.abs(low).max() > 16 * (high - low).max() else np.zeros(3)
        if id(mesh) not in self._meshes:
            self._meshes[id(mesh)] = self._primitive(mesh, origin)
        primitive = dict(self._meshes[id(mesh)])
        plain = part.colour == WHITE and part.image is None and not (part.two_sided or part.glows)
        # Some readers, trimesh among them, show vertex colours only where there is no material.
        if not plain or mesh.colours is None or mesh.colours[:, 3].min() < 255:
            primitive["material"] = self._material(part)
        index = self._add("meshes", {"primitives": [primitive]})
        for copy in part.copies or [np.eye(4)[:3].ravel().tolist()]:
            matrix = np.array([*copy, 0, 0, 0, 1], np.float64).reshape(4, 4)
            matrix[:3, 3] += matrix[:3, :3] @ origin
            moved = {} if (matrix == np.eye(4)).all() else {"matrix": matrix.T.ravel().tolist()}
            self._add("nodes", {"mesh": index, **moved})

    def finish(self) -> bytes:
        tree = {
            "asset": {"version": "2.0", "generator": "gameod"},
            "scene": 0,
            "scenes": [{"nodes": list(range(len(self._lists["nodes"])))}],
            "buffers": [{"byteLength": len(self._buffer)}],
            **self._lists,
        }
        text = json.dumps(tree, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        total = 28 + len(text) + len(self._buffer)
        head = struct.pack("<4s3I4s", b"glTF", 2, total, len(text), b"JSON")
        return head + text + struct.pack("<I4s", len(self._buffer), b"BIN") + self._buffer

    def _add(self, kind: str, entry: Any) -> int:
        self._lists.setdefault(kind, []).append(entry)
        return len(self._lists[kind]) - 1

    def _view(self, data: bytes, **more: int) -> int:
        view = {"buffer": 0, "byteOffset": len(self._buffer), "byteLength": len(data), **more}
        self._buffer += data + bytes(-len(data) % 4)
        return self._add("bufferViews", view)

    def _accessor(self, array: NDArray[Any], **more: Any) -> int:
        accessor = {
            "bufferView": self._view(
                array.tobytes(), target=_INDICES if array.ndim == 1 else _VERTICES
            ),
            "componentType": _COMPONENTS[array.dtype.str],
            "count": len(array),
            "type": "SCALAR" if array.ndim == 1 else f"VEC{array.shape[1]}",
        }
        return self._add("accessors", accessor | more)

    def _primitive(self, mesh: Mesh, origin: NDArray[np.float64]) -> dict[str, Any]:
        positions = (mesh.positions - origin).astype("<f4")
        bounds = {"min": positions.min(0).tolist(), "max": positions.max(0).tolist()}
        attributes = {"POSITION": self._accessor(positions, **bounds)}
        if mesh.uv is not None:
            attributes["TEXCOORD_0"] = self._accessor(mesh.uv.astype("<f4"))
        if mesh.colours is not None:
            colours = mesh.colours / 255
            colours[:, :3] = srgb_to_linear(colours[:, :3])
            attributes["COLOR_0"] = self._accessor(colours.astype("<f4"))
        indices = self._accessor(mesh.faces.astype("<u4").ravel())
        return {"attributes": attributes, "indices": indices}

    def _texture(self, image: Pixels) -> int:
        if id(image) not in self._textures:
            png = io.BytesIO()
            Image.fromarray(image).save(png, "PNG", compress_level=3)
            entry = {"bufferView": self._view(png.getvalue()), "mimeType": "image/png"}
            self._textures[id(image)] = self._add(
                "textures", {"source": self._add("images", entry)}
            )
        return self._textures[id(image)]

    def _material(self, part: SourcePart) -> int:
        pbr: dict[str, Any] = {"baseColorFactor": to_linear(part.colour), "metallicFactor": 0}
        material: dict[str, Any] = {"pbrMetallicRoughness": pbr, "doubleSided": part.two_sided}
        if part.image is not None and part.mesh.uv is not None:
            pbr["baseColorTexture"] = {"index": self._texture(part.image)}
        layers = [layer for layer in (part.image, part.mesh.colours) if layer is not None]
        if part.colour & 255 < 255 or any(layer[..., 3].min() < 255 for layer in layers):
            material["alphaMode"] = "BLEND"
        if part.glows:
            material["extensions"] = {_UNLIT: {}}
            self._lists["extensionsUsed"] = [_UNLIT]
        return self._add("materials", material)
