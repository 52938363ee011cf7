"""What a mirror tells a master relay: the settled match, once a majority has agreed on it."""

from typing import Annotated

from msgspec import Meta

from gameod.net.message import Message, decoder
from gameod.protocol.mirror_player import Changes, MirrorList
from gameod.protocol.relay_tree import Tree

Ticks = Annotated[int, Meta(ge=-(1 << 40), le=1 << 40)]
"""Centuries, yet their sums and differences can still be encoded."""
Motion = tuple[int, Ticks, bytes, bool]
"""A body's event: the player, the tick, the state, and whether it is critical."""


class FeedUpdate(Message, frozen=True, tag=0):
    """What was settled since the last take, up to `tick`: first the changes, then the motions.

    The news are outcomes alone, each with its `source`. On a link, the world is a delta from the
    last that the link carried.
    """

    tick: Ticks
    count: int
    """The number of the log's last line."""
    changes: Changes | None
    motions: list[Motion]
    age: Ticks = 0
    """Ticks from `tick` to when this was sent."""
    packed_motions: bytes = b""
    """On a link, in place of long `motions`: the next of a `DeltaSeries` of their encodings."""


ToMaster = FeedUpdate | MirrorList
read_motions = decoder(list[Motion])
read_to_master = decoder(ToMaster)
read_from_master = decoder(Tree)
