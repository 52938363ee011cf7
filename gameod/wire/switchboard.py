"""The part of every node that turns TLS streams into links, and finds each datagram's link."""

import itertools
from collections.abc import Callable
from random import Random
from typing import Protocol

from attrs import Factory, define

from gameod.wire import admission
from gameod.wire.address import Address
from gameod.wire.admission import Carried, Farewell, Greeting, TunnelHello, WrongVersion
from gameod.wire.budget import Budget
from gameod.wire.cipher import ID_BYTES
from gameod.wire.codec import Malformed
from gameod.wire.crowds import Complaints, Lobby
from gameod.wire.frames import Frames, frame
from gameod.wire.limits import MAX_STATE_BYTES, too_large
from gameod.wire.link import MAX_BACKLOG, Link, Path
from gameod.wire.node import Action, Close, Datagram, Dial, Note, Place, Security, Write
from gameod.wire.text import printable
from gameod.wire.timing import Slack

ADMISSION_SECONDS = 10.0
"""For the TLS handshake, and as long again for the hello and its answer."""
MAX_UNADMITTED = 1024
MAX_UNADMITTED_FRAMES = 1024
"""Accepted streams that have not been admitted, and what each may send."""
DISCARD_RATE, DISCARD_BURST = 100, 1000
"""Frames of no use, a second and at once: content where none is served, or false datagrams."""
STALL = 0.2
"""A longer wait between two ticks means that this process was not running."""
PROBE_SECONDS = 2.0
WRITE_BURST = 128 << 10
"""What a stream takes at once from a writer that asks. Only then can the driver push back."""
_INSECURE = Security(b"", "")


class Caller(Protocol):
    """One side's part in admission."""

    def secured(self, call: "Call", now: float) -> None: ...

    def heard(self, call: "Call", message: Greeting, now: float) -> None: ...

    def failed(self, call: "Call", farewell: Farewell, now: float) -> None: ...


@define(eq=False)
class Call:
    """A TLS stream. It has a `caller` until it has made a link or become a tunnel."""

    stream: int
    began: float
    deadline: float
    caller: Caller | None
    address: Address | None = None
    """What was dialled."""
    security: Security = _INSECURE
    route: "_Route | None" = None
    tunnel: bool = False
    tap: Callable[[bytes, float], None] | None = None
    """Takes what comes on its content channel, and may raise `Malformed`."""
    full: bool = False
    """Whether the driver is pushing back."""
    received: int = 0
    heard: int = 0
    """Bytes, and frames."""
    frames: Frames = Factory(lambda: Frames(admission.MAX_FRAME))
    discards: Budget | None = None

    def discard_frame(self, now: float) -> None:
        """Raises Malformed once a stream that was accepted has wasted too much of our time."""
        self.discards = self.discards or Budget(DISCARD_RATE, DISCARD_BURST, now)
        if not self.address and not self.discards.take(1, now):
            raise Malformed(f"over {DISCARD_RATE} messages a second")


@define(eq=False)
class _Route:
    link: Link
    call: Call
    tunnel: Call | None = None
    tried_at: float = 0
    """When a tunnel was last dialled, or UDP last tried beside one."""


