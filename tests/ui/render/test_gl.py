"""What only the GPU draws, and that its pictures of the games agree with the software's."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from attrs import evolve
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from benchmarks import frames as race
from gameod.content.codecs.shapes import Mesh
from gameod.content.pack.builder import PackBuilder
from gameod.content.pack.scene import Part
from gameod.drawing import Camera, DrawList, Floor, Renderer, Viewpoint, Weather
from gameod.games.brawl import Brawl
from gameod.games.brawl.ruins import pack as ruins
from gameod.games.brawl.view import BrawlPainter
from gameod.games.racing import arena
from gameod.games.racing.view import RacePainter
from gameod.ui.painter import Frame
from gameod.ui.render.camera import NEAR
from gameod.ui.render.displays import Offscreen
from gameod.ui.render.gpu import uploads
from gameod.ui.render.gpu.device import DeviceError
from gameod.ui.toolkit.controls import Controls
from gameod.ui.toolkit.palette import Colours
from gameod.ui.toolkit.sound import Speaker
from tests.games.brawl.staging import X, Y, cluster, fighting
from tests.ui.render.pictures import at, drawn, hue, pixels_of, settled
from tests.ui.render.test_either import ABOVE, BOARD, place
from tests.ui.stagings import BLACK, EYE, RED, SIZE, WHITE, ball, board, content_of, image
from tests.ui.test_world_pictures import nearest_hits

pytestmark = pytest.mark.slow


@settings(max_examples=8)
@given(st.integers(0, 2**32), st.integers(0, 359), st.integers(-80, 80))
def test_triangles_match_cast_rays(gl, seed, yaw, pitch):
    triangles = np.random.default_rng(seed).uniform((-20, -20, 1), (20, 20, 39), (3, 3, 3))
    pack, camera = PackBuilder(), Camera(SIZE, (0, 0, 20), yaw, pitch, 90)
    a, b, c = triangles.swapaxes(0, 1) - camera.position
    normals = np.cross(b - a, c - a)
    assume((np.abs((normals * a).sum(1)) / np.linalg.norm(normals, axis=1)).min() > 2.3 * NEAR)
    for corners, colour in zip(triangles, (0xFF0000FF, 0x00FF00FF, 0x0000FFFF), strict=True):
        shape = pack.mesh(Mesh(corners, np.array([[0, 1, 2]], np.int32)))
        pack.place(pack.model([Part(shape, None, colour, True, True)], y_up=False))
    pixels = drawn(gl, DrawList(camera), content_of(pack))
    seen = (pixels.argmax(2) + 1) * (pixels.max(2) > 100)
    assert (seen != nearest_hits(camera, triangles)).mean() < 0.02


def test_edges_are_smoothed(gl):
    draw_list = DrawList(EYE)
    draw_list.polygon([(10, -4, 2), (10, 4, 3), (10, 0, 8)], RED)
    reds = drawn(gl, draw_list)[..., 0]
    assert ((reds > 40) & (reds < 215)).sum() > 50


def test_a_fine_pattern_far_away_is_an_even_grey(gl):
    checks = np.tile(image([[WHITE, BLACK], [BLACK, WHITE]]), (64, 64, 1))
    content = content_of(place(PackBuilder(), 20, texture=checks))
    drawn(gl, DrawList(Camera(SIZE, (18, 0, 5), 0, 0)), content)
    assert np.abs(drawn(gl, content=content)[40:50, 75:85] - 128).max() < 12


def test_normals_shade_a_flat_board_as_if_it_were_round(gl):
    normals = np.stack(
        [np.ones(len(BOARD.positions)), BOARD.positions[:, 1] / 2, 0 * BOARD.uv[:, 0]], 1
    )
    draw_list = DrawList(
        EYE, weather=Weather(ambient=(0, 0, 0), lamps=(((-0.6, 0.8, 0), (1, 1, 1)),))
    )

    def light(mesh):
        pixels = drawn(gl, draw_list, content_of(place(PackBuilder(), mesh=mesh, glows=False)))
        return [at(pixels, (10, y, 5))[0] for y in (-1, 0, 1)]

    slopes = np.array([-0.5, 0, 0.5])
    assert light(BOARD) == pytest.approx([0.6 * 255] * 3, abs=3)
    wanted = 255 * (0.6 + 0.8 * slopes) / np.hypot(1, slopes)
    assert light(evolve(BOARD, normals=normals / math.sqrt(2))) == pytest.approx(wanted, abs=9)


def test_a_thing_behind_the_camera_casts_its_shadow_with_its_holes(gl):
    pack = PackBuilder()
    lattice = pack.texture(image([[WHITE, (*WHITE, 0)]], 16), exact=True)
    pack.place(board(pack, texture=lattice, half=6, low=0, high=20), (-9, 0))
    weather = Weather(ambient=(0, 0, 0), lamps=(((-0.9, 0, 0.436), (1, 1, 1)),))
    pixels = drawn(
        gl, DrawList(ABOVE, floor=Floor(colour=WHITE), weather=weather), content_of(pack)
    )
    assert [hue(pixels, (14, y, 0), ABOVE) for y in (-3, 3, -8)] == [BLACK, WHITE, WHITE]


def test_a_glossy_floor_mirrors_the_scene(gl):
    content = content_of(place(PackBuilder(), 25, colour=0xFF0000FF))
    pixels = drawn(gl, DrawList(ABOVE, floor=Floor(gloss=1)), content)
    assert at(pixels, (25, 0, -5), ABOVE)[0] > at(pixels, (25, 5, -5), ABOVE)[0] + 30


@pytest.fixture(scope="module")
def globes():
    pack = PackBuilder()
    pack.place(ball(pack, 40), (30, 0, 5), scale=4)
    return pack.build()


def test_slow_frames_give_up_detail_and_tell_the_server(gl, globes):
    content, renderer = content_of(globes), Renderer()
    drawn(gl, content=content)

    def after(busy):
        for _ in range(300):
            content.pace.note(busy)
        for _ in range(3):
            content.begin_frame(0, busy)
            renderer.draw(gl.canvas(), content, DrawList(EYE))
        return content.triangles, content.library.viewer.capacity

    (many, most), (few, least) = after(0.005), after(0.03)
    assert (least, most) == (0, 100)
    assert 0 < few < many / 2


def test_a_large_texture_goes_up_in_small_steps_while_the_coarse_one_shows(gl, monkeypatch):
    monkeypatch.setattr(uploads, "UPLOAD_SECONDS", 0)
    pack, sizes = PackBuilder(), []
    pack.name("floor", pack.texture(image([[RED]], 1024)))
    content, renderer, device = content_of(pack), Renderer(), gl.screen.device
    write = device.write_texture
    monkeypatch.setattr(device, "write_texture", lambda *a: (sizes.append(a[2].shape), write(*a)))

    def draw(canvas):
        renderer.draw(canvas, content, DrawList(ABOVE, floor=Floor("floor")))
        assert not sizes or hue(pixels_of(gl), (14, 0, 0), ABOVE) == RED

    settled(gl, content, draw)
    assert sum(rows for rows, width, _ in sizes if width == 1024) >= 1024
    assert max(rows * width for rows, width, _ in sizes) <= 1024 * 1024 / 8


def test_what_is_no_longer_drawn_is_released_and_comes_back(gl, globes, monkeypatch):
    monkeypatch.setattr(uploads, "KEPT_PICTURES", 8)
    content, device, released = content_of(globes), gl.screen.device, []
    for _ in range(6):
        drawn(gl)
    before = drawn(gl, content=content)
    release = device.release
    monkeypatch.setattr(
        device, "release", lambda handle: (released.append(handle), release(handle))
    )
    for _ in range(6):
        drawn(gl)
    assert released
    assert (drawn(gl, content=content) == before).all()


def test_a_failing_driver_leaves_the_same_frame_to_the_software(gl, globes, monkeypatch):
    def fail(*_):
        raise DeviceError("out of memory")

    content, renderer = content_of(globes), Renderer()
    drawn(gl, content=content)
    monkeypatch.setattr(gl.screen.device, "run", fail)
    monkeypatch.setattr(gl.screen.gpu, "failure", "")
    renderer.draw(canvas := gl.canvas(), content, DrawList(EYE))
    assert gl.screen.gpu.failure == "out of memory"
    assert max(canvas.surface.get_at((80, 45))[:3]) > 60


def blocks(pixels, side=12):
    rows, columns, _ = pixels.shape
    return pixels.reshape(rows // side, side, columns // side, side, 3).mean((1, 3))


@pytest.fixture
def both(gl, monkeypatch):
    monkeypatch.setattr(gl, "size", (480, 264))
    return gl, Offscreen(gl.size, "software")


def assert_agree(both, pack, painter, frame):
    """Block by block they are alike, and more so than when either is moved by one block."""
    pictures = []
    for screen in both:
        content, own = content_of(pack), painter()
        shown = evolve(frame, content=content, is_backdrop=True)
        pictures.append(blocks(settled(screen, content, lambda c, p=own, f=shown: p.draw(c, f))))
    ours, theirs = (each - each.mean((0, 1)) for each in pictures)
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.8
    assert np.abs(pictures[0] - pictures[1]).mean() < 16
    for step in ((0, 1), (0, -1), (1, 0), (-1, 0)):
        moved = np.roll(theirs, step, (0, 1))
        assert np.abs(ours - theirs).mean() < 0.9 * np.abs(ours - moved).mean()


@pytest.fixture(scope="module")
def stadium():
    return arena.make()


@pytest.mark.parametrize("view", ["chase", "top"])
def test_the_two_agree_on_a_race(both, stadium, view):
    nearby, cars, route = race.round_of(*race.USUAL)
    own = [next(race.driven(route, 1))]
    (frame,) = race.frames(nearby, cars, own, view, SimpleNamespace(speaker=Speaker()), None)
    viewpoint = Viewpoint((110, 90, 12), 50, -15, 60, focus=(100, 60), span=120)
    frame = evolve(frame, outcomes=(), viewpoint=viewpoint, seconds=1e-6)
    assert_agree(both, stadium, RacePainter, frame)


def test_the_two_agree_on_a_brawl(both):
    match = cluster(Brawl())
    ada, bob = match.join("a", "ada"), match.join("a", "bob")
    fighting(match, ada, bob)
    nearby = ada.node.nearby
    x, y = X / 1000, Y / 1000
    viewpoint = Viewpoint((x - 14, y + 16, 6), -50, -12, 55, focus=(x, y), span=40)
    parts = Colours(), Controls(), Speaker(), "eyes", 1e-6
    frame = Frame(nearby, ada.node.picture(), None, *parts, viewpoint=viewpoint)
    assert_agree(both, ruins.make(), BrawlPainter, frame)
