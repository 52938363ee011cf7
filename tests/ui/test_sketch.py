"""What a sketch is given: the mouse, text, sounds, a scrolling camera and the HUD."""

import io
import math
import wave
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np
import pygame
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.game import Pose, Simulation
from gameod.packs import PackBuilder
from gameod.painter import Action
from gameod.sketch import Sketch, draw_text, tone
from gameod.testing import Cluster
from gameod.ui.sketch_painter import sketch_painter
from gameod.ui.sketching.camera import frame_place, frame_shot
from tests.ui.seats import Seat, click, down, tap, typed

GRASS = (0, 90, 0)
SIZE = 320, 180
START = 1000, 500
HUD_PARTS = ("labels", "scores", "hints", "connection", "news")


@dataclass(frozen=True)
class Input:
    x: int = 0
    jump: bool = False


@dataclass(frozen=True)
class Note:
    text: str
    at: tuple[int, int]


@dataclass
class World:
    places: dict[int, int] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    jumps: int = 0


class Meadow(Simulation[World, Input]):
    action_type = Note

    def start(self, rules, seed):
        return World()

    def step(self, world, step):
        for player, held in step.inputs.items():
            world.places[player] = world.places.get(player, START[0]) + held.x
            world.jumps += held.jump
        for player, note in step.actions:
            world.notes.append(note)
            step.cue("note")
            step.outcome("note", [player])

    def poses(self, world):
        players = {player: Pose(x, START[1]) for player, x in world.places.items()}
        return {("tree", 1): Pose(1100, 500, facing=45), **players}

    def scores(self, world):
        return dict.fromkeys(world.places, world.jumps)


class MeadowSketch(Sketch):
    size = SIZE
    world_size = 4000, 1000
    buttons = {"jump": ("SPACE", "mouse:right", "T")}  # noqa: RUF012
    hidden = HUD_PARTS

    def __init__(self):
        self.font = pygame.font.Font(None, 12)
        self.writing = False
        self.wheel = self.cues = 0
        self.sounds = []

    def command(self, keys):
        return Input(keys.x, "jump" in keys.tapped)

    def actions(self, keys):
        self.keys = keys
        self.wheel += keys.wheel
        for text in [*keys.clicked, *filter(None, [keys.line])]:
            yield Note(text, keys.mouse)

    def typing(self, scene):
        return self.writing

    def draw(self, screen, scene):
        self.scene = scene
        self.cues += len(scene.cues)
        screen.fill(GRASS)
        while self.sounds:
            scene.play(*self.sounds.pop())

    def news(self, outcome):
        return "a note"


def wav(samples):
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, 22_050, 0, "NONE", ""))
        writer.writeframes((samples * 30_000).astype("<i2").tobytes())
    return file.getvalue()


@pytest.fixture
def meadow():
    """The window is twice the picture's size."""
    builder = PackBuilder()
    builder.name("pop.wav", builder.file(wav(np.full(2205, 0.5))))
    builder.name("notes.txt", builder.file(b"not a sound"))
    seat = Seat(Meadow(), (), window=(640, 360), content=builder.build())
    seat.sketch = seat.match.painter.sketch
    with closing(seat.window):
        yield seat


def drawn(seat, frames):
    for _ in range(frames):
        seat.frame()


def settled(seat):
    seat.frames(70)
    return seat.cluster.match("a").state.timeline.world


def test_each_click_of_a_frame_has_its_own_button_and_place_in_the_world(meadow):
    meadow.frame(*click((0, 0)), *click((320, 180), 2), *click((639, 359), 3), *click((20, 0), 6))
    assert settled(meadow).notes == [
        Note("left", (840, 410)),
        Note("middle", START),
        Note("right", (1159, 589)),
        Note("back", (850, 410)),
    ]


@pytest.mark.parametrize(("at", "nearest"), [((3, 180), (0, 90)), ((999, 359), (319, 179))])
def test_the_mouse_beside_the_picture_is_at_its_edge_and_clicks_nothing(at, nearest):
    seat = Seat(Meadow(), (), window=(1000, 360))
    with closing(seat.window):
        seat.frame(*click(at))
        sketch = seat.match.painter.sketch
        assert sketch.keys.pointer == sketch.scene.pointer == nearest
        seat.frame(*click((500, 180)))
        assert settled(seat).notes == [Note("left", START)]


def test_a_game_that_is_steered_with_the_mouse_can_hide_the_hint_for_the_arrows():
    pointed = type("Pointed", (MeadowSketch,), {"hidden": {"move"}})
    assert list(sketch_painter(Meadow(), MeadowSketch).hints) == ["move", "jump"]
    assert list(sketch_painter(Meadow(), pointed).hints) == ["jump"]


