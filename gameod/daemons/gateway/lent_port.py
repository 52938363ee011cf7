"""The sockets of the lent ports. A visitor's TCP connection is joined to one from the host."""

import contextlib
import socket
import time
from functools import partial
from typing import Any

from twisted.internet import protocol
from twisted.internet.error import CannotListenError
from twisted.internet.interfaces import IHandshakeListener
from twisted.python.failure import Failure
from zope.interface import implementer

from gameod.gateway.lease import Lease, Send
from gameod.gateway.wire import DIAL_BACK, DIAL_BACK_BYTES
from gameod.net.endpoint import ADMISSION_SECONDS
from gameod.net.node import Place
from gameod.net.rate_limits import MAX_PER_ADDRESS, AddressBuckets, WaitingLine
from gameod.runtime.accept_queue import (
    HANDSHAKE_BURST,
    HANDSHAKE_RATE,
    MAX_WAITING,
    is_browser,
    is_partial_record,
    is_tls,
)
from gameod.runtime.datagrams import Addressed, DatagramSocket, bound
from gameod.runtime.driver import Driver
from gameod.runtime.hosts import family, own_hosts
from gameod.runtime.loops import Timer, TwistedLoop
from gameod.runtime.sockets import EVERYWHERE, lacks_ipv6
from gameod.runtime.streams import LINGER_SECONDS, TcpPort, tls_around
from gameod.runtime.tls.contexts import Answering, Dialling

QUOTA_WAIT_SECONDS = 0.05
"""How long a stream that is over its host's quota waits before it asks again."""
DELIVERY_SECONDS = 30.0
"""For a slow visitor to read the last that its host sent, which may be the end of a download."""
GATHER_SECONDS = 0.0004
"""A busy gateway wakes no more often, since waking costs several times as much as forwarding."""
MAX_OWN_ADDRESSES = 16
"""Each takes a socket at every lent port."""


class LentPorts:
    """All of them. Each lease is given what arrives at its own.

    With `https`, a browser's TLS ends here, since only the gateway has a certificate that it takes.
    """

    def __init__(self, driver: Driver, interface: str, https: bool = False) -> None:
        self.https = https
        self.driver, self.interface, self.loop = driver, interface, TwistedLoop()
        self.unknown = WaitingLine["Connection"](MAX_WAITING)
        """The connections that have not yet said whose they are."""
        self._ports: dict[Lease, LentPort] = {}
        self._rested_at = 0.0
        self._is_rest_due = False
        self._handshakes = AddressBuckets(
            HANDSHAKE_RATE * MAX_PER_ADDRESS, HANDSHAKE_BURST * MAX_PER_ADDRESS
        )

    def may_shake_hands(self, host: str) -> bool:
        now = self.loop.now()
        return self._handshakes.of(host, now).take(1, now)

    def rest_soon(self) -> None:
        if not self._is_rest_due:
            self._is_rest_due = True
            self.loop.call_later(0, self._rest)

    def _rest(self) -> None:
        """Once every ready socket has been read. The reactor's own waits are whole milliseconds."""
        self._is_rest_due = False
        if (left := self._rested_at + GATHER_SECONDS - self.loop.now()) > 0:
            time.sleep(left)
        self._rested_at = self.loop.now()

    def open(self, lease: Lease) -> bool:
        port = LentPort(self, lease)
        try:
            port.listen()
        except (CannotListenError, OSError):
            port.close()
            return False
        self._ports[lease] = port
        return True

    def close(self, lease: Lease) -> None:
        self._ports.pop(lease).close()


