import io
import struct

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.content.codecs.shapes import Mesh
from gameod.content.codecs.unit import MAX_BODY
from gameod.content.importers.models import SourceModel, SourcePart, write_glb
from gameod.content.pack.scene import AlphaMode, Model, Part, encode_model
from tests.content.importers.files import (
    CORNERS,
    PIXELS,
    POINTS,
    SQUARE,
    UV,
    Folder,
    corners,
    gltf,
    png,
    textured,
)

PLY = (
    "ply\nformat ascii 1.0\nelement vertex 5\n"
    "property float x\nproperty float y\nproperty float z\n"
    "element face 2\nproperty list uchar int vertex_indices\n"
    "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n"
    "0 0 0\n1 0 0\n1 1 0\n0 1 0\n2 0 0\n4 0 1 2 3 255 0 0\n3 1 4 2 0 0 255\n"
)
STL = (
    "solid vertex endsolid\nfacet normal 0 0 1\nouter loop\n"
    "vertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\nendsolid\n"
)


def placed(parts):
    scene = trimesh.load_scene(io.BytesIO(write_glb(SourceModel(parts))), "glb", process=False)
    return scene.to_mesh()


def test_gltf_colours_go_from_linear_light_to_srgb(folder):
    pbr = {"pbrMetallicRoughness": {"baseColorFactor": [0.2158605, 0.001, 1, 0.5]}}
    [solid] = folder.read("a.gltf", gltf(pbr))
    [glass] = folder.read("a.gltf", gltf(pbr | {"alphaMode": "BLEND", "doubleSided": True}))
    assert (solid.colour, solid.two_sided) == (0x8003FFFF, False)
    assert (glass.colour, glass.two_sided) == (0x8003FF80, True)


def test_an_emissive_material_is_lit_and_adds_its_own_light(folder):
    [part] = folder.read("a.gltf", gltf({"emissiveFactor": [0, 1, 0]}))
    assert (part.glows, part.colour, part.emissive) == (False, 0xFFFFFFFF, 0x00FF00)


def test_gltf_textures_are_found_and_their_transform_is_applied(folder):
    folder.write("my paint.png", png())
    transform = {"offset": [0.25, 0], "scale": [2, 4], "rotation": np.pi / 2}
    material = textured(extensions={"KHR_texture_transform": transform}) | {"alphaMode": "BLEND"}
    [part] = folder.read("a.gltf", gltf(material))
    assert (part.image == PIXELS).all()
    assert np.allclose(part.mesh.uv, [[0.25, 0], [0.25, -2], [2.25, 0]])
    assert folder.warnings == []


def test_an_opaque_material_ignores_its_textures_alpha(folder):
    folder.write("my paint.png", png())
    [part] = folder.read("a.gltf", gltf(textured()))
    assert part.image.tolist() == [[[255, 0, 0, 255], [0, 255, 0, 255]]]


def test_vertex_colours_beside_a_material_are_kept(folder):
    [part] = folder.read("a.gltf", gltf(primitive={"attributes": {"POSITION": 0, "COLOR_0": 2}}))
    assert part.mesh.colours.tolist() == [[255, 0, 46, 255]] * 3


@pytest.mark.parametrize("mode", [4, 5, 6])
def test_nested_and_mirroring_nodes_keep_faces_outwards(folder, mode):
    nodes = [{"children": [1], "translation": [0, 0, 5]}, {"mesh": 0, "scale": [-2, 1, 1]}]
    shape = placed(folder.read("a.gltf", gltf(primitive={"mode": mode}, nodes=nodes)))
    assert shape.bounds.tolist() == [[-2, 0, 5], [0, 1, 5]]
    assert shape.face_normals.tolist() == [[0, 0, 1]]


@pytest.mark.parametrize("uri", ["gone.png", "http://127.0.0.1:9/gone.png", "a.gltf"])
def test_a_texture_that_cannot_be_had_is_a_warning(folder, uri):
    [part] = folder.read("a.gltf", gltf(textured(), images=[{"uri": uri}]))
    [warning] = folder.warnings
    assert part.image is None and warning.startswith(str(folder.path)) and repr(uri) in warning


