"""Reads a directory's whole list, page by page, and again every few seconds."""

from collections.abc import MutableMapping

from msgspec.structs import replace

from gameod.directory import hosts
from gameod.directory.messages import (
    LEASE_SECONDS,
    MAX_REGISTRATIONS,
    Browse,
    Page,
    Row,
    unwrap,
    wrap,
)
from gameod.wire.address import Address
from gameod.wire.admission import Farewell, Greeting
from gameod.wire.codec import Malformed
from gameod.wire.switchboard import Call, Switchboard
from gameod.wire.trust import doubt

REFRESH_SECONDS = 3.0
ROWS_PER_SECOND = 100
"""A long list is read less often, so that no browser costs the directory more than this."""
READING_SECONDS = 60.0


class Reader:
    def __init__(
        self, board: Switchboard, directory: Address, known: MutableMapping[str, str]
    ) -> None:
        self._board, self._directory, self._known = board, directory, known
        self.rows: list[Row] = []
        """Replaced whole whenever it changes."""
        self.problem: str | None = None
        self.answered = False
        """Whether the first reading has ended, well or not."""
        self._call: Call | None = None
        self._coming: list[Row] = []
        self._progressed = False
        self._due = self._read_at = board.now

    def tick(self, now: float) -> None:
        if not self._call and now >= self._due:
            self._call, self._progressed = self._board.dial(self._directory, self, now), False
        elif self._call and now - self._due > READING_SECONDS:
            self.failed(self._call, Farewell("it is too slow"), now)
        if self.problem and self.rows and now - self._read_at > LEASE_SECONDS:
            self.rows = []

    def secured(self, call: Call, now: float) -> None:
        if reason := doubt(call, self._known):
            self.failed(call, Farewell(reason), now)
        else:
            self._ask(call)

    def heard(self, call: Call, message: Greeting, now: float) -> None:
        page = unwrap(message)
        if not isinstance(page, Page) or (page.more and not page.rows):
            raise Malformed("not a directory's answer")
        for row in page.rows:
            if row.figures.key <= self._last or len(self._coming) >= MAX_REGISTRATIONS:
                raise Malformed("the list is out of order, or too long")
            named = ((hosts.named_by(call.security.host, door.host), door) for door in row.doors)
            doors = [replace(door, host=host) for host, door in named if host]
            self._coming.append(replace(row, doors=doors))
        self._progressed = True
        if page.more:
            self._ask(call)
        else:
            self.rows, self.problem, self._read_at = self._coming, None, now
            self._finish(call, now)

    def failed(self, call: Call, farewell: Farewell, now: float) -> None:
        if self._progressed and not farewell.final:  # a long list may outlast one stream
            self._call = None
        else:
            self.problem = f"cannot list {self._directory}: {farewell.reason}"
            self._finish(call, now)

    @property
    def _last(self) -> str:
        return self._coming[-1].figures.key if self._coming else ""

    def _ask(self, call: Call) -> None:
        self._board.say(call, wrap(Browse(self._last)))

    def _finish(self, call: Call, now: float) -> None:
        self._board.hang_up(call)
        self._due = now + max(REFRESH_SECONDS, len(self._coming) / ROWS_PER_SECOND)
        self._call, self._coming, self.answered = None, [], True
