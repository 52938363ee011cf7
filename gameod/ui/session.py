"""One stay in a room: its connection, and the servers that were started for it."""

import time
from collections.abc import Callable, Iterable

from gameod.client.client import Client
from gameod.services.connection import Connection
from gameod.services.errors import ServiceError
from gameod.services.local import LocalMirrors
from gameod.wire.address import Address


class Session:
    """`join` connects to an address. Local servers are started here, and stopped by `close`."""

    def __init__(
        self,
        where: Address | LocalMirrors,
        join: Callable[[Address], Connection],
        invites: Iterable[str] = (),
    ) -> None:
        self._where, self.invites = where, list(invites)
        self._join = join
        self._connection: Connection | None = None
        self.problem = ""
        self.since: float | None = None
        """When it began to connect."""

    @property
    def client(self) -> Client | None:
        return self._connection.client if self._connection else None

    @property
    def doing(self) -> str:
        return f"Joining {self._where}" if isinstance(self._where, Address) else "Starting a server"

    def poll(self, wait: float) -> None:
        where = self._where
        try:
            if isinstance(where, LocalMirrors):
                where.start()
            if (isinstance(where, Address) or where.ready()) and not self._connection:
                self.since = time.perf_counter()
                address = where if isinstance(where, Address) else where.addresses[0]
                self._connection = self._join(address)
        except (ServiceError, ValueError) as error:
            self.problem = str(error)
        if self._connection:
            self._connection.poll(wait)
            self.problem = self.problem or self._connection.client.problem or ""
        else:
            time.sleep(wait)

    def close(self) -> None:
        try:
            if self._connection:
                self._connection.close()
        finally:
            if isinstance(self._where, LocalMirrors):
                self._where.stop()
