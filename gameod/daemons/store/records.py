"""Carries out a mirror's requests on a database. The caller begins and commits the transaction."""

import zlib
from collections.abc import Mapping
from typing import Any

import msgspec

from gameod.daemons.store import results
from gameod.daemons.store.database import ROWS_A_STATEMENT, Database
from gameod.protocol.store import (
    Acquire,
    Changed,
    Failed,
    Lease,
    ListChanges,
    Peek,
    Record,
    Version,
    Write,
)
from gameod.server.disk import (
    BeginVoting,
    Compare,
    FindPlayers,
    LocalRequest,
    Merge,
    ReadResults,
    is_room,
    profile_key,
)

PAGE = 250
"""Records in one answer to `ListChanges`."""
_REPLACE_PART = "ON CONFLICT (key, name) DO UPDATE SET crc = excluded.crc, data = excluded.data"


class Damaged(Exception):
    def __init__(self, database: Database, key: str) -> None:
        super().__init__(f"the save {key} in {database.short_name} is damaged")


class Header(msgspec.Struct, frozen=True):
    """The JSON in a record's row."""

    promised: tuple[int, int] = 0, 0
    lease: tuple[int, int] = 0, 0
    tick: int = 0
    writer: str = ""

    @classmethod
    def of(cls, promised: Lease, version: Version) -> "Header":
        lease = version.lease
        return cls(
            promised=(promised.number, promised.owner),
            lease=(lease.number, lease.owner),
            tick=version.tick,
            writer=version.writer,
        )

    def record(self, key: str, label: str) -> Record:
        version = Version(Lease(*self.lease), self.tick, self.writer)
        return Record(key, Lease(*self.promised), version, label)


_BLANK = msgspec.json.encode(Header()).decode()


def _crc(name: str, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(name.encode()))


