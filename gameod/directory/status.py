"""What a directory's status page and metrics are made of, as JSON values."""

from typing import Any

from gameod.directory.claims import together
from gameod.directory.messages import MAX_CONTACTS
from gameod.directory.registry import Registration, Registry
from gameod.net.address import DEFAULT_ROOM, Address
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


def browsable_matches(registry: Registry) -> list[dict[str, Any]]:
    """For the directory's page, the fullest first. Only one with `--web` has a link."""
    groups = sorted(registry.groups(""), key=lambda group: -_entry(group)["people"])
    return [_match(group) for group in groups[:MAX_SHOWN]]


def _match(group: list[Registration]) -> dict[str, Any]:
    listing = together([each.listing for each in group])
    contacts = [each.contact for each in group if each.contact.web]
    link = ""
    if best := min(contacts, key=lambda contact: contact.vacancy, default=None):
        room = listing.room or DEFAULT_ROOM
        link = Address(best.host, best.port, room, best.fingerprint).link(best.web)
    return {
        "kind": listing.kind,
        "name": printable(listing.title),
        "game": printable(listing.game),
        "room": printable(listing.room),
        "players": listing.players + listing.spectators,
        "seats": listing.seats,
        "locked": listing.password,
        "link": link,
    }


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
