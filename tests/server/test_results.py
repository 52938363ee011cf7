"""A match has a result, however it ends."""

import pytest
from attrs import Factory, define, frozen

from gameod.game import Game, Pose
from gameod.games.racing import Racing
from gameod.net.address import Address
from gameod.server.results import Results
from gameod.testing import Cluster
from gameod.testing.history import History
from tests.clusters import NEAR, QUICK, lines, notes
from tests.racing_log import check_log


@frozen
class Nothing:
    pass


@define
class Tally:
    scores: dict[int, int] = Factory(dict)


class Greetings(Game[Tally, Nothing, Nothing]):
    """Each player who is ready scores once, by the length of the name. Two names are commands."""

    def start(self, rules, seed):
        return Tally()

    def control(self, body, command, nearby):
        return body

    def advance(self, body, ticks):
        return body

    def pose(self, body):
        return Pose(0, 0)

    def scores(self, world):
        return world.scores

    def step(self, world, step):
        names = {player.name for player in step.players.values()}
        if "fail" in names:
            world.scores.clear()
            raise RuntimeError("as asked")
        ready = {
            number: len(player.name) for number, player in step.players.items() if player.ready
        }
        world.scores = {} if "clear" in names else ready


class Forgiving(History):
    def faulted(self, error):
        pass


def playing(mirrors=3, room="main", **options):
    kept = []
    c = Cluster(Greetings(), mirrors, conditions=NEAR, keep_result=kept.append, **options)
    addresses = Address("a", room=room), Address(c.names[-1], room=room)
    players = [c.join(at, name).node for at, name in zip(addresses, ("ada", "grace"), strict=True)]
    c.run(3)
    return c, kept, *players


def table(record):
    return [(row["place"], row["name"], row["score"]) for row in record["standings"]]


RESULT = [(1, "grace", 5), (2, "ada", 3)]


def test_a_restart_leaves_a_result_in_every_log():
    c, kept, *_ = playing()
    c.admin("b", "restart")
    c.run(0.5)
    for mirror in "abc":
        (line,) = lines(c, mirror, "match_result")
        assert (line["reason"], table(line)) == ("restart", RESULT)
        assert "the result in room main (restart): grace 5, ada 3" in notes(c, mirror)
    assert [table(record) for record in kept] == [RESULT] * 3
    assert table({"standings": c.admin("c", "standings")["last_result"]}) == RESULT
    c.check()


def test_the_result_has_all_who_left_and_outlasts_the_room():
    c, kept, ada, grace = playing(1, room="attic")
    grace.leave()
    c.run(1)
    ada.leave()
    c.run(40)
    assert [room["room"] for room in c.admin("a", "status")["rooms"]] == ["main"]
    answer = c.admin(Address("a", room="attic"), "standings")
    assert (answer["of"], table(answer)) == ("the last match that ended (empty)", RESULT)
    assert [table(each) for each in (*kept, *lines(c, "a", "match_result"))] == [RESULT] * 2


@pytest.mark.parametrize("mirrors", [1, 3])
@pytest.mark.parametrize("together", [False, True])
def test_the_last_mirrors_to_stop_log_the_result(mirrors, together):
    c, kept, *_ = playing(mirrors)
    hosts = list(c.mirrors.values())
    for host in hosts if together else ():
        host.node.drain(host.now)
    for name in c.names:
        assert together or not kept
        c.drain(name)
    assert {(record["reason"], *table(record)) for record in kept} == {("stopped", *RESULT)}
    assert any(b'"match_result"' in entry.line for host in hosts for entry in host.entries)
    c.check()


def test_a_room_that_fails_keeps_the_scores_from_before_the_failure():
    c, kept, *_ = playing(observer=Forgiving(Greetings(), None))
    c.join("a", "fail")
    c.run(2)
    assert [(record["reason"], table(record)[:2]) for record in kept] == [("fault", RESULT)] * 3
    assert table(c.admin("b", "standings"))[:2] == RESULT


def test_a_lone_server_whose_room_fails_has_the_result_in_its_match_log():
    c, *_ = playing(1, observer=Forgiving(Greetings(), None))
    c.join("a", "fail")
    c.run(2)
    (line,) = lines(c, "a", "match_result")
    assert (line["reason"], table(line)[:2]) == ("fault", RESULT)


def test_a_room_of_bots_that_closes_has_a_result():
    c, kept, ada, grace = playing(1, room="attic", room_bots=1)
    ada.leave()
    grace.leave()
    c.run(1)
    c.admin(Address("a", room="attic"), "restart")
    c.run(40)
    assert (kept[-1]["reason"], table(kept[-1])) == ("closed", [(1, "bot-a1", 6)])
    assert lines(c, "a", "match_result")[-1]["reason"] == "closed"


def test_a_game_that_just_clears_its_scores_has_a_result_which_a_new_mirror_knows():
    c, kept, *_ = playing()
    c.join("a", "clear")
    c.run(1)
    c.kill("b")
    c.start("b")
    c.expect_whole(10)
    assert table(c.admin("b", "standings"))[:2] == RESULT
    assert {record["reason"] for record in kept} == {"cleared"}


def test_the_standings_are_of_a_finished_race_though_the_next_has_begun():
    c = Cluster(Racing(), 1, rules=[*QUICK, "match_points=20"], conditions=NEAR)
    bots = [c.join("a", f"net-{number}", skill=1).node for number in range(3)]
    assert c.network.run_until(lambda: lines(c, "a", "match_end"), 120)
    c.run(10)
    for leave in False, True:
        for bot in bots if leave else ():
            bot.leave()
        c.run(0.5)
        rows = c.admin("a", "standings")["standings"]
        end = lines(c, "a", "match_end")[-1]
        assert {row["name"]: row["score"] for row in rows} == end["scores"]
    assert check_log(c.log("a"))
    c.check()


def test_a_deleted_player_is_forgotten_in_whatever_capitals_they_played():
    kept = [
        {"room": name, "match": name, "tick": 1, "reason": "empty", "standings": [{"name": name}]}
        for name in ("ada", "Ada", "adam")
    ]
    results = Results(kept, keep=lambda record: None)
    results.forget("ADA")
    assert list(results.last) == ["adam"]
