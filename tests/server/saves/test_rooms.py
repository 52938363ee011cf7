"""A persistent room comes back, however it ended."""

import pytest

from gameod.client.picture import Status
from gameod.game import TICK_RATE
from gameod.games.brawl import Brawl
from gameod.games.racing import Racing
from gameod.testing import Cluster
from gameod.testing.history import History
from tests.clusters import ENDLESS, NEAR, QUICK, notes
from tests.server.saves.clusters import enter, market, restart, stop_all, timeline
from tests.server.saves.market import (
    Bazaar,
    Break,
    Build,
    Fair,
    Give,
    Stall,
    minted,
)


class Forgiving(History):
    def faulted(self, error):
        pass


def forgiving(mirrors=3):
    return market(mirrors=mirrors, observer=Forgiving(Fair(), Fair.rules_type()))


@pytest.mark.parametrize(("game", "mirrors"), [(Fair(), 1), (Bazaar(), 3)])
@pytest.mark.parametrize("together", [True, False])
def test_sigterm_loses_nothing(game, mirrors, together):
    c = market(game, mirrors)
    ada = enter(c, "ada", c.names[-1])
    number = ada.me
    for name in () if together else c.names[:-1]:
        c.drain(name)
    ada.act(Give())
    ada.act(Build(7))
    assert c.network.run_until(lambda: 7 in ada.nearby.scenery, 5, step=0.005)
    stop_all(c)
    seen = ada.nearby.world.steps
    restart(c)
    assert timeline(c).world.steps >= seen
    ada = enter(c, "ada")
    assert (ada.me, ada.nearby.scenery[7]) == (number, Stall(7))
    assert (ada.nearby.world.chest, ada.profile.coins) == (["ada0"], minted("ada")[1:])
    c.check()


def test_a_client_that_outlives_every_mirror_goes_on():
    c = market(Bazaar())
    ada = enter(c, "ada")
    ada.act(Give())
    c.run(1)
    restart(c)
    c.expect_whole(10)
    c.run(0.5)
    ada.act(Give())
    c.run(1)
    assert (ada.status, ada.nearby.world.chest) == (Status.PLAYING, ["ada0", "ada1"])


def test_an_opened_room_comes_back_with_its_password_and_its_rules():
    c = market(open_rules=("fee",))
    ada = enter(c, "ada", "b", "attic", room_password="sesame", rules=["fee=3"])
    ada.act(Give())
    c.run(1)
    ada.leave()
    stop_all(c)
    restart(c, secret="a secret that the operator has changed")
    assert "needs a password" in enter(c, "eve", room="attic").problem
    c.run(1)
    other_rules = enter(c, "bob", room="attic", room_password="sesame", rules=["fee=4"])
    assert "already has fee=3" in other_rules.problem
    ada = enter(c, "ada", "c", "attic", room_password="sesame")
    assert (ada.nearby.world.chest, ada.nearby.world.rules.fee) == (["ada0"], 3)


def test_the_operator_is_told_that_a_rooms_name_is_a_saved_private_rooms():
    c = market(mirrors=1)
    enter(c, "ada", room="attic", room_password="sesame").act(Give())
    c.run(0.5)
    restart(c, rooms=("attic",))
    c.run(3)
    assert notes(c, "a").count("has a player's password: give --room another name") == 1
    restart(c)
    assert enter(c, "bob", room="attic", room_password="sesame").nearby.world.chest == ["ada0"]


@pytest.mark.slow
def test_a_saved_room_that_is_made_permanent_keeps_its_rules_at_a_mirror_that_restarts():
    c = market(open_rules=("fee",))
    ada = enter(c, "ada", room="attic", rules=["fee=3"])
    ada.leave()
    stop_all(c)
    restart(c, rooms=("attic",))
    assert c.network.run_until(lambda: timeline(c, "attic"), 10)
    c.kill("c")
    c.run(1)
    rooms = c.start("c", rooms=("attic",)).node.rooms
    assert c.network.run_until(lambda: rooms.named("attic") and rooms.named("attic").timeline, 10)
    assert rooms.named("attic").next_rules.fee == 3


@pytest.mark.slow
def test_a_room_that_closed_when_empty_is_there_when_it_is_opened_again():
    c = market(mirrors=1)
    ada = enter(c, "ada", room="attic")
    ada.act(Give())
    c.run(0.5)
    ada.leave()
    c.run(32)
    assert timeline(c, "attic") is None
    assert enter(c, "bob", room="attic").nearby.world.chest == ["ada0"]


