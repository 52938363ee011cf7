"""Boxing in, teams and the zone."""

import itertools
import json
from collections import Counter

import pytest
from attrs import evolve

from gameod.experiments.workloads.bot_rounds import bot_rounds
from gameod.game import TICK_RATE
from gameod.games.racing import Racing
from gameod.games.racing.crossings import FIRST_TICK, STAGED_RULES, Staged
from gameod.games.racing.maps import Map
from gameod.games.racing.state import METRE, Car, Drive, Rules
from gameod.server.cluster.match_log import MatchLog
from gameod.server.events.pruning import Policy
from gameod.testing import Cluster
from gameod.testing.backlog import Backlog
from tests.games.staging import BYSTANDER, CENTRE, aimed, race
from tests.racing_log import check_log

QUICK = ["arena_size=70", "round_seconds=4", "countdown_seconds=0", "pause_seconds=0"]
ZONE = evolve(STAGED_RULES, mode="zone", zone_seconds=2)
"""Its zone has a radius of 88 m."""


def of_type(outcomes, kind):
    return [outcome for outcome in outcomes if outcome.type == kind]


def cornering(fence_at):
    """Car 2 drives along the south rim into the corner, and car 1 lays a wall beside it."""
    fencer = Car(60 * METRE, fence_at * METRE, 180, speed=800)
    victim = Car(40 * METRE, 3 * METRE, 180)
    turn = {(1, 73): Drive(-90)}
    return race([fencer, victim, aimed(0, 0, 200)], turn, ticks=105).single_server


def test_a_car_with_no_way_out_scores_for_the_rival_whose_wall_shut_it_in():
    [crash] = of_type(cornering(fence_at=8), "crash")
    assert (crash.details["cause"], crash.details["boxed_by"]) == ("rim", "p1")
    assert crash.actors == (2, 1)


def test_a_car_that_had_open_floor_beside_it_scores_for_nobody():
    [crash] = of_type(cornering(fence_at=45), "crash")
    assert (crash.details["cause"], crash.details["boxed_by"], crash.actors) == ("rim", None, (2,))


def test_a_car_that_shuts_itself_in_scores_for_nobody():
    loop = {(1, tick): Drive(90) for tick in (30, 60, 100, 130, 160, 180, 200)}
    [crash, _] = race([aimed(0, 0), BYSTANDER], loop, ticks=300).single_server[1:]
    assert (crash.details["wall_of"], crash.details["boxed_by"]) == ("p1", None)


def test_most_crashes_among_bots_score():
    rules = Rules(arena_size=100, countdown_seconds=0, pause_seconds=0)
    rounds = itertools.islice(bot_rounds(rules, [1, 2, 3] * 2), 5)
    crashes = [crash for played in rounds for crash in of_type(played.outcomes, "crash")]
    assert sum(len(crash.actors) == 2 for crash in crashes) > 2 / 3 * len(crashes)


