"""One connection, dialled or accepted, with a bounded write buffer."""

import socket
from functools import partial
from typing import Any, Protocol

from OpenSSL import SSL
from twisted.internet import error, protocol, tcp
from twisted.internet.defer import Deferred
from twisted.internet.interfaces import IHandshakeListener, IPushProducer
from twisted.internet.task import Clock
from twisted.protocols.tls import TLSMemoryBIOFactory, TLSMemoryBIOProtocol
from twisted.python.failure import Failure
from zope.interface import implementer

from gameod.net.address import numeric
from gameod.net.node import STREAM_BUFFER, STREAM_LIMIT, STREAM_OVERRUN, Security
from gameod.runtime.datagrams import restrict_to_family
from gameod.runtime.loops import Loop, Timer
from gameod.runtime.reactor import steady_reactor
from gameod.runtime.tls.contexts import Answering, Dialling

LINGER_SECONDS = 1.0
"""How long a closing stream may take to deliver what was written."""
_REDIAL_SECONDS = 0.2
BACKLOG = max(socket.SOMAXCONN, 4096)
"""A Python that was built for old Linux systems, as conda's is, says that the most is 128."""

DENIED_ALERT, BUSY_ALERT = (b"\x15\x03\x03\x00\x02\x02" + bytes([code]) for code in (49, 80))
"""TLS's access_denied and internal_error (RFC 8446, 6): refusals that cost no handshake."""
_ALERTS = {
    "alert access denied": "too many connections from your address: try again in a moment",
    "alert internal error": "it is too busy: try again",
}
_REASONS: dict[type, str] = {
    error.ConnectionRefusedError: "connection refused",
    error.DNSLookupError: "no such host",
    error.NoRouteError: "no route to the host",
    error.TimeoutError: "timed out",
    error.TCPTimedOutError: "timed out",
    error.ConnectionDone: "the connection was closed",
    error.ConnectionLost: "the connection was lost",
    error.ConnectionAborted: "the connection was lost",
    SSL.Error: "the other end does not speak TLS 1.3",
}


class Owner(Protocol):
    """Whom a stream tells what happens to it."""

    def secured(self, stream: "Stream", security: Security) -> None: ...

    def received(self, stream: "Stream", data: bytes) -> None: ...

    def backpressure(self, stream: "Stream", full: bool) -> None: ...

    def ended(self, stream: "Stream", reason: str) -> None:
        """Called once for every stream, also after `close`."""


class TcpPort(tcp.Port):
    """A listening port that takes only its own address family."""

    def __init__(self, port: int, factory: protocol.Factory, host: str) -> None:
        super().__init__(port, factory, BACKLOG, host, steady_reactor())

    def createInternetSocket(self) -> socket.socket:
        sock: socket.socket = super().createInternetSocket()  # type: ignore[no-untyped-call]
        restrict_to_family(sock)
        return sock

    def _getLogPrefix(self, applicationObject: object) -> str:
        """Twisted logs that this is "starting on" the port, once for each family."""
        return "TCP over IPv6" if self.addressFamily == socket.AF_INET6 else "TCP over IPv4"

    def _logConnectionLostMsg(self) -> None:
        """Its owner says why it closes."""


class StreamFactory(protocol.Factory):
    """Hands a dialled TCP connection to its stream."""

    noisy = False

    def __init__(self, stream: "TlsStream") -> None:
        self._stream = stream

    def buildProtocol(self, addr: object) -> Any:
        return self._stream.tls


@implementer(IPushProducer)
class Stream(protocol.Protocol):
    """One of a node's streams. Its write buffer is bounded, whatever secures it."""

    transport: Any

    def __init__(self, owner: Owner, number: int, loop: Loop) -> None:
        self.number = number
        self.closing = False
        self._owner = owner
        self._loop = loop
        self._backlog: int | None = None
        """Bytes written since the transport paused this stream; None while it is not paused."""
        self._full = self._overrun = self._is_hanging_up = False
        self._timer: Timer | None = None

    def write(self, data: bytes) -> None:
        if not self.connected or self._overrun:
            return
        if self._backlog is not None:
            self._backlog += len(data)
            if self._backlog > STREAM_LIMIT:
                self._overrun = True
                self.transport.abortConnection()
                return
        self.transport.write(data)
        self._set_full((self._backlog or 0) > STREAM_BUFFER)

    def _set_full(self, full: bool) -> None:
        if full != self._full:
            self._full = full
            self._owner.backpressure(self, full)

    def close(self) -> None:
        self.closing = True
        if self.connected:
            self._hang_up()
        else:
            self.connectionLost()

    def _hang_up(self) -> None:
        """An orderly close waits for the other end, which may never answer."""
        if not self._is_hanging_up:
            self._is_hanging_up = True
            self._timer = self._loop.call_later(LINGER_SECONDS, self.transport.abortConnection)
            self.transport.unregisterProducer()
            self.transport.loseConnection()

    def connectionMade(self) -> None:
        self.transport.setTcpNoDelay(True)
        self.transport.registerProducer(self, streaming=True)

    def connectionLost(self, reason: Failure = protocol.connectionDone) -> None:
        self.connected = False
        self._loop.cancel(self._timer)
        known = _REASONS.get(type(reason.value))
        known = next((text for key, text in _ALERTS.items() if key in str(reason.value)), known)
        if self._overrun:
            known = STREAM_OVERRUN
        self._owner.ended(self, known or reason.getErrorMessage().rstrip("."))

    def pauseProducing(self) -> None:
        self._backlog = self._backlog or 0

    def resumeProducing(self) -> None:
        self._backlog = None
        self._set_full(False)

    def stopProducing(self) -> None:
        """`connectionLost` follows."""


def tls_around(inner: protocol.Protocol, end: Answering | Dialling) -> Any:
    """The protocol for a TCP connection on which `inner` is to speak through TLS."""
    # The factory's own protocol gathers small writes, which delays each by a reactor turn.
    # Only that one uses the clock, but without one the factory would install the reactor.
    wrapping = TLSMemoryBIOFactory(end, isinstance(end, Dialling), protocol.Factory(), Clock())
    return TLSMemoryBIOProtocol(wrapping, inner)  # type: ignore[no-untyped-call]


@implementer(IHandshakeListener)
class TlsStream(Stream):
    def __init__(self, owner: Owner, number: int, end: Answering | Dialling, loop: Loop) -> None:
        super().__init__(owner, number, loop)
        self._end = end
        self._dialling: Deferred[Any] | None = None
        self.tls = tls_around(self, end)

    def dial(self, host: str, port: int, source: str | None, until: float) -> None:
        """A refusal that comes before `until` is followed by another attempt."""

        def failed(reason: Failure) -> None:
            self._dialling = None
            if isinstance(reason.value, error.ConnectionRefusedError) and self._loop.now() < until:
                again = partial(self.dial, host, port, source, until)
                self._timer = self._loop.call_later(_REDIAL_SECONDS, again)
            else:
                self.connectionLost(reason)

        self._dialling = self._loop.connect(host, port, source, StreamFactory(self))
        self._dialling.addErrback(failed)

    def close(self) -> None:
        if self._dialling and not self.connected:
            self.closing = True
            self._dialling.cancel()
        else:
            super().close()

    def handshakeCompleted(self) -> None:
        host = self.tls.getPeer().host
        self._owner.secured(self, self._end.security(self.tls.getHandle(), str(numeric(host))))

    def dataReceived(self, data: bytes) -> None:
        self._owner.received(self, data)
