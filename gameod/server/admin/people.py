"""The people in all of a server's rooms, at any mirror, and the names that none may take."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gameod.net.rate_limits import source
from gameod.protocol.names import OPERATOR, look_alike, skeletons
from gameod.server.bans import network_of
from gameod.server.room import Room
from gameod.server.simulation.admin_state import Occupant

_NUMBER_SKELETON = "[l2-9][ol2-9]*"


class Person(NamedTuple):
    """A player as an operator names and finds them."""

    name: str
    room: str
    address: str
    token: bytes
    key: str


def people(rooms: Iterable[Room]) -> Iterator[Person]:
    """Those who have a seat, and those at this mirror who are about to."""
    for room in rooms:
        timeline = room.timeline
        for token, session in room.players.sessions.items():
            if not timeline or token not in timeline.by_token:
                name = session.hello.name
                yield Person(name, room.context.name, session.host, token, session.key)
        if timeline:
            for player, occupant in timeline.admin_state.occupants.items():
                if occupant.address:
                    yield person_of(room, timeline.players[player].name, occupant)


def person_of(room: Room, name: str, occupant: Occupant) -> Person:
    return Person(name, room.context.name, occupant.address, occupant.token, occupant.key)


def tokens_at(rooms: Iterable[Room], host: str) -> set[bytes]:
    """Of the people at one address. Quicker than `people`, since each join asks."""
    address, tokens = source(host), set[bytes]()
    for room in rooms:
        tokens.update(
            t for t, session in room.players.sessions.items() if source(session.host) == address
        )
        occupants = room.timeline.admin_state.occupants.values() if room.timeline else ()
        tokens.update(each.token for each in occupants if source(each.address) == address)
    return tokens


def check_unreserved(name: str, mirrors: Iterable[str]) -> None:
    """Raises ValueError for a name that would pass for something other than a player."""
    if look_alike(name, OPERATOR):
        raise ValueError(f"a player may not be called {name}: that is the operator's name")
    if network_of(name):
        raise ValueError(f"a player may not be called {name}: that is an IP address")
    for prefix in (each for mirror in mirrors for each in skeletons(f"bot-{mirror}")):
        pattern = re.escape(prefix) + _NUMBER_SKELETON
        if any(re.fullmatch(pattern, skeleton) for skeleton in skeletons(name)):
            raise ValueError(f"a player may not be called {name}: that is a bot's name")
