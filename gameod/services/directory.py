"""The options of `twistd gameod-directory`, and the service that they describe."""

import argparse
import random

from twisted.application.service import Service
from twisted.internet.defer import Deferred

from gameod.directory.desk import MAX_PER_ADDRESS, Directory
from gameod.directory.messages import DEFAULT_PORT, MAX_REGISTRATIONS
from gameod.services import daemon
from gameod.services.arguments import whole_number
from gameod.services.driver import Driver, note
from gameod.services.identity import Identity

PROGRAM = "gameod-directory"


class _TcpDriver(Driver):
    def listen(self, identity: Identity, port: int, interface: str = "") -> int:
        port = super().listen(identity, port, interface)
        self._udp.close()
        return port


class DirectoryService(Service):
    """Takes its port when made, while a failure can still reach the terminal."""

    def __init__(
        self,
        identity: Identity,
        port: int,
        interface: str = "",
        advertise: str = "",
        most_per_address: int = MAX_PER_ADDRESS,
    ) -> None:
        self._driver = driver = _TcpDriver()
        self.port = driver.listen(identity, port, interface)
        self._invite = interface, advertise, self.port, identity.fingerprint
        self._node = Directory(
            random.SystemRandom(), driver.now(), most_per_address=most_per_address
        )

    def startService(self) -> None:
        self.running = True
        note(f"directory on TCP port {self.port}")
        daemon.note_invites(*self._invite)
        self._driver.start(self._node)

    def stopService(self) -> Deferred[None]:
        self.running = False
        return self._driver.stop()


def _parser() -> daemon.Parser:
    about = "List the servers and relays that register, for players and spectators to browse."
    parser = daemon.Parser(PROGRAM, about, DEFAULT_PORT, "directory")
    parser._option_string_actions["--port"].help = "for TCP (default: %(default)s)"
    parser.option(
        "--max-per-address",
        "N",
        "servers and relays from one address",
        type=whole_number(1, MAX_REGISTRATIONS),
        default=MAX_PER_ADDRESS,
    )
    return parser


def _service(args: argparse.Namespace) -> DirectoryService:
    place = args.port, args.interface or "", args.advertise or ""
    return DirectoryService(daemon.identity(args), *place, args.max_per_address)


Options, makeService = daemon.plugin(PROGRAM, _parser, _service)
