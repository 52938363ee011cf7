"""What a master relay and a console say to each other, on a TLS stream of their own."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any

from msgspec import Meta

from gameod.broadcast.format.director_orders import Number, Order
from gameod.broadcast.format.layers import Layers
from gameod.broadcast.format.speech import MAX_SPEECH
from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.net.framing import Frames, frame
from gameod.net.handshake import MAX_FRAME
from gameod.net.message import Message, decoder, encode
from gameod.protocol.master_console import Talk

_PIECE = MAX_FRAME - 64
BEAT_SECONDS, SILENT_SECONDS = 0.5, 5.0


class ConsoleOpening(Message, frozen=True, tag="opening"):
    """Starts a console's copy of the delay buffer."""

    programme: bytes
    first: Number
    keyframe: bytes
    """The state before the frame `first`."""
    aired: Number
    cut: Number
    depth: Number
    """The chunks between the cutting of a frame and its airing."""


class BufferedFrame(Message, frozen=True, tag="footage"):
    """The next frame."""

    data: bytes


class Aired(Message, frozen=True, tag="aired"):
    """A chunk has gone out to the spectators, with these layers."""

    chunk: Number
    layers: Layers


class ContentFollows(Message, frozen=True, tag="supply"):
    """The stream is now a content channel too."""


class Notice(Message, frozen=True, tag="notice"):
    text: str


class Speech(Message, frozen=True, tag="speech"):
    chunk: Number
    data: Annotated[bytes, Meta(min_length=1, max_length=MAX_SPEECH)]


class ConsolePosition(Message, frozen=True, tag="at"):
    chunk: Number


class Undo(Message, frozen=True, tag="undo"):
    """Asks to withdraw this console's last order that has yet to air."""


class Withdrawn(Message, frozen=True, tag="withdrawn"):
    """An order no longer stands."""

    order: Order


ToConsole = ConsoleOpening | BufferedFrame | Aired | ContentFollows | Notice | Order | Withdrawn
"""An order is one that the master has taken, from any console."""
FromConsole = Speech | ConsolePosition | Order | Undo

read_to_console, read_from_console = decoder(ToConsole), decoder(FromConsole)


class ConsoleChannel:
    """Messages of up to `limit` bytes, in order, as fast as the stream takes them."""

    def __init__(
        self,
        endpoint: Endpoint,
        connection: TlsConnection,
        read: Callable[[bytes], Any],
        limit: int,
        now: float,
    ) -> None:
        self._endpoint, self.connection, self._read = endpoint, connection, read
        self._in, self._out = Frames(limit), bytearray()
        self._heard_at = self._spoke_at = now

    @property
    def backlog(self) -> int:
        return len(self._out)

    def silent(self, now: float) -> bool:
        return now - self._heard_at > SILENT_SECONDS

    def send(self, message: ToConsole | FromConsole) -> None:
        self._out += frame(encode(message))

    def flush(self, now: float) -> None:
        while self._endpoint.writable(self.connection):
            if not self._out and now - self._spoke_at <= BEAT_SECONDS:
                return
            self._endpoint.send(self.connection, Talk(bytes(self._out[:_PIECE])))
            del self._out[:_PIECE]
            self._spoke_at = now

    def hear(self, talk: Talk, now: float) -> Iterator[Any]:
        """Raises Malformed."""
        self._heard_at = now
        self._in.feed(talk.data)
        while (data := self._in.take()) is not None:
            yield self._read(data)
