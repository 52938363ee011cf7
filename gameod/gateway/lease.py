"""One lent port: who may send through it, how much, and to whom.

UDP is forwarded only between the host and addresses that have made a TCP connection to this port.
A forged source address cannot do that, so the gateway sends nothing to anyone who did not ask.
"""

import hmac
from collections.abc import Callable, Iterable
from random import Random
from typing import Protocol

from attrs import define, frozen

from gameod.gateway.fair_share import FairShare
from gameod.gateway.wire import HEADER_BYTES, KEEPALIVE_BYTES, header
from gameod.net.endpoint import ADMISSION_SECONDS
from gameod.net.node import Place
from gameod.net.rate_limits import AddressBuckets, source
from gameod.net.token_bucket import TokenBucket
from gameod.protocol.gateway_host import TICKET_BYTES, TOKEN_BYTES, VisitorWaiting

IDLE_SECONDS = 30
"""A silent UDP address is forgotten after so long. Spectators are heard every 2 s."""
DATAGRAM_COST = 64
"""Bytes that each datagram counts beyond its own, so that tiny ones are not free."""
VISITOR_SHARE = 1 / 4
"""Of a lease's rate, what the datagrams of one address may take."""
STREAM_RESERVE = 1 / 2
"""Of a second's bytes, what streams leave to datagrams, so that no download starves a game."""
VISIT_RATE, VISIT_BURST = 128, 2048
"""TCP connections from one address, a second and at once: as many as a server would take."""
KEEPALIVE_RATE = 20

Send = Callable[[bytes, Place], object]
"""Sends a datagram from the address at which another arrived, as a firewall demands."""


@frozen(kw_only=True)
class Quota:
    """What each host may use."""

    rate: int = 20_000_000
    """Bytes a second, in each direction."""
    connections: int = 4096
    """TCP connections, and as many UDP addresses."""


@define
class Traffic:
    """Counts for the whole gateway."""

    datagrams: int = 0
    bytes: int = 0
    strays: int = 0
    """Datagrams from or to someone who has no place here."""
    over_quota: int = 0
    connections: int = 0
    refused_connections: int = 0


class Stream(Protocol):
    """A visitor's TCP connection, which the driver holds."""

    def close(self) -> None:
        """End it, and the host's connection that it is joined to."""


@define(eq=False)
class _Visitor:
    """An address that has proved itself by TCP."""

    allowance: float
    """Bytes that it may still send in this second."""
    idle: int = 0


@define(eq=False)
class _Flow:
    """One of a visitor's UDP ports."""

    place: Place
    header: bytes
    send: Send
    visitor: _Visitor
    idle: int = 0


@define
class _HostPath:
    """A UDP address that has shown the token. It is the host's once its cookie comes by TLS."""

    place: Place
    send: Send
    cookie: bytes


