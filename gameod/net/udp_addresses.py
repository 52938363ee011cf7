"""UDP addresses that one machine tells another of."""

import functools
import ipaddress
from typing import Annotated

from msgspec import Meta

from gameod.net.address import Address
from gameod.net.node import Place

Spot = tuple[
    Annotated[str, Meta(pattern=r"\A[\w.:%-]{1,64}\Z")], Annotated[int, Meta(ge=1, le=65535)]
]


@functools.lru_cache(4096)
def is_group(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_multicast
    except ValueError:
        return False


def reachable(spot: Spot, teller: str) -> Place | None:
    """A loopback address means the teller's machine, and a multicast group is nobody's."""
    if is_group(spot[0]):
        return None
    local = Address(spot[0]).is_loopback and not Address(teller).is_loopback
    return (teller, spot[1]) if local else spot