class Records:
    """A record's seal is the sum of the CRCs of its header and its parts, so none can go unseen."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def answer(self, request: LocalRequest) -> Any:
        """Raises StoreError."""
        try:
            return self._answer(request)
        except Damaged as error:
            return Failed(str(error), damaged=True)

    def _answer(self, request: LocalRequest) -> Any:
        match request:
            case Peek():
                return self.read(request.key, request.names)
            case Acquire():
                return self._acquire(request)
            case Write():
                return self._write(request)
            case ListChanges():
                return self._changes(request.after)
            case Compare():
                return self._newer(request.records)
            case Merge():
                return self._merge_all(request.records)
            case BeginVoting():
                return self._database.set_meta("votes", "yes")
            case ReadResults():
                return results.read(self._database, request)
            case FindPlayers():
                return self._find_players(request.game, request.who)

    def read(self, key: str, names: tuple[str, ...] | None = None, lock: bool = True) -> Record:
        """Raises Damaged."""
        record = self._header(key, lock)
        sql, values = "SELECT name, crc, data FROM gameod_parts WHERE key = ?", [key]
        if names == ():
            return record
        if names:
            sql += f" AND name IN ({', '.join('?' * len(names))})"
            values += names
        parts = {}
        for name, crc, data in self._database.execute(sql, *values):
            if not isinstance(data, bytes) or _crc(name, data) != crc:
                raise Damaged(self._database, key)
            parts[name] = data
        return msgspec.structs.replace(record, parts=parts)

    def _header(self, key: str, lock: bool = True) -> Record:
        database = self._database
        sql = "SELECT header, seal, label FROM gameod_records WHERE key = ?"
        rows = database.execute(sql + (database.row_lock if lock else ""), key)
        if not rows and database.shared:  # there is no row to lock, and it may come at any moment
            return Record(key)
        header, seal, label = rows[0] if rows else (_BLANK, zlib.crc32(_BLANK.encode()), "")
        if not isinstance(header, str) or self._seal(key, header) != seal:
            raise Damaged(database, key)
        return msgspec.json.decode(header, type=Header).record(key, label)

    def _locked_header(self, key: str) -> Record:
        if self._database.shared:
            blank = key, _BLANK, zlib.crc32(_BLANK.encode()), "", "", 0
            self._database.insert("gameod_records", [blank], "ON CONFLICT DO NOTHING")
        return self._header(key)

    def _seal(self, key: str, header: str) -> int:
        ((total,),) = self._database.execute("SELECT sum(crc) FROM gameod_parts WHERE key = ?", key)
        return int(total or 0) + zlib.crc32(header.encode())

    def put_header(self, key: str, promised: Lease, version: Version, label: str) -> Record:
        database = self._database
        header = msgspec.json.encode(Header.of(promised, version)).decode()
        changed = 0
        if not database.shared:
            ((last,),) = database.execute("SELECT max(changed) FROM gameod_records")
            changed = (last or 0) + 1
        row = key, header, self._seal(key, header), label, label.lower(), changed
        columns = "header", "seal", "label", "folded", "changed"
        updates = ", ".join(f"{column} = excluded.{column}" for column in columns)
        database.insert("gameod_records", [row], f"ON CONFLICT (key) DO UPDATE SET {updates}")
        return Record(key, promised, version, label)

    def _put_parts(self, key: str, parts: Mapping[str, bytes | None], whole: bool) -> None:
        database = self._database
        gone = [name for name, data in parts.items() if data is None]
        if whole:
            database.execute("DELETE FROM gameod_parts WHERE key = ?", key)
        for start in range(0, len(gone), ROWS_A_STATEMENT):
            some = gone[start : start + ROWS_A_STATEMENT]
            sql = (
                f"DELETE FROM gameod_parts WHERE key = ? AND name IN ({', '.join('?' * len(some))})"
            )
            database.execute(sql, key, *some)
        rows = [(key, n, _crc(n, data), data) for n, data in parts.items() if data is not None]
        database.insert("gameod_parts", rows, _REPLACE_PART)
        game, _, id = key.partition(profile_key("", ""))
        if whole and id and not parts and not is_room(key):
            results.forget_player(database, game, id)

    def _acquire(self, request: Acquire) -> Record:
        record = self._locked_header(request.key)
        if request.lease <= record.promised:
            return record
        return self.put_header(record.key, request.lease, record.version, record.label)

    def _write(self, write: Write) -> Record:
        record, lease = self._locked_header(write.key), write.version.lease
        is_stale = lease < record.promised or write.version <= record.version
        if is_stale or write.base not in (None, record.version):
            return record
        self._put_parts(write.key, write.parts, whole=write.base is None)
        return self.put_header(write.key, lease, write.version, write.label)

    def _changes(self, after: int) -> Changed:
        sql = "SELECT key, header, changed FROM gameod_records WHERE changed > ? ORDER BY changed"
        rows = self._database.execute(f"{sql} LIMIT {PAGE}", after)
        records = [record for key, header, _ in rows if (record := listed_record(key, header))]
        return Changed(records, last=rows[-1][2] if rows else after, more=len(rows) == PAGE)

    def _newer(self, records: list[Record]) -> list[Record]:
        places = ", ".join("?" * len(records))
        sql = f"SELECT key, header FROM gameod_records WHERE key IN ({places})"
        own = dict(self._database.execute(sql, *(record.key for record in records)))
        newer = []
        for record in records:
            ours = listed_record(record.key, own.get(record.key, _BLANK))
            if ours and (record.version > ours.version or record.promised > ours.promised):
                newer.append(record)
        return newer

    def _merge_all(self, records: list[Record]) -> None:
        for record in records:
            self._merge(record)

    def _merge(self, theirs: Record) -> None:
        try:
            ours = self._header(theirs.key)
        except Damaged:
            return  # it may have been newer than theirs, so only an operator may replace it
        latest = theirs if theirs.version > ours.version else ours
        if latest is theirs:
            self._put_parts(theirs.key, theirs.parts, whole=True)
        promised = max(ours.promised, theirs.promised)
        self.put_header(theirs.key, promised, latest.version, latest.label)

    def _find_players(self, game: str, who: str) -> dict[str, str]:
        prefix = profile_key(game, "")
        sql = "SELECT key, label FROM gameod_records WHERE folded = ? OR key = ?"
        rows = self._database.execute(sql, who.lower(), prefix + who.lower())
        found = {k.removeprefix(prefix): name for k, name in rows if k.startswith(prefix) and name}
        return results.find_players(self._database, game, who) | found


def listed_record(key: str, header: str) -> Record | None:
    try:
        return msgspec.json.decode(header, type=Header).record(key, "")
    except (msgspec.DecodeError, TypeError):
        return None
