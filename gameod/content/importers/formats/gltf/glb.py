"""A GLB file as it is being written."""

import json
import struct
from typing import Any

from numpy.typing import NDArray

VERTICES, INDICES = 34962, 34963
"""What a view holds, for a GPU."""
MAX_BYTES = 2**30
MAX_ENTRIES = 1_000_000
"""Of one list. A small pack can ask for far more, by repeating a rig or a clip."""
_COMPONENTS = {"<u2": 5123, "<u4": 5125, "<f4": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


class Glb:
    """The JSON's lists, and the one buffer."""

    def __init__(self) -> None:
        self.lists: dict[str, list[Any]] = {}
        self._buffer = bytearray()

    def add(self, kind: str, entry: Any) -> int:
        self.lists.setdefault(kind, []).append(entry)
        if len(self.lists[kind]) > MAX_ENTRIES or len(self._buffer) > MAX_BYTES:
            raise ValueError(
                f"a model unpacks to over {MAX_BYTES >> 30} GiB or {MAX_ENTRIES:,} {kind}"
            )
        return len(self.lists[kind]) - 1

    def add_node(self, node: dict[str, Any], parent: int | None = None) -> int:
        index = self.add("nodes", node)
        if parent is not None:
            self.lists["nodes"][parent].setdefault("children", []).append(index)
        return index

    def use(self, extension: str) -> None:
        if extension not in self.lists.get("extensionsUsed", ()):
            self.add("extensionsUsed", extension)

    def view(self, data: bytes, target: int | None = None) -> int:
        view = {"buffer": 0, "byteOffset": len(self._buffer), "byteLength": len(data)}
        self._buffer += data + bytes(-len(data) % 4)
        return self.add("bufferViews", view | ({"target": target} if target else {}))

    def accessor(
        self,
        rows: NDArray[Any],
        target: int | None = None,
        dtype: str = "<f4",
        bounds: bool = False,
    ) -> int:
        array = rows.astype(dtype).reshape(len(rows), -1)
        accessor = {
            "bufferView": self.view(array.tobytes(), target),
            "componentType": _COMPONENTS[dtype],
            "count": len(array),
            "type": _TYPES[array.shape[1]],
        }
        if bounds:
            accessor |= {"min": array.min(0).tolist(), "max": array.max(0).tolist()}
        return self.add("accessors", accessor)

    def finish(self) -> bytes:
        nodes = self.lists["nodes"]
        children = {child for node in nodes for child in node.get("children", ())}
        tree = {
            "asset": {"version": "2.0", "generator": "gameod"},
            "scene": 0,
            "scenes": [{"nodes": [index for index in range(len(nodes)) if index not in children]}],
            "buffers": [{"byteLength": len(self._buffer)}],
            **self.lists,
        }
        text = json.dumps(tree, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        total = 28 + len(text) + len(self._buffer)
        head = struct.pack("<4s3I4s", b"glTF", 2, total, len(text), b"JSON")
        return head + text + struct.pack("<I4s", len(self._buffer), b"BIN") + self._buffer
