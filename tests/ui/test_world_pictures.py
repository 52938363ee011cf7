"""What the renderer puts in each pixel."""

import numpy as np
import pygame
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from gameod.content.codecs.nurbs import waving_flag
from gameod.content.codecs.shapes import Mesh
from gameod.content.pack.builder import PackBuilder
from gameod.content.pack.scene import Part
from gameod.drawing import Camera, Figure, Ribbons, Stage
from gameod.games.racing.arena.forms import copy_at
from gameod.ui.render.camera import NEAR
from tests.ui.stagings import (
    BLACK,
    BLUE,
    EYE,
    GREEN,
    RED,
    SIZE,
    WHITE,
    ball,
    board,
    colour_at,
    content_of,
    image,
    lit,
    picture,
    settled,
)

QUARTERS = [[RED, GREEN], [BLUE, WHITE]]


def nearest_hits(camera, triangles):
    """By casting a ray through each pixel: 1 + the index of what it meets first, or 0."""
    y, x = np.mgrid[: SIZE[1], : SIZE[0]] + 0.5
    seen = np.dstack([x - SIZE[0] / 2, y - SIZE[1] / 2, 0 * x + camera.focal])
    rays, depths = seen @ camera.axes, [np.full(x.shape, 1e9)]
    for a, b, c in triangles:
        across = np.cross(rays, c - a)
        slant, offset = across @ (b - a), camera.position - a
        up = np.cross(offset, b - a)
        u, v, t = across @ offset / slant, rays @ up / slant, (c - a) @ up / slant
        depths.append(np.where((u >= 0) & (v >= 0) & (u + v <= 1) & (t > 0), t, np.inf))
    return np.argmin(depths, 0)


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.integers(0, 359), st.integers(-80, 80))
def test_triangles_that_cross_each_other_or_pass_the_camera_match_cast_rays(seed, yaw, pitch):
    triangles = np.random.default_rng(seed).uniform((-20, -20, 1), (20, 20, 39), (3, 3, 3))
    pack, camera = PackBuilder(), Camera(SIZE, (0, 0, 20), yaw, pitch, 90)
    a, b, c = triangles.swapaxes(0, 1) - camera.position
    normals = np.cross(b - a, c - a)
    gaps = np.abs((normals * a).sum(1)) / np.linalg.norm(normals, axis=1)
    assume(gaps.min() > 2.3 * NEAR)  # depths within the near plane are not told apart
    for corners, colour in zip(triangles, (0xFF0000FF, 0x00FF00FF, 0x0000FFFF), strict=True):
        shape = pack.mesh(Mesh(corners, np.array([[0, 1, 2]], np.int32)))
        pack.place(pack.model([Part(shape, None, colour, True, True)], y_up=False))
    pixels = pygame.surfarray.array3d(picture(content_of(pack), camera)).swapaxes(0, 1)
    drawn = (pixels.argmax(2) + 1) * pixels.any(2)
    assert (drawn != nearest_hits(camera, triangles)).mean() < 0.005


def test_a_closed_mesh_has_no_cracks():
    pack = PackBuilder()
    pack.place(ball(pack, 12), (12, 0, 5), scale=4)
    rows = [np.flatnonzero(row) for row in lit(picture(content_of(pack))) if row.any()]
    assert len(rows) > 40
    assert all(len(row) == row[-1] - row[0] + 1 for row in rows)


@pytest.mark.parametrize("turn", [180, 125])
def test_a_texture_is_upright_and_in_perspective(turn):
    pack = PackBuilder()
    pack.place(board(pack, texture=pack.texture(image(QUARTERS, 32)), half=4), (7, 0), turn)
    surface, right = picture(content_of(pack)), np.radians(turn + 90)
    for row, z in enumerate((5.6, 4.4)):
        for column, along in enumerate((-1, 1)):
            point = 7 + along * np.cos(right), along * np.sin(right), z
            assert colour_at(surface, point) == QUARTERS[row][column]


def test_what_is_behind_shows_through_a_transparent_texel():
    pack = PackBuilder()
    pack.place(board(pack, texture=pack.texture(image([[RED, (*RED, 0)]], 16))), (10, 0), 180)
    pack.place(board(pack, BLUE), (11, 0), 180)
    surface = picture(content_of(pack))
    assert [colour_at(surface, (10, y, 5)) for y in (1, -1)] == [RED, BLUE]


