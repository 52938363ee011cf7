"""glTF files come out as their viewers show them, and what a pack does not keep is named."""

import base64
import io

import DracoPy
import meshopt
import numpy as np
import pytest
from PIL import Image

from tests.content.importers.files import CORNERS, PIXELS, UV, corners, gltf, png, textured
from tests.content.importers.test_images import chunks

COMPONENTS = {"|i1": 5120, "|u1": 5121, "<u2": 5123, "<f4": 5126}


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


def test_a_vertex_colour_equals_the_same_colour_of_a_material(folder):
    tree = gltf({"pbrMetallicRoughness": {"baseColorFactor": [0.214, 0.214, 0.214, 1]}})
    primitive(tree)["attributes"]["COLOR_0"] = add_accessor(tree, [[0.214] * 3] * 3)
    [part] = folder.read("a.gltf", tree)
    assert part.mesh.colours[0].tolist() == list(part.colour.to_bytes(4)) == [127, 127, 127, 255]


def test_a_skinned_mesh_stands_where_its_joints_put_it_and_not_its_node(folder):
    nodes = [
        {"scale": [0.01] * 3, "children": [1, 2, 3]},
        {"mesh": 0, "skin": 0, "translation": [9, 9, 9]},
        {},
        {"translation": [0, 0, 200]},
    ]
    tree = gltf(nodes=nodes)
    inverse_bind = add_accessor(tree, [np.diag([100, 100, 100, 1]).ravel()] * 2)
    tree["skins"] = [{"joints": [2, 3], "inverseBindMatrices": inverse_bind}]
    primitive(tree)["attributes"] |= {
        "JOINTS_0": add_accessor(tree, [[0, 1, 0, 0]] * 3, "u1"),
        "WEIGHTS_0": add_accessor(tree, [[1, 0, 0, 0], [0.5, 0.5, 0, 0], [0, 1, 0, 0]]),
    }
    [part] = folder.read("a.gltf", tree)
    assert np.allclose(corners(part), [[[0, 0, 0], [1, 0, 1], [0, 1, 2]]])
    assert "skins" in folder.warnings[0]


@pytest.mark.parametrize(("node", "height"), [({}, 2), ({"weights": [0.25]}, 1)])
def test_morph_targets_have_their_default_weights(folder, node, height):
    tree = gltf(nodes=[{"mesh": 0, **node}])
    primitive(tree)["targets"] = [{"POSITION": add_accessor(tree, [[0, 0, 4]] * 3)}]
    tree["meshes"][0]["weights"] = [0.5]
    [part] = folder.read("a.gltf", tree)
    assert part.mesh.positions[:, 2].tolist() == [height] * 3
    assert "morph targets" in folder.warnings[0]


@pytest.mark.parametrize(
    ("more", "factor", "alphas"),
    [
        ({"alphaCutoff": 0.2}, 1, [0, 255, 255]),
        ({}, 1, [0, 0, 255]),
        ({"alphaCutoff": 0.2}, 0.5, [0, 0, 255]),
        ({"alphaCutoff": 0}, 0, [255, 255, 255]),
        ({}, 0.4, [0, 0, 0]),
    ],
)
def test_a_mask_is_opaque_from_its_cutoff_and_clear_below(folder, more, factor, alphas):
    folder.write("my paint.png", png([[(0, 255, 0, alpha) for alpha in (20, 77, 200)]]))
    material = textured() | {"alphaMode": "MASK", **more}
    material["pbrMetallicRoughness"]["baseColorFactor"] = [1, 1, 1, factor]
    [part] = folder.read("a.gltf", gltf(material))
    assert (part.image[0, :, 3] / 255 * (part.colour & 255)).tolist() == alphas
    assert folder.warnings == []


def test_a_textures_own_gamma_is_ignored_as_gltf_demands(folder):
    folder.write("my paint.png", png([[55]], **chunks(gAMA=[1])))
    [part] = folder.read("a.gltf", gltf(textured()))
    assert part.image.tolist() == [[[55, 55, 55, 255]]]


@pytest.mark.parametrize(("dense", "first"), [(True, [1, 0, 0]), (False, [0, 0, 0])])
def test_a_sparse_accessor_replaces_some_rows(folder, dense, first):
    tree = gltf()
    tree["accessors"][0]["sparse"] = {
        "count": 1,
        "indices": {"bufferView": add_view(tree, bytes([2])), "componentType": 5121},
        "values": {"bufferView": add_view(tree, np.array([7, 8, 9], "<f4").tobytes())},
    }
    if not dense:
        del tree["accessors"][0]["bufferView"]
    [part] = folder.read("a.gltf", tree)
    assert corners(part) == [[[0, 0, 0], first, [7, 8, 9]]]


def test_draco_is_read(folder):
    data = DracoPy.encode(
        np.array(CORNERS, float), np.array([[0, 1, 2]]), tex_coord=np.array(UV), preserve_order=True
    )
    ids = [attribute["unique_id"] for attribute in DracoPy.decode(data).attributes]
    tree = gltf(extensionsRequired=["KHR_draco_mesh_compression"])
    for accessor in tree["accessors"]:
        del accessor["bufferView"]
    draco = {
        "bufferView": add_view(tree, data),
        "attributes": dict(zip(("TEXCOORD_0", "POSITION"), ids, strict=True)),
    }
    primitive(tree)["extensions"] = {"KHR_draco_mesh_compression": draco}
    [part] = folder.read("a.gltf", tree)
    assert np.allclose(corners(part), [CORNERS], atol=1e-3)
    assert part.mesh.uv[part.mesh.faces].tolist() == [UV]
    assert folder.warnings == []

    draco["bufferView"] = add_view(tree, data[:20])
    with pytest.raises(ValueError, match="damaged"):
        folder.read("a.gltf", tree)