def test_a_pose_that_is_a_plain_pair_is_named():
    class Paired(Meadow):
        def poses(self, world):
            return {"tree": (1, 2)}

    cluster = Cluster(Paired(), mirrors=1)
    player = cluster.join("a")
    cluster.run(3)
    with pytest.raises(TypeError, match=r"poses gives \(1, 2\) for 'tree', but must give a Pose"):
        player.node.picture()


def test_a_tap_of_a_key_or_a_bound_click_is_held_for_one_tick_of_a_simulation(meadow):
    meadow.frame(*tap("SPACE"), *click((5, 5), pygame.BUTTON_RIGHT), seconds=1 / 240)
    for _ in range(20):
        meadow.frame(seconds=1 / 240)
    assert settled(meadow).jumps == 2


def test_the_wheel_is_counted_and_is_no_click(meadow):
    meadow.frame(*click((5, 5), 4), *click((5, 5), 4), *click((5, 5), 4))
    meadow.frame(*click((5, 5), 5))
    assert settled(meadow).notes == []
    assert meadow.sketch.wheel == 2


def test_a_drag_holds_its_button(meadow):
    press, release = click((5, 5))
    meadow.frame(press)
    meadow.frame(pygame.event.Event(pygame.MOUSEMOTION, pos=(100, 50), rel=(95, 45)))
    assert (meadow.sketch.keys.mouse_held, meadow.sketch.keys.pointer) == ({"left"}, (50, 25))
    meadow.frame(release)
    assert not meadow.sketch.keys.mouse_held


def test_typed_text_presses_no_button_and_opens_no_chat(meadow):
    meadow.sketch.writing = True
    for key, text in ("D", "d"), ("SPACE", " "), ("T", "t"), ("E", "é"), ("Y", "y"):
        meadow.frame(down(key), typed(text))
    meadow.frame(*tap("BACKSPACE"))
    assert meadow.sketch.scene.line == "d té"
    meadow.frame(*tap("RETURN"))
    assert not meadow.match.typing
    world = settled(meadow)
    assert [note.text for note in world.notes] == ["d té"]
    assert (world.jumps, world.places[1]) == (0, START[0])


def test_enter_on_an_empty_line_opens_the_chat_which_then_has_the_text_and_the_mouse(meadow):
    meadow.sketch.writing = True
    meadow.frame(*tap("RETURN"))
    assert meadow.match.typing
    meadow.frame(typed("hello"), *click((5, 5)), *tap("RETURN"))
    assert settled(meadow).notes == []
    assert meadow.sketch.scene.line == ""


def test_a_key_that_the_game_uses_does_not_open_the_chat(meadow):
    meadow.frame(*tap("T"))
    assert not meadow.match.typing
    assert settled(meadow).jumps == 1


def test_the_scene_is_predicted_and_a_cue_comes_once(meadow):
    meadow.frame(*click((5, 5)))
    drawn(meadow, 3)
    scene = meadow.sketch.scene
    assert (len(scene.world.notes), len(scene.nearby.world.notes)) == (1, 0)
    assert scene.places["tree", 1] == (1100, 500)
    assert scene.poses["tree", 1].facing == 45
    drawn(meadow, 70)
    assert meadow.sketch.cues == 1


def test_the_camera_follows_the_player(meadow):
    meadow.frame(down("RIGHT"))
    drawn(meadow, 30)
    scene = meadow.sketch.scene
    assert scene.camera[0] > 840 + 20
    assert tuple(map(math.floor, scene.to_screen(scene.places[scene.me]))) == (160, 90)


@pytest.mark.parametrize("shown", [None, *HUD_PARTS])
def test_each_part_of_the_hud_can_be_hidden_by_itself(monkeypatch, shown):
    monkeypatch.setattr(MeadowSketch, "hidden", set(HUD_PARTS) - {shown})
    seat = Seat(Meadow(), (), window=(640, 360))
    with closing(seat.window):
        seat.frame(*click((5, 5)))
        seat.frames(45)
        seat.frame()
        pixels = pygame.surfarray.array3d(seat.window.surface).astype(int)
    marked = np.argwhere(np.abs(pixels - GRASS).max(axis=2) > 8)
    assert bool(len(marked)) == bool(shown)
    if shown == "labels":
        assert marked.mean(axis=0) == pytest.approx((320, 170), abs=4)


@pytest.fixture
def heard(meadow, monkeypatch):
    played = []
    monkeypatch.setattr(meadow.window.speaker, "_begin", played.append)
    return played


def test_a_sound_streams_in_by_name_and_comes_from_its_side(meadow, heard):
    meadow.sketch.sounds.append(("pop.wav", (1150, 500)))
    drawn(meadow, 58)
    [stereo] = heard
    assert len(stereo) == pytest.approx(4410, abs=20)
    left, right = stereo[2000]
    assert right > 1.5 * left > 0


