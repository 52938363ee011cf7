"""What a directory's status page and metrics are made of, as JSON values."""

from typing import Any

from gameod.directory.claims import together
from gameod.directory.messages import MAX_DOORS
from gameod.directory.registry import Registration, Registry
from gameod.net.address import Address
from gameod.net.text import printable

MAX_SHOWN = 200
"""Entries in the list. The counts include the rest."""


def directory_figures(registry: Registry) -> dict[str, Any]:
    entries = [_entry(group) for group in registry.groups("")]
    entries.sort(key=lambda entry: -entry["people"])
    counts = {}
    for kind in "join", "watch":
        alike = [entry for entry in entries if entry["kind"] == kind]
        sums = {key: sum(entry[key] for entry in alike) for key in ("endpoints", "people")}
        counts[kind] = {"entries": len(alike), **sums}
    shown = entries[:MAX_SHOWN]
    for entry in shown:
        entry |= {key: printable(entry[key]) for key in ("title", "game", "room")}
        entry["doors"] = [str(Address(each.door.host, each.door.port)) for each in entry["doors"]]
    return {"counts": counts, "entries": shown}


def _entry(group: list[Registration]) -> dict[str, Any]:
    figures = together([each.figures for each in group])
    return {
        "kind": figures.kind,
        "title": figures.title,
        "game": figures.game,
        "room": figures.room,
        "password": figures.password,
        "people": max(figures.players - figures.bots, 0) + figures.spectators,
        "bots": figures.bots,
        "seats": figures.seats,
        "endpoints": len(group),
        "doors": group[:MAX_DOORS],
    }
