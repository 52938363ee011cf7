"""What a master sends its standby on their TLS stream, so that it can go on with the broadcast.

The entries of the journal tell of all that the master does, in order.
"""

from typing import Annotated

from msgspec import Meta

from gameod.broadcast.format.console_protocol import Speech, Withdrawn
from gameod.broadcast.format.director_orders import Order
from gameod.broadcast.format.layers import Layers
from gameod.broadcast.format.subscription_protocol import ChatLine
from gameod.net.handshake import Short
from gameod.net.message import Message, decoder
from gameod.protocol.mirror_master import Ticks

Number = Annotated[int, Meta(ge=0, le=2**31)]
"""Years of chunks, with room to count on in a packet's four bytes."""
Seconds = Annotated[float, Meta(ge=-1e12, le=1e12)]
FeedPosition = tuple[Short, Ticks, int]
"""A match, a tick and the number of a line of its log: where a mirror is asked to go on from."""


class BufferOpened(Message, frozen=True, tag="buffer"):
    """A broadcast, which airs after those that were opened before it."""

    programme: bytes
    private_key: Annotated[bytes, Meta(min_length=32, max_length=32)]
    seq: Number
    """Of the next packet to air."""
    aired: Number
    first: Number
    """The frame that is sent first. It has a keyframe."""
    end: Number | None


class FrameCut(Message, frozen=True, tag="frame"):
    """The next frame of the broadcast that has this public key."""

    key: bytes
    number: Number
    data: bytes
    keyframe: bytes
    """The state before it, or nothing."""
    hold: Seconds
    """From now until it is released."""
    position: FeedPosition
    has_gap: bool = False


class PackCopied(Message, frozen=True, tag="pack"):
    scene: bytes
    file: bytes


class ChunkAired(Message, frozen=True, tag="chunk"):
    """The next chunk of the first broadcast, as it goes to the audience."""

    number: Number
    layers: Layers
    packets: Annotated[list[bytes], Meta(min_length=1)]


class KeptPackets(Message, frozen=True, tag="kept"):
    """Packets of the first broadcast that are sent only to those who ask."""

    packets: list[bytes]


class NextBuffer(Message, frozen=True, tag="next"):
    """The first broadcast is over."""


JournalEntry = (
    BufferOpened
    | FrameCut
    | PackCopied
    | ChunkAired
    | KeptPackets
    | NextBuffer
    | Order
    | Withdrawn
    | Speech
)


class Beat(Message, frozen=True, tag="beat"):
    """Asks for an echo."""

    number: Number
    clock: Seconds | None
    """That of the last echo which has come."""
    is_in_step: bool
    """Whether, until a later beat says otherwise, nothing airs before the standby has it."""
    voters: Annotated[list[Short], Meta(max_length=65)]
    """The mirrors that decide, should the two lose each other: the master's own and its others."""


class Echo(Message, frozen=True, tag="echo"):
    """The standby has all before that beat. Number 0 agrees to be the standby."""

    number: Number
    clock: Seconds


class PassedLine(Message, frozen=True, tag="line"):
    """Chat from the standby's own audience."""

    line: ChatLine


class Resign(Message, frozen=True, tag="resign"):
    """Its sender is stopping, so the other goes on without a vote."""


read_to_standby = decoder(JournalEntry | Beat | Resign)
read_from_standby = decoder(Echo | PassedLine | Resign)
