"""Real daemons and players, each behind a NAT with random ports."""

import re
import signal
from pathlib import Path

import pytest

from gameod.net.address import Address
from tests.gateway.homes import (
    INTERNET,
    ROUTER_ON,
    add_home,
    daemon,
    forwarded,
    invite,
    make_internet,
    start_upnp,
)
from tests.processes import GAMEOD, SECRET, SHORT_ROUNDS, until

pytestmark = pytest.mark.slow

RACING = "--content=none", *(f"--set={rule}" for rule in SHORT_ROUNDS)


def scored(home, name):
    """How many lines of the match log name this player."""
    log = home.folder / "log"
    return log.read_text("utf-8").count(f'"{name}"') if log.exists() else 0


def datagrams_received(home):
    """By any program in the home's namespace."""
    return int(re.search(r"Udp: (\d+)", Path(f"/proc/{home.pid}/net/snmp").read_text())[1])


def test_a_guest_plays_by_udp_through_a_gateway_that_restarts_and_is_banned_by_address(machine):
    make_internet(machine)
    host, guest = add_home(machine, 1), add_home(machine, 2)
    for each in machine, host:
        (each.folder / "secret").write_text(SECRET)
    gateway = daemon(machine, "gateway", "--secret-file=secret")
    through = "--gateway", INTERNET, "--gateway-secret-file=secret"
    options = *through, *RACING, "--bots=1", "--match-log=log", "--admin-file=secret"
    server = daemon(host, "server", *options)
    address = invite(server)
    assert address.host == INTERNET

    player = guest.bots(address.invite, "--name=ann")
    server.expect(f"'ann1' has connected from {re.escape(guest.public)}")
    until(lambda: scored(host, "ann1"), lambda: server.out)
    gateway.end(signal.SIGKILL)
    daemon(machine, "gateway", "--secret-file=secret")
    # The player may connect anew, or keep its link if the gateway is back soon enough.
    heard, before = datagrams_received(guest), scored(host, "ann1")
    until(lambda: datagrams_received(guest) > heard + 100, lambda: server.out + player.err)
    until(lambda: scored(host, "ann1") > before, lambda: server.out)
    player.end(signal.SIGINT)
    report = player.report()
    assert (report["connected_at_end"], report["transports"]) == (1, {"udp": 1})

    ban = host.run(*GAMEOD, "admin", address.invite, "--admin-file=secret", "ban", guest.public)
    assert ban.wait() == 0, ban.err
    assert "banned" in guest.bots(address.invite, "--name=bob").complaint()


def test_a_guest_plays_through_the_port_that_the_router_opens(machine):
    make_internet(machine)
    host, guest = add_home(machine, 1), add_home(machine, 2)
    start_upnp(host)
    server = daemon(
        host, "server", "--router", *RACING, "--bots=1", "--match-log=log", env=ROUTER_ON
    )
    address = invite(server)
    assert (address.host, forwarded(host)) == (host.public, [address.port] * 2)

    player = guest.bots(address.invite, "--name=ann")
    until(lambda: scored(host, "ann1") > 1, lambda: server.out + player.err)
    player.end(signal.SIGINT)
    assert player.report()["transports"] == {"udp": 1}
    server.end()
    assert forwarded(host) == []


_KEEP_OPEN = """
import sys
from gameod.runtime import port_mapping
from gameod.runtime.reactor import steady_reactor
port_mapping.RENEW_SECONDS = port_mapping.RETRY_SECONDS = 0.3
mapping = port_mapping.PortMapping(int(sys.argv[1]), "", lambda news: print(news, flush=True))
mapping.start()
steady_reactor().addSystemEventTrigger("before", "shutdown", mapping.stop)
steady_reactor().run()
"""


def keep_open(home, port):
    return home.run(GAMEOD[0], "-c", _KEEP_OPEN, port, env=ROUTER_ON)


def test_the_port_is_opened_again_after_the_router_has_lost_it(machine):
    make_internet(machine)
    host = add_home(machine, 1)
    mapping = keep_open(host, 7460)
    mapping.expect("no router answers: turn on UPnP")
    router = start_upnp(host, ports="")
    mapping.expect("the router refuses to open a port")
    router.end()
    router = start_upnp(host)
    mapping.expect(r"\('11.0.1.2', 7460\)")
    router.end(signal.SIGKILL)
    host.router.shell("nft flush chain inet filter prerouting_miniupnpd")
    start_upnp(host, ports="20000-29999")
    port = int(mapping.expect(r"\('11.0.1.2', (2\d{4})\)")[1])
    assert forwarded(host) == [port, port]


def test_double_nat_is_said_plainly_and_the_local_invite_is_given(machine):
    make_internet(machine)
    host = add_home(machine, 1, outer="100.64")
    start_upnp(host)
    server = daemon(host, "server", "--router", "--content=none", env=ROUTER_ON)
    server.expect("cannot join: the router has no public address.*use a gateway")
    assert invite(server) == Address("192.168.1.2", fingerprint=invite(server).fingerprint)
    assert forwarded(host) == []
