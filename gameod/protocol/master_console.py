"""What a console and a master relay send on their TLS stream."""

from gameod.net.handshake import prove
from gameod.net.message import Message


class ConsoleHello(Message, frozen=True, tag=12):
    """From a director's or a commentator's console to a master relay, and as its answer."""

    proof: bytes


class Talk(Message, frozen=True, tag=13):
    """The next bytes of a console's stream; none, to show that its end is alive."""

    data: bytes


def prove_director(secret: str, binding: bytes, dialler: bool) -> bytes:
    """As `prove`, between a console and a master relay."""
    return prove(secret, b" console " + binding, dialler)
