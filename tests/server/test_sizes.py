import itertools
from random import Random

import pytest

from gameod.server.cluster import membership
from gameod.testing import Cluster, Conditions, Violation, check_game
from tests.server.hoard import Carry, Hoard, Porter


def seated(*homes, mirrors=3, conditions=None, **rules):
    rules = [f"{name}={value}" for name, value in rules.items()]
    cluster = Cluster(Hoard(), mirrors, rules=rules, conditions=conditions)
    players = [cluster.join(home, f"at-{home}").node for home in homes]
    cluster.expect_whole(20)
    assert cluster.network.run_until(lambda: all(map(has_body, players)), 10)
    cluster.run(1)
    return cluster, *players


def has_body(player):
    return player.nearby is not None and player.me in player.nearby.tracks


def views(cluster):
    return {cluster.match(name).view for name in cluster.mirrors}


def body_of(player, seen_by):
    return seen_by.picture().bodies[player.me].body


@pytest.mark.parametrize(("size", "loss"), [(600, 0), (1300, 0), (1300, 0.15), (16_000, 0.15)])
def test_a_large_body_that_moves_on_every_tick_arrives(size, loss):
    cluster, ada, bob = seated("a", "c", conditions=Conditions(latency=0.02, loss=loss))
    before = views(cluster)
    load = Random(0).randbytes(size)
    ada.command(Carry(load=load))
    for tick in range(240):
        cluster.run(1 / 60)
        ada.command(Carry(dx=tick % 3))
    ada.command(Carry(dx=0))
    cluster.run(1.5)
    assert body_of(ada, seen_by=bob).load == load
    assert body_of(ada, seen_by=bob) == body_of(ada, seen_by=ada)
    assert body_of(ada, seen_by=bob).x > 100
    assert views(cluster) == before
    cluster.check()


def test_a_large_body_costs_a_master_relay_little_and_reaches_its_spectator():
    cluster, ada = seated("a", mirrors=1, body_bytes=16_000)
    cluster.relay("m")
    cluster.run(2)
    spectator = cluster.watch("m").node
    before = cluster.network.bytes_sent("a", "m")
    for tick in range(120):
        ada.command(Carry(dx=tick % 3))
        cluster.run(1 / 60)
    ada.command(Carry(dx=0))
    cluster.run(5)
    assert cluster.network.bytes_sent("a", "m") - before < 60_000
    assert body_of(ada, seen_by=spectator) == body_of(ada, seen_by=ada)


def warnings(cluster, mirror="a"):
    return [note.text for note in cluster.mirrors[mirror].notes if note.warning]


@pytest.mark.parametrize(
    ("command", "logged"),
    [
        (Carry(load=bytes(17_000)), "the body that it gives has 17,006 bytes, over the limit"),
        (Carry(trick="raise"), "control raised KeyError: 'no such trick'"),
        (Carry(trick="float"), "body.dx"),
        (Carry(trick="huge"), "body.dx"),
        (Carry(trick="object"), "body.dx"),
    ],
)
def test_a_command_that_fails_is_refused_by_name_and_play_goes_on(command, logged):
    cluster, ada, bob = seated("a", "c")
    before = views(cluster)
    ada.command(command)
    cluster.run(1)
    (warning,) = warnings(cluster)
    assert "refused a command of player 'at-a'" in warning
    assert logged in warning
    assert body_of(ada, seen_by=ada) == body_of(ada, seen_by=bob) == Porter()
    ada.command(Carry(load=b"light"))
    cluster.run(1)
    assert body_of(ada, seen_by=ada) == body_of(ada, seen_by=bob) == Porter(load=b"light")
    assert views(cluster) == before


def test_a_command_that_is_too_large_is_refused_at_its_caller():
    _, ada = seated("a", mirrors=1)
    with pytest.raises(ValueError, match="the command has 30,006 bytes, over the limit"):
        ada.command(Carry(load=bytes(30_000)))


def test_a_flood_of_large_commands_harms_nobody_and_the_prediction_recovers():
    cluster, ada, bob = seated("a", "c")
    for pair in itertools.combinations("abc", 2):
        cluster.network.change(*pair, rate=150_000, latency=0.02)
    before, random = views(cluster), Random(0)
    for _ in range(120):
        ada.command(Carry(load=random.randbytes(16_000)))
        cluster.run(0.05)
    cluster.run(3)
    assert "new bytes a second" in warnings(cluster)[0]
    assert body_of(ada, seen_by=ada) == body_of(ada, seen_by=bob)
    assert views(cluster) == before


def test_a_body_that_step_makes_too_large_arrives_and_its_commands_are_refused():
    cluster, ada, bob = seated("a", "c", body_bytes=40_000)
    assert len(body_of(ada, seen_by=bob).load) == 40_000
    ada.command(Carry(dx=1))
    cluster.run(1)
    assert "over the limit of 16,384" in warnings(cluster)[0]


