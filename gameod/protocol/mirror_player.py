"""What a player's client and its home say on their link."""

import enum
from typing import Annotated, Any

from msgspec import Meta

from gameod.net.handshake import MAX_CONTACTS, Contact, Farewell, Short
from gameod.net.message import Message, decoder
from gameod.net.udp_addresses import SentPlace
from gameod.protocol.codec.limits import MAX_COMMAND_BYTES, MAX_STATE_BYTES

MAX_FROM_PLAYER = MAX_COMMAND_BYTES + 4096
MAX_FROM_MIRROR = MAX_STATE_BYTES
"""Bytes in one reliable message."""
EVERYONE = 0
"""As the recipient of news, in place of a player's number."""
COARSE_STEPS = 8
FULL_SPEED = 1000
Speed = Annotated[int, Meta(ge=1, le=FULL_SPEED)]
"""Of game time, in thousandths of real time."""
MAX_ASKED_RULES = 32
MAX_CHOICES = 16
MAX_ACCOUNT_TOKEN = 4096


class PlayerHello(Message, frozen=True, tag=0):
    room: Short
    name: Short
    colour: Annotated[int, Meta(ge=0, le=255)]
    password: Annotated[str, Meta(max_length=1024)]
    token: Annotated[bytes, Meta(min_length=16, max_length=16)]
    """Chosen by the client. With the key, it tells this client from any other of the player."""
    visit: Annotated[int, Meta(ge=0)]
    """Rises with each connection, so that the newest one wins the seat everywhere."""
    ready: bool
    eager: bool = False
    """Whether it wants content and has none, so that the first records may follow the answer."""
    shares: bool = False
    """Whether it swaps content with other players who do."""
    room_password: Annotated[str, Meta(max_length=1024)] = ""
    """On a server that has no password of its own, `password` serves for this."""
    rules: Annotated[tuple[Short, ...], Meta(max_length=MAX_ASKED_RULES)] = ()
    """Each `RULE=VALUE` that the room is to have: it is opened so, or else must have them."""
    heard: tuple[Short, int] = "", 0
    """The match and the tick up to which it has the news, so that it is sent the rest."""
    key: Annotated[bytes, Meta(max_length=32)] = b""
    proof: Annotated[bytes, Meta(max_length=64)] = b""
    """The player's public key, and its signature of this connection's binding."""
    choices: Annotated[tuple[Short, ...], Meta(max_length=MAX_CHOICES)] = ()
    """Each `NAME=VALUE` of the game's `choices_type`."""
    account_token: Annotated[str, Meta(max_length=MAX_ACCOUNT_TOKEN)] = ""


class Welcome(Message, frozen=True, tag=4):
    mirror: Short
    game: Short
    content: bool = False
    """Whether this stream is now a content channel too."""
    sharers: bool = False
    """Whether players who share will be introduced."""
    version: dict[str, bytes] = {}  # noqa: RUF012 - msgspec copies it


class Expelled(Farewell, frozen=True, tag=17):
    """A refusal, such as of a banned player, that every mirror would give. The client gives up."""


class Commands(Message, frozen=True, tag=0):
    """Commands as (number, tick, command). The first of an epoch wakes a resting body at `tick`."""

    epoch: int
    tick: int
    commands: list[tuple[int, int, bytes]]


class SetReady(Message, frozen=True, tag=1):
    ready: bool


class Speak(Message, frozen=True, tag=2):
    text: str
    team: bool = False


class Actions(Message, frozen=True, tag=3):
    """Actions as (tick, action), numbered from `first`, for the seat that was taken at `joined`."""

    joined: int
    first: int
    actions: list[tuple[int, bytes]]


class WantWorlds(Message, frozen=True, tag=20):
    """Asks for a `Simulation`'s whole world now, and then for its changes for so many ticks."""

    ticks: Annotated[int, Meta(ge=0, le=1 << 16)]


FromPlayer = WantWorlds | Commands | SetReady | Speak | Actions
read_from_player = decoder(FromPlayer)


