import io
from itertools import pairwise

import pygame
import pytest
from PIL import Image
from pygame.event import Event

from gameod.broadcast.format import images
from gameod.broadcast.format.cues import CameraShot, Clip, Cue, Framing
from gameod.broadcast.format.layers import Layers
from gameod.client.picture import Status
from gameod.connections.connection import Connection
from gameod.errors import ServiceError
from gameod.game import Outcome, Player
from gameod.ui.app import session
from gameod.ui.app.app import App
from gameod.ui.app.session import Kiosk, SpectatorSession
from gameod.ui.painter import Painter
from gameod.ui.render.world import Content
from gameod.ui.spectator.broadcast_picture import BroadcastPicture
from gameod.ui.spectator.keys import Mode
from gameod.ui.spectator.statistics import tally
from gameod.ui.toolkit.canvas import Canvas
from gameod.ui.toolkit.palette import BLACK, GOLD, PLAYERS, Colours
from tests.broadcast.footage import first_crash, recording, recording_player
from tests.ui.seats import give, tap


class Blank(Painter):
    def commands(self, controls, tick, body):
        return []

    def draw(self, canvas, frame):
        canvas.surface.fill(BLACK)


def shown(player, positions):
    """Each frame that the painter is given, and the last picture."""
    broadcast_picture, canvas = (
        BroadcastPicture(Blank(), Content()),
        Canvas(pygame.Surface((480, 270))),
    )
    playhead, frames = player.playhead(), []
    for position in positions:
        playhead.seek(position)
        frames.append(broadcast_picture.draw(canvas, playhead, playhead.cue(position), 0.1))
    return frames, canvas.surface


def replayed(at, actors):
    shot, start = CameraShot(Framing.ORBIT, actors), 100 * (int(at) - 1)
    clips = {52: Clip(start, 50), 58: Clip(start + 300, 0), 60: Clip(start + 300, -50), 66: None}
    return {since: Layers(Cue(since, shot, clip)) for since, clip in clips.items()}


def test_a_replay_runs_slowly_freezes_and_reverses_with_its_crash_shown_once_more():
    at, crash = first_crash()
    player = recording_player(recording(replayed(at, crash.actors)))
    frames, picture = shown(player, [52 + step / 2 for step in range(28)])
    ticks = [frame.picture.tick for frame in frames]
    steps = [round(after - before) for before, after in pairwise(ticks)]
    assert steps == [3] * 12 + [0] * 4 + [-3] * 11
    assert [outcome for frame in frames for outcome in frame.outcomes].count(crash) == 1
    assert [frames[n].seconds for n in (3, 14)] == pytest.approx([0.05, 0], abs=1e-3)
    assert (frames[0].followed, picture.get_at((20, 0))[:3]) == (crash.actors, GOLD)


def test_who_joined_too_late_for_a_replay_stays_live():
    at, crash = first_crash()
    late = recording_player(recording(replayed(at, crash.actors), range(50, 75)))
    (frame,), picture = shown(late, [54])
    assert (frame.picture, picture.get_at((20, 0))[:3]) == (late.playhead().picture(), BLACK)
    assert frame.followed[0] in frame.picture.bodies


def test_with_no_director_the_camera_is_on_a_crash_before_it_happens():
    at, crash = first_crash()
    frames, _ = shown(recording_player(), [step / 2 for step in range(1, int(2 * at))])
    assert frames[-1].followed == crash.actors[:1]


def test_a_picture_shows_even_after_seeking_past_its_pieces():
    Image.new("RGB", (90, 60), (200, 10, 90)).save(file := io.BytesIO(), "png")
    (piece,), name = images.pieces(file.getvalue()), images.name_of(file.getvalue())
    layers = {3: Layers(image=piece), 40: Layers(Cue(40, CameraShot(Framing.OVERHEAD), image=name))}
    _, picture = shown(recording_player(recording(layers)), [45])
    assert picture.get_at((240, 135))[:3] == pytest.approx((200, 10, 90), abs=5)


