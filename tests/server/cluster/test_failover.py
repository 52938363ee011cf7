import itertools

import pytest

from gameod.client.picture import Status
from gameod.games.racing.course import Course
from gameod.games.racing.state import Drive
from gameod.net.address import Address
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.events import Move
from gameod.space.geometry import Line
from gameod.testing import Conditions, Violation
from tests.clusters import ROOMY, assert_one_log, car, cluster, driving, lines, notes
from tests.racing_log import check_log

LOOPBACK = Conditions(latency=0.0003)


def names(c, mirror):
    return "".join(member.name for member in c.match(mirror).view.members)


@pytest.mark.parametrize("order", list(itertools.permutations("abc")))
def test_mirrors_start_in_any_order_and_the_first_round_waits_for_a_majority(order):
    c = cluster(started=False, bots=2)
    c.start(order[0])
    client = c.join(order[0], skill=1).node
    c.run(3)
    assert (c.log(order[0]), client.status) == ([], Status.WAITING)
    for name in order[1:]:
        c.start(name)
        c.run(3.5)
        assert c.log(order[0])
    assert (names(c, "a"), client.status) == ("abc", Status.PLAYING)
    assert_one_log(c)


def test_mirrors_with_clocks_of_their_own_agree_on_game_time():
    c = cluster(5, drift=0.002, conditions=Conditions(latency=0.04, jitter=0.02))
    c.run(15)
    times = [host.node.room.failover.clock.time(host.now) for host in c.mirrors.values()]
    assert max(times) - min(times) < 0.02


def test_three_mirrors_write_one_true_log_through_loss_and_duplicates():
    c = cluster(bots=1, conditions=Conditions(latency=0.03, jitter=0.02, loss=0.2, duplicates=0.1))
    for name in "abc":
        c.join(name, skill=3)
    c.run(20)
    assert_one_log(c)
    assert check_log(c.log("a")) >= 3
    assert c.history.sent < c.history.offered


@pytest.mark.parametrize("victim", "abc")
@pytest.mark.parametrize(("how", "limit_ms"), [("kill", 500), ("power", 1000), ("drain", 200)])
def test_the_round_outlives_any_one_mirror(victim, how, limit_ms):
    c = cluster(bots=2, rules=ROOMY, conditions=LOOPBACK)
    hosts = [c.join(name) for name in "abc"]
    driving(c, *hosts)
    c.drain(victim) if how == "drain" else c.kill(victim, machine=how == "power")
    c.run(1.2)
    survivor = min(c.mirrors)
    before = dict(c.match(survivor).state.timeline.bodies)
    for host in hosts:
        host.node.command(Drive(90))
    c.run(0.5)
    after = c.match(survivor).state.timeline.bodies
    assert len(after) == 9
    assert all(after[player].position != before[player].position for player in after)
    assert [car(c, survivor, host).corners for host in hosts] == [1, 1, 1]
    figures = [host.node.figures for host in hosts]
    assert [f.failovers for f in figures] == [int(name == victim) for name in "abc"]
    assert max(max(f.longest_gap_ms, f.longest_rest_ms) for f in figures) <= limit_ms
    assert [line["type"] for line in c.log(survivor)] == ["round_start"]
    assert_one_log(c)


def test_a_turn_that_died_with_the_mirror_is_made_again_on_the_same_spot():
    c = cluster(rules=ROOMY)
    host = c.join("a")
    driving(c, host)
    c.kill("a", machine=True)
    c.run(0.2)
    c.network.poll(host)
    host.node.command(Drive(90))
    corner = host.node.picture().bodies[host.node.me].body.line
    c.run(2)
    assert car(c, "b", host).line == corner


def test_the_car_of_a_player_who_does_not_return_stands_still_and_then_leaves():
    c = cluster(rules=ROOMY, bots=1)
    host = c.join("c", "ada")
    driving(c, host)
    c.network.stop(host)
    c.kill("c")
    c.run(1)
    stopped = car(c, "a", host)
    c.run(3)
    assert car(c, "a", host) == stopped
    c.run(2)
    assert [(line["player"], line["cause"]) for line in lines(c, "a", "crash")] == [("ada", "left")]