class LentPort(protocol.Factory):
    """One port number, for TCP and UDP."""

    noisy = False

    def __init__(self, ports: LentPorts, lease: Lease) -> None:
        self.ports, self.lease = ports, lease
        self._tcp: list[Any] = []
        self._udp: dict[DatagramSocket, list[Addressed]] = {}
        """Each with what it is to send, once all that arrived together has been forwarded."""
        self._is_open = True

    def listen(self) -> None:
        interface = self.ports.interface
        for host in [interface] if interface else EVERYWHERE.values():
            try:
                self._listen_at(host)
            except CannotListenError as error:
                if interface or not lacks_ipv6(host, error.socketError):
                    raise

    def close(self) -> None:
        self._is_open = False
        for udp in self._udp:
            udp.close()
        for listener in self._tcp:
            listener.stopReading()
            listener.connectionLost(protocol.connectionDone)  # at once, so it can be lent again

    def buildProtocol(self, addr: Any) -> "Connection":
        return Connection(self, (addr.host, addr.port))

    def route(self, connection: "Connection") -> None:
        """Decide by its first bytes whose a connection is. It is called again if more come."""
        first = connection.unsent
        if not self._is_open:
            connection.close()
        elif connection.is_decrypted:
            self._offer(connection)
        elif not DIAL_BACK.startswith(first[: len(DIAL_BACK)]):
            self._route_visitor(connection, first)
        elif len(first) >= DIAL_BACK_BYTES:
            visitor = self.lease.claim(first[len(DIAL_BACK) : DIAL_BACK_BYTES])
            if isinstance(visitor, Connection):
                connection.unsent = first[DIAL_BACK_BYTES:]
                connection.answer(visitor)
            else:
                connection.close()

    def _route_visitor(self, connection: "Connection", first: bytes) -> None:
        may_be_https = self.ports.https and is_tls(first)
        if may_be_https and is_partial_record(first):
            return
        if not (may_be_https and is_browser(first)):
            self._offer(connection)
        elif self.ports.may_shake_hands(connection.place[0]):
            connection.start_tls(self.ports.driver.answering)
        else:
            connection.close()

    def _offer(self, connection: "Connection") -> None:
        connection.hold()
        self.lease.offer(connection, connection.place, self.ports.loop.now())
        self.ports.driver.act()

    def _listen_at(self, host: str) -> None:
        """A firewall lets an answer in only from the address that was dialled."""
        listener = TcpPort(self.lease.port, self, host)
        listener.startListening()
        self._tcp.append(listener)
        udp = self._read(bound(host, self.lease.port))
        if host in EVERYWHERE.values():
            own = [each for each in own_hosts() if family(each) == family(host)]
            for address in own[:MAX_OWN_ADDRESSES]:
                with contextlib.suppress(OSError):  # not usable yet, or no longer
                    self._read(udp.bind_beside(address))

    def _read(self, sock: socket.socket) -> DatagramSocket:
        udp = DatagramSocket(sock, lambda _: None, self.ports.loop)
        unsent = self._udp[udp] = []
        udp.deliver = partial(self._forward, lambda data, place: unsent.append((data, place)))
        return udp

    def _forward(self, send: Send, arrivals: list[Addressed]) -> None:
        self.lease.forward(arrivals, send, self.ports.loop.now())
        for udp, unsent in self._udp.items():
            if unsent:
                udp.send(unsent)
                unsent.clear()
        self.ports.rest_soon()


