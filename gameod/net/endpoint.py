"""The part of every node that turns TLS streams into links, and finds each datagram's link."""

import itertools
from collections import OrderedDict
from collections.abc import Callable
from random import Random
from typing import Protocol

from attrs import Factory, define
from msgspec.structs import replace

from gameod.net import handshake
from gameod.net.address import Address, WebScheme
from gameod.net.framing import Frames, frame
from gameod.net.handshake import Farewell, TunnelHello, TunnelledDatagram, WrongVersion
from gameod.net.link.cipher import ID_BYTES
from gameod.net.link.link import KEEPALIVE, MAX_BACKLOG, MAX_MESSAGE_BYTES, Link, Path
from gameod.net.message import Malformed, Message
from gameod.net.node import (
    PAGE_CLOSED,
    Action,
    Close,
    Datagram,
    Dial,
    LogLine,
    Place,
    Security,
    Write,
)
from gameod.net.rate_limits import WaitingLine, WarningLimiter
from gameod.net.text import printable
from gameod.net.timing import ProcessingDelay
from gameod.net.token_bucket import TokenBucket

ADMISSION_SECONDS = 10.0
"""For the TLS handshake, and as long again for the hello and its answer."""
MAX_UNADMITTED = 1024
MAX_UNADMITTED_FRAMES = 1024
"""Accepted streams that have not been admitted, and what each may send."""
DISCARD_RATE, DISCARD_BURST = 100, 1000
"""Frames of no use, a second and at once: content where none is served, or false datagrams."""
STALL = 0.2
"""A longer wait between two ticks means that this process was not running."""
TUNNEL_AFTER = 0.6
"""The share of a link's `silence_limit` after which a tunnel is dialled, in time to save it."""
TUNNEL_RETRY_SECONDS, PROBE_SECONDS = 1.0, 2.0
"""Between attempts at a tunnel, and between tries of UDP beside one."""
DIAL_ROUND_TRIPS = 3
"""TCP, TLS and the hello take one each. They give a link its first estimate of the RTT."""
WRITE_BURST = 128 << 10
"""What a stream takes at once from a writer that asks. Only then can the driver push back."""
_INSECURE = Security(b"", "")


class ConnectionHandler(Protocol):
    """Hears a TLS stream until it has made a link. `message_received` may raise `Malformed`."""

    def secured(self, connection: "TlsConnection", now: float) -> None: ...

    def message_received(
        self, connection: "TlsConnection", message: Message, now: float
    ) -> None: ...

    def failed(self, connection: "TlsConnection", farewell: Farewell, now: float) -> None: ...


@define(eq=False)
class TlsConnection:
    """A TLS stream. It has a `handler` until it has made a link or become a tunnel."""

    stream: int
    began: float
    deadline: float
    handler: ConnectionHandler | None
    address: Address | None = None
    """What was dialled."""
    security: Security = _INSECURE
    route: "_Route | None" = None
    tunnel: bool = False
    on_content: Callable[[bytes, float], None] | None = None
    """Takes what comes on its content channel, and may raise `Malformed`."""
    full: bool = False
    """Whether the driver is pushing back."""
    received: int = 0
    """Bytes."""
    frames_received: int = 0
    frames: Frames = Factory(lambda: Frames(handshake.MAX_FRAME))
    discards: TokenBucket | None = None

    def take_content(self, message: bytes, now: float) -> None:
        if self.route:
            self.route.link.bytes_received += len(frame(message))
        if self.on_content:
            self.on_content(message.removeprefix(handshake.CONTENT), now)
        else:
            self.discard_frame(now)

    def discard_frame(self, now: float) -> None:
        """Raises Malformed once a stream that was accepted has wasted too much of our time."""
        self.discards = self.discards or TokenBucket(DISCARD_RATE, DISCARD_BURST, now)
        if not self.address and not self.discards.take(1, now):
            raise Malformed(f"over {DISCARD_RATE} messages a second")


@define(eq=False)
class _Route:
    """A link, the stream that made it, and the stream that carries it where UDP does not."""

    link: Link
    connection: TlsConnection
    tunnel: TlsConnection | None = None
    tried_at: float = 0
    """When a tunnel was last dialled, or UDP last tried beside one."""


