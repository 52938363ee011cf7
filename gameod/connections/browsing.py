"""Matches to join and broadcasts to watch, for programs with a loop of their own.

::

    with browse("example.org", lan=True) as browsing:
        while not chosen:
            browsing.poll(1 / 60)
            draw(browsing.entries, browsing.problem)
"""

import math
import random
from collections.abc import Iterable
from typing import TYPE_CHECKING, Self

from gameod.connections.addresses import directory_addresses
from gameod.directory.browser import Browser
from gameod.directory.directories import Directories, directories
from gameod.directory.entry import Entry
from gameod.directory.quick import best_match
from gameod.directory.reader import READING_SECONDS
from gameod.errors import ServiceError
from gameod.net.address import Address
from gameod.runtime.driver import Driver
from gameod.runtime.files.user_folder import KnownServers
from gameod.runtime.reactor import run_reactor, run_until_fired

if TYPE_CHECKING:
    from gameod.connections.lan import LanBrowser

__all__ = ["Browsing", "Entry", "browse", "quick_match"]

LISTEN_SECONDS = 2.0
"""Covers two of multicast DNS's queries, and the delay before their answers."""
_LOOK_SECONDS = 0.1


class Browsing:
    """Made by `browse`. Use it from the thread that polls the connections."""

    def __init__(self, directory: Directories | None, lan: bool) -> None:
        self._driver = driver = Driver()
        known = KnownServers() if directory else None
        self._browser = Browser(directory, driver.now(), random=random.SystemRandom(), known=known)
        self._lan_browser: LanBrowser | None = None
        self._lan_problem: str | None = None
        if lan:
            from gameod.connections import lan as network  # slow to import

            try:
                self._lan_browser = network.LanBrowser()
            except ServiceError as error:
                self._lan_problem = str(error)
        self._began, self._looked_at = driver.now(), -math.inf
        self._closed = False
        driver.start(self._browser)

    @property
    def entries(self) -> list[Entry]:
        """Matches and then broadcasts, each by title. The same list until something changes."""
        return self._browser.entries

    @property
    def problem(self) -> str | None:
        """Why a source cannot be read just now. A directory is tried again by itself."""
        return self._browser.problem or self._lan_problem

    @property
    def settled(self) -> bool:
        """Whether every source has had time to answer, and what it named has been measured."""
        listening = self._lan_browser and self._looked_at - self._began < LISTEN_SECONDS
        return self._browser.settled and not listening

    def poll(self, wait: float = 0.0) -> None:
        """Handle what comes for `wait` seconds."""
        run_reactor(wait)
        if self._lan_browser and (now := self._driver.now()) - self._looked_at > _LOOK_SECONDS:
            self._looked_at = now
            self._browser.neighbours(self._lan_browser.places)
        self._driver.tick()

    def settle(self) -> list[Entry]:
        """Poll until `settled`, and return the entries."""
        deadline = self._driver.now() + READING_SECONDS + 1  # announcements need never end
        while not (self.settled or self._closed) and self._driver.now() < deadline:
            self.poll(0.02)
        return self.entries

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        stopped = self._driver.stop()
        if self._lan_browser:
            self._lan_browser.close()
        run_until_fired(stopped)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def browse(
    directory: Address | str | Iterable[Address | str] | None = None, lan: bool = False
) -> Browsing:
    """Begin to list a directory, the local network or both, and return at once.

    Of several directories, in a list or with commas between them, it reads whichever answers.
    Raises ValueError for a bad address, and ServiceError for a damaged list of servers.
    """
    addresses: list[Address] = []
    for each in [directory] if isinstance(directory, Address | str) else directory or ():
        addresses += directory_addresses(each).addresses if isinstance(each, str) else [each]
    return Browsing(directories(Directories(addresses)), lan)


def quick_match(directory: Address | str, game: str) -> Address:
    """Where a directory has a seat for anyone in this game, near and in company.

    Raises as `browse` does, and ServiceError if there is none.
    """
    with browse(directory) as browsing:
        entry, problem = best_match(browsing.settle(), game), browsing.problem
    if not (entry and entry.address):
        raise ServiceError(problem or f"the directory lists no open match of {game} just now")
    return entry.address
