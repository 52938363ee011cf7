"""Seeking, rewinding and changes of speed, in a recording and in a live broadcast."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.broadcast.format.cues import CameraShot, Clip, Cue, Framing
from gameod.broadcast.format.layers import Layers
from gameod.broadcast.viewer import spectator as spectator_module
from gameod.broadcast.viewer.highlights import Highlight, highlights, is_weighty
from gameod.broadcast.viewer.playhead import Playhead
from gameod.broadcast.viewer.viewing import SPEEDS
from gameod.client.picture import Status
from gameod.games.racing import Racing
from tests.broadcast.footage import race, recording, recording_player
from tests.broadcast.shows import assert_saw_the_log, show, watching

quick = settings(max_examples=20, deadline=None, derandomize=True)


@pytest.fixture(scope="module")
def data():
    return recording()


def seen(playhead):
    nearby = playhead.nearby
    return playhead.picture(), nearby.world, dict(nearby.scenery), dict(nearby.players)


@quick
@given(st.lists(st.floats(-3, 3) | st.floats(-70, 70), max_size=12), st.floats(0, 74))
def test_a_position_looks_the_same_by_any_way(steps, position):
    playhead = Playhead(Racing(), race()[0])
    for step in steps:
        position, fresh = max(0, min(position + step, 74.9)), Playhead(Racing(), race()[0])
        assert playhead.seek(position) and fresh.seek(position)
        assert seen(playhead) == seen(fresh)


def test_reverse_play_retraces_every_picture_without_starting_again():
    playhead, places = Playhead(Racing(), race()[0]), [5 + step / 4 for step in range(200)]
    forwards = [(playhead.seek(place), seen(playhead), id(playhead.nearby)) for place in places]
    backwards = [
        (playhead.seek(place), seen(playhead), id(playhead.nearby)) for place in reversed(places)
    ]
    assert backwards[::-1] == forwards
    assert len({each[1][1].round for each in forwards}) > 1


@quick
@given(st.lists(st.tuples(st.floats(-5, 20), st.sampled_from(SPEEDS), st.floats(0, 1)), max_size=8))
def test_a_recording_tells_each_outcome_once_however_it_is_watched(data, moves):
    player, news = recording_player(data), []
    player.closes = False
    for place, player.speed, seconds in moves:
        player.seek(place)
        player.advance(seconds)
        news += player.news()
    player.seek(math.inf)
    player.leave()
    lines = [outcome.line for outcome in news + player.news()]
    assert lines == race()[1][: len(list(player.recording.lines()))] != []


def test_a_recording_plays_at_its_speed_and_tells_no_outcome_early(data):
    player = recording_player(data)
    player.survey()
    player.shift(-99)
    player.advance(10)
    assert (player.speed, player.seconds) == (0.1, pytest.approx(1))
    player.shift(99)
    player.advance(0.25)
    player.paused = True
    player.advance(5)
    assert (player.speed, player.seconds, player.status) == (16, pytest.approx(5), Status.PLAYING)
    due = [line for line in race()[1] if line["tick"] < player.picture().tick - 3]
    assert [outcome.line for outcome in player.news()] == due


def test_a_spectator_pauses_rewinds_and_catches_up_without_touching_the_news(monkeypatch):
    monkeypatch.setattr(spectator_module, "REWIND_CHUNKS", 50)
    c = show()
    spectator = (host := watching(c)).node
    c.run(6)
    then, spectator.paused = spectator.playhead().picture(), True
    assert then.tick == pytest.approx(spectator.picture().tick, abs=0.01)
    c.run(3)
    assert (spectator.playhead().picture(), spectator.behind) == (then, pytest.approx(3, abs=0.2))
    spectator.seek(spectator.seconds - 2)
    assert spectator.playhead().picture().tick == pytest.approx(then.tick - 120, abs=4)
    spectator.paused, spectator.speed = False, 4
    c.run(2)
    assert (spectator.behind, spectator.speed) == (0, 1)

    spectator.paused = True  # for longer than frames are kept
    c.run(13)
    assert 5 < spectator.behind < 12
    assert spectator.playhead().holds(spectator.playhead().position)
    assert len(spectator.playhead().frame_store.frames) <= 50 + spectator_module.KEYFRAME_EVERY
    assert_saw_the_log(c, host)


def test_highlights_take_the_directors_shot_and_replay_or_else_a_chase(data):
    marks = list(recording_player().playhead().marks(8, 55))
    decided = next(mark.at for mark in marks if mark.outcome.type == "round_end")
    at, crash = next(mark for mark in marks if mark.at == decided)
    at, shot = int(at), CameraShot(Framing.ORBIT, crash.actors[:1])
    live, replay = Cue(0, shot), Cue(60, shot, Clip(100 * (at - 2), 50))
    cues = {0: live, at + 4: Cue(at + 4, CameraShot(Framing.OVERHEAD)), 60: replay}
    cues[70] = Cue(70, CameraShot(Framing.OVERHEAD))
    directed = recording_player(recording({number: Layers(cue) for number, cue in cues.items()}))
    scenes = highlights(directed, range(75), 30)
    assert scenes == [Highlight(range(max(at - 13, 0), at + 4)), Highlight(range(60, 70))]

    plain = recording_player(data)
    scenes = highlights(plain, range(75), 45)
    weighty = [mark.at * 5 for mark in plain.marks if is_weighty(mark.outcome)]
    assert 20 < sum(len(scene.chunks) for scene in scenes) <= 45
    assert all(s.shot and any(int(at) in s.chunks for at in weighty) for s in scenes)
