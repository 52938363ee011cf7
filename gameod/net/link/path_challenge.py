"""How the end that was dialled checks a new address of the dialler's, before it sends there.

Anyone who sees a datagram can send it on from a forged address. So that address is sent only a
token, in no more bytes than came from it, and the link moves when the token comes back from there.
"""

import hmac

from gameod.net.link.packet import Fields, Packet
from gameod.net.message import encode
from gameod.net.node import Place

TOKEN_BYTES = 8
_BLANK: Fields = 0, 0, 0, 0, b"", [], 0
CHALLENGE_BYTES = len(encode((*_BLANK, bytes(TOKEN_BYTES))))
"""A dialler's packets are at least so large, and a smaller one is not challenged."""
PADDING: Fields = b"", b"", bytes(4)
"""The last fields of a packet that would be smaller."""


def challenge(key: bytes, place: Place) -> bytes:
    """The whole packet for a place. It tells nothing of the link."""
    return encode((*_BLANK, _token(key, place)))


def response(packet: Packet) -> Fields:
    """The last fields of the packet that answers a challenge."""
    return b"", packet.challenge[:TOKEN_BYTES]


def is_answered(key: bytes, place: Place, packet: Packet) -> bool:
    return hmac.compare_digest(packet.response, _token(key, place))


def _token(key: bytes, place: Place) -> bytes:
    """It follows from the place, so nothing is kept for one that has not answered."""
    return hmac.digest(key, repr(place).encode(), "sha256")[:TOKEN_BYTES]