@implementer(IHandshakeListener)
class Connection(protocol.Protocol):
    """A visitor's connection or the host's. It is read only as fast as its partner is written."""

    transport: Any

    def __init__(self, port: LentPort, place: Place) -> None:
        self.place = place
        self.unsent = b""
        """What it has sent before it had a partner."""
        self.is_decrypted = False
        """Whether its TLS ends here."""
        self._claimed: Connection | None = None
        """The visitor for whom the host has made this connection."""
        self._is_held = False
        self._port, self._loop = port, port.ports.loop
        self._partner: Connection | None = None
        self._is_visitor = True
        self._partner_is_full = self._over_quota = self._closing = self._is_lost = False
        self._timer: Timer | None = None

    def hold(self) -> None:
        """Read no more until it has a partner."""
        self._stop_waiting()
        self._is_held = True
        self.transport.pauseProducing()

    def start_tls(self, end: Answering | Dialling) -> None:
        """From now on, and from what it has sent so far, it is given the plaintext."""
        self._stop_waiting()
        self.is_decrypted = True
        first, self.unsent = self.unsent, b""
        tcp = self.transport
        tcp.protocol = tls_around(self, end)
        tcp.protocol.makeConnection(tcp)
        if first:
            tcp.protocol.dataReceived(first)

    def answer(self, visitor: "Connection") -> None:
        """What has been decrypted here goes on through TLS, to the holder of the lease alone."""
        if not visitor.is_decrypted:
            self._join(visitor)
            return
        self._claimed, self._is_held = visitor, True
        self._dialling = Dialling(self.place[0], http=True)
        self.start_tls(self._dialling)

    def handshakeCompleted(self) -> None:
        if not (visitor := self._claimed):
            return
        security = self._dialling.security(self.transport.getHandle(), self.place[0])
        if security.proves(self._port.lease.fingerprint) and not visitor._closing:
            self._join(visitor)
        else:
            self.close()

    def _join(self, visitor: "Connection") -> None:
        self._stop_waiting()
        self._is_visitor = False
        self._partner, visitor._partner = visitor, self
        for end, partner in (self, visitor), (visitor, self):
            partner.transport.registerProducer(end, streaming=True)
            end.transport.resumeProducing()
        for end in self, visitor:
            unsent, end.unsent = end.unsent, b""
            end.dataReceived(unsent)

    def close(self) -> None:
        """One that is joined gets a moment, in which a host that stops can send its farewell."""
        if self._partner and not self._closing:
            self._loop.call_later(LINGER_SECONDS, self._abort)
        else:
            self._abort()

    def _abort(self) -> None:
        self._stop_waiting()
        self._closing = True
        if not self._is_lost:
            self.transport.abortConnection()

    def connectionMade(self) -> None:
        self.transport.setTcpNoDelay(True)
        self._timer = self._loop.call_later(ADMISSION_SECONDS, self.close)
        if evicted := self._port.ports.unknown.add(self, self.place[0]):
            evicted.close()

    def dataReceived(self, data: bytes) -> None:
        if self._closing:
            return
        if not self._partner:
            self.unsent += data
            if not self._is_held:  # TLS may have decrypted more by then
                self._port.route(self)
            return
        self._partner.transport.write(data)
        if not self._over_quota:
            self._charge(len(data))

    def connectionLost(self, reason: Failure = protocol.connectionDone) -> None:
        self._stop_waiting()
        self._closing = self._is_lost = True
        self._port.lease.release(self)
        if (partner := self._partner) and not partner._closing:
            partner._finish()
        elif self._claimed and not self._claimed._closing:
            self._claimed.close()

    def pauseProducing(self) -> None:
        self._partner_is_full = True
        self._read_if_free()

    def resumeProducing(self) -> None:
        self._partner_is_full = False
        self._read_if_free()

    def stopProducing(self) -> None:
        """The partner's `connectionLost` follows."""

    def _charge(self, size: int) -> None:
        was_over = self._over_quota
        self._over_quota = not self._port.lease.charge(size, self._is_visitor, self._loop.now())
        if self._over_quota:
            self._timer = self._loop.call_later(QUOTA_WAIT_SECONDS, partial(self._charge, 0))
        if self._over_quota != was_over:
            self._read_if_free()

    def _read_if_free(self) -> None:
        if self._closing:
            return
        if self._partner_is_full or self._over_quota:
            self.transport.pauseProducing()
        else:
            self.transport.resumeProducing()

    def _finish(self) -> None:
        """Deliver what the partner has sent, such as a farewell, and then close."""
        self._stop_waiting()
        self._closing = True
        patience = DELIVERY_SECONDS if self._is_visitor else LINGER_SECONDS
        self._timer = self._loop.call_later(patience, self._abort)
        self.transport.unregisterProducer()
        self.transport.loseConnection()

    def _stop_waiting(self) -> None:
        self._loop.cancel(self._timer)
        self._port.ports.unknown.discard(self)
