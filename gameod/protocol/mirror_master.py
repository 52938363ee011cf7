"""What a mirror tells a master relay: the settled match, once a majority has agreed on it."""

from typing import Annotated

from msgspec import Meta

from gameod.net.handshake import Short, prove
from gameod.net.message import Message, decoder
from gameod.protocol.mirror_player import Changes, MirrorList
from gameod.protocol.relay_tree import Tree

Ticks = Annotated[int, Meta(ge=-(1 << 40), le=1 << 40)]
"""Centuries, yet their sums and differences can still be encoded."""
Motion = tuple[int, Ticks, bytes, bool]
"""A body's event: the player, the tick, the state, and whether it is critical."""


class AirClaim(Message, frozen=True):
    """A master, or its standby, has lost the other and asks to go on with their broadcast."""

    pairing: Annotated[bytes, Meta(max_length=16)]
    is_standby: bool


class AirVote(Message, frozen=True, tag=41):
    """A mirror's answer to a hello with a claim."""

    proof: bytes
    mirror: Short
    uptime: float
    granted: bool


class MasterHello(Message, frozen=True, tag=6):
    """From a master relay to a mirror, with how far it has followed which match, if any."""

    room: Short
    proof: bytes
    match: Short
    tick: int
    count: int
    may_air_private: bool = False
    """Whether it has a password of its own, or was told to air even such a match to everyone."""
    claim: AirClaim | None = None
    """With this it asks for a vote, and not for the match."""


class MasterWelcome(Message, frozen=True, tag=7):
    proof: bytes
    mirror: Short
    game: Short
    scene: bytes
    """The hash of the scene that it serves, or nothing."""
    version: dict[str, bytes] = {}  # noqa: RUF012 - msgspec copies it


def prove_master(secret: str, binding: bytes, dialler: bool) -> bytes:
    """As `prove`, between a master relay and a mirror."""
    return prove(secret, binding, dialler, prefix=b"master ")


class FeedUpdate(Message, frozen=True, tag=0):
    """What was settled since the last update, up to `tick`: the changes, then the motions.

    The news are outcomes alone, each with its `source`. On a link, the world is a delta from the
    last that the link carried.
    """

    tick: Ticks
    count: int
    """The number of the log's last line."""
    changes: Changes | None
    motions: list[Motion]
    age: Ticks = 0
    """Ticks from `tick` to when this was sent."""
    packed_motions: bytes = b""
    """On a link, in place of long `motions`: the next of a `DeltaSeries` of their encodings."""


ToMaster = FeedUpdate | MirrorList
read_motions = decoder(list[Motion])
read_to_master = decoder(ToMaster)
read_from_master = decoder(Tree)
