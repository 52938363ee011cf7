"""What `--web` adds to a server or a relay."""

import functools
from collections.abc import Callable, Iterable

from gameod.broadcast.relay.relay import Relay
from gameod.catalog import installed_game
from gameod.daemons.common.internet import InternetAccess
from gameod.game import AnyGame
from gameod.net.address import Address
from gameod.net.handshake import Contact
from gameod.runtime.driver import Driver, note, warn
from gameod.runtime.tls.identity import Identity
from gameod.server.placement import Placement
from gameod.server.server import Server
from gameod.server.settings import ServerSettings
from gameod.web.gather import gather
from gameod.web.http import Response
from gameod.web.port import WebSocketPort
from gameod.web.site import NOT_FOUND, GameSite, Offer, Unavailable, moved_page


def serve_players(
    server: Server, driver: Driver, identity: Identity, internet: InternetAccess, title: str
) -> WebSocketPort:
    """Raises ValueError and ServiceError."""
    settings = server.settings
    site = _players_site(settings, identity, title, has_content=settings.content is not None)
    _use_gateway(site, internet)
    return take_players(server, driver, identity, site)


def serve_at_front(
    settings: ServerSettings,
    placement: Placement,
    driver: Driver,
    identity: Identity,
    *,
    title: str,
    has_content: bool,
) -> WebSocketPort:
    """The page, which may dial only where it is told: so the front names every worker."""
    site = _players_site(settings, identity, title, has_content)
    workers = [
        Contact(name=settings.name, host="", port=port, fingerprint=settings.fingerprint)
        for port in placement.worker_ports
    ]
    return WebSocketPort(
        driver, site, settings.max_per_address, identity=identity, others=lambda: workers
    )


def serve_at_worker(
    server: Server, driver: Driver, identity: Identity, placement: Placement
) -> WebSocketPort:
    """A browser keeps a player's key by the page's port, so only the front serves the page."""
    moved = moved_page(placement.front_port)
    return take_players(server, driver, identity, lambda _: moved)


def _players_site(
    settings: ServerSettings, identity: Identity, title: str, has_content: bool
) -> GameSite:
    offer = Offer(
        kind="play",
        name=settings.game_name,
        game=settings.game,
        title=title,
        has_content=bool(has_content or settings.arenas or settings.own_content),
        needs_password=bool(settings.password),
    )
    site = _site(lambda: offer, identity)
    site.prepare(settings.game)
    return site


def take_players(
    server: Server,
    driver: Driver,
    identity: Identity,
    site: Callable[[str], Response] = lambda path: NOT_FOUND,
) -> WebSocketPort:
    """Without a `site` it needs no runtime, and takes those whom another mirror has served."""

    def mirrors() -> Iterable[Contact]:
        for room in server.rooms:
            yield from room.failover.alternatives()

    per_address = server.settings.max_per_address
    return WebSocketPort(driver, site, per_address, identity=identity, others=mirrors)


def serve_spectators(
    relay: Relay, driver: Driver, identity: Identity, internet: InternetAccess, game: AnyGame | None
) -> WebSocketPort:
    """Without a `game`, that of the broadcast must be installed."""
    find = functools.lru_cache(8)(_installed)

    def offer() -> Offer:
        if not (programme := relay.programme):
            raise Unavailable("Nothing is on the air yet.")
        if not (shown := game or find(programme.game)):
            raise Unavailable("This relay lacks the game that is on the air.")
        return Offer(
            kind="watch",
            name=programme.game,
            game=shown,
            title=programme.title,
            has_content=bool(programme.scene),
            needs_password=bool(programme.salt),
        )

    site = _site(offer, identity)
    _use_gateway(site, internet)
    if game:
        site.prepare(game)
    per_address = relay.settings.max_per_address
    return WebSocketPort(driver, site, per_address, identity=identity, others=lambda: relay.lineage)


def _installed(name: str) -> AnyGame | None:
    try:
        return installed_game(name)
    except ValueError as error:
        warn(f"browsers cannot watch: {error}")
        return None


def _site(offer: Callable[[], Offer], identity: Identity) -> GameSite:
    return GameSite(gather(note), offer, identity.fingerprints, note)


def _use_gateway(site: GameSite, internet: InternetAccess) -> None:
    def use_gateway() -> None:
        if internet.lease and internet.address:
            gateway = Address(internet.address[0], internet.lease.address.port)
            site.runtime_origin = f"{'https' if internet.https else 'http'}://{gateway}"

    internet.listeners.append(use_gateway)
