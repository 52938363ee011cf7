"""Runs any Node on an event loop: gives it sockets and a clock, and carries out its actions."""

import itertools
import math
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from twisted.internet.defer import Deferred, succeed
from twisted.internet.error import CannotListenError
from twisted.logger import Logger, LogLevel

from gameod.errors import ServiceError
from gameod.net.node import (
    Action,
    Close,
    Datagram,
    Dial,
    Fanout,
    Listen,
    LogLine,
    MatchLogEntry,
    Node,
    Security,
    Write,
)
from gameod.net.rate_limits import MAX_PER_ADDRESS
from gameod.net.text import printable
from gameod.runtime.accept_queue import AcceptQueue
from gameod.runtime.datagrams import Addressed
from gameod.runtime.loops import Loop, Timer, TwistedLoop
from gameod.runtime.multicast import Multicast
from gameod.runtime.reactor import run_reactor
from gameod.runtime.shortages import allow_many_files
from gameod.runtime.sockets import EVERYWHERE, Sockets, lacks_ipv6
from gameod.runtime.streams import Stream, TcpPort, TlsStream
from gameod.runtime.tls.contexts import Answering, Dialling
from gameod.runtime.tls.identity import Identity
from gameod.runtime.work_timer import WorkTimer

_RETRY_SECONDS = 0.5
"""Before the next tick of a node that has raised."""
_NEGLIGIBLE_DELAY = 0.01
"""Seconds. A node is told of a tick that comes later, or takes longer."""
_BIND_ATTEMPTS = 20
"""For any free port: one that is free for the first socket may be taken for another."""

_log = Logger("gameod")

S = TypeVar("S", bound=Stream)


def note(text: str, /, warning: bool = False, **fields: str) -> None:
    """One line for the operator's log. `fields` say what it is about, for a log in JSON."""
    level = LogLevel.warn if warning else LogLevel.info
    about = {name: printable(value) for name, value in fields.items()}
    _log.emit(level, "{text}", text=printable(text, 10_000), gameod_fields=about)


def warn(text: str, /, **fields: str) -> None:
    note(text, warning=True, **fields)


