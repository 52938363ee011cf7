"""What a client hands to whoever draws it."""

import enum
from collections.abc import Hashable, Mapping
from typing import Any, Generic

from attrs import Factory, frozen

from gameod.game import Body, Pose, Scenery


class Status(enum.Enum):
    """How far a connection has got."""

    CONNECTING = "connecting"
    WAITING = "waiting"
    """Admitted by a mirror that has no match yet, or has lost its majority."""
    PLAYING = "playing"
    MOVING = "moving"
    """The home mirror is lost, and the client is looking for another."""
    CLOSED = "closed"


@frozen
class Shown(Generic[Body]):
    """A body as it should be drawn in this frame."""

    body: Body
    """Its state at `tick`, rounded down."""
    tick: float
    """Its motion timer, which runs slow or fast until it meets the reference."""
    x: float
    y: float
    """Its smoothed position, in the game's units."""
    facing: float


@frozen
class Picture:
    """The match at one instant of game time."""

    tick: float
    bodies: Mapping[int, Shown[Any]]
    """In a `Simulation`, the players who have a pose. The `body` of each is its input."""
    world: Any = None
    """In a `Simulation` it is predicted, and in a `Game` settled. Read only."""
    scenery: Scenery[Any] | None = None
    """The scenery that goes with `world`."""
    poses: Mapping[Hashable, Pose] = Factory(dict)
    """All of a `Simulation`'s poses, smoothed."""
    profile: Any = None
    """The player's own profile, which goes with `world`. None while they have no seat."""


@frozen
class Chat:
    """A line of chat. Player 0 is the operator."""

    player: int
    name: str
    text: str
    team: bool = False
    """Whether only the speaker's team got it."""


@frozen
class Figures:
    """How the connection is doing."""

    mirror: str = ""
    transport: str = "udp"
    """`udp`, or `tls` where UDP is blocked."""
    ping_ms: float = 0
    sur: float = 0
    """The scene update rate over the last second or so."""
    mean_sur: float = 0
    age_ms: float = 0
    """How old the scene is at this instant. The scene update rate is 1,000 over its mean."""
    longest_gap_ms: float = 0
    """The longest wait for an update, since the first."""
    longest_rest_ms: float = 0
    """The longest time for which a change of home kept the player from steering."""
    failovers: int = 0
    bytes_received: int = 0
    rollback_ticks: int = 0
    """In a `Simulation`: how many ticks the last rollback replayed."""
    rollbacks: int = 0
