"""A UDP socket under an event loop, on which every error is just a lost datagram.

Twisted's own UDP port raises on a full buffer or a missing route, and parses the address on
each write, which doubles the cost.
"""

import contextlib
import socket
from collections.abc import Callable, Iterator, Sequence

from twisted.internet.interfaces import IReadDescriptor
from zope.interface import implementer

from gameod.net.node import Place
from gameod.runtime import mmsg
from gameod.runtime.hosts import family
from gameod.runtime.loops import Loop, Timer

RECEIVE_BUFFER = 4 << 20
"""Asked for each way; Linux grants at most net.core.rmem_max and wmem_max."""
READS_PER_WAKE = 512
"""So that a flood cannot keep ticks and streams waiting."""
LEAST_BATCH = 12
"""Fewer datagrams than this are sent or read sooner one by one than a batch is prepared."""

Addressed = tuple[bytes, Place]
"""A datagram, with where it goes or where it came from."""
Deliver = Callable[[list[Addressed]], None]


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
    """Sends and receives lists of datagrams, with few system calls where the system allows."""

    def __init__(self, sock: socket.socket, deliver: Deliver, loop: Loop) -> None:
        self._socket, self.deliver, self._loop = sock, deliver, loop
        self._socket.setblocking(False)
        self._batched = mmsg.batched_calls(sock.family) if mmsg.AVAILABLE else None
        self.rest, self.rest_after = 0.0, 1
        """Seconds for which datagrams gather after a read of so many. Only for Twisted's loop."""
        self._resting: Timer | None = None
        self._last_read = 0
        """How many datagrams came together last, which is the guess for the next read."""
        for size in (RECEIVE_BUFFER // 8, RECEIVE_BUFFER):
            with contextlib.suppress(OSError):  # macOS refuses what Linux would trim
                self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, size)
                self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, size)
        loop.add_reader(self)

    def send(self, datagrams: Sequence[Addressed]) -> list[Addressed]:
        """Returns those whose place this socket cannot reach, as when its own address is gone."""
        if not self._batched or len(datagrams) < LEAST_BATCH:
            return self._send_each(datagrams)
        unreachable = []
        for start in range(0, len(datagrams), mmsg.BATCH):
            batch = datagrams[start : start + mmsg.BATCH]
            sent = self._batched.send(self._socket.fileno(), batch)
            unreachable += self._send_each(batch[sent:])
        return unreachable

    def _send_each(self, datagrams: Sequence[Addressed]) -> list[Addressed]:
        unreachable = []
        for data, place in datagrams:
            try:
                self._socket.sendto(data, place)
            except BlockingIOError:
                continue
            except OSError:
                unreachable.append((data, place))
        return unreachable

    def bind_beside(self, host: str) -> socket.socket:
        """A socket with the same port, which takes over one of this one's addresses."""
        return bound(host, self._socket.getsockname()[1], beside=self._socket)

    def doRead(self) -> None:
        if self._batched and self._last_read >= LEAST_BATCH:
            arrivals = self._read_batches(self._batched)
        else:
            arrivals = self._read_each()
        self._last_read = len(arrivals) or self._last_read
        if self.rest and self.rest_after <= len(arrivals) < READS_PER_WAKE and not self._resting:
            self._loop.remove_reader(self)
            self._resting = self._loop.call_later(self.rest, self._wake)
        if arrivals:
            self.deliver(arrivals)

    def _read_batches(self, calls: mmsg.BatchedCalls) -> list[Addressed]:
        descriptor = self._socket.fileno()
        arrivals = batch = calls.receive(descriptor)
        while len(batch) == mmsg.BATCH and len(arrivals) < READS_PER_WAKE:
            batch = calls.receive(descriptor)
            arrivals += batch
        return arrivals

    def _read_each(self) -> list[Addressed]:
        arrivals = []
        for _ in range(READS_PER_WAKE):
            try:
                data, source = self._socket.recvfrom(mmsg.READ_BYTES)
            except BlockingIOError:
                break
            except OSError:  # an ICMP error, or on Windows an oversized datagram
                continue
            arrivals.append((data, source[:2]))
        return arrivals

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
