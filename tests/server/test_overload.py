"""Overload on the simulated clock, where each call of the game's methods is given a cost."""

import pytest

from gameod.client.picture import Status
from gameod.net.address import Address
from tests.clusters import ROOMY, assert_one_log, cluster, driving, notes


def status(c, mirror="a"):
    return c.admin(mirror, "status")


def room(c, name="main", mirror="a"):
    return next(each for each in status(c, mirror)["rooms"] if each["room"] == name)


def speed(c, mirror, seconds):
    before = c.settled(mirror)
    c.run(seconds)
    return (c.settled(mirror) - before) / 60 / seconds


def count_thoughts(c, monkeypatch):
    thoughts, think = {}, c.game.think

    def counted(bot, nearby):
        name = nearby.players[bot.player].name
        thoughts[name] = thoughts.get(name, 0) + 1
        return think(bot, nearby)

    monkeypatch.setattr(c.game, "think", counted)
    return thoughts


def test_an_overload_leaves_the_game_as_it_was():
    c = cluster(1, bots=2, rules=ROOMY)
    before = dict(vars(c.game))
    c.overload("a", step=0.001)
    c.run(2)
    assert c.network.worked["a"] > 0
    assert vars(c.game) == before


def test_bots_think_less_but_each_in_turn_and_the_clock_keeps_time(monkeypatch):
    c = cluster(1, bots=20, rules=ROOMY)
    thoughts = count_thoughts(c, monkeypatch)
    player = c.join("a")
    driving(c, player)
    c.overload("a", think=0.01)  # four cores' worth
    c.run(2)
    thoughts.clear()
    assert speed(c, "a", 4) == pytest.approx(1, abs=0.02)
    assert len(thoughts) == 20
    assert 12 <= min(thoughts.values()) <= max(thoughts.values()) <= 17
    assert player.node.figures.longest_gap_ms < 200
    assert (status(c)["overloaded_by"], room(c)["shedding"]) == (["main"], "bots")
    assert "overloaded by room main" in notes(c, "a")
    c.overload("a")
    c.run(7)
    assert status(c)["overloaded_by"] == []
    assert "room main no longer overloads the server" in notes(c, "a")


@pytest.mark.parametrize("mirrors", [1, 3])
@pytest.mark.parametrize("cost", [0.03, 0.1])
def test_a_step_too_dear_for_real_time_slows_the_clock_for_all_and_cuts_nobody(mirrors, cost):
    c = cluster(mirrors, bots=1, rules=ROOMY)
    player = c.join("a")
    driving(c, player)
    for name in c.names:
        c.overload(name, step=cost)
    c.run(8)
    assert 0.6 / 60 / cost < speed(c, "a", 5) < 1.02 / 60 / cost
    ahead = []
    for _ in range(60):
        c.run(0.05)
        ahead.append(player.node.own_tick - c.match("a").frontier)
    assert 0 <= min(ahead) <= max(ahead) <= 15
    assert (player.node.status, player.node.figures.failovers) == (Status.PLAYING, 0)
    assert player.node.figures.longest_gap_ms < 1000
    assert (room(c)["shedding"], c.match("a").view.number) == ("clock", 1)
    for name in c.names:
        c.overload(name)
    c.run(3)
    assert speed(c, "a", 2) == pytest.approx(1, abs=0.02)
    assert_one_log(c)


@pytest.mark.parametrize("slow", "ac")
def test_one_slow_mirror_of_three_does_not_slow_the_match(slow):
    c = cluster(bots=1, rules=ROOMY)
    c.run(2)
    c.overload(slow, step=0.05)
    c.run(5)
    assert speed(c, "b", 10) > 0.8
    assert "overloaded" not in notes(c, "b")
    c.check()


def test_the_survivors_of_an_overloaded_mirror_are_not_overloaded_by_its_bots(monkeypatch):
    c = cluster(started=False, rules=ROOMY)
    thoughts = count_thoughts(c, monkeypatch)
    for name, bots in zip("abc", (1, 1, 30), strict=True):
        c.start(name, bots=bots)
        c.overload(name, think=0.01)
    c.run(4)
    c.kill("c")
    c.run(2)
    thoughts.clear()
    assert speed(c, "a", 4) == pytest.approx(1, abs=0.02)
    assert min(thoughts["Vega"], thoughts["Altair"]) >= 78
    assert len(thoughts) == 32
    for name in "ab":
        assert status(c, name)["load"] < 0.5
        assert "overloaded" not in notes(c, name)


def test_a_crowded_room_sheds_its_own_bots_and_not_another_rooms():
    c = cluster(1, bots=30, room_bots=2, rooms=("quiet",), rules=ROOMY)
    player = c.join(Address("a", room="quiet"))
    driving(c, player)
    c.overload("a", think=0.005)
    c.run(4)
    assert status(c)["overloaded_by"] == ["main"]
    assert player.node.figures.sur > 12
