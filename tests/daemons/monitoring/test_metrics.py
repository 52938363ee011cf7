"""Each metric follows what it names, and health fails when it should. On the simulated network."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gameod.broadcast.format.packets import MAX_PACKET
from gameod.broadcast.format.subscription_protocol import MAX_WANTED, Ask, Offer, write_control
from gameod.broadcast.relay.status import relay_figures, relay_trouble
from gameod.content.delivery.library import Library
from gameod.daemons.monitoring.metrics import METRICS
from gameod.net.message import decoder, encode
from gameod.protocol.relay_tree import MAX_COUNT, Tree, report
from gameod.server.monitoring import Counters, mirror_figures, mirror_trouble
from gameod.testing import Cluster
from tests.broadcast.shows import GROUP, show, watching
from tests.clusters import NEAR, ROOMY, cluster, driving
from tests.content.scenes import crowd
from tests.server.test_rooms import Brittle, enter


def samples(program, figures):
    """By name without its prefix, and then each label's value."""
    return {
        " ".join((sample.name.removeprefix("gameod_"), *sample.labels.values())): sample.value
        for family in METRICS[program](figures)
        for sample in family.samples
    }


def counted(c, *names):
    """Start the mirrors, and return what scrapes the first."""
    tally = Counters()
    host = c.start(names[0], observer=tally)
    for name in names[1:]:
        c.start(name, observer=Counters())
    return lambda: samples("gameod-server", mirror_figures(host.node, tally, host.now))


def of_relay(host):
    return samples("gameod-relay", relay_figures(host.node, host.now))


def test_a_mirrors_metrics_follow_its_links_and_its_sur_is_what_a_player_measures():
    c = cluster(2, ROOMY, started=False, bots=2, content=crowd(3, 2))
    scrape = counted(c, "a", "b")
    assert ("sur" in scrape(), scrape()["events_pruned_total"]) == (False, 0)
    c.expect_whole(5)
    assert (scrape()["content_bytes_total"], scrape()["players person"]) == (0, 0)
    player = c.join("a", content=Library(), skill=2)
    driving(c, player)
    c.run(3)
    near = scrape()
    assert (near["players person"], near["players bot"], near["players_connected"]) == (1, 4, 1)
    assert (near["mirrors"], near["mirror_loss_ratio b"], near["player_loss_ratio"]) == (2, 0, 0)
    assert 0 < near["content_bytes_total"] < player.node.figures.bytes_received
    assert near["sur"] == pytest.approx(player.node.figures.sur, rel=0.25)
    c.network.change("a", "b", latency=0.15, loss=0.15)
    c.network.change("a", "p1", latency=0.04, loss=0.15)
    c.run(10)
    far = scrape()
    assert far["sur"] == pytest.approx(player.node.figures.sur, rel=0.25)
    assert far["sur"] < 8 < near["sur"]
    assert near["frontier_age_seconds b"] < 0.1 < 0.14 < far["frontier_age_seconds b"] < 0.5
    assert far["frontier_age_seconds a"] < 0.06
    assert far["mirror_rtt_seconds b"] == pytest.approx(0.3, rel=0.15)
    assert 0.03 < far["mirror_loss_ratio b"] < 0.4
    assert 0.03 < far["player_loss_ratio"] < 0.4
    assert 0 < far["events_pruned_total"] < far["events_offered_total"]


def test_rooms_are_counted_but_never_named_and_a_mirror_without_a_majority_is_unhealthy():
    c = Cluster(Brittle(), 3, conditions=NEAR, started=False)
    scrape, server = counted(c, "a"), c.mirrors["a"].node
    c.run(2)
    assert mirror_trouble(server) == "the room main has no majority of the mirrors"
    c.start("b", observer=Counters())
    c.expect_whole(5)
    enter(c, "a", "attic")
    before = scrape()
    enter(c, "a", "den", password="sesame")
    enter(c, "a", "cellar", "crowbar")
    after = scrape()
    assert before.keys() == after.keys()
    assert (after["rooms open"], after["rooms private"], after["rooms_stalled"]) == (2, 1, 0)
    assert (before["room_faults_total"], after["room_faults_total"]) == (0, 1)
    assert mirror_trouble(server) is None
    enter(c, "a", "main", "crowbar")
    assert "has ended after an exception" in mirror_trouble(server)
    server.drain(c.mirrors["a"].now)
    assert mirror_trouble(server) == "stopping"


