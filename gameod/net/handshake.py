"""What is said on a TLS stream: a hello, its answer, and perhaps at last a farewell.

Each is framed as `b"gameod"`, two bytes of protocol version, and the message. Those eight bytes
never change their meaning, so any two versions can at least name their difference. A frame that
begins with a zero byte instead is a piece of the content channel.
"""

import hmac
from typing import Annotated

from msgspec import Meta

from gameod.net.address import Address
from gameod.net.framing import frame
from gameod.net.message import Malformed, Message, decoder, encode

PROTOCOL = 2
MAX_FRAME = 8192
CONTENT = b"\0"
_MAGIC = b"gameod"

Short = Annotated[str, Meta(max_length=255)]

BANNED, REMOVED = "you are banned from this server", "the operator has removed you"
"""How the refusals begin that every other mirror would give too."""


class Contact(Message, frozen=True):
    """How to reach a mirror. An empty host stands for the one that this came from."""

    name: Short
    host: Annotated[str, Meta(pattern=r"\A[\w.:%-]{0,253}\Z")]
    port: Annotated[int, Meta(ge=1, le=65535)]
    fingerprint: Short

    def address(self, sender: Address) -> Address:
        """A loopback host, too, means the sender's machine and not the receiver's."""
        local = not self.host or (Address(self.host).is_loopback and not sender.is_loopback)
        host = sender.host if local else self.host
        return Address(host, self.port, sender.room, self.fingerprint, learnt=True)


class PlayerHello(Message, frozen=True, tag=0):
    room: Short
    name: Short
    colour: Annotated[int, Meta(ge=0, le=255)]
    password: Annotated[str, Meta(max_length=1024)]
    token: Annotated[bytes, Meta(min_length=16, max_length=16)]
    """Chosen by the client. Whoever knows it may take the seat, at any mirror."""
    visit: Annotated[int, Meta(ge=0)]
    """Rises with each connection, so that the newest one wins the seat everywhere."""
    ready: bool
    eager: bool = False
    """Whether it wants content and has none, so that the first records may follow the answer."""
    shares: bool = False
    """Whether it swaps content with other players who do."""
    room_password: Annotated[str, Meta(max_length=1024)] = ""
    """On a server that has no password of its own, `password` serves for this."""


class MirrorHello(Message, frozen=True, tag=1):
    """Sent by both ends: first by the dialler, and as the answer if its proof is good."""

    room: Short
    contact: Contact
    boot: int
    proof: bytes
    game: Short
    version: dict[str, bytes]
    settings: dict[str, bytes]
    """A keyed hash of each that must agree, by its option."""
    lock: bytes = b""
    """With the name, this tells which private room is meant."""
    wanted: bool = True
    """Whether a mirror that lacks the room should open it."""
    opener: Short = ""
    """The address whose share of the rooms it counts towards."""


class TunnelHello(Message, frozen=True, tag=2):
    """Every later frame on this stream is a datagram."""


class Ping(Message, frozen=True, tag=3):
    """Sent back as it is, to measure which mirror is nearest."""


class Welcome(Message, frozen=True, tag=4):
    mirror: Short
    game: Short
    content: bool = False
    """Whether this stream is now a content channel too."""
    sharers: bool = False
    """Whether players who share will be introduced."""
    version: dict[str, bytes] = {}  # noqa: RUF012 - msgspec copies it


class Farewell(Message, frozen=True, tag=5):
    """A refusal, or the end of a link. If it is not `final`, another try may succeed."""

    reason: str
    final: bool = True
    mirrors: list[Contact] = []  # noqa: RUF012 - msgspec copies it
    """Others to try; to a mirror that is linked already, whom it has dialled."""


class MasterHello(Message, frozen=True, tag=6):
    """From a master relay to a mirror, with how far it has followed which match, if any."""

    room: Short
    proof: bytes
    match: Short
    tick: int
    count: int
    may_air_private: bool = False
    """Whether it has a password of its own, or was told to air even such a match to everyone."""


class MasterWelcome(Message, frozen=True, tag=7):
    proof: bytes
    mirror: Short
    game: Short
    scene: bytes
    """The hash of the scene that it serves, or nothing."""
    version: dict[str, bytes] = {}  # noqa: RUF012 - msgspec copies it


class WatchHello(Message, frozen=True, tag=8):
    """From a spectator or a relay to a relay."""


class RelayWelcome(Message, frozen=True, tag=9):
    """A relay's answer."""

    programme: bytes
    """The broadcast's signed packet of that kind; nothing while the relay has none."""
    lineage: Annotated[list[Contact], Meta(max_length=32)]
    """This relay, and then those above it."""
    group: tuple[Short, Annotated[int, Meta(ge=1, le=65535)]] | None = None
    """Where it multicasts."""
    content: bool = False
    sharers: bool = False
    """Whether it knows of peers who serve content."""


class TunnelledDatagram(Message, frozen=True, tag=10):
    """A broadcast's datagram, where UDP is blocked."""

    data: bytes


class DirectoryEnvelope(Message, frozen=True, tag=11):
    """A message to or from a directory, or someone who browses."""

    data: bytes


class ConsoleHello(Message, frozen=True, tag=12):
    """From a director's or a commentator's console to a master relay, and as its answer."""

    proof: bytes


class Talk(Message, frozen=True, tag=13):
    """The next bytes of a console's stream; none, to show that its end is alive."""

    data: bytes


class AdminHello(Message, frozen=True, tag=14):
    """An operator's command."""

    proof: bytes
    room: Short
    verb: Short
    words: list[Short]


class AdminAnswer(Message, frozen=True, tag=15):
    proof: bytes
    data: bytes
    more: bool


_Admin = AdminHello | AdminAnswer
HandshakeMessage = (
    PlayerHello | MirrorHello | TunnelHello | Ping | Welcome | Farewell | _Admin
) | (
    MasterHello
    | MasterWelcome
    | WatchHello
    | RelayWelcome
    | TunnelledDatagram
    | DirectoryEnvelope
    | ConsoleHello
    | Talk
)
_read = decoder(HandshakeMessage)


class WrongVersion(Malformed):
    pass


def write_handshake(message: HandshakeMessage) -> bytes:
    return frame(_MAGIC + PROTOCOL.to_bytes(2) + encode(message))


def read_handshake(data: bytes) -> HandshakeMessage:
    if len(data) < 8 or not data.startswith(_MAGIC):
        raise Malformed("this is not the gameod protocol")
    version = int.from_bytes(data[6:8])
    if version != PROTOCOL:
        raise WrongVersion(
            f"wrong version: the other end speaks protocol {version} and this one speaks "
            f"{PROTOCOL}, so the older must be upgraded"
        )
    message: HandshakeMessage = _read(data[8:])
    return message


def prove(secret: str, binding: bytes, dialler: bool, master: bool = False) -> bytes:
    """Shows knowledge of the secret on one TLS connection, from one end, and nowhere else."""
    role = b"gameod dialler" if dialler else b"gameod listener"
    role = b"master " * master + role
    return hmac.digest(secret.encode(), role + binding, "sha256")


def prove_director(secret: str, binding: bytes, dialler: bool) -> bytes:
    """As `prove`, between a console and a master relay."""
    return prove(secret, b" console " + binding, dialler)
