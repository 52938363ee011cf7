"""A client for programs with a loop of their own, such as a pygame game.

::

    with connect("example.org:7460", name="ada") as connection:
        while connection.client.status is not Status.CLOSED:
            connection.poll(1 / 60)
"""

import logging
import math
import random
import time
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Self

from gameod.broadcast.viewer.spectator import Spectator
from gameod.catalog import installed_game
from gameod.client.client import Client
from gameod.client.picture import Chat, Picture
from gameod.connections.bad_link import BadLink
from gameod.connections.base import BaseConnection, End
from gameod.content.delivery.library import Library
from gameod.game import AnyGame, Outcome
from gameod.net.address import DEFAULT_RELAY_PORT, Address
from gameod.runtime.files.content_cache import LIMIT_MB, DiskCache
from gameod.runtime.files.key_file import own_key
from gameod.runtime.files.user_folder import KnownServers
from gameod.runtime.multicast import Multicast
from gameod.runtime.reactor import run_until_fired

__all__ = ["Connection", "connect", "watch"]


UPLOAD_KB = 100
"""What sharing uses in a second, unless the user says otherwise."""
_WAIT_SECONDS = 0.005


class Connection(BaseConnection[End]):
    """Made by `connect` or `watch`. Use all from one thread; polling one serves them all."""

    def poll(self, wait: float = 0.0) -> None:
        """Handle packets as they come for `wait` seconds, then update the client's time."""
        self._driver.poll(wait)

    def seated(self, timeout: float = math.inf) -> None:
        """Poll until a player has a seat, or a spectator a picture. Raises `Refused`."""
        self._until(lambda: self._has_seat or self._over, timeout)

    def update(self, timeout: float = math.inf) -> Picture:
        """Poll until the next word of the match. Raises `Refused` or `Disconnected`."""
        self._until(self._next_update(), timeout)
        return self.picture()

    def news(self) -> list[Outcome | Chat]:
        """Outcomes and chat since the last call."""
        return list(self.client.news())

    def _until(self, condition: Callable[[], bool], timeout: float) -> None:
        deadline = self._loop.now() + timeout
        while not condition():
            if self._loop.now() >= deadline:
                raise TimeoutError(f"still {self.client.status.value} after {timeout:g} s")
            self.poll(_WAIT_SECONDS)
        self._check()

    def close(self) -> None:
        """Wait up to a second for the last actions to settle, and as long to say goodbye."""
        close_all([self])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def connect(
    address: Address | str,
    *,
    name: str,
    colour: int = 0,
    password: str = "",
    room_password: str = "",
    rules: Mapping[str, Any] | Iterable[str] = (),
    choices: Mapping[str, Any] | Iterable[str] = (),
    account_token: str = "",
    ready: bool = False,
    skill: int = 0,
    roam: bool = True,
    games: Callable[[str], AnyGame] = installed_game,
    content: bool = False,
    cache_mb: int = LIMIT_MB,
    upload_kb: float = 0,
    link: BadLink | None = None,
    _token: bytes | None = None,
    _make: Callable[..., Connection[Client]] = Connection,
) -> Connection[Client]:
    """Begin to join, and return at once; `seated` tells the rest.

    `password` is the server's or, if that has none, a private room's; else see `room_password`.
    `rules`, by name or each as `RULE=VALUE`, are those of a room that you open. A room that is open
    with others refuses you. `choices` are yours, such as a team, and are written in the same way.
    `account_token` is for a server that checks accounts.
    With `content`, the server's pack streams into `client.content`, through the disk cache.
    With `upload_kb` a second too, it swaps content with other players who do.
    Raises ValueError for a bad address or name, and ServiceError for a damaged file.
    """
    if isinstance(address, str):
        address = Address.parse(address)
    client = partial(
        Client,
        address,
        name=name,
        random=random.SystemRandom(),
        colour=colour,
        password=password,
        room_password=room_password,
        rules=rules,
        choices=choices,
        account_token=account_token,
        ready=ready,
        skill=skill,
        roam=roam,
        games=games,
        known=KnownServers(),
        content=_library(cache_mb) if content else None,
        upload=1000 * upload_kb,
        key=_kept_key(),
        token=_token,
        work_clock=time.perf_counter,
    )
    return _make(client, link=link)


def watch(
    address: Address | str,
    *,
    password: str = "",
    upload_kb: float = 0,
    peers: bool | None = None,
    multicast: bool = True,
    interface: str = "",
    games: Callable[[str], AnyGame] = installed_game,
    content: bool = False,
    cache_mb: int = LIMIT_MB,
    link: BadLink | None = None,
    _make: Callable[..., Connection[Spectator]] = Connection,
) -> Connection[Spectator]:
    """As `connect`, for a relay's broadcast. `upload_kb` is what it may share in a second.

    With `peers` other spectators may feed it, and so learn its IP address. By default only one
    who shares has peers. Without `multicast` it joins no group.
    `interface` is the name or address of the adapter to join on.
    """
    spectator = partial(
        Spectator,
        Address.parse(address, DEFAULT_RELAY_PORT) if isinstance(address, str) else address,
        random=random.SystemRandom(),
        password=password,
        upload=1000 * upload_kb,
        peers=peers,
        multicast=multicast,
        games=games,
        known=KnownServers(),
        content=_library(cache_mb) if content else None,
    )
    return _make(spectator, Multicast(interface), link)


def _kept_key() -> bytes | None:
    """A folder that cannot be written must not end play."""
    try:
        return own_key()
    except OSError as error:
        logging.getLogger("gameod").warning("servers will not know you next time: %s", error)
        return None


def _library(cache_mb: int) -> Library:
    return Library(DiskCache(cache_mb * 10**6) if cache_mb else None)


def close_all(connections: list[Connection[Any]]) -> None:
    """As `close` for each, with one wait for all."""
    run_until_fired(*(connection._stop() for connection in connections))
