"""`--gateway`: the options by which a server or a relay uses one, and its connections to it."""

import argparse
import hmac
import random
from collections.abc import MutableMapping
from typing import Any

from twisted.internet import address, protocol

from gameod.daemons.common import daemon
from gameod.gateway.client import GatewayAccess, LeaseHolder
from gameod.gateway.wire import DEFAULT_PORT
from gameod.net.address import Address
from gameod.net.endpoint import ADMISSION_SECONDS, Endpoint
from gameod.net.node import Place
from gameod.runtime.arguments import argument, secret_file, whole_number
from gameod.runtime.driver import Driver
from gameod.runtime.reactor import steady_reactor
from gameod.runtime.sockets import EVERYWHERE
from gameod.runtime.tls.identity import Identity


@argument
def gateway_address(text: str) -> Address:
    return Address.parse(text, DEFAULT_PORT)


def add_options(parser: daemon.DaemonParser) -> None:
    option = parser.option
    option("--gateway", "ADDRESS", "be reached through it, from behind NAT", type=gateway_address)
    option("--gateway-secret-file", "FILE", "if it asks one", type=secret_file)
    about = "the port to borrow there; default: any, and then the same again"
    option("--gateway-port", "P", about, type=whole_number(1, 65535))


def from_options(args: argparse.Namespace) -> GatewayAccess | None:
    if not args.gateway:
        if args.gateway_secret_file or args.gateway_port:
            raise ValueError("--gateway-secret-file and --gateway-port need --gateway")
        return None
    return GatewayAccess(
        address=args.gateway, secret=args.gateway_secret_file or "", port=args.gateway_port or 0
    )


def hold_lease(
    access: GatewayAccess,
    endpoint: Endpoint,
    driver: Driver,
    identity: Identity,
    *,
    listens_at: Place,
    known: MutableMapping[str, str],
) -> LeaseHolder:
    """The lease's key comes from the daemon's own key and port, so a restart finds it again."""
    purpose = f"gameod lease {Address(*listens_at)}".encode()
    interface = listens_at[0]
    source = None if interface in ("", *EVERYWHERE.values()) else (interface, 0)

    def dial_back(gateway: Place, ticket: bytes, visitor: Place) -> None:
        factory = _DialBack(driver.accept_queue, ticket, visitor)
        steady_reactor().connectTCP(*gateway, factory, ADMISSION_SECONDS, source)

    return LeaseHolder(
        endpoint,
        access,
        seed=hmac.digest(identity.key, purpose, "sha256"),
        fingerprint=identity.fingerprint,
        known=known,
        dial_back=dial_back,
        random=random.SystemRandom(),
    )


class _DialBack(protocol.ClientFactory, protocol.Protocol):
    """Shows the ticket, and then gives the connection to the accept queue as the visitor's own."""

    noisy = False

    def __init__(self, accept_queue: protocol.Factory, ticket: bytes, visitor: Place) -> None:
        self._accept_queue, self._ticket = accept_queue, ticket
        kind: Any = address.IPv6Address if ":" in visitor[0] else address.IPv4Address
        self._visitor = kind("TCP", *visitor)

    def buildProtocol(self, addr: object) -> protocol.Protocol:
        return self

    def makeConnection(self, transport: Any) -> None:
        transport.write(self._ticket)
        transport.getPeer = lambda: self._visitor
        transport.protocol = self._accept_queue.buildProtocol(self._visitor)
        transport.protocol.makeConnection(transport)
