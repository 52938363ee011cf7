"""A UDP socket under an event loop, on which every error is just a lost datagram.

Twisted's own UDP port raises on a full buffer or a missing route, and parses the address on
each write, which doubles the cost.
"""

import contextlib
import socket
from collections.abc import Callable, Iterator

from twisted.internet.interfaces import IReadDescriptor
from zope.interface import implementer

from gameod.net.node import Place
from gameod.runtime.hosts import family
from gameod.runtime.loops import Loop, Timer

RECEIVE_BUFFER = 4 << 20
"""Asked for each way; Linux grants at most net.core.rmem_max and wmem_max."""
READS_PER_WAKE = 512
"""So that a flood cannot keep ticks and streams waiting."""

Deliver = Callable[[list[tuple[bytes, Place]]], None]


def restrict_to_family(sock: socket.socket) -> None:
    """Systems differ on whether an IPv6 socket also takes IPv4, so each family has its own."""
    if sock.family == socket.AF_INET6:
        sock.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)


def bound(host: str, port: int, beside: socket.socket | None = None) -> socket.socket:
    """`beside` is a socket that has this port on all addresses."""
    sock = socket.socket(family(host), socket.SOCK_DGRAM)
    try:
        restrict_to_family(sock)
        with _sharing_port(sock, beside) if beside else contextlib.nullcontext():
            sock.bind(socket.getaddrinfo(host, port, flags=socket.AI_NUMERICHOST)[0][4])
    except OSError:
        sock.close()
        raise
    return sock


@contextlib.contextmanager
def _sharing_port(*sockets: socket.socket) -> Iterator[None]:
    """Only for the moment of binding, or any other program could take the port's datagrams."""
    for sock in sockets:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        yield
    finally:
        for sock in sockets:
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 0)


@implementer(IReadDescriptor)
class DatagramSocket:
    def __init__(self, sock: socket.socket, deliver: Deliver, loop: Loop) -> None:
        self._socket, self.deliver, self._loop = sock, deliver, loop
        self._socket.setblocking(False)
        self.rest, self.rest_after = 0.0, 1
        """Seconds for which datagrams gather after a read of so many. Only for Twisted's loop."""
        self._resting: Timer | None = None
        for size in (RECEIVE_BUFFER // 8, RECEIVE_BUFFER):
            with contextlib.suppress(OSError):  # macOS refuses what Linux would trim
                self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, size)
                self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, size)
        loop.add_reader(self)

    def send(self, data: bytes, to: Place) -> bool:
        """False if this socket cannot reach that place, as when its own address is gone."""
        try:
            self._socket.sendto(data, to)
        except BlockingIOError:
            return True
        except OSError:
            return False
        return True

    def bind_beside(self, host: str) -> socket.socket:
        """A socket with the same port, which takes over one of this one's addresses."""
        return bound(host, self._socket.getsockname()[1], beside=self._socket)

    def doRead(self) -> None:
        arrivals, read = [], self._socket.recvfrom
        for _ in range(READS_PER_WAKE):
            try:
                arrivals.append(read(2048))
            except BlockingIOError:
                break
            except OSError:  # an ICMP error, or on Windows an oversized datagram
                continue
        if self.rest and self.rest_after <= len(arrivals) < READS_PER_WAKE and not self._resting:
            self._loop.remove_reader(self)
            self._resting = self._loop.call_later(self.rest, self._wake)
        if arrivals:
            self.deliver(arrivals)

    def _wake(self) -> None:
        self._resting = None
        self._loop.add_reader(self)

    def duplicate(self) -> socket.socket:
        return self._socket.dup()

    def close(self) -> None:
        if self.fileno() != -1:
            self._loop.cancel(self._resting)
            self._loop.remove_reader(self)
            self._socket.close()

    def connectionLost(self, reason: object) -> None:
        self.close()

    def fileno(self) -> int:
        return self._socket.fileno()

    def logPrefix(self) -> str:
        return "gameod"
