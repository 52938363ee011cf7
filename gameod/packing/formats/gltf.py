"""Reads glTF 2 and GLB.

trimesh is shown the geometry only. It would round colours to 8 bits of linear light, ignore texture
transforms, and pass over a missing image in silence.
"""

import base64
import io
import json
import math
import struct
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

import numpy as np
from trimesh.exchange.gltf import load_gltf

from gameod.content.shapes import Mesh, Pixels
from gameod.packing.formats.parts import (
    GLOWING,
    Piece,
    SourcePart,
    Transform,
    from_linear,
    make_mesh,
)
from gameod.packing.formats.source import Refusal, Source, damaged

Json = dict[str, Any]

_UNREAD = {
    "KHR_draco_mesh_compression": "Draco compression",
    "EXT_meshopt_compression": "meshopt compression",
    "KHR_meshopt_compression": "meshopt compression",
    "EXT_mesh_gpu_instancing": "GPU instances",
}
_TRIANGLES, _STRIP = 4, 5
_MAX_COUNT = 50_000_000


def read_gltf(source: Source) -> list[Piece]:
    with damaged("glTF"):
        return list(_File(source).pieces())


def _split(data: bytes) -> tuple[Json, bytes]:
    """The JSON, and a GLB's own buffer."""
    if not data.startswith(b"glTF"):
        return json.loads(data), b""
    version, total, size = struct.unpack_from("<3I", data, 4)
    if version != 2:
        raise Refusal(f"it is glTF {version}; export it as glTF 2")
    if total > len(data):
        raise Refusal(f"it is cut short: {len(data):,} of {total:,} bytes")
    return json.loads(data[20 : 20 + size].rstrip(b"\0")), data[28 + size :]