class Lease:
    """`tell_host` returns whether the host could be told. `is_crowded` is of the whole gateway."""

    def __init__(
        self,
        port: int,
        quota: Quota,
        traffic: Traffic,
        random: Random,
        now: float,
        *,
        tell_host: Callable[[VisitorWaiting], bool],
        is_crowded: Callable[["Lease"], bool],
    ) -> None:
        self.port, self.token = port, random.randbytes(TOKEN_BYTES)
        self.fingerprint = ""
        """Of the host's certificate."""
        self.bytes = 0
        self._quota, self._traffic, self._random = quota, traffic, random
        self._tell_host, self._is_crowded = tell_host, is_crowded
        self._inward = TokenBucket(quota.rate, quota.rate, now)
        self._outward = TokenBucket(quota.rate, quota.rate, now)
        self._stream_debts = {True: 0.0, False: 0.0}
        """Inward and outward: what streams had read before they could be paused."""
        self._keepalives = TokenBucket(KEEPALIVE_RATE, KEEPALIVE_RATE, now)
        self._visits = AddressBuckets(VISIT_RATE, VISIT_BURST, most=quota.connections)
        self._host: _HostPath | None = None
        self._candidate: _HostPath | None = None
        self._streams = FairShare[Stream]()
        self._tickets: dict[Stream, bytes] = {}
        self._waiting: dict[bytes, tuple[Stream, str, float]] = {}
        """By ticket, oldest first: the stream, its address, and its deadline."""
        self._visitors: dict[str, _Visitor] = {}
        self._flows = FairShare[_Flow]()
        self._by_place: dict[Place, _Flow] = {}
        self._by_header: dict[bytes, _Flow] = {}

    @property
    def connections(self) -> int:
        return len(self._streams)

    @property
    def flows(self) -> int:
        return len(self._flows)

    @property
    def has_udp(self) -> bool:
        return self._host is not None

    def close(self) -> None:
        for stream in self._streams.items():
            self._end(stream)

    def review(self, now: float) -> None:
        """Call once a second."""
        for stream, _, deadline in list(self._waiting.values()):
            if deadline <= now:
                self._end(stream)
        for flow in self._flows.items():
            flow.idle += 1
            if flow.idle > IDLE_SECONDS:
                self._forget(flow)
        for address, visitor in list(self._visitors.items()):
            is_here = self._streams.count(address) or self._flows.count(address)
            visitor.idle = 0 if is_here else visitor.idle + 1
            visitor.allowance = VISITOR_SHARE * self._quota.rate
            if visitor.idle > IDLE_SECONDS:
                del self._visitors[address]
        self._streams.review()
        self._flows.review()

    # TCP

    def offer(self, stream: Stream, place: Place, now: float) -> None:
        """Ask the host to dial back for a visitor, or close the visitor's stream."""
        address, ticket = source(place[0]), self._random.randbytes(TICKET_BYTES)
        if not (
            self._visits.of(place[0], now).take(1, now)
            and self._make_room(address)
            and self._tell_host(VisitorWaiting(ticket, place))
        ):
            self._traffic.refused_connections += 1
            stream.close()
            return
        self._streams.add(stream, address)
        self._tickets[stream] = ticket
        self._waiting[ticket] = stream, address, now + ADMISSION_SECONDS

    def claim(self, ticket: bytes) -> Stream | None:
        """The visitor that this ticket is for. A ticket works once."""
        if ticket not in self._waiting:
            return None
        stream, address, _ = self._waiting.pop(ticket)
        self._visitors.setdefault(address, _Visitor(VISITOR_SHARE * self._quota.rate))
        self._traffic.connections += 1
        return stream

    def release(self, stream: Stream) -> None:
        """The stream has ended."""
        self._streams.discard(stream)
        self._waiting.pop(self._tickets.pop(stream, b""), None)

    def charge(self, size: int, inward: bool, now: float) -> bool:
        """Count a stream's bytes. If it returns false, stop reading until it is true for 0."""
        bucket = self._inward if inward else self._outward
        owed = self._stream_debts[inward] + size
        paid = min(owed, max(bucket.left(now) - STREAM_RESERVE * self._quota.rate, 0))
        bucket.spend(paid)
        self._stream_debts[inward] = owed - paid
        self.bytes += size
        self._traffic.bytes += size
        return paid == owed

    def _make_room(self, address: str) -> bool:
        if len(self._streams) < self._quota.connections and not self._is_crowded(self):
            return True
        if rival := self._streams.rival(address):
            self._end(rival)
        return rival is not None

    def _end(self, stream: Stream) -> None:
        self.release(stream)
        stream.close()

    # UDP

    def confirm(self, cookie: bytes) -> None:
        """The host has sent this cookie on its TLS stream."""
        if self._candidate and hmac.compare_digest(cookie, self._candidate.cookie):
            self._host, self._candidate = self._candidate, None
            if flow := self._by_place.get(self._host.place):
                self._forget(flow)

    def forward(self, arrivals: Iterable[tuple[bytes, Place]], send: Send, now: float) -> None:
        """Pass on the datagrams that one socket has read. This loop is the gateway's main cost."""
        host, by_place, by_header = self._host, self._by_place, self._by_header
        host_place = host.place if host else None
        inward_limit, outward_limit = self._inward.left(now), self._outward.left(now)
        inward = outward = count = 0
        for data, sender in arrivals:
            cost = len(data) + DATAGRAM_COST
            if sender == host_place:
                if not (flow := by_header.get(data[:HEADER_BYTES])):
                    self._other(data, sender, send, now)
                elif outward + cost > outward_limit:
                    self._traffic.over_quota += 1
                else:
                    outward += cost
                    count += 1
                    flow.send(data[HEADER_BYTES:], flow.place)
            elif (flow := by_place.get(sender) or self._other(data, sender, send, now)) and host:
                visitor = flow.visitor
                if cost > visitor.allowance or inward + cost > inward_limit:
                    self._traffic.over_quota += 1
                else:
                    visitor.allowance -= cost
                    inward += cost
                    count += 1
                    flow.idle = 0
                    host.send(flow.header + data, host.place)
        self._inward.spend(inward)
        self._outward.spend(outward)
        self.bytes += inward + outward
        self._traffic.bytes += inward + outward
        self._traffic.datagrams += count

    def _other(self, data: bytes, sender: Place, send: Send, now: float) -> _Flow | None:
        """A datagram of no flow: a keepalive, the first of a new flow, or a stray."""
        if hmac.compare_digest(data[:TOKEN_BYTES], self.token):
            if len(data) == KEEPALIVE_BYTES and self._keepalives.take(1, now):
                self._answer_keepalive(sender, send)
                return None
        elif not (self._host and sender == self._host.place) and (flow := self._open(sender, send)):
            return flow
        self._traffic.strays += 1
        return None

    def _answer_keepalive(self, sender: Place, send: Send) -> None:
        known = (path for path in (self._host, self._candidate) if path and path.place == sender)
        if not (path := next(known, None)):
            path = self._candidate = _HostPath(sender, send, self._random.randbytes(TOKEN_BYTES))
        send(self.token + path.cookie, sender)

    def _open(self, place: Place, send: Send) -> _Flow | None:
        address = source(place[0])
        if not (visitor := self._visitors.get(address)):
            return None
        if len(self._flows) >= self._quota.connections:
            if not (rival := self._flows.rival(address)):
                return None
            self._forget(rival)
        flow = _Flow(place, header(self.token, place), send, visitor)
        self._flows.add(flow, address)
        self._by_place[place] = self._by_header[flow.header] = flow
        return flow

    def _forget(self, flow: _Flow) -> None:
        self._flows.discard(flow)
        del self._by_place[flow.place]
        self._by_header.pop(flow.header, None)
