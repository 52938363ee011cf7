"""A store in PostgreSQL, which several groups of mirrors can share."""

import contextlib
from typing import Any

from gameod.daemons.store.database import Database, Refused, StoreError

try:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
except ImportError as error:
    raise ValueError("a PostgreSQL store needs psycopg: pip install '.[postgres]'") from error

_CREATION_LOCK = int.from_bytes(b"gameod")
_CONNECTION_DEFAULTS = {
    "connect_timeout": "5",
    "tcp_user_timeout": "10000",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "application_name": "gameod",
}
"""A host that has gone silent is then given up within seconds. The URL may say otherwise."""
_SESSION = (
    "SET synchronous_commit = on",
    "SET lock_timeout = '10s'",
    # Or a mirror that froze would keep its rows from everyone.
    "SET idle_in_transaction_session_timeout = '10s'",
)


def _parameters(url: str) -> dict[str, Any]:
    """Raises ValueError, without any part of the URL: a mistyped password may be anywhere in it."""
    address = url.partition("://")[2]
    authority, _, path = address.partition("/")
    if authority.count("@") > 1 or "@" in path.partition("?")[0]:
        raise ValueError("in the store's URL, write an @ in a password as %40, and a / as %2F")
    try:
        # A database that was made in the C locale has no encoding, and would give bytes for text.
        return {**_CONNECTION_DEFAULTS, **conninfo_to_dict(url), "client_encoding": "UTF8"}
    except psycopg.Error:
        raise ValueError(
            "the store's URL cannot be read: write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
            "with %25 for a % in it"
        ) from None


class Postgres(Database):
    """It connects at the first transaction, and again after a failure."""

    shared, row_lock, _blob = True, " FOR UPDATE", "BYTEA"
    short_name = "PostgreSQL"

    def __init__(self, url: str, create: bool = True) -> None:
        self._parameters, self._create = _parameters(url), create
        self._connection: psycopg.Connection[Any] | None = None
        host, database = (self._parameters.get(name) for name in ("host", "dbname"))
        self.name = f"the PostgreSQL database {database or ''} at {host or 'localhost'}"

    def execute(self, sql: str, *values: Any) -> list[Any]:
        if self._connection is None:
            raise StoreError(f"{self.name}: the connection is lost")
        try:
            cursor = self._connection.execute(sql.replace("?", "%s"), values or None, binary=True)
            return cursor.fetchall() if cursor.description else []
        except psycopg.Error as error:
            self.close()
            raise self._error(error) from None

    def begin(self, snapshot: bool = False) -> None:
        if self._connection is None:
            self._connect()
        level = "REPEATABLE READ READ ONLY" if snapshot else "READ COMMITTED"
        self.execute(f"BEGIN ISOLATION LEVEL {level}")

    def rollback(self) -> None:
        with contextlib.suppress(StoreError):
            self.execute("ROLLBACK")

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()

    def _connect(self) -> None:
        try:
            self._connection = psycopg.connect(autocommit=True, **self._parameters)
        except psycopg.Error as error:
            raise self._error(error) from None
        for setting in _SESSION:
            self.execute(setting)
        self.execute("BEGIN")
        self.execute("SELECT 1 FROM pg_advisory_xact_lock(?)", _CREATION_LOCK)
        if self._create and not self._tables():
            self.create_tables()
        try:
            self.check_format()
        except Refused:
            self.close()
            raise
        self.commit()

    def _tables(self) -> list[str]:
        """The database may have others' tables too."""
        ((found,),) = self.execute("SELECT to_regclass('gameod_meta') IS NOT NULL")
        return ["gameod_meta"] if found else []

    def _error(self, error: Exception) -> StoreError:
        text = str(error).strip().partition("\n")[0]
        for secret in filter(None, map(self._parameters.get, ("password", "sslpassword"))):
            text = text.replace(secret, "***")
        return StoreError(f"{self.name}: {text}")
