"""Each experiment in miniature."""

import math
from random import Random

import pytest

from gameod.experiments import critical, policies, sur, timers
from gameod.experiments.harness.intervals import mean, share
from gameod.experiments.harness.results import column, where
from gameod.experiments.harness.workers import Workers
from gameod.experiments.workloads.capped_race import Capped, record, replay
from gameod.experiments.workloads.races import Entrants
from gameod.games.racing import Racing
from gameod.games.racing.envelope import farthest
from gameod.games.racing.state import MAX_IDLE, MAX_SPEED, MIN_SPEED, Car, Drive
from gameod.server.events.pruning import Policy


def always(game, run, nearby):
    return True


DROP_TURNS = Policy(always, keep_critical=False)


@pytest.fixture(scope="module")
def held_key():
    return record(Entrants("held-key", mirrors=2, bots=6, seed=1), seconds=1)


def test_the_need_is_every_event_once_with_headers_twenty_times_a_second(held_key):
    load = held_key.workload
    assert load["events_per_car_second"] == pytest.approx(60, abs=1)
    events = 60 * load["cars_driving"] / 2
    assert 20 * 85 + 30 * events < load["need_bytes_per_second"] < 20 * 120 + 40 * events


def test_under_a_cap_pruning_keeps_the_scene_fresh_and_the_race_the_same(held_key):
    pruned, unpruned = (replay(Capped(held_key, name, 85, 0.02)) for name in ("envelope", "none"))
    assert pruned["sur_mirrors"] >= 8 > 3 * unpruned["sur_mirrors"]
    assert pruned["sur_players"] > 2 * unpruned["sur_players"]
    assert pruned["dropped_share"] > 0.5
    assert unpruned["dropped_share"] == 0
    assert 0.65 < unpruned["sent_bytes_per_second"] / unpruned["need_bytes_per_second"] < 0.95
    assert pruned["trouble"] == unpruned["trouble"] == ""


def test_a_policy_that_changes_the_race_is_reported_with_the_event_behind_it():
    close_call = record(Entrants("held-key", mirrors=2, bots=9, seed=5), seconds=1)
    trouble = replay(Capped(close_call, f"{__name__}:DROP_TURNS", 85, 0))["trouble"]
    assert "the dropped event behind it" in trouble


@pytest.mark.parametrize(
    ("rates", "bounds"),
    [
        ({150: 10, 100: 9, 50: 5}, (87.5, 87.5)),
        ({150: 10, 100: 7, 50: 9}, (pytest.approx(116.7, abs=0.1),) * 2),
        ({150: 10, 100: 9}, (0, 100)),
        ({150: 7, 100: 5}, (150, math.inf)),
    ],
)
def test_the_playable_cap_is_interpolated_and_never_extrapolated(rates, bounds):
    rows = [{"cap_percent": cap, "sur_mirrors": rate} for cap, rate in rates.items()]
    assert sur.playable_caps(rows) == bounds


def test_repeating_brings_turns_sooner_than_waiting_for_timeouts():
    result = critical.run(critical.Parameters(mirrors=2, bots=5, seconds=6, seeds=1), Workers())
    [repeat], [timeout] = (where(result.rows, resend=way) for way in ("repeat", "timeout"))
    assert repeat["arrived"] == timeout["arrived"] > 15
    assert 20 < repeat["p50_ms"] <= repeat["p99_ms"] < timeout["p99_ms"] / 2
    assert column(result.rows, "never_arrived") == [0, 0, 0]
    assert not result.notes


@pytest.mark.parametrize("path", timers.PATHS)
def test_timers_close_a_difference_within_a_second_and_nothing_jumps(path):
    frames = timers.trial((path, 160, 0))
    assert 0.32 < timers.settling_seconds(frames) <= 1
    assert max(column(frames, "step_on")) <= timers.JUMP < max(column(frames, "step_predictor"))
    assert frames[-1]["off_course_metres"] < 0.1
    unaided = [{**frame, "difference_on_ms": frame["difference_off_ms"]} for frame in frames]
    assert timers.settling_seconds(unaided) > 1


def test_of_the_policies_only_the_envelope_keeps_every_outcome():
    own = f"{__name__}:always"
    names = "heading", "envelope-coast", "envelope", own
    result = policies.run(policies.Parameters(names, races=1, seconds=3, crossings=20), Workers())
    changed = {name: sum(column(result.rows, "changed", policy=name)) for name in names}
    assert changed["heading"] > changed["envelope-coast"] > changed["envelope"] == 0 < changed[own]
    assert column(result.rows, "dropped_share", policy="envelope", kind="race")[0] > 0.3
    assert {f.what.split(": ")[0] for f in result.findings if f.met is False} == {own}


def test_no_commands_take_a_car_past_the_reach_that_the_envelope_allows_for():
    game, random = Racing(), Random(0)
    for _ in range(200):
        speed, idle = random.randint(MIN_SPEED, MAX_SPEED), random.randint(0, MAX_IDLE)
        start = car = Car(0, 0, 0, speed=speed, idle=idle)
        pushing = random.choice((0.3, 1))
        for tick in range(1, 30):
            for _ in range(2):
                car = game.control(car, Drive(0, random.random() < pushing), None)
            car = game.advance(car, 1)
            assert car.distance <= farthest(start, tick)
        if pushing == 1 and car.speed < MAX_SPEED:
            assert car.distance == farthest(start, tick)


def test_intervals_match_the_tables():
    assert f"{mean([1, 2, 3]):.2f}" == "2.00 (-0.48 to 4.48)"
    assert f"{mean([5]):.1f}" == "5.0"
    assert f"{share(0, 100):.1%}" == "0.0% (0.0% to 3.7%)"
