"""How a mirror or a relay tells two of its clients of each other, so both open their NATs."""

from collections.abc import Iterable, Iterator
from random import Random
from typing import TypeVar

CONTENT_PEERS = 3
"""How many who have the content a newcomer is introduced to, since some will be out of reach."""
TOKEN_BYTES = 8

T = TypeVar("T")


def introductions(newcomer: T, peers: Iterable[T], random: Random) -> Iterator[tuple[T, T, bytes]]:
    """Whom to tell, of whom, and the token by which that pair know each other.

    The peer is told first, so that its NAT is open by the time that the newcomer asks.
    """
    for peer in peers:
        token = random.randbytes(TOKEN_BYTES)
        yield peer, newcomer, token
        yield newcomer, peer, token
