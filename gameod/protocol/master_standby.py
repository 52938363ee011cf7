"""How the two masters of one broadcast greet each other."""

import enum
from typing import Annotated

from msgspec import Meta

from gameod.net.handshake import Short, prove
from gameod.net.message import Message

Token = Annotated[bytes, Meta(max_length=16)]


class Standing(enum.IntEnum):
    """What one of the two is doing."""

    IDLE = 0
    """It has no broadcast."""
    ON_AIR = 1
    STANDBY = 2
    UNSURE_MASTER = 3
    """It was on the air, has lost the other, and is asking the mirrors who goes on."""
    UNSURE_STANDBY = 4


class StandbyHello(Message, frozen=True, tag=40):
    """From one master to the other, and as its answer."""

    proof: bytes
    password_proof: bytes
    room: Short
    fingerprint: Short
    rank: Token
    """Random for each process. It breaks ties."""
    standing: Standing
    age: Annotated[float, Meta(ge=0, le=1e12)]
    """The seconds since its show began, or 0."""
    pairing: Token
    """Names the last time that the two were paired; in an answer that `leads`, this time."""
    leads: bool = False
    """In an answer: that the one who dialled is to be the standby."""


def prove_standby(secret: str, binding: bytes, dialler: bool) -> bytes:
    """As `prove`, between two masters."""
    return prove(secret, binding, dialler, prefix=b"standby ")


def prove_password(secret: str, password: str, binding: bytes) -> bytes:
    """Equal at both ends if their passwords are. Without the secret it tells nothing."""
    return prove(secret, binding, dialler=True, prefix=b"password " + password.encode())
