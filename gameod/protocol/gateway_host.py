"""What a gateway and a host say on the TLS stream that holds the host's lease."""

from typing import Annotated

from msgspec import Meta

from gameod.net.handshake import Port, Short
from gameod.net.message import Message
from gameod.net.udp_addresses import SentPlace

TOKEN_BYTES = 8
TICKET_BYTES = 16

Secret = Annotated[bytes, Meta(max_length=64)]


class LeaseRequest(Message, frozen=True, tag=30):
    """A host asks for a port."""

    key: Annotated[bytes, Meta(max_length=32)]
    proof: Secret
    """The Ed25519 key that owns the lease, and its signature of this connection's binding."""
    permit: Secret
    """Proves the gateway's secret or, for a guest, the secret of its party."""
    party: Annotated[str, Meta(pattern=r"\A[0-9a-f]{16}\Z")]
    """Chosen by a host each time that it starts. A guest names its host's."""
    fingerprint: Short
    """Of the host's own certificate."""
    guest: bool = False
    port: Annotated[int, Meta(ge=0, le=65535)] = 0
    """The port that it would like, or 0."""
    insist: bool = False
    """Whether no other port will do."""


class LeaseGranted(Message, frozen=True, tag=31):
    host: Annotated[str, Meta(pattern=r"\A[A-Za-z0-9_.:-]{0,253}\Z")]
    """The gateway's public name. If it is empty, the one that the host dialled."""
    port: Port
    token: Annotated[bytes, Meta(min_length=TOKEN_BYTES, max_length=TOKEN_BYTES)]
    """Begins every datagram between the two."""
    https: bool = False
    """Whether the gateway has an operator's certificate."""


class LeaseRenewal(Message, frozen=True, tag=32):
    """The host sends one every second, and the gateway sends it back."""

    cookie: Annotated[bytes, Meta(max_length=TOKEN_BYTES)] = b""
    """The last that came by UDP, which proves the host's UDP address."""


class VisitorWaiting(Message, frozen=True, tag=33):
    """Someone has connected to the lent port. The host dials that port and shows the ticket."""

    ticket: Annotated[bytes, Meta(min_length=TICKET_BYTES, max_length=TICKET_BYTES)]
    place: SentPlace


class LeaseTaken(Message, frozen=True, tag=34):
    """Another running host has the same key, so this one should choose a new one."""


GatewayMessage = LeaseRequest | LeaseGranted | LeaseRenewal | VisitorWaiting | LeaseTaken
