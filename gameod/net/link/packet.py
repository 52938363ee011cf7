"""What a link's datagram holds. A link writes it as a tuple, which is quicker to make."""

from typing import Annotated

from msgspec import Meta

from gameod.net.link.reliable_channel import Chunk
from gameod.net.message import Message, decoder
from gameod.net.timing import ProcessingDelay


class Packet(Message, frozen=True):
    """What a datagram holds, under its encryption."""

    time: int = 0
    """Milliseconds since the sender's end of the link began."""
    ack: int = 0
    """The highest counter received. `missing` has a bit for each earlier one that was not."""
    missing: int = 0
    ack_delay: int = 0
    payload: bytes = b""
    chunks: list[Chunk] = []  # noqa: RUF012 - msgspec copies it
    slack: Annotated[int, Meta(ge=0, le=ProcessingDelay.MOST)] = 0
    """Milliseconds of delay that may be the sender's own, and no queue in the network."""
    challenge: bytes = b""
    response: bytes = b""
    padding: bytes = b""
    fragments: list[Chunk] = []  # noqa: RUF012 - msgspec copies it
    idle: bool = False
    """Whether the sender offers to sleep."""


read_packet = decoder(Packet)
Fields = tuple[object, ...]
"""Some of a `Packet`'s, in order. It is sent without the defaults that end it."""
BEFORE_FRAGMENTS: Fields = b"", b"", b""
