"""Messages of any size on a TLS stream: between a master and a console, or its standby."""

from collections.abc import Callable, Iterator
from typing import Any

from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.net.framing import Frames, frame
from gameod.net.handshake import MAX_FRAME
from gameod.net.message import Message, encode
from gameod.protocol.master_console import Talk

_PIECE = MAX_FRAME - 64
BEAT_SECONDS, SILENT_SECONDS = 0.5, 5.0


class TalkChannel:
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
        self.heard_at = self._spoke_at = now

    @property
    def backlog(self) -> int:
        return len(self._out)

    def silent(self, now: float) -> bool:
        return now - self.heard_at > SILENT_SECONDS

    def send(self, message: Message) -> None:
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
        self.heard_at = now
        self._in.feed(talk.data)
        while (data := self._in.take()) is not None:
            yield self._read(data)
