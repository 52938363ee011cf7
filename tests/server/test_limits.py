"""What one address, or a crowd of strangers, can take from a server."""

import pytest
from msgspec.structs import replace

from gameod.client.picture import Status
from gameod.net.address import Address
from gameod.net.endpoint import MAX_UNADMITTED, MAX_UNADMITTED_FRAMES
from gameod.net.handshake import Contact, Farewell, Ping, write_handshake
from gameod.net.node import Close, Security, Write
from gameod.net.player_key import PlayerKey
from gameod.protocol.handshake import read_handshake
from gameod.protocol.mirror_mirror import MirrorHello
from gameod.protocol.mirror_player import Commands, PlayerHello, SetReady
from gameod.server.players.player_session import BURST_SECONDS, MESSAGE_RATE
from tests.clusters import ROOMY, cluster, driving, notes
from tests.server.test_connections import link_of, refusal

BINDING, KEY = bytes(32), PlayerKey(bytes(32))


def says(server, host, *messages, binding=b""):
    """What a stranger is answered, and the rest of what the server then does."""
    node, now = server.node, server.now
    stream = node.accept(now, host)
    node.secured(stream, Security(binding or stream.to_bytes(32), host), now)
    node.received(stream, b"".join(map(write_handshake, messages)), now)
    actions = node.actions()
    return [read_handshake(each.data[4:]) for each in actions if isinstance(each, Write)], actions


def test_an_address_has_so_many_players_over_all_rooms_and_one_of_them_may_reconnect():
    c = cluster(1, max_per_address=2)
    first = c.join("a", "ann", machine="2001:db8::1")
    c.join(Address("a", room="side"), "bo", machine="2001:db8::2")
    c.run(0.5)
    assert "limit of 2 players" in refusal(c, "a", "cy", machine="2001:db8::3")
    assert "refused 2001:db8::/64: --max-per-address is 2" in notes(c, "a")
    neighbour = c.join("a", "di", machine="2001:db8:0:1::1")
    c.network.pause(c.mirrors["a"], 2)
    c.run(4)
    assert "a newer connection has the seat" in notes(c, "a")
    assert first.node.status is neighbour.node.status is Status.PLAYING
    first.node.leave()
    c.run(0.3)
    later = c.join("a", "cy", machine="2001:db8::3")
    assert c.network.run_until(lambda: later.node.status is Status.PLAYING, 1)


def test_streams_that_say_no_hello_push_out_their_own_kind():
    c = cluster(2, started=False)
    server = c.start("a")
    c.start("b")
    c.network.change("p1", "a", latency=0.3)
    slow = c.join("a")
    c.run(0.002)
    for _ in range(20):
        idle = [server.node.accept(server.now, "192.0.2.1") for _ in range(MAX_UNADMITTED + 1)]
        closed = {each.stream for each in server.node.actions() if isinstance(each, Close)}
        assert idle[0] in closed
        c.run(0.1)
    assert c.network.run_until(lambda: slow.node.status is Status.PLAYING, 3)
    assert "too busy" not in notes(c, "a") + notes(c, "b")


def test_a_stream_may_say_only_so_much_before_its_hello():
    *echoes, last = says(cluster(1).mirrors["a"], "192.0.2.1", *[Ping()] * 5000)[0]
    assert len(echoes) == MAX_UNADMITTED_FRAMES
    assert last == Farewell("bad input: over 1024 messages before a hello")


def test_guesses_at_the_password_run_out_for_that_address_and_for_a_moment():
    c = cluster(1, password="right")

    def guess(host, password):
        hello = PlayerHello("main", "ann", 0, password, host.encode().ljust(16), 1, False)
        hello = replace(hello, key=KEY.public, proof=KEY.prove(BINDING))
        return getattr(says(c.mirrors["a"], host, hello, binding=BINDING)[0][0], "reason", "in")

    assert {guess("192.0.2.1", "wrong") for _ in range(1024)} == {"wrong password"}
    assert "too many joins" in guess("192.0.2.1", "right")
    assert guess("192.0.2.2", "right") == "in"
    c.run(0.3)
    assert guess("192.0.2.1", "right") == "in"


def test_false_mirrors_at_many_addresses_make_ten_lines_of_log():
    server = cluster(1).mirrors["a"]
    hello = MirrorHello("main", Contact("x", "", 1, ""), 0, b"", "racing", {}, {})
    done = [each for n in range(200) for each in says(server, f"192.0.2.{n}", hello)[1]]
    assert sum("refused a mirror" in getattr(each, "text", "") for each in done) == 10


@pytest.mark.parametrize(
    ("message", "count", "reason"),
    [
        (SetReady(True), 2000, "over 100 messages a second"),
        (Commands(99, 0, [(0, 0, b"")] * 64), 700, "over 1500 commands a second"),
    ],
)
def test_a_player_who_sends_too_much_is_told_so(message, count, reason):
    c = cluster(1, rules=ROOMY)
    driving(c, host := c.join("a"))
    for _ in range(count):
        link_of(host).send_message(message)
    assert c.network.run_until(lambda: host.node.problem, 20)
    assert reason in host.node.problem


def test_a_game_that_calls_its_client_without_pause_is_not_disconnected():
    c = cluster(1, rules=ROOMY)
    driving(c, host := c.join("a"))
    for _ in range(2 * MESSAGE_RATE * BURST_SECONDS):
        host.node.set_ready(True)
        c.network.poll(host)
        c.run(0.001)
    c.run(1)
    assert host.node.status is Status.PLAYING
