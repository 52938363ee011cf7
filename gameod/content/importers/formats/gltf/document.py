"""A glTF file's JSON, and the arrays that it describes, however they are compressed."""

import base64
import json
import struct
from typing import Any
from urllib.parse import unquote

import DracoPy  # type: ignore[import-not-found]
import meshopt  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

from gameod.content.importers.formats.source import MAX_FILE_BYTES, Refusal, Source

Json = dict[str, Any]

DRACO = "KHR_draco_mesh_compression"
MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_MAX_ZEROS = 50_000_000
"""Elements of accessors that have no data in the file, and so are all zero."""


def extension(item: Json, name: str) -> Json:
    """Empty if the item does not have it."""
    found: Json = item.get("extensions", {}).get(name, {})
    return found


class Document:
    """Buffers are read when first used: a compressed file names fallbacks that need not exist."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.tree, self._own_buffer = _split(source.read())
        if not (version := str(self.tree["asset"]["version"])).startswith("2"):
            raise Refusal(f"it is glTF {version}; export it as glTF 2")
        self._buffers: dict[int, bytes] = {}
        self._views: dict[int, memoryview] = {}
        self._zeros = 0

    def item(self, kind: str, index: int) -> Json:
        if index < 0:
            raise IndexError(f"{kind} has no entry {index}")
        found: Json = self.tree[kind][index]
        return found

    def file_name(self, uri: str) -> str:
        """Some exporters do not escape a percent sign."""
        return uri if self.source.exists(uri) else unquote(uri)

    def view(self, index: int) -> memoryview:
        if index not in self._views:
            view = self.item("bufferViews", index)
            packed = extension(view, MESHOPT[0]) or extension(view, MESHOPT[1])
            self._views[index] = self._decode_meshopt(packed) if packed else self._slice(view)
        return self._views[index]

    def accessor(self, index: int) -> NDArray[Any]:
        """A row for each element. Normalized integers become floats."""
        accessor = self.item("accessors", index)
        shape = accessor["count"], _WIDTHS[accessor["type"]]
        dtype = _COMPONENTS[accessor["componentType"]]
        if "bufferView" in accessor:
            array = self._array(accessor, shape, dtype)
        else:
            self._zeros += accessor["count"]
            if self._zeros > _MAX_ZEROS:
                raise Refusal("it declares far more data than it holds")
            array = np.zeros(shape, dtype)
        if sparse := accessor.get("sparse"):
            index_type = _COMPONENTS[sparse["indices"]["componentType"]]
            rows = self._array(sparse["indices"], (sparse["count"], 1), index_type).ravel()
            array = array.copy()
            array[rows] = self._array(sparse["values"], (sparse["count"], shape[1]), dtype)
        return normalized(array) if accessor.get("normalized") else array

    def _array(self, reference: Json, shape: tuple[int, int], dtype: str) -> NDArray[Any]:
        size = np.dtype(dtype).itemsize
        view = self.item("bufferViews", reference["bufferView"])
        stride = view.get("byteStride") or size * shape[1]
        data, offset = self.view(reference["bufferView"]), reference.get("byteOffset", 0)
        if offset < 0 or stride < size * shape[1]:
            raise ValueError("an accessor's offset or stride is too small")
        if offset + (shape[0] - 1) * stride + shape[1] * size > len(data):
            raise Refusal("one of its buffers is cut short")
        return np.ndarray(shape, dtype, data, offset, strides=(stride, size))

    def _slice(self, view: Json) -> memoryview:
        start, size = view.get("byteOffset", 0), view["byteLength"]
        data = memoryview(self._buffer(view["buffer"]))[start : start + size]
        if len(data) != size:
            raise Refusal("one of its buffers is cut short")
        return data

    def _decode_meshopt(self, packed: Json) -> memoryview:
        count, stride = packed["count"], packed["byteStride"]
        if count * stride > MAX_FILE_BYTES:
            raise Refusal(f"one of its buffers unpacks to more than {MAX_FILE_BYTES:,} bytes")
        rows = meshopt.decode_gltf_buffer(
            self._slice(packed), count, stride, packed["mode"], packed.get("filter")
        )
        return memoryview(rows.tobytes())

    def _buffer(self, index: int) -> bytes:
        if index not in self._buffers:
            uri = self.item("buffers", index).get("uri")
            self._buffers[index] = self._own_buffer if uri is None else self._read(uri)
        return self._buffers[index]

    def _read(self, uri: str) -> bytes:
        if uri.startswith("data:"):
            return data_of(uri)
        name = self.file_name(uri)
        try:
            path = self.source.find(name)
        except Refusal as refusal:
            raise Refusal(f"its buffer {name!r} {refusal}") from None
        return self.source.read(path)


class Vertices:
    """The arrays of one primitive."""

    def __init__(self, document: Document, primitive: Json) -> None:
        self._document = document
        self._primitive = primitive
        self.targets: list[Json] = primitive.get("targets") or []
        """For morphing."""
        self._draco = extension(primitive, DRACO)
        if self._draco:
            self._decoded = DracoPy.decode(bytes(document.view(self._draco["bufferView"])))

    def __contains__(self, name: str) -> bool:
        return name in self._primitive["attributes"]

    def __getitem__(self, name: str) -> NDArray[Any]:
        index = self._primitive["attributes"][name]
        if name not in self._draco.get("attributes", ()):
            return self._document.accessor(index)
        attribute = self._decoded.get_attribute_by_unique_id(self._draco["attributes"][name])
        array: NDArray[Any] = attribute["data"]
        accessor = self._document.item("accessors", index)
        return normalized(array) if accessor.get("normalized") else array

    def get(self, name: str) -> NDArray[Any] | None:
        if name not in self:
            return None
        return self[name]

    def indices(self) -> NDArray[Any]:
        if self._draco:
            return np.ravel(self._decoded.faces)
        if "indices" in self._primitive:
            return self._document.accessor(self._primitive["indices"]).ravel()
        return np.arange(len(self["POSITION"]))


def normalized(array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype.kind == "f":
        return array
    scaled: NDArray[Any] = np.maximum(array / np.iinfo(array.dtype).max, -1)
    return scaled


def data_of(uri: str) -> bytes:
    return base64.b64decode(uri.partition(",")[2])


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
