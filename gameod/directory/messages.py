"""What registrants, browsers and a directory say, each in a `DirectoryEnvelope` on a TLS stream.

A server or relay sends a directory `Register`, again and again, and each is answered by `Leased`.
A browser sends a directory `Browse` for each `Page`, and a server or relay `Inquiry` for a `Claim`.
"""

import enum
from typing import Annotated, Literal

from msgspec import Meta

from gameod.broadcast.format.packets import MAX_PACKET
from gameod.net.address import WebScheme
from gameod.net.handshake import Port
from gameod.net.message import Malformed, Message, decoder, encode
from gameod.net.text import CHAT_LIMIT
from gameod.protocol.directory_client import DirectoryEnvelope
from gameod.protocol.relay_tree import Count

DEFAULT_PORT = 7450
LEASE_SECONDS = 15.0
MAX_REGISTRATIONS = 4096
MAX_CONTACTS = 16
LABEL_LIMIT = 100
MAX_DELAY = 86_400

Title = Annotated[str, Meta(max_length=CHAT_LIMIT)]
Label = Annotated[str, Meta(max_length=LABEL_LIMIT)]
Hex = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
Host = Annotated[str, Meta(pattern=r"\A[A-Za-z0-9_.:%-]{0,253}\Z")]


class Listing(Message, frozen=True, kw_only=True):
    """What is shown of a match or a broadcast. `key` is its Ed25519 public key, and names it."""

    key: Hex
    kind: Literal["join", "watch"]
    game: Label
    title: Title
    password: bool
    seats: Count
    """For players in a match; for spectators in a broadcast."""
    room: Label = ""
    players: Count = 0
    """With the bots."""
    bots: Count = 0
    spectators: Count = 0
    delay: Annotated[float, Meta(ge=0, le=MAX_DELAY)] = 0.0


class Vacancy(enum.IntEnum):
    """Where a newcomer would find room, from best to worst."""

    HERE = 0
    BELOW = 1
    NONE = 2


class MatchClaim(Message, frozen=True, tag=0):
    listing: Listing
    proof: Annotated[bytes, Meta(max_length=64)]
    """By the match's key, of the TLS connection that carries this."""


class RelayClaim(Message, frozen=True, tag=1):
    programme: Annotated[bytes, Meta(max_length=MAX_PACKET)]
    spectators: Count
    seats: Count
    free: Count
    """Places here and below."""


Claim = MatchClaim | RelayClaim


class ListedAddress(Message, frozen=True):
    """A mirror or a relay. An empty host stands for the one that this came from."""

    host: Host
    port: Port
    fingerprint: Hex
    vacancy: Vacancy = Vacancy.HERE
    web: WebScheme = ""


class Credentials(Message, frozen=True):
    owner: Annotated[bytes, Meta(min_length=32, max_length=32)]
    """The registrant's Ed25519 key, which names its lease in every directory."""
    signature: Annotated[bytes, Meta(max_length=64)]
    permit: Annotated[bytes, Meta(max_length=32)]
    """Proves the directory's secret, if the registrant has one."""


class Register(Message, frozen=True, tag=2):
    credentials: Credentials
    contact: ListedAddress
    claim: Claim


class Leased(Message, frozen=True, tag=3):
    pass


class Browse(Message, frozen=True, tag=4):
    after: Annotated[str, Meta(max_length=64)]
    """The key of the last row that the browser has."""


class ListRow(Message, frozen=True):
    listing: Listing
    size: Count
    """How many mirrors or relays it has."""
    contacts: Annotated[list[ListedAddress], Meta(max_length=MAX_CONTACTS)]
    """Some of those that have room."""


class Page(Message, frozen=True, tag=5):
    rows: list[ListRow]
    """In the order of their keys."""
    more: bool


class Inquiry(Message, frozen=True, tag=6):
    pass


DirectoryMessage = Claim | Register | Leased | Browse | Page | Inquiry
_read = decoder(DirectoryMessage)


def wrap(body: DirectoryMessage) -> DirectoryEnvelope:
    return DirectoryEnvelope(encode(body))


def unwrap(message: Message) -> DirectoryMessage:
    if not isinstance(message, DirectoryEnvelope):
        raise Malformed("not a directory's kind of message")
    body: DirectoryMessage = _read(message.data)
    return body
