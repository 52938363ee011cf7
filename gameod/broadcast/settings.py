"""What a relay is told at its start."""

from collections.abc import Callable, MutableMapping
from typing import Protocol

from attrs import field, frozen

from gameod.broadcast.delivery.fec import PARITY, FecSender
from gameod.broadcast.format.cues import Cue
from gameod.broadcast.format.frame_store import FrameStore
from gameod.net.address import Address
from gameod.net.node import Place
from gameod.net.rate_limits import MAX_PER_ADDRESS
from gameod.versions import Version

MAX_DELAY = 3600
MAX_SPECTATORS = 5000
"""They take about 100 Mbit/s. An operator who has more to spend says so."""


class ShotChooser(Protocol):
    """What a master relay needs of an automatic director."""

    def cue(self, frame_store: FrameStore, number: int, cut: int) -> Cue:
        """The cue in force at each chunk in turn, from any. Frames before `cut` may be read."""


@frozen(kw_only=True)
class RelaySettings:
    """A master has `servers`, and any other relay an `upstream`."""

    port: int
    fingerprint: str
    advertise: str = ""
    upstream: Address | None = None
    servers: tuple[Address, ...] = ()
    standby: Address | None = None
    """Of a master: another that has this one's address. One airs, and the other stands by."""
    secret: str = field(default="", repr=False)
    password: str = field(default="", repr=False)
    open: bool = False
    """Whether a master without a password airs even a match that has one."""
    director_secret: str = field(default="", repr=False)
    """Without it, nobody can direct or speak."""
    admin_secret: str = field(default="", repr=False)
    chat: bool = True
    title: str = ""
    logo: bytes = field(default=b"", repr=False)
    """A small PNG or WebP file, for a corner of every spectator's picture."""
    delay: float = 30
    max_spectators: int = MAX_SPECTATORS
    max_per_address: int = MAX_PER_ADDRESS
    tree_secret: str = field(default="", repr=False)
    """Without it, anyone may follow this relay as a relay, and none is sent spectators."""
    known: MutableMapping[str, str] = field(factory=dict, eq=False, repr=False)
    """The fingerprints of the mirrors, relays and directories that it has verified."""
    group: Place | None = None
    parity: float = PARITY
    director: Callable[[str, Callable[[str], object], Version], ShotChooser] | None = None
    """Makes a master's director, from the game's name, where to complain, and its version."""
    fec_sender: Callable[..., FecSender] = FecSender
    """For experiments."""
