"""What a mirror asks of a disk, its own or another mirror's, and what the disk answers.

A disk holds records. Each is one register of Paxos: it has promised one lease, and holds the
newest version that was written under that lease or an older one.
"""

from gameod.net.message import Message


class Lease(Message, frozen=True, order=True):
    """The right to write one record, until a higher one is promised."""

    number: int = 0
    owner: int = 0
    """Drawn by chance, so that two who ask for one number at once differ."""


class Version(Message, frozen=True, order=True):
    lease: Lease = Lease()
    tick: int = 0
    writer: str = ""
    """Two mirrors' saves of one tick may differ in a pruned body."""


class Peek(Message, frozen=True, tag=0):
    """Reads a record with these of its parts, or with None all of them."""

    key: str
    names: tuple[str, ...] | None = None
    any_disk: bool = False
    """Whether one that does not vote yet may answer, as it may to another that is catching up."""


class Acquire(Message, frozen=True, tag=1):
    """Asks for the promise that no older lease may write."""

    key: str
    lease: Lease


class Write(Message, frozen=True, tag=2):
    """With a `base`, it has only the parts that differ from that version, None for those gone."""

    key: str
    version: Version
    parts: dict[str, bytes | None]
    base: Version | None = None
    label: str = ""


class ListChanges(Message, frozen=True, tag=3):
    """Asks for some of the records that have changed since the disk's change of this number."""

    after: int


class Record(Message, frozen=True, tag=0):
    """A record as it is now, and is synced. Only a `Peek` is given parts."""

    key: str
    promised: Lease = Lease()
    version: Version = Version()
    label: str = ""
    """Of a profile, the player's name."""
    parts: dict[str, bytes] = {}  # noqa: RUF012 - msgspec copies it


class Changed(Message, frozen=True, tag=1):
    """Up to the disk's change of the number `last`."""

    records: list[Record]
    last: int
    more: bool


class Failed(Message, frozen=True, tag=2):
    reason: str
    damaged: bool = False
    """Whether the disk works, but the record is not as it was written."""


Request = Peek | Acquire | Write | ListChanges
Reply = Record | Changed | Failed


class StoreRequest(Message, frozen=True, tag=30):
    number: int
    request: Request


class StoreReply(Message, frozen=True, tag=31):
    number: int
    reply: Reply


class StoreStatus(Message, frozen=True, tag=32):
    """Sent whenever it changes."""

    size: int
    """How many mirrors the sender was told of, or is linked to if that is more."""
    votes: bool
    """Whether its disk has caught up since it was empty."""
    saving: bool
    """Whether it is stopping, and has last saves to make."""
