"""Mirrors, relays and friends behind NAT, on the simulated network."""

from random import Random

import pytest

from clients.tag import Tag
from gameod.client.mirror_offer import MirrorOfferer
from gameod.client.picture import Status
from gameod.daemons.hosting.options import HostOptions
from gameod.net.address import Address
from gameod.protocol.friend_host import MirrorGrant
from gameod.server.friends import Friends, objection
from gameod.testing import Cluster, Conditions
from gameod.testing.gateway import GATEWAY, NatCluster
from gameod.testing.nat_stories import no_grant, simulate_behind_nat

NEAR = Conditions(latency=0.005)
FRIENDS = Friends(grant=no_grant)


def playing(c, *players):
    assert c.network.run_until(lambda: all(p.node.status is Status.PLAYING for p in players), 15)


def members(c, name):
    return "".join(member.name for member in c.match(name).view.members)


def test_a_player_fails_over_between_mirrors_that_only_the_gateway_can_reach():
    c = NatCluster(Tag(), conditions=NEAR)
    c.expect_whole(5)
    direct, player = c.join(Address("a")), c.join("a")
    c.run(1)
    assert direct.node.status is Status.CONNECTING
    c.network.stop(direct)
    (session,) = c.mirrors["a"].node.room.players.sessions.values()
    assert session.host == c.gateway.address_of(player.name)
    c.kill("a", machine=True)
    c.expect_progress(3)
    c.expect_whole(3)
    figures = player.node.figures
    assert (player.node.status, figures.failovers, figures.transport) == (Status.PLAYING, 1, "udp")
    c.check()


def test_a_spectator_watches_a_relay_behind_nat_across_a_restart_of_the_gateway():
    c = NatCluster(Tag(), 1, bots=2, conditions=NEAR)
    relay = c.relay("r", servers=(c.address("a"),))
    c.network.behind_nat.add("r")
    lease = c.gateway.attach(relay)
    c.run(2)
    spectator = c.watch(Address(GATEWAY, lease.granted.port))
    playing(c, spectator)
    c.gateway.kill()
    c.run(1)
    c.gateway.start()
    c.run(12)
    before = spectator.node.picture().tick
    c.run(2)
    assert spectator.node.picture().tick - before > 100
    assert spectator.node.transport == "unicast"


def test_friends_vote_only_from_three_mirrors_up():
    c = NatCluster(Tag(), conditions=NEAR, friends=FRIENDS)
    c.kill("c")
    c.run(1)
    player = c.join("a")
    c.run(2)
    assert (members(c, "a"), c.match("b"), player.node.status) == ("a", None, Status.PLAYING)
    assert c.mirrors["a"].node.room.failover.alternatives() == []
    c.start("c")
    c.expect_whole(5)
    match = c.match("a").id
    c.kill("b", machine=True)
    c.expect_progress(2)
    assert (members(c, "a"), c.match("a").id, player.node.figures.failovers) == ("a", match, 0)
    c.check()


@pytest.mark.parametrize("seed", range(3))
def test_the_match_goes_on_while_the_host_and_then_a_guest_quit(seed):
    c = NatCluster(Tag(), conditions=NEAR, friends=FRIENDS, seed=seed)
    c.expect_whole(5)
    player, match = c.join("a"), c.match("a").id
    playing(c, player)
    for name in "ab":
        c.drain(name)
        c.expect_progress(2)
    assert (members(c, "c"), c.match("c").id, player.node.status) == ("c", match, Status.PLAYING)


def test_friends_who_reach_only_the_host_never_vote():
    c = Cluster(Tag(), conditions=NEAR, friends=FRIENDS, started=False)
    c.network.behind_nat.update("bc")
    c.start("a", peers=())
    for name in "bc":
        c.start(name, peers=(Address("a"),))
    c.run(4)
    assert set(c.mirrors["a"].node.room.failover.peers.linked) == {"b", "c"}
    assert members(c, "a") == "a"


def test_a_host_that_is_cut_off_goes_on_alone_and_then_rejoins_its_guests():
    c = NatCluster(Tag(), conditions=NEAR, friends=FRIENDS)
    c.expect_whole(5)
    own, guest = c.join(Address("a"), machine="a"), c.join("b")
    playing(c, own, guest)
    match, seat, tick = c.match("a").id, own.node.me, c.settled("a")
    c.network.change("a", GATEWAY, up=False)
    c.run(6)
    assert (members(c, "a"), members(c, "b"), c.match("b").id) == ("a", "bc", match)
    assert (own.node.status, own.node.me) == (Status.PLAYING, seat)
    assert c.settled("a") > tick + 60
    c.network.change("a", GATEWAY, up=True)
    c.expect_whole(15)
    assert (c.match("a").id, own.node.status, own.node.me) == (match, Status.PLAYING, seat)
    c.check()


def test_only_a_connected_player_is_granted_a_mirror():
    grant = MirrorGrant("tag", "the secret", "", b"", (), 64, False)
    c = Cluster(Tag(), 1, friends=Friends(grant=lambda: grant))
    plain = Cluster(Tag(), 1)

    def offer(cluster, key):
        def build(now):
            return MirrorOfferer(Address("a"), key, {}, Random(1), now)

        offerer = cluster.network.start("friend", key[0], build).node
        cluster.run(0.3)
        return offerer.grant or offerer.problem

    for cluster in c, plain:
        playing(cluster, cluster.join("a", key=b"1" * 32))
    assert offer(c, b"1" * 32) == grant
    assert "only a player" in offer(c, b"2" * 32)
    assert "takes no players' mirrors" in offer(plain, b"1" * 32)


class Lasting(Tag):
    persistent = True


def test_guests_run_mirrors_only_if_the_host_allows_it_and_nothing_is_stored():
    assert objection(Tag(), HostOptions().friends) == "guests' mirrors are off"
    assert objection(Tag(), is_allowed=True) is None
    assert "lasting world" in objection(Lasting(), is_allowed=True)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_a_story_of_faults_breaks_no_promise(seed):
    report = simulate_behind_nat(Tag(), seed, bots=0)
    assert report.violation is None, "\n".join([*report.story, report.violation])
