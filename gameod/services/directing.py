"""A console's connection to a master relay, for a program with a loop of its own."""

import random
from typing import Any

from gameod.client.console import Console
from gameod.content.library import Library
from gameod.services.cache import DiskCache
from gameod.services.driver import Driver
from gameod.services.home import KnownServers
from gameod.services.reactor import run_until_fired
from gameod.wire.address import Address


class Directing:
    """Returns at once; the console's `status` and `problem` tell the rest. Takes its `options`."""

    def __init__(self, address: Address, *, content: bool = False, **options: Any) -> None:
        self._driver = Driver()
        self.console = Console(
            address,
            self._driver.now(),
            random=random.SystemRandom(),
            known=KnownServers(),
            content=Library(DiskCache()) if content else None,
            **options,
        )
        self._driver.start(self.console)

    def poll(self, wait: float) -> None:
        """Handle packets as they come for `wait` seconds, then update the console's time."""
        self._driver.poll(wait)

    def close(self) -> None:
        self.console.leave()
        run_until_fired(self._driver.stop())