def test_lines_are_left_out_but_not_what_hangs_from_them(folder):
    tree = gltf(nodes=[{"mesh": 1, "children": [1], "translation": [0, 0, 1]}, {"mesh": 0}])
    tree["meshes"].append({"primitives": [{"mode": 3, "attributes": {"POSITION": 0}}]})
    [part] = folder.read("a.gltf", tree)
    assert corners(part) == [[[0, 0, 1], [1, 0, 1], [0, 1, 1]]] and "lines" in folder.warnings[0]


def instances(shape, matrices):
    scene = trimesh.Scene()
    scene.geometry["shape"] = shape
    for index, matrix in enumerate(matrices):
        scene.graph.update(f"n{index}", matrix=matrix, geometry="shape")
    return scene.export(file_type="glb")


def along(count):
    return [trimesh.transformations.translation_matrix((3 * n, 0, 0)) for n in range(count)]


def fits_a_record(parts):
    moved = ((0.1,) * 12,)
    sent = [Part(bytes(16), bytes(16), p.colour, True, True, p.copies or moved) for p in parts]
    return len(encode_model(Model(tuple(sent)))) <= MAX_BODY


def test_large_instances_are_copies_and_small_ones_are_merged(folder):
    [balls] = folder.read("a.glb", instances(trimesh.creation.icosphere(2), along(4)))
    [boxes] = folder.read("a.glb", instances(trimesh.creation.box(), along(4)))
    assert (len(balls.mesh.faces), len(balls.copies)) == (320, 4)
    assert (len(boxes.mesh.faces), len(boxes.copies)) == (48, 0)


def test_very_many_instances_some_mirrored_all_stand_the_right_way_out(folder):
    ball = trimesh.creation.icosphere(2)
    matrices = [m @ np.diag([1, 1, -1 if n % 3 else 1, 1]) for n, m in enumerate(along(120))]
    parts = folder.read("a.glb", instances(ball, matrices))
    assert fits_a_record(parts)
    assert all(np.linalg.det(np.reshape(c, (3, 4))[:, :3]) > 0 for p in parts for c in p.copies)
    assert placed(parts).volume == pytest.approx(120 * ball.volume, rel=1e-4)


def test_hundreds_of_materials_become_vertex_colours(folder):
    names = range(300)
    folder.write(
        "a.mtl", "".join(f"newmtl m{n}\nKd {n % 20 / 19} {n // 20 / 14} 0\n" for n in names)
    )
    faces = "".join(f"usemtl m{n}\nf 1 2 3\n" for n in names)
    [part] = folder.read("a.obj", f"mtllib a.mtl\n{POINTS}{faces}")
    assert len(np.unique(part.mesh.colours, axis=0)) == 300


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", " # note\n\n  ").replace("v ", "v\t"),
        lambda text: text.replace("3/3 ", "3/3 \\\n").rstrip(),
        lambda text: b"# caf\xe9\n" + text.encode(),
    ],
)
@pytest.mark.parametrize(
    "name",
    ["Textures\\my paint.png", "-s 1 1 -clamp off textures/MY PAINT.png", "C:\\x\\my paint.png"],
)
def test_an_obj_reads_the_same_however_it_was_saved(folder, save, name):
    folder.write("Textures/my paint.png", png())
    folder.write("a b.mtl", save(f"newmtl paint\nKd 0.8 0.8 0.8\nd 0.5\nmap_Kd {name}\n"))
    [part] = folder.read("a.OBJ", save(SQUARE))
    assert corners(part) == [[[0, 0, 0], [1, 0, 0], [1, 1, 0]], [[0, 0, 0], [1, 1, 0], [0, 1, 0]]]
    assert part.mesh.uv[part.mesh.faces[0]].tolist() == [[0, 1], [2, 1], [2, 0]]
    assert (part.image == PIXELS).all() and part.colour == 0xFFFFFF80
    assert (part.alpha_mode, folder.warnings) == (AlphaMode.BLEND, [])


