import pytest
from hypothesis import given
from hypothesis import strategies as st

from gameod.broadcast.format.packets import PacketKind
from gameod.broadcast.format.subscription_protocol import (
    Ask,
    Cookie,
    Meet,
    Offer,
    Role,
    read_control,
    write_control,
)
from gameod.client.picture import Status
from gameod.content.delivery.library import Library
from gameod.net.address import DEFAULT_PORT
from gameod.net.node import Fanout
from tests.broadcast.master.test_master import said
from tests.broadcast.shows import assert_saw_the_log, show, watching
from tests.content.scenes import crowd, viewer
from tests.content.test_delivery import Shelf


def chain(c, *names, **settings):
    relays = {}
    for upstream, name in zip(("m", *names), names, strict=False):
        relays[name] = c.relay(name, upstream, **settings)
        c.run(0.5)
    return relays


@pytest.mark.parametrize("machine", [False, True])
@pytest.mark.parametrize("victim", ["r1", "r2", "r3"])
def test_below_a_relay_that_dies_all_find_a_new_parent_without_a_gap(victim, machine):
    c = show()
    relays = chain(c, "r1", "r2", "r3")
    host = watching(c, "r3")
    c.run(3)
    c.network.stop(relays[victim], machine)
    c.run(12)
    assert_saw_the_log(c, host)


def test_a_full_relay_sends_newcomers_down_the_tree_and_a_full_tree_says_so():
    c = show(max_spectators=1, tree_secret="ours")
    relays = chain(c, "r1", "r2", max_spectators=1, tree_secret="ours")
    hosts = [watching(c) for _ in range(3)]
    extra = c.watch("m")
    c.run(8)
    assert [r.node.publisher.spectators for r in (c.master, *relays.values())] == [1, 1, 1]
    assert "full" in extra.node.problem
    for host in hosts:
        assert_saw_the_log(c, host)


@pytest.mark.parametrize("ring", [["r1"], ["r1", "r2"], ["r1", "r2", "r3"]], ids=len)
def test_a_loop_is_refused(ring):
    c = show(warm=0)
    relays = [c.relay(name, ring[index - 1]) for index, name in enumerate(ring)]
    c.run(10)
    assert any("refused a loop" in said(relay) for relay in relays)


def test_an_orphan_does_not_take_its_own_child_for_a_parent():
    c = show()
    relays = chain(c, "r1", "r2")
    c.network.change("r1", "m", up=False)
    c.network.change("r2", "m", up=False)
    c.run(10)
    assert not relays["r2"].node.publisher.relays
    c.network.change("r1", "m", up=True)
    c.run(8)
    host = watching(c, "r2")
    c.run(8)
    assert_saw_the_log(c, host)


def test_where_udp_is_blocked_the_broadcast_comes_over_tls():
    c = show()
    host = watching(c, link={"udp": False})
    c.run(70)
    assert_saw_the_log(c, host)


def test_a_stalled_spectator_holds_up_nobody_and_catches_up():
    c = show()
    stalled, other = watching(c), watching(c)
    c.network.pause(stalled, 12)
    c.run(11)
    assert c.master.node.publisher.spectators == 1
    c.run(6)
    assert_saw_the_log(c, other)
    assert_saw_the_log(c, stalled, frozen=13 * 60)


@pytest.mark.parametrize("moment", [0, 0.7, 1.4, 2.1, 2.8, 3.5])
def test_a_spectator_may_join_at_any_moment_of_a_round(moment):
    c = show(warm=7 + moment)
    host = watching(c)
    c.run(7)
    assert_saw_the_log(c, host, at_least=2)


# Amplification

asks = st.builds(
    Ask,
    st.just(bytes(8)),
    st.binary(min_size=8, max_size=8),
    st.booleans(),
    st.integers(0, 3),
    st.none() | st.builds(Offer, st.integers(0, 9), st.booleans(), st.integers(0, 9)),
    st.lists(st.integers(0, 40), max_size=5),
    st.none() | st.just((0, [])),
)