class _File:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._tree, own = _split(source.read())
        if not (version := str(self._tree["asset"]["version"])).startswith("2"):
            raise Refusal(f"it is glTF {version}; export it as glTF 2")
        for name, what in _UNREAD.items():
            if name in self._tree.get("extensionsRequired", ()):
                raise Refusal(f"it needs {name}; export it without {what}")
            if name == "EXT_mesh_gpu_instancing" and name in self._tree.get("extensionsUsed", ()):
                source.warn(f"each object stands only once; export it without {what}")
        self._buffers = [
            self._buffer(buffer["uri"]) if "uri" in buffer else own
            for buffer in self._tree.get("buffers", ())
        ]
        self._images: dict[tuple[int, bool], Pixels | None] = {}

    def pieces(self) -> Iterator[Piece]:
        primitives: list[Json] = []
        loaded = load_gltf(
            io.BytesIO(json.dumps(self._geometry(primitives)).encode()),
            {str(index): data for index, data in enumerate(self._buffers)},
        )
        frames = {loaded["base_frame"]: np.eye(4)}
        places: dict[str, list[Transform]] = {}
        for edge in loaded["graph"]:
            frames[edge["frame_to"]] = frames[edge["frame_from"]] @ edge["matrix"]
            if "geometry" in edge:
                places.setdefault(edge["geometry"], []).append(frames[edge["frame_to"]])
        for primitive, (name, arrays) in zip(primitives, loaded["geometry"].items(), strict=True):
            if name in places or not self._tree.get("scenes"):
                yield self._part(primitive, arrays), places.get(name, [np.eye(4)])

    def _buffer(self, uri: str) -> bytes:
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        if path := self._source.find(unquote(uri)) or self._source.find(uri):
            return self._source.read(path)
        raise Refusal(f"its buffer {unquote(uri)!r} is missing")

    def _geometry(self, primitives: list[Json]) -> Json:
        """What trimesh is shown. Lists the primitives that it will give, in its order."""
        tree, meshes = self._tree, []
        for view in tree.get("bufferViews", ()):
            if view.get("byteOffset", 0) + view["byteLength"] > len(self._buffers[view["buffer"]]):
                raise Refusal("one of its buffers is cut short")
        if sum(a["count"] for a in tree.get("accessors", ()) if "bufferView" not in a) > _MAX_COUNT:
            raise Refusal("it declares far more data than it holds")
        for mesh in tree.get("meshes", ()):
            drawn = [p for p in mesh["primitives"] if p.get("mode", _TRIANGLES) >= _TRIANGLES]
            if len(drawn) < len(mesh["primitives"]):
                self._source.warn("its points and lines are left out")
            drawn = [primitive for primitive in drawn if "POSITION" in primitive["attributes"]]
            primitives += drawn
            meshes.append({"primitives": [self._primitive(primitive) for primitive in drawn]})
        kept = ("children", "matrix", "mesh", "rotation", "scale", "translation")
        nodes = [{k: node[k] for k in kept if k in node} for node in tree.get("nodes", ())]
        for node in nodes:  # trimesh would lose the node, and so its children
            if "mesh" in node and not meshes[node["mesh"]]["primitives"]:
                del node["mesh"]
        return {
            **{k: tree[k] for k in ("accessors", "bufferViews", "scene", "scenes") if tree.get(k)},
            "buffers": [{"uri": str(index)} for index in range(len(self._buffers))],
            "meshes": meshes,
            "nodes": nodes,
        }

    def _primitive(self, primitive: Json) -> Json:
        """trimesh hands back, untouched, each attribute whose name begins with an underscore.

        Called a strip, any number of vertices will do. The faces that it makes of them go unused.
        """
        given = {**primitive["attributes"], "indices": primitive.get("indices")}
        wanted = ("POSITION", "COLOR_0", "indices", self._uv_name(primitive))
        attributes = {f"_{name}": given[name] for name in wanted if given.get(name) is not None}
        if any("sparse" in self._tree["accessors"][index] for index in attributes.values()):
            raise Refusal("it keeps a mesh in sparse accessors; export it without them")
        return {"mode": _STRIP, "attributes": {"POSITION": given["POSITION"], **attributes}}

    def _material(self, primitive: Json) -> tuple[Json, list[float], Json]:
        """With its colour and its reference to a texture."""
        material = self._tree["materials"][primitive["material"]] if "material" in primitive else {}
        if old := material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness"):
            return material, old.get("diffuseFactor", [1] * 4), old.get("diffuseTexture", {})
        pbr = material.get("pbrMetallicRoughness", {})
        return material, pbr.get("baseColorFactor", [1] * 4), pbr.get("baseColorTexture", {})

    def _uv_name(self, primitive: Json) -> str:
        texture = self._material(primitive)[2]
        return f"TEXCOORD_{_transform(texture).get('texCoord', texture.get('texCoord', 0))}"

    def _part(self, primitive: Json, arrays: Json) -> SourcePart:
        material, (*rgb, alpha), texture = self._material(primitive)
        opaque = material.get("alphaMode", "OPAQUE") == "OPAQUE"
        image = self._image(texture["index"], opaque) if texture else None
        glows = "KHR_materials_unlit" in material.get("extensions", {})
        emitted = material.get("emissiveFactor", [0])
        if max(emitted) >= GLOWING and "emissiveTexture" not in material:
            glows, rgb = True, rgb if texture else emitted
        mesh = self._mesh(primitive, arrays["vertex_attributes"], _transform(texture))
        if material and opaque and mesh.colours is not None:
            mesh.colours[:, 3] = 255
        colour = from_linear(rgb[0], rgb[1], rgb[2], 1 if opaque else alpha)
        return SourcePart(mesh, image, colour, bool(material.get("doubleSided")), glows)

    def _mesh(self, primitive: Json, arrays: Json, transform: Json) -> Mesh:
        def values(name: str) -> Any:
            if (array := arrays.get(f"_{name}")) is None or array.dtype.kind == "f":
                return array
            accessor = self._tree["accessors"][primitive["attributes"][name]]
            if accessor.get("normalized") or name == "COLOR_0":
                return np.maximum(array / np.iinfo(array.dtype).max, -1)
            return array

        positions, uv = values("POSITION"), values(self._uv_name(primitive))
        if uv is not None:
            turn = transform.get("rotation", 0)
            cos, sin = math.cos(turn), math.sin(turn)
            uv = (uv * np.array(transform.get("scale", (1.0, 1.0)))) @ [[cos, -sin], [sin, cos]]
            uv += transform.get("offset", (0, 0))
        order = arrays.get("_indices", np.arange(len(positions))).ravel()
        faces = order[_triangles(primitive.get("mode", _TRIANGLES), len(order))]
        return make_mesh(positions, faces, uv, values("COLOR_0"))

    def _image(self, index: int, opaque: bool) -> Pixels | None:
        texture = self._tree["textures"][index]
        webp = texture.get("extensions", {}).get("EXT_texture_webp", {})
        number = texture.get("source", webp.get("source"))
        if number is None:
            self._source.warn(f"texture {index} is left out: export it as PNG or JPEG")
            return None
        if (number, opaque) not in self._images:
            pixels = self._pixels(self._tree["images"][number], f"image {number}")
            if opaque and pixels is not None and pixels[..., 3].min() < 255:
                pixels = pixels | np.array([0, 0, 0, 255], np.uint8)
            self._images[number, opaque] = pixels
        return self._images[number, opaque]

    def _pixels(self, image: Json, label: str) -> Pixels | None:
        label = image.get("name", label)
        if "bufferView" in image:
            view = self._tree["bufferViews"][image["bufferView"]]
            start = view.get("byteOffset", 0)
            data = self._buffers[view["buffer"]][start : start + view["byteLength"]]
            return self._source.image(data, label)
        if (uri := image["uri"]).startswith("data:"):
            return self._source.image(self._buffer(uri), label)
        return self._source.texture(uri if self._source.find(uri) else unquote(uri))


def _transform(texture: Json) -> Json:
    transform: Json = texture.get("extensions", {}).get("KHR_texture_transform", {})
    return transform


def _triangles(mode: int, count: int) -> Any:
    if mode == _TRIANGLES:
        return np.arange(count).reshape(-1, 3)
    n = np.arange(count - 2)
    if mode == _STRIP:
        return np.column_stack([n, n + 1 + n % 2, n + 2 - n % 2])
    return np.column_stack([0 * n, n + 1, n + 2])
