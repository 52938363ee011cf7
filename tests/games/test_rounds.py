import json
from collections import Counter

import pytest

from clients.tag import Tag
from gameod.catalog import read_rules
from gameod.game import TICK_RATE
from gameod.games.racing import Racing
from gameod.games.racing.state import Phase, Rules
from gameod.server.cluster.match_log import MatchLog
from gameod.testing import Cluster
from gameod.testing.backlog import Backlog
from tests.racing_log import check_log

QUICK = ["arena_size=60", "round_seconds=4", "countdown_seconds=1", "pause_seconds=0"]


def log_of(rules, bots, seconds, seed=0):
    backlog, match_log = Backlog(Racing(), rules, [0] * bots, seed), MatchLog("main", "0", 0, [])
    backlog.play(seconds * TICK_RATE)
    return [json.loads(match_log.add(outcome)) for outcome in backlog.single_server]


def of_type(log, kind):
    return [line for line in log if line["type"] == kind]


@pytest.fixture(scope="module")
def log():
    return log_of(Rules(100, 20, 0, 0, match_points=10**6), bots=6, seconds=100)


def test_no_two_walls_cross_and_every_crash_lies_on_what_it_names(log):
    assert check_log(log) >= 5


def test_the_log_checker_notices_a_crash_that_is_a_millimetre_off(log):
    index = next(i for i, line in enumerate(log) if line.get("cause") == "wall")
    *path, (x, y) = log[index]["path"]
    with pytest.raises(AssertionError):
        check_log(
            [*log[:index], {**log[index], "path": [*path, [x + 1e-3, y + 2e-3]]}, *log[index + 1 :]]
        )


def test_a_win_scores_five_and_cutting_someone_off_or_boxing_them_in_two(log):
    scores = Counter()
    for line in log:
        if line.get("boxed_by"):
            scores[line["boxed_by"]] += 2
        elif line.get("cause") == "wall" and line["wall_of"] != line["player"]:
            scores[line["wall_of"]] += 2
        if line["type"] == "round_end":
            scores.update({line["winner"]: 5} if line["winner"] else {})
            assert Counter(line["scores"]) == scores


def test_better_bots_last_longer_and_cut_others_off(log):
    ticks, cuts = Counter(), Counter()
    for line in log:
        if line["type"] == "round_start":
            start = line["tick"]
        elif name := line.get("player") or line["winner"]:
            ticks[1 + int(name[1:]) % 3] += line["tick"] - start
        if line.get("wall_of") not in (None, line.get("player")):
            cuts[line["wall_of"]] += 1
    assert ticks[1] < ticks[2] < ticks[3]
    assert cuts.total() >= 8


def test_the_closing_rim_ends_a_round_in_time():
    log = log_of(Rules(2000, 3, 3, 0), bots=2, seconds=12)
    rounds = list(zip(of_type(log, "round_start"), of_type(log, "round_end"), strict=False))
    assert len(rounds) >= 3
    assert all(end["tick"] - start["tick"] <= 3 * TICK_RATE for start, end in rounds)
    assert check_log(log) == len(rounds)


def test_the_arena_grows_with_the_field():
    assert [log_of(Rules(), bots, 3)[0]["size"] for bots in (2, 16, 49)] == [160, 400, 700]


def test_a_late_joiner_watches_until_the_next_round():
    cluster = Cluster(Racing(), 1, bots=3, rules=QUICK)
    cluster.run(1.5)
    client = cluster.join("a", "late").node
    cluster.run(0.5)
    assert len(client.picture().bodies) == 3
    assert client.me in client.nearby.players
    cluster.run(4)
    starts = of_type(cluster.log("a"), "round_start")
    assert ["late" in start["players"] for start in starts[:2]] == [False, True]


def test_a_match_has_a_winner_and_a_rematch_waits_for_the_people():
    cluster = Cluster(Racing(), 1, bots=2, rules=[*QUICK, "match_points=5"])
    client = cluster.join("a").node
    assert cluster.network.run_until(lambda: of_type(cluster.log("a"), "match_end"), 30)
    cluster.run(3)
    race, end = client.nearby.world, cluster.log("a")[-1]
    assert (race.phase, end["type"]) == (Phase.LOBBY, "match_end")
    assert client.nearby.players[race.champion].name == end["winner"]
    client.set_ready(True)
    cluster.run(1.5)
    assert (race := client.nearby.world).phase is Phase.RACING
    assert set(race.scores.values()) == {0}


def test_those_who_are_ready_wait_only_so_long_for_one_who_is_not():
    cluster = Cluster(Racing(), 1, bots=1, rules=[*QUICK, "lobby_seconds=3"])
    cluster.join("a", "keen")
    cluster.join("a", "away", ready=False)
    cluster.run(2.5)
    assert cluster.log("a") == []
    cluster.run(1)
    assert cluster.log("a")[0]["players"] == ["Vega", "keen"]


def test_tag_runs_on_mirrors_with_no_code_of_its_own():
    cluster = Cluster(Tag(), 3, bots=1)
    player = cluster.join("b", skill=3).node
    cluster.run(10)
    cluster.kill("b")
    cluster.run(10)
    cluster.check()
    assert len(cluster.log("a")) >= 3
    assert [news.details["by"] for news in player.news()][:3] == [
        x["by"] for x in cluster.log("a")
    ][:3]
    assert len(player.picture().bodies) == 4


@pytest.mark.parametrize("typed", ["arena_size=500", " arena-size = 500.0 "])
def test_rules_are_read_as_people_type_them(typed):
    assert read_rules(Racing(), [typed]) == Rules(arena_size=500)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("arena=5", "the rules are arena_size"),
        ("arena_size", "RULE=VALUE"),
        ("arena_size=big", "whole number"),
        ("arena_size=nan", "whole number"),
        ("round_seconds=0", "from 1 to 3600"),
    ],
)
def test_a_bad_rule_is_named(typed, cause):
    with pytest.raises(ValueError, match=cause):
        read_rules(Racing(), [typed])
