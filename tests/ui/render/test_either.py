"""What a draw list gives on both back ends."""

import math
import sys

import numpy as np
import pygame
import pytest
from attrs import evolve

from gameod.content.codecs.animation.rig import Keyframes, Rig, RigNode
from gameod.content.importers.packer import pack_source
from gameod.content.pack.builder import PackBuilder
from gameod.content.pack.scene import AlphaMode, Part, Sampler, Wrap
from gameod.drawing import (
    Camera,
    Content,
    DrawList,
    Facets,
    Figure,
    Floor,
    Held,
    Playing,
    Renderer,
    Sky,
    Solid,
    Walls,
    Weather,
)
from gameod.games.brawl.view.shapes import CUBE
from gameod.games.racing.arena.forms import copy_at, panel
from gameod.ui.render.displays import Offscreen
from tests.ui.render.pictures import at, bright, drawn, hue, settled
from tests.ui.stagings import BLACK, BLUE, EYE, GREEN, RED, SIZE, WHITE, board, content_of, image

QUARTERS = [[RED, GREEN], [BLUE, WHITE]]
ABOVE = Camera(SIZE, (0, 0, 7), 0, -20)
BOARD = panel(2, (0, 7), (0, 3))
"""It faces along x, with y from -2 to 2 and z from 3 to 7."""
BLOCK = Solid(CUBE, [(1, 0, 1)] * 6)


def place(pack, x=10, mesh=BOARD, texture=None, **part):
    """A board that faces the eye."""
    texture = None if texture is None else pack.texture(texture, exact=True)
    model = pack.model([Part(pack.mesh(mesh), texture, **{"glows": True, **part})], y_up=False)
    pack.place(model, (x, 0), 180)
    return pack


def test_a_texture_is_upright(screen):
    pixels = drawn(screen, content=content_of(place(PackBuilder(), texture=image(QUARTERS, 32))))
    assert [[hue(pixels, (10, y, z)) for y in (1, -1)] for z in (6, 4)] == QUARTERS


def test_a_face_is_seen_only_from_its_front_even_in_a_mirrored_copy(screen):
    def shows(turn, **options):
        pack = PackBuilder()
        pack.place(board(pack, **options), (10, 0), turn)
        return bright(drawn(screen, content=content_of(pack))).any()

    mirrored = (copy_at(size=(-1, 1, 1)),)
    assert [shows(0), shows(0, two_sided=True)] == [False, True]
    assert [shows(0, copies=mirrored), shows(180, copies=mirrored)] == [True, False]


@pytest.mark.parametrize(
    ("wrap", "right"),
    [(Wrap.REPEAT, [RED, BLUE]), (Wrap.MIRROR, [BLUE, RED]), (Wrap.CLAMP, [BLUE, BLUE])],
)
def test_a_sampler_says_how_a_texture_goes_on(screen, wrap, right):
    twice = evolve(BOARD, uv=BOARD.uv * (2 if wrap != Wrap.CLAMP else 1.45, 1))
    pack = place(PackBuilder(), 6, twice, image([[RED, BLUE]], 16), sampler=Sampler(wrap))
    pixels = drawn(screen, content=content_of(pack))
    assert [hue(pixels, (6, y, 5)) for y in (1.5, 0.4, -0.5, -1.5)] == [RED, BLUE, *right]


@pytest.mark.parametrize(
    ("part", "colour"),
    [
        ({"alpha_mode": AlphaMode.OPAQUE}, RED),
        ({"alpha_mode": AlphaMode.MASK}, BLUE),
        ({"alpha_mode": AlphaMode.MASK, "alpha_cutoff": 0.2}, RED),
        ({"alpha_mode": AlphaMode.BLEND}, (77, 0, 178)),
        ({"alpha_mode": AlphaMode.BLEND, "x": 12}, BLUE),
    ],
)
def test_the_alpha_mode_says_what_shows_through(screen, part, colour):
    pack = place(PackBuilder(), texture=image([[(*RED, 77)]], 8), **part)
    pixels = drawn(screen, content=content_of(place(pack, 11, colour=0x0000FFFF)))
    assert at(pixels, (10, 0, 5)) == pytest.approx(colour, abs=6)


def test_a_part_without_a_texture_is_masked_by_its_colours_alpha(screen):
    pack = place(PackBuilder(), colour=0xFF00004D, alpha_mode=AlphaMode.MASK)
    assert not bright(drawn(screen, content=content_of(pack))).any()


