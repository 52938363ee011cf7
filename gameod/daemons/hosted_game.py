"""Hosts a match from a program that has a loop and menus of its own."""

import math
import sys
import time
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

from gameod.catalog import find_game, read_rules
from gameod.game import AnyGame
from gameod.gateway.wire import DEFAULT_PORT as GATEWAY_PORT
from gameod.net.address import DEFAULT_PORT, Address
from gameod.net.text import checked_shown_name
from gameod.rules import as_settings

if TYPE_CHECKING:
    from gameod.daemons.local import LocalMirrors

_WAIT_SECONDS = 0.02


class Hosting:
    """Made by `host`. The server runs until `close`, the end of `with`, or that of the program."""

    def __init__(self, servers: "LocalMirrors") -> None:
        self._servers = servers

    @property
    def address(self) -> Address:
        """For this program's own `connect` or `join`, once it is `ready`."""
        return self._servers.addresses[0]

    @property
    def invites(self) -> list[str]:
        """For friends, the likeliest to work first. One from the internet may come later."""
        return self._servers.invites()

    @property
    def links(self) -> list[str]:
        """With `web`, the same for friends with a browser."""
        return self._servers.links()

    @property
    def internet(self) -> str:
        """With `router` or `gateway`, a sentence on whether guests can come from the internet."""
        return self._servers.report.internet

    def ready(self) -> bool:
        """Whether it can be joined. Raises `ServiceError` if it could not start, or has ended."""
        return self._servers.ready()

    def wait(self, timeout: float = math.inf) -> None:
        """Block until it is `ready`. Raises `ServiceError` or `TimeoutError`."""
        deadline = time.monotonic() + timeout
        while not self.ready():
            if time.monotonic() >= deadline:
                raise TimeoutError(f"the server has not started in {timeout:g} s")
            time.sleep(_WAIT_SECONDS)

    def kick(self, name: str, ban: bool = False) -> None:
        """Remove the player of this name, if there is one. With `ban` they cannot come back."""
        self._servers.admin("ban" if ban else "kick", checked_shown_name(name))

    def close(self) -> None:
        """Stop the server."""
        self._servers.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def host(
    game: str | type[AnyGame],
    *,
    port: int = DEFAULT_PORT,
    password: str = "",
    rules: Mapping[str, Any] | Iterable[str] = (),
    bots: int = 0,
    skill: int = 0,
    content: str = "",
    guests: bool = True,
    lan: bool = False,
    title: str = "",
    web: bool = False,
    router: bool = False,
    gateway: Address | str | None = None,
    gateway_secret: str = "",
    friends: bool = False,
) -> Hosting:
    """Start a server in a process of its own, and return at once.

    `game` is its class, or anything that `--game` takes. That process imports its file, so keep
    the program's own loop under `if __name__ == "__main__":`. A `port` of 0 is any that is free.
    Without `guests` only this machine can join. With `lan` it is listed there under `title`.
    With `web` browsers can join, and with `router` or a `gateway` guests from the internet.
    With `friends` any guest may run a mirror, so that the match outlasts this server. For guests
    from the internet that needs a password.
    Raises ValueError for a bad game, rule or number.
    """
    # Here, since a program that only joins need not wait for the server's modules.
    from gameod.daemons.hosting import pipe
    from gameod.daemons.local import LocalMirrors

    if pipe.is_server:
        raise ValueError(
            'it hosts when it is imported: put that under `if __name__ == "__main__":`'
        )
    if not (0 <= bots <= 255 and 0 <= skill <= 3):
        raise ValueError("there may be 0 to 255 bots, with a skill from 1 to 3 or 0 for a mix")
    reference = game if isinstance(game, str) else _reference(game)
    read_rules(find_game(reference), settings := as_settings(rules))
    servers = LocalMirrors(
        game=reference,
        port=port,
        password=password,
        rules=settings,
        bots=bots,
        bot_skill=skill,
        content=content,
        public=guests,
        lan=lan,
        title=title,
        web=web,
        router=router,
        gateway=Address.parse(gateway, GATEWAY_PORT) if isinstance(gateway, str) else gateway,
        gateway_secret=gateway_secret,
        friends=friends,
    )
    servers.start()
    return Hosting(servers)


def _reference(kind: type) -> str:
    """By which another process finds the class."""
    module = sys.modules[kind.__module__]
    file = getattr(module, "__file__", None)
    if getattr(module, kind.__name__, None) is not kind or not file:
        raise ValueError(f"the game {kind.__name__} must be defined at the top level of a file")
    is_importable = module.__package__ and kind.__module__ != "__main__"
    return f"{kind.__module__ if is_importable else file}:{kind.__name__}"