@pytest.fixture(scope="module")
def on_air():
    return show()


@given(st.lists(asks.map(write_control) | st.binary(max_size=50), max_size=4))
def test_an_unproven_address_is_sent_no_more_than_came_from_it(on_air, datagrams):
    relay, now = on_air.master.node, on_air.master.now
    for data in datagrams:
        relay.datagram(data, ("victim", 1), now)
        assert sum(len(action.data) for action in relay.actions()) <= len(data)
    assert ("victim", 1) not in relay.publisher.subscriptions


def test_a_cookie_is_good_for_its_own_address_alone(on_air):
    relay, now = on_air.master.node, on_air.master.now

    def answers(cookie, place):
        relay.datagram(write_control(Ask(bytes(8), cookie, False, keyframe=(0, []))), place, now)
        return [action.data for action in relay.actions() if isinstance(action, Fanout)]

    [offered] = map(read_control, answers(bytes(8), ("mine", 1)))
    assert [type(read_control(data)) for data in answers(offered.cookie, ("victim", 1))] == [Cookie]
    assert len(answers(offered.cookie, ("mine", 1))) > 20


# Peers


def family(c, children=2, **options):
    sharer = watching(c, upload=100_000, **options)
    c.run(1)
    hosts = [watching(c, peers=True) for _ in range(children)]
    c.run(6)
    return sharer, hosts


def test_a_sharer_feeds_others_within_its_budget_and_the_relay_stops_feeding_them():
    c = show()
    sharer = watching(c, upload=4500)
    hosts = [watching(c, peers=True) for _ in range(5)]
    c.run(15)
    before = [c.network.bytes_sent("m", host.name) for host in hosts]
    uploaded = sum(c.network.bytes_sent("s1", host.name) for host in hosts)
    c.run(10)
    quiet = [
        c.network.bytes_sent("m", h.name) - b < 1000 for h, b in zip(hosts, before, strict=True)
    ]
    assert 1 <= sum(quiet) <= sharer.node.feeding < 4
    assert sum(c.network.bytes_sent("s1", host.name) for host in hosts) - uploaded < 45_000
    for host in hosts:
        assert_saw_the_log(c, host)


def test_a_sharer_may_decline_to_be_fed_by_peers():
    c = show()
    watching(c, upload=100_000)
    host = watching(c, upload=1, peers=False)
    c.run(8)
    assert (host.node.fed_by_peer, c.network.bytes_sent("s1", "s2")) == (False, 0)


@pytest.mark.parametrize("fault", ["killed", "leaves", "unreachable", "slow", "lies", "withholds"])
@pytest.mark.slow
def test_a_bad_peer_is_dropped_without_a_gap_for_those_below(fault):
    c = show()
    sharer, hosts = family(c)
    assert all(host.node.fed_by_peer for host in hosts)

    def meddle(data, source, target):
        if source[0] != sharer.name or data[0] != PacketKind.CHUNK:
            return data
        return data[:-70] + b"!" + data[-69:] if fault == "lies" else data * (data[6] % 3 > 0)

    if fault == "killed":
        c.network.stop(sharer)
    elif fault == "leaves":
        sharer.node.leave()
    elif fault in ("lies", "withholds"):
        c.network.tamper = meddle
    for host in hosts if fault in ("unreachable", "slow") else ():
        c.network.change(sharer.name, host.name, both=False, up=fault == "slow", rate=500)
    c.run(10)
    before = [c.network.bytes_sent("m", host.name) for host in hosts]
    c.run(10)
    for host, earlier in zip(hosts, before, strict=True):
        assert c.network.bytes_sent("m", host.name) - earlier > 3000
        assert_saw_the_log(c, host)


def test_sharers_form_a_tree_and_never_a_ring():
    c = show()
    hosts = [c.watch("m", upload=100_000) for _ in range(12)]
    c.run(25)
    assert sum(not host.node.fed_by_peer for host in hosts) in (1, 2)
    for host in hosts:
        assert_saw_the_log(c, host)


