"""A program with its own loop joins a real server, or is told in one line why not."""

import json
import signal
import socket
import struct
import sys

import pytest

from gameod.catalog import read_rules
from gameod.client.picture import Chat, Status
from gameod.connections.connection import connect
from gameod.errors import ServiceError
from gameod.net.address import Address
from gameod.net.node import Datagram, Dial, Write
from gameod.runtime.files.user_folder import KnownServers
from gameod.runtime.reactor import run_reactor
from gameod.runtime.tls.identity import new_identity
from tests.ports import free_ports
from tests.processes import PATIENCE, posix_only, until
from tests.runtime.nodes import issue, turn_until
from tests.server.tally import Bodiless, Note

HERE = "127.0.0.1"


def settle(connection):
    """Poll until the client plays or has given up, and return its problem."""
    client = connection.client
    until(lambda: client.status in (Status.PLAYING, Status.CLOSED), pause=connection.poll)
    return client.problem


def visit(address, **options):
    with connect(address, name="ada", **options) as connection:
        return settle(connection)


def is_heard(speaker, listener):
    speaker.client.say("still here")
    until(
        lambda: any(isinstance(n, Chat) and n.text == "still here" for n in listener.client.news()),
        pause=speaker.poll,
    )
    return speaker.client.figures.failovers == 0 and speaker.client.status is Status.PLAYING


def replace_server(network, driver, port, identity):
    driver.stop()
    run_reactor(0.01)
    return network.server(identity, port)[0]


def lose_datagrams(connection, seconds):
    """Those that it sends from now on."""
    driver = connection._driver
    send, until_then = driver._udp.send, driver.now() + seconds
    driver._udp.send = lambda datagrams: send(datagrams if driver.now() > until_then else [])


def test_connections_work_side_by_side_and_one_after_another(network):
    address = f"{HERE}:{network.server()[1]}"
    with connect(address, name="ada") as ada:
        for _ in range(2):
            with connect(address, name="bob") as bob:
                assert (settle(ada), settle(bob)) == (None, None)
                assert is_heard(bob, ada)
            assert (bob.client.status, bob.client.problem) == (Status.CLOSED, None)
            bob.close()
            bob.poll()
            until(lambda: len(ada.client.nearby.players) == 1, pause=ada.poll)


def test_the_last_action_before_closing_counts_although_its_datagram_is_lost(network):
    game = Bodiless()
    _, port = network.server(game=game, game_name="tally", rules=read_rules(game, ()))
    with connect(f"{HERE}:{port}", name="bob", games=lambda _: game) as bob:
        with connect(f"{HERE}:{port}", name="ada", games=lambda _: game) as ada:
            ada.seated(PATIENCE)
            ada.act(Note(1))
            until(lambda: not ada.client.unsettled_actions(), pause=ada.poll)
            until(lambda: bob.client.nearby and bob.nearby.world.notes, pause=bob.poll)
            lose_datagrams(ada, seconds=0.05)
            ada.act(Note(2))
        until(lambda: ada.me not in bob.nearby.players, pause=bob.poll)
        assert bob.nearby.world.notes == {ada.me: [1, 2]}


def test_each_refusal_names_its_cause(network):
    nobody = f"{HERE}:{free_ports(1)[0]}"
    assert visit(nobody) == f"cannot join {nobody}: connection refused"
    address = Address(HERE, network.server(password="sésame", max_players=1)[1])
    assert visit(address).endswith("needs a password")
    assert visit(address, password="sesame").endswith("wrong password")
    assert visit(f"{address.invite}#{'0' * 64}").endswith("not the one in the invite")
    with connect(address, name="bob", password="sésame") as bob:
        assert settle(bob) is None
        assert "full" in visit(address, password="sésame")


def test_a_changed_certificate_is_refused_until_an_invite_vouches_for_it(network):
    driver, port = network.server()
    assert visit(f"localhost:{port}") is None
    renewed = new_identity()
    replace_server(network, driver, port, renewed)
    assert "certificate has changed" in visit(f"localhost:{port}")
    assert visit(Address("localhost", port, fingerprint=renewed.fingerprint)) is None
    assert visit(f"localhost:{port}") is None


def test_a_certificate_from_a_trusted_ca_may_change(network, authority):
    driver, port = network.server(issue("localhost", authority))
    assert visit(f"localhost:{port}") is None
    replace_server(network, driver, port, issue("localhost", authority))
    assert visit(f"localhost:{port}") is None


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "damaged"),
        (b'{"version": 1, "serv', "damaged"),
        (b'{"version": 1, "servers": {"a:1": ""}}', "damaged"),
        (b"\xff\xfe{\0", "damaged"),
        (b'{"version": 2, "servers": []}', "format version 2"),
    ],
)
def test_a_bad_list_of_known_servers_is_refused_and_left_alone(home, content, cause):
    home.mkdir()
    (home / "known_servers.json").write_bytes(content)
    with pytest.raises(ServiceError, match=f"known_servers.json.*{cause}"):
        connect(f"{HERE}:{free_ports(1)[0]}", name="ada")
    assert (home / "known_servers.json").read_bytes() == content


def test_two_clients_keep_each_others_servers_in_the_first_format(home):
    one, other = KnownServers(), KnownServers()
    one["a:1"], other["b:2"] = "a" * 64, "b" * 64
    (file,) = home.iterdir()
    servers = {"a:1": "a" * 64, "b:2": "b" * 64}
    assert json.loads(file.read_text()) == {"version": 1, "servers": servers}
    assert KnownServers() == servers


def test_bad_input_closes_that_connection_alone(network):
    port = network.server()[1]
    with connect(f"{HERE}:{port}", name="ada") as ada:
        assert settle(ada) is None
        for before_tls in (b"GET / HTTP/1.1\r\n\r\n", b"\x16\x03\x01\xff\xff" + bytes(9000)):
            with socket.create_connection((HERE, port)) as plain:
                plain.sendall(before_tls)
                plain.setblocking(False)
                turn_until(lambda plain=plain: _has_ended(plain))
        other = network.recorder()
        after_tls = [b"\xff" * 4 + bytes(100_000), struct.pack(">I", 9) + b"gameod\0\2\xc1"]
        for stream, data in enumerate(after_tls):
            other.do(Dial(stream, HERE, port))
            turn_until(lambda stream=stream: stream in other.security)
            other.do(Write(stream, data), *(Datagram(data[:n], (HERE, port)) for n in (0, 9, 9000)))
            turn_until(lambda stream=stream: stream in other.reasons)
        assert b"bad input" in other.data[1]
        assert other.datagrams == []
        assert is_heard(ada, ada)


def _has_ended(plain):
    try:
        return plain.recv(4096) == b""
    except BlockingIOError:
        return False
    except ConnectionError:
        return True


@posix_only
def test_ctrl_c_in_poll_is_a_keyboard_interrupt_and_the_program_can_end(machine, network):
    program = """if True:
        import signal, sys
        from gameod.connections.connection import connect
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with connect(sys.argv[1], name="ada") as connection:
            while connection.client.me is None:
                connection.poll(0.01)
            try:
                print("joined", flush=True)
                connection.poll(3600)
            except KeyboardInterrupt:
                print("interrupted")
    """
    player = machine.run(sys.executable, "-c", program, f"localhost:{network.server()[1]}")
    turn_until(lambda: player.out or not player.running)
    run_reactor(0.1)
    assert player.end(signal.SIGINT) == 0
    assert (player.out, player.err) == ("joined\ninterrupted\n", "")
