"""What a link's datagram holds. A link writes it as a tuple, which is quicker to make."""

from typing import Annotated

from msgspec import Meta

from gameod.net.link.reliable_channel import Chunk
from gameod.net.message import Message, decoder, encode
from gameod.net.timing import ProcessingDelay

TOKEN_BYTES = 8
"""Of a path challenge, and of its response."""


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
"""The start of a `Packet`, which is sent without the defaults that end it."""
BLANK: Fields = 0, 0, 0, 0, b"", [], 0
PADDING = b"", b"", bytes(4)
BEFORE_FRAGMENTS = b"", b"", b""
CHALLENGE_BYTES = len(encode((*BLANK, bytes(TOKEN_BYTES))))
