"""What two mirrors say on their link."""

from collections.abc import Mapping

from gameod.net.handshake import Contact, Farewell, Short
from gameod.net.message import Message, decoder
from gameod.protocol.events import Member, Range
from gameod.protocol.mirror_player import FULL_SPEED, News, Speed, Time
from gameod.protocol.store import Lease, StoreReply, StoreRequest, StoreStatus

MAX_BANS = 10_000


class MirrorHello(Message, frozen=True, tag=1):
    """Sent by both ends: first by the dialler, and as the answer if its proof is good."""

    room: Short
    contact: Contact
    boot: int
    proof: bytes
    game: Short
    version: dict[str, bytes]
    settings: dict[str, bytes]
    """A keyed hash of each that must agree, by its option."""
    lock: bytes = b""
    """With the name, this tells which private room is meant."""
    wanted: bool = True
    """Whether a mirror that lacks the room should open it."""
    opener: Short = ""
    """The address whose share of the rooms it counts towards."""
    rules: tuple[Short, ...] = ()
    """Each `RULE=VALUE` that the room's opener picked."""
    begun: bool = False
    """Whether the room has a match. If two were opened at once, such a one prevails."""


class RoomEnded(Farewell, frozen=True, tag=16):
    """The game has raised an error. Every mirror runs the same code, so each ends the room."""

    tick: int = 0
    suspects: tuple[Short, ...] = ()
    """The fingerprints of those whose actions the game was given in that tick."""
    refused: bool = False
    """Whether, instead, the room could not begin from its save."""
    of_the_room: bool = True
    """False if it was refused only to those who opened it this time."""


class Sync(Message, frozen=True):
    """The payload of each datagram: a range of the sender's events, and how far it has got."""

    match: int
    """Sixteen bits of the match's id."""
    view: int
    held: int
    """The sender's lowest frontier."""
    ack: int
    """The sender's frontier of the receiver's stream."""
    range: Range | None = None
    next_held: int = 0
    """After an `EarlyPromise`, the sender's lowest frontier of the members that it keeps."""


read_sync = decoder(Sync)


class ClusterView(Message, frozen=True):
    """Who is in a match, from the tick `at`."""

    match: str
    number: int
    at: int
    members: tuple[Member, ...]
    """In order of name."""
    former: tuple[Member, ...] = ()
    """Those cut most recently. A stream never reopens, so even one that never learnt that it was
    a member must come back as a new one."""

    def is_quorum(self, some: set[Member]) -> bool:
        """More than half of the members, or the half that has the lowest name."""
        twice = 2 * len(some.intersection(self.members))
        return twice > len(self.members) or (twice == len(self.members) and self.members[0] in some)

    def outvotes(self, differing: Mapping[Member, object]) -> bool:
        """Whether a member that differs from these, who hold these digests, must be repaired.

        It must if a quorum has another digest. If none has a quorum, the lowest name's stands.
        """
        for digest in differing.values():
            if self.is_quorum({member for member in differing if differing[member] == digest}):
                return True
        rest = set(self.members).difference(differing)
        return self.members[0] in differing and not self.is_quorum(rest)


class MirrorStatus(Message, frozen=True, tag=1):
    """Sent whenever it changes."""

    view: ClusterView | None
    working: bool
    has_state: bool
    leaving: bool
    linked: tuple[Member, ...]
    occupied: bool = False
    """Whether people have seats in its match, or are asking for them."""
    abandoned: str = ""
    """The last match that it gave up for want of a majority."""
    speed: Speed = FULL_SPEED
    """The fastest that it can keep up with."""
    broadcast: bool = False
    """Whether a master relay follows the room or has done, so that any mirror may get it next."""


class MirrorAddress(Message, frozen=True, tag=11):
    """How to reach a mirror that the sender is linked to. Sent once, since it is long."""

    contact: Contact


