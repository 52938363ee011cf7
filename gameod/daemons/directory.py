"""The options of `twistd gameod-directory`, and the service that they describe."""

import argparse
import random
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from twisted.application.service import Service
from twisted.internet.defer import Deferred, gatherResults

from gameod.daemons.common import daemon
from gameod.daemons.etcd import etcd_options
from gameod.daemons.etcd.etcd_options import DEFAULT_PREFIX, Access
from gameod.directory.credentials import fleet_key
from gameod.directory.directory import Directory
from gameod.directory.messages import DEFAULT_PORT, MAX_REGISTRATIONS
from gameod.directory.registry import MemoryRegistry, Registry
from gameod.directory.shared import SharedRegistry
from gameod.directory.status import browsable_matches, directory_figures
from gameod.errors import ServiceError
from gameod.net.address import WebScheme
from gameod.net.rate_limits import MAX_PER_ADDRESS
from gameod.runtime.arguments import secret_file, whole_number
from gameod.runtime.driver import Driver, note
from gameod.runtime.tls.identity import Identity

if TYPE_CHECKING:
    from gameod.daemons.etcd.fleet import Fleet

PROGRAM = "gameod-directory"


class _TcpDriver(Driver):
    """A driver with no UDP port, since a directory speaks only TLS."""

    def listen(
        self, identity: Identity, port: int, interface: str = "", per_address: int = MAX_PER_ADDRESS
    ) -> int:
        port = super().listen(identity, port, interface, per_address)
        self._udp.close()
        return port


def _fleet(urls: Sequence[str], access: Access, prefix: str, registry: SharedRegistry) -> "Fleet":
    try:
        from gameod.daemons.etcd.client import Etcd
        from gameod.daemons.etcd.fleet import Fleet
    except ModuleNotFoundError as error:
        raise ServiceError("--etcd needs treq: pip install '.[etcd]'") from error
    return Fleet(Etcd(list(dict.fromkeys(urls)), access), prefix, registry)


class DirectoryService(Service):
    """Takes its port when made, while a failure can still reach the terminal."""

    def __init__(
        self,
        identity: Identity,
        port: int,
        interface: str = "",
        advertise: str = "",
        most_per_address: int = MAX_PER_ADDRESS,
        *,
        secret: str = "",
        etcd: Sequence[str] = (),
        access: Access | None = None,
        prefix: str = DEFAULT_PREFIX,
        web: WebScheme = "",
    ) -> None:
        self.driver = driver = _TcpDriver()
        key = fleet_key(secret)
        registry = SharedRegistry(key, driver.now()) if etcd else None
        self._fleet = registry and _fleet(etcd, access or Access(), prefix, registry)
        self._registry: Registry = registry or MemoryRegistry()
        self._who = "those who have the secret" if secret else "anyone"
        self.port = driver.listen(identity, port, interface, most_per_address)
        self._invite = interface, advertise, self.port, identity.fingerprint
        self._node = Directory(
            random.SystemRandom(),
            driver.now(),
            self._registry,
            key=key,
            most_per_address=most_per_address,
        )
        self._web, self._page = web, None
        if web:
            from gameod.web.port import HttpPort  # slow to import
            from gameod.web.site import DirectorySite

            site = DirectorySite(lambda: browsable_matches(self._registry), driver.now)
            self._page = HttpPort(driver, site, most_per_address)

    def startService(self) -> None:
        self.running = True
        note(f"directory on TCP port {self.port}; {self._who} may register")
        daemon.note_invites(*self._invite, web=self._web)
        self.driver.start(self._node)
        if self._fleet:
            self._fleet.start()

    def trouble(self) -> str | None:
        """Losing etcd is none: a balancer would drop every directory, though each still serves."""
        if not self.running:
            return "stopping"
        return None if self._registry.ready else "waiting for the list from etcd"

    def figures(self, room: str) -> dict[str, Any]:
        sharing = self._fleet and bool(self._fleet.working)
        return {"etcd": sharing, **directory_figures(self._registry)}

    def stopService(self) -> Deferred[None]:
        self.running = False
        if self._page:
            self._page.close()
        parts = self.driver, self._fleet
        return gatherResults([part.stop() for part in parts if part]).addCallback(lambda _: None)


def _parser() -> daemon.DaemonParser:
    about = "List the servers and relays that register, for players and spectators to browse."
    parser = daemon.DaemonParser(PROGRAM, about, DEFAULT_PORT, "directory")
    parser._option_string_actions["--port"].help = "for TCP (default: %(default)s)"
    parser.option(
        "--max-per-address",
        "N",
        "servers and relays from one address",
        type=whole_number(1, MAX_REGISTRATIONS),
        default=MAX_PER_ADDRESS,
    )
    parser.option("--secret-file", "FILE", "asked of servers and relays", type=secret_file)
    parser.add_argument("--web", action="store_true", help="show the list to browsers too")
    etcd_options.add_options(parser)
    return parser


def _service(args: argparse.Namespace) -> DirectoryService:
    place = args.port, args.interface or "", args.advertise or ""
    access = etcd_options.from_options(args)
    return DirectoryService(
        daemon.identity(args),
        *place,
        args.max_per_address,
        secret=args.secret_file or "",
        etcd=args.etcd or (),
        access=access,
        prefix=args.etcd_prefix,
        web=daemon.web_scheme(args),
    )


Options, makeService = daemon.plugin(PROGRAM, _parser, _service)
