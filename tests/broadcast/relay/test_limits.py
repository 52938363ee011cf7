"""What one address, or a stranger, can take from a relay."""

from gameod.broadcast.delivery.admission import MAX_RELAYS, RELAYS_PER_ADDRESS
from gameod.broadcast.format.subscription_protocol import Ask, Offer, read_control, write_control
from gameod.broadcast.relay.tls_server import MESSAGE_BURST
from gameod.client.picture import Status
from gameod.net.handshake import Farewell, Ping
from gameod.net.node import Dial
from gameod.protocol.relay_viewer import RelayWelcome, WatchHello
from tests.broadcast.shows import show, watching
from tests.clusters import cluster
from tests.server.test_limits import says

TREE = "a secret of the simulated relays"


def asks(relay, place, offer=None):
    """The answer to one who asks for a lease, and then again with the cookie."""
    cookie = bytes(8)
    for _ in range(2):
        relay.node.datagram(write_control(Ask(bytes(8), cookie, False, 0, offer)), place, relay.now)
        word = read_control(relay.node.actions()[-1].data)
        cookie = getattr(word, "cookie", None)
    return word


def test_an_address_has_so_many_spectators_and_relays_until_their_leases_end():
    c = show(max_per_address=2)
    assert [asks(c.master, ("s1", port)).admitted for port in (7, 8, 9)] == [True, True, False]
    relays = [asks(c.master, ("s1", port), Offer(port, True, 0)) for port in range(10, 80)]
    assert sum(answer.admitted for answer in relays) == RELAYS_PER_ADDRESS
    refused = c.watch("m").node
    watching(c)
    assert c.network.run_until(lambda: refused.problem, 6)
    assert "limit of 2 spectators" in refused.problem
    c.run(8)
    assert asks(c.master, ("s1", 9)).admitted


def test_with_a_secret_only_the_operators_relays_follow_and_anyone_may_watch():
    c = show(tree_secret=TREE)
    strangers = [asks(c.master, (f"x{n}", 1), Offer(n, True, 10**9)) for n in range(MAX_RELAYS)]
    assert not any(answer.admitted for answer in strangers)
    c.relay("own", "m", tree_secret=TREE)
    other = c.relay("other", "m", tree_secret=TREE + "!")
    c.run(8)
    assert [place[0] for place in c.master.node.publisher.relays] == ["own"]
    assert sum("needs its --tree-file" in note.text for note in other.notes) == 1
    watching(c, "own")


def test_an_address_has_so_many_streams_and_each_so_many_messages():
    relay = cluster(1, started=False).relay("m", max_per_address=2)
    answers = [says(relay, "192.0.2.1", WatchHello())[0][0] for _ in range(MAX_RELAYS + 3)]
    assert [type(each) for each in answers] == [RelayWelcome] * (MAX_RELAYS + 2) + [Farewell]
    _, *echoes, last = says(relay, "192.0.2.2", WatchHello(), *[Ping()] * 2000)[0]
    assert (len(echoes), last.reason) == (MESSAGE_BURST, "bad input: over 100 messages a second")
    relay.node.tick(relay.now + 31)
    relay.node.tick(relay.now + 62)
    relay.node.actions()
    assert isinstance(says(relay, "192.0.2.1", WatchHello())[0][0], RelayWelcome)


def test_a_spectator_waits_for_the_broadcast_on_one_stream_and_sees_it_begin():
    c = cluster(1, started=False, bots=3)
    c.relay("m")
    host, dials = c.watch("m"), []
    actions = host.node.actions

    def counted():
        done = actions()
        dials.extend(each for each in done if isinstance(each, Dial))
        return done

    c.run(40)
    host.node.actions = counted
    c.run(80)
    assert (host.node.status, dials) == (Status.WAITING, [])
    c.start("a")
    assert c.network.run_until(lambda: host.node.status is Status.PLAYING, 15)