def test_an_emissive_map_shines_in_the_dark(screen):
    pack = PackBuilder()
    lamps = pack.texture(image([[GREEN, BLACK]], 16), exact=True)
    place(pack, glows=False, emissive=0xFFFFFF, emissive_texture=lamps)
    dark = DrawList(EYE, weather=Weather(ambient=(0, 0, 0), lamps=()))
    pixels = drawn(screen, dark, content_of(pack))
    assert [hue(pixels, (10, y, 5)) for y in (1, -1)] == [GREEN, BLACK]


def test_each_figure_takes_the_pose_of_its_own_clips_and_morph_weights(screen):
    pack, count = PackBuilder(), len(BOARD.positions)
    small = evolve(
        BOARD,
        positions=(BOARD.positions - (0, 0, 5)) / 4,
        joints=np.zeros((count, 1), np.uint16),
        weights=np.ones((count, 1)),
        morphs=np.tile((0.0, 0, -2), (1, count, 1)),
    )
    part = Part(pack.mesh(small), glows=True, morph_node="root")
    clips = {"rise": [Keyframes("root", "translation", [0, 1], [(0, 0, 0), (0, 0, 4)])]}
    rig = Rig([RigNode("root", morphs={"sink": 0})])
    pack.name("card", pack.model([part], y_up=False, rig=rig, clips=clips, clip=""))
    poses = [
        {"clips": [Playing("rise", 0.5)]},
        {"clips": []},
        {"morphs": {"sink": 1}},
        {"clips": [Playing("rise", 9, loop=False)], "morphs": {"sink": 0.5}},
    ]
    figures = [
        Figure("card", (10, y, 4.5), (1, 1, 1), 180, **pose)
        for y, pose in zip((3, 1, -1, -3), poses, strict=True)
    ]
    lit = bright(drawn(screen, DrawList(EYE, figures=figures), content_of(pack)))
    for figure, height in zip(figures, (7, 5, 3, 8), strict=True):
        x, y = EYE.project((10, figure.at[1], height))
        assert np.flatnonzero(lit[:, int(x)]).mean() + 0.5 == pytest.approx(y, abs=1)


def test_a_figure_is_tinted_and_flashes_white(screen):
    pack = PackBuilder()
    pack.name("card", board(pack, GREEN))
    plain = Figure("card", (10, 0, 4), (2, 2, 2), 180)
    figures = [plain._replace(at=(10, 3, 4), flash=1), plain]
    pixels = drawn(screen, DrawList(EYE, figures=figures), content_of(pack))
    assert at(pixels, (10, 3, 5)) == pytest.approx(WHITE, abs=3)
    assert at(pixels, (10, 0, 5)) == pytest.approx(GREEN, abs=3)


@pytest.mark.parametrize("camera", [Camera(SIZE, (-3, -12, 14), 50, -30), None])
def test_the_floor_repeats_with_the_top_of_its_image_towards_y_and_ends_at_its_box(screen, camera):
    pack = PackBuilder()
    pack.name("floor", pack.texture(image(QUARTERS, 32)))
    flat, camera = camera is None, camera or Camera.above(SIZE, 20, 20, 60)
    draw_list = DrawList(camera, floor=Floor("floor", 20, box=(0, 0, 30, 40)), flat=flat)
    pixels = drawn(screen, draw_list, content_of(pack))
    points = (5, 15, 0), (15, 15, 0), (5, 5, 0), (15, 5, 0), (25, 15, 0), (35, 25, 0)
    assert [hue(pixels, p, camera) for p in points] == [RED, GREEN, BLUE, WHITE, RED, BLACK]


def test_the_sky_goes_clockwise_from_the_x_axis(screen):
    sky = Sky(image([[RED, GREEN, BLUE, WHITE]], 16), top=1)
    cameras = [Camera(SIZE, (0, 0, 5), yaw, 0) for yaw in (-45, -135, 135)]
    seen = [drawn(screen, DrawList(camera, sky=sky))[30, 80].tolist() for camera in cameras]
    assert np.abs(np.subtract(seen, [RED, GREEN, BLUE])).max() < 9


