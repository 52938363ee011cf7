"""One stay in a room or at a broadcast: its connection, and any servers started for it."""

import time
from collections.abc import Callable, Iterable

from gameod.broadcast.viewer.recording_player import RecordingPlayer
from gameod.broadcast.viewer.spectator import Spectator
from gameod.client.client import Client
from gameod.client.picture import Status
from gameod.connections.connection import Connection
from gameod.daemons.local import LocalMirrors
from gameod.errors import ServiceError
from gameod.game import Outcome
from gameod.net.address import Address

Source = Connection[Spectator] | RecordingPlayer
RETRY_SECONDS = 2.0
SURVEY_CHUNKS = 150
"""At least so many in a frame, so that a slow machine has its marks soon too."""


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


class SpectatorSession:
    """Gives each outcome once to `observer`. Unless it `closes`, a connection stays open."""

    def __init__(
        self, source: Source, observer: Callable[[Outcome], object] = id, closes: bool = True
    ) -> None:
        self.source, self._observer, self._closes = source, observer, closes
        self.invites: list[str] = []
        self.name = ""
        """In the chat, if not the one in the settings."""
        self.since = self._polled = time.perf_counter()

    @property
    def viewing(self) -> Spectator | RecordingPlayer:
        return self.source.client if isinstance(self.source, Connection) else self.source

    @property
    def problem(self) -> str:
        return self.viewing.problem or ""

    @property
    def over(self) -> bool:
        return self.viewing.status is Status.CLOSED

    @property
    def doing(self) -> str:
        if isinstance(self.viewing, Spectator) and self.viewing.status is Status.WAITING:
            return self.viewing.holdup
        return "Tuning in"

    def poll(self, wait: float) -> None:
        if isinstance(self.source, Connection):
            self.source.poll(wait)
        else:
            due = time.perf_counter() + wait
            while self.source.survey(SURVEY_CHUNKS) and time.perf_counter() < due:
                pass
            time.sleep(max(due - time.perf_counter(), 0))
            before, self._polled = self._polled, time.perf_counter()
            self.source.advance(min(self._polled - before, 0.25))
        self._tell()

    def close(self) -> None:
        if isinstance(self.source, RecordingPlayer):
            self.source.leave()
        elif self._closes:
            self.source.close()
        self._tell()

    def _tell(self) -> None:
        for outcome in self.viewing.news():
            self._observer(outcome)


class Kiosk(SpectatorSession):
    """Never ends: it plays a recording again, and replaces a lost connection.

    `reconnect` is given why the last was lost, and may raise ValueError or ServiceError.
    """

    def __init__(
        self,
        source: Source,
        reconnect: Callable[[str], Source],
        observer: Callable[[Outcome], object] = id,
        closes: bool = True,
    ) -> None:
        super().__init__(source, observer, closes)
        self._reconnect, self._why = reconnect, ""
        self._due: float | None = None
        if isinstance(source, RecordingPlayer):
            source.closes = False

    @property
    def problem(self) -> str:
        return super().problem if isinstance(self.source, RecordingPlayer) else ""

    @property
    def over(self) -> bool:
        return False

    @property
    def doing(self) -> str:
        if self._why and self.viewing.status in (Status.CONNECTING, Status.CLOSED):
            return f"{self._why[:1].upper()}{self._why[1:]}. Trying again"
        return super().doing

    def poll(self, wait: float) -> None:
        super().poll(wait)
        source, now = self.source, time.perf_counter()
        if isinstance(source, RecordingPlayer):
            if source.paused:
                source.seek(0)
                source.paused = False
        elif source.client.problem and self._due is None:
            source.close()
            self._why, self._due = source.client.problem, now + RETRY_SECONDS
        elif self._due is not None and now >= self._due:
            try:
                self.source, self._due = self._reconnect(source.client.problem or ""), None
            except (ValueError, ServiceError) as error:
                self._why, self._due = str(error), now + RETRY_SECONDS
