"""The boundary between gameod's logic and whatever gives it a network and a clock.

A server and a client are both a `Node`. A driver, Twisted's or the simulator's, tells the node
what happened and when, and after each call carries out the node's `actions`, in order. `now` is
in seconds on any clock that never steps. A stream is one TLS 1.3 connection, or a browser's
WebSocket with a Noise handshake.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from msgspec import Struct

Place = tuple[str, int]
"""A numeric IP address and a UDP port. An IPv4 address is never in its IPv6-mapped form."""

STREAM_BUFFER = 256 << 10
STREAM_LIMIT = 1 << 20
"""Unsent bytes at which a stream pushes back, and at which it is closed."""
STREAM_OVERRUN = "the other end does not read what it is sent"
PAGE_CLOSED = "the page was closed"
"""Why a browser's stream ends when its tab is closed or reloaded, which it cannot tell apart."""


class Security(NamedTuple):
    """What a finished TLS handshake established."""

    binding: bytes
    """32 secret bytes from the TLS exporter, equal at both ends and fresh for each connection."""
    host: str
    """The other end's numeric IP address."""
    fingerprint: str = ""
    """For the end that dialled: the SHA-256 of the other's public key, in hex."""
    certified: bool = False
    """For the end that dialled: whether a trusted CA vouches for the host that was dialled."""
    aliases: frozenset[str] = frozenset()
    """For the end that dialled: fingerprints from before a renewal, which the other has proved."""
    has_udp: bool = True
    """For the end that dialled: a browser has none, so it sends all on streams from the start."""

    def proves(self, fingerprint: str) -> bool:
        return fingerprint == self.fingerprint or fingerprint in self.aliases


class Dial(NamedTuple):
    """Open a stream. The driver answers with `secured` or `closed`."""

    stream: int
    host: str
    port: int


class Write(NamedTuple):
    """Send on a stream. No write is dropped: see `Node.backpressure`."""

    stream: int
    data: bytes


class Close(NamedTuple):
    """Send what was written and close the stream, or give up dialling. Needs no answer."""

    stream: int


class Datagram(Struct, frozen=True):
    """Send by UDP. A failure to send is a loss like any other. A struct is the quickest made."""

    data: bytes
    to: Place


class Fanout(NamedTuple):
    """Send one datagram to many."""

    data: bytes
    to: Sequence[Place]


class Listen(NamedTuple):
    """Join a multicast group, or leave it. A failure to join is like a group that is silent."""

    group: Place
    join: bool = True


class LogLine(NamedTuple):
    """One line for the operator's log."""

    text: str
    warning: bool = False
    fields: Mapping[str, str] = {}
    """What it is about, such as `room` and `player`, for logs that programs read."""


class MatchLogEntry(NamedTuple):
    """Line `number` of a match's log, without its newline.

    A mirror that joins a match is given its recent lines, so a file may have this one already.
    """

    match: str
    number: int
    line: bytes


Action = Dial | Write | Close | Datagram | Fanout | Listen | LogLine | MatchLogEntry


class Node(Protocol):
    """No method raises for anything that came from the network, or for an unknown stream."""

    def accept(self, now: float, host: str = "") -> int:
        """Name a stream that `host` has begun to open. The node closes it if it stays idle."""

    def secured(self, stream: int, security: Security, now: float) -> None: ...

    def received(self, stream: int, data: bytes, now: float) -> None: ...

    def closed(self, stream: int, reason: str, now: float) -> None:
        """The stream ended or could not be opened; `reason` is a few words for a user."""

    def backpressure(self, stream: int, full: bool, now: float) -> None:
        """Over `STREAM_BUFFER` bytes wait for the stream's reader, or they have gone.

        A node should not write while it is full. At `STREAM_LIMIT` the driver closes the stream.
        """

    def datagram(self, data: bytes, source: Place, now: float) -> None: ...

    def tick(self, now: float) -> float:
        """Do what is due, and return when to be called next. An early call does no harm."""

    def held_up(self, seconds: float, now: float) -> None:
        """A tick came so late or took so long, and datagrams have waited for it."""

    def actions(self) -> list[Action]:
        """What to do, since the last call."""