def test_the_operators_lock_and_rules_come_back():
    c = market(mirrors=1)
    enter(c, "ada")
    c.admin("a", "lock")
    c.admin("a", "set", "fee=9")
    stop_all(c)
    restart(c)
    assert "roster is locked" in enter(c, "eve").problem
    assert c.admin("a", "status")["rooms"][0]["next_rules"] == {"fee": 9}


def test_the_world_has_the_rules_that_the_server_is_restarted_with():
    c = market(mirrors=1)
    enter(c, "ada").act(Give())
    c.run(1)
    restart(c, rules=Fair.rules_type(fee=2))
    assert (timeline(c).world.rules.fee, timeline(c).world.chest) == (2, ["ada0"])


@pytest.mark.slow
def test_an_action_that_raises_costs_the_room_only_a_moment():
    c = forgiving(mirrors=2)
    ada, eve = enter(c, "ada"), enter(c, "eve", "b")
    ada.act(Give())
    for strikes in 1, 2:
        c.run(1)
        match = ada._replica.match
        eve.act(Break())
        assert c.network.run_until(lambda m=match: ada._replica.match != m, 10)
        c.run(2)
        assert (ada.status, ada.nearby.world.chest) == (Status.PLAYING, ["ada0"])
        assert (eve.status is Status.PLAYING) == (strikes == 1)
    assert "failed twice just as you acted" in eve.problem
    assert enter(c, "eve", room="attic").profile.coins == minted("eve")


def test_a_save_that_leads_to_an_exception_closes_the_room_and_is_kept():
    c = forgiving(mirrors=1)
    ada = enter(c, "ada")
    ada.act(Give())
    ada.act(Break(after=2 * TICK_RATE))
    c.run(60)
    assert notes(c, "a").count("has ended after an exception") == 3
    assert "keeps failing" in enter(c, "bob").problem

    class Mended(Fair):
        def step(self, world, step):
            world.poisoned_at = 0
            super().step(world, step)

    restart(c, game=Mended())
    c.run(3)
    assert timeline(c).world.chest == ["ada0"]


def test_a_mirror_whose_state_is_wrong_does_not_save_it():
    c = market()
    enter(c, "ada")
    c.match("a").state.timeline.world.chest.append("forged")
    saved = []
    for _ in range(40):
        c.run(0.05)
        disk = c.disks["a"]
        saved.append(disk.records.read("fair/room/default/main").parts.get("world", b""))
    assert saved[-1] and not any(b"forged" in world for world in saved)


@pytest.mark.parametrize(("game", "rules"), [(Racing(), QUICK), (Brawl(), [])])
@pytest.mark.parametrize("killed", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_a_match_goes_on_with_its_scores(game, rules, killed):
    c = Cluster(game, rules=[*rules, *ENDLESS], conditions=NEAR, saves=True, bots=1)
    ada = c.join("a", "ada", machine="ada", skill=2).node
    assert c.network.run_until(lambda: ada.me and timeline(c).players.get(ada.me), 10)
    c.run(1.5)
    c.admin("a", "score", "ada", "29")
    c.run(1)
    number = ada.me
    if killed:
        c.network.stop(c.players.pop())
    else:
        stop_all(c)
    restart(c)
    ada = c.join("b", "ada", machine="ada", skill=2).node
    c.expect_whole(10)
    c.expect_progress(10)
    assert ada.me == number
    assert game.scores(ada.nearby.world)[number] >= 29
    standings = c.admin("c", "standings")
    assert (standings["of"], standings["standings"][0]["name"]) == ("the match in progress", "ada")
    c.check()


@pytest.mark.slow
def test_a_match_begins_anew_with_other_rules_or_without_its_store():
    c = Cluster(Racing(), 1, rules=[*QUICK, *ENDLESS], conditions=NEAR, saves=True, bots=2)
    assert c.network.run_until(lambda: timeline(c) and any(timeline(c).world.scores.values()), 30)
    c.run(1)
    c.disks["a"].down = True
    restart(c)
    assert timeline(c).tick < TICK_RATE
    c.disks["a"].down = False
    restart(c, rules=Racing.rules_type(match_points=99))
    assert timeline(c).tick < TICK_RATE
