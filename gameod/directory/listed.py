"""A server and a relay that can be found: they register, and tell a browser what they are."""

from collections.abc import Callable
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
from gameod.mirror.server import Server
from gameod.mirror.settings import Settings
from gameod.wire.address import DEFAULT_ROOM
from gameod.wire.admission import Bulletin, Farewell, Greeting
from gameod.wire.switchboard import Call, Caller, Switchboard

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


class _Herald:
    """Stands before a node's own door, and takes a turn after its tick."""

    def __init__(
        self,
        noun: str,
        settings: Settings | RelaySettings,
        publicity: Publicity,
        is_open: Callable[[], bool],
        claim: Callable[[bytes], Claim],
    ) -> None:
        self._noun, self._publicity, self._is_open, self._claim = noun, publicity, is_open, claim
        host = settings.advertise.encode("idna").decode()
        self._me = Door(host, settings.port, settings.fingerprint)
        self._registrar: Registrar | None = None
        self._retired = False

    def switchboard(
        self, run: Callable[[float], float], door: Caller, random: Random, now: float
    ) -> Switchboard:
        self._run, self._door = run, door
        self._board = Switchboard(self._tick, self, random, now)
        if directory := self._publicity.directory:
            self._registrar = Registrar(self._board, directory, self._me, self._claim, random)
        return self._board

    def retire(self) -> None:
        self._retired = True
        if self._registrar:
            self._registrar.withdraw()

    def _tick(self, now: float) -> float:
        due = self._run(now)
        if self._registrar and not self._retired:
            if self._is_open():
                self._registrar.tick(now)
            else:
                self._registrar.withdraw()
        return due

    def secured(self, call: Call, now: float) -> None:
        self._door.secured(call, now)

    def heard(self, call: Call, message: Greeting, now: float) -> None:
        if not isinstance(message, Bulletin):
            self._door.heard(call, message, now)
            return
        if not isinstance(unwrap(message), Inquiry):
            farewell = Farewell(f"this is a {self._noun} and not a directory")
        elif call.received > MAX_INQUIRY_BYTES:
            farewell = Farewell("too many inquiries")
        elif self._retired or not (self._publicity.wanted and self._is_open()):
            farewell = Farewell(f"this {self._noun} is not listed", final=False)
        else:
            self._board.say(call, wrap(self._claim(call.security.binding)))
            return
        self._board.hang_up(call, farewell)
        self.failed(call, farewell, now)

    def failed(self, call: Call, farewell: Farewell, now: float) -> None:
        self._door.failed(call, farewell, now)


class ListedServer(Server):
    """Listed while it has the match and a majority."""

    def __init__(
        self, settings: Settings, publicity: Publicity, random: Random, now: float
    ) -> None:
        self._settings, self._title = settings, publicity.title
        shared = settings.secret and publicity.wanted
        self._seed = stretched(settings.secret) if shared else random.randbytes(32)
        self._key: MatchKey | None = None
        self._herald = _Herald("game server", settings, publicity, self._is_open, self._claim)
        super().__init__(settings, random, now, self._herald.switchboard)

    def drain(self, now: float) -> None:
        self._herald.retire()
        super().drain(now)

    def _is_open(self) -> bool:
        mirroring = self.room.mirroring
        return bool(mirroring.match and mirroring.match.state and mirroring.membership.working)

    def _claim(self, binding: bytes) -> Claim:
        settings, match = self._settings, self.room.mirroring.match
        assert match and match.state
        if not self._key or self._key.match != match.id:
            self._key = MatchKey(self._seed, DEFAULT_ROOM, match.id)
        players = match.state.settlement.players.values()
        figures = Figures(
            key=self._key.public,
            kind="join",
            game=settings.game_name[:LABEL_LIMIT],
            title=self._title,
            password=bool(settings.password),
            seats=settings.max_players,
            room=DEFAULT_ROOM,
            players=len(players),
            bots=sum(player.skill > 0 for player in players),
        )
        return MatchClaim(figures, self._key.prove(binding))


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
        self._herald = _Herald("relay", settings, publicity, self._is_open, self._claim)
        super().__init__(settings, random, now, recorder, self._herald.switchboard)

    def close(self, now: float) -> None:
        self._herald.retire()
        super().close(now)

    def tuned(self, programme: Programme, raw: bytes, stock: Stock, now: float) -> None:
        self._signed = raw
        super().tuned(programme, raw, stock, now)

    def _is_open(self) -> bool:
        stock = self.feeder.stock
        stale = stock.newest >= 0 and stock.lag(self._board.now) > self.STALE_SECONDS
        return bool(self._signed) and not stale

    def _claim(self, binding: bytes) -> Claim:
        feeder = self.feeder
        return RelayClaim(self._signed, feeder.spectators, feeder.room, feeder.free)