def test_a_mirror_that_is_cut_off_is_unhealthy_until_it_is_back():
    c = cluster(3, started=False)
    scrape, server = counted(c, "c", "a", "b"), c.mirrors["c"].node
    c.expect_whole(5)
    c.partition("c")
    c.run(1)
    assert ("no majority" in mirror_trouble(server), scrape()["rooms_stalled"]) == (True, 1)
    c.heal()
    c.run(1)
    c.expect_whole(10)
    assert (mirror_trouble(server), scrape()["rooms_stalled"]) == (None, 0)


def test_a_relay_counts_what_parity_and_repairs_have_mended():
    c = show(group=GROUP, warm=5)
    host = watching(c)
    c.run(5)
    clean = of_relay(c.master)
    c.run(3)
    assert clean["spectators"] == 1
    assert of_relay(c.master)["fec_recoveries_total"] == (restored := clean["fec_recoveries_total"])
    c.network.change("m", "s1", multicast_loss=0.1)
    c.run(6)
    c.network.change("m", "s1", multicast_loss=0)
    c.run(5)
    lossy = of_relay(c.master)
    assert 4 < lossy["fec_recoveries_total"] - restored < 30, "a tenth of three blocks of forty"
    assert (host.node.transport, lossy["repairs_total"]) == ("multicast", clean["repairs_total"])
    c.network.change("m", "s1", multicast_loss=1, loss=0.2)
    c.run(6)
    assert of_relay(c.master)["repairs_total"] > lossy["repairs_total"]
    assert of_relay(c.master)["broadcast_bytes_total"] > lossy["broadcast_bytes_total"]


def test_the_tree_is_reported_up_to_the_mirror_and_a_relay_off_the_air_is_unhealthy():
    c = show(warm=1, delay=4, cluster_options={"content": crowd(3, 2)})
    middle, leaf, server = c.relay("r", "m"), c.relay("l", "r"), c.mirrors["a"]
    assert "no relay above" in relay_trouble(leaf.node, leaf.now)
    assert "delay is still filling" in relay_trouble(c.master.node, c.master.now)
    c.run(7)
    for relay in "rll":
        c.watch(relay)
    c.run(5)
    assert [relay_trouble(host.node, host.now) for host in (c.master, middle, leaf)] == [None] * 3
    top, figures = of_relay(c.master), mirror_figures(server.node, Counters(), server.now)
    assert (top["spectators"], top["spectators_below"], top["relays_below"]) == (0, 3, 2)
    assert (top["broadcast_delay_seconds"], top["content_bytes_total"] > 0) == (4, True)
    assert samples("gameod-server", figures)["master_relays"] == 1
    rows = [tuple(branch.values()) for branch in figures["rooms"][0]["tree"]["branches"]]
    assert rows == [(1, "m:7460", 0), (2, "r:7460", 1), (3, "l:7460", 2)]
    assert relay_figures(leaf.node, leaf.now)["above"] == ["m:7460", "r:7460"]
    c.kill("a")
    c.run(7)
    assert relay_trouble(c.master.node, c.master.now) == "no mirror is sending the match"
    assert of_relay(leaf)["broadcast_lag_seconds"] < 0.5
    c.network.stop(c.master)
    c.run(6)
    assert "off the air: nothing has come" in relay_trouble(leaf.node, leaf.now)
    assert of_relay(leaf)["broadcast_lag_seconds"] > 5


_places = st.sampled_from(["", "a:1", "[2001:db8::1]:7470", "\U0001f600" * 80])
_reports = st.recursive(
    st.builds(Tree, st.integers(0, MAX_COUNT)),
    lambda below: st.builds(
        report, st.integers(0, MAX_COUNT), st.lists(st.tuples(_places, below), max_size=3)
    ),
    max_leaves=10,
)


@settings(max_examples=30)
@given(_reports)
@example(report(0, [("", Tree())] * 64))
@example(report(0, [("192.0.2.100:7470", Tree(MAX_COUNT))] * 64))
def test_any_report_can_be_read_and_fits_a_datagram_beside_the_largest_request(tree):
    assert decoder(Tree)(encode(tree)) == tree
    offer, tag = Offer(2**32 - 1, True, MAX_COUNT, tree=tree), bytes(8)
    key = 2**31, [255] * MAX_WANTED
    assert (
        len(write_control(Ask(tag, tag, True, 3, offer, [2**31] * MAX_WANTED, key))) <= MAX_PACKET
    )