class Endpoint:
    """Owns a node's streams and links, and gathers its actions for the driver.

    `run` is the node's own tick, and `acceptor` handles whoever dials in. `read` decodes a stream's
    frames, and `largest_message` names, for a refusal, the only thing that can outgrow a link.
    """

    def __init__(
        self,
        run: Callable[[float], float],
        acceptor: ConnectionHandler | None,
        random: Random,
        now: float,
        *,
        read: Callable[[bytes], Message],
        largest_message: str,
    ) -> None:
        self._read, self._largest_message = read, largest_message
        self.now = now
        """The time of the driver's last call."""
        self.public_address: Place | None = None
        """The host and port that a gateway or the router has given this node, to tell others of."""
        self.web: WebScheme = ""
        """The scheme of this node's links, if it serves browsers."""
        self.is_reachable = True
        """False while it waits for those, when it should be listed nowhere."""
        self.on_stray_datagram: Callable[[bytes, Place, float], None] | None = None
        """Takes the datagrams that belong to no link."""
        self.warn = WarningLimiter(self.log)
        """Logs a warning that a stranger can cause, within a rate limit."""
        self._accept_queue = WaitingLine[TlsConnection](MAX_UNADMITTED)
        self.flush_seconds = 0.0
        """A busy server flushes its links this often, and not on every tick."""
        self.content_bytes = 0
        """Bytes written on content channels."""
        self.processing_delay = ProcessingDelay()
        self._run = run
        self._acceptor = acceptor
        self._random = random
        self._ticked_at = self._flushed_at = now
        self._numbers = itertools.count(1)
        self._connections: dict[int, TlsConnection] = {}
        self._unadmitted: OrderedDict[int, TlsConnection] = OrderedDict()
        """In the order of their deadlines."""
        self._routes: dict[bytes, _Route] = {}
        self._actions: list[Action] = []
        self._written: dict[int, int] = {}
        """Bytes for each stream, of the messages among `_actions`."""

    # What the driver calls

    def accept(self, now: float, host: str = "") -> int:
        connection = self._open(self._acceptor, now)
        if evicted := self._accept_queue.add(connection, host):
            self._refuse(evicted, Farewell("it is too busy: try again", final=False), now)
        return connection.stream

    def secured(self, stream: int, security: Security, now: float) -> None:
        self.now = now
        if connection := self._connections.get(stream):
            connection.security = security
            if connection.route:
                self.send(connection, TunnelHello())
                connection.route.link.path = stream
                del self._unadmitted[stream]
            elif connection.handler:
                self.extend(connection, now)
                connection.handler.secured(connection, now)

    def received(self, stream: int, data: bytes, now: float) -> None:
        self.now = now
        if not (connection := self._connections.get(stream)):
            return
        connection.frames.feed(data)
        connection.received += len(data)
        try:
            while stream in self._connections and (message := connection.frames.take()) is not None:
                connection.frames_received += 1
                is_flood = connection.frames_received > MAX_UNADMITTED_FRAMES
                if is_flood and connection in self._accept_queue:
                    raise Malformed(f"over {MAX_UNADMITTED_FRAMES} messages before a hello")
                if connection.tunnel:
                    self._tunnelled(message, connection, now)
                elif message.startswith(handshake.CONTENT) and stream not in self._unadmitted:
                    connection.take_content(message, now)
                else:
                    self._dispatch(connection, self._read(message), now)
        except Malformed as error:
            reason = str(error) if isinstance(error, WrongVersion) else f"bad input: {error}"
            self._refuse(connection, Farewell(printable(reason)), now)

    def closed(self, stream: int, reason: str, now: float) -> None:
        self.now = now
        if not (connection := self._connections.get(stream)):
            return
        if connection.route and not connection.tunnel:
            # A new address or an idle NAT also ends a stream, so the link gets a moment's grace.
            self._close(connection)
            connection.route.link.wake(now)
            connection.route.link.stream_lost_at = now
            connection.route.link.page_closed = reason == PAGE_CLOSED
        else:
            self._fail(connection, Farewell(reason, final=False), now)

    def backpressure(self, stream: int, full: bool, now: float) -> None:
        if connection := self._connections.get(stream):
            connection.full = full

    def datagram(self, data: bytes, source: Place, now: float) -> None:
        self.now = now
        if route := self._routes.get(data[:ID_BYTES]):
            try:
                route.link.receive(data, source, now)
            except Malformed as error:
                self._refuse_malformed(route, error, now)
        elif self.on_stray_datagram:
            self.on_stray_datagram(data, source, now)

    def tick(self, now: float) -> float:
        stalled = now - self._ticked_at
        self._ticked_at = self.now = now
        self.processing_delay.note(0, now)
        self.processing_delay.share_among(len(self._routes))
        if stalled > STALL:
            for route in self._routes.values():
                route.link.forgive_stall(min(stalled, now - route.link.acked_at))
        while connection := next(iter(self._unadmitted.values()), None):
            if now < connection.deadline:
                break
            self._fail(connection, Farewell("no answer", final=False), now)
        due = self._run(now)
        if now - self._flushed_at < self.flush_seconds:
            return due
        self._flushed_at = now
        for route in list(self._routes.values()):
            link = route.link
            is_due = now >= link.flush_at
            if is_due and not self._flush(route, now):
                continue
            if link.dialler and (is_due or not link.sleep.asleep):
                self._choose_path(route, now)
        return due

    def actions(self) -> list[Action]:
        actions, self._actions = self._actions, []
        self._written.clear()
        return actions

    # What the node's parts call

    def act(self, action: Action) -> None:
        self._actions.append(action)

    def log(self, text: str, /, warning: bool = False, **fields: str) -> None:
        self.act(LogLine(printable(text, 100_000), warning, fields))

    def dial(
        self, address: Address, handler: ConnectionHandler | None, now: float
    ) -> TlsConnection:
        connection = self._open(handler, now)
        connection.address = address
        self.act(Dial(connection.stream, address.host, address.port))
        return connection

    def send(self, connection: TlsConnection, message: Message) -> None:
        """A `TunnelledDatagram` is dropped while the stream is full. Nothing else ever is."""
        if connection.full and isinstance(message, TunnelledDatagram):
            return
        if connection.stream in self._connections and connection.security.binding:
            data = handshake.write_handshake(message)
            self._written[connection.stream] = self._written.get(connection.stream, 0) + len(data)
            self.act(Write(connection.stream, data))

    def writable(self, connection: TlsConnection) -> bool:
        """A writer with much to send asks before each message, and again on a later tick."""
        written = self._written.get(connection.stream, 0)
        return self.is_open(connection) and not connection.full and written < WRITE_BURST

    def extend(self, connection: TlsConnection, now: float) -> None:
        """Give a stream that is not admitted its time anew."""
        if connection.stream in self._unadmitted:
            connection.deadline = now + ADMISSION_SECONDS
            self._unadmitted.move_to_end(connection.stream)

    def link(self, connection: TlsConnection, message_limit: int, now: float) -> Link:
        """Make the link that this stream agreed on. The caller must give it a listener."""
        link = Link(
            connection.security.binding,
            (connection.security.host, connection.address.port) if connection.address else None,
            self._output,
            now,
            rtt=(now - connection.began) / (DIAL_ROUND_TRIPS if connection.address else 1),
            message_limit=message_limit,
            slack=self.processing_delay,
            challenge_key=self._random.randbytes(32),
        )
        if link.cipher.id in self._routes:
            raise Malformed("two links have one id by chance: try again")
        connection.handler, connection.route = None, _Route(link, connection)
        self._routes[link.cipher.id] = connection.route
        self._stop_waiting(connection)
        return link

    def admit(self, connection: TlsConnection) -> None:
        """Admit a stream that makes no link. Its handler goes on hearing it, and must close it."""
        self._stop_waiting(connection)

    def is_open(self, connection: TlsConnection) -> bool:
        return connection.stream in self._connections

    def write_content(self, connection: TlsConnection, data: bytes) -> None:
        """Write on an admitted stream's content channel."""
        self.content_bytes += len(data)
        size = handshake.MAX_FRAME - 1
        if self.is_open(connection):
            for start in range(0, len(data), size):
                piece = handshake.CONTENT + data[start : start + size]
                self.act(Write(connection.stream, frame(piece)))

    def disconnect(self, target: TlsConnection | Link, farewell: Farewell | None = None) -> None:
        """End a stream or a link, without telling its handler or listener."""
        if isinstance(target, Link):
            route = self._routes.get(target.cipher.id)
            if not route or route.link is not target:
                return
            del self._routes[target.cipher.id]
            if route.tunnel:
                self._close(route.tunnel)
            target = route.connection
        if farewell:
            self.send(target, farewell)
        self._close(target)

    # Streams

    def _open(self, handler: ConnectionHandler | None, now: float) -> TlsConnection:
        connection = TlsConnection(next(self._numbers), now, now + ADMISSION_SECONDS, handler)
        self._connections[connection.stream] = self._unadmitted[connection.stream] = connection
        return connection

    def _stop_waiting(self, connection: TlsConnection) -> None:
        self._unadmitted.pop(connection.stream, None)
        self._accept_queue.discard(connection)

    def _close(self, connection: TlsConnection) -> None:
        self._stop_waiting(connection)
        if self._connections.pop(connection.stream, None):
            self.act(Close(connection.stream))
        if connection.route and connection.route.tunnel is connection:
            connection.route.tunnel = None
            if connection.route.link.path == connection.stream:
                connection.route.link.path = connection.route.link.place

    def _refuse(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        self.send(connection, farewell)
        self._fail(connection, farewell, now)

    def _fail(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        if connection.route and not connection.tunnel:
            self.disconnect(connection.route.link)
            connection.route.link.wake(now)
            connection.route.link.listener.ended(farewell, now)
        else:
            self._close(connection)
            if connection.handler:
                connection.handler.failed(connection, farewell, now)

    def _dispatch(self, connection: TlsConnection, message: Message, now: float) -> None:
        if isinstance(message, Farewell):
            farewell = replace(message, reason=printable(message.reason))
            self._fail(connection, farewell, now)
        elif connection.handler is None:
            raise Malformed("a second hello")
        elif isinstance(message, TunnelHello) and not connection.address:
            connection.handler, connection.tunnel = None, True
        else:
            connection.handler.message_received(connection, message, now)

    # Datagrams

    def _output(self, datagram: bytes, path: Path) -> None:
        """A full tunnel loses datagrams, as any other path does."""
        if not isinstance(path, int):
            self._actions.append(Datagram(datagram, path))
        elif (tunnel := self._connections.get(path)) and not tunnel.full:
            self._actions.append(Write(path, frame(datagram)))

    def _flush(self, route: _Route, now: float) -> bool:
        """Returns False if the link had to be ended instead."""
        if route.link.oversize:
            self._refuse_oversize(route, now)
            return False
        if route.link.backlog > MAX_BACKLOG:
            self._fail(route.connection, Farewell("the link cannot keep up", final=False), now)
            return False
        route.link.flush(now)
        return True

    def _refuse_oversize(self, route: _Route, now: float) -> None:
        reason = (
            f"{self._largest_message} has {route.link.oversize:,} bytes, "
            f"over the limit of {MAX_MESSAGE_BYTES:,}"
        )
        self.warn(f"refused {route.connection.security.host}: {reason}", now)
        self._refuse(route.connection, Farewell(reason), now)

    def _refuse_malformed(self, route: _Route, error: Malformed, now: float) -> None:
        self._refuse(route.connection, Farewell(printable(f"bad input: {error}")), now)

    def _tunnelled(self, data: bytes, source: TlsConnection, now: float) -> None:
        if not (route := self._routes.get(data[:ID_BYTES])):
            source.discard_frame(now)
            return
        try:
            genuine = route.link.receive(data, source.stream, now)
        except Malformed as error:
            self._refuse_malformed(route, error, now)
            return
        if not genuine:
            source.discard_frame(now)
        if not source.route and route.link.path == source.stream:
            if route.tunnel:
                self._close(route.tunnel)
            route.tunnel, source.route = source, route
            self._stop_waiting(source)

    def _choose_path(self, route: _Route, now: float) -> None:
        """Tunnel when UDP has gone quiet, and keep trying UDP while tunnelled."""
        link, tunnel = route.link, route.tunnel
        assert link.place
        has_udp = route.connection.security.has_udp
        if tunnel is None:
            quiet = link.is_quiet(now, TUNNEL_AFTER)
            if (quiet or not has_udp) and now - route.tried_at > TUNNEL_RETRY_SECONDS:
                route.tried_at = now
                route.tunnel = self.dial(Address(*link.place), None, now)
                route.tunnel.route, route.tunnel.tunnel = route, True
        elif link.path == tunnel.stream:
            if has_udp and now - route.tried_at > PROBE_SECONDS:
                route.tried_at = now
                link.probe(now)
        elif has_udp and now - link.acked_at < KEEPALIVE:  # UDP works after all
            self._close(tunnel)


class EndpointNode:
    """The `Node` methods of a server or a client, which are its endpoint's."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self.accept, self.secured = endpoint.accept, endpoint.secured
        self.received, self.closed = endpoint.received, endpoint.closed
        self.datagram, self.backpressure = endpoint.datagram, endpoint.backpressure
        self.tick, self.actions = endpoint.tick, endpoint.actions
        self.held_up = endpoint.processing_delay.note

    @property
    def endpoint(self) -> Endpoint:
        return self._endpoint
