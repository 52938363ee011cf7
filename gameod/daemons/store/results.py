"""The results in a store: one row for each match that has ended, whichever mirrors write it."""

import contextlib
from datetime import UTC, datetime

import msgspec

from gameod.daemons.store.database import Database
from gameod.server.disk import ReadResults
from gameod.server.results import Record

DELETED = "(deleted)"
"""Stands in a result for the name of a player whose data is deleted."""


def stamped(record: Record) -> Record:
    return {"time": datetime.now(UTC).isoformat(timespec="seconds"), **record}


def add(database: Database, game: str, record: Record) -> None:
    """`record` is stamped, and has each person's id by name as its `ids`."""
    result = {name: value for name, value in record.items() if name != "ids"}
    id = f"{record['match']}/{record['tick']:012}/{record['reason']}"
    row = id, game, record["time"], msgspec.json.encode(result).decode()
    database.insert("gameod_results", [row], "ON CONFLICT DO NOTHING")
    people = [(player, id, name, name.lower()) for name, player in record.get("ids", {}).items()]
    database.insert("gameod_standings", people, "ON CONFLICT DO NOTHING")


def read(database: Database, request: ReadResults) -> list[Record]:
    sql, values = "SELECT result FROM gameod_results WHERE game = ?", [request.game]
    if request.player:
        sql += " AND id IN (SELECT result FROM gameod_standings WHERE player = ?)"
        values.append(request.player)
    rows = database.execute(f"{sql} ORDER BY time DESC, id DESC LIMIT ?", *values, request.most)
    records = []
    for (text,) in reversed(rows):
        with contextlib.suppress(msgspec.DecodeError):  # one damaged row must not hide the rest
            records.append(msgspec.json.decode(text, type=Record))
    return records


def find_players(database: Database, game: str, who: str) -> dict[str, str]:
    sql = """SELECT player, name FROM gameod_standings
        JOIN gameod_results ON id = gameod_standings.result
        WHERE game = ? AND (folded = ? OR player = ?)"""
    return dict(database.execute(sql, game, who.lower(), who.lower()))


def forget_player(database: Database, game: str, player: str) -> None:
    """The others' places stay as they were."""
    sql = """SELECT id, name, gameod_results.result FROM gameod_standings
        JOIN gameod_results ON id = gameod_standings.result WHERE player = ? AND game = ?"""
    for id, name, text in database.execute(sql + database.row_lock, player, game):
        record = msgspec.json.decode(text, type=Record)
        for row in record["standings"]:
            if row["name"] == name:
                row["name"] = DELETED
        text = msgspec.json.encode(record).decode()
        database.execute("UPDATE gameod_results SET result = ? WHERE id = ?", text, id)
        database.execute("DELETE FROM gameod_standings WHERE player = ? AND result = ?", player, id)
