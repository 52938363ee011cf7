"""The transport's messages on a TLS stream. The hellos of the roles are in `gameod.protocol`.

A stream carries a hello, its answer, and perhaps at last a farewell.
Each is framed as `b"gameod"`, two bytes of protocol version, and the message. Those eight bytes
never change their meaning, so any two versions can at least name their difference. A frame that
begins with a zero byte instead is a piece of the content channel.
"""

import hmac
from typing import Annotated

from msgspec import Meta

from gameod.net.address import Address
from gameod.net.framing import frame
from gameod.net.message import Malformed, Message, encode

PROTOCOL = 2
MAX_FRAME = 8192
MAX_CONTACTS = 64
"""Far more servers than a group has. It bounds what one of them can make another remember."""
CONTENT = b"\0"
_MAGIC = b"gameod"

Short = Annotated[str, Meta(max_length=255)]
Port = Annotated[int, Meta(ge=1, le=65535)]


class Contact(Message, frozen=True):
    """How to reach a mirror. An empty host stands for the one that this came from."""

    name: Short
    host: Annotated[str, Meta(pattern=r"\A[\w.:%-]{0,253}\Z")]
    port: Port
    fingerprint: Short

    def address(self, sender: Address) -> Address:
        """A loopback host, too, means the sender's machine and not the receiver's."""
        local = not self.host or (Address(self.host).is_loopback and not sender.is_loopback)
        host = sender.host if local else self.host
        return Address(host, self.port, sender.room, self.fingerprint, learnt=True)


class TunnelHello(Message, frozen=True, tag=2):
    """Every later frame on this stream is a datagram."""


class Ping(Message, frozen=True, tag=3):
    """Sent back as it is, to measure which mirror is nearest."""


class Farewell(Message, frozen=True, tag=5):
    """A refusal, or the end of a link. If it is not `final`, another try may succeed."""

    reason: str
    final: bool = True
    mirrors: list[Contact] = []  # noqa: RUF012 - msgspec copies it
    """Others to try; to a mirror that is linked already, whom it has dialled."""


class TunnelledDatagram(Message, frozen=True, tag=10):
    """A datagram of no link, where UDP is blocked."""

    data: bytes


class WrongVersion(Malformed):
    """The other end speaks another version of the protocol."""


def write_handshake(message: Message) -> bytes:
    return frame(_MAGIC + PROTOCOL.to_bytes(2) + encode(message))


def without_version(data: bytes) -> bytes:
    """The encoded message of a frame. Raises Malformed unless it is in this protocol."""
    if len(data) < 8 or not data.startswith(_MAGIC):
        raise Malformed("this is not the gameod protocol")
    version = int.from_bytes(data[6:8])
    if version != PROTOCOL:
        raise WrongVersion(
            f"wrong version: the other end speaks protocol {version} and this one speaks "
            f"{PROTOCOL}, so the older must be upgraded"
        )
    return data[8:]


def prove(secret: str, binding: bytes, dialler: bool, prefix: bytes = b"") -> bytes:
    """Shows knowledge of the secret on one TLS connection, from one end, and nowhere else."""
    role = b"gameod dialler" if dialler else b"gameod listener"
    return hmac.digest(secret.encode(), prefix + role + binding, "sha256")
