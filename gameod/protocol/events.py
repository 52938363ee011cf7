"""Events: what a mirror publishes about the players whose home it is."""

import enum

from gameod.net.message import Message

MAX_RULES_BYTES = 800
SEED_BITS = 63
"""So that a seed fits any `int` field."""


class Member(Message, frozen=True, order=True):
    """One life of a mirror. A restart, or a return after being cut, has a new `boot`."""

    name: str
    boot: int


class Move(Message, frozen=True, tag=0):
    """The absolute state of a body at the start of a tick."""

    tick: int
    player: int
    epoch: int
    state: bytes
    critical: bool = False
    span: int = 0
    """How many ticks before this one the body rests, because their events were dropped."""


class Grant(Message, frozen=True):
    """A player's profile, which the store has leased to this room."""

    id: str
    lease: int
    until: int
    """The last tick at which it may enter the match. After that, another room may have it."""
    profile: bytes


class Join(Message, frozen=True, tag=1):
    """Asks for the seat that has this token, or else for that of the player, or for a new one."""

    tick: int
    token: bytes
    visit: int
    name: str
    colour: int
    skill: int
    ready: bool
    limit: int
    """The most seats that the room may then have."""
    keys: tuple[int, ...] = ()
    """By which every mirror compares the name with others."""
    address: str = ""
    id: str = ""
    key: str = ""
    """The fingerprint of the player's key. Like `id`, it is empty for a bot."""
    since: int = 0
    """The tick at which this mirror first asked for this connection."""
    choices: bytes = b""
    """Empty for the defaults."""
    grant: Grant | None = None
    """In a game that has profiles, a person needs one for a new seat."""


class Leave(Message, frozen=True, tag=2):
    tick: int
    player: int
    away: bool = False
    """Whether the player went without a farewell, and so may be back."""


class Release(Message, frozen=True, tag=3):
    """The home gives a seat to the mirror that asked for it.

    Only the home can choose this tick: any other might fall within a pruned span.
    """

    tick: int
    player: int
    rest: bool = False
    """Whether the body waits for its next home. Only for a move that no client chose."""


class Ready(Message, frozen=True, tag=4):
    tick: int
    player: int
    ready: bool


class Say(Message, frozen=True, tag=5):
    tick: int
    player: int
    text: str
    team: bool = False


class Halt(Message, frozen=True, tag=6):
    """Follows the cut in a lost mirror's stream: its bodies stand still."""

    tick: int


class Reseat(Message, frozen=True, tag=7):
    """Ends a lost mirror's stream: its seats go to the survivors."""

    tick: int
    survivors: list[Member]


class Verb(enum.IntEnum):
    """What an operator's event does."""

    KICK = 0
    MUTE = 1
    UNMUTE = 2
    SAY = 3
    RULES = 4
    ARENA = 5
    HOLD = 6
    START = 7
    RESTART = 8
    LOCK = 9
    UNLOCK = 10
    STOP = 11
    """The last mirrors are stopping, and the match with them."""
    ROSTER = 12
    SCORE = 13
    FINISH = 14


class AdminEvent(Message, frozen=True, tag=8):
    """An operator's, through any mirror."""

    tick: int
    verb: Verb
    player: int = 0
    text: str = ""
    rules: bytes = b""
    seed: int = 0
    """For a restart, the secret that the game starts from."""
    rules_changes: int = 0
    """How often the rules had been changed when `rules` was made from them."""
    keys: tuple[int, ...] = ()
    """Of the name in `text`. For a roster, `text` is a key's fingerprint and these its name."""
    score: int = 0


class Act(Message, frozen=True, tag=9):
    """An action. It counts only if its number follows the last that its seat has settled."""

    tick: int
    player: int
    number: int
    action: bytes
    """Empty if the game's `check_action` dropped it."""


class Affected(Message, frozen=True, tag=10):
    """The body's `Move` of this tick, which is critical, has applied its oldest `count` effects."""

    tick: int
    player: int
    epoch: int
    count: int


class Present(Message, frozen=True, tag=11):
    """The seat's client has answered its home since another asked for the seat at `doubted`."""

    tick: int
    player: int
    doubted: int


class Stored(Message, frozen=True, tag=12):
    """The profile of a leaver is back in the store, so the room need keep it no longer."""

    tick: int
    id: str
    lease: int


_Seating = Join | Leave | Release | Halt | Reseat | Present | Stored
Event = Move | _Seating | Ready | Say | AdminEvent | Act | Affected


class Range(Message, frozen=True):
    """All that matters from one mirror in the ticks after `lo`, up to and including `hi`.

    Where that needs several datagrams, each holds the bodies whose id modulo `parts` is `part`.
    """

    lo: int
    hi: int
    events: list[Event] = []  # noqa: RUF012 - msgspec copies it
    part: int = 0
    parts: int = 1
