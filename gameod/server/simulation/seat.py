"""A player's place in a match, as every mirror has settled it."""

from attrs import Factory, define

from gameod.game import TICK_RATE
from gameod.protocol.events import (
    Member,
)

MAX_REST = 2 * TICK_RATE
"""A resting body that its player does not wake in this time at a new home is woken anyway."""


@define
class Seat:
    """A player's place in the match. Each `epoch` of its body has one home, which moves it."""

    token: bytes
    visit: int
    home: Member | None
    heir: Member | None = None
    """A mirror that has asked to become the home."""
    orphaned: bool = False
    """From the cut of its home's event log until it has another home."""
    homed: int = 0
    """The tick at which `home` last changed, other than by the player's choice."""
    epoch: int = 0
    born: int = 0
    resting: bool = False
    """From the loss of a home until the first event from the next."""
    since: int = 0
    """The tick at which it began to rest."""
    joined: int = 0
    """The tick at which it was taken, which tells it from an earlier seat of the same client."""
    acted: int = 0
    """The number of its last action."""
    effects: list[bytes] = Factory(list)
    """Those that no settled event has applied to the body, oldest first."""
    affected: int = 0
    """How many effects settled events have applied."""
    doubted: int = 0
    """The last tick at which another client of the same player began to ask for it."""
    answered: int = 0
    """The last such tick since which its own client has answered."""
    choices: bytes = b""

    @property
    def wake_by(self) -> int:
        """The tick at which a rest ends at the latest. Nothing that a client does puts it off."""
        return self.homed + MAX_REST
