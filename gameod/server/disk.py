"""What a mirror needs of the place where it keeps records, and what it asks of its own alone."""

from concurrent.futures import Future
from typing import Any, Protocol

from attrs import frozen

from gameod.game import AnyGame
from gameod.protocol.store import Record, Request

DEFAULT_GROUP = "default"
"""That of mirrors whose disks are their own."""


def needs_store(game: AnyGame) -> bool:
    """Whether it has things to lose, so that a room waits for the store and takes a lease."""
    return game.persistent or game.profile_type is not None


def uses_store(game: AnyGame) -> bool:
    return needs_store(game) or game.resumable


def room_key(game: str, group: str, room: str) -> str:
    return f"{game}/room/{group}/{room}"


def is_room(key: str) -> bool:
    return "/room/" in key


def profile_key(game: str, id: str) -> str:
    return f"{game}/profile/{id}"


@frozen
class Merge:
    """Takes the promise and the version of each record, where those are newer."""

    records: list[Record]


@frozen
class Compare:
    """Is answered with those of these records whose promise or version is newer than the disk's."""

    records: list[Record]


@frozen
class BeginVoting:
    """Notes that the disk has caught up."""


@frozen
class ReadResults:
    """Is answered with a game's newest results, oldest first: all, or those of one player's id."""

    game: str
    most: int
    player: str = ""


@frozen
class FindPlayers:
    """Is answered with the name of each known player, by id, whose name or id is this text."""

    game: str
    who: str


LocalRequest = Request | Merge | Compare | BeginVoting | ReadResults | FindPlayers


class Disk(Protocol):
    @property
    def shared(self) -> bool:
        """Whether it is one database for all mirrors, and so a majority by itself."""

    @property
    def votes(self) -> bool:
        """Whether it had caught up when it was opened."""

    def submit(self, request: LocalRequest) -> Future[Any]:
        """Never waits. The result, which may be `Failed`, comes once any change is synced."""
