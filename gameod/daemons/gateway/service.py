"""The options of `twistd gameod-gateway`, and the service that they describe."""

import argparse
import random
import re
from typing import Any

from twisted.application.service import Service
from twisted.internet.defer import Deferred

from gameod.daemons.common import daemon
from gameod.daemons.gateway.lent_port import LentPorts
from gameod.daemons.storage.leases import LeaseFile
from gameod.gateway.gateway import DEFAULT_PORTS, MAX_PER_ADDRESS, Gateway, GatewaySettings
from gameod.gateway.lease import Quota
from gameod.gateway.wire import DEFAULT_PORT
from gameod.net.rate_limits import MAX_PER_ADDRESS as HANDSHAKES_PER_ADDRESS
from gameod.runtime.arguments import argument, secret_file, whole_number
from gameod.runtime.driver import Driver, note, warn
from gameod.runtime.tls.identity import Identity
from gameod.web.gather import gathered_bundles
from gameod.web.port import HttpPort
from gameod.web.site import Assets

PROGRAM = "gameod-gateway"
MAX_PORTS = 10_000


class GatewayService(Service):
    """Takes its own port when made, while a failure can still reach the terminal."""

    def __init__(
        self, settings: GatewaySettings, identity: Identity, port: int, interface: str = ""
    ) -> None:
        self.driver = driver = Driver()
        per_address = max(settings.max_per_address, HANDSHAKES_PER_ADDRESS)
        self.port = driver.listen(identity, port, interface, per_address)
        self._settings, self._interface = settings, interface
        self._fingerprint = identity.fingerprint
        self.lent_ports = LentPorts(driver, interface, settings.https)
        self._runtime_port: HttpPort | None = None
        if bundles := gathered_bundles():
            assets = Assets()
            assets.add_runtime(bundles)
            self._runtime_port = HttpPort(driver, assets, per_address)
        self._gateway = Gateway(settings, self.lent_ports, random.SystemRandom(), driver.now())

    def startService(self) -> None:
        self.running, settings = True, self._settings
        who = "those who have the secret" if settings.secret else "anyone"
        note(f"gateway on port {self.port}; it lends ports {_span(settings.ports)} to {who}")
        daemon.note_invites(self._interface, settings.advertise, self.port, self._fingerprint)
        if self._runtime_port:
            note("it serves the browser's runtime for its hosts")
        if settings.https and not settings.secret:
            warn("without --secret-file, anyone can serve pages under this certificate's name")
        self.driver.start(self._gateway)

    def trouble(self) -> str | None:
        if not self.running:
            return "stopping"
        figures = self.figures("")
        return "every port is lent" if figures["hosts"] >= figures["ports"] else None

    def figures(self, room: str) -> dict[str, Any]:
        return self._gateway.figures(self.driver.now())

    def stopService(self) -> Deferred[None]:
        self.running = False
        self._gateway.close()
        if self._runtime_port:
            self._runtime_port.close()
        return self.driver.stop()


def _span(ports: range) -> str:
    return f"{ports[0]}-{ports[-1]}"


@argument
def _ports(text: str) -> range:
    """Word processors turn a hyphen into a dash."""
    span = re.fullmatch(r"\s*(\d{1,5})\s*(?:[-:\u2013]\s*(\d{1,5})\s*)?", text)
    ports = range(int(span[1]), int(span[2] or span[1]) + 1) if span else range(0)
    if not ports or ports[0] < 1 or ports[-1] > 65535:
        raise ValueError(f"write the first and the last port, such as 7500-7999, not {text!r}")
    if len(ports) > MAX_PORTS:
        raise ValueError(f"a gateway lends at most {MAX_PORTS} ports, not {len(ports)}")
    return ports


def _parser() -> daemon.DaemonParser:
    about = "Lend public ports to servers and relays behind NAT, and forward their ciphertext."
    parser = daemon.DaemonParser(PROGRAM, about, DEFAULT_PORT, "gateway")
    parser._option_string_actions["--port"].help = "which hosts dial (default: %(default)s)"
    option, quota = parser.option, Quota()
    option("--secret-file", "FILE", "asked of hosts; without it anyone may host", type=secret_file)
    about = "to lend, for TCP and UDP"
    option("--ports", "FIRST-LAST", about, type=_ports, default=_span(DEFAULT_PORTS))
    about, leases = "ports lent to one address", whole_number(1, MAX_PORTS)
    option("--max-per-address", "N", about, type=leases, default=MAX_PER_ADDRESS)
    about, connections = "of each host's players", whole_number(1, 10**6)
    option("--max-connections", "N", about, type=connections, default=quota.connections)
    about, rate = "kilobytes a second to each host, and as many from it", whole_number(16, 10**7)
    option("--max-rate", "KB", about, type=rate, default=quota.rate // 1000)
    return parser


def _service(args: argparse.Namespace) -> GatewayService:
    identity = daemon.identity(args)
    leases = LeaseFile(args.state_dir, args.port)
    settings = GatewaySettings(
        ports=args.ports,
        secret=args.secret_file or "",
        advertise=(args.advertise or "").encode("idna").decode(),
        https=bool(args.certificate),
        max_per_address=args.max_per_address,
        quota=Quota(rate=1000 * args.max_rate, connections=args.max_connections),
        reservations=leases.read(),
        keep_reservations=leases.write,
    )
    return GatewayService(settings, identity, args.port, args.interface or "")


Options, makeService = daemon.plugin(PROGRAM, _parser, _service)