@pytest.mark.parametrize(("gap", "colour"), [(-2, RED), (2, GREEN)])
def test_the_nearer_of_a_thing_and_a_wall_hides_the_other(screen, gap, colour):
    pack = PackBuilder()
    pack.place(board(pack, RED, low=0, high=4), (14 + gap, 0), 180)
    walls = Walls(np.array([(14.0, -9, 0)]), np.array([(14.0, 9, 0)]), np.array([GREEN]), 1.5)
    pixels = drawn(screen, DrawList(ABOVE, walls=walls), content_of(pack))
    assert hue(pixels, (14, 0, 1.1), ABOVE) == colour


@pytest.mark.parametrize(("x", "colour"), [(8, GREEN), (12, RED)])
@pytest.mark.parametrize("kind", ["solid", "facets", "line", "beam", "polygon", "glass", "flare"])
def test_a_thing_hides_a_shape_behind_it(screen, kind, x, colour):
    draw_list, middle = DrawList(EYE), (x, 0, 5)
    ends = (x, -1, 5), (x, 1, 5)
    square = [(x, 1, 4), (x, -1, 4), (x, -1, 6), (x, 1, 6)]
    facets = Facets(np.add([square[:3]], (0, 0.4, 0.4)), np.array([GREEN]), np.ones(1))
    {
        "solid": lambda: draw_list.solid(BLOCK, middle, GREEN),
        "facets": lambda: draw_list.facets.append(facets),
        "line": lambda: draw_list.lines(*ends, GREEN, width=30),
        "beam": lambda: draw_list.beam(*ends, 0.3, GREEN),
        "polygon": lambda: draw_list.polygon(square, GREEN),
        "glass": lambda: draw_list.glass(square, GREEN),
        "flare": lambda: draw_list.flare(middle, 1.5, GREEN),
    }[kind]()
    pixels = drawn(screen, draw_list, content_of(place(PackBuilder(), colour=0xFF0000FF)))
    assert hue(pixels, middle)[1] == colour[1]


def test_on_a_map_the_games_shapes_lie_over_a_roof(screen):
    pack, camera = PackBuilder(), Camera.above(SIZE, 0, 0, 20)
    roof = evolve(BOARD, positions=(BOARD.positions - (0, 0, 5))[:, [1, 2, 0]] * 4)
    part = Part(pack.mesh(roof), colour=0xFF0000FF, two_sided=True, glows=True)
    pack.place(pack.model([part], y_up=False), (0, 0, 9))
    draw_list = DrawList(camera, flat=True)
    draw_list.solid(BLOCK, (4, 0, 1), BLUE, scale=2)
    draw_list.lines((-4, -5, 0), (-4, 5, 0), GREEN, width=20)
    pixels = drawn(screen, draw_list, content_of(pack))
    assert [hue(pixels, (x, 0, 0), camera) for x in (-4, 0, 4)] == [GREEN, RED, BLUE]


def test_what_would_hide_the_focus_is_cut_away_but_what_is_held_hides_all(screen):
    content = content_of(place(PackBuilder(), 1, colour=0xFF0000FF))
    draw_list = DrawList(EYE)
    draw_list.solid(BLOCK, (10, 0, 5), GREEN, scale=3)
    assert hue(drawn(screen, draw_list, content), (10, 0, 5)) == RED
    draw_list.focus = 10, 0, 4
    assert hue(drawn(screen, draw_list, content), (10, 0, 5)) == GREEN
    draw_list.focus, draw_list.held = None, Held(((BLOCK, (5, 0, 0)),), BLUE, shift=(0.3, 0))
    pixels = drawn(screen, draw_list, content)
    assert [hue(pixels, (10, y, 5)) for y in (0, -3)] == [RED, BLUE]


@pytest.mark.parametrize("x", [1, 60])
def test_a_sheet_over_the_whole_arena_does_not_hide_the_car(screen, tmp_path, x):
    corners = "v -400 0 -400\nv -400 0 400\nv 400 0 400\nv 400 0 -400\n"
    (tmp_path / "sheet.obj").write_text(corners + "f 1 2 3 4\n")
    (tmp_path / "arena.toml").write_text('[[object]]\nmodel = "sheet.obj"\nat = [0, 0, 4]\n')
    content = content_of(pack_source(tmp_path / "arena.toml", warn=pytest.fail))
    camera, car = Camera(SIZE, (x - 12, 0, 7), 0, -20), (x, 0, 0.6)
    draw_list = DrawList(camera)
    draw_list.solid(BLOCK, car, GREEN)
    assert hue(drawn(screen, draw_list, content), car, camera) == WHITE
    draw_list.focus = car
    assert hue(drawn(screen, draw_list, content), car, camera) == GREEN


