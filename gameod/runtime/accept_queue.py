"""Where accepted TCP connections wait for their TLS handshake, which is what costs time and memory.

One that has sent nothing has no TLS state, and cannot push out one that has. Handshakes are done a
few at a time, so that a thousand at once hold up no tick.
"""

import time
from collections.abc import Callable
from typing import Any

from twisted.internet import protocol
from twisted.python.failure import Failure

from gameod.net.endpoint import ADMISSION_SECONDS
from gameod.net.rate_limits import (
    MAX_PER_ADDRESS,
    AddressBuckets,
    WaitingLine,
    WarningLimiter,
    source,
)
from gameod.runtime.loops import Loop, Timer
from gameod.runtime.streams import BUSY_ALERT, DENIED_ALERT, TlsStream

MAX_WAITING = 2048
"""Of those that have sent nothing, and as many again of those that have."""
MAX_FIRST_BYTES = 17 << 10
"""A TLS record."""
HANDSHAKE_RATE, HANDSHAKE_BURST = 0.5, 8
"""A second and at once, for each player or spectator that an address may have."""
REST_SECONDS = 0.002
"""After each batch of handshakes, everything else has at least so long."""
MIN_BATCH, MAX_BATCH = 4, 32
"""The more CPU time everything else has taken, the larger the next batch of handshakes, so that a
busy server still lets a crowd in."""


_TLS_HANDSHAKE, _RECORD_HEADER = b"\x16", 5
_HTTP_IN_ALPN = b"\x08http/1.1"
"""How a ClientHello offers that protocol (RFC 7301). gameod's own clients offer none."""


def is_tls(first: bytes) -> bool:
    return first.startswith(_TLS_HANDSHAKE)


def is_partial_record(first: bytes) -> bool:
    """A browser's ClientHello is often larger than a TCP segment."""
    size = _RECORD_HEADER + int.from_bytes(first[3:_RECORD_HEADER])
    return is_tls(first) and len(first) < min(size, MAX_FIRST_BYTES)


def is_browser(first: bytes) -> bool:
    return not is_tls(first) or _HTTP_IN_ALPN in first


class _Arrival(protocol.Protocol):
    """A connection that waits, with the first bytes that it has sent."""

    transport: Any

    def __init__(self, accept_queue: "AcceptQueue", host: str, deadline: float) -> None:
        self._accept_queue, self.host, self.deadline = accept_queue, host, deadline
        self.first = b""

    def connectionMade(self) -> None:
        self._accept_queue.connected(self)

    def dataReceived(self, data: bytes) -> None:
        self.first += data
        if self._accept_queue.browsers and is_partial_record(self.first):
            return
        self.transport.pauseProducing()
        self._accept_queue.first_bytes_received(self)

    def connectionLost(self, reason: Failure = protocol.connectionDone) -> None:
        self._accept_queue.forget(self)

    def refuse(self, alert: bytes = b"") -> None:
        self._accept_queue.forget(self)
        self.transport.write(alert if is_tls(self.first) else b"")
        self.transport.loseConnection()

    def hand_to(self, tls: Any) -> None:
        self.transport.protocol = tls
        self.transport.resumeProducing()
        tls.makeConnection(self.transport)
        tls.dataReceived(self.first)


class AcceptQueue(protocol.Factory):
    """`admit` makes the stream for a connection from a host, when its turn has come."""

    noisy = False

    def __init__(
        self,
        admit: Callable[[str], TlsStream | None],
        loop: Loop,
        note: Callable[[str, bool], None],
        per_address: int = MAX_PER_ADDRESS,
    ) -> None:
        self._admit, self._loop = admit, loop
        self._warn = WarningLimiter(note)
        self._silent = WaitingLine[_Arrival](MAX_WAITING)
        self._ready = WaitingLine[_Arrival](MAX_WAITING)
        places = max(per_address, MAX_PER_ADDRESS)  # mirrors and browsers need handshakes too
        self._handshakes = AddressBuckets(HANDSHAKE_RATE * places, HANDSHAKE_BURST * places)
        self.browsers: Callable[[str, bytes], protocol.Protocol] | None = None
        """Makes the protocol for HTTP or HTTPS from a host, which has sent these first bytes."""
        self._resting: Timer | None = None
        self._rested_from = time.thread_time()
        self._sweeping: Timer | None = None

    def buildProtocol(self, addr: Any) -> _Arrival:
        return _Arrival(self, addr.host, self._loop.now() + ADMISSION_SECONDS)

    def close(self) -> None:
        self._loop.cancel(self._resting)
        self._loop.cancel(self._sweeping)
        self._expire(float("inf"))

    def connected(self, arrival: _Arrival) -> None:
        if evicted := self._silent.add(arrival, arrival.host):
            evicted.refuse()
        self._sweeping = self._sweeping or self._loop.call_later(1, self._sweep)

    def first_bytes_received(self, arrival: _Arrival) -> None:
        self._silent.discard(arrival)
        now = self._loop.now()
        if len(arrival.first) > MAX_FIRST_BYTES:
            arrival.refuse()
        elif not self._handshakes.of(arrival.host, now).take(1, now):
            self._warn(f"refused {source(arrival.host)}: too many handshakes", now)
            arrival.refuse(DENIED_ALERT)
        else:
            arrival.deadline = now + ADMISSION_SECONDS
            if evicted := self._ready.add(arrival, arrival.host):
                self._warn("refused a connection: too many wait for their handshake", now)
                evicted.refuse(BUSY_ALERT)
            if not self._resting:
                self._serve()

    def forget(self, arrival: _Arrival) -> None:
        self._silent.discard(arrival)
        self._ready.discard(arrival)

    def _serve(self) -> None:
        self._resting = None
        if not self._ready:
            return
        earned = int((time.thread_time() - self._rested_from) / REST_SECONDS)
        batch = min(max(earned, MIN_BATCH), MAX_BATCH, len(self._ready))
        try:
            for _ in range(batch):
                arrival = self._ready.take()
                if self.browsers and is_browser(arrival.first):
                    arrival.hand_to(self.browsers(arrival.host, arrival.first))
                elif stream := self._admit(arrival.host):
                    arrival.hand_to(stream.tls)
                else:
                    arrival.refuse(BUSY_ALERT)
        finally:
            self._rested_from = time.thread_time()
            self._resting = self._loop.call_later(REST_SECONDS, self._serve)

    def _sweep(self) -> None:
        self._expire(self._loop.now())
        waiting = self._silent or self._ready
        self._sweeping = self._loop.call_later(1, self._sweep) if waiting else None

    def _expire(self, now: float) -> None:
        for line, alert in ((self._silent, b""), (self._ready, BUSY_ALERT)):
            while (arrival := line.oldest) and arrival.deadline <= now:
                arrival.refuse(alert)
