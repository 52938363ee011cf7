"""One TLS connection, dialled or accepted, with a bounded write buffer."""

import socket
from collections.abc import Callable
from typing import Any, Protocol

from OpenSSL import SSL
from twisted.internet import endpoints, error, protocol, tcp
from twisted.internet.defer import Deferred
from twisted.internet.interfaces import IHandshakeListener, IPushProducer
from twisted.protocols.tls import TLSMemoryBIOFactory, TLSMemoryBIOProtocol
from twisted.python.failure import Failure
from zope.interface import implementer

from gameod.services.datagrams import restrict_to_family
from gameod.services.hosts import numeric
from gameod.services.reactor import steady_reactor
from gameod.services.tls import Answering, Dialling
from gameod.wire.node import Security

WRITE_BUFFER = 256 << 10
"""Once about this much waits for a slow reader, writes are dropped until it has caught up."""
LINGER_SECONDS = 1.0
"""How long a closing stream may take to deliver what was written."""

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
    def secured(self, stream: "Stream", security: Security) -> None: ...

    def received(self, stream: "Stream", data: bytes) -> None: ...

    def ended(self, stream: "Stream", reason: str) -> None:
        """Called once for every stream, also after `close`."""


class TcpPort(tcp.Port):
    def createInternetSocket(self) -> socket.socket:
        sock: socket.socket = super().createInternetSocket()  # type: ignore[no-untyped-call]
        restrict_to_family(sock)
        return sock


class StreamFactory(protocol.Factory):
    """Hands each TCP connection to a stream, or drops it if there is none."""

    noisy = False

    def __init__(self, stream: Callable[[], "Stream | None"]) -> None:
        self._stream = stream

    def buildProtocol(self, addr: object) -> Any:
        stream = self._stream()
        return stream and stream.tls


@implementer(IHandshakeListener, IPushProducer)
class Stream(protocol.Protocol):
    def __init__(self, owner: Owner, number: int, end: Answering | Dialling) -> None:
        self.number = number
        self.closing = False
        self._owner = owner
        self._end = end
        self._reactor = steady_reactor()
        self._backlog: int | None = None
        self._dialling: Deferred[Any] | None = None
        self._linger: Any = None
        # The factory's own protocol gathers small writes, which delays each by a reactor turn.
        wrapping = TLSMemoryBIOFactory(end, isinstance(end, Dialling), protocol.Factory())
        self.tls: Any = TLSMemoryBIOProtocol(wrapping, self)  # type: ignore[no-untyped-call]

    def dial(self, host: str, port: int, source: str | None) -> None:
        bind = (source, 0) if source else None
        endpoint: Any
        if ip := numeric(host):
            # HostnameEndpoint would wait for a thread, and report a refusal only after a delay.
            kind = endpoints.TCP4ClientEndpoint if ip.version == 4 else endpoints.TCP6ClientEndpoint
            endpoint = kind(self._reactor, str(ip), port, bindAddress=bind)
        else:
            endpoint = endpoints.HostnameEndpoint(self._reactor, host, port, 30, bind, 0.1)
        self._dialling = endpoint.connect(StreamFactory(lambda: self))
        self._dialling.addErrback(self.connectionLost)

    def write(self, data: bytes) -> None:
        if self._backlog is not None:
            if self._backlog > WRITE_BUFFER:
                return
            self._backlog += len(data)
        if self.connected:
            self.tls.write(data)

    def close(self) -> None:
        self.closing = True
        if self.connected:
            # An orderly TLS close waits for the other end, which may never answer.
            self._linger = self._reactor.callLater(LINGER_SECONDS, self.tls.abortConnection)
            self.tls.unregisterProducer()
            self.tls.loseConnection()
        elif self._dialling:
            self._dialling.cancel()
        else:
            self.connectionLost()

    def connectionMade(self) -> None:
        self.tls.transport.setTcpNoDelay(True)
        self.tls.registerProducer(self, streaming=True)

    def handshakeCompleted(self) -> None:
        host = self.tls.getPeer().host
        self._owner.secured(self, self._end.security(self.tls.getHandle(), str(numeric(host))))

    def dataReceived(self, data: bytes) -> None:
        self._owner.received(self, data)

    def connectionLost(self, reason: Failure = protocol.connectionDone) -> None:
        self.connected = False
        if self._linger and self._linger.active():
            self._linger.cancel()
        known = _REASONS.get(type(reason.value))
        self._owner.ended(self, known or reason.getErrorMessage().rstrip("."))

    def pauseProducing(self) -> None:
        self._backlog = self._backlog or 0

    def resumeProducing(self) -> None:
        self._backlog = None

    def stopProducing(self) -> None:
        """`connectionLost` follows."""
