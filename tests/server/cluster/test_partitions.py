"""Which match goes on, and who keeps a seat, when the mirrors lose and find each other."""

import itertools

import pytest

from gameod.client.picture import Status
from gameod.games.brawl import Brawl
from gameod.testing import Cluster, Conditions
from tests.clusters import ROOMY, cluster, driving

HARSH = Conditions(latency=0.08, jitter=0.03, loss=0.2)


def two_matches():
    """Mirror a goes on alone with ada, while b and c found another match."""
    c = cluster(rules=ROOMY)
    ada = c.join("a", "ada")
    driving(c, ada)
    c.partition("c")
    c.run(2)
    c.partition("a")
    c.run(2)
    c.network.change("b", "c", up=True)
    c.run(8)
    assert c.match("b").id == c.match("c").id != c.match("a").id
    return c, ada.node, c.match("a").id


def test_a_match_that_is_being_played_is_not_given_up_for_a_larger_empty_one():
    c, ada, played = two_matches()
    c.heal()
    c.expect_whole(15)
    assert {c.match(name).id for name in "abc"} == {played}
    assert (ada.status, ada.figures.failovers) == (Status.PLAYING, 0)


def test_two_matches_with_people_both_go_on_until_one_is_empty():
    c, ada, played = two_matches()
    bob = c.join("b", "bob")
    driving(c, bob)
    other = c.match("b").id
    c.heal()
    c.run(12)
    assert [c.match(name).id for name in "abc"] == [played, other, other]
    newcomer = c.join("a", "cy")
    c.run(3)
    assert newcomer.node.figures.mirror in "bc"
    assert newcomer.node.status is ada.status is Status.PLAYING
    ada.leave()
    c.expect_whole(10)
    assert c.match("a").id == other


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_a_long_delay_between_mirrors_costs_nobody_a_seat(seed):
    near = Conditions(latency=0.04, jitter=0.002)
    c = cluster(seed=seed, bots=1, conditions=near, rules=["arena_size=2000"])
    players = []
    for number, mirror in enumerate("abc", 1):
        c.network.change(f"p{number}", mirror, latency=0.015)
        players.append(c.join(mirror, skill=2).node)
    c.run(4)
    seats = [player.me for player in players]
    for latency, seconds in (2.04, 10), (0.04, 6):
        for pair in itertools.combinations("abc", 2):
            c.network.change(*pair, latency=latency)
        c.run(seconds)
    assert [(p.status, p.me) for p in players] == [(Status.PLAYING, me) for me in seats]


def test_a_bare_majority_founds_a_new_match_over_bad_links_and_a_tunnel():
    c = cluster(7, seed=3236, conditions=HARSH)
    c.expect_whole(20)
    c.run(1)
    for other in c.names:
        c.network.change("c", other, udp=False)
    c.kill("g")
    c.start("g")
    c.partition("abf", one_way=True)
    c.expect_progress(21.6)


def test_jitter_gets_no_mirror_cut():
    c = Cluster(Brawl(), 5, seed=900002, conditions=HARSH, bots=1)
    c.expect_whole(20)
    peers = [
        p for host in c.mirrors.values() for p in host.node.room.failover.peers.linked.values()
    ]
    c.run(5)
    assert min(peer.link.congestion.rate for peer in peers) > 30_000


@pytest.mark.parametrize("seed", range(2))
def test_a_lost_mirror_is_cut_though_the_only_other_voter_lags_on_a_narrow_link(seed):
    c = cluster(seed=seed, bots=4, conditions=Conditions(latency=0.02, loss=0.1))
    c.run(2)
    for other in "ab":
        c.network.change("c", other, both=False, rate=900)
    c.run(2)
    c.kill("a")
    assert c.network.run_until(lambda: c.match("b").view.number > 1, 40)


def test_a_mirror_whose_votes_are_stuck_does_not_hold_up_the_cut_of_a_lost_one():
    c = cluster(5, bots=1)
    c.expect_whole(5)
    c.mirrors["b"].node.room.failover.match.view_change._send_to_peer = lambda member, vote: None
    c.kill("e", machine=True)
    c.run(1)
    stalled_at = c.settled("a")
    assert c.network.run_until(lambda: c.settled("a") > stalled_at + 60, 6)
    c.check()
