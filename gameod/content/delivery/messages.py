"""What a sender and a library say on the content channel, which is a reliable byte stream."""

from typing import Annotated

from msgspec import Meta

from gameod.content.pack.scene import MAX_THINGS, Coordinate, Hash, Name, Setting, Thing
from gameod.net.message import Message, decoder

MAX_SUPPLY = 32_768
MAX_DEMAND = 2048
"""Bytes in one message."""
MAX_WANTS = 4096
"""Names that one client may ask for, and also clips."""


class Opening(Message, frozen=True, tag=0):
    """The sender's first message: which scene it serves."""

    scene: Hash
    """The same from every mirror that has this scene."""
    setting: Setting


class Described(Message, frozen=True, tag=1):
    """Tells the viewer of one thing in the scene."""

    index: Annotated[int, Meta(ge=0, lt=MAX_THINGS)]
    thing: Thing


class Record(Message, frozen=True, tag=2):
    """The next record of some unit that has been mentioned."""

    data: bytes


class Named(Message, frozen=True, tag=3):
    """Answers `Want`, with no unit if the pack has no such name."""

    name: Name
    unit: Hash | None


class Covered(Message, frozen=True, tag=4):
    """Every base record in the viewer's sight has now been sent. Said once."""


class Finished(Message, frozen=True, tag=5):
    """From a relay, which sends the whole scene in the end: there is no more, unless asked."""


Supply = Opening | Described | Record | Named | Covered | Finished
read_supply = decoder(Supply)


class Look(Message, frozen=True, tag=0):
    """Where the viewer stands in the scene, in centimetres, and what it sees, in degrees."""

    x: Coordinate
    y: Coordinate
    facing: Annotated[int, Meta(ge=0, lt=360)]
    fov: Annotated[int, Meta(ge=1, le=360)] = 90
    capacity: Annotated[int, Meta(ge=0, le=100)] = 100
    """How much detail it can draw, in per cent."""
    busy_ms: Annotated[int, Meta(ge=0, le=50)] = 0
    """How long it spends on a frame, during which it answers nothing."""


class Begin(Message, frozen=True, tag=1):
    """Start, and send no unit until its mention is acknowledged: I may have it already."""

    bases_only: bool = False
    """Until the next `Begin`, peers are sending the refinements."""
    copy: bool = False
    """Send the pack's file instead, in `Record`s and then `Finished`."""


class Got(Message, frozen=True, tag=2):
    """So many bytes of the channel have been read and answered, which is the credit for more."""

    count: int


class Have(Message, frozen=True, tag=3):
    """The viewer already holds so many records of a unit."""

    unit: Hash
    records: Annotated[int, Meta(ge=1)]


class Want(Message, frozen=True, tag=4):
    """Asks for a unit by its name."""

    name: Name


class WantClip(Message, frozen=True, tag=5):
    """The viewer is playing a clip of a model that it holds, so that is sent next, and whole."""

    unit: Hash


Demand = Look | Begin | Got | Have | Want | WantClip
read_demand = decoder(Demand)
