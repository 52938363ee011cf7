"""A server and a relay that can be found: they register, and tell a browser what they are."""

import functools
import math
from collections.abc import Callable, Collection, MutableMapping
from random import Random

from attrs import field, frozen

from gameod.broadcast.delivery.packet_history import PacketHistory
from gameod.broadcast.format.packets import Programme
from gameod.broadcast.format.recording import Recorder
from gameod.broadcast.relay.relay import Relay
from gameod.broadcast.settings import RelaySettings
from gameod.directory.claims import MatchKey, stretched
from gameod.directory.directories import Directories, directories
from gameod.directory.messages import (
    LABEL_LIMIT,
    Claim,
    Inquiry,
    ListedAddress,
    Listing,
    MatchClaim,
    RelayClaim,
    unwrap,
    wrap,
)
from gameod.directory.registrar import Registrar
from gameod.gateway.client import GatewayAccess
from gameod.net.address import DEFAULT_ROOM, WebScheme
from gameod.net.endpoint import ConnectionHandler, Endpoint, TlsConnection
from gameod.net.handshake import Farewell
from gameod.net.message import Message
from gameod.protocol.directory_client import DirectoryEnvelope
from gameod.protocol.handshake import new_endpoint
from gameod.server.cluster.match import MatchState
from gameod.server.placement import IDLE_ROOM
from gameod.server.server import Server
from gameod.server.settings import ServerSettings

CLAIMS_SECONDS = 0.04
MAX_INQUIRY_BYTES = 256
"""On one stream, since each answer costs a signature."""


@frozen(kw_only=True)
class Publicity:
    """Where a server or a relay lets itself be found, and under which title."""

    directory: Directories | None = field(default=None, converter=directories)
    lan: bool = False
    title: str = ""
    """Of a server. A broadcast's is in its programme."""
    gateway: GatewayAccess | None = None
    router: bool = False
    """Whether to have the home's router open the port, if there is no gateway."""
    web: WebScheme = ""
    """The scheme of its own links, if it serves browsers."""
    websockets: bool = False
    """Whether browsers may fail over to it, though it serves them no page."""

    @property
    def wanted(self) -> bool:
        return self.lan or self.directory is not None


Claims = dict[str, Callable[[bytes], Claim]]
"""What is to be listed now, by room. Each makes its claim for a TLS connection's binding."""


class _Announcer:
    """Wraps a node's acceptor, to answer inquiries, and its tick, to keep it registered."""

    def __init__(
        self,
        noun: str,
        settings: ServerSettings | RelaySettings,
        publicity: Publicity,
        claims: Callable[[], Claims],
        known: MutableMapping[str, str] | None = None,
        main_room: str = DEFAULT_ROOM,
    ) -> None:
        self._main_room = main_room
        self._known = {} if known is None else known
        self._noun, self._publicity, self._claims = noun, publicity, claims
        self._address = self._own_address = settings.advertise, settings.port
        self._fingerprint = settings.fingerprint
        self._registrars: dict[str, Registrar] = {}
        self._listed: Claims = {}
        self._retired, self._due = False, -math.inf

    def make_endpoint(
        self, run: Callable[[float], float], acceptor: ConnectionHandler, random: Random, now: float
    ) -> Endpoint:
        self._run, self._acceptor, self._random = run, acceptor, random
        self._endpoint = new_endpoint(self._tick, self, random, now)
        return self._endpoint

    def retire(self) -> None:
        self._retired = True
        self._keep_only(())

    def _keep_only(self, rooms: Collection[str]) -> None:
        for room in [room for room in self._registrars if room not in rooms]:
            self._registrars.pop(room).withdraw()

    def _tick(self, now: float) -> float:
        due, directory = self._run(now), self._publicity.directory
        if directory and not self._retired and now >= self._due:
            self._due = now + CLAIMS_SECONDS
            self._listed = self._claims() if self._endpoint.is_reachable else {}
            self._listed.pop(IDLE_ROOM, None)  # which only answers inquiries
            address = self._endpoint.public_address or self._own_address
            self._keep_only(self._listed if address == self._address else ())
            self._address = address
            for room in self._listed:
                if room not in self._registrars:
                    claim = functools.partial(self._claim, room)
                    self._registrars[room] = Registrar(
                        self._endpoint, directory, self._me, claim, self._random, self._known
                    )
                self._registrars[room].tick(now)
        return due

    @property
    def _me(self) -> ListedAddress:
        host, port = self._address
        host = host.encode("idna").decode()
        return ListedAddress(host, port, self._fingerprint, web=self._endpoint.web)

    def _claim(self, room: str, binding: bytes) -> Claim:
        return self._listed[room](binding)

    def secured(self, connection: TlsConnection, now: float) -> None:
        self._acceptor.secured(connection, now)

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        if not isinstance(message, DirectoryEnvelope):
            self._acceptor.message_received(connection, message, now)
            return
        listed = self._publicity.wanted and not self._retired
        if not isinstance(unwrap(message), Inquiry):
            farewell = Farewell(f"this is a {self._noun} and not a directory")
        elif connection.received > MAX_INQUIRY_BYTES:
            farewell = Farewell("too many inquiries")
        elif not (claim := self._claims().get(self._main_room) if listed else None):
            farewell = Farewell(f"this {self._noun} is not listed", final=False)
        else:
            self._endpoint.send(connection, wrap(claim(connection.security.binding)))
            return
        self._endpoint.disconnect(connection, farewell)
        self.failed(connection, farewell, now)

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        self._acceptor.failed(connection, farewell, now)


