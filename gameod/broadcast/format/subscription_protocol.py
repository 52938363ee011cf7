"""What a subscriber and its publisher say to each other by UDP, beside the signed packets.

A publisher sends nothing larger than a request until the subscriber has returned a cookie that was
sent to its address. A subscriber believes only answers that repeat its nonce.
"""

import enum
import hmac
from typing import Annotated

from msgspec import Meta

from gameod.broadcast.format.packets import PacketKind
from gameod.net.message import Malformed, Message, decoder, encode
from gameod.net.udp_addresses import SentPlace
from gameod.protocol.introductions import TOKEN_BYTES
from gameod.protocol.relay_tree import Count, Tree

LEASE_SECONDS, ASK_SECONDS = 7.0, 2.0
"""How long a lease lasts, and how often it is renewed: it outlives two lost renewals."""
MAX_OTHERS = 4
"""Other relays that one answer names."""
MAX_WANTED = 64
"""Packets that one request asks for."""
MAX_PEER_DEPTH = 8
MAX_LINEAGE = 64
TAG_BYTES = TOKEN_BYTES
LINE_ID_BYTES = 11
Tag = Annotated[bytes, Meta(min_length=TAG_BYTES, max_length=TAG_BYTES)]
Numbers = Annotated[list[int], Meta(max_length=MAX_WANTED)]
Lineage = Annotated[list[int], Meta(max_length=MAX_LINEAGE)]


class Offer(Message, frozen=True):
    """What a relay or a sharing spectator can do for others."""

    id: int
    relay: bool
    room: Count
    above: Lineage = []  # noqa: RUF012 - msgspec copies it
    """The peers that feed it, the furthest first."""
    height: Annotated[int, Meta(ge=0, le=MAX_LINEAGE)] = 0
    """How many levels of spectators it feeds."""
    content: bool = False
    tree: Tree | None = None
    """Of a relay."""


class Seek(enum.IntFlag):
    """What a subscriber wants to be introduced to: a peer that feeds it, or one with content."""

    PEER = 1
    CONTENT = 2


class Ask(Message, frozen=True, tag=0):
    """Takes or renews a lease."""

    nonce: Tag
    cookie: Tag
    fed: bool
    """False to be sent repairs alone, while multicast or a peer delivers."""
    seek: Annotated[int, Meta(ge=0, le=3)] = 0
    offer: Offer | None = None
    seqs: Numbers = []  # noqa: RUF012 - msgspec copies it
    keyframe: tuple[int, Numbers] | None = None
    """A keyframe's chunk and parts; with no parts, whatever a newcomer needs."""
    token: bytes = b""
    """For a peer: from the introduction. From a relay: `tree_proof`."""
    recovered: Count | None = None
    """How many multicast shards it has restored from parity so far."""
    standby: int | None = None
    """Asks for a packet that names the standby, if there is one with a higher `seq`."""

    @property
    def relay(self) -> bool:
        return self.offer is not None and self.offer.relay


class Cookie(Message, frozen=True, tag=1):
    """To be sent back, which proves that the subscriber receives at its address."""

    nonce: Tag
    cookie: Tag


class Answer(Message, frozen=True, tag=2):
    """Grants, renews or refuses a lease."""

    nonce: Tag
    admitted: bool
    oldest: int
    """The first `seq` that it can repair."""
    newest_chunk: int
    above: Lineage
    """The ids of those who feed it, and last its own."""
    others: Annotated[list[SentPlace], Meta(max_length=MAX_OTHERS)] = []  # noqa: RUF012 - msgspec copies it
    """Where else to go: relays above it or, if it is full, relays below it."""
    chat: bool = True
    """Whether the master takes lines of chat."""
    why: Annotated[str, Meta(max_length=200)] = ""
    """The reason for a refusal, if it is not that the publisher is full."""


class Role(enum.IntEnum):
    """What the other spectator of an introduction is to the one who is told."""

    PARENT = 0
    CHILD = 1
    CONTENT_PEER = 2


class Meet(Message, frozen=True, tag=3):
    """A relay tells two spectators of each other, so that both can open their NATs."""

    nonce: Tag
    role: Role
    """The other's."""
    place: SentPlace
    token: Tag


class Bye(Message, frozen=True, tag=4):
    nonce: Tag


class ChatLine(Message, frozen=True):
    """A line of chat, which relays pass on unread."""

    id: Annotated[bytes, Meta(min_length=LINE_ID_BYTES, max_length=LINE_ID_BYTES)]
    """Random. It is also the cipher's nonce."""
    data: Annotated[bytes, Meta(max_length=800)]


class ChatPost(Message, frozen=True, tag=5):
    nonce: Tag
    line: ChatLine


class Heard(Message, frozen=True, tag=6):
    """Acknowledges a line of chat."""

    nonce: Tag
    id: bytes


ControlMessage = Ask | Cookie | Answer | Meet | Bye | ChatPost | Heard
_read = decoder(ControlMessage)


def tree_proof(secret: str, cookie: bytes) -> bytes:
    """Shows the relays' secret. Like the cookie, it serves one address for a minute or two."""
    return hmac.digest(secret.encode(), b"gameod tree" + cookie, "sha256")[:16]


def write_control(message: ControlMessage) -> bytes:
    return bytes([PacketKind.CONTROL]) + encode(message)


def read_control(data: bytes) -> ControlMessage | None:
    try:
        message: ControlMessage = _read(data[1:])
    except Malformed:
        return None
    return message