def test_fog_thickens_with_distance_and_a_polygon_on_the_floor_can_be_seen_through(screen):
    weather = Weather(haze=BLUE, sight=60)
    draw_list = DrawList(ABOVE, floor=Floor(colour=RED), weather=weather)
    draw_list.polygon([(9, -2, 0), (13, -2, 0), (13, 2, 0), (9, 2, 0)], GREEN, opacity=0.5)
    pixels = drawn(screen, draw_list)
    for x, colour in ((11, (128, 128, 0)), (35, RED), (80, RED)):
        share = weather.fog(np.array(math.hypot(x, 7)))
        wanted = np.add(np.multiply(colour, 1 - share), np.multiply(BLUE, share))
        assert at(pixels, (x, 0, 0), ABOVE) == pytest.approx(wanted, abs=12)


def test_a_block_casts_its_shadow_away_from_the_first_lamp(screen):
    weather = Weather(ambient=(0.3, 0.3, 0.3), lamps=(((0, 0.707, 0.707), (1, 1, 1)),))
    boxes = np.array([(14, 0, 1.5, 1.5, 3)])
    draw_list = DrawList(ABOVE, floor=Floor(colour=WHITE), weather=weather, shadow_boxes=boxes)
    draw_list.solid(BLOCK, (14, 0, 1.5), RED, scale=3)
    pixels = drawn(screen, draw_list)
    assert at(pixels, (14, -3.4, 0), ABOVE) == pytest.approx((76, 76, 76), abs=4)
    assert at(pixels, (14, 3.4, 0), ABOVE) == WHITE


def test_a_glossy_floor_mirrors_a_wall_and_its_glow_spreads(screen):
    walls = Walls(np.array([(20.0, -9, 0)]), np.array([(20.0, 9, 0)]), np.array([GREEN]), 3)

    def green(z, **options):
        return at(drawn(screen, DrawList(ABOVE, walls=walls, **options)), (20, 0, z), ABOVE)[1]

    assert green(-0.8, floor=Floor(gloss=1)) > green(-0.8) + 15
    assert green(3.6, glow=1) > green(3.6) + 8


def test_parts_of_a_canvas_hold_pictures_of_their_own_between_what_is_drawn_before_and_after(
    screen,
):
    content = Content()

    def draw(canvas):
        canvas.surface.fill(WHITE)
        for colour, corner in ((RED, (0, 0)), (GREEN, (80, 45))):
            part = canvas.part(pygame.Rect(corner, (80, 45)))
            camera = Camera(part.surface.get_size(), (0, 0, 9), 0, -80)
            Renderer().draw(part, content, DrawList(camera, floor=Floor(colour=colour)))
            part.surface.fill(BLUE, (0, 0, 9, 9))

    pixels = settled(screen, content, draw)
    places = (40, 22), (120, 67), (120, 22), (4, 4), (84, 49)
    assert [tuple(pixels[y, x]) for x, y in places] == [RED, GREEN, WHITE, BLUE, BLUE]


@pytest.mark.filterwarnings("error")
def test_shapes_with_nothing_in_them_draw_nothing(screen):
    none = np.empty((0, 3))
    facets = [Facets(np.empty((0, 3, 3)), none, np.empty(0))]
    draw_list = DrawList(EYE, walls=Walls(none, none, none, 1), facets=facets)
    draw_list.shadow_boxes = np.empty((0, 5))
    draw_list.figures.append(Figure("absent", (9, 0, 0), (1, 1, 1)))
    draw_list.lines([], [], RED)
    draw_list.particles(none, none, none)
    draw_list.polygon(np.empty((0, 4, 3)), RED)
    draw_list.polygon([], RED)
    draw_list.beam((-9, 0, 5), (-3, 0, 5), 1, RED)
    draw_list.flare((-9, 0, 5), 1, RED)
    assert not bright(drawn(screen, draw_list)).any()


def test_without_moderngl_there_is_the_software_picture_and_one_line(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "gameod.ui.render.gpu.opengl", None)
    pixels = drawn(Offscreen(SIZE, "gl"), content=content_of(place(PackBuilder())))
    assert hue(pixels, (10, 0, 5)) == WHITE
    (line,) = capsys.readouterr().err.splitlines()
    assert "moderngl is not installed" in line
