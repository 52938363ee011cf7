import math

from gameod.games.brawl import Brawl, state
from gameod.games.brawl.state import BLASTER, Fire, Order
from gameod.testing import Cluster
from gameod.testing.stories import simulate
from tests.broadcast.shows import assert_saw_the_log, watching
from tests.clusters import lines
from tests.games.brawl.staging import EAST, WEST, Staged, X, Y, cluster, fighting


def test_hits_across_mirrors_count_on_a_lossy_link():
    c = cluster(Staged(ada=(X - 5000, Y, EAST), bob=(X + 5000, Y, WEST)), 2, latency=0.03)
    ada, bob = c.join("a", "ada"), c.join("b", "bob")
    fighting(c, ada, bob)
    c.network.change("a", "b", loss=0.25)
    c.run(2)
    for shot in range(7):
        for wobble in (9, -9, 0):  # which may be pruned
            ada.node.command(Order(yaw=wobble + shot))
            c.run(0.07)
        ada.node.act(Fire(BLASTER, shot))
    assert c.network.run_until(lambda: all(lines(c, name, "frag") for name in "ab"), 2)
    c.run(0.1)
    for name in "ab":
        wounds = [*lines(c, name, "hit"), *lines(c, name, "frag")]
        assert [line["damage"] for line in wounds] == [15] * 6 + [10]
        assert {(line["player"], line["victim"]) for line in wounds} == {("ada", "bob")}
    assert bob.node.nearby.world.standings[bob.node.me].health == 0
    assert bob.node.me not in ada.node.picture().bodies
    c.check()


def test_opponents_fight_on_when_their_home_is_killed():
    places = {f"bot-a{n}": (X + 6000 * side, Y, 0) for n, side in ((1, -1), (2, 1))}
    c = cluster(Staged(**places), 3, started=False, bot_skill=2)
    for name in "abc":
        c.start(name, bots=2 * (name == "a"))
    assert c.network.run_until(lambda: lines(c, "b", "hit"), 10)
    c.kill("a")
    killed = c.settled("b") + 30

    def shooters():
        wounds = [*lines(c, "b", "hit"), *lines(c, "b", "frag")]
        return {line["player"] for line in wounds if line["tick"] > killed}

    assert c.network.run_until(lambda: shooters() == set(places), 20, step=0.25)
    c.check()


def test_a_far_player_is_not_heard_of_until_it_comes_near():
    street = Y + 15_000
    c = cluster(Staged(ada=(X, street, EAST), bob=(X + 85_000, street, WEST)))
    ada, bob = c.join("a", "ada"), c.join("a", "bob")
    fighting(c, ada, bob)
    me, other, nearby = ada.node.me, bob.node.me, ada.node.nearby
    assert set(nearby.players) == {me, other}
    assert set(nearby.tracks) == set(ada.node.picture().bodies) == {me}
    assert 0 < len(nearby.scenery) < len(c.match("a").state.timeline.scenery) / 2
    for _ in range(20):
        bob.node.command(Order(WEST, heading=180, pace=100))
        c.run(0.25)
        if shown := ada.node.picture().bodies.get(other):
            break
    assert abs(math.dist((X, street), (shown.x, shown.y)) - state.SCOPE) < 4000


def test_a_network_bot_fights_and_a_spectator_sees_it_through_a_relay():
    c = cluster(Staged(p1=(X - 5000, Y, EAST), **{"bot-a1": (X + 5000, Y, WEST)}), bots=1)
    c.join("a", skill=3)
    c.relay("m")
    c.relay("r", "m")
    c.run(5)
    host = watching(c, "r")
    c.run(4)
    assert_saw_the_log(c, host)
    assert "p1" in {line["player"] for line in lines(c, "a", "hit")}


def test_an_operator_holds_the_next_match_changes_its_rules_and_gets_the_scores():
    places = {f"bot-a{n}": (X + 4000 * side, Y, 0) for n, side in ((1, -1), (2, 1))}
    c = Cluster(Staged(**places), 1, bots=2, rules=["match_points=1", "pause_seconds=1"])
    assert c.network.run_until(lambda: lines(c, "a", "match_start"), 5)
    c.admin("a", "hold")
    c.admin("a", "set", "match_points=9")
    assert c.network.run_until(lambda: lines(c, "a", "match_end"), 20, step=0.25)
    c.run(2)
    (end,), table = lines(c, "a", "match_end"), c.admin("a", "standings")["standings"]
    assert {row["name"]: row["score"] for row in table} == end["scores"]
    assert len(lines(c, "a", "match_start")) == 1
    c.admin("a", "start")
    c.run(0.5)
    assert c.match("a").state.timeline.world.rules.match_points == 9


def test_it_passes_the_fault_simulation():
    report = simulate(Brawl(), 3, mirrors=3)
    assert report.violation is None
    assert report.outcomes and report.events_sent < report.events_offered
