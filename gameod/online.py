"""The client API. `connect` and `watch` are polled; `join` and `spectate` are awaited.

`host` starts a server for them.

::

    async with join("example.org:7460", name="ada") as connection:
        while True:
            picture = await connection.update()
"""

import asyncio
import contextlib
import functools
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, ParamSpec, Self

from gameod.client.mirror_session import MAX_NEWS
from gameod.client.picture import Chat, Figures, Picture, Shown, Status
from gameod.connections.bad_link import BadLink
from gameod.connections.base import BaseConnection, Disconnected, End, Refused
from gameod.connections.browsing import Browsing, browse, quick_match
from gameod.connections.connection import Connection, connect, watch
from gameod.daemons.hosted_game import Hosting, host
from gameod.directory.entry import Entry
from gameod.errors import ServiceError
from gameod.game import Outcome
from gameod.net.address import Address
from gameod.runtime.asyncio_loop import AsyncioLoop
from gameod.runtime.loops import Loop, TwistedLoop

__all__ = [
    "Address",
    "AsyncConnection",
    "BadLink",
    "Browsing",
    "Chat",
    "Connection",
    "Disconnected",
    "Entry",
    "Figures",
    "Hosting",
    "Picture",
    "Refused",
    "ServiceError",
    "Shown",
    "Status",
    "browse",
    "connect",
    "host",
    "join",
    "quick_match",
    "spectate",
    "watch",
]

P = ParamSpec("P")


class AsyncConnection(BaseConnection[End]):
    """Made by `join` or `spectate`. Any number of tasks may wait on it, and may be cancelled."""

    def __init__(self, *parts: Any, **named: Any) -> None:
        self._waiting: dict[Awaitable[None], Callable[[], object]] = {}
        self._news: deque[Outcome | Chat] = deque(maxlen=MAX_NEWS)
        super().__init__(*parts, **named)

    async def seated(self) -> None:
        """Wait until a player has a seat, or a spectator a picture. Raises `Refused`."""
        await self._until(lambda: self._has_seat or self._over)
        self._check()

    async def update(self) -> Picture:
        """Wait for the next word of the match. Raises `Refused` or `Disconnected`."""
        await self._until(self._next_update())
        self._check()
        return self.picture()

    async def news(self) -> AsyncIterator[Outcome | Chat]:
        """Each outcome and line of chat, until `close`. Raises `Refused` or `Disconnected`."""
        while True:
            await self._until(lambda: self._gather() or self._over)
            if not self._news:
                break
            yield self._news.popleft()
        if self.client.problem:
            self._check()

    async def close(self) -> None:
        """Wait up to a second for the last actions to settle, and as long to say goodbye."""
        stopped, future = self._stop(), self._loop.future()
        stopped.addCallback(lambda _: self._wake(future))
        await future

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _gather(self) -> bool:
        self._news.extend(self.client.news())
        return bool(self._news)

    async def _until(self, condition: Callable[[], object]) -> None:
        while not condition():
            self._waiting[future := self._loop.future()] = condition
            try:
                await future
            finally:
                self._waiting.pop(future, None)

    def _changed(self) -> None:
        super()._changed()
        for future in [future for future, condition in self._waiting.items() if condition()]:
            del self._waiting[future]
            self._wake(future)

    def _wake(self, future: Awaitable[None]) -> None:
        """Later, since a Deferred would run the program's code from within the driver."""
        self._loop.call_later(0, functools.partial(self._loop.resolve, future))


def _running_loop() -> Loop:
    """By the caller, since a program may have both: Twisted can run on asyncio."""
    with contextlib.suppress(RuntimeError):
        if task := asyncio.current_task():
            return AsyncioLoop(task.get_loop())
    return TwistedLoop()


def _awaited(name: str, polled: Callable[P, Connection[End]]) -> Callable[P, AsyncConnection[End]]:
    @functools.wraps(polled)
    def begin(*args: P.args, **kwargs: P.kwargs) -> AsyncConnection[End]:
        kwargs["_make"] = functools.partial(AsyncConnection[Any], loop=_running_loop())
        connection: Any = polled(*args, **kwargs)
        assert isinstance(connection, AsyncConnection)
        return connection

    begin.__name__ = begin.__qualname__ = name
    begin.__module__ = __name__
    begin.__doc__ = f"As `{polled.__name__}`, on asyncio within a task and on Twisted elsewhere."
    return begin


join = _awaited("join", connect)
spectate = _awaited("spectate", watch)
