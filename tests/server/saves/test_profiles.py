"""A profile is its player's alone, and is in one room at a time."""

import pytest

from gameod.client.picture import Status
from gameod.net.address import Address
from gameod.server.saves import grants
from gameod.testing import check_game
from gameod.testing.disks import SimulatedDisk
from tests.clusters import notes
from tests.server.saves.clusters import enter, market, restart, stop_all, timeline, two_groups
from tests.server.saves.market import (
    Bazaar,
    Fair,
    Give,
    Purse,
    Take,
    minted,
)

GAMES = pytest.mark.parametrize("game", [Fair(), Bazaar()], ids=["game", "simulation"])


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(grants, "PATIENCE_SECONDS", 3)


@GAMES
def test_a_client_is_sent_its_own_profile_and_no_other(game):
    c = market(game)
    ada, bob = enter(c, "ada"), enter(c, "bob", "b")
    heard, listen = [], bob._session.message
    bob._session.message = lambda data, now: (heard.append(data), listen(data, now))
    ada.act(Give(bob.me))
    c.run(1)
    assert bob.nearby.profiles == {bob.me: Purse([*minted("bob"), "ada0"], is_new=False)}
    assert ada.picture().profile.coins == minted("ada")[1:]
    assert b"ada0" in b"".join(heard) and b"ada1" not in b"".join(heard)
    c.check()


def test_a_simulation_predicts_the_profile_with_the_world():
    c = market(Bazaar())
    ada = enter(c, "ada")
    c.run(1)
    ada.picture()
    ada.act(Give())
    shown = []
    for _ in range(60):
        c.run(1 / 60)
        picture = ada.picture()
        shown.append((len(ada.profile.coins), len(picture.profile.coins), len(picture.world.chest)))
    assert (5, 4, 1) in shown[:3]
    assert set(shown[3:]) == {(5, 4, 1), (4, 4, 1)}


@GAMES
def test_check_game_takes_profiles(game):
    class Harmless(type(game)):
        action_type = Give | Take

    check_game(Harmless(), stories=2, seconds=1)


@pytest.mark.usefixtures("impatient")
def test_it_follows_its_player_to_another_room_once_she_has_left():
    c = market(mirrors=2)
    ada = enter(c, "ada")
    ada.act(Give())
    assert "in use in another room" in enter(c, "ada", "b", "attic").problem
    ada.leave()
    assert enter(c, "ada", "b", "attic").profile.coins == minted("ada")[1:]
    c.run(3)
    assert not timeline(c).profiles.holdings()


def test_nobody_without_her_key_gets_it():
    c = market(mirrors=1)
    ada = enter(c, "ada")
    ada.act(Give())
    c.run(0.5)
    ada.leave()
    stop_all(c)
    restart(c)
    stranger = c.join("a", "ada", machine="eve").node
    c.run(2)
    assert "ada1" not in stranger.profile.coins
    assert enter(c, "ada").profile.coins == minted("ada")[1:]


def test_a_second_client_of_hers_is_another_player_with_a_profile_of_its_own():
    c = market()
    ada, again = enter(c, "ada"), enter(c, "ada", "b")
    assert (ada.profile.coins, again.profile.coins) == (minted("ada"), minted("ada 2"))


def test_it_is_fetched_from_the_save_of_a_room_that_is_not_open():
    c = market(mirrors=1)
    ada, bob = enter(c, "ada", room="attic"), enter(c, "bob", room="attic")
    ada.act(Give(bob.me))
    c.run(1)
    ada.leave()
    bob.leave()
    restart(c)
    assert enter(c, "bob").profile.coins == [*minted("bob"), "ada0"]
    ada = enter(c, "ada", room="attic")
    assert ada.profile.coins == minted("ada")[1:]
    assert [player.name for player in ada.nearby.players.values()] == ["ada"]


def test_a_game_with_profiles_alone_keeps_them_and_not_its_world():
    class Passing(Fair):
        persistent = False

    c = market(Passing())
    ada = enter(c, "ada")
    ada.act(Give())
    c.run(1)
    restart(c)
    c.expect_whole(10)
    c.run(1)
    assert (ada.profile.coins, ada.nearby.world.chest) == (minted("ada")[1:], [])


