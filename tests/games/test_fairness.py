"""Starts favour nobody, and the bots drive as people do."""

import itertools
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.experiments.workloads.bot_rounds import bot_rounds
from gameod.games.racing import Racing
from gameod.games.racing.maps import Map, outlines, turned
from gameod.games.racing.starts import starting_cars
from gameod.games.racing.state import METRE, Drive, Race, Rules
from gameod.space import Dice
from gameod.testing.backlog import Backlog

maps = st.sampled_from(Map.presets())
sizes = st.integers(40, 1500)
seeds = st.integers(0, 2**32)


def field_of(plan, metres, count, seed):
    race = Race(Rules(map=plan), Dice(seed), size=metres * METRE)
    return race.size, starting_cars(race, count, hold=0)


def quarter_turned(line, size, quarters):
    x, y = turned(line.x - size // 2, line.y - size // 2, quarters)
    return x + size // 2, y + size // 2, (line.heading + 90 * quarters) % 360


@pytest.mark.parametrize("plan", Map.presets(), ids=lambda plan: plan.name)
@pytest.mark.parametrize("cars", [2, 4])
def test_idle_cars_draw(plan, cars):
    rules = Rules(countdown_seconds=0, pause_seconds=0, map=plan)
    for played in itertools.islice(bot_rounds(rules, [0] * cars), 3):
        assert played.outcomes[-1].details["winner"] is None
        assert len({outcome.tick for outcome in played.outcomes[1:]}) == 1


@given(maps, sizes, st.sampled_from([2, 4, 8, 12, 16, 20, 64]), seeds)
@settings(max_examples=40)
def test_the_arena_looks_the_same_after_a_turn(plan, metres, count, seed):
    size, cars = field_of(plan, metres, count, seed)
    quarters = 2 if count == 2 else 1
    assert {quarter_turned(car.line, size, quarters) for car in cars} == {c.line for c in cars}
    edges = {edge for outline in outlines(plan, size) for edge in outline}
    assert {(quarter_turned(line, size, 1), length) for line, length in edges} == edges


@given(maps, sizes, st.integers(3, 16), seeds)
@settings(max_examples=40)
def test_any_small_field_is_evenly_spread_and_equally_far_out(plan, metres, count, seed):
    size, cars = field_of(plan, metres, count, seed)
    radii = [math.dist(car.position, (size / 2, size / 2)) / size for car in cars]
    gaps = [(b.heading - a.heading) % 360 for a, b in itertools.pairwise([*cars, cars[0]])]
    assert radii == pytest.approx([0.4] * count, abs=0.001)
    assert max(gaps) - min(gaps) <= 1


@given(maps, st.integers(17, 300), seeds)
@settings(max_examples=15)
def test_nobody_in_a_crowd_starts_in_an_obstacle_or_on_another_car(plan, count, seed):
    size, cars = field_of(plan, 1000, count, seed)
    assert len({car.position for car in cars}) == count
    assert all(plan.clearance(car.x // METRE - 500, car.y // METRE - 500) > 5 for car in cars)
    assert all(0 < at < size for car in cars for at in car.position)


@given(maps, st.sampled_from([2, 4]), st.sampled_from(["survival", "zone"]), seeds, st.randoms())
@settings(max_examples=12)
def test_drivers_who_all_do_the_same_always_draw(plan, cars, mode, seed, random):
    script = [Drive(random.choice([0] * 20 + [90, -90, 37, -11]), 1) for _ in range(40)]
    rules = Rules(70, 4, 0, 0, map=plan, mode=mode, zone_seconds=1)
    backlog = Backlog(Racing(), rules, [0] * cars, seed)
    backlog.play(320, lambda player, tick: script[tick % 40])
    ends = [outcome for outcome in backlog.single_server if outcome.type == "round_end"]
    assert {end.details["winner"] for end in ends} == {None}


def test_bots_that_are_boxed_in_turn_a_few_times_a_second_and_by_at_most_a_right_angle():
    rules = Rules(arena_size=60, countdown_seconds=0, pause_seconds=0)
    rounds = itertools.islice(bot_rounds(rules, [1, 2, 3, 3]), 4)
    drives = [turns for played in rounds for turns in played.turns.values()]
    assert sum(map(len, drives)) > 100
    assert max(abs(degrees) for turns in drives for _, degrees in turns) == 90
    assert min(b - a for turns in drives for (a, _), (b, _) in itertools.pairwise(turns)) >= 6
