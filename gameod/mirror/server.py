"""A server, as a `Node`: it answers hellos, and runs its room."""

from collections.abc import Callable
from random import Random

from gameod.mirror.room import Room
from gameod.mirror.settings import Settings
from gameod.wire.address import DEFAULT_ROOM
from gameod.wire.admission import (
    Farewell,
    Greeting,
    MasterHello,
    MirrorHello,
    Ping,
    PlayerHello,
    WatchHello,
)
from gameod.wire.codec import Malformed
from gameod.wire.switchboard import Call, Endpoint, Switchboard
from gameod.wire.text import printable


class Server(Endpoint):
    def __init__(
        self,
        settings: Settings,
        random: Random,
        now: float,
        switchboard: Callable[..., Switchboard] = Switchboard,
    ) -> None:
        door = _Door()
        board = switchboard(lambda now: self.room.tick(now), door, random, now)
        self.room: Room = Room(board, settings, DEFAULT_ROOM, random)
        door.board, door.rooms = board, {DEFAULT_ROOM: self.room}
        super().__init__(board)

    def drain(self, now: float) -> None:
        """Hand the players to other mirrors, and then leave the match."""
        self.room.drain(now)

    @property
    def drained(self) -> bool:
        return self.room.drained


class _Door:
    board: Switchboard
    rooms: dict[str, Room]

    def secured(self, call: Call, now: float) -> None:
        """Whoever dialled speaks first."""

    def failed(self, call: Call, farewell: Farewell, now: float) -> None:
        """Nothing is kept for a stream before its hello."""

    def heard(self, call: Call, message: Greeting, now: float) -> None:
        if isinstance(message, Ping):
            self.board.say(call, message)
        elif isinstance(message, WatchHello):
            reason = "this is a game server and not a relay: join it with `gameod play`"
            self.board.hang_up(call, Farewell(reason))
        elif not isinstance(message, PlayerHello | MirrorHello | MasterHello):
            raise Malformed("not a hello")
        elif not (room := self.rooms.get(message.room)):
            self.board.hang_up(call, Farewell(f"there is no room {printable(message.room)!r} here"))
        elif isinstance(message, PlayerHello):
            room.admit(call, message, now)
        elif isinstance(message, MasterHello):
            room.admit_master(call, message, now)
        else:
            room.mirroring.peers.answer(call, message, now)
