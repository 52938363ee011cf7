"""A server, as a `Node`: it answers hellos, and runs its rooms."""

import hmac
from collections.abc import Callable
from random import Random

from msgspec.structs import replace

from gameod.mirror.bans import Bans
from gameod.mirror.guest import seat_token
from gameod.mirror.masters import check_privacy, doubt_master
from gameod.mirror.orders import Orders
from gameod.mirror.people import check_unreserved, tokens_at
from gameod.mirror.room import Room
from gameod.mirror.rooms import Rooms
from gameod.mirror.settings import Settings
from gameod.wire.admin import Office
from gameod.wire.admission import (
    AdminHello,
    Farewell,
    Greeting,
    MasterHello,
    MirrorHello,
    Ping,
    PlayerHello,
    WatchHello,
    prove,
)
from gameod.wire.codec import Malformed
from gameod.wire.crowds import MAX_PER_ADDRESS, Allowances, source, too_many
from gameod.wire.names import skeletons
from gameod.wire.switchboard import Call, Endpoint, Switchboard
from gameod.wire.text import checked_name, checked_room

JOIN_RATE, JOIN_BURST = 1 / 64, 4
"""A second and at once, for each player that an address may have. A final refusal counts too."""


class Server(Endpoint):
    def __init__(
        self,
        settings: Settings,
        random: Random,
        now: float,
        switchboard: Callable[..., Switchboard] = Switchboard,
    ) -> None:
        self.settings, self._door = settings, _Door(settings)
        super().__init__(board := switchboard(self._run, self._door, random, now))
        bans = Bans(settings.bans, settings.keep_bans, settings.ban_clock)
        self.rooms = Rooms(board, settings, bans, random)
        orders = Orders(settings, self.rooms, bans, self._told_to_drain)
        self.on_drain: Callable[[], object] = lambda: None
        """Called when an operator has told it to drain."""
        self._office = Office(board, settings.admin_secret, orders.carry_out)
        self._door.connect(board, self.rooms, bans, self._office)

    @property
    def room(self) -> Room:
        """The main room."""
        return self.rooms.main

    def drain(self, now: float) -> None:
        """Hand the players to other mirrors, and then leave every match."""
        self.rooms.draining = True
        for room in self.rooms:
            room.drain(now)

    @property
    def drained(self) -> bool:
        return self.rooms.draining and all(room.drained for room in self.rooms)

    def _told_to_drain(self) -> None:
        if not self.rooms.draining:
            self.drain(self._board.now)
            self.on_drain()

    def _run(self, now: float) -> float:
        due = self.rooms.tick(now)
        self._office.tick(now)
        return due


class _Door:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        skeletons(settings.name)  # or the first player would wait for Unicode's tables
        places = max(settings.max_per_address, MAX_PER_ADDRESS)
        self._joins = Allowances(JOIN_RATE * places, JOIN_BURST * places)

    def connect(self, board: Switchboard, rooms: Rooms, bans: Bans, office: Office) -> None:
        self._board, self._rooms, self._bans, self._office = board, rooms, bans, office

    def secured(self, call: Call, now: float) -> None:
        """Whoever dialled speaks first."""

    def failed(self, call: Call, farewell: Farewell, now: float) -> None:
        """Nothing is kept for a stream before its hello."""

    def heard(self, call: Call, message: Greeting, now: float) -> None:
        refusal = None
        if isinstance(message, Ping):
            self._board.say(call, message)
        elif isinstance(message, PlayerHello):
            refusal = self._join(call, message, now)
        elif isinstance(message, MirrorHello):
            refusal = self._mirror(call, message, now)
        elif isinstance(message, MasterHello):
            refusal = self._master(call, message, now)
        elif isinstance(message, AdminHello):
            self._office.hear(call, message, now)
        elif isinstance(message, WatchHello):
            refusal = Farewell("this is a game server and not a relay: join it with `gameod play`")
        else:
            raise Malformed("not a hello")
        if refusal:
            self._board.hang_up(call, refusal)

    def _join(self, call: Call, hello: PlayerHello, now: float) -> Farewell | None:
        """Bounds guesses at passwords, and the work and the log lines that coming and going make.

        A crowd that retries while a mirror is stopping or has no majority uses nothing up.
        """
        joins = self._joins.of(call.security.host, now)
        if joins.left(now) < 1:
            self._board.complain(f"refused {source(call.security.host)}: too many joins", now)
            return Farewell("too many joins from your address: try again in a moment", final=False)
        refusal = self._player(call, hello, now)
        if call.route or (refusal and refusal.final):
            joins.spend(1)
        return refusal

    def _player(self, call: Call, hello: PlayerHello, now: float) -> Farewell | None:
        try:
            hello = replace(hello, name=checked_name(hello.name), room=checked_room(hello.room))
            mirrors = self._settings.name, *self._rooms.main.mirroring.peers.linked
            check_unreserved(hello.name, mirrors)
        except ValueError as error:
            return Farewell(str(error))
        password, host = self._settings.password, call.security.host
        if password and not hmac.compare_digest(hello.password.encode(), password.encode()):
            return Farewell("wrong password" if hello.password else "this server needs a password")
        token = seat_token(hello.token)
        seated = (room.name_of(token) for room in self._rooms if room.plaque.name == hello.room)
        if reason := self._bans.refusal(next(filter(None, seated), hello.name), host):
            return Farewell(reason)
        address, limit = source(host), self._settings.max_per_address
        if len(tokens_at(self._rooms, host) - {token}) >= limit:
            self._board.complain(f"refused {address}: --max-per-address is {limit}", now)
            return Farewell(too_many("players", limit))
        key = hello.room_password or ("" if password else hello.password)
        room = self._rooms.for_player(hello.room, key, host, now)
        if isinstance(room, Farewell):
            return room
        room.admit(call, hello, now)
        return None

    def _mirror(self, call: Call, hello: MirrorHello, now: float) -> Farewell | None:
        secret, room = self._settings.secret, self._rooms.main
        proof = prove(secret, call.security.binding, dialler=True)
        proven = secret and hmac.compare_digest(hello.proof, proof)
        # The main room refuses any other, so that no room is opened for it.
        if proven and not room.mirroring.peers.terms.disagreement(hello, call.security.binding):
            found = self._rooms.for_mirror(hello, now)
            if isinstance(found, Farewell):
                return found
            room = found
        room.mirroring.peers.answer(call, hello, now)
        return None

    def _master(self, call: Call, hello: MasterHello, now: float) -> Farewell | None:
        if refusal := doubt_master(call, hello, self._settings.secret):
            return refusal
        if not (room := self._rooms.named(hello.room.lower())):
            return Farewell("that room is not open yet", final=False)
        if refusal := check_privacy(hello, self._settings, room.plaque.lock):
            return refusal
        room.admit_master(call, hello, now)
        return None