def test_negative_indices_count_back_from_where_they_stand(folder):
    text = "".join(f"v 0 0 {z}\nv 1 0 {z}\nv 0 1 {z}\nf -3 -2 -1\n" for z in (0, 7))
    [part] = folder.read("a.obj", text)
    assert [face[0][2] for face in corners(part)] == [0, 7]


def test_materials_that_look_alike_share_a_part(folder):
    folder.write("a.mtl", "newmtl a\nKd 1 0 0\nnewmtl b\nKd 0 0 1\n")
    folder.write("b.mtl", "newmtl c\nKd 1 0 0\n")
    faces = "".join(f"usemtl {name}\nf 1 2 3\n" for name in "abc")
    parts = folder.read("a.obj", f"mtllib a.mtl b.mtl\n{POINTS}{faces}")
    assert {p.colour: len(p.mesh.faces) for p in parts} == {0xFF0000FF: 2, 0x0000FFFF: 1}


def test_a_missing_mtl_is_a_warning_and_the_uvs_stay(folder):
    [part] = folder.read("a.obj", SQUARE)
    assert part.mesh.uv is not None
    assert folder.warnings == [f"{folder.path / 'a.obj'}: the material file 'a b.mtl' is missing"]


def test_a_concave_polygon_is_not_covered_over(folder):
    outline = (2, 1), (1, 1), (1, 2), (0, 2), (0, 0), (2, 0)
    text = "".join(f"v {x} 0 {y}\n" for x, y in outline) + "f 1 2 3 4 5 6\n"
    shape = placed(folder.read("a.obj", text))
    assert (len(shape.faces), shape.area) == (4, pytest.approx(3))


def test_triangles_that_are_not_numbers_are_left_out_and_degenerate_ones_stay(folder):
    [part] = folder.read("a.obj", f"{POINTS}v nan 0 0\nf 1 2 3\nf 1 2 3\nf 1 1 2\nf 1 2 5\n")
    assert len(part.mesh.faces) == 3 and "not numbers" in folder.warnings[0]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\n\n"])
def test_ply_face_colours_and_polygons(folder, ending):
    [part] = folder.read("a.ply", PLY.replace("\n", ending))
    red, blue = [[255, 0, 0, 255]] * 3, [[0, 0, 255, 255]] * 3
    assert part.mesh.colours[part.mesh.faces].tolist() == [red, red, blue]


@pytest.mark.parametrize("encoding", ["ascii", "binary"])
def test_ply_vertex_colours(folder, encoding):
    colours = np.arange(12, dtype=np.uint8).reshape(3, 4)
    shape = trimesh.Trimesh(CORNERS, [[0, 1, 2]], vertex_colors=colours)
    [part] = folder.read("a.ply", shape.export(file_type="ply", encoding=encoding))
    assert corners(part) == [CORNERS] and (part.mesh.colours == colours).all()


def test_binary_ply_with_faces_of_several_sizes(folder):
    head = PLY[: PLY.index("end_header")].replace("ascii", "binary_big_endian") + "end_header\n"
    body = struct.pack(">15f", 0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0, 2, 0, 0)
    body += struct.pack(">B4i3BB3i3B", 4, 0, 1, 2, 3, 255, 0, 0, 3, 1, 4, 2, 0, 0, 255)
    [part], [expected] = folder.read("a.ply", head.encode() + body), folder.read("b.ply", PLY)
    assert corners(part) == corners(expected)
    assert (part.mesh.colours == expected.mesh.colours).all()


BINARY_STL = b"solid".ljust(80) + struct.pack("<I12fH", 1, 0, 0, 1, *np.ravel(CORNERS), 0)


@pytest.mark.parametrize("data", [STL, "\ufeff" + STL.upper(), BINARY_STL, BINARY_STL + b"\n"])
def test_stl(folder, data):
    [part] = folder.read("a.stl", data)
    assert corners(part) == [CORNERS]


