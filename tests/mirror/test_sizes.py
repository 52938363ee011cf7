from random import Random

import pytest

from gameod.testing import Cluster, Conditions
from tests.mirror.hoard import Carry, Hoard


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


@pytest.mark.parametrize(("size", "loss"), [(600, 0), (1300, 0), (1300, 0.15), (8000, 0.15)])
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
