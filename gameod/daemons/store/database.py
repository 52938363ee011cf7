"""The tables of a store, and what SQLite and PostgreSQL need done differently."""

import abc
import contextlib
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gameod.errors import ServiceError

FORMAT = 1
ROWS_A_STATEMENT = 200
"""Each statement hands the interpreter's lock over and back, so one for each row would be slow."""
CACHE_KIB = 64
"""SQLite's own 2 MB would fill over hours, with pages that the system has cached anyway."""
CACHED_STATEMENTS = 24
"""Enough for those that recur. Each number of rows makes another, which keeps a copy of its last
values, so Python's 128 would fill with old saves."""

_TABLES = (
    "TABLE gameod_meta (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """TABLE gameod_records (
        key TEXT PRIMARY KEY, header TEXT NOT NULL, seal BIGINT NOT NULL, label TEXT NOT NULL,
        folded TEXT NOT NULL, changed BIGINT NOT NULL)""",
    "INDEX gameod_records_folded ON gameod_records (folded)",
    "INDEX gameod_records_changed ON gameod_records (changed)",
    """TABLE gameod_parts (
        key TEXT NOT NULL, name TEXT NOT NULL, crc BIGINT NOT NULL, data {blob} NOT NULL,
        PRIMARY KEY (key, name))""",
    """TABLE gameod_results (
        id TEXT PRIMARY KEY, game TEXT NOT NULL, time TEXT NOT NULL, result TEXT NOT NULL)""",
    "INDEX gameod_results_time ON gameod_results (game, time)",
    """TABLE gameod_standings (
        player TEXT NOT NULL, result TEXT NOT NULL, name TEXT NOT NULL, folded TEXT NOT NULL,
        PRIMARY KEY (player, result))""",
    "INDEX gameod_standings_folded ON gameod_standings (folded)",
)
COLUMNS = {
    "gameod_records": ("key", "header", "seal", "label", "folded", "changed"),
    "gameod_parts": ("key", "name", "crc", "data"),
    "gameod_results": ("id", "game", "time", "result"),
    "gameod_standings": ("player", "result", "name", "folded"),
}


class StoreError(ServiceError):
    """The database cannot be reached or written. The message names it, and has no password."""


class Refused(StoreError):
    """It is damaged, of a later format, or no store at all. Nothing in it is changed."""


class Database(abc.ABC):
    """One connection. Its methods raise StoreError."""

    name: str
    """For the operator."""
    short_name: str
    """Without its place, which is not for players."""
    shared: bool
    """Whether others write to it too."""
    row_lock: str
    """Ends a SELECT whose rows must not change until the transaction ends."""
    _blob: str

    @abc.abstractmethod
    def execute(self, sql: str, *values: Any) -> list[Any]:
        """Each ? in `sql` is one of the `values`. Returns the rows, if there are any."""

    @abc.abstractmethod
    def begin(self, snapshot: bool = False) -> None:
        """A `snapshot` only reads, and sees one moment throughout."""

    @abc.abstractmethod
    def rollback(self) -> None:
        """It never fails."""

    @abc.abstractmethod
    def close(self) -> None:
        """The next transaction connects again, in whichever thread or process that is."""

    @abc.abstractmethod
    def _tables(self) -> list[str]: ...

    def commit(self) -> None:
        """It returns once the changes are synced."""
        self.execute("COMMIT")

    def insert(self, table: str, rows: Sequence[Sequence[Any]], conflict: str = "") -> None:
        columns = COLUMNS[table]
        places = f"({', '.join('?' * len(columns))})"
        for start in range(0, len(rows), ROWS_A_STATEMENT):
            some = rows[start : start + ROWS_A_STATEMENT]
            sql = f"INSERT INTO {table} ({', '.join(columns)}) VALUES "
            sql += f"{', '.join([places] * len(some))} {conflict}"
            self.execute(sql, *(value for row in some for value in row))

    def meta(self, name: str) -> str | None:
        rows = self.execute("SELECT value FROM gameod_meta WHERE name = ?", name)
        return str(rows[0][0]) if rows else None

    def set_meta(self, name: str, value: str) -> None:
        sql = "INSERT INTO gameod_meta VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = ?"
        self.execute(sql, name, value, value)

    def check_format(self) -> None:
        if "gameod_meta" not in self._tables() or not (found := self.meta("format")):
            raise Refused(f"{self.name} is no store of gameod's")
        if found != str(FORMAT):
            raise Refused(
                f"{self.name} has format {found}, and this gameod reads {FORMAT}: upgrade it"
            )

    def create_tables(self) -> None:
        """Within a transaction."""
        for table in _TABLES:
            self.execute("CREATE " + table.format(blob=self._blob))
        self.set_meta("format", str(FORMAT))


class Sqlite(Database):
    """With no path it is in memory."""

    shared, row_lock, _blob = False, "", "BLOB"

    def __init__(self, path: Path | None, create: bool = True) -> None:
        self.name = str(path or "the store")
        self.short_name = path.name if path else self.name
        self._address = path.absolute().as_uri() if path else "file::memory:"
        self._connection: sqlite3.Connection | None = self._connect("rwc" if create else "ro")
        try:
            self._prepare(create)
        except StoreError:
            self.close()
            raise
        if not create:
            self.close()  # one that could write would fold the log into even a damaged file

    def _connect(self, mode: str) -> sqlite3.Connection:
        try:
            return sqlite3.connect(
                f"{self._address}?mode={mode}",
                uri=True,
                isolation_level=None,
                cached_statements=CACHED_STATEMENTS,
            )
        except sqlite3.Error as error:
            raise StoreError(f"cannot open {self.name}: {error}") from error

    def _prepare(self, create: bool) -> None:
        if create and not self._tables():
            self.execute("PRAGMA journal_mode = WAL")
            self.begin()
            self.create_tables()
            self.commit()
        self.check_format()
        ((verdict,),) = self.execute("PRAGMA quick_check(1)")
        if verdict != "ok":
            raise Refused(f"{self.name} is damaged ({' '.join(verdict.split())})")
        self._configure()

    def _configure(self) -> None:
        self.execute("PRAGMA synchronous = FULL")
        self.execute(f"PRAGMA cache_size = -{CACHE_KIB}")
        self.execute("PRAGMA secure_delete = ON")  # for a player who asks to be deleted

    def execute(self, sql: str, *values: Any) -> list[Any]:
        if self._connection is None:
            self._connection = self._connect("rw")
            self._configure()
        try:
            return self._connection.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            if type(error) is sqlite3.DatabaseError:
                raise Refused(f"{self.name} is damaged ({error})") from error
            raise StoreError(f"{self.name}: {error}") from error

    def begin(self, snapshot: bool = False) -> None:
        self.execute("BEGIN" if snapshot else "BEGIN IMMEDIATE")

    def rollback(self) -> None:
        with contextlib.suppress(sqlite3.Error):
            if self._connection:
                self._connection.rollback()

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()

    def _tables(self) -> list[str]:
        return [name for (name,) in self.execute("SELECT name FROM sqlite_master")]
