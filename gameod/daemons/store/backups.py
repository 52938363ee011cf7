"""What an operator does to a whole store: looks into it, copies it, and puts a copy back."""

import contextlib
import itertools
import os
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from gameod.daemons.store.database import COLUMNS, Database, Sqlite, StoreError
from gameod.daemons.store.records import Damaged, Records, listed_record
from gameod.errors import explained
from gameod.protocol.store import Lease, Record, Version
from gameod.runtime.files.private import write_private
from gameod.server.saves import format
from gameod.server.store.tasks import Unreadable

PAGE = 1000
"""Rows that are read at once."""
_KEYS = {"gameod_parts": 2, "gameod_standings": 2}
"""How many of a table's first columns are its primary key, if not one."""


def inspect(database: Database) -> dict[str, Any]:
    """Reads and checks every record, as of one moment."""
    records, rooms, problems = Records(database), [], []
    profiles: Counter[str] = Counter()
    database.begin(snapshot=True)
    for page in _pages(database, "gameod_records"):
        for key, *_ in page:
            try:
                record = records.read(key, lock=False)
                if format.HEAD in record.parts:
                    rooms.append(_room(record))
                elif record.parts.keys() & {format.DATA, format.HOLDER}:
                    profiles["in rooms" if format.HOLDER in record.parts else "free"] += 1
            except (Damaged, Unreadable) as error:
                problems.append(str(error))
    ((results,),) = database.execute("SELECT count(*) FROM gameod_results")
    database.rollback()
    return {
        "store": database.name,
        "profiles": profiles.total(),
        "profiles_in_rooms": profiles["in rooms"],
        "results": results,
        "saves": rooms,
        "problems": problems,
    }


def _room(record: Record) -> dict[str, Any]:
    name, parts = f"the save {record.key}", record.parts
    head = format.read_part(parts, format.HEAD, format.Head, name)
    game, _, rest = record.key.partition("/room/")
    group, _, room = rest.partition("/")
    return {
        "game": game,
        "group": group,
        "room": room,
        "saved": datetime.fromtimestamp(head.time / 1000, UTC).isoformat(timespec="seconds"),
        "tick": record.version.tick,
        "save_version": format.read_layout(parts, format.LAYOUT, name).version,
        "profiles": sum(part.startswith(format.PROFILE) for part in parts),
        "bytes": sum(map(len, parts.values())),
        "stopped": format.CLOSED in parts,
    }


def back_up(source: Database, path: Path) -> None:
    """Of one moment, even while servers run. The file is whole, or it is not there."""
    if path.exists():
        raise StoreError(f"{path} is there already: name a new file")
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    with explained(f"cannot write {path}"):
        write_private(partial, b"")
        try:
            copy = Sqlite(partial)
            with contextlib.closing(copy):
                copy.begin()
                _copy_tables(source, copy)
                copy.commit()
                copy.execute("PRAGMA journal_mode = DELETE")
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def restore(backup: Database, target: Database) -> None:
    """In one transaction. A room that still runs from a shared store then goes back to its save."""
    if problems := inspect(backup)["problems"]:
        raise StoreError(f"{problems[0]}: nothing is restored")
    records = Records(target)
    target.begin()
    if target.shared:
        target.execute(f"LOCK TABLE {', '.join(COLUMNS)}")
    promises = _promises(target) if target.shared else {}
    for table in COLUMNS:
        target.execute(f"DELETE FROM {table}")
    _copy_tables(backup, target)
    for key, promised in promises.items():
        record = records.read(key, names=())
        number = max(promised.number, record.promised.number) + 1
        records.put_header(
            key, Lease(number), Version(Lease(number), record.version.tick), record.label
        )
    target.set_meta("votes", "yes")
    target.commit()


def _promises(database: Database) -> dict[str, Lease]:
    """Of the rooms. Those of a damaged row are not known."""
    rows = database.execute("SELECT key, header FROM gameod_records WHERE key LIKE ?", "%/room/%")
    listed = (listed_record(key, header) for key, header in rows)
    return {record.key: record.promised for record in listed if record}


def _copy_tables(source: Database, target: Database) -> None:
    source.begin(snapshot=True)
    changes = itertools.count(1)
    for table in COLUMNS:
        for page in _pages(source, table):
            if table == "gameod_records":
                page = [(*row[:-1], next(changes)) for row in page]
            target.insert(table, page)
    source.rollback()


def _pages(database: Database, table: str) -> Iterator[list[Any]]:
    columns, size = COLUMNS[table], _KEYS.get(table, 1)
    key, places = ", ".join(columns[:size]), ", ".join("?" * size)
    sql = f"SELECT {', '.join(columns)} FROM {table} WHERE ({key}) > ({places}) ORDER BY {key}"
    last = [""] * size
    while page := database.execute(f"{sql} LIMIT {PAGE}", *last):
        yield page
        last = list(page[-1][:size])
