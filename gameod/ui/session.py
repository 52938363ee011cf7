"""One stay in a room or at a broadcast: its connection, and any servers started for it."""

import time
from collections.abc import Callable, Iterable

from gameod.client.client import Client
from gameod.client.picture import Status
from gameod.client.projector import Projector
from gameod.client.spectator import Spectator
from gameod.game import Outcome
from gameod.services.connection import Connection
from gameod.services.errors import ServiceError
from gameod.services.local import LocalMirrors
from gameod.wire.address import Address

Source = Connection[Spectator] | Projector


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
        if self.client and self.client.status is Status.WAITING:
            return "Waiting for a majority of the mirrors"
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


class Showing:
    """Gives each outcome that is shown to `witness`. Unless it `closes`, the source stays open."""

    def __init__(
        self, source: Source, witness: Callable[[Outcome], object] = id, closes: bool = True
    ) -> None:
        self._source, self.witness, self._closes = source, witness, closes
        self.viewing = source.client if isinstance(source, Connection) else source
        self.invites: list[str] = []
        self.since = self._polled = time.perf_counter()

    @property
    def problem(self) -> str:
        return self.viewing.problem or ""

    @property
    def doing(self) -> str:
        if isinstance(self.viewing, Spectator) and self.viewing.status is Status.WAITING:
            return self.viewing.holdup
        return "Tuning in"

    def poll(self, wait: float) -> None:
        if isinstance(self._source, Connection):
            self._source.poll(wait)
        else:
            time.sleep(wait)
            before, self._polled = self._polled, time.perf_counter()
            self._source.advance(min(self._polled - before, 0.25))

    def close(self) -> None:
        if self._closes and isinstance(self._source, Connection):
            self._source.close()