@pytest.mark.parametrize(("teams", "mode", "plan"), [(2, "zone", 1), (3, "survival", 3)])
def test_a_team_scores_as_one_and_never_off_its_own_members(teams, mode, plan):
    rules = Rules(90, 8, 0, 0, match_points=20, teams=teams, mode=mode, map=Map.presets()[plan])
    backlog, match_log = Backlog(Racing(), rules, [0] * 6), MatchLog("main", "0", 0, [])
    backlog.play(32 * TICK_RATE)
    log = [json.loads(match_log.add(outcome)) for outcome in backlog.single_server]
    end = next(index for index, line in enumerate(log) if line["type"] == "match_end")
    team_of, points = log[0]["teams"], Counter()
    assert sorted(Counter(team_of.values()).values()) == [6 // teams] * teams
    for line in log[:end]:
        if line["type"] == "round_start":
            assert line["teams"] == team_of
        elif line["type"] == "crash" and line["cause"] != "car":
            scorer = team_of.get(line["boxed_by"] or line["wall_of"])
            points[scorer] += 2 * (scorer != team_of[line["player"]])
        elif line["type"] == "round_end":
            points[line["winner"]] += 5
            assert line["scores"] == {name: points[team] for name, team in team_of.items()}
    assert log[end]["winner"] == max(set(team_of.values()), key=points.get)
    assert check_log(log) >= 2


def test_friends_get_the_team_that_they_choose_and_bots_fill_the_other():
    cluster = Cluster(Racing(), 1, bots=2, rules=[*QUICK, "teams=2", "min_people=2"])
    ada, bob = (cluster.join("a", name, choices={"team": 2}).node for name in ("ada", "bob"))
    assert cluster.network.run_until(lambda: cluster.log("a"), 5)
    teams = {"ada": "Orange team", "bob": "Orange team", "Vega": "Blue team", "Rook": "Blue team"}
    assert cluster.log("a")[0]["teams"] == teams
    ada.say("left", team=True)
    cluster.admin("a", "score", "ada", "17")
    cluster.run(0.5)
    assert "left" in [getattr(item, "text", None) for item in bob.news()]
    assert bob.nearby.world.scores[bob.me] >= 17


def test_those_who_all_choose_one_team_still_get_a_race():
    cluster = Cluster(Racing(), 1, rules=[*QUICK, "teams=2"])
    for name in ("ada", "bob"):
        cluster.join("a", name, choices={"team": 1})
    assert cluster.network.run_until(lambda: cluster.log("a"), 5)
    assert len(set(cluster.log("a")[0]["teams"].values())) == 2


def in_the_zone(cars, ticks, rules=ZONE, commands=None, homes=None):
    backlog = Backlog(Staged(cars), rules, homes or range(len(cars)))
    backlog.play(FIRST_TICK + ticks, commands or (lambda player, tick: None))
    return backlog


def test_a_car_that_holds_the_zone_wins_the_round_though_others_still_drive():
    _, taken, end = in_the_zone([BYSTANDER, aimed(0, 0, 200)], 130).single_server
    assert (taken.type, taken.details["holder"], end.details["winner"]) == ("zone", "p2", "p2")
    assert end.tick - FIRST_TICK == 2 * TICK_RATE
    assert end.details["scores"] == {"p1": 0, "p2": 5}


def test_nobody_holds_a_zone_in_which_two_sides_are_equal():
    cars = [aimed(0, -1000, 200), aimed(180, -1000, 200)]
    assert [outcome.type for outcome in in_the_zone(cars, 200).single_server] == ["round_start"]


def test_the_team_with_more_cars_in_the_zone_holds_it():
    cars = [aimed(heading, -1000, 200) for heading in (0, 90, 180)]
    start, *_, end = in_the_zone(cars, 130, evolve(ZONE, teams=2)).single_server
    assert Counter(start.log["teams"].values())[end.details["winner"]] == len(end.actors) == 2


def test_a_car_that_enters_the_zone_within_a_run_of_events_is_counted_on_time():
    cars = [Car(CENTRE[0] - 92 * METRE, CENTRE[1], 0, speed=200), BYSTANDER]
    backlog = in_the_zone(cars, 170, commands=lambda player, tick: Drive(0, int(player == 1)))
    assert backlog.single_server[-1].details["winner"] == "p1"
    assert backlog.outcomes(ticks=120, lag=0) == backlog.single_server
    assert backlog.dropped > 0
    blind = Policy(lambda game, run, nearby: True)
    assert backlog.outcomes(policy=blind, ticks=120, lag=0) != backlog.single_server


@pytest.mark.parametrize("skill", [1, 2, 3])
def test_bots_make_for_the_zone(skill):
    rules = Rules(400, countdown_seconds=0, pause_seconds=0, mode="zone", zone_seconds=3)
    played = next(bot_rounds(rules, [skill, 0], seed=skill))
    assert "p1" in [each.details["holder"] for each in of_type(played.outcomes, "zone")]
    assert played.outcomes[-1].details["winner"] == "p1"
