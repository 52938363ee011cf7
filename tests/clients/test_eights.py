"""The card game."""

import pytest
from eights import Eights
from eights_cards import CLUBS, EIGHT, FACE_DOWN, HEARTS, SPADES, Card, Draw, Play

from gameod.testing import Cluster, Conditions


class Stacked(Eights):
    """The first player gets these cards, the second low clubs, and the pile the five of hearts."""

    def start(self, rules, seed):
        table = super().start(rules, seed)
        hand = [Card(rank, HEARTS) for rank in (2, 12, 1)] + [Card(n, SPADES) for n in (8, 9, 10)]
        top = [*hand, *(Card(rank, CLUBS) for rank in range(1, 7)), Card(5, HEARTS)]
        table.deck = [card for card in table.deck if card not in top] + top[::-1]
        return table


@pytest.fixture
def table():
    cluster = Cluster(Stacked(), 1, rules=["turn_seconds=3"], conditions=Conditions(latency=0.075))
    clients = [cluster.join("a").node for _ in range(2)]
    assert cluster.network.run_until(lambda: all(c.me and c.nearby.world.turn for c in clients), 9)
    return cluster, *sorted(clients, key=lambda client: client.me)


def test_a_player_sees_one_hand_and_their_own_play_at_once(table):
    cluster, ada, bob = table
    assert set(bob.nearby.world.hands[ada.me]) == set(bob.nearby.world.deck) == {FACE_DOWN}
    ada.act(Play(Card(EIGHT, SPADES), suit=CLUBS))
    cluster.run(1 / 60)
    assert ada.picture().world.pile[-1] == Card(EIGHT, SPADES) != ada.nearby.world.pile[-1]
    cluster.run(0.5)
    assert (bob.nearby.world.suit, bob.nearby.world.turn) == (CLUBS, bob.me)


def test_only_a_card_that_is_held_fits_and_is_in_turn_is_played(table):
    cluster, ada, bob = table
    bob.act(Play(Card(5, CLUBS)))
    bob.act(Draw())
    for wrong in Play(Card(9, SPADES)), Play(Card(9, HEARTS)), Play(Card(EIGHT, SPADES), suit=9):
        ada.act(wrong)
    ada.act(Play(Card(2, HEARTS)))
    cluster.run(0.5)
    world = bob.nearby.world
    assert world.pile == [Card(5, HEARTS), Card(2, HEARTS)]
    assert (len(world.hands[ada.me]), len(world.hands[bob.me]), world.turn) == (5, 8, ada.me)


def test_a_slow_player_draws_and_is_alone_in_being_told(table):
    cluster, ada, bob = table
    cluster.run(3.2)
    assert (len(ada.nearby.world.hands[ada.me]), ada.nearby.world.turn) == (7, bob.me)
    assert ([new.type for new in ada.news()], bob.news()) == (["too_slow"], [])


def test_a_latecomer_is_dealt_in_and_a_leaver_gives_their_cards_back(table):
    cluster, ada, bob = table
    cy = cluster.join("a").node
    cluster.run(1.5)
    ada.leave()
    cluster.run(0.6)
    world = cy.nearby.world
    assert (list(world.hands), world.turn, len(world.deck)) == ([bob.me, cy.me], bob.me, 39)
    assert FACE_DOWN not in world.hands[cy.me]


def test_bots_finish_a_match_and_no_card_is_lost():
    cluster = Cluster(Eights(), 1, bots=3, rules=["goal=1"])
    cluster.run(3)
    timeline = cluster.match("a").state.timeline
    while (world := timeline.world).turn is not None:
        cards = [*world.deck, *world.pile, *(c for hand in world.hands.values() for c in hand)]
        assert len(set(cards)) == len(cards) == 52
        assert cluster.network.now < 300
        cluster.run(1)
    cluster.run(0.5)
    assert [line["type"] for line in cluster.log("a")][-2:] == ["round_won", "match_end"]
    assert world.scores[world.winner] > 0
