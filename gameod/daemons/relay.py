"""The options of `twistd gameod-relay`, and the service that they describe."""

import argparse
import functools
import random
from pathlib import Path
from typing import Any

import attrs
from twisted.application.service import Service
from twisted.internet.defer import Deferred, gatherResults

from gameod.broadcast.delivery.fec import MAX_PARITY, PARITY, sign_on_group
from gameod.broadcast.director.director import make_director
from gameod.broadcast.director.taste import Taste, read_taste
from gameod.broadcast.format.recording import Recorder
from gameod.broadcast.relay.status import relay_figures, relay_trouble
from gameod.broadcast.settings import MAX_DELAY, MAX_SPECTATORS, RelaySettings
from gameod.catalog import find_game
from gameod.connections.addresses import relay_address
from gameod.connections.slides import read_logo
from gameod.daemons.common import daemon, discovery
from gameod.daemons.common.internet import InternetAccess
from gameod.daemons.storage.recording_file import RecordingFile
from gameod.directory.listed import ListedRelay, Publicity
from gameod.errors import explained
from gameod.game import AnyGame
from gameod.net.address import DEFAULT_RELAY_PORT, Address, numeric
from gameod.net.node import Place
from gameod.net.text import checked_chat
from gameod.net.udp_addresses import is_group
from gameod.runtime import arguments
from gameod.runtime.arguments import argument, number, whole_number
from gameod.runtime.driver import Driver, note
from gameod.runtime.files.user_folder import KnownServers
from gameod.runtime.multicast import Multicast
from gameod.runtime.tls.identity import Identity
from gameod.tomlfile import MAX_BYTES

PROGRAM = "gameod-relay"
DEFAULT_DELAY = 30
GATHER_SECONDS = 0.005
"""So that the renewals of a large audience do not each wake the relay."""
_MASTER_OPTIONS = (
    *("delay", "secret_file", "password_file", "title", "logo", "taste", "standby"),
    *("director_file", "no_chat", "open"),
)


class RelayService(Service):
    """Takes its port and opens its file when made, while a failure can still reach the terminal."""

    def __init__(
        self,
        settings: RelaySettings,
        identity: Identity,
        interface: str,
        multicast: Multicast | None = None,
        record: Path | None = None,
        publicity: Publicity | None = None,
        game: AnyGame | None = None,
    ) -> None:
        """`game` is what browsers are sent, if not the installed one of the broadcast's name."""
        self.driver = Driver(multicast)
        port = self.driver.listen(identity, settings.port, interface, settings.max_per_address)
        self.driver.gather(GATHER_SECONDS)
        if settings.group:
            self.driver.open_multicast(settings.group)
        self._file = RecordingFile(record) if record else None
        recorder = Recorder(self._file.write) if self._file else None
        settings = attrs.evolve(settings, port=port, director=settings.director or make_director)
        publicity, now = publicity or Publicity(), self.driver.now()
        self.relay = ListedRelay(settings, publicity, random.SystemRandom(), now, recorder)
        self._announcement = discovery.Announcement(publicity.lan, interface, port)
        self.internet = InternetAccess(
            self.relay,
            self.driver,
            publicity,
            identity,
            listens_at=(interface, port),
            known=settings.known,
        )
        self._web = None
        if publicity.web:
            from gameod.daemons.common.web import serve_spectators  # slow to import

            self._web = serve_spectators(self.relay, self.driver, identity, self.internet, game)

    def startService(self) -> None:
        self.running, settings = True, self.relay.settings
        note(f"{'relay' if settings.upstream else 'master relay'} on port {settings.port}")
        self.internet.start(settings.advertise)
        if self._file:
            note(f"recording to {self._file.path}")
        self._announcement.start()
        self.driver.start(self.internet.node)

    def trouble(self) -> str | None:
        if not self.running:
            return "stopping"
        return relay_trouble(self.relay, self.driver.now()) or self.internet.trouble()

    def figures(self, room: str) -> dict[str, Any]:
        return relay_figures(self.relay, self.driver.now())

    def stopService(self) -> Deferred[None]:
        self.running = False
        self.relay.close(self.driver.now())
        if self._file:
            self._file.close()
        if self._web:
            self._web.close()
        stopping = self._announcement.stop(), self.internet.stop(), self.driver.stop()
        return gatherResults(stopping).addCallback(lambda _: None)


@argument
def _group(text: str) -> Place:
    address = Address.parse(text)
    group = str(numeric(address.host) or address.host), address.port
    sign_on_group(group)
    return group


@argument
def _taste(path: str) -> Taste:
    with explained(f"cannot read {path}"), Path(path).open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    try:
        return read_taste(data)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


@argument
def _logo(path: str) -> bytes:
    return read_logo(Path(path))


