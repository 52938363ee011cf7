"""The messages between a server's parent process and a worker, on a socket pair of their own."""

import socket
from collections.abc import Callable
from typing import Any, Literal

import msgspec
from twisted.internet.defer import Deferred
from twisted.internet.interfaces import IPushProducer
from twisted.internet.protocol import Factory, connectionDone
from twisted.protocols.basic import Int32StringReceiver
from twisted.python.failure import Failure
from zope.interface import implementer

from gameod.net.node import MatchLogEntry
from gameod.protocol.mirror_mirror import BanList
from gameod.protocol.operator_daemon import AdminHello
from gameod.runtime.reactor import steady_reactor
from gameod.runtime.tls.identity import Identity
from gameod.server.admin.people import Person
from gameod.server.placement import Placement

DESCRIPTOR = 3
"""Where a worker finds its end."""
MAX_BACKLOG = 64 << 20
"""Bytes for an end that does not read. Past this the channel is closed, which ends the worker."""
HEARTBEAT_SECONDS = 1.0


class _Message(msgspec.Struct, frozen=True, tag=True):
    """Both ends run the same code, so these have no version."""


class Start(_Message, frozen=True):
    """The first to a worker. Options are read once, so a later worker is like the earlier ones."""

    worker: int
    placement: Placement
    options: dict[str, Any]
    identity: Identity
    store_file: str
    """The SQLite file that the parent has claimed, if any."""
    bans: BanList


class Certificate(_Message, frozen=True):
    """The operator has renewed it."""

    identity: Identity


class BansChanged(_Message, frozen=True):
    """The sender's whole list."""

    bans: BanList


class Forget(_Message, frozen=True):
    """A player has been deleted from the store."""

    name: str


class Command(_Message, frozen=True):
    """A request, which is answered as the operator is."""

    hello: AdminHello
    elsewhere: list[Person] = []
    """The other workers' people, whom a ban may concern."""


class ListPeople(_Message, frozen=True):
    """A request, which is answered with a list of `Person`."""


class Read(_Message, frozen=True):
    """A request, which is answered as by that method of `Readings`."""

    what: Literal["trouble", "metrics", "status"]
    room: str = ""


Request = Command | ListPeople | Read


class Ask(_Message, frozen=True):
    number: int
    request: Request


class Reply(_Message, frozen=True):
    number: int
    value: Any = None
    refusal: str = ""


class Heartbeat(_Message, frozen=True):
    """The first says that the worker listens."""


class Log(_Message, frozen=True):
    level: str
    text: str
    fields: dict[str, str]


class MatchLog(_Message, frozen=True):
    entry: MatchLogEntry


ToWorker = Start | Certificate | BansChanged | Forget | Ask
ToParent = Heartbeat | BansChanged | Reply | Log | MatchLog


@implementer(IPushProducer)
class Channel(Int32StringReceiver):
    """One end. It takes over a descriptor, and gives `receive` each message of the type `kind`."""

    MAX_LENGTH = MAX_BACKLOG
    transport: Any

    def __init__(self, descriptor: int, kind: Any, receive: Callable[[Any], None]) -> None:
        self._decode, self._receive = msgspec.msgpack.Decoder(kind).decode, receive
        self._backlog: int | None = None
        """Bytes written since the transport paused this end; None while it is not paused."""
        self.closed: Deferred[None] = Deferred()
        factory = Factory.forProtocol(lambda: self)
        with socket.socket(fileno=descriptor) as own:
            own.setblocking(False)
            steady_reactor().adoptStreamConnection(descriptor, socket.AF_UNIX, factory)
        self.transport.registerProducer(self, streaming=True)

    def send(self, message: ToWorker | ToParent) -> None:
        if self.closed.called:
            return
        data = msgspec.msgpack.encode(message)
        if self._backlog is not None:
            self._backlog += len(data)
            if self._backlog > MAX_BACKLOG:
                self.transport.abortConnection()
                return
        self.sendString(data)  # type: ignore[no-untyped-call]

    def close(self) -> Deferred[None]:
        """Fires once all has been sent."""
        if not self.closed.called:
            self.transport.unregisterProducer()
            self.transport.loseConnection()
        return self.closed

    def stringReceived(self, string: bytes) -> None:
        self._receive(self._decode(string))

    def connectionLost(self, reason: Failure = connectionDone) -> None:
        self.closed.callback(None)

    def pauseProducing(self) -> None:
        self._backlog = self._backlog or 0

    def resumeProducing(self) -> None:
        self._backlog = None

    def stopProducing(self) -> None:
        """`connectionLost` follows."""