def test_statistics_count_the_last_match_by_the_games_columns_or_by_type():
    def outcome(kind, *actors, match="new"):
        return Outcome(kind, 0, actors, 0, {}, line={"match": match})

    outcomes = [outcome("hit", 1, match="old"), outcome("hit", 1, 2), outcome("hit", 1)]
    outcomes += [outcome("round_end", 2), outcome("bell")]
    assert tally(outcomes, None) == {"Hit": {1: 2}, "Round end": {2: 1}}
    assert tally(outcomes, {"Caused": ("hit", 1)}) == {"Caused": {2: 1}}


@pytest.fixture
def small(tmp_path):
    (tmp_path / "settings.json").write_text('{"version": 1, "window": [480, 270]}')


def click(app, *at):
    kinds = pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP
    give(app, *(Event(kind, pos=at, button=1) for kind in kinds))


def test_the_keys_and_the_mouse_choose_cameras_and_places(small):
    player, told = recording_player(), []
    with App(menus=False) as app:
        app.begin(SpectatorSession(player, told.append))
        app.step()
        camera_choice = app.match.camera_choice
        give(app, *tap("SPACE"))
        click(app, 49 + 328 // 5, 260)
        assert (player.paused, player.seconds) == (True, pytest.approx(3, abs=0.1))
        give(app, *tap("RIGHT", "EQUALS", "I"))
        assert (player.seconds, player.speed) == (pytest.approx(8, abs=0.1), 2)
        give(app, *tap("HOME", "N"))
        assert any(mark.at == pytest.approx(player.seconds + 3) for mark in player.marks)

        give(app, *tap("2"))
        first = camera_choice.frame.followed
        give(app, *tap("DOWN"))
        assert (camera_choice.mode, camera_choice.frame.followed != first) == (Mode.FOLLOW, True)
        give(app, *tap("3"))
        before = camera_choice.frame.viewpoint
        give(app, Event(pygame.MOUSEMOTION, pos=(9, 99), rel=(50, 0), buttons=(1, 0, 0)))
        assert camera_choice.frame.viewpoint.yaw == pytest.approx(before.yaw - 20)
        give(app, *tap("4"))
        view, bodies = camera_choice.frame.viewpoint, player.playhead().actors().values()
        assert all(abs(body.y - view.focus[1]) < view.span / 2 for body in bodies)

        give(app, *tap("END"))
        app.step()
        assert (app.running, player.paused, player.status) == (True, True, Status.PLAYING)
    assert told == [mark.outcome for mark in player.marks] != []


class Unreachable(Connection):
    """As a connection is once its relay has refused it."""

    def __init__(self):
        self.client, self.closed = recording_player(), False
        self.client.problem, self.client.status = "connection refused", Status.CLOSED

    def poll(self, wait):
        pass

    def close(self):
        self.closed = True


def test_a_kiosk_tries_until_it_has_a_picture_and_keeps_no_settings(small, tmp_path, monkeypatch):
    monkeypatch.setattr(session, "RETRY_SECONDS", 0)
    lost, player = [Unreachable(), Unreachable()], recording_player()
    answers = [ServiceError("no network"), lost[1], player]

    def reconnect(problem):
        if isinstance(answer := answers.pop(0), Exception):
            raise answer
        return answer

    stored = (tmp_path / "settings.json").read_text()
    with App(kiosk=True) as app:
        app.begin(Kiosk(lost[0], reconnect))
        app.step()
        assert app.session.doing == "Connection refused. Trying again"
        app.run(120, until=lambda: app.match)
        give(app, *tap("SPACE", "4"))
        assert (app.match.camera_choice.mode, player.paused, app.menu) == (
            Mode.DIRECTED,
            False,
            None,
        )
        assert app.settings.full_screen and all(each.closed for each in lost)
        give(app, *tap("ESCAPE"))
        assert not app.running
    assert (tmp_path / "settings.json").read_text() == stored


def test_spectators_agree_on_colours_whenever_they_tuned_in():
    players, early, late = (
        {n: Player(f"bot{n}", n, skill=2) for n in range(1, 9)},
        Colours(),
        Colours(),
    )
    early.assign(players)
    players[9] = Player("ada", PLAYERS.index(early[3]))  # as an earlier recording may have it
    for colours in (early, late):
        colours.assign(players)
    assert early == late
    assert len(set(late.values())) == 9