class Driver:
    """`listen` if others are to dial the node, then `start` before the loop next turns.

    The loop is Twisted's unless another is given, and only that one can listen. For `redial`
    seconds, or until some stream is secured, a dial that is refused is tried again.
    """

    def __init__(
        self, multicast: Multicast | None = None, loop: Loop | None = None, redial: float = 0
    ) -> None:
        self._loop = loop or TwistedLoop()
        self.now: Callable[[], float] = self._loop.now
        self._redial_until = self.now() + redial
        self._node: Node
        self._record: Callable[[MatchLogEntry], None] | None = None
        self._streams: dict[int, Stream] = {}
        self._ports: list[Any] = []
        self._udp = Sockets(self._timed_datagrams, multicast or Multicast(), self._loop)
        self.open_multicast = self._udp.open_multicast
        self.gather = self._udp.gather
        self._actions: deque[Action] = deque()
        self._acting = False
        self._timer: Timer | None = None
        self._due, self._stopped = math.inf, False
        self._waiting: list[Deferred[None]] = []
        self.work = WorkTimer(self.now)

    def listen(
        self, identity: Identity, port: int, interface: str = "", per_address: int = MAX_PER_ADDRESS
    ) -> int:
        """Take one port number for TCP and UDP, any free one for 0, and return it."""
        allow_many_files()
        self.answering = Answering(identity)
        admit = partial(self._accept, self.answering)
        factory = self.accept_queue = AcceptQueue(admit, self._loop, note, per_address)
        if interface not in ("", *EVERYWHERE.values()):
            self._udp.source = interface
        for _ in range(_BIND_ATTEMPTS):
            try:
                return self._bind(factory, port, interface)
            except ServiceError as error:
                self._unbind()
                failure = error
            if port:
                break
        raise failure

    def _bind(self, factory: AcceptQueue, port: int, interface: str) -> int:
        for host in [interface] if interface else EVERYWHERE.values():
            kind = "TCP"
            try:
                listener = TcpPort(port, factory, host)
                listener.startListening()
                self._ports.append(listener)
                port, kind = listener.socket.getsockname()[1], "UDP"
                self._udp.bind(host, port)
            except (CannotListenError, OSError) as error:
                cause: Any = getattr(error, "socketError", error)
                if not interface and lacks_ipv6(host, cause):
                    continue
                where = f"{kind} port {port}" + (f" of {interface}" if interface else "")
                raise ServiceError(f"cannot listen on {where}: {cause.strerror}") from error
        self._udp.answer_at_every_address()
        return port

    def _unbind(self) -> None:
        while self._ports:
            self._ports[-1].factory.close()
            self._ports.pop().stopListening()
        self._udp.close()

    def start(self, node: Node, record: Callable[[MatchLogEntry], None] | None = None) -> None:
        self._node, self._record = node, record
        self.tick()

    def stop(self) -> Deferred[None]:
        """Carry out the node's last actions and close everything; fires within LINGER_SECONDS."""
        self.act()
        self._stopped = True
        self._set_timer(None)
        self._unbind()
        for number in list(self._streams):
            self._close(number)
        if not self._streams:
            return succeed(None)
        self._waiting.append(Deferred())
        return self._waiting[-1]

    def poll(self, wait: float) -> None:
        """For a program with a loop of its own: run Twisted's for so many seconds, then tick."""
        self.act()
        run_reactor(wait)
        self.tick()

    def tick(self) -> None:
        """Read first, so that a node which was held up does not take its peers for silent."""
        if self._stopped:
            return
        began = self.now()
        due = began + _RETRY_SECONDS  # stands if the node raises
        try:
            with self.work:
                self._report_delay(began - self._due, began)
                self._udp.read()
                due = self._node.tick(self.now())
                self.act()
            self._report_delay(self.now() - began, began)
        finally:
            self._set_timer(due)

    def _report_delay(self, seconds: float, now: float) -> None:
        if seconds > _NEGLIGIBLE_DELAY:
            self._node.held_up(seconds, now)

    def _set_timer(self, due: float | None) -> None:
        self._loop.cancel(self._timer)
        if due is not None:
            self._due = due
            self._timer = self._loop.call_later(max(due - self.now(), 0), self.tick)

    def act(self) -> None:
        """Carry out the node's actions; needed after calling one of its methods directly."""
        if self._stopped:
            return
        self._actions.extend(self._node.actions())
        if self._acting:  # an action was answered at once; what follows must wait its turn
            return
        self._acting = True
        try:
            while self._actions:
                self._send_datagrams()
                if self._actions:
                    self._carry_out(self._actions.popleft())
        finally:
            self._acting = False

    def _send_datagrams(self) -> None:
        """All that are next among the actions go together, which takes fewer system calls."""
        actions = self._actions
        datagrams: list[Addressed] = []
        while actions:
            action = actions[0]
            if type(action) is Datagram:
                datagrams.append((action.data, action.to))
            elif type(action) is Fanout:
                datagrams += zip(itertools.repeat(action.data), action.to)
            else:
                break
            actions.popleft()
        if datagrams:
            self._udp.send(datagrams)

    def _carry_out(self, action: Action) -> None:
        match action:
            case Listen(group, join):
                self._udp.listen(group, join)
            case Write(number, data):
                if (stream := self._streams.get(number)) and not stream.closing:
                    stream.write(data)
            case Dial(number, host, port):
                self._dial(number, host, port)
            case Close(number):
                self._close(number)
            case LogLine(text, warning, fields):
                note(text, warning, **fields)
            case MatchLogEntry() if self._record:
                self._record(action)

    def _timed_datagrams(self, arrivals: list[Addressed]) -> None:
        with self.work:
            self._datagrams(arrivals)

    def _datagrams(self, arrivals: list[Addressed]) -> None:
        now, hear = self.now(), self._node.datagram
        for data, source in arrivals:
            try:
                hear(data, source, now)
            except Exception:  # the reactor would close the socket, which everyone shares
                _log.failure("a datagram could not be handled")
        try:
            self.act()
        except Exception:
            _log.failure("a datagram could not be answered")

    def _accept(self, answering: Answering, host: str) -> TlsStream | None:
        return self.adopt(host, lambda number: TlsStream(self, number, answering, self._loop))

    def adopt(self, host: str, make: Callable[[int], S]) -> S | None:
        """Give the node a stream from `host`, made from its number. None if it is refused."""
        number = self._node.accept(self.now(), host)
        stream = self._streams[number] = make(number)
        self.act()
        return stream if number in self._streams else None

    def _dial(self, number: int, host: str, port: int) -> None:
        try:
            stream = self._streams[number] = TlsStream(self, number, Dialling(host), self._loop)
            stream.dial(host, port, self._udp.source, self._redial_until)
        except (ValueError, OSError):
            self._streams.pop(number, None)
            self._node.closed(number, "no such host", self.now())
            self.act()

    def _close(self, number: int) -> None:
        if (stream := self._streams.get(number)) and not stream.closing:
            stream.close()

    def secured(self, stream: Stream, security: Security) -> None:
        self._redial_until = -math.inf
        if self._ports:
            self._udp.answer_at(stream.transport.getHost().host)
        if not stream.closing:
            self._node.secured(stream.number, security, self.now())
            self.act()

    def received(self, stream: Stream, data: bytes) -> None:
        if not stream.closing:
            self._node.received(stream.number, data, self.now())
            self.act()

    def backpressure(self, stream: Stream, full: bool) -> None:
        if not stream.closing:
            self._node.backpressure(stream.number, full, self.now())
            self.act()

    def ended(self, stream: Stream, reason: str) -> None:
        del self._streams[stream.number]
        if not stream.closing:
            self._node.closed(stream.number, reason, self.now())
            self.act()
        while self._waiting and not self._streams:
            self._waiting.pop().callback(None)
