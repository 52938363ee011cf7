"""Daemons and clients on a Windows Python."""

import socket

import pytest

from tests.processes import SECRET, SHORT_ROUNDS
from tests.runtime.test_addresses import SECOND_IPV6, behind_a_firewall

pytestmark = pytest.mark.slow

QUICK = ("--content", "none", "--bots", 2, *(f"--set={rule}" for rule in SHORT_ROUNDS))


def test_all_three_daemons_serve_players_and_spectators(any_windows):
    windows = any_windows
    (windows.folder / "secret").write_text(SECRET)
    secret = "--secret-file", "secret"
    directory = windows.daemon("directory")
    server = windows.daemon("server", *QUICK, *secret, "--directory", directory.address)
    relay = windows.daemon("relay", "--server", server.address, *secret, "--delay", 0)

    played = windows.gameod("bots", server.address, "--count", 2, "--seconds", 8, "--json").report()
    assert (played["connected_at_end"], played["transports"]) == (2, {"udp": 2})
    watched = windows.gameod("watch", relay.address, "--headless", "--seconds", 8, "--json")
    assert watched.report()["frames"] > 0
    assert "racing" in str(windows.gameod("list", directory.address, "--json").report())
    for daemon in (directory, server, relay):
        assert "Traceback" not in daemon.out + daemon.err


def test_a_windows_player_on_asyncio_hosts_a_match_of_its_own(windows):
    player = windows.script("""
import asyncio, time
from gameod.online import join
from gameod.daemons.local import LocalMirrors

async def play(address):
    async with join(address, name="ada", ready=True) as connection:
        await connection.update()
        print(connection.client.status.value)

with LocalMirrors(bots=1, content="none") as mirrors:
    while not mirrors.ready():
        time.sleep(0.1)
    asyncio.run(play(mirrors.addresses[0]))
""")
    assert (player.wait(), player.out.split()) == (0, ["playing"]), player.err


def test_a_server_with_more_sockets_than_pythons_select_takes_goes_on_serving(windows):
    server = windows.daemon("server", *QUICK)
    address = "127.0.0.1", server.port
    player = windows.gameod("bots", server.address, "--seconds", 12, "--json")
    server.expect("has connected")
    idle = [windows.enter_context(socket.create_connection(address)) for _ in range(700)]
    report = player.report()
    assert (report["connected_at_end"], report["failovers"]) == (1, 0)
    assert "Malformed file descriptor" not in server.out
    idle[-1].settimeout(60)
    assert idle[-1].recv(100) == b"", "the server took this one too, and closed it as idle"


def test_a_client_with_that_many_sockets_hears_of_a_refused_connection(windows):
    client = windows.script("""
import socket
from gameod.online import Refused, connect
from gameod.runtime.datagrams import DatagramSocket, bound
from tests.ports import free_ports
from gameod.runtime.loops import TwistedLoop

loop, heard = TwistedLoop(), []
sockets = [bound("127.0.0.1", 0) for _ in range(600)]
readers = [DatagramSocket(sock, heard.extend, loop) for sock in sockets]
for sock in sockets[::100]:
    sock.sendto(b"x", sock.getsockname())
try:
    connect(f"127.0.0.1:{free_ports(1)[0]}", name="ada").seated(40)
except Refused as refusal:
    print(len(heard), refusal)
""")
    assert client.wait() == 0, client.err
    assert client.out.startswith("6 ")
    assert "connection refused" in client.out


def test_a_player_who_dials_a_second_address_from_behind_a_firewall_gets_udp(windows):
    """By IPv6, since Wine binds an IPv4 UDP socket to the whole adapter, whatever it is asked."""
    home = behind_a_firewall(windows)
    server = windows.daemon("server", *QUICK, interface="::")
    report = home.bots(f"[{SECOND_IPV6}]:{server.port}", "--seconds", 8).report()
    assert report["transports"] == {"udp": 1}


def test_a_connection_asks_for_timers_of_one_millisecond(windows):
    """Wine's timers are fine anyway, so only the request can be seen."""
    client = windows.script("""
import ctypes
from gameod.online import connect
from tests.ports import free_ports

winmm = ctypes.windll.winmm
ask = winmm.timeBeginPeriod
winmm.timeBeginPeriod = lambda period: print(period, ask(period))
connect(f"127.0.0.1:{free_ports(1)[0]}", name="ada").close()
""")
    assert (client.wait(), client.out.split()) == (0, ["1", "0"]), client.err
