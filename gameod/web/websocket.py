"""A browser's stream: Noise messages, each in a binary WebSocket message.

After the handshake the first byte of a message's plaintext says what it is: bytes of the stream,
or a new list of routes, which only the server sends.
"""

from collections.abc import Callable, Sequence

import msgspec
from twisted.internet import protocol
from twisted.python.failure import Failure
from wsproto import events
from wsproto.connection import Connection, ConnectionState, ConnectionType
from wsproto.frame_protocol import CloseReason

from gameod.net.message import Malformed
from gameod.net.node import PAGE_CLOSED, Security
from gameod.net.token_bucket import TokenBucket
from gameod.runtime.loops import Loop
from gameod.runtime.streams import Owner, Stream
from gameod.web.noise import MAX_MESSAGE, TAG_BYTES, Route, Session

DATA, ROUTES = b"\0", b"\1"
MAX_DATA = MAX_MESSAGE - TAG_BYTES - len(DATA)
FRAME_RATE, FRAME_BURST = 1000, 4000
"""A second and at once. A player sends about 30 a second, and one for each piece of content."""
_LEFT_THE_PAGE = CloseReason.GOING_AWAY, 4000
"""The code with which a browser closes, and that of network.js, which may not use the first."""


class WebSocketStream(Stream):
    """`handshake` answers the first message. `forget` is called when the connection has ended."""

    def __init__(
        self,
        owner: Owner,
        number: int,
        loop: Loop,
        *,
        host: str,
        handshake: Callable[[bytes], Session],
        forget: Callable[["WebSocketStream"], None],
    ) -> None:
        super().__init__(owner, number, loop)
        self._host, self._handshake, self._forget = host, handshake, forget
        self._socket = Connection(ConnectionType.SERVER)
        self._session: Session | None = None
        self._message = b""
        self._page_closed = False
        self._frames = TokenBucket(FRAME_RATE, FRAME_BURST, loop.now())

    def write(self, data: bytes) -> None:
        for start in range(0, len(data), MAX_DATA):
            self._send(DATA + data[start : start + MAX_DATA])

    def send_routes(self, routes: Sequence[Route]) -> None:
        self._send(ROUTES + msgspec.json.encode(routes))

    def close(self) -> None:
        self._send_event(events.CloseConnection(CloseReason.NORMAL_CLOSURE))
        super().close()

    def dataReceived(self, data: bytes) -> None:
        if self.closing or self._socket.state is not ConnectionState.OPEN:
            return
        self._socket.receive_data(data)
        now = self._loop.now()
        try:
            for event in self._socket.events():
                if not self._frames.take(1, now):
                    raise Malformed(f"over {FRAME_RATE} frames a second")
                self._handle(event)
        except Malformed as error:
            self._send_event(events.CloseConnection(CloseReason.POLICY_VIOLATION, str(error)))
            self._hang_up()

    def connectionLost(self, reason: Failure = protocol.connectionDone) -> None:
        self._forget(self)
        if self._page_closed:
            reason = Failure(Exception(PAGE_CLOSED))  # type: ignore[no-untyped-call]
        super().connectionLost(reason)

    def _handle(self, event: events.Event) -> None:
        if isinstance(event, events.BytesMessage):
            self._message += event.data
            if len(self._message) > MAX_MESSAGE:
                raise Malformed(f"a message is over the limit of {MAX_MESSAGE} bytes")
            if event.message_finished:
                message, self._message = self._message, b""
                self._take(message)
        elif isinstance(event, events.Ping):
            self._send_event(event.response())
        elif isinstance(event, events.CloseConnection):
            self._page_closed = event.code in _LEFT_THE_PAGE
            self._send_event(event.response())
            self._hang_up()
        elif not isinstance(event, events.Pong):
            raise Malformed("only binary messages are taken")

    def _take(self, message: bytes) -> None:
        if self._session is None:
            self._session = self._handshake(message)
            self._send_event(events.BytesMessage(self._session.answer))
            self._owner.secured(self, Security(self._session.binding, self._host))
            return
        plain = self._session.receiving.decrypt(message)
        if not plain.startswith(DATA):
            raise Malformed("a message of an unknown kind")
        self._owner.received(self, plain[1:])

    def _send(self, plain: bytes) -> None:
        if self._session:
            self._send_event(events.BytesMessage(self._session.sending.encrypt(plain)))

    def _send_event(self, event: events.Event) -> None:
        answers_a_close = isinstance(event, events.CloseConnection) and (
            self._socket.state is ConnectionState.REMOTE_CLOSING
        )
        if self._socket.state is ConnectionState.OPEN or answers_a_close:
            super().write(self._socket.send(event))