@pytest.mark.parametrize(
    ("turn", "options", "shows"),
    [
        (0, {}, False),
        (0, {"two_sided": True}, True),
        (0, {"copies": (copy_at(size=(-1, 1, 1)),)}, True),
        (180, {"copies": (copy_at(size=(1, -1, 1)),)}, True),
    ],
)
def test_a_face_is_seen_from_its_front_even_in_a_mirrored_copy(turn, options, shows):
    pack = PackBuilder()
    pack.place(board(pack, **options), (10, 0), turn)
    assert lit(picture(content_of(pack))).any() == shows


@pytest.mark.parametrize(
    "camera", [Camera(SIZE, (-3, -12, 14), 50, -30), Camera.above(SIZE, 20, 20, 60)]
)
def test_the_floor_repeats_with_the_top_of_its_image_towards_y(camera):
    pack = PackBuilder()
    pack.name("floor", pack.texture(image(QUARTERS, 32)))
    content, square = content_of(pack), [(0, 0, 0), (40, 0, 0), (40, 40, 0), (0, 40, 0)]
    surface = settled(content, lambda s: content.draw_floor(s, camera, "floor", 20, square))
    points = (5, 15, 0), (15, 15, 0), (5, 5, 0), (15, 5, 0), (25, 15, 0)
    assert [colour_at(surface, p, camera) for p in points] == [RED, GREEN, BLUE, WHITE, RED]


@pytest.mark.parametrize("zoom", [1, 2])
@pytest.mark.parametrize("distance", [14, 55])
@pytest.mark.parametrize(("gap", "colour"), [(-1, RED), (1, GREEN)])
def test_the_nearer_of_a_thing_and_a_wall_hides_the_other(gap, colour, distance, zoom):
    pack = PackBuilder()
    pack.place(board(pack, RED, low=0, high=4), (distance + gap * distance / 7, 0), 180)
    pitch = -np.degrees(np.arctan2(6, distance))
    content, camera = content_of(pack), Camera(SIZE, (0, 0, 7), 0, pitch, 600 / distance)
    ends = np.array([[(distance, -9, 0)], [(distance, 9, 0)]], float)

    def draw(surface):
        content.pace.zoom = zoom
        view = content.render(camera)
        view.draw(surface)
        Ribbons(camera, *ends, np.array([GREEN], float), 1.5).draw(surface, view=view)

    assert colour_at(settled(content, draw), (distance, 0, 1.2), camera) == colour


@pytest.mark.parametrize("zoom", [1, 3])
@pytest.mark.parametrize(
    ("x", "focus", "colour"), [(8, None, RED), (12, None, GREEN), (8, (10, 0, 5), GREEN)]
)
def test_a_thing_hides_a_figure_unless_that_is_the_focus(x, focus, colour, zoom):
    pack = PackBuilder()
    pack.place(board(pack, RED), (x, 0), 180)
    pack.name("car", board(pack, GREEN))
    content, car = content_of(pack), Figure("car", (10, 0, 4), (2, 2, 2), 180)

    def draw(surface):
        content.pace.zoom = zoom
        content.render(EYE, figures=[car], focus=focus).draw(surface)

    assert colour_at(settled(content, draw), (10, 0, 5)) == colour


@pytest.mark.parametrize("zoom", [1, 3])
@pytest.mark.parametrize("x", [-30, 0, 1, 30])
@pytest.mark.parametrize(("height", "cut"), [(4, True), (0.05, False)])
def test_a_roof_that_reaches_past_the_focus_is_cut_away_but_not_the_road(height, cut, x, zoom):
    corners = np.array([[-400, -400, 0], [400, -400, 0], [400, 400, 0], [-400, 400, 0]], float)
    pack = PackBuilder()
    atlas = Part(pack.mesh(Mesh(corners, np.array([[0, 1, 2], [0, 2, 3]]))), colour=0xFF0000FF)
    pack.place(pack.model([atlas], y_up=False), (0, 0, height))
    content, camera = content_of(pack), Camera(SIZE, (x - 12, 0, 7), 0, -20, 60)

    def shown(focus):
        def draw(surface):
            content.pace.zoom = zoom
            content.render(camera, focus=focus).draw(surface)

        surface = settled(content, draw)
        return [colour_at(surface, (x, y, 0.6), camera) != BLACK for y in (-1, 0, 1)]

    assert shown(None) == [True] * 3
    assert shown((x, 0, 0.6)) == [not cut] * 3