class ListedServer(Server):
    """Each room without a password of its own is listed while it has its match and a majority."""

    def __init__(
        self,
        settings: ServerSettings,
        publicity: Publicity,
        random: Random,
        now: float,
        known: MutableMapping[str, str] | None = None,
    ) -> None:
        self._title, self._in_directory = publicity.title, publicity.directory is not None
        shared = settings.secret and publicity.wanted
        seed = stretched(settings.secret) if shared else random.randbytes(32)
        self._key = functools.lru_cache(2048)(functools.partial(MatchKey, seed))
        self._announcer = _Announcer(
            "game server", settings, publicity, self._claims, known, settings.main_room
        )
        super().__init__(settings, random, now, self._announcer.make_endpoint)

    def drain(self, now: float) -> None:
        self._announcer.retire()
        super().drain(now)

    def _claims(self) -> Claims:
        if self._in_directory:
            self.rooms.keep_a_spare(self._endpoint.now)
        return {
            room.context.name: functools.partial(
                self._claim, room.context.name, match.id, match.state
            )
            for room in self.rooms
            if (match := room.failover.match) and match.state
            if room.failover.membership.working and not room.context.lock
        }

    def _claim(self, room: str, match: str, state: MatchState, binding: bytes) -> Claim:
        settings, key, timeline = self.settings, self._key(room, match), state.timeline
        players, locked = timeline.players.values(), timeline.admin_state.roster is not None
        listing = Listing(
            key=key.public.hex(),
            kind="join",
            game=settings.game_name[:LABEL_LIMIT],
            title=self._title,
            password=bool(settings.password),
            seats=len(players) if locked else settings.max_players - len(timeline.seating.reserved),
            room=room,
            players=len(players),
            bots=sum(player.skill > 0 for player in players),
        )
        return MatchClaim(listing, key.prove(binding))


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
        self._announcer = _Announcer("relay", settings, publicity, self._claims, settings.known)
        super().__init__(settings, random, now, recorder, self._announcer.make_endpoint)

    def close(self, now: float) -> None:
        self._announcer.retire()
        super().close(now)

    def broadcast_began(
        self, programme: Programme, raw: bytes, history: PacketHistory, now: float
    ) -> None:
        self._signed = raw
        super().broadcast_began(programme, raw, history, now)

    def _claims(self) -> Claims:
        history = self.publisher.history
        stale = history.newest >= 0 and history.lag(self._endpoint.now) > self.STALE_SECONDS
        return {DEFAULT_ROOM: self._claim} if self._signed and not stale else {}

    def _claim(self, binding: bytes) -> Claim:
        publisher = self.publisher
        return RelayClaim(self._signed, publisher.spectators, publisher.room, publisher.free)