def test_sounds_that_are_made_in_one_frame_all_play(meadow, heard):
    meadow.sketch.sounds += [(tone(440, 0.01),), (tone(880, 0.01),)]
    meadow.frame()
    assert len(heard) == 2


def test_a_missing_or_damaged_sound_is_reported_once(meadow, heard):
    meadow.sketch.sounds += [("bang.wav",), ("bang.wav",), ("notes.txt",)]
    drawn(meadow, 58)
    assert not heard
    first, second = sorted(meadow.match.content.problems)
    assert first.startswith("cannot play 'notes.txt'")
    assert second == "the pack has no sound 'bang.wav'"


def test_without_a_sound_device_a_sketch_is_silent(meadow, heard):
    pygame.mixer.quit()
    meadow.sketch.sounds += [("pop.wav",), (tone(440, 0.01),)]
    drawn(meadow, 3)
    assert not heard
    assert not meadow.match.content.problems


def test_the_overlay_has_the_round_trip_and_the_bytes_of_each_field(meadow):
    meadow.frame(*tap("F4"), down("RIGHT"))
    drawn(meadow, 70)
    rows = dict(meadow.match.network.connection_rows())
    assert 400 <= int(rows["Round trip"].split()[0]) < 450
    assert "Rollback depth" in rows
    (name, size, rate), *still = meadow.match.network.field_rows()
    assert (name, size) == ("places", 5)
    assert rate > 0
    assert sorted(still) == [("jumps", 1, 0), ("notes", 1, 0)]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"buttons": {"jump": "space"}}, "no input 'space'; did you mean 'SPACE'"),
        ({"buttons": {"jump": ("ENTER",)}}, "did you mean 'RETURN'"),
        ({"buttons": {"fire": ("mouse:lfet",)}}, "did you mean 'mouse:left'"),
        ({"hidden": "score"}, "no part of the HUD 'score'; did you mean 'scores'"),
    ],
)
def test_a_misspelt_name_in_a_sketch_is_refused(members, message):
    with pytest.raises(ValueError, match=message):
        sketch_painter(Meadow(), type("Misspelt", (MeadowSketch,), members))


def test_a_misspelt_input_of_a_painter_is_refused():
    with pytest.raises(ValueError, match="did you mean 'pad:a'"):
        Action("jump", "Jump", ("pad:A",))


def test_asking_for_a_misspelt_button_is_an_error(meadow):
    meadow.frame()
    keys = meadow.sketch.keys
    assert "jump" not in keys.held
    for names, word, meant in (keys.held, "jmup", "jump"), (keys.clicked, "lfet", "left"):
        with pytest.raises(ValueError, match=f"'{word}'; did you mean '{meant}'"):
            _ = word in names


def test_text_is_drawn_at_its_anchor():
    surface = pygame.Surface((200, 100))
    box = draw_text(surface, "Score\n7", (190, 10), colour="red", anchor="topright")
    assert box.topright == (190, 10)
    inked = np.argwhere(pygame.surfarray.array_red(surface))
    assert all(box.collidepoint(pixel) for pixel in (inked.min(0).tolist(), inked.max(0).tolist()))
    assert inked[:, 1].max() > box.centery


def shown_part(framing):
    left, top = np.add(framing.camera, framing.crop)
    return left, top, left + SIZE[0] / framing.zoom, top + SIZE[1] / framing.zoom


PLACES = st.tuples(st.floats(0, 4000), st.floats(0, 1000))


@settings(max_examples=100, derandomize=True)
@given(PLACES, st.floats(1, 5000), st.lists(PLACES, min_size=1, max_size=3))
def test_a_shot_keeps_its_first_player_in_view_and_shows_only_the_world(centre, span, actors):
    left, top, right, bottom = shown_part(frame_shot(MeadowSketch, centre, span, actors))
    assert min(left, top, 4000.001 - right, 1000.001 - bottom) >= 0
    x, y = actors[0]
    assert left - 1 <= x <= right + 1
    assert top - 1 <= y <= bottom + 1


def test_a_world_may_have_no_end():
    endless = type("Endless", (MeadowSketch,), {"world_size": (math.inf, 100)})
    assert frame_place(endless, (1e9, 50)).camera == (10**9 - 160, 0)


def test_the_overlay_counts_the_bodies_of_a_game(seat):
    seat.frame(*tap("F4"))
    seat.frame(*tap("Q"))
    drawn(seat, 8)
    [(size, rate)] = [row[1:] for row in seat.match.network.field_rows() if row[0] == "(bodies)"]
    assert 0 < size < rate