class Switchboard:
    """`run` is the node's own tick, and `answerer` hears whoever dials in."""

    def __init__(
        self, run: Callable[[float], float], answerer: Caller | None, random: Random, now: float
    ) -> None:
        self.now = now
        """The time of the driver's last call."""
        self.stray: Callable[[bytes, Place, float], None] | None = None
        """Takes the datagrams that belong to no link."""
        self.complain = Complaints(self.note)
        self._lobby = Lobby[Call](MAX_UNADMITTED)
        self.flush_seconds = 0.0
        """A busy server flushes its links this often, and not on every tick."""
        self.poured = 0
        """Bytes written on content channels."""
        self.slack, self._run = Slack(), run
        self._answerer = answerer
        self._random = random
        self._ticked = self._swept = now
        self._numbers = itertools.count(1)
        self._calls: dict[int, Call] = {}
        self._unadmitted: dict[int, Call] = {}
        self._routes: dict[bytes, _Route] = {}
        self._actions: list[Action] = []
        self._written: dict[int, int] = {}
        """Bytes for each stream, of the messages among `_actions`."""

    # What the driver calls

    def accept(self, now: float, host: str = "") -> int:
        call = self._open(self._answerer, now)
        if loser := self._lobby.add(call, host):
            self._refuse(loser, Farewell("it is too busy: try again", final=False), now)
        return call.stream

    def secured(self, stream: int, security: Security, now: float) -> None:
        self.now = now
        if call := self._calls.get(stream):
            call.security = security
            if call.route:
                self.say(call, TunnelHello())
                call.route.link.path = stream
                del self._unadmitted[stream]
            elif call.caller:
                self.extend(call, now)
                call.caller.secured(call, now)

    def received(self, stream: int, data: bytes, now: float) -> None:
        self.now = now
        if not (call := self._calls.get(stream)):
            return
        call.frames.feed(data)
        call.received += len(data)
        try:
            while stream in self._calls and (message := call.frames.take()) is not None:
                call.heard += 1
                if call.heard > MAX_UNADMITTED_FRAMES and call in self._lobby:
                    raise Malformed(f"over {MAX_UNADMITTED_FRAMES} messages before a hello")
                if call.tunnel:
                    self._tunnelled(message, call, now)
                elif message.startswith(admission.CONTENT) and stream not in self._unadmitted:
                    if call.route:
                        call.route.link.bytes_received += len(frame(message))
                    if call.tap:
                        call.tap(message[1:], now)
                    else:
                        call.discard_frame(now)
                else:
                    self._hear(call, admission.read_greeting(message), now)
        except Malformed as error:
            reason = str(error) if isinstance(error, WrongVersion) else f"bad input: {error}"
            self._refuse(call, Farewell(printable(reason)), now)

    def closed(self, stream: int, reason: str, now: float) -> None:
        self.now = now
        if not (call := self._calls.get(stream)):
            return
        if call.route and not call.tunnel:
            # A new address or an idle NAT also ends a stream, so the link gets a moment's grace.
            self._close(call)
            call.route.link.severed_at = now
        else:
            self._fail(call, Farewell(reason, final=False), now)

    def backpressure(self, stream: int, full: bool, now: float) -> None:
        if call := self._calls.get(stream):
            call.full = full

    def datagram(self, data: bytes, source: Place, now: float) -> None:
        self.now = now
        if route := self._routes.get(data[:ID_BYTES]):
            try:
                route.link.receive(data, source, now)
            except Malformed as error:
                self._break_off(route, error, now)
        elif self.stray:
            self.stray(data, source, now)

    def tick(self, now: float) -> float:
        stalled, self._ticked, self.now = now - self._ticked, now, now
        self.slack.note(0, now)
        if stalled > STALL:
            for route in self._routes.values():
                route.link.excuse(min(stalled, now - route.link.acked_at))
        while call := next(iter(self._unadmitted.values()), None):
            if now < call.deadline:
                break
            self._fail(call, Farewell("no answer", final=False), now)
        due = self._run(now)
        if now - self._swept < self.flush_seconds:
            return due
        self._swept = now
        for route in list(self._routes.values()):
            if not (link := route.link).at_rest(now):
                if link.oversize:
                    self._refuse_oversize(route, now)
                    continue
                if link.backlog > MAX_BACKLOG:
                    self._fail(route.call, Farewell("the link cannot keep up", final=False), now)
                    continue
                link.flush(now)
            if link.dialler:
                self._choose_path(route, now)
        return due

    def actions(self) -> list[Action]:
        actions, self._actions = self._actions, []
        self._written.clear()
        return actions

    # What the node's parts call

    def act(self, action: Action) -> None:
        self._actions.append(action)

    def note(self, text: str, warning: bool = False, /, **fields: str) -> None:
        self.act(Note(printable(text, 100_000), warning, fields))

    def dial(self, address: Address, caller: Caller | None, now: float) -> Call:
        call = self._open(caller, now)
        call.address = address
        self.act(Dial(call.stream, address.host, address.port))
        return call

    def say(self, call: Call, message: Greeting) -> None:
        """A `Carried` datagram is dropped while the stream is full. Nothing else ever is."""
        if call.full and isinstance(message, Carried):
            return
        if call.stream in self._calls and call.security.binding:
            data = admission.write_greeting(message)
            self._written[call.stream] = self._written.get(call.stream, 0) + len(data)
            self.act(Write(call.stream, data))

    def writable(self, call: Call) -> bool:
        """One who has much to say asks before each message, and again on a later tick."""
        written = self._written.get(call.stream, 0)
        return self.is_open(call) and not call.full and written < WRITE_BURST

    def extend(self, call: Call, now: float) -> None:
        """Give a stream that is not admitted its time anew."""
        if call.stream in self._unadmitted:
            call.deadline = now + ADMISSION_SECONDS
            self._unadmitted[call.stream] = self._unadmitted.pop(call.stream)  # in deadline order

    def link(self, call: Call, message_limit: int, now: float) -> Link:
        """Make the link that this stream agreed on. The caller must give it a listener."""
        link = Link(
            call.security.binding,
            (call.security.host, call.address.port) if call.address else None,
            self._output,
            now,
            rtt=(now - call.began) / (3 if call.address else 1),
            message_limit=message_limit,
            slack=self.slack,
            challenge_key=self._random.randbytes(32),
        )
        if link.cipher.id in self._routes:
            raise Malformed("two links have one id by chance: try again")
        call.caller, call.route = None, _Route(link, call)
        self._routes[link.cipher.id] = call.route
        self._stop_waiting(call)
        return link

    def keep(self, call: Call) -> None:
        """Admit a stream that makes no link. Its caller goes on hearing it, and must close it."""
        self._stop_waiting(call)

    def is_open(self, call: Call) -> bool:
        return call.stream in self._calls

    def pour(self, call: Call, data: bytes) -> None:
        """Write on an admitted stream's content channel."""
        self.poured += len(data)
        size = admission.MAX_FRAME - 1
        for start in range(0, len(data), size) if self.is_open(call) else ():
            self.act(Write(call.stream, frame(admission.CONTENT + data[start : start + size])))

    def hang_up(self, target: Call | Link, farewell: Farewell | None = None) -> None:
        """End a call or a link, without telling its caller or listener."""
        if isinstance(target, Link):
            route = self._routes.get(target.cipher.id)
            if not route or route.link is not target:
                return
            del self._routes[target.cipher.id]
            if route.tunnel:
                self._close(route.tunnel)
            target = route.call
        if farewell:
            self.say(target, farewell)
        self._close(target)

    # Streams

    def _open(self, caller: Caller | None, now: float) -> Call:
        call = Call(next(self._numbers), now, now + ADMISSION_SECONDS, caller)
        self._calls[call.stream] = self._unadmitted[call.stream] = call
        return call

    def _stop_waiting(self, call: Call) -> None:
        self._unadmitted.pop(call.stream, None)
        self._lobby.discard(call)

    def _close(self, call: Call) -> None:
        self._stop_waiting(call)
        if self._calls.pop(call.stream, None):
            self.act(Close(call.stream))
        if call.route and call.route.tunnel is call:
            call.route.tunnel = None
            if call.route.link.path == call.stream:
                call.route.link.path = call.route.link.place

    def _refuse(self, call: Call, farewell: Farewell, now: float) -> None:
        self.say(call, farewell)
        self._fail(call, farewell, now)

    def _fail(self, call: Call, farewell: Farewell, now: float) -> None:
        if call.route and not call.tunnel:
            self.hang_up(call.route.link)
            call.route.link.listener.ended(farewell.reason, farewell.final, now)
        else:
            self._close(call)
            if call.caller:
                call.caller.failed(call, farewell, now)

    def _hear(self, call: Call, message: Greeting, now: float) -> None:
        if isinstance(message, Farewell):
            farewell = Farewell(printable(message.reason), message.final, message.mirrors)
            self._fail(call, farewell, now)
        elif call.caller is None:
            raise Malformed("a second hello")
        elif isinstance(message, TunnelHello) and not call.address:
            call.caller, call.tunnel = None, True
        else:
            call.caller.heard(call, message, now)

    # Datagrams

    def _output(self, datagram: bytes, path: Path) -> None:
        """A full tunnel loses datagrams, as any other path does."""
        if not isinstance(path, int):
            self._actions.append(Datagram(datagram, path))
        elif (tunnel := self._calls.get(path)) and not tunnel.full:
            self._actions.append(Write(path, frame(datagram)))

    def _refuse_oversize(self, route: _Route, now: float) -> None:
        reason = too_large("the match's state", route.link.oversize, MAX_STATE_BYTES)
        self.complain(f"refused {route.call.security.host}: {reason}", now)
        self._refuse(route.call, Farewell(reason), now)

    def _break_off(self, route: _Route, error: Malformed, now: float) -> None:
        farewell = Farewell(printable(f"bad input: {error}"))
        self.say(route.call, farewell)
        self._fail(route.call, farewell, now)

    def _tunnelled(self, data: bytes, source: Call, now: float) -> None:
        if not (route := self._routes.get(data[:ID_BYTES])):
            source.discard_frame(now)
            return
        try:
            genuine = route.link.receive(data, source.stream, now)
        except Malformed as error:
            self._break_off(route, error, now)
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
        if tunnel is None:
            if now - link.acked_at > 0.6 * link.patience and now - route.tried_at > 1:
                route.tunnel, route.tried_at = self.dial(Address(*link.place), None, now), now
                route.tunnel.route, route.tunnel.tunnel = route, True
        elif link.path == tunnel.stream:
            if now - route.tried_at > PROBE_SECONDS:
                route.tried_at = now
                link.probe(now)
        elif now - link.acked_at < 0.1:  # UDP works after all
            self._close(tunnel)


class Endpoint:
    """The `Node` methods of a server or a client, which are its switchboard's."""

    def __init__(self, board: Switchboard) -> None:
        self._board = board
        self.accept, self.secured, self.received = board.accept, board.secured, board.received
        self.closed, self.datagram = board.closed, board.datagram
        self.backpressure = board.backpressure
        self.tick, self.held_up, self.actions = board.tick, board.slack.note, board.actions