def test_a_figure_is_fitted_to_its_size_and_tinted():
    pack = PackBuilder()
    pack.name("car", board(pack, half=300, low=500, high=800))
    car = Figure("car", (10, 0, 4), (9, 4, 9), 180, tint=RED)
    surface = picture(content_of(pack), figures=[car])
    rows, columns = np.nonzero(lit(surface))
    corners = [(columns.min(), rows.min()), (columns.max() + 1, rows.max() + 1)]
    assert np.abs(EYE.project([(10, 2, 6), (10, -2, 4)]) - corners).max() <= 0.5
    red, green, _, _ = surface.get_at((80, 45))
    assert red > 250 > 160 > green


def test_a_thing_is_where_its_keyframes_put_it_at_the_game_time():
    pack = PackBuilder()
    pack.place(board(pack), path=[(0, (20, 100), 180), (10, (20, -100), 180)])
    content = content_of(pack)
    assert not lit(picture(content, seconds=0)).any()
    assert colour_at(picture(content, seconds=15.5), (20, -10, 5)) == WHITE


def test_a_flag_waves():
    pack = PackBuilder()
    cloth = Part(pack.nurbs(waving_flag(6, 4, seconds=2)), two_sided=True)
    pack.place(pack.model([cloth], y_up=False), (8, -3, 3))
    content = content_of(pack)
    start, half, whole = (lit(picture(content, seconds=s)) for s in (0, 1, 2))
    assert (start != half).any()
    assert (start == whole).all()


def test_the_scene_is_scaled_to_the_arena_and_the_server_is_told_the_unscaled_place():
    pack = PackBuilder(arena=100)
    pack.place(board(pack), (30, 10), 180)
    content, camera = content_of(pack), Camera(SIZE, (60, 30, 15), 0, 0)
    surface = picture(content, camera, arena=300)
    assert [colour_at(surface, (90, y, 20), camera) for y in (35, 37)] == [WHITE, BLACK]
    look = content.library.viewer
    assert (look.x, look.y, look.facing, look.fov) == (2000, 1000, 0, 95)


@pytest.mark.parametrize(("scope", "shows"), [(9, False), (11, True)])
def test_a_thing_is_drawn_once_its_scope_meets_the_visible_region(scope, shows):
    pack = PackBuilder(scope=100)
    pack.place(board(pack), (70, 0), 180, scope=scope)
    assert lit(picture(content_of(pack))).any() == shows


def test_slow_frames_coarsen_only_what_is_above_the_horizon_until_they_are_quick_again():
    pack = PackBuilder()
    pack.place(ball(pack, 4), (12, 0, 5), scale=4)
    content, horizon = content_of(pack), int(EYE.horizon)

    def after(busy):
        for _ in range(300):
            content.pace.note(busy)
        return lit(picture(content))

    slow, quick = after(0.03), after(0.005)
    assert (slow[horizon:] == quick[horizon:]).all()
    assert (slow[: horizon - 1] == quick[: horizon - 1 : 2].repeat(2, 0)).all()
    assert (slow != quick).any()


def test_a_thrifty_glow_is_the_same_glow_at_most_two_frames_late():
    def shown(thrifty, places):
        stage, window = Stage(), pygame.Surface(SIZE, depth=32)
        for x in places:
            stage.begin(window).fill(BLACK)
            stage.surface.fill(WHITE, (x, 40, 10, 10))
            stage.show(window, 1, thrifty)
        return pygame.surfarray.array3d(window)

    wanted = shown(False, [100])
    assert wanted[98, 45].min() > 20
    for places in [100], [20, 100, 100, 100], [20, 20, 100, 100, 100]:
        assert (shown(True, places) == wanted).all()
