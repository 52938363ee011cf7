"""The lines of JSON between a program and a server that it has started.

The program writes one `ChildSettings`, so that no secret is in the process list or on disk, and
then any number of orders. The server answers READY, or why it could not start, and then writes a
`HostReport` whenever that changes.
"""

from typing import Literal

import msgspec

from gameod.daemons.handover import Handover
from gameod.daemons.hosting.options import HostOptions
from gameod.directory.listed import Publicity
from gameod.net.address import Address
from gameod.runtime.tls.identity import Identity

READY = "ready"

is_server = False
"""Whether this process is such a server. If it started another, there would be no end to them."""


class ChildSettings(msgspec.Struct, kw_only=True):
    """What one child is to serve."""

    role: Literal["mirror", "relay", "directory", "guest"] = "mirror"
    options: HostOptions
    name: str
    port: int
    interface: str
    advertise: str
    identity: Identity
    peers: tuple[Address, ...]
    secret: str
    admin_secret: str
    password: str
    """The match's, or a relay's own."""
    bots: int
    """This mirror's share of them."""
    publicity: Publicity
    handover: Handover | None = None


class AdminOrder(msgspec.Struct, frozen=True, tag=True):
    """A command of `gameod admin`."""

    words: tuple[str, ...]


class SpeedOrder(msgspec.Struct, frozen=True, tag=True):
    """The arguments of `VariableSpeedLoop.set_speed`."""

    speed: float
    since: float


Order = AdminOrder | SpeedOrder


class HostReport(msgspec.Struct, frozen=True, kw_only=True):
    """What a running server has to tell its host."""

    answer: str = ""
    """To the last `AdminOrder`: what was done, or why not."""
    invite: str = ""
    """The one for guests from the internet, once there is one."""
    link: str = ""
    """The same for browsers, if it serves them."""
    internet: str = ""
    """A sentence on whether they can join, if the host asked for them."""
    internet_failed: bool = False
    outlives_host: bool = False
    """Whether friends' mirrors would keep the match going. If not, leaving ends it for everyone."""
    friends: str = ""
    """A sentence on that."""
    own_mirror: tuple[str, Address] | None = None
    """The name of a guest's mirror, and its address on this machine."""
