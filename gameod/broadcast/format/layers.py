"""What the master adds to a frame as it airs. It follows the frame's bytes, inside the chunk."""

from gameod.broadcast.format.cues import Cue
from gameod.net.message import Message


class Remark(Message, frozen=True):
    """A line of the spectators' chat."""

    name: str
    text: str


class Layers(Message, frozen=True):
    cue: Cue | None = None
    """Given when it changes, and in each chunk that has a keyframe."""
    voice: bytes = b""
    """The commentary of these 200 ms."""
    remarks: tuple[Remark, ...] = ()
    image: bytes = b""
    """A piece of the picture that a cue names."""


NO_LAYERS = Layers()
