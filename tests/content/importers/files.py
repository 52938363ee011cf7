"""Small model files, and a folder to read them in."""

import base64
import io
import json

import numpy as np
from PIL import Image

from gameod.content.importers.models import read_model

PIXELS = np.array([[[255, 0, 0, 255], [0, 255, 0, 100]]], np.uint8)
CORNERS = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
UV = [[0, 0], [1, 0], [0, 0.5]]
COMPONENTS = {"|i1": 5120, "|u1": 5121, "<u2": 5123, "<f4": 5126}
POINTS = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"
SQUARE = f"mtllib a b.mtl\n{POINTS}vt 0 0\nvt 2 0\nvt 2 1\nusemtl paint\nf 1/1 2/2 3/3 4/1\n"


def png(pixels=PIXELS, **options):
    file = io.BytesIO()
    Image.fromarray(np.array(pixels, np.uint8)).save(file, "PNG", **options)
    return file.getvalue()


class Folder:
    def __init__(self, path):
        self.path, self.warnings = path, []

    def write(self, name, data):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        data = json.dumps(data) if isinstance(data, dict) else data
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    def model(self, name, data):
        return read_model(self.write(name, data), self.warnings.append)

    def read(self, name, data):
        return self.model(name, data).parts


def gltf(material=None, primitive=None, **more):
    """One triangle, with UVs and with 16-bit colours."""
    data = np.array(CORNERS, "<f4").tobytes() + np.array(UV, "<f4").tobytes()
    data += np.array([[65535, 0, 257 * 7]] * 3, "<u2").tobytes()
    accessor = {"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}
    drawn = {"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": 0, **(primitive or {})}
    return {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "data:;base64," + base64.b64encode(data).decode(), "byteLength": 78}],
        "bufferViews": [{"buffer": 0, "byteLength": 78}],
        "accessors": [
            accessor,
            accessor | {"byteOffset": 36, "type": "VEC2"},
            accessor | {"byteOffset": 60, "componentType": 5123, "normalized": True},
        ],
        "materials": [material or {}],
        "textures": [{"source": 0}],
        "images": [{"uri": "my%20paint.png"}],
        "meshes": [{"primitives": [drawn]}],
        "nodes": [{"mesh": 0}],
        "scenes": [{"nodes": [0]}],
        **more,
    }


def add_buffer(tree, data):
    uri = "data:;base64," + base64.b64encode(data).decode()
    tree["buffers"].append({"uri": uri, "byteLength": len(data)})
    return {"buffer": len(tree["buffers"]) - 1, "byteLength": len(data)}


def add_view(tree, data):
    tree["bufferViews"].append(add_buffer(tree, data))
    return len(tree["bufferViews"]) - 1


def add_accessor(tree, rows, dtype="<f4", **more):
    array = np.array(rows, dtype)
    accessor = {
        "bufferView": add_view(tree, array.tobytes()),
        "componentType": COMPONENTS[array.dtype.str],
        "count": len(array),
        "type": {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[array.shape[1]],
    }
    tree["accessors"].append(accessor | more)
    return len(tree["accessors"]) - 1


def primitive(tree):
    return tree["meshes"][0]["primitives"][0]


def glb_json(path):
    data = path.read_bytes()
    return json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])


def textured(**texture):
    return {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0, **texture}}}


def corners(part):
    return part.mesh.positions[part.mesh.faces].tolist()
