"""What a host and a gateway send each other at the lent port, outside TLS.

A player's datagram is already encrypted, and travels in both directions behind this header:

    +---------+--------------------------------+---------------+-------------+
    | token   | player's address, IPv4 mapped  | player's port | datagram    |
    | 8 bytes | 16 bytes                       | 2, big-endian | up to 1,200 |
    +---------+--------------------------------+---------------+-------------+

With IPv6's and UDP's headers that stays under 1,280 bytes, which every IPv6 path carries.

A keepalive is the token and 8 zero bytes. Its answer is the token and a cookie of 8 bytes.
A TCP connection by which the host takes a visitor begins with `DIAL_BACK` and the ticket.
"""

import hmac
import ipaddress

from gameod.net.address import numeric
from gameod.net.handshake import prove
from gameod.net.node import Place
from gameod.protocol.gateway_host import TICKET_BYTES, TOKEN_BYTES

DEFAULT_PORT = 7440
HEADER_BYTES = TOKEN_BYTES + 16 + 2
KEEPALIVE_BYTES = 2 * TOKEN_BYTES
DIAL_BACK = b"\0gameod\0"
"""Neither TLS nor HTTP begins with a zero byte."""
DIAL_BACK_BYTES = len(DIAL_BACK) + TICKET_BYTES
RENEW_SECONDS = 1.0
"""Far less than any NAT keeps an idle port, and how soon a new port of the host's is found."""
LEASE_SECONDS = 8.0
"""Either end gives up a stream that has been silent for so long."""

_IPV4_MAPPED = bytes(10) + b"\xff\xff"


def header(token: bytes, place: Place) -> bytes:
    address = ipaddress.ip_address(place[0]).packed
    prefix = _IPV4_MAPPED if len(address) == 4 else b""
    return token + prefix + address + place[1].to_bytes(2)


def place_in(header: bytes) -> Place:
    address = ipaddress.IPv6Address(header[TOKEN_BYTES:-2])
    return str(numeric(str(address))), int.from_bytes(header[-2:])


def keepalive(token: bytes) -> bytes:
    return token + bytes(TOKEN_BYTES)


def permit(secret: str, binding: bytes) -> bytes:
    return prove(secret, binding, dialler=True, prefix=b"gateway ") if secret else b""


def party_secret(secret: str, party: str) -> str:
    """What a host may give its guests in place of the gateway's own secret."""
    if not secret:
        return ""
    return hmac.digest(secret.encode(), b"gameod party " + party.encode(), "sha256").hex()
