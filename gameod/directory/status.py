"""What a directory's status page and metrics are made of, as JSON values."""

from typing import Any, NamedTuple

from gameod.directory.claims import together
from gameod.directory.messages import MAX_CONTACTS, ListedAddress, Listing
from gameod.directory.registry import Registry
from gameod.net.address import DEFAULT_ROOM, Address
from gameod.net.text import printable

MAX_SHOWN = 200
"""Entries in the list. The counts include the rest."""


class _Group(NamedTuple):
    """A match with its mirrors, or a broadcast with its relays."""

    listing: Listing
    contacts: list[ListedAddress]

    @property
    def people(self) -> int:
        return max(self.listing.players - self.listing.bots, 0) + self.listing.spectators


def directory_figures(registry: Registry) -> dict[str, Any]:
    groups = _fullest_first(registry)
    counts = {}
    for kind in "join", "watch":
        alike = [group for group in groups if group.listing.kind == kind]
        counts[kind] = {
            "entries": len(alike),
            "endpoints": sum(len(group.contacts) for group in alike),
            "people": sum(group.people for group in alike),
        }
    return {"counts": counts, "entries": [_entry(group) for group in groups[:MAX_SHOWN]]}


def browsable_matches(registry: Registry) -> list[dict[str, Any]]:
    """For the directory's page, the fullest first. Only one with `--web` has a link."""
    return [_match(group) for group in _fullest_first(registry)[:MAX_SHOWN]]


def _fullest_first(registry: Registry) -> list[_Group]:
    groups = [
        _Group(together([each.listing for each in group]), [each.contact for each in group])
        for group in registry.groups("")
    ]
    return sorted(groups, key=lambda group: -group.people)


def _match(group: _Group) -> dict[str, Any]:
    listing = group.listing
    contacts = [contact for contact in group.contacts if contact.web]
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


def _entry(group: _Group) -> dict[str, Any]:
    listing = group.listing
    return {
        "kind": listing.kind,
        "title": printable(listing.title),
        "game": printable(listing.game),
        "room": printable(listing.room),
        "password": listing.password,
        "people": group.people,
        "bots": listing.bots,
        "seats": listing.seats,
        "endpoints": len(group.contacts),
        "addresses": [str(Address(each.host, each.port)) for each in group.contacts[:MAX_CONTACTS]],
    }
