"""A downloaded model or scene must not get the user's other files sent to every player."""

import json

import pytest

from gameod.content.codecs.unit import Kind
from gameod.content.importers.packer import pack_source
from tests.content.importers.files import POINTS, SQUARE, gltf, png, textured

PLY = (
    "ply\nformat ascii 1.0\ncomment TextureFile {}\nelement vertex 3\n"
    + "".join(f"property float {name}\n" for name in "xyzst")
    + "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
    "0 0 0 0 0\n1 0 0 1 0\n0 1 0 0 1\n3 0 1 2\n"
)
OBJECT = '[[object]]\nmodel = "a.obj"\nat = [0, 0]\n'
NAMING_AN_IMAGE = {
    "map_Kd": lambda name: {"a b.mtl": f"newmtl paint\nmap_Kd {name}", "a.obj": SQUARE},
    "map_d": lambda name: {"a b.mtl": f"newmtl paint\nmap_d -s 2 2 {name}", "a.obj": SQUARE},
    "gltf": lambda name: {"a.gltf": gltf(textured(), images=[{"uri": name}])},
    "ply": lambda name: {"a.ply": PLY.format(name)},
    "floor": lambda name: {"a.obj": POINTS + "f 1 2 3", "a.toml": f"floor = '{name}'\n{OBJECT}"},
    "flag": lambda name: {"a.toml": f"[[flag]]\nat = [0, 0]\ntexture = '{name}'"},
}


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        path.symlink_to(target)
    except OSError:
        pytest.skip("this user may not make links")


def kinds(folder, source, *roots):
    pack = pack_source(source, folder.warnings.append, roots=roots)
    return {unit.kind for unit in pack.units.values()}


def downloaded(folder, files):
    return [folder.write(f"download/{name}", data) for name, data in files.items()][-1]


@pytest.mark.parametrize("kind", NAMING_AN_IMAGE)
@pytest.mark.parametrize(
    "route", ["relative", "backslashes", "absolute", "link", "linked folder", "through textures"]
)
def test_a_private_image_is_left_out_until_the_root_is_widened(folder, kind, route):
    private = folder.write("Pictures/private.png", png())
    if route == "link":
        link(folder.path / "download/paint.png", private)
    elif route == "linked folder":
        link(folder.path / "textures", private.parent)
    else:
        (folder.path / "textures").mkdir()
    name = {
        "relative": "../Pictures/private.png",
        "backslashes": "..\\Pictures\\private.png",
        "absolute": str(private),
        "link": "paint.png",
        "linked folder": "../textures/private.png",
        "through textures": "../textures/../Pictures/private.png",
    }[route]
    source = downloaded(folder, NAMING_AN_IMAGE[kind](name))

    assert Kind.TEXTURE not in kinds(folder, source)
    [warning] = folder.warnings
    assert f'--root "{private.parent}"' in warning
    assert Kind.TEXTURE in kinds(folder, source, private.parent)
    assert folder.warnings == [warning]


@pytest.mark.parametrize("kind", NAMING_AN_IMAGE)
@pytest.mark.parametrize("name", ["../textures/a.png", "../Textures/wood/a.png", "images/a.png"])
def test_the_usual_places_for_textures_need_no_option(folder, kind, name):
    source = downloaded(folder, {name: png(), **NAMING_AN_IMAGE[kind](name)})
    assert Kind.TEXTURE in kinds(folder, source)
    assert folder.warnings == []


def test_a_material_file_outside_the_root_is_left_out(folder):
    folder.write("Work/a.mtl", "newmtl paint\nmap_Kd a.png")
    folder.write("Work/a.png", png())
    source = folder.write("download/a.obj", SQUARE.replace("a b.mtl", "../Work/a.mtl"))
    assert Kind.TEXTURE not in kinds(folder, source)
    assert "'../Work/a.mtl' is left out" in folder.warnings[0]
    assert Kind.TEXTURE in kinds(folder, source, folder.path)


def test_a_model_saved_in_the_home_folder_does_not_reach_its_other_folders(folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder.path))
    monkeypatch.setenv("USERPROFILE", str(folder.path))
    for name, packed in ("Pictures/a.png", False), ("textures/b.png", True), ("c.png", True):
        folder.write(name, png())
        source = folder.write("a.ply", PLY.format(name))
        assert (Kind.TEXTURE in kinds(folder, source)) == packed


@pytest.mark.parametrize("name", ["../Work/data.bin", "../textures/key", ".ssh/key", ".env"])
def test_a_private_file_is_no_buffer(folder, name):
    private = folder.write(f"download/{name}", bytes(100))
    for uri in name, str(private):
        source = folder.write("download/a.gltf", gltf(buffers=[{"uri": uri, "byteLength": 78}]))
        with pytest.raises(ValueError, match=r"its buffer .* is left out"):
            kinds(folder, source)


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("../Work/notes.txt", "files.a = {}"),
        (".git/config", "files.a = {}"),
        ("../Work/a.obj", "cars = [{}]"),
        ("../Work/a.obj", "object = [{{ model = {}, at = [0, 0] }}]"),
    ],
)
def test_a_scene_that_needs_a_file_outside_the_root_says_how_to_allow_it(folder, name, line):
    private = folder.write(f"download/{name}", POINTS + "f 1 2 3")
    source = folder.write("download/a.toml", line.format(json.dumps(name)))
    with pytest.raises(ValueError, match="--root"):
        kinds(folder, source)
    assert kinds(folder, source, private)


def test_a_servers_key_in_a_packed_folder_is_left_out(folder):
    folder.write("a.txt", "public")
    folder.write("identity/key.pem", "-----BEGIN EC PRIVATE KEY-----\n")
    assert set(pack_source(folder.path, folder.warnings.append).scene.names) == {"a.txt"}
    assert "a private key" in folder.warnings[0]


def test_a_link_in_a_packed_folder_counts_as_its_file(folder):
    link(folder.path / "art/inside.txt", folder.write("art/notes/a.txt", "public"))
    link(folder.path / "art/outside.txt", folder.write("Work/b.txt", "private"))
    link(folder.path / "art/token.txt", folder.write("art/.env", "private"))
    pack = pack_source(folder.path / "art", folder.warnings.append)
    assert set(pack.scene.names) == {"inside.txt", "notes/a.txt"}
    assert len(folder.warnings) == 2