def _parser() -> daemon.DaemonParser:
    about = "Broadcast a match: as the master with --server, or below another with --upstream."
    parser = daemon.DaemonParser(PROGRAM, about, DEFAULT_RELAY_PORT, "relay")
    option, address = parser.option, arguments.address
    option("--server", "ADDRESS", "mirrors to follow", type=address, action="extend", nargs="+")
    option("--secret-file", "FILE", "the mirrors' secret", type=arguments.secret_file)
    about = "another master, which has this one's address: one airs and the other stands by"
    option("--standby", "ADDRESS", about, type=relay_address)
    option(
        "--delay", "SECONDS", f"of a master (default: {DEFAULT_DELAY})", type=number(0, MAX_DELAY)
    )
    option("--password-file", "FILE", "asked of spectators", type=arguments.password_file)
    about = "let anyone watch, even if the server or the room has a password"
    parser.add_argument("--open", action="store_true", default=None, help=about)
    about = "a secret that lets `gameod direct` and `gameod commentate` in"
    option("--director-file", "FILE", about, type=arguments.secret_file)
    parser.add_argument(
        "--no-chat", action="store_true", default=None, help="take no spectators' chat"
    )
    option("--admin-file", "FILE", "the secret of `gameod admin`", type=arguments.secret_file)
    option("--title", "TEXT", "shown to spectators", type=argument(checked_chat))
    option("--logo", "FILE", "a picture for a corner of the broadcast", type=_logo)
    option("--game", "GAME", "its .py file or module:attribute", type=argument(find_game))
    option("--taste", "FILE", "the director's rules, in TOML", type=_taste)
    option("--upstream", "ADDRESS", "the relay to follow", type=relay_address)
    most = whole_number(0, 10**6)
    option("--max-spectators", "N", "served here", type=most, default=MAX_SPECTATORS)
    parser.per_address("spectators")
    about = "a secret shared with your other relays, which are then sent the overflow"
    option("--tree-file", "FILE", about, type=arguments.secret_file)
    option("--multicast", "GROUP:PORT", "the game group; the next is for sign-on", type=_group)
    option(
        "--multicast-ttl", "N", "routers to cross, plus one", type=whole_number(0, 255), default=1
    )
    option("--multicast-interface", "NAME", "an adapter's name or address", default="")
    option(
        "--parity",
        "RATIO",
        "parity shards to each of data",
        type=number(0, MAX_PARITY),
        default=PARITY,
    )
    option("--record", "FILE", "write the broadcast there", type=arguments.path)
    discovery.add_options(parser)
    return parser


def _check(args: argparse.Namespace) -> None:
    """Raises ValueError for options that do not go together."""
    if bool(args.server) == bool(args.upstream):
        raise ValueError("give either --server, for a master relay, or --upstream")
    if args.server and not args.secret_file:
        raise ValueError("--server needs --secret-file, with the mirrors' secret")
    if args.upstream and is_group(args.upstream.host):
        raise ValueError("--upstream must be a relay, and not a multicast group")
    if args.standby and is_group(args.standby.host):
        raise ValueError("--standby must be a master relay, and not a multicast group")
    for name in _MASTER_OPTIONS:
        if args.upstream and getattr(args, name) is not None:
            raise ValueError(f"--{name.replace('_', '-')} is for the master relay alone")
    if args.upstream and args.game and not args.web:
        raise ValueError("--game is for the master relay alone, or for one with --web")
    if args.open and args.password_file:
        raise ValueError("give either --password-file, or --open to let anyone watch")
    if args.director_file and args.director_file in (args.secret_file, args.password_file):
        raise ValueError("--director-file needs a secret of its own, which no other file holds")
    secrets = args.secret_file, args.admin_file, args.tree_file
    if args.password_file and args.password_file in secrets:
        raise ValueError("--password-file is given to spectators, so it may hold no other's secret")


def _service(args: argparse.Namespace) -> RelayService:
    _check(args)
    identity = daemon.identity(args)
    settings = RelaySettings(
        port=args.port,
        fingerprint=identity.fingerprint,
        advertise=args.advertise or "",
        upstream=args.upstream,
        servers=tuple(dict.fromkeys(args.server or ())),
        standby=args.standby,
        secret=args.secret_file or "",
        password=args.password_file or "",
        open=bool(args.open),
        director_secret=args.director_file or "",
        admin_secret=args.admin_file or "",
        chat=not args.no_chat,
        title=args.title or "",
        logo=args.logo or b"",
        delay=DEFAULT_DELAY if args.delay is None else args.delay,
        max_spectators=args.max_spectators,
        max_per_address=args.max_per_address,
        tree_secret=args.tree_file or "",
        known=KnownServers(args.state_dir),
        group=args.multicast,
        parity=args.parity,
        director=functools.partial(make_director, game=args.game, taste=args.taste),
    )
    multicast = Multicast(args.multicast_interface, args.multicast_ttl)
    found = discovery.publicity(args)
    interface = args.interface or ""
    return RelayService(settings, identity, interface, multicast, args.record, found, args.game)


Options, makeService = daemon.plugin(PROGRAM, _parser, _service)
