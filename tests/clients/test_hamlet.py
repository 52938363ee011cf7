"""Hamlet's goods are made only by gathering, and its world and its settlers last."""

import pytest
from hamlet import Build, Buy, Demolish, Hamlet, Offer, key_of

from gameod.testing import Cluster, check_game
from tests.clusters import NEAR
from tests.server.saves.clusters import enter, restart, stop_all, timeline


@pytest.mark.slow
def test_mirrors_cannot_disagree():
    check_game(Hamlet(), stories=4, seconds=5)


def test_an_offer_sells_while_its_seller_is_away_and_a_house_outlasts_the_server():
    c = Cluster(Hamlet(), 1, conditions=NEAR)
    ada, bob = enter(c, "ada"), enter(c, "bob")
    for player in ada.me, bob.me:
        timeline(c).profiles[player].goods.update(wood=10, stone=10, grain=10)
    near = [(x, y) for x in (10, 11) for y in (7, 8, 9)]
    tile = next(tile for tile in near if key_of(tile) not in ada.nearby.scenery)
    ada.act(Build(tile, "house"))
    ada.act(Offer("wood", 4, "grain", 3))
    ada.act(Offer("wood", 1, "grain", 1))  # which she no longer has
    c.run(0.5)
    ada.leave()
    stop_all(c)
    restart(c)
    bob = enter(c, "bob")
    assert list(bob.nearby.world.market) == [1]
    for action in Demolish(tile), Buy(1), Buy(1):
        bob.act(action)
    c.run(0.5)
    ada = enter(c, "ada")
    c.run(0.5)
    assert ada.nearby.scenery[key_of(tile)].owner_name == "ada"
    assert (ada.profile.goods, ada.profile.renown) == ({"wood": 0, "stone": 6, "grain": 11}, 1)
    assert bob.profile.goods == {"wood": 14, "stone": 10, "grain": 7}


def seller(c, name, *offers):
    settler = enter(c, name)
    timeline(c).profiles[settler.me].goods.update(wood=10)
    for offer in offers:
        settler.act(offer)
    c.run(0.5)
    return settler


def buyer(c, name):
    settler = enter(c, name)
    timeline(c).profiles[settler.me].goods.update(grain=20)
    return settler


def test_a_seller_who_is_there_is_paid_once_and_not_for_what_she_withdraws():
    c = Cluster(Hamlet(), 1, conditions=NEAR)
    ada = seller(c, "ada", Offer("wood", 4, "grain", 3), Offer("wood", 2, "grain", 5))
    buyer(c, "bob").act(Buy(1))
    ada.act(Buy(2))
    c.run(0.5)
    ada.act(Buy(1))
    c.run(0.5)
    assert (ada.profile.goods, ada.profile.receipts) == ({"wood": 6, "stone": 0, "grain": 3}, [])


def test_an_offer_that_has_not_sold_is_paid_neither_here_nor_in_another_room():
    c = Cluster(Hamlet(), 1, conditions=NEAR)
    ada = seller(c, "ada", Offer("wood", 4, "grain", 3))
    for room in "attic", "main":
        ada.leave()
        c.run(1)
        ada = enter(c, "ada", room=room)
        c.run(0.5)
        assert ada.profile.goods == {"wood": 6, "stone": 0, "grain": 0}


def test_the_world_keeps_nothing_of_sellers_who_have_sold_and_gone():
    c = Cluster(Hamlet(), 1, conditions=NEAR)
    bob, sizes = buyer(c, "bob"), set()
    for number in range(1, 5):
        seller(c, f"seller{number}", Offer("wood", 1, "grain", 1)).leave()
        c.run(1)
        bob.act(Buy(number))
        c.run(0.5)
        sizes.add(len(repr(bob.nearby.world)))
    assert bob.profile.goods == {"wood": 4, "stone": 0, "grain": 16}
    assert len(sizes) == 1
