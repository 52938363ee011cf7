"""Keeps a port open at the home's router. The UPnP library needs asyncio, so it has a thread."""

import asyncio
import contextlib
import os
import socket
import threading
from collections.abc import Callable

from twisted.internet.defer import Deferred, succeed

from gameod.errors import ServiceError
from gameod.net.node import Place
from gameod.runtime.hosts import family, lan_hosts
from gameod.runtime.reactor import steady_reactor
from gameod.runtime.sockets import EVERYWHERE

RENEW_SECONDS = 60.0
"""Also how soon it notices that the router has restarted, or has a new address."""
RETRY_SECONDS = 30.0
MAX_ADAPTERS = 4
SWITCH = "GAMEOD_ROUTER"
"""An environment variable. If it is `off`, no router is ever searched for."""


class PortMapping:
    """`on_change` is called in the reactor's thread, with the public place or why there is none."""

    def __init__(self, port: int, interface: str, on_change: Callable[[Place | str], None]) -> None:
        self._port, self._interface, self._on_change = port, interface, on_change
        self._told: Place | str | None = None
        self._cancel: Callable[[], object] | None = None
        self._stopped: Deferred[None] = Deferred()

    def start(self) -> None:
        if os.environ.get(SWITCH, "").strip().lower() == "off":
            self._on_change(f"the router is not asked, since {SWITCH} is off")
            return
        loop = asyncio.new_event_loop()
        task = loop.create_task(self._keep_open())
        self._cancel = lambda: loop.call_soon_threadsafe(task.cancel)
        threading.Thread(target=self._run, args=[loop, task], daemon=True).start()

    def stop(self) -> Deferred[None]:
        """Fires when the port is closed, or the router has failed to answer."""
        cancel, self._cancel = self._cancel, None
        if not cancel:
            return succeed(None)
        with contextlib.suppress(RuntimeError):  # its loop has ended
            cancel()
        return self._stopped

    def _run(self, loop: asyncio.AbstractEventLoop, task: "asyncio.Task[None]") -> None:
        try:
            with contextlib.closing(loop), contextlib.suppress(asyncio.CancelledError):
                loop.run_until_complete(task)
        finally:
            steady_reactor().callFromThread(self._stopped.callback, None)

    async def _keep_open(self) -> None:
        from gameod.runtime import upnp  # slow to import, and seldom needed

        router, external, is_open = None, self._port, False
        try:
            while True:
                try:
                    if not (router and is_open):
                        router = await upnp.find_router(self._own_hosts())
                    host, external = await router.open(self._port, preferred=external)
                except ServiceError as error:
                    if not is_open:  # or else search first: a router may have restarted
                        own = [host for host in self._own_hosts() if upnp.is_public(host)]
                        self._tell((own[0], self._port) if own and not router else str(error))
                        await asyncio.sleep(RETRY_SECONDS)
                    is_open = False
                else:
                    is_open = True
                    self._tell((host, external))
                    await asyncio.sleep(RENEW_SECONDS)
        finally:
            if router:
                await router.close()

    def _own_hosts(self) -> list[str]:
        hosts = [host for host in lan_hosts() if family(host) == socket.AF_INET]
        if self._interface not in ("", EVERYWHERE[socket.AF_INET]):
            hosts = [host for host in hosts if host == self._interface]
        return hosts[:MAX_ADAPTERS]

    def _tell(self, news: Place | str) -> None:
        if news != self._told:
            self._told = news
            steady_reactor().callFromThread(self._on_change, news)
