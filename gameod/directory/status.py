"""What a directory's status page and metrics are made of, as JSON values."""

from typing import Any

from gameod.directory.claims import together
from gameod.directory.messages import MAX_CONTACTS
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
        entry["doors"] = [
            str(Address(each.contact.host, each.contact.port)) for each in entry["doors"]
        ]
    return {"counts": counts, "entries": shown}


def _entry(group: list[Registration]) -> dict[str, Any]:
    listing = together([each.listing for each in group])
    return {
        "kind": listing.kind,
        "title": listing.title,
        "game": listing.game,
        "room": listing.room,
        "password": listing.password,
        "people": max(listing.players - listing.bots, 0) + listing.spectators,
        "bots": listing.bots,
        "seats": listing.seats,
        "endpoints": len(group),
        "doors": group[:MAX_CONTACTS],
    }
