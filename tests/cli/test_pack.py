"""`gameod pack`, `unpack` and `inspect`."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

from gameod.cli.main import main
from gameod.content.codecs.unit import Kind, seal
from gameod.content.importers.images import read_image
from gameod.content.pack import builder
from gameod.content.pack.file import Pack, read_pack, write_pack
from gameod.content.pack.scene import PackScene
from tests.content.importers.studio import TOWER, furnish
from tests.content.samples import ASSETS, animated_pack, decibels, needs_assets, photo


@pytest.fixture
def gameod(tmp_path, monkeypatch, capsys):
    """Runs a command beside an artist's folder `art`; gives its output, or its one-line failure."""
    furnish(tmp_path / "art")
    monkeypatch.chdir(tmp_path)

    def run(words, *more, fails=False):
        before = listing(tmp_path)
        code = main([*words.split(), *map(str, more)])
        out, run.err = capsys.readouterr()
        assert code == fails, run.err
        if fails:
            assert (out, run.err.count("\n"), listing(tmp_path)) == ("", 1, before)
        return run.err if fails else out

    return run


def listing(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def surface(path):
    return trimesh.load_scene(path, process=False).to_mesh()


def test_a_model_comes_back_in_its_own_axes_and_is_shown_beyond_the_rim(gameod):
    gameod("pack art/models/tower.obj -o a.pack")
    gameod("unpack a.pack -o a.glb")
    assert surface("a.glb").bounds == pytest.approx(np.array([[4, 1, -1], [6, 5, 1]]), abs=1e-3)
    assert len(surface("a.glb").faces) == 4
    scene = read_pack("a.pack").scene
    thing, *others = scene.things
    assert len({each.at for each in others}) == 3
    assert scene.setting.arena < thing.at[0] < scene.setting.arena + 2000
    assert 10 <= 4 * thing.scale <= 20


def test_an_image_comes_back_at_its_size_and_better_with_each_fraction(gameod):
    gameod("pack art/sky.png -o a.pack")
    quality = []
    for fraction in (0, 0.1, 0.5, 1):
        gameod("unpack a.pack -o a.png --fraction", fraction)
        quality.append(decibels(read_image(Path("a.png")), read_image(Path("art/sky.png"))))
    assert quality == sorted(set(quality))
    assert 35 <= quality[-1] < 100
    gameod("pack art/sky.png -o a.pack --exact")
    gameod("unpack a.pack -o a.png")
    assert np.array_equal(read_image(Path("a.png")), read_image(Path("art/sky.png")))


def test_dithered_pixel_art_comes_back_exactly_with_no_option(gameod):
    picture = Image.fromarray(photo(150, 200)).convert("RGB")
    picture.quantize(palette=picture.quantize(200)).save("dithered.png")
    gameod("pack dithered.png -o a.pack")
    gameod("unpack a.pack -o a.png")
    assert np.array_equal(read_image(Path("a.png")), read_image(Path("dithered.png")))


def test_a_folder_comes_back_as_a_folder_and_packs_the_same_twice(gameod):
    Path("art/cafe\u0301 [b].txt").write_bytes(b"")
    Path("art/.DS_Store").write_bytes(b"litter")
    Path("art/tiles.JPG").write_bytes(Path("art/tiles.png").read_bytes())
    gameod("pack art -o art/a.pack")
    first = Path("art/a.pack").read_bytes()
    gameod("pack art -o art/a.pack")
    assert Path("art/a.pack").read_bytes() == first
    assert "caf\xe9 [b].txt" in gameod("inspect art/a.pack")
    assert "models/tower.obj" in read_pack("art/a.pack").scene.names
    gameod("unpack art/a.pack -o out")
    files = listing("out")
    images = {"sky.png", "tiles.png", "tiles.JPG.png"}
    assert set(files) == {"caf\xe9 [b].txt", "horn.wav", "models/tower.glb", *images}
    assert files["horn.wav"] == bytes(range(256))
    assert "in use" in gameod("unpack art/a.pack -o out", fails=True)


def test_a_scene_unpacks_its_placed_models_and_surfaces(gameod):
    Path("art/a.toml").write_text(
        '[[flag]]\nat = [0, 0]\nsize = [6, 2]\n[files]\nhorn = "horn.wav"'
    )
    gameod("pack art/a.toml -o a.pack")
    gameod("unpack a.pack -o out --fraction 0")
    assert "horn: left out" in gameod.err
    assert list(listing("out")) == ["object1.glb"]
    assert surface("out/object1.glb").extents[1] == pytest.approx(6)


def test_inspect_counts_the_records_of_the_pack(gameod):
    gameod("pack art -o a.pack")
    report, units = json.loads(gameod("inspect a.pack --json")), read_pack("a.pack").units.values()
    for field, kind in (("geometry_bytes", Kind.MESH), ("texture_bytes", Kind.TEXTURE)):
        assert report[field] == sum(len(r) for u in units if u.kind is kind for r in u.records) > 0
    assert report["format_version"] == 2
    assert report["records"] == sum(len(unit.records) for unit in units)
    assert report["base_bytes"] == sum(len(unit.records[0]) for unit in units)
    assert f"{report['texture_bytes']:,}" in gameod("inspect a.pack")


def test_inspect_lists_what_a_view_can_name_in_an_animated_model(gameod):
    write_pack(animated_pack(rings=3, sides=3), "a.pack")
    arm = json.loads(gameod("inspect a.pack --json"))["names"]["arm"]
    assert (arm["nodes"], arm["morphs"]) == (["upper", "lower"], ["flex"])
    assert "clips of arm: idle, bend, swing, wave" in gameod("inspect a.pack")


def test_a_missing_texture_is_only_a_warning(gameod):
    Path("a.mtl").write_text("newmtl a\nmap_Kd gone.png\n")
    Path("a.obj").write_text("mtllib a.mtl\nusemtl a\n" + TOWER)
    gameod("pack a.obj -o a.pack")
    assert gameod.err.startswith("gameod: warning: a.obj") and "gone.png" in gameod.err
    assert read_pack("a.pack").scene.things


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("pack gone.glb -o a.pack", "gone.glb: No such file"),
        ("pack art/horn.wav -o a.pack", "horn.wav: not a model"),
        ("pack bad -o a.pack", "broken.glb: "),
        ("pack empty -o a.pack", "no files to pack"),
        ("pack art -o gone/a.pack", "there is no folder gone"),
        ("pack art/tiles.png -o art/tiles.png", "exists and is not a pack"),
        (f"pack art/tiles.png -o {os.devnull}", "device"),
        ("inspect art/tiles.png --json", "not a gameod pack"),
        ("unpack art -o a.glb", "art: "),
        ("unpack a.pack -o a.glb", "write to a.png"),
        ("unpack a.pack -o gone/a.png", "cannot write gone"),
    ],
)
def test_a_failure_is_one_line_and_changes_nothing(gameod, words, said):
    gameod("pack art/tiles.png -o a.pack")
    for folder in ("bad", "empty"):
        Path(folder).mkdir()
    Path("bad/broken.glb").write_bytes(b"glTF\2\0\0\0")
    assert said in gameod(words, fails=True)


