"""An operator's command to a server or a relay, and its answer."""

from gameod.net.handshake import Short
from gameod.net.message import Message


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
