"""How a spectator, or a relay further down, opens a TLS stream to a relay."""

from typing import Annotated

from msgspec import Meta

from gameod.net.handshake import Contact, Port, Short
from gameod.net.message import Message


class WatchHello(Message, frozen=True, tag=8):
    """From a spectator or a relay to a relay."""


class RelayWelcome(Message, frozen=True, tag=9):
    """A relay's answer."""

    programme: bytes
    """The broadcast's signed packet of that kind; nothing while the relay has none."""
    lineage: Annotated[list[Contact], Meta(max_length=32)]
    """This relay, and then those above it."""
    group: tuple[Short, Port] | None = None
    """Where it multicasts."""
    content: bool = False
    sharers: bool = False
    """Whether it knows of peers who serve content."""
