import numpy as np
import pytest

from gameod.broadcast.director.camera import Actor
from gameod.broadcast.format.cues import CameraShot, Cue, Framing
from gameod.experiments import director
from gameod.experiments.harness.results import column
from gameod.experiments.harness.workers import Workers
from gameod.experiments.workloads import race_footage
from gameod.experiments.workloads.race_footage import STILLS_A_CHUNK, Footage, Still
from gameod.experiments.workloads.shot_judge import SCREEN, in_frame, judge, takes_of, visible
from gameod.ui.render.camera import Camera

CAR = Actor(0, 0, 90, 1)


@pytest.mark.parametrize(("y", "height", "seen"), [(-3, 3, 0), (-3, 30, 9), (3, 3, 9), (0, 3, 3)])
def test_the_judge_sees_over_a_wall_only_from_high_enough(y, height, seen):
    assert visible(np.array([0, -20, height]), CAR, np.array([[-9, y, 9, y]])).sum() == seen


@pytest.mark.parametrize(("x", "y", "good"), [(0, -38, True), (0, -40, False), (20, -20, False)])
def test_the_judge_wants_the_car_whole_and_large_enough(x, y, good):
    assert in_frame(Camera(SCREEN, (x, y, 0.6), 90, 0), CAR, 24) == good


@pytest.mark.parametrize(("pitch", "overhead"), [(45, 0), (52, 4)])
def test_the_judge_finds_a_short_shot_a_dead_car_and_a_high_camera_by_any_name(pitch, overhead):
    stills = [
        Still(2 * index, {1: CAR} if index < 60 else {}, 1) for index in range(20 * STILLS_A_CHUNK)
    ]
    first, second = (
        CameraShot(framing, (1,), pitch=pitch) for framing in (Framing.DOLLY, Framing.ORBIT)
    )
    footage = Footage(stills, [], len(stills))
    verdict = judge(footage, takes_of(footage, [Cue(0, first)] * 5 + [Cue(5, second)] * 15))
    found = [verdict[name] for name in ("shortest", "lingering", "longest_on_dead", "from_above")]
    assert found == pytest.approx([1, 1, 2, overhead])


def test_the_director_shows_more_crashes_than_the_leader_or_chance(monkeypatch):
    monkeypatch.setattr(race_footage, "TAIL_SECONDS", 14)
    monkeypatch.setattr(race_footage, "RULES", ["round_seconds=20", "arena_size=90"])
    result = director.run(director.Parameters(cars=5, rounds=1, seeds=1, pictures=0), Workers())
    ours, _, *others = column(result.rows, "shown")
    assert column(result.rows, "crashes")[0] == 4 >= ours > max(others)
    assert column(result.rows, "shortest")[0] > 1.99
    assert [column(result.rows, name)[0] for name in ("wide", "winners_seen", "stray_replay")] == [
        1,
        1,
        0,
    ]
    assert column(result.rows, "wide")[2:] == [0, 0]
    assert len(result.plot().axes) == 4