class Decision(Message, frozen=True, tag=2):
    """The next view, with every event that some of its members have and others may lack.

    Each stream of the last view has ranges here. The end of a lost mirror's last one is its cut.
    """

    view: ClusterView
    ranges: list[tuple[Member, Range]]
    seed: int = 0
    """With the first view, the secret that the game starts from."""
    rules: tuple[Short, ...] = ()
    """With the first view, each `RULE=VALUE` that the room's opener picked."""
    state: bytes = b""
    """With the first view, the snapshot that it goes on from, in place of the game's start."""
    lease: Lease = Lease()
    """With the first view, that under which the room is saved."""

    @property
    def survivors(self) -> list[Member]:
        return sorted({member for member, _ in self.ranges}.intersection(self.view.members))


class Ballot(Message, frozen=True, order=True):
    """A Paxos proposal number, for the change that ends the view numbered `view`."""

    view: int
    number: int
    proposer: Member


class Prepare(Message, frozen=True, tag=3):
    """Paxos phase 1a: proposes a view change that keeps these members."""

    ballot: Ballot
    keep: list[Member]
    frontiers: list[int]
    """The proposer's, in the order of the view's members."""
    accepted: Ballot | None = None
    """The last ballot whose decision the proposer has accepted."""


class Promise(Message, frozen=True, tag=4):
    """Paxos phase 1b: the voter will accept no lower ballot."""

    ballot: Ballot
    ranges: list[Range]
    """For each member's stream, up to the voter's frontier, what the proposer lacks."""
    accepted: tuple[Ballot, Decision] | None
    """Left out if the proposer has accepted the same or a later one."""


class Accept(Message, frozen=True, tag=5):
    """Paxos phase 2a: asks the voters to accept this decision."""

    ballot: Ballot
    decision: Decision


class Accepted(Message, frozen=True, tag=6):
    """Paxos phase 2b: the voter has accepted the ballot's decision."""

    ballot: Ballot


class EarlyPromise(Message, frozen=True, tag=21):
    """A promise that nobody asked for, of the ballot that comes before all others."""

    ballot: Ballot
    keep: list[Member]
    ranges: list[Range]
    """Each member's stream up to the voter's frontier, with events only for those to be cut."""


class Digest(Message, frozen=True, tag=7):
    """The running digest of a match's first `count` outcomes."""

    match: str
    count: int
    digest: bytes


class Checksum(Message, frozen=True, tag=20):
    """Of the sender's settled state after `tick`: four bytes for each part, as `Checksums` has."""

    match: str
    tick: int
    parts: bytes
    pruned_until: int | None
    """The last tick of which the sender may have dropped events; None while it prunes."""


class StateDump(Message, frozen=True, tag=8):
    """The sender's state, as text for the log of a mirror whose digest differs."""

    state: str


class WantSnapshot(Message, frozen=True, tag=9):
    view: int


class Snapshot(Message, frozen=True, tag=10):
    """All that a mirror needs to take up a copy of the match."""

    view: int
    state: bytes
    pending: list[tuple[Member, Range]]
    """The unsettled rest of each stream, with the replacement for any body within a span."""
    count: int
    lines: list[tuple[bytes, bytes]]
    """The match log's recent lines, up to number `count`, each with the digest so far."""
    details: list[bytes]
    """For each of those lines, the details that players were given."""
    news: dict[int, list[News]] = {}  # noqa: RUF012 - msgspec copies it
    """The recent outcomes and chat, by recipient. Those under 0 are for everyone."""
    lease: Lease = Lease()


class Ban(Message, frozen=True, order=True):
    subject: str
    version: int
    active: bool
    reason: str
    lifted_with: str = ""
    """For the address of a banned player, the subject that has the name."""


class BanList(Message, frozen=True, tag=12):
    bans: list[Ban]


Vote = Prepare | Promise | EarlyPromise | Accept | Accepted
FromPeer = (Time | MirrorStatus | MirrorAddress | Decision | Vote | Digest | StateDump) | (
    WantSnapshot | Snapshot | BanList | Checksum | StoreRequest | StoreReply | StoreStatus
)
read_from_peer = decoder(FromPeer)