class Time(Message, frozen=True, tag=0):
    """Game time is `offset` milliseconds, and the sender's link time at `speed`."""

    offset: int
    speed: Speed = FULL_SPEED


class Placed(Message, frozen=True):
    """A body as the settled step put it, at the start of `tick`."""

    tick: int
    epoch: int
    born: int
    """The tick of its spawn, which a change of home leaves as it is."""
    resting: bool
    state: bytes


class Announced(Message, frozen=True, tag=0):
    """An outcome, with its details as a JSON object."""

    kind: str
    tick: int
    actors: list[int]
    weight: int
    details: bytes
    source: tuple[str, str, int] | None = None
    """In a broadcast: the room, the match, and the number of its line in the match log."""


class Said(Message, frozen=True, tag=1):
    """Player 0 is the operator."""

    player: int
    name: str
    text: str
    team: bool = False
    tick: int = 0


News = Announced | Said


class Changes(Message, frozen=True, tag=1):
    """What was settled up to `tick`. None stands for what is gone or, as the world, unchanged.

    To a player the world goes as a delta from the last one.
    """

    tick: int
    match: str | None
    """Given when this is the whole state, and not a difference."""
    world: bytes | None
    players: dict[int, bytes | None]
    bodies: dict[int, Placed | None]
    cleared: bool
    scenery: dict[int, bytes | None]
    news: list[News]
    cues: list[Announced] = []  # noqa: RUF012 - msgspec copies it
    held: bool = False
    """`Step.held`, for players to see. Without it a `Simulation` would predict the next round."""


class Basis(enum.IntEnum):
    """What the world of a `Stepped` is a delta from."""

    NOTHING = 0
    LAST = 1
    REPLAYED = 2
    """The last world, after the client has stepped it with the inputs."""


class Stepped(Message, frozen=True, tag=20):
    """The changes of a `Simulation` that hides nothing, with the inputs that led to them."""

    changes: Changes
    inputs: bytes
    """The changes of the players' inputs, as `pack_inputs` writes them."""
    basis: Basis
    digest: int
    """The CRC-32 of the world."""
    replayed_cues: bool = True
    """Whether the cues are those of the client's own steps."""
    wake_at: int = 0


class Seated(Message, frozen=True, tag=2):
    """This mirror is now the player's home."""

    player: int


class MirrorList(Message, frozen=True, tag=3):
    """The other mirrors, and whether to move to one: this one is stopping or has no majority."""

    others: Annotated[list[Contact], Meta(max_length=MAX_CONTACTS)]
    leave: bool
    working: bool
    again: bool = False
    """Whether to connect to this one anew, since the content to stream has changed."""


class ContentPeer(Message, frozen=True, tag=4):
    """Another player who shares content, and the token that the two know each other by."""

    place: SentPlace
    token: bytes


class Acted(Message, frozen=True, tag=10):
    """By `tick`, the actions up to `number` were settled, of the seat taken at `joined`."""

    joined: int
    number: int
    tick: int
    first: bool
    """Whether the home has none of the later ones, and must be sent them all."""


class OwnProfile(Message, frozen=True, tag=21):
    """The player's profile, as of the tick of the changes that follow it."""

    player: int
    profile: bytes


FromMirror = Stepped | Acted | Time | Changes | Seated | MirrorList | ContentPeer | OwnProfile
read_from_mirror = decoder(FromMirror)


class Update(Message, frozen=True):
    """The live timeline: the payload of each datagram to a player."""

    tick: int
    age: int | None
    """The mean age at `tick`, in ms, of the frontiers vouched for; None if moves are to come."""
    applied: int
    """The number of the player's last command that its moves account for."""
    number: int
    """Rises with each update on a link. An update may take several datagrams."""
    trails: list[list[Any]]
    """As `trails` writes and reads them."""
    distant: list[int] = []  # noqa: RUF012 - msgspec copies it
    """If any: two ids, then the id, x and y of each body from the first id until the second.

    A second id of 0 means all the rest. Places are in steps of the scope over `COARSE_STEPS`.
    """


read_update = decoder(Update)
