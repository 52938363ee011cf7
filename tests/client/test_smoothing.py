"""A smoother on its own, told of any acts with any delay."""

import math
from itertools import accumulate, pairwise

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from gameod.client.smoothing import Smoother, timer_step
from gameod.game import TICK_RATE, Track
from tests.client.acrobats import DASH_SPEED, TELEPORT, WALL, Acrobat, Acrobats, Stunt

GAME = Acrobats()
quick = settings(max_examples=60, phases=[Phase.generate])  # shrinking an act takes minutes
rates = st.sampled_from([30, 60, 144])
delays = st.integers(0, 30)
runs = st.integers(-9, 9)
stunts = st.builds(
    Stunt,
    run=runs,
    rise=st.sampled_from([0, 0, 7, 14]),
    bounces=st.integers(0, 2),
    dash=st.sampled_from([0, 0, 0, -1, 1]),
    circle=st.sampled_from([False, False, False, True]),
)


def events_of(first, commands):
    """`commands` are (ticks since the last, command)."""
    events = [(0, first)]
    for wait, command in commands:
        tick, body = events[-1]
        events.append((tick + wait, GAME.control(GAME.advance(body, wait), command, None)))
    return events


def watch(events, lateness, rate, ticks, timed=True):
    """Each frame's time, and the body as it is shown. An event is heard after its lateness."""
    heard_at = [0, *(tick + late for (tick, _), late in zip(events[1:], lateness, strict=False))]
    heard_at = list(accumulate(heard_at, max))  # an update repeats the events not yet acknowledged
    track = Track(GAME.advance, 0, events[:1])
    smoother, frames = Smoother(GAME, track, 0, timed=timed), []
    for frame in range(ticks * rate // TICK_RATE):
        time = frame * TICK_RATE / rate
        track.states = [event for event, at in zip(events, heard_at, strict=True) if at <= time]
        frames.append((time, smoother.show(track, time)))
    return frames


def steps(frames):
    return [math.dist((a.x, a.y), (b.x, b.y)) for (_, a), (_, b) in pairwise(frames)]


@quick
@given(
    st.lists(st.tuples(st.integers(1, 30), stunts), max_size=6),
    st.lists(delays, min_size=6, max_size=6),
    rates,
    st.booleans(),
)
def test_a_body_stays_within_bounds_never_jumps_and_catches_up(commands, lateness, rate, timed):
    events = events_of(Acrobat(x=WALL - 200), commands)
    frames = watch(events, lateness, rate, events[-1][0] + 130, timed)
    assert all(shown.y >= -1e-9 and shown.x <= WALL + 1e-9 for _, shown in frames)
    fastest = math.hypot(DASH_SPEED + 9 + 7, 14 + 7)  # every stunt at once
    assert max(steps(frames)) <= 2.4 * fastest * TICK_RATE / rate
    time, last = frames[-1]
    true = GAME.pose(Track(GAME.advance, 0, events).at(math.floor(time)))
    assert last.tick == pytest.approx(time)
    assert math.dist((last.x, last.y), true[:2]) <= 10


@quick
@given(runs, st.integers(7, 20), delays, rates)
def test_a_jump_is_drawn_to_its_top_at_any_pace_and_delay(run, rise, delay, rate):
    events = events_of(Acrobat(x=-2000, run=run), [(10, Stunt(run=run, rise=rise))])
    frames = watch(events, [delay], rate, 120)
    top = rise * (rise + 1) // 2
    assert top - 1 <= max(shown.y for _, shown in frames) <= top + 1e-9


@quick
@given(delays, rates)
def test_a_timer_is_in_step_again_as_long_after_the_news_as_the_news_took(delay, rate):
    frames = watch(events_of(Acrobat(), [(10, Stunt(run=5))]), [delay], rate, 90)
    late = [time for time, shown in frames if shown.tick < time - 1e-6]
    assert max(late, default=0) <= 10 + 2 * delay + 2


@quick
@given(runs, delays, rates, st.booleans())
def test_a_body_that_teleports_is_never_drawn_on_the_way(run, delay, rate, timed):
    far = 3 * TELEPORT
    events = events_of(Acrobat(x=-5000, run=run), [(10, Stunt(run=run, teleport=far))])
    frames = watch(events, [delay], rate, 60, timed)
    assert [step > far / 2 for step in steps(frames) if step > 40] == [True]


@quick
@given(st.lists(st.tuples(st.integers(1, 30), stunts), max_size=4), delays)
def test_the_players_own_timer_is_always_the_present(commands, delay):
    frames = watch(events_of(Acrobat(), commands), [delay] * 4, 60, 150, timed=False)
    assert all(shown.tick == time for time, shown in frames)


def test_a_jump_that_is_heard_and_settled_between_two_frames_is_still_drawn():
    first, jump, landed = events_of(Acrobat(), [(5, Stunt(rise=14)), (30, Stunt(run=1))])
    smoother = Smoother(GAME, Track(GAME.advance, 0, [first]), 40)
    track = Track(GAME.advance, 0, [landed])
    assert max(smoother.show(track, time, [first, jump]).y for time in range(41, 80)) == 105


def test_a_body_that_was_shown_past_where_it_came_to_rest_slides_back_and_waits():
    track = Track(GAME.advance, 0, [(0, Acrobat(run=3))])
    smoother = Smoother(GAME, track, 0)
    resting = Track(GAME.advance, 1, [(10, Acrobat(x=30, run=3))], resting=True)
    xs = [smoother.show(track if time < 30 else resting, time).x for time in range(60)]
    assert max(abs(b - a) for a, b in pairwise(xs)) <= 2.5 * 3
    assert xs[-10:] == [30] * 10


def test_a_body_that_has_had_no_command_for_an_hour_is_advanced_by_seconds_at_most():
    asked = []

    class Counting(Acrobats):
        def advance(self, body, ticks):
            asked.append(ticks)
            return super().advance(body, ticks)

    game, hour = Counting(), 3600 * TICK_RATE
    track = Track(game.advance, 0, [(0, Acrobat(run=-1))])
    smoother = Smoother(game, track, hour)
    track.at(hour)
    asked.clear()
    for tick in range(hour, hour + 600):
        assert smoother.show(track, tick).x == track.at(tick).x == -tick
    assert max(asked) <= 4 * TICK_RATE


@given(st.floats(-50, 50), st.floats(0.1, 4))
def test_a_motion_timer_meets_its_reference_from_either_side_without_overshooting(
    difference, frame
):
    sign = math.copysign(1, difference)
    for _ in range(math.ceil(2 * abs(difference) / frame)):
        step = timer_step(difference, frame)
        assert frame / 4 <= step <= 2 * frame
        difference += step - frame
        assert difference * sign > -1e-9
    assert abs(difference) < 1e-9
