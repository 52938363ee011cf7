"""Friends' mirrors in a child process: what a host's server grants, and a guest's own server."""

import functools
import random

import attrs
from twisted.application.service import Service
from twisted.internet.defer import Deferred
from twisted.internet.task import deferLater

from gameod.catalog import games_with
from gameod.client.mirror_offer import MirrorOfferer
from gameod.daemons.common.arena import NONE, served_pack
from gameod.daemons.hosting.options import HostOptions
from gameod.daemons.hosting.pipe import ChildSettings
from gameod.daemons.mirror_service import MirrorService
from gameod.directory.listed import Publicity
from gameod.errors import ServiceError, one_line
from gameod.game import AnyGame
from gameod.gateway.client import GatewayAccess, LeaseHolder
from gameod.net.address import Address
from gameod.net.handshake import Contact
from gameod.net.message import Malformed
from gameod.protocol.codec.game_codec import Codec
from gameod.protocol.friend_host import MAX_RULES_BYTES, MirrorGrant
from gameod.runtime.driver import Driver
from gameod.runtime.files.key_file import own_key
from gameod.runtime.files.user_folder import KnownServers, home
from gameod.runtime.reactor import steady_reactor
from gameod.server.friends import Friends, objection
from gameod.server.settings import ServerSettings

POLL_SECONDS = 0.1
HOPELESS_SECONDS = 20.0
"""A guest's mirror that has had no working match for so long ends, and so frees its players."""


def host_objection(game: AnyGame, options: HostOptions, settings: ServerSettings) -> str | None:
    """Why this host's guests may not run mirrors, if they may not."""
    if options.content not in ("", NONE):
        return "the match has content from a file, which friends lack"
    if len(Codec(game.rules_type).encode(settings.rules)) > MAX_RULES_BYTES:
        return "the rules are too large to pass on"
    return objection(game, options.friends)


def grant_of(settings: ServerSettings, lease: LeaseHolder | None) -> MirrorGrant:
    """Raises ValueError while the host waits for its gateway."""
    gateway, gateway_secret = None, ""
    if lease:
        access = lease.for_guests()
        address, gateway_secret = access.address, access.secret
        host = address.host.encode("idna").decode()
        gateway = Contact(access.party, host, address.port, address.fingerprint)
    return MirrorGrant(
        game=settings.game_name,
        secret=settings.secret,
        password=settings.password,
        rules=Codec(settings.game.rules_type).encode(settings.rules),
        open_rules=settings.open_rules,
        seats=settings.max_players,
        own_content=settings.own_content,
        gateway=gateway,
        gateway_secret=gateway_secret,
    )


def with_internet(publicity: Publicity, options: HostOptions) -> Publicity:
    gateway = None
    if options.gateway:
        gateway = GatewayAccess(address=options.gateway, secret=options.gateway_secret)
    return attrs.evolve(publicity, gateway=gateway, router=options.router)


class GuestService(Service):
    """Asks the server at `child.peers[0]` for a grant, and then runs a `mirror` of its match."""

    def __init__(self, child: ChildSettings) -> None:
        self._child = child
        self._games = games_with(child.options.game)
        self._key = own_key()
        self.mirror: MirrorService | None = None
        self.problem: str | None = None
        """Why there is no mirror."""

    def startService(self) -> None:
        self.running = True
        Deferred.fromCoroutine(self._run())

    def stopService(self) -> Deferred[None]:
        return Deferred.fromCoroutine(self.leave(patience=0))

    async def leave(self, patience: float) -> None:
        self.running = False
        if self.mirror:
            await self.mirror.leave(patience)

    async def _run(self) -> None:
        driver = Driver()
        offerer = MirrorOfferer(
            self._child.peers[0], self._key, KnownServers(), random.SystemRandom(), driver.now()
        )
        driver.start(offerer)
        while self.running and not offerer.grant:
            await deferLater(steady_reactor(), POLL_SECONDS)
            self.problem = offerer.problem
        driver.stop()
        if not (self.running and offerer.grant):
            return
        try:
            mirror = self._mirror(offerer.address, offerer.grant)
        except (Malformed, ValueError, ServiceError) as error:
            self.problem = one_line(error)
            return
        self.mirror = mirror
        mirror.startService()
        await self._end_when_hopeless(mirror)

    async def _end_when_hopeless(self, mirror: MirrorService) -> None:
        hopeless = 0.0
        while self.running and hopeless < HOPELESS_SECONDS:
            await deferLater(steady_reactor(), POLL_SECONDS)
            room = mirror.main_room
            keeps_players_waiting = room.players.sessions and not room.failover.membership.working
            hopeless = hopeless + POLL_SECONDS if keeps_players_waiting else 0
        if self.running:
            self.mirror, self.problem = None, "too many of the match's mirrors are gone"
            await mirror.leave(patience=0)

    def _mirror(self, host: Address, grant: MirrorGrant) -> MirrorService:
        child, game = self._child, self._games(grant.game)
        settings = ServerSettings(
            game=game,
            game_name=grant.game,
            rules=Codec(game.rules_type).decode(grant.rules),
            open_rules=grant.open_rules,
            name=child.name,
            port=child.port,
            fingerprint=child.identity.fingerprint,
            peers=(host,),
            secret=grant.secret,
            password=grant.password,
            max_players=grant.seats,
            own_content=grant.own_content,
            friends=Friends(grant=lambda: grant),
        )
        choice = "" if grant.own_content else NONE
        return MirrorService(
            settings,
            child.identity,
            child.interface,
            publicity=attrs.evolve(self._publicity(host, grant), websockets=True),
            content=functools.partial(served_pack, choice, game, home() / "host"),
            known=KnownServers(),
        )

    def _publicity(self, host: Address, grant: MirrorGrant) -> Publicity:
        """The host's gateway, unless the guest has chosen a gateway or the router."""
        own = with_internet(Publicity(), self._child.options)
        if own.gateway or own.router or not grant.gateway:
            return own
        address = grant.gateway.address(host)
        party, secret = grant.gateway.name, grant.gateway_secret
        return Publicity(gateway=GatewayAccess(address=address, secret=secret, party=party))
