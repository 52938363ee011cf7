"""UDP addresses that one machine tells another of."""

import ipaddress
from typing import Annotated

from msgspec import Meta

from gameod.net.address import Address
from gameod.net.caches import transient_cache
from gameod.net.handshake import Port
from gameod.net.node import Place

SentPlace = tuple[Annotated[str, Meta(pattern=r"\A[\w.:%-]{1,64}\Z")], Port]
"""A `Place` as a message holds it."""


@transient_cache(4096)
def is_group(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_multicast
    except ValueError:
        return False


def reachable(place: SentPlace, sender: str) -> Place | None:
    """A loopback address means the sender's machine, and a multicast group is nobody's."""
    host, port = place
    if is_group(host):
        return None
    is_senders_own = Address(host).is_loopback and not Address(sender).is_loopback
    return (sender, port) if is_senders_own else place
