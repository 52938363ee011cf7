"""glTF files come out as their viewers show them, and what a pack does not keep is named."""

import io

import DracoPy
import meshopt
import numpy as np
import pytest
from PIL import Image

from gameod.content.importers.packer import pack_source
from gameod.content.importers.unpacker import unpack
from gameod.content.pack.scene import AlphaMode
from tests.content.importers.files import (
    CORNERS,
    PIXELS,
    UV,
    add_accessor,
    add_buffer,
    add_view,
    corners,
    glb_json,
    gltf,
    png,
    primitive,
    textured,
)
from tests.content.importers.test_images import chunks


def test_a_vertex_colour_equals_the_same_colour_of_a_material(folder):
    tree = gltf({"pbrMetallicRoughness": {"baseColorFactor": [0.214, 0.214, 0.214, 1]}})
    primitive(tree)["attributes"]["COLOR_0"] = add_accessor(tree, [[0.214] * 3] * 3)
    [part] = folder.read("a.gltf", tree)
    assert part.mesh.colours[0].tolist() == list(part.colour.to_bytes(4)) == [127, 127, 127, 255]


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
    shown = part.image[0, :, 3] / 255 * (part.colour & 255) / 255 >= part.alpha_cutoff
    assert (part.alpha_mode, (255 * shown).tolist()) == (AlphaMode.MASK, alphas)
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


def test_normals_turn_with_their_nodes_and_stay_square_to_a_stretched_surface(folder):
    tree = gltf(nodes=[{"mesh": 0, "scale": [-1, 1, 2]}])
    normals = add_accessor(tree, [[90, 0, 90]] * 3, "i1", normalized=True)
    primitive(tree)["attributes"]["NORMAL"] = normals
    [part] = folder.read("a.gltf", tree)
    assert np.allclose(part.mesh.normals, np.array([-2, 0, 1]) / 5**0.5)


SAMPLER = {"wrapS": 33648, "wrapT": 33071, "magFilter": 9728, "minFilter": 9984}


@pytest.mark.parametrize(
    "material",
    [
        {"alphaMode": "BLEND"},
        {"alphaMode": "MASK", "alphaCutoff": 0.75},
        {"emissiveFactor": [1, 0, 0], "emissiveTexture": {"index": 0}},
        {"extensions": {"KHR_materials_transmission": {"transmissionFactor": 0.75}}},
        {
            "emissiveFactor": [0, 1, 0],
            "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 4}},
        },
    ],
)
def test_a_material_and_its_sampler_are_unpacked_as_they_were(folder, material):
    folder.write("my paint.png", png())
    pbr = textured()["pbrMetallicRoughness"] | {"metallicFactor": 0.25, "roughnessFactor": 0.5}
    material = material | {"pbrMetallicRoughness": pbr | {"baseColorFactor": [1, 1, 1, 1]}}
    tree = gltf(material, textures=[{"source": 0, "sampler": 0}], samplers=[SAMPLER])
    pack = pack_source(folder.write("a.gltf", tree), pytest.fail)
    unpack(pack, folder.path / "back.glb", 1, pytest.fail)
    back = glb_json(folder.path / "back.glb")
    [found] = back["materials"]
    assert found | {"emissiveTexture": 0} == material | {"doubleSided": False, "emissiveTexture": 0}
    assert ("emissiveTexture" in found) == ("emissiveTexture" in material)
    assert back["samplers"] == [SAMPLER] * len(back["textures"])


def test_glass_is_blended_and_still_visible(folder):
    glass = {"extensions": {"KHR_materials_transmission": {"transmissionFactor": 1}}}
    pack = pack_source(folder.write("a.gltf", gltf(glass)), pytest.fail)
    [part] = pack.model(pack.scene.names["a.gltf"]).parts
    assert (part.blended, part.opacity, part.cutoff) == (True, 0.25, 0)


def test_a_metallic_roughness_map_leaves_its_mean(folder):
    folder.write("my paint.png", png([[(0, 102, 51, 255)]]))
    pbr = {"metallicRoughnessTexture": {"index": 0}, "roughnessFactor": 0.5}
    [part] = folder.read("a.gltf", gltf({"pbrMetallicRoughness": pbr}))
    assert (part.roughness, part.metallic) == (0.2, 0.2)


TILED = {"index": 0, "extensions": {"KHR_texture_transform": {"scale": [2, 2]}}}


@pytest.mark.parametrize(
    ("tree", "named"),
    [
        (gltf(animations=[{"name": "Walk"}, {"name": "Run"}]), "move no mesh (Walk, Run)"),
        (gltf(extensionsRequired=["KHR_materials_sheen"]), "KHR_materials_sheen"),
        (gltf(extensionsUsed=["EXT_unknown"]), "EXT_unknown"),
        (gltf(cameras=[{}]), "cameras"),
        (gltf(scenes=[{"nodes": [0]}, {}]), "scenes"),
        (gltf({"normalTexture": {"index": 0}}), "normal maps"),
        (gltf(textured() | {"emissiveTexture": TILED, "emissiveFactor": [1] * 3}), "emissive maps"),
        (gltf(primitive={"attributes": {"POSITION": 0, "_HEAT": 0}}), "_HEAT"),
        (gltf(primitive={"targets": [{"TEXCOORD_0": 1}]}), "morphing of UVs"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_kept_is_named(folder, tree, named):
    folder.write("my paint.png", png())
    folder.read("a.gltf", tree)
    [warning] = folder.warnings
    assert named in warning.partition("a.gltf: not kept: ")[2]
