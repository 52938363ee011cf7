"""Reads the whole list from whichever directory answers, and again every few seconds."""

from collections.abc import Callable, MutableMapping

from msgspec.structs import replace

from gameod.directory import hosts
from gameod.directory.directories import Directories
from gameod.directory.messages import (
    LEASE_SECONDS,
    MAX_REGISTRATIONS,
    Browse,
    ListRow,
    Page,
    unwrap,
    wrap,
)
from gameod.net.address import Address
from gameod.net.dialler import Dialler
from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.net.handshake import Farewell
from gameod.net.message import Malformed, Message

REFRESH_SECONDS = 3.0
ROWS_PER_SECOND = 100
"""A long list is read less often, so that no browser costs the directory more than this."""
READING_SECONDS = 60.0
SLOW_SECONDS = 1.0
"""When a directory takes longer over a page, the next is asked too."""


class ListReader:
    """Keeps `rows` fresh, from the first of its directories that is quick and sound."""

    def __init__(
        self, endpoint: Endpoint, directories: Directories, known: MutableMapping[str, str]
    ) -> None:
        self._sources = [
            _Source(endpoint, each, known, self._read) for each in directories.addresses
        ]
        """The last to have answered comes first."""
        self.rows: list[ListRow] = []
        """Replaced whole whenever it changes."""
        self.problem: str | None = None
        """Why not, while none of them can be read."""
        self.answered = False
        """Whether the first reading has ended, well or not."""
        self._read_at = endpoint.now

    def tick(self, now: float) -> None:
        for source in self._sources:
            source.tick(now)
            if not (source.problem or source.slow(now)):
                break
        if all(problems := [source.problem for source in self._sources]):
            self.problem, self.answered = "; ".join(problems), True
        if self.problem and self.rows and now - self._read_at > LEASE_SECONDS:
            self.rows = []

    def _read(self, source: "_Source", rows: list[ListRow], now: float) -> None:
        self.rows, self.problem, self.answered, self._read_at = rows, None, True, now
        self._sources.sort(key=lambda each: each is not source)
        for other in self._sources[1:]:
            other.rest(now)


class _Source(Dialler):
    """One directory, read page by page."""

    def __init__(
        self,
        endpoint: Endpoint,
        directory: Address,
        known: MutableMapping[str, str],
        on_read: Callable[["_Source", list[ListRow], float], None],
    ) -> None:
        super().__init__(endpoint, directory, known)
        self._on_read = on_read
        self.problem = ""
        self._coming: list[ListRow] = []
        self._progressed = False
        self._began = self._asked_at = endpoint.now

    def slow(self, now: float) -> bool:
        return self.connection is not None and now - self._asked_at > SLOW_SECONDS

    def tick(self, now: float) -> None:
        if self.dial(now):
            self._progressed, self._asked_at = False, now
            if not self._coming:
                self._began = now
        elif self.connection and now - self._began > READING_SECONDS:
            self.failed(self.connection, Farewell("it is too slow"), now)

    def rest(self, due: float) -> None:
        """End any reading, and be ready for the next at `due`."""
        self.disconnect()
        self.redial_at = due
        self._coming, self.problem = [], ""

    def greet(self, connection: TlsConnection, now: float) -> None:
        self._endpoint.send(connection, wrap(Browse(self._last)))

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        page = unwrap(message)
        if not isinstance(page, Page) or (page.more and not page.rows):
            raise Malformed("not a directory's answer")
        for row in page.rows:
            if row.listing.key <= self._last or len(self._coming) >= MAX_REGISTRATIONS:
                raise Malformed("the list is out of order, or too long")
            named = (
                (hosts.named_by(connection.security.host, contact.host), contact)
                for contact in row.contacts
            )
            contacts = [replace(contact, host=host) for host, contact in named if host]
            self._coming.append(replace(row, contacts=contacts))
        self._progressed, self._asked_at = True, now
        if page.more:
            self.greet(connection, now)
        else:
            self._on_read(self, self._coming, now)
            self._finish(now)

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        if self._progressed and not farewell.final:  # a long list may outlast one stream
            self.disconnect()
        else:
            self._finish(now)
            self.problem = f"cannot list {self.address}: {farewell.reason}"

    @property
    def _last(self) -> str:
        return self._coming[-1].listing.key if self._coming else ""

    def _finish(self, now: float) -> None:
        self.rest(now + max(REFRESH_SECONDS, len(self._coming) / ROWS_PER_SECOND))