def test_ctrl_c_leaves_nothing(gameod, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(builder, "encode_texture", interrupt)
    assert main(["pack", "art", "-o", "a.pack"]) == 130
    assert [path.name for path in Path().iterdir()] == ["art"]


@pytest.mark.parametrize(
    ("words", "where", "said"),
    [
        ("pack art -o a.pack", "gameod.content.pack.builder.encode_texture", "packing sky.png"),
        (
            "pack art -o a.pack",
            "gameod.content.importers.formats.obj.triangulate",
            "packing tower.obj",
        ),
        ("pack art -o a.pack", "os.fsync", "packing art"),
        ("unpack a.pack -o out", "gameod.content.importers.unpacker.write_glb", "memory"),
        ("inspect a.pack", "gameod.content.pack.file.digest", "memory"),
    ],
)
def test_running_out_of_memory_is_one_line_and_changes_nothing(
    gameod, monkeypatch, words, where, said
):
    def exhaust(*_):
        raise MemoryError

    gameod("pack art/models -o a.pack")
    monkeypatch.setattr(where, exhaust)
    line = gameod(words, fails=True)
    assert "memory" in line and said in line


def test_the_root_is_widened_by_an_option(gameod):
    Path("download").mkdir()
    Path("download/a.mtl").write_text("newmtl a\nmap_Kd ../art/tiles.png\n")
    Path("download/a.obj").write_text("mtllib a.mtl\nusemtl a\n" + TOWER)
    gameod("pack download/a.obj -o a.pack")
    assert "'../art/tiles.png' is left out" in gameod.err
    assert json.loads(gameod("inspect a.pack --json"))["texture_bytes"] == 0
    gameod("pack download/a.obj -o a.pack --root art")
    assert gameod.err == ""
    assert json.loads(gameod("inspect a.pack --json"))["texture_bytes"] > 0


@pytest.mark.parametrize("kind", [Kind.FILE, Kind.MESH, Kind.TEXTURE, Kind.NURBS])
def test_nonsense_with_true_hashes_is_refused(gameod, kind):
    unit = seal(kind, [b"\xff" * 40])
    write_pack(Pack(PackScene(names={"a": unit.name, "b": unit.name}), {unit.name: unit}), "a.pack")
    assert "a.pack: the pack is damaged" in gameod("unpack a.pack -o out", fails=True)


def test_names_that_clash_leave_no_folder(gameod):
    made = builder.PackBuilder()
    for name in ("a", "a/b"):
        made.name(name, made.file(b""))
    write_pack(made.build(), "a.pack")
    assert "clashes" in gameod("unpack a.pack -o out", fails=True)


def test_a_small_pack_cannot_fill_the_disk(gameod):
    unit = seal(Kind.FILE, [(2**28).to_bytes(4)])
    names = {str(n): unit.name for n in range(33)}
    write_pack(Pack(PackScene(names=names), {unit.name: unit}), "a.pack")
    assert "the limits are 8 GiB" in gameod("unpack a.pack -o out", fails=True)


@needs_assets
@pytest.mark.parametrize("name", ["kaykit/car_police.gltf", "trimesh/nested.glb"])
def test_real_models_come_back(gameod, name):
    expected = json.loads((ASSETS / "expected.json").read_text())["models"][f"models/{name}"]
    gameod("pack -o a.pack", ASSETS / "models" / name)
    gameod("unpack a.pack -o a.glb")
    assert len(surface("a.glb").faces) == expected["triangles"]
    assert surface("a.glb").bounds == pytest.approx(np.array(expected["bbox"]), abs=3e-4)


@needs_assets
def test_real_images_of_every_mode_come_back_exactly(gameod):
    expected = json.loads((ASSETS / "expected.json").read_text())["images"]
    small = {name: image for name, image in expected.items() if image["width"] <= 256}
    assert len(small) >= 7
    for name, image in small.items():
        gameod("pack -o a.pack", ASSETS / name)
        gameod("unpack a.pack -o a.png")
        assert read_image(Path("a.png")).shape == (image["height"], image["width"], 4)
        assert np.array_equal(read_image(Path("a.png")), read_image(ASSETS / name))
