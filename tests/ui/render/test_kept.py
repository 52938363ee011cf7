"""What a renderer keeps from one picture to the next never shows in the picture."""

import numpy as np
import pytest
from attrs import evolve

from gameod.content.codecs.nurbs import waving_flag
from gameod.content.pack.builder import PackBuilder
from gameod.content.pack.scene import AlphaMode, Part
from gameod.drawing import Camera, DrawList, Figure, Floor, Renderer, Weather
from gameod.ui.render.gpu import batches
from tests.ui.render.pictures import at, bright, drawn, pixels_of
from tests.ui.render.test_either import place
from tests.ui.stagings import BLUE, EYE, GREEN, RED, SIZE, WHITE, board, content_of, image

pytestmark = pytest.mark.slow

CARD = Figure("card", (10, 0, 4), (2, 2, 2), 180)


@pytest.fixture
def selections(monkeypatch):
    """Has an item for each time that a renderer chooses what to draw."""
    made, select = [], batches.Selection
    monkeypatch.setattr(batches, "Selection", lambda *given: made.append(1) or select(*given))
    return made


def film(gl, content, shots, renderer=None):
    """A picture of each draw list, at 60 a second. Without a renderer, each has a new one."""
    pictures = []
    for number, draw_list in enumerate(shots):
        content.pace.capacity = 1
        content.begin_frame(number / 60, busy=0)
        (renderer or Renderer()).draw(gl.canvas(), content, draw_list)
        pictures.append(pixels_of(gl))
    return np.array(pictures)


def assert_as_if_nothing_were_kept(gl, pack, shots, selections):
    """Returns how often the one renderer chose."""
    content = content_of(pack)
    for number in range(0, len(shots), 4):
        drawn(gl, shots[number], content, seconds=number / 60)
    fresh = film(gl, content, shots)
    selections.clear()
    kept = film(gl, content, shots, Renderer())
    assert (fresh[0] != fresh[-1]).any()
    assert (np.abs(kept - fresh).max(3) > 24).sum((1, 2)).max() <= 2
    return len(selections)


def boards():
    """All round the eye, and a figure's model."""
    pack = PackBuilder()
    pack.name("card", board(pack))
    models = [board(pack, colour, two_sided=True) for colour in (RED, GREEN, BLUE)]
    for number, (x, y) in enumerate(np.random.default_rng(1).uniform(-40, 40, (120, 2)).tolist()):
        pack.place(models[number % 3], (x, y), 47 * number % 360, scale=0.3)
    return pack


@pytest.mark.parametrize(
    "camera",
    [
        lambda n: Camera(SIZE, (0, 0.5 * n - 10, 5), 0, -10),
        lambda n: Camera(SIZE, (-0.2 * n, 0, 5), 0, -10),
        lambda n: Camera(SIZE, (0, 0, 5), (350 + 1.5 * n) % 360, -10),
        lambda n: Camera(SIZE, (0, 0, 5), 0, 30 - 1.5 * n),
        lambda n: Camera(SIZE, (0, 0, 5), 0, -10, 30 + n),
    ],
    ids=["sideways", "backwards", "turning", "tilting", "zooming"],
)
def test_things_come_into_view_on_time_and_few_pictures_choose_them(gl, selections, camera):
    shots = [DrawList(camera(n), floor=Floor(colour=(90, 90, 90), gloss=1)) for n in range(40)]
    assert assert_as_if_nothing_were_kept(gl, boards(), shots, selections) < len(shots) / 3


def test_figures_drive_into_view_jump_and_change(gl, selections):
    figures = [[CARD._replace(at=(10, 16 - 0.4 * n, 4), yaw=160 + n)] for n in range(30)]
    far = CARD._replace(at=(10, 90, 4))
    changes = [far, CARD, CARD._replace(tint=RED), CARD._replace(flash=0.5, tint=BLUE), CARD]
    figures += [[figure] for figure in changes]
    figures += [[CARD._replace(size=(0, 0, 0))], [CARD], [], [far, CARD], [CARD, far]]
    shots = [DrawList(EYE, figures=each) for each in figures]
    assert assert_as_if_nothing_were_kept(gl, boards(), shots, selections) < len(shots) / 3


def test_what_is_past_the_fog_does_not_show_when_a_figure_is_fast(gl, selections):
    pack = boards()
    pack.place(board(pack, low=0, high=1, half=0.5), (49, 0, 5), 180, scale=4)
    still = DrawList(EYE, weather=Weather(haze=WHITE, sight=40))
    shots = [evolve(still, figures=[CARD._replace(at=(10, 16 - 2 * n, 4))]) for n in range(9)]
    assert_as_if_nothing_were_kept(gl, pack, shots, selections)


def test_a_far_thing_above_the_view_is_mirrored_in_the_floor(gl):
    pack = PackBuilder()
    pack.place(board(pack, RED, low=0, high=4), (70, 0, 40), 180, scale=2)
    camera = Camera(SIZE, (0, 0, 2), 0, -30, 40)
    pixels = drawn(gl, DrawList(camera, floor=Floor(colour=(0, 0, 0), gloss=1)), content_of(pack))
    red, green, _ = at(pixels, (70, 0, -44), camera)
    assert red > green + 10


def test_a_thing_is_dimmed_and_left_out_at_once(gl, selections):
    plain = DrawList(EYE)
    shots = [plain, evolve(plain, brightness=0.3), plain, evolve(plain, without=[(10, 0, 0)])]
    assert_as_if_nothing_were_kept(gl, place(PackBuilder()), shots, selections)


def test_a_thing_follows_its_keys(gl, selections):
    pack = PackBuilder()
    pack.place(board(pack), path=[(0, (10, 15), 150), (1, (10, -9), 200)])
    assert assert_as_if_nothing_were_kept(gl, pack, [DrawList(EYE)] * 30, selections) < 10


def test_panes_that_pass_each_other_are_blended_in_order(gl, selections):
    pack = PackBuilder()
    place(pack, texture=image([[(*RED, 180)]], 8), alpha_mode=AlphaMode.BLEND)
    glass = pack.texture(image([[(*BLUE, 180)]], 8), exact=True)
    pack.name("card", board(pack, WHITE, texture=glass, alpha_mode=AlphaMode.BLEND))
    shots = [DrawList(EYE, figures=[CARD._replace(at=(9.7 + 0.08 * n, 0, 4))]) for n in range(8)]
    assert_as_if_nothing_were_kept(gl, pack, shots, selections)


def test_a_flag_waves_between_its_keys_as_it_does_after_a_seek(gl):
    pack = PackBuilder()
    part = Part(pack.nurbs(waving_flag(6, 4, seconds=0.4)), two_sided=True, glows=True)
    pack.place(pack.model([part], y_up=False), (6, -2, 3), 30)
    content = content_of(pack)
    drawn(gl, content=content)
    played = film(gl, content, [DrawList(EYE)] * 30, Renderer())
    assert (bright(played[4]) != bright(played[5])).any()
    for number in 29, 23, 14, 5, 4:
        assert (
            np.abs(drawn(gl, content=content, seconds=number / 60) - played[number]).mean() < 0.02
        )