def test_a_sharer_feeds_nobody_whom_the_relay_did_not_introduce():
    c = show()
    sharer = watching(c, upload=100_000)
    c.network.send(write_control(Ask(bytes(8), bytes(8), True)), ("stranger", 1), sharer.place)
    c.run(1)
    assert c.network.bytes_sent(sharer.name, "stranger") == 0


# Content

PACK = crowd(30, 12)
WHOLE = {name: unit.bodies() for name, unit in PACK.units.items()}


def with_content(c, relay="m", store=None, **options):
    host = watching(c, relay, content=Library(store), **options)
    assert c.network.run_until(lambda: not host.node.needs_content, 15)
    assert {name: unit.bodies for name, unit in host.node.content.units.items()} == WHOLE
    return host.node.content


def test_relays_serve_content_so_spectators_cost_the_mirror_nothing():
    c = show(cluster_options={"content": PACK})
    relays = chain(c, "r1", "r2")
    c.run(3)
    before = c.network.bytes_sent("a", "m")
    assert len(with_content(c, "r2").things) == 30
    assert c.network.bytes_sent("a", "m") - before < 20_000
    c.run(1)
    assert not relays["r2"].ends


@pytest.mark.parametrize("honest", [True, False])
def test_a_new_spectator_gets_its_content_from_peers_unless_they_lie(honest):
    c = show(cluster_options={"content": PACK})
    with_content(c, upload=300_000)
    c.run(1)
    if not honest:
        c.network.tamper = lambda d, *_: (
            d[:-1] + b"!" if d[0] == PacketKind.PEER_CONTENT and len(d) > 99 else d
        )
    library = with_content(c, peers=True)
    share = library.bytes_from_peers / library.bytes_received
    assert share > 0.8 if honest else share == 0


@pytest.mark.parametrize("trouble", ["introduction lost", "paused early", "paused midway"])
def test_a_spectator_keeps_to_its_peers_through_trouble_that_is_not_theirs(trouble):
    c = show(cluster_options={"content": PACK})
    with_content(c, upload=300_000)
    c.run(1)
    host = c.watch("m", peers=True, content=Library())
    library = host.node.content
    if trouble == "introduction lost":
        lost = []

        def lose_one_introduction(data, source, target):
            message = data[0] == PacketKind.CONTROL and read_control(data)
            for_content = isinstance(message, Meet) and message.role is Role.CONTENT_PEER
            if for_content and target[0] == host.name and not lost:
                return lost.append(message)
            return data

        c.network.tamper = lose_one_introduction
        assert c.network.run_until(lambda: lost, 3)
    elif trouble == "paused early":
        assert c.network.run_until(lambda: library.bytes_received, 2, step=0.005)
        c.network.pause(host, 3)
    else:
        assert c.network.run_until(lambda: library.bytes_from_peers, 4, step=0.005)
        c.network.pause(host, 2.5)
    assert c.network.run_until(lambda: library.units and not host.node.needs_content, 20)
    assert library.bytes_from_peers > 0.8 * library.bytes_received


def test_players_who_share_get_content_from_each_others_caches():
    c, shelf = show(cluster_options={"content": PACK}), Shelf()
    with_content(c, store=shelf)
    viewer(c, store=shelf, upload=300_000)
    c.run(1)
    (host, sharing), (_, private) = viewer(c, upload=1000), viewer(c)
    c.run(8)
    assert sharing.bytes_from_peers > 0.8 * sharing.bytes_received > 200_000
    assert (private.bytes_from_peers, host.node.status) == (0, Status.PLAYING)


def test_noise_at_a_relays_port_harms_nobody():
    c = show()
    host, random = watching(c), c.network.random
    for _ in range(500):
        noise = bytes([random.randrange(8)]) + random.randbytes(random.choice((0, 5, 90, 1300)))
        c.network.send(noise, ("noise", 1), random.choice([("m", DEFAULT_PORT), host.place]))
    c.run(8)
    assert_saw_the_log(c, host)
