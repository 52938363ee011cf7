"""A visitor's TCP connection and its host's, joined by a gateway in the test's own process."""

import contextlib
import socket
import time
from random import Random

import pytest

from gameod.daemons.gateway.service import GatewayService
from gameod.gateway.client import GatewayAccess, LeaseHolder, ThroughGateway
from gameod.gateway.gateway import GatewaySettings
from gameod.gateway.lease import Quota
from gameod.net.address import Address
from gameod.net.endpoint import EndpointNode
from gameod.protocol.handshake import new_endpoint
from gameod.runtime.driver import Driver
from gameod.runtime.reactor import run_reactor
from gameod.runtime.tls.identity import new_identity
from tests.runtime.nodes import turn_until

LOOPBACK = "127.0.0.1"
MORE_THAN_BUFFERS = 64 << 20


@pytest.fixture
def joined():
    """Makes a visitor's socket and the host's."""

    def join(**quota):
        settings = GatewaySettings(ports=range(20_000, 30_000), quota=Quota(**quota))
        gateway = GatewayService(settings, new_identity(), 0, LOOPBACK)
        gateway.startService()
        stack.callback(gateway.stopService)
        driver, asked = Driver(), []
        endpoint = new_endpoint(lambda now: now + 0.05, None, Random(1), driver.now())
        lease = LeaseHolder(
            endpoint,
            GatewayAccess(address=Address(LOOPBACK, gateway.port)),
            seed=bytes(32),
            fingerprint="",
            known={},
            dial_back=lambda *how: asked.append(how),
            random=Random(1),
        )
        driver.start(ThroughGateway(EndpointNode(endpoint), lease))
        stack.callback(driver.stop)
        visitor = stack.enter_context(socket.create_connection(turn_until(lambda: lease.place)))
        visitor.sendall(b"hello")
        place, ticket, seen_as = turn_until(lambda: asked)[0]
        assert seen_as == visitor.getsockname()
        host = stack.enter_context(socket.create_connection(place))
        host.sendall(ticket)
        for sock in visitor, host:
            sock.setblocking(False)
        assert read(host, 5) == b"hello"
        return visitor, host

    with contextlib.ExitStack() as stack:
        yield join
    run_reactor(0.05)


def read(sock, size):
    """Up to so many bytes, or to the end."""
    data = bytearray()

    def is_done():
        with contextlib.suppress(BlockingIOError):
            while piece := sock.recv(size - len(data)):
                data.extend(piece)
            return True
        return False

    turn_until(is_done)
    return data


def write_until_stuck(sock):
    """What the socket took, until ten turns of the gateway have let it take no more."""
    written, block, stuck = bytearray(), Random(1).randbytes(1 << 20), 0
    while stuck < 10 and len(written) < MORE_THAN_BUFFERS:
        try:
            written += block[: sock.send(block)]
            stuck = 0
        except BlockingIOError:
            run_reactor(0.01)
            stuck += 1
    return written


def test_a_visitor_who_does_not_read_holds_the_host_back_and_then_gets_every_byte(joined):
    visitor, host = joined(rate=10**10)
    written = write_until_stuck(host)
    assert len(written) < MORE_THAN_BUFFERS
    host.close()
    assert read(visitor, MORE_THAN_BUFFERS) == written


def test_a_stream_past_the_quota_is_paused_and_later_goes_on(joined):
    visitor, host = joined(rate=200_000)
    began = time.monotonic()
    data = Random(1).randbytes(300_000)
    sent, received = 0, bytearray()
    while len(received) < len(data):
        sent += host.send(data[sent : sent + 20_000])
        received += read(visitor, sent - len(received))
    assert received == data
    assert time.monotonic() - began > 0.8, "100 KB at once, and then 200 KB a second"


def test_either_ends_closing_closes_the_other(joined):
    visitor, host = joined()
    visitor.sendall(b"goodbye")
    visitor.close()
    assert read(host, 100) == b"goodbye"
