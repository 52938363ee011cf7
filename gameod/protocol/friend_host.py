"""How a player asks to run a mirror of the match that they play in, and is told how."""

from typing import Annotated

from msgspec import Meta

from gameod.net.handshake import Contact, Short
from gameod.net.message import Message
from gameod.protocol.codec.limits import MAX_SEATS

MAX_RULES_BYTES = 5000
"""So that a grant fits in one frame, with the longest password."""


class MirrorOffer(Message, frozen=True, tag=35):
    key: Annotated[bytes, Meta(max_length=32)]
    proof: Annotated[bytes, Meta(max_length=64)]
    """As in a `PlayerHello`. A player with this key must be connected."""


class MirrorGrant(Message, frozen=True, tag=36):
    """What mirrors must have alike, and the secret that makes one a mirror."""

    game: Short
    secret: Short
    password: Annotated[str, Meta(max_length=1024)]
    rules: Annotated[bytes, Meta(max_length=MAX_RULES_BYTES)]
    open_rules: tuple[Short, ...]
    seats: Annotated[int, Meta(ge=1, le=MAX_SEATS)]
    own_content: bool
    """Whether the match has the game's own content, or else none."""
    gateway: Contact | None = None
    """The host's, with the host's party as its name."""
    gateway_secret: Short = ""
    """That party's."""
