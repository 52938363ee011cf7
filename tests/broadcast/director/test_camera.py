import math
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.broadcast.director.camera import Actor, CameraRig
from gameod.broadcast.format.cues import CameraShot, Clip, Cue, Framing
from gameod.space.viewpoint import shortest_turn
from tests.broadcast.director.puppets import pixels


def racers(position):
    """The first takes a square corner at 30 m/s after a second."""
    run = 6 * position
    first = Actor(run, 0, 0, 1) if position < 5 else Actor(30, run - 30, 90, 1)
    return {1: first, 2: Actor(90, -40 + run, 90, 1)}


def filmed(shot, figures=racers, fps=30, end=15):
    rig, steps = CameraRig(), round(end * fps / 5)
    positions = [end * step / steps for step in range(steps + 1)]
    return [(at, rig.viewpoint(Cue(0, shot), at, figures(at))) for at in positions]


@pytest.mark.parametrize("framing", Framing)
@pytest.mark.parametrize("staged", [False, True])
def test_a_bare_or_staged_shot_holds_its_subject_smoothly_and_alike_at_any_frame_rate(
    framing, staged
):
    shot = CameraShot(framing, (1, 2), 20, mark=(160, 0)) if staged else CameraShot(framing, (1,))
    views = filmed(shot)
    assert all(pixels(view, racers(at)[1]) > 12 for at, view in views)
    steps = pairwise(views)
    assert max(math.dist(a.position, b.position) for (_, a), (_, b) in steps) < 3.5
    slow, fast = (filmed(shot, fps=fps)[-1][1] for fps in (10, 120))
    assert math.dist(slow.position, fast.position) < 1
    assert abs(shortest_turn(slow.yaw, fast.yaw)) < 3


@pytest.mark.parametrize("gap", [2, 15, 400])
def test_a_two_shot_holds_both_at_any_gap(gap):
    pair = {1: Actor(0, 0, 0, 0.5), 2: Actor(-gap, gap, 0, 0.5)}
    view = CameraRig().viewpoint(Cue(0, CameraShot(Framing.TWO_SHOT, (1, 2))), 0, pair)
    assert (pixels(view, pair[1]) > 24, pixels(view, pair[2]) > 0) == (True, True)


@pytest.mark.parametrize("shot", [CameraShot(Framing.OVERHEAD), CameraShot(Framing.CHASE, (9,))])
def test_the_overview_holds_everyone_and_stands_in_for_a_missing_subject(shot):
    assert all(pixels(view, each) for at, view in filmed(shot) for each in racers(at).values())


def test_the_camera_stays_where_its_subject_vanished():
    views = filmed(CameraShot(Framing.CHASE, (1,)), lambda at: racers(at) if at <= 4 else {})
    assert math.dist(views[-1][1].focus, (24, 0)) < 0.1


@pytest.mark.parametrize(("mark", "x"), [(None, 500), ((0, 0), 0)])
def test_a_respawn_is_followed_unless_the_shot_is_of_a_place(mark, x):
    shot = CameraShot(Framing.CHASE, (1,), mark=mark)
    views = filmed(shot, lambda at: {1: Actor(500 * (at >= 15), 0, 0, 1)})
    assert views[-1][1].focus == (x, 0)


@pytest.mark.parametrize("position", [1, 40])
def test_a_seek_snaps(position):
    rig, cue = CameraRig(), Cue(0, CameraShot(Framing.CHASE, (1,)))
    for at in (4, 4.5, 5, 5.5, 6):
        rig.viewpoint(cue, at, racers(at))
    fresh = CameraRig().viewpoint(cue, position, racers(position))
    assert rig.viewpoint(cue, position, racers(position)) == fresh


def test_an_orbit_goes_on_through_a_freeze():
    rig, shot = CameraRig(), CameraShot(Framing.ORBIT, (1,), start=50)
    cues = [Cue(50, shot, Clip(0, 50))] * 5 + [Cue(55, shot, Clip(250, 0))] * 5
    views = [rig.viewpoint(c, at, racers(c.shown(at))) for at, c in enumerate(cues, 50)]
    assert all(4 < shortest_turn(a.yaw, b.yaw) < 6 for a, b in pairwise(views))


numbers = st.integers(-(2**63), 2**63 - 1) | st.integers(-400, 400)
pairs, triples = (st.none() | st.tuples(*[numbers] * count) for count in (2, 3))
shots = st.builds(
    CameraShot, st.sampled_from(Framing), st.lists(st.integers(1, 3), max_size=3).map(tuple),
    st.none() | numbers, numbers, numbers, pairs, numbers, st.none() | numbers, triples,
)  # fmt: skip


@settings(max_examples=50, deadline=None, derandomize=True)
@given(shots)
def test_any_shot_from_the_wire_gives_a_viewpoint(shot):
    for _, view in filmed(shot, fps=5, end=3):
        assert all(map(math.isfinite, (*view.position, view.yaw, view.pitch, *view.focus)))
        assert (0 < view.fov < 90, view.span > 0) == (True, True)


@pytest.mark.parametrize("framing", [Framing.DOLLY, Framing.ZOOM])
def test_a_shot_that_closes_in_does_so_in_a_flat_picture_too(framing):
    spans = [view.span for _, view in filmed(CameraShot(framing, (1,)), fps=5, end=15)]
    assert spans == sorted(spans, reverse=True)
    assert spans[-1] < 0.8 * spans[0]
