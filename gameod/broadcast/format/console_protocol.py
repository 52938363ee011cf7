"""What a master relay and a console say to each other, on a TLS stream of their own."""

from typing import Annotated

from msgspec import Meta

from gameod.broadcast.format.director_orders import Number, Order
from gameod.broadcast.format.layers import Layers
from gameod.broadcast.format.speech import MAX_SPEECH
from gameod.net.handshake import Contact, Farewell
from gameod.net.message import Message, decoder

BROADCAST_CHANGED = Farewell("the broadcast has changed", final=False)
"""A console then dials the same master again. After any other loss it tries the standby first."""


class ConsoleOpening(Message, frozen=True, tag="opening"):
    """Starts a console's copy of the delay buffer."""

    programme: bytes
    first: Number
    keyframe: bytes
    """The state before the frame `first`."""
    aired: Number
    cut: Number
    depth: Number
    """The chunks between the cutting of a frame and its airing."""


class BufferedFrame(Message, frozen=True, tag="footage"):
    """The next frame."""

    data: bytes


class Aired(Message, frozen=True, tag="aired"):
    """A chunk has gone out to the spectators, with these layers."""

    chunk: Number
    layers: Layers


class ContentFollows(Message, frozen=True, tag="supply"):
    """The stream is now a content channel too."""


class Notice(Message, frozen=True, tag="notice"):
    text: str


class Speech(Message, frozen=True, tag="speech"):
    chunk: Number
    data: Annotated[bytes, Meta(min_length=1, max_length=MAX_SPEECH)]


class ConsolePosition(Message, frozen=True, tag="at"):
    chunk: Number


class Undo(Message, frozen=True, tag="undo"):
    """Asks to withdraw this console's last order that has yet to air."""


class Withdrawn(Message, frozen=True, tag="withdrawn"):
    """An order no longer stands."""

    order: Order


class StandbyIs(Message, frozen=True, tag="standby"):
    """Where to go if this master is lost."""

    contact: Contact


ToConsole = (
    ConsoleOpening | BufferedFrame | Aired | ContentFollows | Notice | Order | Withdrawn | StandbyIs
)
"""An order is one that the master has taken, from any console."""
FromConsole = Speech | ConsolePosition | Order | Undo

read_to_console, read_from_console = decoder(ToConsole), decoder(FromConsole)
