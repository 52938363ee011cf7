"""Artists' models, from the file to the pack: glTF with skins, clips and compression, and OBJ.

An input is a folder, as a list of names and contents. The first file is packed.
"""

import tempfile
from pathlib import Path

import DracoPy
import meshopt
import msgspec
import numpy as np

from fuzz.mutation import encode, read
from gameod.content.importers.packer import pack_source
from gameod.content.pack.file import pack_pieces, parse_pack
from tests.content.importers import files
from tests.content.importers.puppets import channel

_NAMES = "a.gltf", "a.obj", "a b.mtl", "my paint.png"
_MATERIAL = b"newmtl paint\nKd 1 0.5 0\nKe 0 0 1\nd 0.5\nmap_Kd -s 2 2 1 -clamp on my paint.png\n"


def _animated():
    tree = files.gltf(files.textured() | {"alphaMode": "MASK", "emissiveFactor": [1, 0, 0]})
    tree["nodes"] = [{"mesh": 0, "skin": 0}, {"children": [2]}, {"translation": [0, 1, 0]}]
    tree["scenes"] = [{"nodes": [0, 1]}]
    binds = files.add_accessor(tree, [np.eye(4).ravel()] * 2)
    tree["skins"] = [{"joints": [1, 2], "inverseBindMatrices": binds}]
    primitive = files.primitive(tree)
    primitive["attributes"]["JOINTS_0"] = files.add_accessor(tree, [[0, 1, 0, 0]] * 3, "u1")
    primitive["attributes"]["WEIGHTS_0"] = files.add_accessor(tree, [[0.5, 0.5, 0, 0]] * 3)
    primitive["targets"] = [{"POSITION": files.add_accessor(tree, np.eye(3))}]
    channel(tree, "wave", 2, "rotation", [0, 1], [[0, 0, 0, 1], [0, 1, 0, 0]])
    channel(tree, "wave", 0, "weights", [0, 1], [0, 1, 0, 0, 0, 0], "CUBICSPLINE")
    return tree


def _sparse():
    tree = files.gltf()
    tree["accessors"][0]["sparse"] = {
        "count": 1,
        "indices": {"bufferView": files.add_view(tree, b"\2"), "componentType": 5121},
        "values": {"bufferView": files.add_view(tree, np.ones(3, "<f4").tobytes())},
    }
    return tree


def _draco():
    tree = files.gltf()
    data = DracoPy.encode(np.array(files.CORNERS, float), np.array([[0, 1, 2]]))
    draco = {"bufferView": files.add_view(tree, data), "attributes": {"POSITION": 0}}
    files.primitive(tree)["extensions"] = {"KHR_draco_mesh_compression": draco}
    return tree


def _meshopt():
    tree = files.gltf()
    data = meshopt.encode_gltf_buffer(np.array(files.CORNERS, "<f4"), "ATTRIBUTES")
    packed = files.add_buffer(tree, data) | {"count": 3, "byteStride": 12, "mode": "ATTRIBUTES"}
    view = {"buffer": 0, "byteLength": 36, "extensions": {"EXT_meshopt_compression": packed}}
    tree["bufferViews"].append(view)
    tree["accessors"][0]["bufferView"] = 1
    return tree


def seeds():
    paint = 3, files.png()
    for tree in _animated(), _sparse(), _draco(), _meshopt():
        yield encode([(0, msgspec.json.encode(tree)), paint])
    yield encode([(1, files.SQUARE.encode()), (2, _MATERIAL), paint])


def run(data):
    """A model is refused in one line, or gives a pack that a server accepts."""
    if not (case := read(data, list[tuple[int, bytes]])):
        return False
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, _NAMES[number % len(_NAMES)]) for number, _ in case]
        for path, (_, content) in zip(paths, case, strict=True):
            path.write_bytes(content)
        try:
            pack = pack_source(paths[0], warn=lambda warning: None)
        except ValueError as error:
            assert "\n" not in str(error)
            return False
    parse_pack(b"".join(pack_pieces(pack)))
    return True
