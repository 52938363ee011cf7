"""Floods of real connections and datagrams, at nodes in this process."""

import contextlib
import random
import socket
import sys

import pytest
from msgspec.structs import replace
from twisted.logger import capturedLogs, formatEvent

from gameod.client.picture import Status
from gameod.connections.connection import connect
from gameod.net import endpoint
from gameod.net.handshake import write_handshake
from gameod.net.node import Dial, Write
from gameod.net.player_key import PlayerKey
from gameod.protocol.handshake import read_handshake
from gameod.protocol.mirror_player import PlayerHello, Welcome
from gameod.runtime import accept_queue
from gameod.runtime.reactor import run_reactor
from tests.processes import PATIENCE
from tests.runtime.nodes import turn_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's 127.0.0.0/8")


@pytest.fixture
def dial():
    with contextlib.ExitStack() as stack:

        def dial(port, source="127.0.0.1"):
            sock = socket.create_connection(("127.0.0.1", port), 5, (source, 0))
            sock.setblocking(False)
            return stack.enter_context(sock)

        yield dial


def lines(logged):
    """Twisted also logs each pause of this process's reactor."""
    return [text for text in map(formatEvent, logged) if text != "Main loop terminated."]


def is_closed(sock):
    try:
        while sock.recv(4096):
            pass
    except BlockingIOError:
        return False
    except ConnectionResetError:
        pass
    return True


def test_a_party_gets_in_through_idle_connections_garbage_and_replays(network, dial, monkeypatch):
    import resource

    for module in accept_queue, endpoint:
        monkeypatch.setattr(module, "ADMISSION_SECONDS", PATIENCE)
    if (hard := resource.getrlimit(resource.RLIMIT_NOFILE)[1]) < 4096:
        pytest.skip("needs 4,096 open files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, hard))
    driver, port = network.server(max_players=201)
    heard, deliver = [], driver._node.datagram
    driver._node.datagram = lambda data, *rest: (heard.append(data), deliver(data, *rest))
    player = connect(f"127.0.0.1:{port}", name="ada")
    player.seated(60)
    driver._node.datagram, dice = deliver, random.Random(1)
    with capturedLogs() as logged, socket.socket(type=socket.SOCK_DGRAM) as udp:
        for number in range(1000):
            dial(port, f"127.0.0.{1 + number % 2}").send(b"GET / HTTP/1.1\r\n" * (number < 50))
            for data in dice.randbytes(number), dice.choice(heard), heard[0][:4] + b"\1" * 40:
                udp.sendto(data, ("127.0.0.1", port))
            if number % 100 == 99:
                run_reactor(0)
        run_reactor(0.05)
    assert lines(logged) == []
    party = network.recorder()
    party.do(*(Dial(number, "127.0.0.1", port) for number in range(200)))
    turn_until(lambda: len(party.security) + len(party.reasons) == 200)
    for number in range(200):
        hello = PlayerHello("main", f"guest{number}", 0, "", number.to_bytes(16), 1, False)
        key = PlayerKey(number.to_bytes(32))
        hello = replace(hello, key=key.public, proof=key.prove(party.security[number].binding))
        party.do(Write(number, write_handshake(hello)))
    turn_until(lambda: len(party.data) == 200 or party.reasons)
    assert party.reasons == {}
    assert {type(read_handshake(bytes(data[4:]))) for data in party.data.values()} == {Welcome}
    turn_until(lambda: player.client.status is Status.PLAYING)
    player.close()


def test_silent_connections_make_way_for_each_other_and_are_closed_in_time(
    network, dial, monkeypatch
):
    monkeypatch.setattr(accept_queue, "MAX_WAITING", 8)
    node = network.recorder("127.0.0.1")
    lone = dial(node.port, "127.0.0.2")
    crowd = [dial(node.port) for _ in range(20)]
    turn_until(lambda: is_closed(crowd[12]))
    assert [is_closed(each) for each in (lone, *crowd)] == [False] + [True] * 13 + [False] * 7
    monkeypatch.setattr(accept_queue, "ADMISSION_SECONDS", 0.1)
    late = dial(network.recorder("127.0.0.1").port)
    turn_until(lambda: is_closed(late))


@pytest.mark.parametrize(
    ("limits", "secured", "reason"),
    [
        ({"HANDSHAKE_RATE": 0, "HANDSHAKE_BURST": 3 / 256}, 3, "too many connections from your"),
        ({"REST_SECONDS": 60, "ADMISSION_SECONDS": 0.9}, 1, "it is too busy"),
    ],
)
def test_past_a_limit_on_handshakes_the_dialler_is_told_why(
    network, monkeypatch, limits, secured, reason
):
    for name, value in limits.items():
        monkeypatch.setattr(accept_queue, name, value)
    server, client = network.recorder("127.0.0.1"), network.recorder()
    with capturedLogs() as logged:
        client.do(*(Dial(number, "127.0.0.1", server.port) for number in range(8)))
        turn_until(lambda: len(client.security) + len(client.reasons) == 8)
    assert len(client.security) == secured
    assert all(each.startswith(reason) for each in client.reasons.values())
    assert len(lines(logged)) <= 1
