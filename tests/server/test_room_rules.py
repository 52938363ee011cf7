"""Whoever opens a room picks its rules."""

import re

import pytest

from gameod.net.address import Address
from gameod.server.room_rules import open_rules
from gameod.testing import Cluster, Conditions
from tests.server.duel import Duel, Mode, Rules


def join(cluster, mirror, rules=(), room="den", **options):
    return cluster.join(Address(mirror, room=room), rules=rules, **options).node


def rules_at(cluster):
    rooms = (host.node.rooms.named("den") for host in cluster.mirrors.values())
    return [room.timeline.world.rules for room in rooms]


def test_every_mirror_and_player_has_the_openers_rules_through_a_restart():
    cluster, wanted = Cluster(Duel()), Rules(lives=5, gravity=0.5, mode=Mode.FREE_FOR_ALL)
    opener = join(cluster, "b", {"lives": 5, "gravity": 0.5, "mode": Mode.FREE_FOR_ALL}, roam=True)
    cluster.run(3)
    others = join(cluster, "a"), join(cluster, "c", ["gravity=.50", "fog=no"])
    cluster.run(2)
    cluster.kill("b")
    cluster.run(2)
    cluster.start("b")
    cluster.run(4)
    assert rules_at(cluster) == [wanted] * 3
    assert [player.nearby.world.rules for player in (opener, *others)] == [wanted] * 3
    assert len(opener.nearby.players) == 3
    assert cluster.mirrors["a"].node.room.timeline.world.rules == Rules()
    cluster.check()


@pytest.mark.parametrize(
    ("room", "rules", "words"),
    [
        ("den", ["lives=6"], "this room already has lives=5"),
        ("main", ["fog=on"], "already has fog=false.*/NAME"),
        ("new", ["enemies=1000000"], "not let you pick enemies: you may pick fog, gravity, lives"),
        ("new", ["motto=hi"], "not let you pick motto"),
        ("new", ["map=Old Town"], None),
        ("new", ["mode=teams"], "not let you pick mode"),
        ("new", ["lives=99"], "lives must be from 1 to 9"),
        ("new", ["lives=1", "fog=on"], "fog needs two lives"),
        ("den", ["live=5"], "did you mean lives"),
    ],
)
def test_a_player_is_told_why_rules_cannot_be_had(room, rules, words):
    cluster = Cluster(Duel(), 1, rules=["mode=free_for_all"])
    join(cluster, "a", ["lives=5"])
    cluster.run(0.5)
    player = join(cluster, "a", rules, room)
    cluster.run(0.5)
    if words is None:
        assert player.nearby.world.rules == Rules(mode=Mode.FREE_FOR_ALL, map="Old Town")
    else:
        assert re.search(words, player.problem)
        assert not cluster.mirrors["a"].node.rooms.named("new")


@pytest.mark.parametrize("seed", range(2))
def test_of_two_who_open_a_name_at_once_one_has_it_and_the_other_is_told(seed):
    cluster = Cluster(Duel(), seed=seed, conditions=Conditions(latency=0.04, jitter=0.04))
    cluster.run(1)
    rivals = {4: join(cluster, "a", ["lives=4"]), 5: join(cluster, "c", ["lives=5"])}
    easy = join(cluster, "b")
    cluster.run(5)
    (rules,) = set(rules_at(cluster))
    assert rivals.pop(rules.lives).nearby.world.rules == easy.nearby.world.rules == rules
    assert f"already has lives={rules.lives}" in rivals.popitem()[1].problem


def test_an_operator_changes_rules_of_each_kind_from_those_of_the_room():
    cluster = Cluster(Duel(), 2)
    opener = join(cluster, "a", ["lives=5", "fog=on"], roam=True)
    cluster.run(3)
    cluster.admin(Address("b", room="den"), "set", "motto=no mercy", "mode=free-for-all", "lives=7")
    cluster.admin(Address("b", room="den"), "restart")
    cluster.run(1)
    wanted = Rules(lives=7, fog=True, motto="no mercy", mode=Mode.FREE_FOR_ALL)
    assert opener.nearby.world.rules == wanted
    shown = cluster.admin("a", "status")["rooms"][1]["next_rules"]
    assert (shown["mode"], shown["fog"], shown["motto"]) == ("free_for_all", True, "no mercy")


def test_an_operator_names_the_rules_that_are_open():
    assert open_rules(Duel(), ["motto", "lives"], ["lives=2"]) == ("lives", "motto")
    assert open_rules(Duel(), ["none"], []) == ()
    with pytest.raises(ValueError, match="there is no rule 'mottos'"):
        open_rules(Duel(), ["mottos"], [])
