"""The options by which a server or a relay lets itself be found, and its LAN announcement."""

import argparse
from typing import TYPE_CHECKING, Any

from attrs import evolve
from twisted.internet.defer import Deferred, succeed
from twisted.internet.threads import deferToThread

from gameod.connections.addresses import directory_addresses
from gameod.daemons.common import daemon, gateway_use
from gameod.daemons.common.config import Repeatable
from gameod.directory.directories import Directories
from gameod.directory.listed import Publicity
from gameod.errors import ServiceError
from gameod.runtime.arguments import argument, secret_file
from gameod.runtime.driver import note, warn

if TYPE_CHECKING:
    from gameod.connections.lan import LanAnnouncer


class _Gather(argparse.Action):
    """Puts each --directory, and the secret for them, into the one `Directories`."""

    def __call__(self, _: object, args: argparse.Namespace, value: Any, *__: object) -> None:
        so_far = getattr(args, "directory", None) or Directories()
        try:
            if isinstance(value, Directories):
                args.directory = evolve(so_far, addresses=so_far.addresses + value.addresses)
            else:
                args.directory = evolve(so_far, secret=value)
        except ValueError as error:
            raise argparse.ArgumentError(self, str(error)) from error


class _GatherEach(_Gather, Repeatable):
    """The same, for an option that may be given more than once."""


def add_options(parser: daemon.DaemonParser) -> None:
    option, addresses = parser.option, argument(directory_addresses)
    option(
        "--directory", "ADDRESS", "be listed there; repeatable", type=addresses, action=_GatherEach
    )
    option("--directory-secret-file", "FILE", "if they ask one", type=secret_file, action=_Gather)
    parser.add_argument("--lan", action="store_true", help="be found on the local network")
    about = "have the home's router open the port to the internet, by UPnP"
    parser.add_argument("--router", action="store_true", help=about)
    gateway_use.add_options(parser)
    parser.add_argument("--web", action="store_true", help="let browsers in too, by a link")


def publicity(args: argparse.Namespace, title: str = "") -> Publicity:
    if sum(map(bool, (args.advertise, args.gateway, args.router))) > 1:
        raise ValueError("give only one of --advertise, --gateway and --router")
    return Publicity(
        directory=args.directory,
        lan=args.lan,
        title=title,
        gateway=gateway_use.from_options(args),
        router=args.router,
        web=daemon.web_scheme(args),
    )


class Announcement:
    """Started with its service, since threads do not survive twistd's becoming a daemon."""

    def __init__(self, wanted: bool, interface: str, port: int) -> None:
        self._wanted, self._interface, self._port = wanted, interface, port
        self._announcer: LanAnnouncer | None = None

    def start(self) -> None:
        if not self._wanted:
            return
        from gameod.connections.lan import LanAnnouncer  # slow to import, and seldom needed

        try:
            self._announcer = LanAnnouncer(self._interface, self._port)
        except ServiceError as error:
            warn(str(error))
        else:
            note("announced on the local network")

    def stop(self) -> Deferred[None]:
        announcer, self._announcer = self._announcer, None
        return deferToThread(announcer.close) if announcer else succeed(None)
