"""A console's connection to a master relay, for a program with a loop of its own."""

import random
from typing import Any

from gameod.broadcast.viewer.console import Console
from gameod.content.delivery.library import Library
from gameod.net.address import Address
from gameod.runtime.driver import Driver
from gameod.runtime.files.content_cache import DiskCache
from gameod.runtime.files.user_folder import KnownServers
from gameod.runtime.reactor import run_until_fired


class ConsoleConnection:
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
