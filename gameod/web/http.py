"""One HTTP/1.1 connection, which is given files or becomes a WebSocket."""

import gzip
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, Protocol

import h11
import wsproto
import wsproto.events
import wsproto.utilities
from attrs import field, frozen
from twisted.internet import protocol
from twisted.internet.interfaces import IPushProducer
from twisted.python.failure import Failure
from zope.interface import implementer

from gameod.net.endpoint import ADMISSION_SECONDS
from gameod.runtime.loops import Loop, Timer
from gameod.runtime.streams import Stream

MAX_REQUEST = 16 << 10
"""Bytes of one request, and of all that wait for their turn. Cookies of other ports count too."""
PIECE = 32 << 10
STALL_SECONDS = 60.0
"""How long a download may stand still, or a connection that has been answered may be idle."""
FOREVER = "public, max-age=31536000, immutable"
_ALWAYS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Content-Security-Policy": "default-src 'none'; sandbox",
    "Cache-Control": "no-store",
}
"""Unless a response says otherwise."""


@frozen
class Response:
    body: bytes
    content_type: str = "text/plain; charset=utf-8"
    status: HTTPStatus = HTTPStatus.OK
    headers: Mapping[str, str] = field(factory=dict)
    gzipped: bytes | None = None
    """The same body, for a client that accepts that."""

    @classmethod
    def compressed(cls, body: bytes, content_type: str, headers: Mapping[str, str]) -> "Response":
        return cls(body, content_type, headers=headers, gzipped=gzip.compress(body, mtime=0))

    @classmethod
    def refusal(cls, status: HTTPStatus, words: str = "", **headers: str) -> "Response":
        return cls(f"{words or status.phrase}\n".encode(), status=status, headers=headers)


class HttpServer(Protocol):
    """What a connection asks of the port that accepted it."""

    def respond(self, path: str, connection: "HttpConnection") -> Response: ...

    def open_stream(self, path: str, connection: "HttpConnection") -> Stream | Response:
        """The stream for a WebSocket, or else a refusal."""

    def forget(self, connection: "HttpConnection") -> None:
        """It has ended, or is now a WebSocket."""


@implementer(IPushProducer)
class HttpConnection(protocol.Protocol):
    transport: Any

    def __init__(self, server: HttpServer, host: str, loop: Loop) -> None:
        self.host = host
        self._server, self._loop = server, loop
        self._http = h11.Connection(h11.SERVER, MAX_REQUEST)
        self._request: h11.Request | None = None
        self._waiting_bytes = 0
        self._unsent: memoryview | None = None
        """The rest of the body, while a response is being sent."""
        self._paused = self._ending = False
        self._deadline: Timer | None = None
        self._stream: Stream | None = None

    def connectionMade(self) -> None:
        self.transport.setTcpNoDelay(True)
        self.transport.registerProducer(self, streaming=True)
        self._allow(ADMISSION_SECONDS)

    def dataReceived(self, data: bytes) -> None:
        if self._stream:
            self._stream.dataReceived(data)
            return
        self._waiting_bytes += len(data)
        if self._waiting_bytes > MAX_REQUEST:
            self.abort()
        elif not self._ending:
            self._http.receive_data(data)
            self._work()

    def connectionLost(self, reason: Failure = protocol.connectionDone) -> None:
        if self._stream:
            self._stream.connectionLost(reason)
            return
        self._ending = True
        self._loop.cancel(self._deadline)
        self._server.forget(self)

    def abort(self) -> None:
        self._ending = True
        self._server.forget(self)
        self.transport.abortConnection()

    def pauseProducing(self) -> None:
        self._paused = True

    def resumeProducing(self) -> None:
        self._paused = False
        self._work()

    def stopProducing(self) -> None:
        """`connectionLost` follows."""

    def _allow(self, seconds: float) -> None:
        self._loop.cancel(self._deadline)
        self._deadline = self._loop.call_later(seconds, self.abort)

    def _work(self) -> None:
        while not (self._paused or self._ending or self._stream):
            if self._unsent is not None:
                self._send_piece(self._unsent)
            elif not self._read():
                return

    def _read(self) -> bool:
        """Returns whether there was anything to read."""
        try:
            event = self._http.next_event()
        except h11.RemoteProtocolError as error:
            self._begin(Response.refusal(HTTPStatus(error.error_status_hint), Connection="close"))
            return True
        if isinstance(event, h11.Request):
            self._request = event
        elif isinstance(event, h11.EndOfMessage) and self._request:
            self._waiting_bytes = len(self._http.trailing_data[0])
            self._answer(self._request)
        return event not in (h11.NEED_DATA, h11.PAUSED)

    def _answer(self, request: h11.Request) -> None:
        path = request.target.decode("ascii").partition("?")[0]
        if request.method not in (b"GET", b"HEAD"):
            self._begin(Response.refusal(HTTPStatus.METHOD_NOT_ALLOWED, Allow="GET, HEAD"))
        elif request.method == b"GET" and _header(request, b"upgrade").lower() == b"websocket":
            self._upgrade(request, path)
        else:
            self._begin(self._server.respond(path, self))

    def _upgrade(self, request: h11.Request, path: str) -> None:
        socket = wsproto.WSConnection(wsproto.ConnectionType.SERVER)
        try:
            socket.initiate_upgrade_connection(list(request.headers), path)
            acceptance = socket.send(wsproto.events.AcceptConnection())
        except (wsproto.utilities.ProtocolError, h11.ProtocolError, UnicodeError):
            self._begin(Response.refusal(HTTPStatus.BAD_REQUEST, Connection="close"))
            return
        stream = self._server.open_stream(path, self)
        if isinstance(stream, Response):
            self._begin(stream)
            return
        self._loop.cancel(self._deadline)
        self._server.forget(self)
        self.transport.unregisterProducer()
        self.transport.write(acceptance)
        self._stream = stream
        stream.makeConnection(self.transport)  # type: ignore[no-untyped-call]
        stream.dataReceived(self._http.trailing_data[0])

    def _begin(self, response: Response) -> None:
        request, self._request = self._request, None
        headers = {**_ALWAYS, "Content-Type": response.content_type, **response.headers}
        body = response.body
        if response.gzipped:
            headers["Vary"] = "Accept-Encoding"
            if request and b"gzip" in _header(request, b"accept-encoding"):
                headers["Content-Encoding"], body = "gzip", response.gzipped
        headers["Content-Length"] = str(len(body))
        status = response.status
        head = h11.Response(status_code=status, reason=status.phrase, headers=[*headers.items()])
        self._unsent = memoryview(b"" if request and request.method == b"HEAD" else body)
        self.transport.write(self._http.send(head))

    def _send_piece(self, unsent: memoryview) -> None:
        if unsent:
            self._allow(STALL_SECONDS)
            self._unsent = unsent[PIECE:]
            self.transport.write(self._http.send(h11.Data(bytes(unsent[:PIECE]))))
            return
        self._unsent = None
        self._http.send(h11.EndOfMessage())
        if self._http.our_state is h11.DONE and self._http.their_state is h11.DONE:
            self._allow(STALL_SECONDS)  # the end of the body may still be in a buffer
            self._http.start_next_cycle()
        else:
            self._ending = True
            self.transport.unregisterProducer()
            self.transport.loseConnection()


def _header(request: h11.Request, name: bytes) -> bytes:
    return b",".join(value for key, value in request.headers if key == name)