def test_a_car_that_turns_as_it_wakes_keeps_its_wall_in_the_envelope_test():
    c = cluster(rules=ROOMY)
    host = c.join("c")
    driving(c, host)
    c.network.stop(host)
    c.kill("c")
    c.run(1)
    match, me = c.match("a"), host.node.me
    live, resting = match.state.live, car(c, "a", host)
    turned = GameCodecs(c.game).body.encode(c.game.control(resting, Drive(90), None))
    live.add(match.me, [Move(match.frontier, me, live.nearby.tracks[me].epoch, turned, True)])
    course = Course(live.nearby, {me: live.nearby.tracks[me].at(match.frontier)})
    across = Line(*resting.line.point(resting.distance // 2), (resting.heading + 90) % 360)
    assert course.touch(0, 0, across, -1000, 1000) == 0


@pytest.mark.slow
def test_a_rolling_restart_loses_no_round_and_doubles_no_bot():
    c = cluster(bots=2)
    hosts = [c.join(name, skill=2) for name in "abc"]
    driving(c, *hosts)
    for name in "abc":
        c.drain(name)
        c.start(name)
        c.expect_whole(3)
        c.run(1)
    c.run(5)
    assert_one_log(c)
    starts = lines(c, "a", "round_start")
    assert [start["round"] for start in starts] == list(range(1, len(starts) + 1))
    assert {len(start["players"]) for start in starts} == {9}
    assert check_log(c.log("a")) >= 2
    assert "left" not in {line["cause"] for line in lines(c, "a", "crash")}
    seats = c.match("a").state.timeline.seats
    players = c.match("a").state.timeline.players
    homes = {players[p].name: seats[p].home.name for p in seats if players[p].skill}
    assert homes == {
        "Vega": "a",
        "Rook": "a",
        "Altair": "b",
        "Blaze": "b",
        "Quill": "c",
        "Rocket": "c",
    }


def test_a_new_mirror_that_names_only_one_peer_joins_mid_round():
    c = cluster(bots=2)
    c.run(3)
    c.start("d", peers=(Address("a"),))
    c.run(3)
    assert names(c, "b") == "abcd"
    assert_one_log(c)


@pytest.mark.parametrize("fault", ["cut off", "unheard", "deaf", "slow", "paused"])
@pytest.mark.slow
def test_one_bad_mirror_cannot_stall_the_rest_and_returns_when_it_is_well(fault):
    c = cluster(bots=2)
    host = c.join("a", skill=2)
    driving(c, host)
    if fault == "slow":
        for other in "bc":
            c.network.change("a", other, both=False, rate=150)
    elif fault == "paused":
        c.network.pause(c.mirrors["a"], 7)
    else:
        c.partition("bc" if fault == "deaf" else "a", one_way=fault != "cut off")
    c.run(1)
    logged = c.log("a")
    c.expect_progress(4)
    c.run(1.5)
    assert (names(c, "b"), c.log("a")) == ("bc", logged)
    assert (host.node.status, host.node.figures.mirror in "bc") == (Status.PLAYING, True)
    c.heal()
    for other in "bc":
        c.network.change("a", other, rate=0)
    c.expect_whole(10)
    c.run(1)
    assert_one_log(c)


def test_a_minority_says_so_and_its_game_time_stops():
    c = cluster(bots=2)
    c.run(2)
    c.partition("a")
    c.partition("b")
    c.run(1)
    logs = [c.log(name) for name in "abc"]
    c.run(25)
    assert [c.log(name) for name in "abc"] == logs
    assert "no majority" in notes(c, "a")
    assert c.match("a").frontier - c.settled("a") <= 8 * 60
    c.heal()
    c.expect_whole(10)
    c.run(3)
    assert len({line["match"] for line in c.log("a")}) == 1
    assert_one_log(c)


def test_in_an_even_split_the_half_with_the_lowest_name_goes_on():
    c = cluster(4, bots=1)
    c.run(2)
    c.partition("ad")
    c.run(3)
    assert (names(c, "a"), names(c, "b")) == ("ad", "abcd")
    assert c.settled("d") > c.settled("b") + 120


@pytest.mark.parametrize(("silent", "goes_on"), [("b", True), ("a", False)])
def test_of_a_pair_only_the_lower_name_goes_on_alone(silent, goes_on):
    c = cluster(2, bots=2)
    c.run(2)
    c.kill(silent, machine=True)
    c.run(3)
    [survivor] = c.mirrors
    assert (c.settled(survivor) > 240) == goes_on
    first = c.match(survivor).id
    c.start(silent)
    c.expect_whole(10)
    assert (c.match(survivor).id == first) == goes_on


def test_either_of_a_pair_may_hand_over_to_the_other():
    c = cluster(2, bots=2)
    c.run(2)
    c.drain("a")
    c.expect_progress(1)
    assert names(c, "b") == "b"


def test_a_mirror_that_has_handed_over_does_not_return_to_an_earlier_view():
    c = cluster(bots=1, conditions=Conditions(latency=0.05))
    c.run(2)
    host, earlier = c.mirrors["b"], c.match("b").decision
    host.node.drain(host.now)
    assert c.network.run_until(lambda: c.match("b") is None, 2, step=0.005)
    c.mirrors["a"].node.room.failover.peers.linked["b"].link.send_message(earlier)
    c.run(0.5)
    assert notes(c, "b").count("view 1") == 1
    assert names(c, "a") == "ac"


def test_a_lone_server_that_stops_tells_its_players():
    c = cluster(1)
    client = c.join("a").node
    c.run(0.5)
    c.drain("a")
    c.run(0.2)
    assert "the server has stopped" in client.problem


def test_outcomes_that_differ_are_logged_with_both_states_and_repaired_from_a_snapshot():
    c = cluster(bots=2)
    c.run(1.5)
    c.match("a").state.match_log.room = "room 777"  # in its lines alone, so no checksum sees it
    c.run(8)
    for name in "ab":
        assert "outcomes differ" in notes(c, name)
        assert "777" in notes(c, name)
        assert "the state of mirror" in notes(c, name)
    assert names(c, "a") == "abc"
    assert c.log("a")[: len(c.log("b")) - 2] == c.log("b")[:-2]
    assert {line["room"] for line in c.log("a")} == {"main"}
    with pytest.raises(Violation):
        c.check()


@pytest.mark.parametrize("when", [0, 0.5])
def test_a_player_leaves_at_the_same_tick_everywhere(when):
    c = cluster(rules=ROOMY)
    leaver, stayer = c.join("a", "leaver"), c.join("c", "stayer")
    assert c.network.run_until(
        lambda: c.match("a") and c.match("a").state.timeline.bodies, 5, 0.004
    )
    c.run(when)
    leaver.node.leave()
    c.network.poll(leaver)
    c.run(1)
    assert c.log("a") == c.log("b") == c.log("c")
    _, crash, end = c.log("a")
    assert (crash["cause"], end["tick"], end["winner"]) == ("left", crash["tick"], "stayer")
    assert leaver.node.me not in stayer.node.nearby.players


def test_a_player_who_leaves_in_the_matchs_first_tick_leaves_no_seat():
    c = cluster(started=False)
    c.start("a")
    client = c.join("a").node
    c.run(0.2)
    c.start("b")
    c.start("c")
    assert c.network.run_until(lambda: c.match("a"), 3, 0.001)
    client.leave()
    c.run(1)
    assert [c.match(name).state.timeline.seats for name in "abc"] == [{}, {}, {}]


def test_a_player_moves_to_a_clearly_nearer_mirror():
    c = cluster()
    c.expect_whole(3)
    for name, latency in zip("abc", (0.08, 0.01, 0.05), strict=True):
        c.network.change("p1", name, latency=latency)
    client = c.join("a", roam=True).node
    c.run(3)
    assert (client.figures.mirror, client.figures.failovers) == ("b", 0)
    assert client.figures.ping_ms == pytest.approx(20, abs=3)
