"""Scene files, as artists type them."""

import re
import textwrap
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gameod.content.codecs.nurbs import NurbsDecoder
from gameod.content.codecs.unit import Kind
from gameod.content.importers.packer import pack_source
from gameod.content.importers.root import Root
from gameod.content.importers.scenes import plan_scene
from tests.content.importers.studio import furnish

TOWER = '[[object]]\nmodel = "models/tower.obj"\n'
PLACED = TOWER + "at = [1, 2]\n"
SHEET = "[[surface]]\npoints = [[[0, 0, 1], [0, 1, 1]], [[0, 0, 0], [0, 1, 0]]]\n"
DOCS = (Path(__file__).parents[3] / "docs" / "content.rst").read_text("utf-8")
DOCUMENTED = [
    textwrap.dedent(block) for block in re.findall(r"code-block:: toml\n((?:\n|   .*\n)+)", DOCS)
]


@pytest.fixture(scope="module")
def art_folder(tmp_path_factory):
    return furnish(tmp_path_factory.mktemp("studio"))


@pytest.fixture
def pack(art_folder):
    def pack(text, warn=pytest.fail):
        (art_folder / "scene.toml").write_bytes(text.encode() if isinstance(text, str) else text)
        return pack_source(art_folder / "scene.toml", warn)

    return pack


def test_the_documented_examples_pack(pack, art_folder):
    assert len(DOCUMENTED) >= 3
    for text in DOCUMENTED:
        text = re.sub(r'"[^"]+\.(glb|obj)"', '"models/tower.obj"', text)
        assert pack(re.sub(r'"[^"]+\.(png|jpg)"', '"tiles.png"', text)).units


def test_lone_carriage_returns_end_lines(pack):
    assert pack(PLACED.replace("\n", "\r")).scene == pack(PLACED).scene


def test_the_setting_floor_cars_and_files(pack):
    packed = pack("""
        arena = 150.5
        scope = 80
        start = { at = [10, 20], turn = 90 }
        floor = "tiles.png"
        cars = ["models/tower.obj", { model = "models/tower.obj", colour = "red", up = "z" }]
        [files]
        horn = "horn.wav"
        "art/sky" = { file = "sky.png", exact = true, preload = true }
        rough = "sky.png"
    """)
    setting, names = packed.scene.setting, packed.scene.names
    assert (setting.arena, setting.scope, setting.start) == (15050, 8000, (1000, 2000, 90))
    assert set(setting.preload) == {"floor", "car1", "car2", "art/sky"}
    assert packed.units[names["horn"]].kind is Kind.FILE
    assert len(packed.units[names["art/sky"]].records) > len(packed.units[names["rough"]].records)
    first, second = packed.model(names["car1"]), packed.model(names["car2"])
    assert (first.y_up, second.y_up, second.parts[0].colour) == (True, False, 0xFF0000FF)
    assert first.parts[0].shape == second.parts[0].shape


def test_a_wanted_height_stands_the_model_on_its_spot(pack):
    packed = pack(PLACED + 'height = 10\nturn = 45\nscope = 70\ntexture = "tiles.png"\nglow = true')
    [thing] = packed.scene.things
    [part] = packed.model(thing.model).parts
    assert (thing.at, thing.turn, thing.scale, thing.scope) == ((100, 200, 0), 45, 2.5, 7000)
    assert part.copies[0][3::4] == (-5, -1, 0)
    assert part.glows and packed.units[part.texture].kind is Kind.TEXTURE


def test_rows_rings_and_paths(pack):
    row = pack(PLACED + "row = { count = 3, step = [10, 0, 1] }").scene.things
    assert [thing.at for thing in row] == [(100, 200, 0), (1100, 200, 100), (2100, 200, 200)]
    ring = pack(PLACED + "ring = { count = 4, radius = 10 }").scene.things
    assert [(t.at, t.turn) for t in ring[:2]] == [((1100, 200, 0), 180), ((100, 1200, 0), 270)]
    keys = "{ seconds = 0, at = [0, 0] }, { seconds = 2, at = [8, 0] }, { seconds = 4, turn = 90 }"
    [mover] = pack(f"{TOWER}path = [{keys}]").scene.things
    assert (mover.place(1), mover.place(3)) == ((4, 0, 0, 0), (8, 0, 0, 45))


