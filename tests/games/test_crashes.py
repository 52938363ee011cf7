import hashlib
import itertools
import os
import subprocess
import sys
from pathlib import Path

import pytest

from gameod.games.racing import Racing
from gameod.games.racing.state import MAX_SPEED, METRE, MIN_SPEED, Car, Drive, Rules
from gameod.server.cluster.match_log import MatchLog
from gameod.space.geometry import Line
from gameod.testing.backlog import Backlog
from tests.games.staging import BYSTANDER, CENTRE, aimed, crashes, race


def crashes_of(*arguments, **options):
    return crashes(race(*arguments, **options).single_server)


def test_at_every_heading_a_car_at_top_speed_stops_exactly_on_the_wall():
    for heading in range(360):
        cars = [aimed((heading + 77) % 360, 400), aimed(heading, 2001, MAX_SPEED)]
        [crash] = [o for o in race(cars, ticks=4).single_server if o.type == "crash"]
        assert crash.details["at"] == (200, 200)
        assert (crash.details["player"], crash.details["wall_of"]) == ("p2", "p1")


@pytest.mark.slow
def test_at_every_heading_a_car_survives_its_own_sharpest_corners():
    for heading in range(360):
        turns = {(1, 2): Drive(179), (1, 3): Drive(-179), (1, 4): Drive(-1), (1, 5): Drive(1)}
        assert crashes_of([aimed(heading, 0)], turns, ticks=8) == []


@pytest.mark.parametrize("heading", [45, 135, 200, 270, 315])
def test_nothing_passes_through_the_joint_of_two_walls(heading):
    cars = [aimed(0, 4000), aimed(heading, 9000 if heading == 270 else 8000), BYSTANDER]
    found = crashes_of(cars, {(1, 10): Drive(-60)}, ticks=40)
    assert found == [("p2", "wall", "p1")]


@pytest.mark.parametrize(("short", "found"), [(0, [("p2", "wall", "p1")]), (1, [])])
def test_turning_exactly_on_a_wall_is_too_late_and_a_millimetre_short_is_not(short, found):
    cars = [aimed(0, 400, MAX_SPEED), aimed(90, 4000 + short)]
    assert crashes_of(cars, {(2, 10): Drive(-90)}, ticks=30) == found


@pytest.mark.parametrize(("aside", "found"), [(0, [("p2", "wall", "p1")]), (1, [])])
def test_driving_along_a_wall_crashes_on_its_line_and_not_a_micrometre_beside(aside, found):
    follower = aimed(0, 5000, MAX_SPEED, (CENTRE[0], CENTRE[1] + aside))
    assert crashes_of([aimed(0, 0), follower], ticks=30) == found


@pytest.mark.parametrize("headings", [(0, 180), (37, 217), (0, 90), (10, 130, 250)])
@pytest.mark.parametrize("distance", [4000, 4123])
def test_a_tie_kills_all_whatever_the_ids_and_homes(headings, distance):
    count = len(headings)
    for order in itertools.permutations(headings):
        for homes in {*itertools.permutations(range(count)), (0,) * count}:
            backlog = race([aimed(heading, distance) for heading in order], ticks=20, homes=homes)
            assert [cause for _, cause, _ in crashes(backlog.outcomes())] == ["car"] * count
            assert backlog.single_server[-1].details["winner"] is None


def test_of_two_cars_at_one_point_in_one_tick_the_later_crashes():
    assert crashes_of([aimed(0, 4101), aimed(90, 4100)], ticks=20) == [("p1", "wall", "p2")]


def test_a_car_that_crashes_first_lays_no_wall_beyond_its_crash():
    blocker = aimed(90, 400, MAX_SPEED, Line(*CENTRE, 0).point(-50))
    cars = [aimed(0, 4100), aimed(90, 4200), blocker]
    assert crashes_of(cars, ticks=20) == [("p1", "wall", "p3")]


def test_the_rim_is_hit_on_the_edge_of_the_arena():
    [_, crash, _] = race([Car(399 * METRE, 7 * METRE, 0)], ticks=5).single_server
    assert (crash.details["cause"], crash.details["at"]) == ("rim", (400, 7))


def control(car, command):
    return Racing().control(car, command, None)


def test_a_turn_costs_speed_in_proportion_and_is_refused_past_179_degrees():
    car = Car(0, 0, 0, distance=5, speed=700)
    assert [700 - control(car, Drive(turn)).speed for turn in (1, -90, 179)] == [1, 90, 179]
    assert [control(car, Drive(turn)) for turn in (180, -180, 2**62)] == [car] * 3


def test_speed_stays_within_its_bounds_and_more_commands_do_not_raise_it_faster():
    def speed_after(ticks, throttle, pushes):
        car = Car(0, 0, 0)
        for _ in range(ticks):
            car = Racing().advance(car, 1)
            for _ in range(pushes):
                car = control(car, Drive(0, throttle))
        return car.speed

    assert speed_after(10, 1, 1) == speed_after(10, 10**9, 50) == 450
    assert (speed_after(200, 1, 1), speed_after(200, -1, 1)) == (MAX_SPEED, MIN_SPEED)


def recorded_race_digest():
    def command(player, tick):
        roll = hashlib.sha256(f"{player} {tick}".encode()).digest()
        return Drive(roll[1] - 128 if roll[0] < 6 else 0, roll[2] % 3 - 1)

    rules = Rules(arena_size=150, round_seconds=6, countdown_seconds=1, pause_seconds=0)
    backlog, match_log = (
        Backlog(Racing(), rules, [0, 1, 2] * 3, seed=7),
        MatchLog("main", "0", 0, []),
    )
    backlog.play(1200, command)
    for outcome in backlog.outcomes():
        match_log.add(outcome)
    return f"{match_log.count} {match_log.digest.digest.hex()}"


@pytest.mark.parametrize("hash_seed", ["0", "1", "4242"])
@pytest.mark.slow
def test_a_recorded_race_has_one_digest_under_any_python_and_hash_seed(hash_seed):
    script = f"from {__name__} import recorded_race_digest as d; print(d())"
    result = subprocess.run(
        [sys.executable, "-c", script],
        env={**os.environ, "PYTHONHASHSEED": hash_seed},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        check=True,
    )
    assert result.stdout.strip() == "32 a634ab11fa419cfe69d9c7306fe071cf"