@pytest.mark.usefixtures("impatient")
def test_while_the_store_is_down_the_match_goes_on_and_nobody_gets_an_empty_profile():
    store = SimulatedDisk(shared=True)
    c = market(mirrors=2, store=store)
    ada, bob = enter(c, "ada"), enter(c, "bob")
    bob.leave()
    c.run(2)
    store.down = True
    ada.act(Give())
    bob = enter(c, "bob")
    assert (bob.profile, ada.nearby.world.chest) == (None, ["ada0"])
    assert "cannot read your profile" in bob.problem
    assert "saves are waiting" in notes(c, "a")
    store.down = False
    c.run(1.5)
    restart(c)
    assert timeline(c).world.chest == ["ada0"]
    assert enter(c, "bob").profile.coins == minted("bob")


@pytest.mark.slow
def test_a_group_that_is_cut_off_gives_up_its_trades_when_another_takes_a_profile():
    c = two_groups()
    ada, bob = enter(c, "ada"), enter(c, "bob")
    c.run(1)
    c.mirrors["a"].node.settings.disk.cut_off = True
    ada.act(Give(bob.me))
    c.run(1)
    assert "ada0" in bob.profile.coins
    elsewhere = enter(c, "ada", "b")
    assert elsewhere.profile.coins == minted("ada")
    c.mirrors["a"].node.settings.disk.cut_off = False
    c.run(20)
    assert (bob.status, bob.profile.coins) == (Status.PLAYING, minted("bob"))
    assert "in use in another room" in ada.problem


@pytest.mark.usefixtures("impatient")
def test_a_room_and_a_player_wait_until_a_majority_of_the_configured_mirrors_is_there():
    c = market()
    ada = enter(c, "ada", "c")
    c.drain("a")
    c.drain("b")
    ada.act(Give())
    assert "cannot read your profile" in enter(c, "bob", "c").problem
    c.start("a")
    assert enter(c, "bob", "c").nearby.world.chest == ["ada0"]


@pytest.mark.slow
def test_an_empty_disk_and_a_stale_one_do_not_outvote_the_one_that_has_the_saves():
    c = market()
    c.expect_whole(5)
    c.kill("c")
    c.expect_whole(5)
    ada = enter(c, "ada")
    ada.act(Give())
    c.run(1)
    ada.leave()
    c.kill("a")
    c.kill("b")
    c.wipe("b")
    c.start("b")
    c.start("c")
    c.run(6)
    assert timeline(c) is None
    assert "has to catch up" in notes(c, "b")
    c.start("a")
    assert enter(c, "ada", "b").profile.coins == minted("ada")[1:]
    c.run(1)
    restart(c, "bc")
    assert timeline(c).world.chest == ["ada0"]


@pytest.mark.slow
def test_an_operator_exports_and_deletes_one_players_data():
    class Scored(Fair):
        def scores(self, world):
            return {1: world.trades}

    c = market(Scored())
    ada, bob = enter(c, "ada"), enter(c, "bob")
    ada.act(Give())
    c.run(1)
    c.admin("a", "restart")
    c.run(1)
    export = c.admin("b", "export", "Ada")["export"]
    assert export["profile"] == {"coins": minted("ada")[1:], "is_new": False}
    assert [(row["name"], row["score"]) for row in export["results"]] == [("ada", 1)]
    with pytest.raises(ValueError, match="has a seat"):
        c.admin("b", "delete", "ada")
    ada.leave()
    bob.leave()
    c.run(5)
    c.admin("b", "delete", export["id"])
    c.run(5)
    for name in c.names:
        (result,) = c.admin(name, "results")["results"]
        assert [row["name"] for row in result["standings"]] == ["(deleted)", "bob"]
        with pytest.raises(ValueError, match="nothing of"):
            c.admin(name, "export", "ada")
        assert not any(
            "ada1" in str(row)
            for row in c.disks[name].database.execute("SELECT data FROM gameod_parts")
        )
    assert enter(c, "bob").profile.coins == minted("bob")


def test_a_name_that_two_players_have_needs_an_id():
    c = market(mirrors=1)
    enter(c, "ada")
    c.join(Address("a", room="attic"), "ada", machine="other")
    c.run(2)
    with pytest.raises(ValueError, match="2 players have that name"):
        c.admin("a", "delete", "ada")