@pytest.mark.parametrize("name", ["EXT_meshopt_compression", "KHR_meshopt_compression"])
def test_meshopt_is_read_without_its_fallback_buffer(folder, name):
    tree = gltf(extensionsRequired=[name, "KHR_mesh_quantization"])
    quantized = np.array([[0, 0, 0, 0], [65535, 0, 0, 0], [0, 65535, 0, 0]], "<u2")
    packed = add_buffer(tree, meshopt.encode_gltf_buffer(quantized, "ATTRIBUTES"))
    packed |= {"count": 3, "byteStride": 8, "mode": "ATTRIBUTES"}
    tree["buffers"].append({"uri": "fallback.bin", "byteLength": 24})
    view = {"buffer": 2, "byteLength": 24, "byteStride": 8, "extensions": {name: packed}}
    tree["bufferViews"].append(view)
    tree["accessors"][0] |= {"bufferView": 1, "componentType": 5123, "normalized": True}
    [part] = folder.read("a.gltf", tree)
    assert corners(part) == [CORNERS]

    packed["count"] = 2**30
    with pytest.raises(ValueError, match="unpacks to more than"):
        folder.read("a.gltf", tree)


def test_a_webp_texture_is_read(folder):
    file = io.BytesIO()
    Image.fromarray(PIXELS).save(file, "WEBP", lossless=True)
    tree = gltf(textured() | {"alphaMode": "BLEND"}, extensionsRequired=["EXT_texture_webp"])
    tree["textures"] = [{"extensions": {"EXT_texture_webp": {"source": 0}}}]
    tree["images"] = [{"bufferView": add_view(tree, file.getvalue())}]
    [part] = folder.read("a.gltf", tree)
    assert np.array_equal(part.image, PIXELS)


def test_gpu_instances_all_stand_and_hidden_nodes_do_not(folder):
    tree = gltf(scenes=[{"nodes": [0, 1]}])
    attributes = {"TRANSLATION": add_accessor(tree, [[0, 0, 1], [0, 0, 2]])}
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    tree["nodes"] = [
        {"mesh": 0, "scale": [1, 1, 10], "extensions": instancing},
        {"mesh": 0, "extensions": {"KHR_node_visibility": {"visible": False}}},
    ]
    [part] = folder.read("a.gltf", tree)
    assert [face[0][2] for face in corners(part)] == [10, 20]


@pytest.mark.parametrize(("normal", "named"), [([0, 0, 127], False), ([0, 90, 90], True)])
def test_normals_are_named_unless_they_are_the_triangles_own(folder, normal, named):
    tree = gltf()
    normals = add_accessor(tree, [normal] * 3, "i1", normalized=True)
    primitive(tree)["attributes"]["NORMAL"] = normals
    folder.read("a.gltf", tree)
    assert ("not kept: normals" in "".join(folder.warnings)) == named


TILED = textured(extensions={"KHR_texture_transform": {"scale": [2, 2]}})
SAMPLED = [{"source": 0, "sampler": 0}]


@pytest.mark.parametrize(
    ("tree", "named"),
    [
        (gltf(animations=[{"name": "Walk"}, {"name": "Run"}]), "animation clips (Walk, Run)"),
        (gltf(extensionsUsed=["KHR_materials_transmission"]), "glass"),
        (gltf(extensionsRequired=["KHR_materials_sheen"]), "KHR_materials_sheen"),
        (gltf(extensionsUsed=["EXT_unknown"]), "EXT_unknown"),
        (gltf(cameras=[{}]), "cameras"),
        (gltf(scenes=[{"nodes": [0]}, {}]), "scenes"),
        (gltf({"normalTexture": {"index": 0}}), "normal maps"),
        (gltf({"emissiveTexture": {"index": 0}, "emissiveFactor": [1, 1, 1]}), "emissive maps"),
        (gltf({"emissiveFactor": [0.1, 0, 0]}), "emission"),
        (gltf({"pbrMetallicRoughness": {"metallicFactor": 1}}), "metalness"),
        (
            gltf({"alphaMode": "BLEND", "pbrMetallicRoughness": {"baseColorFactor": [0.3] * 4}}),
            "translucency",
        ),
        (gltf(TILED, textures=SAMPLED, samplers=[{"wrapS": 33648}]), "mirroring"),
        (gltf(textured(), textures=SAMPLED, samplers=[{"magFilter": 9728}]), "nearest"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_kept_is_named(folder, tree, named):
    folder.write("my paint.png", png())
    folder.read("a.gltf", tree)
    [warning] = folder.warnings
    assert named in warning.partition("a.gltf: not kept: ")[2]


def test_clamping_that_changes_nothing_is_not_named(folder):
    folder.write("my paint.png", png())
    folder.read("a.gltf", gltf(textured(), textures=SAMPLED, samplers=[{"wrapS": 33071}]))
    assert folder.warnings == []
