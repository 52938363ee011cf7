"""A daemon with several addresses answers each datagram from the one that it was sent to."""

import signal
import socket
import sys

import pytest

from gameod.net.node import Datagram, Dial, Fanout
from tests.ports import free_ports
from tests.processes import FOREGROUND, GAMEOD, SECRET, until
from tests.runtime.nodes import turn_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's networks")

SECOND_IPV4, SECOND_IPV6 = "10.0.1.77", "fd00:7::77"


def behind_a_firewall(machine):
    """Gives the machine second addresses, and returns another that lets only answers in."""
    machine.isolate()
    home = machine.nested("player")
    machine.shell(
        f"ip link add lan type veth peer name wan netns {home.pid} && ip link set lan up && "
        f"ip addr add 10.0.1.1/24 dev lan && ip addr add {SECOND_IPV4}/24 dev lan && "
        f"ip addr add fd00::1/64 dev lan nodad && ip addr add {SECOND_IPV6}/64 dev lan nodad"
    )
    home.shell(
        "ip link set wan up && ip addr add 10.0.1.2/24 dev wan && "
        "ip addr add fd00::2/64 dev wan nodad && ip -6 route add default via fd00::1 && "
        "nft 'add table inet t; add chain inet t c { type filter hook input priority 0; }; "
        "add rule inet t c meta l4proto udp ct state != established counter drop'"
    )
    return home


@pytest.mark.slow
def test_players_and_spectators_behind_a_firewall_get_udp_at_every_address(machine):
    home = behind_a_firewall(machine)
    (machine.folder / "secret").write_text(SECRET)
    port, relay_port = free_ports(2)
    common = "--secret-file", "secret", "--state-dir", "state"
    own = "--port", port, "--content", "none", "--bots", 2
    machine.run(*FOREGROUND, "gameod-server", *common, *own).expect("view 1")
    own = "--port", relay_port, "--server", f"127.0.0.1:{port}", "--delay", 0
    machine.run(*FOREGROUND, "gameod-relay", *common, *own).expect("invite")
    machine.shell("ip addr add 10.0.1.78/24 dev lan")  # while they run

    hosts = ["10.0.1.1", SECOND_IPV4, "10.0.1.78", f"[{SECOND_IPV6}]"]
    players = home.bots(*(f"{host}:{port}" for host in hosts), "--count", 4, "--seconds", 8)
    assert players.report()["transports"] == {"udp": 4}
    for host in (SECOND_IPV4, f"[{SECOND_IPV6}]"):
        spectator = home.run(*GAMEOD, "watch", f"{host}:{relay_port}", "--headless", "--json")
        until(lambda process=spectator: "watching" in process.err, lambda: "the spectator")
        assert home.dropped() == 0
        spectator.end(signal.SIGINT)
        assert spectator.report()["transport"] == "unicast"


def test_one_host_is_answered_at_each_port_from_the_address_that_it_dialled(network):
    server, client = network.recorder(""), network.recorder()
    client.do(Dial(1, "127.0.0.2", server.port))
    turn_until(lambda: server.security)
    with socket.socket(type=socket.SOCK_DGRAM) as one, socket.socket(type=socket.SOCK_DGRAM) as two:
        for sock, host in ((one, "127.0.0.1"), (two, "127.0.0.2")):
            sock.settimeout(60)
            sock.connect((host, server.port))  # like a firewall, it now takes nothing from others
            sock.send(b"hello")
        turn_until(lambda: len(server.datagrams) == 2)
        places = [source for _, source in server.datagrams]
        server.do(*(Datagram(b"to each", place) for place in places), Fanout(b"to all", places))
        for sock in (one, two):
            assert [sock.recv(100), sock.recv(100)] == [b"to each", b"to all"]


@pytest.mark.parametrize("host", ["0.0.0.0", "127.0.0.1", "127.0.0.2"])
def test_no_other_program_can_share_the_port(network, host):
    server = network.recorder("")
    with socket.socket(type=socket.SOCK_DGRAM) as other:
        other.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        with pytest.raises(OSError, match="in use"):
            other.bind((host, server.port))