def test_a_track_moves_its_corner(pack):
    track = "points = [[0, 1]]\nseconds = [0, 2]\noffsets = [[0, 0, 0], [4, 0, 0]]"
    packed = pack(f"{SHEET}[[surface.track]]\n{track}")
    [part] = packed.model(packed.scene.things[0].model).parts
    corners = NurbsDecoder(packed.units[part.shape].bodies()[0]).mesh(1, level=0).positions
    assert np.allclose(corners, [(0, 0, 1), (2, 1, 1), (0, 0, 0), (0, 1, 0)])


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + PLACED.replace("\n", "\r\n"),
        PLACED.replace('"models/tower.obj"', r"'.\models\tower.obj'"),
        PLACED.replace("[[object]]", "[object]"),
        PLACED + 'up = "Y"',
    ],
)
def test_another_way_of_typing_gives_the_same_scene(pack, typed):
    assert pack(typed).scene == pack(PLACED).scene


def test_a_missing_texture_is_a_warning(pack):
    warnings = []
    assert pack(PLACED + 'texture = "tile.png"', warnings.append).scene == pack(PLACED).scene
    [warning] = warnings
    assert re.search(r"scene\.toml: object 1: 'texture'.*did you mean tiles\.png", warning)


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("", "the scene is empty"),
        (PLACED.encode("utf-16"), "save it as UTF-8"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("[[objects]]", "unknown key 'objects'; did you mean 'object'?"),
        (PLACED + PLACED + "hieght = 3", "object 2: unknown key 'hieght'; did you mean 'height'?"),
        (PLACED + 'floor = "tiles.png"', "move 'floor' to the top"),
        (TOWER, "'at' is missing; it must be [x, y]"),
        (TOWER + "at = [1, 5, 2, 5]", "'at' must be [x, y] or [x, y, z]"),
        (PLACED + 'turn = "90"', "'turn' must be a number"),
        (PLACED + "scale = nan", "'scale' must be a number"),
        (PLACED + "scale = 1,5", "line 4"),
        (PLACED + "scale = 1e8", "scale it down"),
        (PLACED + "scale = 2\nheight = 3", "give 'scale' or 'height', not both"),
        (PLACED + 'colour = "blurple"', "'colour' must be a colour such as"),
        (PLACED + 'glow = "yes"', "'glow' must be true or false"),
        (PLACED + "row = { count = 1e9, step = [1, 0] }", "row: 'count' must be a whole number"),
        (PLACED.replace("/", "\\"), "forward slashes"),
        (PLACED.replace("/t", "\\T"), "forward slashes"),
        (PLACED.replace('"', "\u201d"), "straight quotes"),
        (PLACED.replace("tower", "towr"), "did you mean tower.obj?"),
        (PLACED.replace(".obj", ".fbx"), "'model' must be a model file (.glb"),
        (PLACED + 'texture = "horn.wav"', "horn.wav: not a PNG, JPEG or WebP"),
        (TOWER + "path = [{ seconds = 1, at = [0, 0] }]", "path 1: 'seconds' must be 0"),
        (SHEET + "degrees = [3, 3]", "surface 1: degrees must be from [1, 1] to [1, 1]"),
        ("[[flag]]\nat = [0, 0]\nsize = [3]", "flag 1: 'size' must be [width, height]"),
        ('[files]\nhorn.wav = "horn.wav"', 'needs quotes, as in "horn.wav"'),
        ('[files]\n"../horn" = "horn.wav"', "must be a relative path"),
        ('floor = "tiles.png"\n[files]\nfloor = "horn.wav"', "given to two things"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_a_mistake_names_the_file_the_key_and_the_fix(pack, typed, said):
    with pytest.raises(ValueError, match=rf"scene\.toml: .*{re.escape(said)}"):
        pack(typed)


VALUES = [
    "-1",
    "0.5",
    "inf",
    "9" * 400,
    "true",
    '""',
    '"x"',
    "[]",
    "[[]]",
    "[1]",
    "{}",
    "1979-05-27",
]


@given(st.data())
def test_any_value_under_any_key_is_planned_or_refused(art_folder, data):
    text = data.draw(st.sampled_from(DOCUMENTED))
    text = re.sub(r'"[^"]+\.(glb|obj)"', '"models/tower.obj"', text)
    value = data.draw(st.sampled_from(list(re.finditer(r"(?<== ).*|-?[\d.]+(?=[,\] ])", text))))
    typed = text[: value.start()] + data.draw(st.sampled_from(VALUES)) + text[value.end() :]
    (art_folder / "any.toml").write_text(typed)
    try:
        assert (
            plan_scene(art_folder / "any.toml", Root(art_folder), False, lambda _: None).arena >= 1
        )
    except ValueError as error:
        assert str(error).startswith(f"{art_folder / 'any.toml'}: ")
