"""OBJ and PLY files come out as their viewers show them, and what is not kept is named."""

import numpy as np
import pytest

from gameod.content.pack.scene import AlphaMode, Wrap
from tests.content.importers.files import POINTS, SQUARE, png
from tests.content.importers.test_images import chunks


def painted(folder, statements):
    folder.write("red.png", png([[(255, 0, 0)]]))
    folder.write("grey.png", png([[0, 255]]))
    folder.write("holes.png", png([[(0, 0, 9, 255), (0, 0, 9, 0)]]))
    folder.write("a b.mtl", f"newmtl paint\n{statements}\n")
    [part] = folder.read("a.obj", SQUARE)
    return part


@pytest.mark.parametrize(
    ("options", "uv"),
    [
        ("-s 10 10 1", [[0, 0], [20, 0], [20, 10]]),
        ("-s 3", [[0, 0], [6, 0], [6, 1]]),
        ("-bm 1 -o -0.5 0.25 0 -S 2 4 1", [[-0.5, 0.25], [3.5, 0.25], [3.5, 4.25]]),
    ],
)
def test_a_maps_scale_and_offset_are_applied(folder, options, uv):
    mesh = painted(folder, f"map_Kd {options} red.png").mesh
    from_the_bottom = mesh.uv[mesh.faces[0]] * (1, -1) + (0, 1)
    assert from_the_bottom.tolist() == uv


@pytest.mark.parametrize(
    ("statements", "pixels", "colour"),
    [
        ("map_Kd red.png\nmap_d grey.png", [(255, 0, 0, 0), (255, 0, 0, 255)], 0xFFFFFFFF),
        ("map_Kd red.png\nmap_d holes.png", [(255, 0, 0, 255), (255, 0, 0, 0)], 0xFFFFFFFF),
        ("map_Kd holes.png\nmap_d holes.png", [(0, 0, 9, 255), (0, 0, 9, 0)], 0xFFFFFFFF),
        ("map_Kd red.png\nmap_d red.png", [(255, 0, 0, 255)], 0xFFFFFFFF),
        ("map_Kd red.png\nmap_d -imfchan g red.png", [(255, 0, 0, 0)], 0xFFFFFFFF),
        ("Kd 0 1 0\nmap_d grey.png", [(255, 255, 255, 0), (255, 255, 255, 255)], 0x00FF00FF),
    ],
)
def test_an_opacity_map_becomes_the_textures_alpha(folder, statements, pixels, colour):
    part = painted(folder, statements)
    assert np.array_equal(part.image, [pixels])
    assert (part.colour, folder.warnings) == (colour, [])


def test_a_material_that_an_empty_mtl_lacks_is_named(folder):
    folder.write("a b.mtl", "")
    folder.read("a.obj", SQUARE)
    assert "'paint' is in none of its MTL files" in folder.warnings[0]


def test_a_textures_gamma_counts(folder):
    folder.write("linear.png", png([[55]], **chunks(gAMA=[1])))
    assert painted(folder, "map_Kd linear.png").image.tolist() == [[[128, 128, 128, 255]]]


@pytest.mark.parametrize(
    ("statements", "named"),
    [
        ("map_Bump -bm 2 grey.png", "bump maps"),
        ("map_Kd red.png\nmap_Ke -s 2 2 grey.png", "scale and offset of map_Ke"),
        ("map_Kd red.png\nmap_d -s 2 2 grey.png", "scale and offset of map_d"),
        ("mapKd red.png", "'mapkd'"),
    ],
)
def test_what_is_not_kept_of_a_material_is_named(folder, statements, named):
    painted(folder, statements)
    [warning] = folder.warnings
    assert named in warning.partition("not kept: ")[2]


@pytest.mark.parametrize(
    ("statements", "named"),
    [
        ("vn 0 0 1\nvn -1.#IND 0 0\no a\ng b\ns off\nf 1//1 2//1 3//2", None),
        ("f 1 2 3\nl 1 2", "not kept: points and lines"),
        ("f 1 2 3\nf1 3 4", "line 6: 'f1'"),
    ],
)
def test_what_is_not_kept_of_an_obj_is_named(folder, statements, named):
    folder.read("a.obj", POINTS + statements)
    assert [named in warning for warning in folder.warnings] == [True] * bool(named)


def test_an_objs_corners_keep_their_own_normals(folder):
    [part] = folder.read("a.obj", POINTS + "vn 0 0 2\nvn 0 1 0\nf 1//1 2//1 3//-1\nf 1//2 3//9 4")
    up, side, flat = [0, 0, 1], [0, 1, 0], [0, 0, 0]
    assert part.mesh.normals[part.mesh.faces].tolist() == [[up, up, side], [side, flat, flat]]


def test_an_emissive_map_and_clamping_are_kept(folder):
    part = painted(folder, "map_Kd -clamp on red.png\nmap_Ke grey.png")
    assert (part.sampler.wrap_u, part.emissive_sampler.wrap_u) == (Wrap.CLAMP, Wrap.REPEAT)
    assert (part.emissive, part.emissive_image is None, folder.warnings) == (0xFFFFFF, False, [])


def ply(names, values, kind="uchar"):
    properties = "".join(f"property {kind} {name}\n" for name in names.split())
    rows = "".join(f"{corner} {values}\n" for corner in ("0 0 0", "1 0 0", "0 1 0"))
    return (
        "ply\nformat ascii 1.0\nelement vertex 3\n"
        f"property float x\nproperty float y\nproperty float z\n{properties}"
        f"element face 1\nproperty list uchar int vertex_index\nend_header\n{rows}3 0 1 2\n"
    )


@pytest.mark.parametrize(
    "text",
    [
        ply("diffuse_red diffuse_green diffuse_blue", "255 51 0"),
        ply("r g b", "1 0.2 0", "float"),
        ply("Blue Green Red", "0 51 255"),
    ],
)
def test_ply_colours_under_their_other_names(folder, text):
    [part] = folder.read("a.ply", text)
    assert part.mesh.colours.tolist() == [[255, 51, 0, 255]] * 3
    assert folder.warnings == []


def test_a_plys_alpha_is_kept_and_makes_no_holes(folder):
    [part] = folder.read("a.ply", ply("red green blue alpha", "255 0 0 0"))
    assert (part.mesh.colours[0, 3], part.alpha_mode) == (0, AlphaMode.OPAQUE)


def test_a_ply_keeps_its_normals_and_names_its_other_properties(folder):
    [part] = folder.read("a.ply", ply("nx ny nz quality", "0 3 4 7"))
    assert np.allclose(part.mesh.normals, [0, 0.6, 0.8])
    assert folder.warnings[0].endswith("not kept: other data (quality)")