GLB = write_glb(
    SourceModel([SourcePart(Mesh(np.eye(3), np.array([[0, 1, 2]]), np.array(UV)), PIXELS)])
)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.obj", "", "empty"),
        ("a.fbx", "x", "not a model"),
        ("a.obj", POINTS, "no triangles"),
        ("a.obj", POINTS + "f 1 2 9", "line 5 names vertex 9"),
        ("a.obj", POINTS + "f 1 2", "line 5"),
        ("a.obj", "v 0,5 0 0", "line 1"),
        ("a.obj", SQUARE.encode("utf-16"), "UTF-8"),
        ("a.obj", "v 1e99 0 0\n" + POINTS + "f 1 2 3", "farther"),
        ("a.ply", PLY.replace("face 2", "face 0"), "no triangles"),
        ("a.ply", PLY[:-16], "cut short"),
        ("a.ply", PLY[:-10], "cut short"),
        ("a.ply", PLY.replace("1 4 2", "1 5 2"), "damaged"),
        ("a.stl", STL[:-20], "cut short"),
        ("a.stl", BINARY_STL[:-9], "cut short"),
        ("a.glb", GLB[:-9], "cut short"),
        ("a.gltf", "[]", "not glTF"),
        ("a.gltf", gltf(asset={"version": "1.0"}), "glTF 1.0"),
        ("a.gltf", gltf(nodes=[{"mesh": 0, "children": [0]}]), "its own ancestor"),
        ("a.gltf", gltf(bufferViews=[{"buffer": 0, "byteLength": 30}]), "cut short"),
        ("a.gltf", gltf(primitive={"mode": 0}), "no triangles"),
        ("a.gltf", gltf(buffers=[{"uri": "a.bin"}]), "'a.bin' is missing"),
        ("a.gltf", gltf(extensionsRequired=["EXT_unknown"]), "needs the extension EXT_unknown"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 22 else "",
)
def test_a_bad_file_gets_one_line_with_its_name_and_the_cause(folder, name, data, cause):
    with pytest.raises(ValueError) as caught:
        folder.read(name, data)
    where, _, message = str(caught.value).partition(": ")
    assert where == str(folder.path / name) and cause in message and "\n" not in message


@settings(max_examples=60)
@given(
    st.sampled_from(
        [
            ("a.glb", GLB),
            ("a.obj", SQUARE.encode()),
            ("a.ply", PLY.encode()),
            ("a.ply", trimesh.creation.box().export(file_type="ply")),
            ("a.stl", STL.encode()),
            ("a.stl", BINARY_STL),
        ]
    ),
    st.data(),
)
def test_a_damaged_file_gives_sound_parts_or_an_error(tmp_path, file, data):
    name, content = file
    at = data.draw(st.integers(0, len(content)))
    patch = data.draw(st.binary(max_size=2) | st.sampled_from([b"-", b"9", b"0", b" ", b"\n"]))
    content = content[:at] + patch + content[at + data.draw(st.sampled_from([0, 1, 10_000])) :]
    try:
        parts = Folder(tmp_path).read(name, content)
    except ValueError as error:
        assert str(error).startswith(str(tmp_path / name)) and "\n" not in str(error)
    else:
        assert all(np.isfinite(corners(part)).all() for part in parts)


@settings(max_examples=12)
@given(st.integers(0, 2**32 - 1), st.booleans(), st.booleans(), st.sampled_from([0, 6.4e9]))
def test_a_written_glb_reads_back_the_same(tmp_path, colour, two_sided, glows, origin):
    colours = np.arange(12, dtype=np.uint8).reshape(3, 4)
    mesh = Mesh(np.eye(3) + origin, np.array([[0, 1, 2]]), np.array(UV), colours)
    part = SourcePart(mesh, PIXELS, colour, two_sided, glows)
    [found] = Folder(tmp_path).read("a.glb", write_glb(SourceModel([part])))
    assert (found.colour, found.two_sided, found.glows) == (colour, two_sided, glows)
    assert corners(found) == corners(part) and found.mesh.uv.tolist() == UV
    assert (found.image == PIXELS).all() and (found.mesh.colours == colours).all()
