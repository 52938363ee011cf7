"""The promise: pruning never changes an outcome."""

from random import Random

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from gameod.games.racing import Racing
from gameod.games.racing.crossings import STAGED_RULES, Staged, close_crossing
from gameod.games.racing.maps import Map
from gameod.games.racing.state import MAX_SPEED, METRE, Car, Drive, Rules
from gameod.server.events.pruning import POLICIES, Policy, find_policy
from gameod.testing.backlog import Backlog
from tests.games.staging import BYSTANDER, aimed, crashes, race

NO_ENVELOPE = Policy(lambda game, run, nearby: True)
"""The shipped policy in all but its envelope test."""

seeds = st.integers(0, 2**32)
delays = st.integers(0, 12)
backlogs = st.fixed_dictionaries(
    {"ticks": st.integers(2, 40), "lag": st.integers(-20, 20), "phase": st.integers(0, 39)}
)


@st.composite
def crossings(draw):
    crossing = close_crossing(Random(draw(seeds)))
    homes = [draw(st.integers(0, 2)) for _ in crossing.cars]
    backlog = Backlog(Staged(crossing.cars), STAGED_RULES, homes)
    backlog.play(crossing.ticks, crossing.command, draw(delays))
    return backlog


@st.composite
def free_races(draw):
    """Any commands, in an arena so small and rounds so short that much happens."""
    rules = Rules(
        arena_size=draw(st.integers(30, 80)),
        round_seconds=draw(st.integers(1, 3)),
        countdown_seconds=0,
        pause_seconds=0,
        map=draw(st.sampled_from(Map.presets())),
        mode=draw(st.sampled_from(["survival", "zone"])),
        teams=draw(st.sampled_from([0, 2, 3])),
        zone_seconds=1,
    )
    homes = draw(st.lists(st.integers(0, 2), min_size=2, max_size=5))
    random, turning = Random(draw(seeds)), draw(st.sampled_from([0.01, 0.05, 0.3]))

    def command(player, tick):
        turn = random.randint(-200, 200) if random.random() < turning else 0
        return Drive(turn, random.randint(-1, 1))

    backlog = Backlog(Racing(), rules, homes, draw(seeds))
    backlog.play(260, command, draw(delays))
    return backlog


def pruning_changes_nothing(policy):
    @given(crossings() | free_races(), backlogs, backlogs, seeds, st.floats(0, 1))
    def holds(backlog, first, resend, seed, loss):
        # Ranges are lost, repeated and shuffled; the resends are cut and pruned differently.
        random, resends = Random(seed), backlog.ranges(policy, **resend)
        pool = [r for r in backlog.ranges(policy, **first) * 2 + resends if random.random() > loss]
        random.shuffle(pool)
        with_pruning = backlog.settle(pool + resends)
        assert with_pruning == backlog.outcomes(pruned=False, **first) == backlog.single_server

    return holds


def test_outcomes_are_equal_with_pruning_without_it_and_on_one_server():
    settings(max_examples=120)(pruning_changes_nothing(POLICIES["envelope"]))()


def test_that_property_fails_without_the_envelope_test():
    unshrunk = settings(max_examples=120, phases=[Phase.generate], report_multiple_bugs=False)
    with pytest.raises(AssertionError):
        unshrunk(pruning_changes_nothing(NO_ENVELOPE))()


def test_with_a_250_ms_backlog_the_shipped_bots_events_shrink_by_40_percent():
    backlog = Backlog(Racing(), Rules(), [0, 1] * 8, seed=1)
    backlog.play(20 * 60)
    assert backlog.outcomes(ticks=15) == backlog.single_server
    assert backlog.events > 1000
    assert backlog.dropped >= 0.4 * backlog.events


def test_two_cars_that_brake_short_of_one_crossing_and_are_both_pruned_never_meet():
    cars = [aimed(0, 22_000, MAX_SPEED), aimed(90, 22_000, MAX_SPEED)]
    commands = {(player, tick): Drive(0, -1) for player in (1, 2) for tick in range(1, 32)}
    commands |= {(1, 32): Drive(90), (2, 32): Drive(90)}
    backlog, all_heard = race(cars, commands, ticks=33), {"ticks": 120, "lag": 0}
    assert crashes(backlog.single_server) == crashes(backlog.outcomes(**all_heard)) == []
    assert backlog.dropped == 60
    assert len(crashes(backlog.outcomes(policy=find_policy("envelope-coast"), **all_heard))) == 2


@pytest.mark.parametrize("lag", [-30, 0, 8, 30])
def test_a_car_that_crashes_into_a_pruned_stretch_still_crashes(lag):
    cars = [aimed(0, 3000), aimed(90, 8000), BYSTANDER]
    backlog = race(cars, {(1, tick): Drive(0, 1) for tick in range(1, 40)})
    assert crashes(backlog.single_server) == [("p2", "wall", "p1")]
    assert backlog.outcomes(ticks=120, lag=lag) == backlog.single_server
    assert backlog.dropped > 0
    assert crashes(backlog.outcomes(policy=NO_ENVELOPE, ticks=120, lag=lag)) == []


def test_the_closing_rim_catches_a_car_whose_events_could_be_pruned():
    cars = [Car(5 * METRE, 60 * METRE, 90, speed=200), aimed(0, 0, 200)]
    backlog = Backlog(Staged(cars), Rules(400, 4, 0, 600), [0, 1])
    backlog.play(240, lambda player, tick: Drive(0, tick % 2 or -1), delay=10)
    assert crashes(backlog.single_server) == [("p1", "rim", None)]
    assert backlog.outcomes(ticks=50, lag=30) == backlog.single_server
    assert backlog.outcomes(policy=NO_ENVELOPE, ticks=50, lag=30) != backlog.single_server
