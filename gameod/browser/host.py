"""What the screen has to work with in a browser's worker: the page, the game and a connection."""

import functools
import random
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import js

from gameod.browser.content_cache import PageCache
from gameod.browser.driver import End, PageKey, WebConnection
from gameod.browser.frame_pacer import FramePacer
from gameod.browser.ports import Port
from gameod.client.client import Client
from gameod.content.delivery.library import Library
from gameod.game import AnyGame
from gameod.net.address import Address

if TYPE_CHECKING:
    from gameod.broadcast.viewer.spectator import Spectator

SAVE_SECONDS = 0.5


class Host:
    def __init__(
        self, settings: Any, manifest: dict[str, Any], game: AnyGame, system: Port
    ) -> None:
        self.manifest, self.game = manifest, game
        self.canvases = settings.canvases
        """`gl` and, above it, `flat`: each an OffscreenCanvas."""
        self._system, self._page = system, Port(settings.screen, crashes=system)
        self.on, self.send = self._page.on, self._page.send
        self._key = PageKey(settings.publicKey.to_bytes())
        self._connection: WebConnection[Any] | None = None
        self._cache = PageCache(system, settings.cached)
        if manifest["has_content"]:
            self.every(SAVE_SECONDS, self._cache.flush)

    def every(self, seconds: float, call: Callable[[], object]) -> None:
        """It goes on in a background tab."""
        js.setInterval(self._page.callback(call), 1000 * seconds)

    def each_frame(self, call: Callable[[], object]) -> None:
        """It pauses in a background tab."""
        FramePacer([self._page, self._system], call)

    def connect(self, **options: Any) -> WebConnection[Client]:
        """Join the link's room, with the options of a `Client`. Raises ValueError for a bad one."""
        client = functools.partial(
            Client,
            self._address(),
            random=random.SystemRandom(),
            games=self.game_named,
            content=self._library(),
            key=self._key,
            work_clock=time.perf_counter,
            **options,
        )
        return self._open(client)

    def watch(self, password: str = "") -> "WebConnection[Spectator]":
        from gameod.broadcast.viewer.spectator import Spectator  # a player need not wait for it

        spectator = functools.partial(
            Spectator,
            self._address(),
            random=random.SystemRandom(),
            password=password,
            multicast=False,
            games=self.game_named,
            content=self._library(),
        )
        return self._open(spectator)

    def game_named(self, name: str) -> AnyGame:
        """Raises ValueError unless it is the page's game."""
        if name != self.manifest["game"]:
            raise ValueError(f"this page has {self.manifest['game']}, and not {name}")
        return self.game

    def _address(self) -> Address:
        link = self.manifest["link"]
        fingerprint = link["fingerprint"] or self.manifest["fingerprints"][0]
        return Address(link["host"], link["port"], link["room"], fingerprint)

    def _library(self) -> Library | None:
        return Library(self._cache) if self.manifest["has_content"] else None

    def _open(self, build: Callable[[float], End]) -> WebConnection[End]:
        if self._connection:
            self._connection.close()
        connection = self._connection = WebConnection(self._system, self._key, build)
        return connection