@pytest.mark.parametrize(("what", "size"), [("body", 17_000), ("world", 16_000_000)])
def test_the_check_tells_an_author_what_is_too_large(what, size):
    with pytest.raises(Violation, match=f"the {what} has [0-9,]+ bytes, over the limit"):
        check_game(Hoard(), rules=[f"{what}_bytes={size}"], seconds=1)


@pytest.mark.parametrize("size", [34_000, pytest.param(4_000_000, marks=pytest.mark.slow)])
def test_a_change_of_one_byte_costs_little(size):
    cluster, ada = seated("a", mirrors=1, world_bytes=size, change_ticks=60)
    master = cluster.relay("m").node.master
    cluster.run(6)
    network = cluster.network
    before = [network.bytes_sent("a", target) for target in ("p1", "m")]
    changes = ada.nearby.world.changes
    cluster.run(5)
    assert ada.nearby.world.changes == changes + 5
    for target, sent in zip(("p1", "m"), before, strict=True):
        assert network.bytes_sent("a", target) - sent < 15_000
    assert network.run_until(lambda: ada.nearby.world == world_at(cluster, "a"), 2)
    assert master.mirror_connection.frame_cutter.tick > cluster.settled("a") - 60


def test_large_outcomes_and_items_arrive():
    cluster, ada = seated("c", outcome_bytes=100_000, items=1, item_bytes=500_000)
    cluster.run(2)
    assert len(ada.nearby.scenery[0].contents) == 500_000
    assert {len(outcome.details["note"]) for outcome in ada.news()} == {100_000}
    assert len(cluster.log("a")[-1]["note"]) == 100_000
    assert {view.number for view in views(cluster)} == {1}


def test_a_world_past_the_limit_ends_the_room_by_name():
    cluster = Cluster(Hoard(), 1, rules=["world_bytes=16000000"])
    with pytest.raises(ValueError, match=r"the world has [0-9,]+ bytes, over the limit"):
        cluster.run(1)


def world_at(cluster, mirror):
    return cluster.match(mirror).state.timeline.world


@pytest.mark.parametrize(
    "rule",
    [
        "items=3000",
        pytest.param("world_bytes=4000000", marks=pytest.mark.slow),
        pytest.param("items=50000", marks=pytest.mark.slow),
        pytest.param("items=160000", marks=pytest.mark.slow),
    ],
)
def test_a_player_a_mirror_and_a_master_get_into_a_large_match(rule):
    link = Conditions(latency=0.015, loss=0.01)
    cluster = Cluster(Hoard(), 3, rules=[rule], conditions=link, started=False, bots=1)
    cluster.start("a")
    cluster.start("b")
    cluster.run(4)
    ada, master = cluster.join("a").node, cluster.relay("m").node.master
    cluster.start("c")
    for _ in range(40):
        cluster.expect_progress(1)
        if cluster.whole() and any(each.frame_cutter.match for each in master.delay_buffers):
            break
    assert cluster.whole()
    assert master.delay_buffers[0].frame_cutter.match
    held = cluster.match("a").state.timeline
    assert (ada.nearby.world, dict(ada.nearby.scenery)) == (held.world, dict(held.scenery))
    assert list(cluster.match("c").state.timeline.scenery.items()) == list(held.scenery.items())
    assert {view.number for view in views(cluster)} == {2}
    assert not any(warnings(cluster, mirror) for mirror in "abc")


@pytest.mark.parametrize("slow", ["a", "c"], ids=["donor", "joiner"])
def test_a_mirror_that_a_large_snapshot_holds_up_for_a_second_is_not_cut(monkeypatch, slow):
    monkeypatch.setattr(membership, "PAUSE_ITEMS", 1000)
    cluster = Cluster(Hoard(), 3, rules=["items=4000"], started=False)
    cluster.start("a")
    cluster.start("b")
    cluster.run(4)
    cluster.start("c")
    assert cluster.network.run_until(lambda: cluster.match("c"), 5)
    cluster.run(0.1)
    assert not cluster.match("c").state
    cluster.network.pause(cluster.mirrors[slow], 1)
    cluster.run(2)
    cluster.expect_whole(10)
    assert {view.number for view in views(cluster)} == {2}


@pytest.mark.slow
def test_a_state_past_the_limit_is_refused_by_name_while_the_match_goes_on():
    rules = ["items=70", "item_bytes=1000000"]
    cluster = Cluster(Hoard(), 3, rules=rules, started=False, bots=1)
    cluster.start("a")
    cluster.start("b")
    cluster.run(3)
    ada = cluster.join("a").node
    cluster.start("c")
    cluster.run(3)
    for said in ada.problem, warnings(cluster, "a")[0], warnings(cluster, "c")[0]:
        assert "the match's state has 70,00" in said
        assert "over the limit of 67,108,864" in said
    cluster.expect_progress(1)
