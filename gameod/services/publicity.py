"""The options by which a server or a relay lets itself be found, and its LAN announcement."""

import re
from typing import TYPE_CHECKING

from attrs import evolve
from twisted.internet.defer import Deferred, succeed
from twisted.internet.threads import deferToThread

from gameod.directory.messages import DEFAULT_PORT
from gameod.services import daemon
from gameod.services.arguments import argument
from gameod.services.driver import note
from gameod.services.errors import ServiceError
from gameod.wire.address import Address

if TYPE_CHECKING:
    from gameod.services.lan import Beacon


def directory_address(text: str) -> Address:
    """As `Address.parse`, but with a directory's port if none is given."""
    address = Address.parse(text)
    typed = re.search(rf":0*{address.port}(?![\w:.\]])", text)
    return address if typed else evolve(address, port=DEFAULT_PORT)


def add_options(parser: daemon.Parser) -> None:
    parser.option("--directory", "ADDRESS", "be listed there", type=argument(directory_address))
    parser.add_argument("--lan", action="store_true", help="be found on the local network")


class Announcement:
    """Started with its service, since threads do not survive twistd's becoming a daemon."""

    def __init__(self, wanted: bool, interface: str, port: int) -> None:
        self._wanted, self._interface, self._port = wanted, interface, port
        self._beacon: Beacon | None = None

    def start(self) -> None:
        if not self._wanted:
            return
        from gameod.services.lan import Beacon  # slow to import, and seldom needed

        try:
            self._beacon = Beacon(self._interface, self._port)
        except ServiceError as error:
            note(str(error), True)
        else:
            note("announced on the local network")

    def stop(self) -> Deferred[None]:
        beacon, self._beacon = self._beacon, None
        return deferToThread(beacon.close) if beacon else succeed(None)
