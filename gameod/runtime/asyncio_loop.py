"""Gives a driver asyncio's sockets and timers. No reactor runs, or is even installed.

A link's keys come from the TLS exporter, which the `ssl` module lacks. So asyncio carries plain
TCP, and Twisted's TLS protocol, which does no I/O of its own, runs on top of that.
"""

import asyncio
import errno
import os
import socket
from typing import Any, cast

from twisted.internet import error, protocol
from twisted.internet.address import IPv4Address, IPv6Address
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

from gameod.runtime.datagrams import DatagramSocket
from gameod.runtime.loops import DIAL_SECONDS, NEXT_ADDRESS_SECONDS, Loop


class AsyncioLoop(Loop):
    """A `Loop` on asyncio."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__(loop)
        self._loop = loop
        self._readers: dict[DatagramSocket, asyncio.Task[None]] = {}

    def add_reader(self, udp: DatagramSocket) -> None:
        self._readers[udp] = self._loop.create_task(self._read(udp))

    def remove_reader(self, udp: DatagramSocket) -> None:
        self._readers.pop(udp).cancel()

    async def _read(self, udp: DatagramSocket) -> None:
        """Through a transport, because the default loop on Windows has no `add_reader`."""
        transport, _ = await self._loop.create_datagram_endpoint(
            lambda: _Datagrams(udp), sock=udp.duplicate()
        )
        try:
            await self._loop.create_future()
        finally:
            transport.abort()

    def connect(
        self, host: str, port: int, source: str | None, factory: protocol.Factory
    ) -> Deferred[Any]:
        carrier = _Carrier()

        async def dial() -> None:
            try:
                async with asyncio.timeout(DIAL_SECONDS):
                    await self._loop.create_connection(
                        lambda: carrier,
                        host,
                        port,
                        local_addr=(source, 0) if source else None,
                        happy_eyeballs_delay=NEXT_ADDRESS_SECONDS,
                    )
            except (OSError, ValueError) as failure:
                connecting.errback(_in_twisted_terms(failure))
            else:
                carrier.carry(factory.buildProtocol(carrier.getPeer()))
                connecting.callback(None)

        task = self._loop.create_task(dial())
        connecting: Deferred[Any] = Deferred(lambda _: _abandon(task))
        return connecting


def _abandon(task: asyncio.Task[None]) -> None:
    task.cancel()


def _in_twisted_terms(failure: OSError | ValueError) -> Exception:
    if isinstance(failure, socket.gaierror | ValueError):
        return error.DNSLookupError()
    if isinstance(failure, TimeoutError):
        return error.TimeoutError()  # type: ignore[no-untyped-call]
    # The failures of a name's several addresses come as one, with nothing but their texts.
    has_refusal = f"Errno {errno.ECONNREFUSED}]" in str(failure)
    if isinstance(failure, ConnectionRefusedError) or has_refusal:
        return error.ConnectionRefusedError()  # type: ignore[no-untyped-call]
    return Exception(os.strerror(failure.errno).lower() if failure.errno else str(failure))


class _Datagrams(asyncio.DatagramProtocol):
    """Passes on what a UDP socket receives."""

    def __init__(self, udp: DatagramSocket) -> None:
        self._udp = udp

    def datagram_received(self, data: bytes, addr: tuple[Any, ...]) -> None:
        if self._udp.fileno() != -1:
            self._udp.deliver([(data, addr[:2])])


class _Carrier(asyncio.Protocol):
    """A protocol to asyncio, and a transport to the Twisted protocol that it carries."""

    disconnecting = False

    def __init__(self) -> None:
        self._transport: asyncio.Transport
        self._carried: Any = None
        self._producer: Any = None
        self._early = b""
        self._end: Failure | None = None

    def carry(self, carried: Any) -> None:
        """A turn of the loop has passed since the connection was made."""
        self._carried = carried
        carried.makeConnection(self)
        if self._early:
            carried.dataReceived(self._early)
        if self._end:
            carried.connectionLost(self._end)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._peer = transport.get_extra_info("peername") or ("", 0)

    def data_received(self, data: bytes) -> None:
        if self._carried:
            self._carried.dataReceived(data)
        else:
            self._early += data

    def connection_lost(self, exc: Exception | None) -> None:
        self._end = Failure(error.ConnectionLost() if exc else error.ConnectionDone())  # type: ignore[no-untyped-call]
        if self._carried:
            self._carried.connectionLost(self._end)

    def pause_writing(self) -> None:
        if self._producer:
            self._producer.pauseProducing()

    def resume_writing(self) -> None:
        if self._producer:
            self._producer.resumeProducing()

    def write(self, data: bytes) -> None:
        if not self._transport.is_closing():
            self._transport.write(data)

    def loseConnection(self) -> None:
        self._transport.close()

    def abortConnection(self) -> None:
        self._transport.abort()

    def registerProducer(self, producer: object, streaming: bool) -> None:
        self._producer = producer

    def unregisterProducer(self) -> None:
        self._producer = None

    def setTcpNoDelay(self, enabled: bool) -> None:
        """asyncio has done so."""

    def getPeer(self) -> IPv4Address | IPv6Address:
        host, port = self._peer[:2]
        return IPv6Address("TCP", host, port) if ":" in host else IPv4Address("TCP", host, port)
