"""A server and a relay that can be found: they register, and tell a browser what they are."""

import functools
import math
from collections.abc import Callable, Collection, Mapping, MutableMapping
from random import Random

from attrs import field, frozen

from gameod.broadcast.packets import Programme
from gameod.broadcast.recording import Recorder
from gameod.broadcast.relay import Relay
from gameod.broadcast.settings import RelaySettings
from gameod.broadcast.stock import Stock
from gameod.directory.claims import MatchKey, stretched
from gameod.directory.directories import Directories, directories
from gameod.directory.messages import (
    LABEL_LIMIT,
    Claim,
    Door,
    Figures,
    Inquiry,
    MatchClaim,
    RelayClaim,
    unwrap,
    wrap,
)
from gameod.directory.registrar import Registrar
from gameod.mirror.match import State
from gameod.mirror.server import Server
from gameod.mirror.settings import Settings
from gameod.wire.address import DEFAULT_ROOM
from gameod.wire.admission import Bulletin, Farewell, Greeting
from gameod.wire.switchboard import Call, Caller, Switchboard

LOOK_SECONDS = 0.04
MAX_INQUIRY_BYTES = 256
"""On one stream, since each answer costs a signature."""


@frozen(kw_only=True)
class Publicity:
    directory: Directories | None = field(default=None, converter=directories)
    lan: bool = False
    title: str = ""
    """Of a server. A broadcast's is in its programme."""

    @property
    def wanted(self) -> bool:
        return self.lan or self.directory is not None


Claims = Mapping[str, Callable[[bytes], Claim]]
"""What is to be listed now, by room. Each makes its claim for a TLS connection's binding."""


class _Herald:
    """Stands before a node's own door, and takes a turn after its tick."""

    def __init__(
        self,
        noun: str,
        settings: Settings | RelaySettings,
        publicity: Publicity,
        claims: Callable[[], Claims],
        known: MutableMapping[str, str] | None = None,
    ) -> None:
        self._known = {} if known is None else known
        self._noun, self._publicity, self._claims = noun, publicity, claims
        host = settings.advertise.encode("idna").decode()
        self._me = Door(host, settings.port, settings.fingerprint)
        self._registrars: dict[str, Registrar] = {}
        self._listed: Claims = {}
        self._retired, self._due = False, -math.inf

    def switchboard(
        self, run: Callable[[float], float], door: Caller, random: Random, now: float
    ) -> Switchboard:
        self._run, self._door, self._random = run, door, random
        self._board = Switchboard(self._tick, self, random, now)
        return self._board

    def retire(self) -> None:
        self._retired = True
        self._keep_only(())

    def _keep_only(self, rooms: Collection[str]) -> None:
        for room in [room for room in self._registrars if room not in rooms]:
            self._registrars.pop(room).withdraw()

    def _tick(self, now: float) -> float:
        due, directory = self._run(now), self._publicity.directory
        if directory and not self._retired and now >= self._due:
            self._due, self._listed = now + LOOK_SECONDS, self._claims()
            self._keep_only(self._listed)
            for room in self._listed:
                if room not in self._registrars:
                    claim = functools.partial(self._claim, room)
                    self._registrars[room] = Registrar(
                        self._board, directory, self._me, claim, self._random, self._known
                    )
                self._registrars[room].tick(now)
        return due

    def _claim(self, room: str, binding: bytes) -> Claim:
        return self._listed[room](binding)

    def secured(self, call: Call, now: float) -> None:
        self._door.secured(call, now)

    def heard(self, call: Call, message: Greeting, now: float) -> None:
        if not isinstance(message, Bulletin):
            self._door.heard(call, message, now)
            return
        listed = self._publicity.wanted and not self._retired
        if not isinstance(unwrap(message), Inquiry):
            farewell = Farewell(f"this is a {self._noun} and not a directory")
        elif call.received > MAX_INQUIRY_BYTES:
            farewell = Farewell("too many inquiries")
        elif not (claim := self._claims().get(DEFAULT_ROOM) if listed else None):
            farewell = Farewell(f"this {self._noun} is not listed", final=False)
        else:
            self._board.say(call, wrap(claim(call.security.binding)))
            return
        self._board.hang_up(call, farewell)
        self.failed(call, farewell, now)

    def failed(self, call: Call, farewell: Farewell, now: float) -> None:
        self._door.failed(call, farewell, now)


class ListedServer(Server):
    """Each room without a password of its own is listed while it has its match and a majority."""

    def __init__(
        self,
        settings: Settings,
        publicity: Publicity,
        random: Random,
        now: float,
        known: MutableMapping[str, str] | None = None,
    ) -> None:
        self._title, self._in_directory = publicity.title, publicity.directory is not None
        shared = settings.secret and publicity.wanted
        seed = stretched(settings.secret) if shared else random.randbytes(32)
        self._key = functools.lru_cache(2048)(functools.partial(MatchKey, seed))
        self._herald = _Herald("game server", settings, publicity, self._claims, known)
        super().__init__(settings, random, now, self._herald.switchboard)

    def drain(self, now: float) -> None:
        self._herald.retire()
        super().drain(now)

    def _claims(self) -> Claims:
        if self._in_directory:
            self.rooms.keep_a_spare(self._board.now)
        return {
            room.plaque.name: functools.partial(
                self._claim, room.plaque.name, match.id, match.state
            )
            for room in self.rooms
            if (match := room.mirroring.match) and match.state
            if room.mirroring.membership.working and not room.plaque.lock
        }

    def _claim(self, room: str, match: str, state: State, binding: bytes) -> Claim:
        settings, key, settlement = self.settings, self._key(room, match), state.settlement
        players, locked = settlement.players.values(), settlement.conduct.roster is not None
        figures = Figures(
            key=key.public,
            kind="join",
            game=settings.game_name[:LABEL_LIMIT],
            title=self._title,
            password=bool(settings.password),
            seats=len(players) if locked else settings.max_players,
            room=room,
            players=len(players),
            bots=sum(player.skill > 0 for player in players),
        )
        return MatchClaim(figures, key.prove(binding))


class ListedRelay(Relay):
    """Listed while its broadcast goes on."""

    STALE_SECONDS = 10.0

    def __init__(
        self,
        settings: RelaySettings,
        publicity: Publicity,
        random: Random,
        now: float,
        recorder: Recorder | None = None,
    ) -> None:
        self._signed = b""
        self._herald = _Herald("relay", settings, publicity, self._claims, settings.known)
        super().__init__(settings, random, now, recorder, self._herald.switchboard)

    def close(self, now: float) -> None:
        self._herald.retire()
        super().close(now)

    def tuned(self, programme: Programme, raw: bytes, stock: Stock, now: float) -> None:
        self._signed = raw
        super().tuned(programme, raw, stock, now)

    def _claims(self) -> Claims:
        stock = self.feeder.stock
        stale = stock.newest >= 0 and stock.lag(self._board.now) > self.STALE_SECONDS
        return {DEFAULT_ROOM: self._claim} if self._signed and not stale else {}

    def _claim(self, binding: bytes) -> Claim:
        feeder = self.feeder
        return RelayClaim(self._signed, feeder.spectators, feeder.room, feeder.free)
