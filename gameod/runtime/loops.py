"""What a driver needs of an event loop, and Twisted's way of giving it.

This is the only module that uses txaio. `txaio.use_twisted` and `use_asyncio` choose once for the
whole process, and that choice is the program's, so each loop has an instance of the API instead.
"""

import abc
import asyncio
import sys
import time
from collections.abc import Awaitable, Callable
from typing import Any, Protocol

from twisted.internet import endpoints, protocol
from twisted.internet.defer import Deferred
from txaio import aio, tx

from gameod.net.address import numeric
from gameod.runtime.reactor import steady_reactor

DIAL_SECONDS = 30
NEXT_ADDRESS_SECONDS = 0.1
"""How long one of a name's addresses is tried alone."""


class Timer(Protocol):
    """A scheduled call that can be cancelled."""

    def cancel(self) -> None: ...


class Loop(abc.ABC):
    """The clock, timers and sockets of an event loop."""

    now: Callable[[], float]
    """Seconds, on a clock that never steps."""

    def __init__(self, asyncio_loop: asyncio.AbstractEventLoop | None) -> None:
        framework: Any = aio if asyncio_loop else tx
        self._txaio = framework.with_config(asyncio_loop)
        self.now = time.perf_counter
        if sys.platform == "win32":
            from gameod.runtime import windows

            windows.use_fine_timers()

    def future(self) -> Awaitable[None]:
        future: Awaitable[None] = self._txaio.create_future()
        return future

    def resolve(self, future: Awaitable[None]) -> None:
        """Does nothing to one that was cancelled."""
        if not self._txaio.is_called(future):
            self._txaio.resolve(future, None)

    def call_later(self, seconds: float, call: Callable[[], object]) -> Timer:
        timer: Timer = self._txaio.call_later(seconds, call)
        return timer

    def cancel(self, timer: Timer | None) -> None:
        """It may have run, or been cancelled."""
        if timer:
            timer.cancel()

    @abc.abstractmethod
    def add_reader(self, udp: Any) -> None:
        """Have a `DatagramSocket` deliver what comes."""

    @abc.abstractmethod
    def remove_reader(self, udp: Any) -> None: ...

    @abc.abstractmethod
    def connect(
        self, host: str, port: int, source: str | None, factory: protocol.Factory
    ) -> Deferred[Any]:
        """Open a TCP connection for the factory's protocol. It fails with Twisted's errors."""


class TwistedLoop(Loop):
    """A `Loop` on Twisted's reactor."""

    def __init__(self) -> None:
        super().__init__(None)
        self._reactor = steady_reactor()
        self.now = self._reactor.seconds

    def call_later(self, seconds: float, call: Callable[[], object]) -> Timer:
        """txaio's would read and write `txaio.config.loop`, which is the program's."""
        timer: Timer = self._reactor.callLater(seconds, call)
        return timer

    def cancel(self, timer: Any) -> None:
        if timer and timer.active():
            timer.cancel()

    def add_reader(self, udp: Any) -> None:
        self._reactor.addReader(udp)

    def remove_reader(self, udp: Any) -> None:
        self._reactor.removeReader(udp)

    def connect(
        self, host: str, port: int, source: str | None, factory: protocol.Factory
    ) -> Deferred[Any]:
        bind = (source, 0) if source else None
        endpoint: Any
        if ip := numeric(host):
            # HostnameEndpoint would wait for a thread, and report a refusal only after a delay.
            kind = endpoints.TCP4ClientEndpoint if ip.version == 4 else endpoints.TCP6ClientEndpoint
            endpoint = kind(self._reactor, str(ip), port, DIAL_SECONDS, bind)
        else:
            endpoint = endpoints.HostnameEndpoint(
                self._reactor, host, port, DIAL_SECONDS, bind, NEXT_ADDRESS_SECONDS
            )
            if "_" in host:  # IDNA forbids it, but containers have such names and DNS serves them
                endpoint._badHostname = False
        connecting: Deferred[Any] = endpoint.connect(factory)
        return connecting
