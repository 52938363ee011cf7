"""The cards and the table of Eights, which its rules and its picture share."""

from dataclasses import dataclass, field
from typing import NamedTuple

from gameod.space import Dice

CLUBS, DIAMONDS, HEARTS, SPADES = SUITS = range(4)
SUIT_NAMES = "clubs", "diamonds", "hearts", "spades"
ACE, TWO, EIGHT, QUEEN = 1, 2, 8, 12
MAX_SEATS = 6


class Card(NamedTuple):
    rank: int
    suit: int

    @property
    def points(self) -> int:
        """What it is worth to the winner, if it is left in another hand."""
        return 50 if self.rank == EIGHT else min(self.rank, 10)


FACE_DOWN = Card(0, 0)
"""Stands in a view for each card that the viewer may not know."""


@dataclass(frozen=True)
class Rules:
    turn_seconds: int = 20
    goal: int = 100


@dataclass(frozen=True)
class Play:
    card: Card
    suit: int = 0
    """With an eight, the suit that must follow."""


@dataclass(frozen=True)
class Draw:
    """Take a card or, after that, pass."""


@dataclass
class Table:
    rules: Rules
    dice: Dice
    deck: list[Card] = field(default_factory=list)
    """Its last card is on top, as in the pile."""
    pile: list[Card] = field(default_factory=list)
    hands: dict[int, list[Card]] = field(default_factory=dict)
    """In the order of the seats."""
    scores: dict[int, int] = field(default_factory=dict)
    turn: int | None = None
    """None between rounds."""
    direction: int = 1
    suit: int = CLUBS
    has_drawn: bool = False
    since: int = 0
    """The tick at which the turn, or the pause between rounds, began."""
    rounds: int = 0
    winner: int | None = None

    def fits(self, card: Card) -> bool:
        if card == FACE_DOWN:
            return False
        return card.rank in (EIGHT, self.pile[-1].rank) or card.suit == self.suit

    def after(self, player: int) -> int:
        seats = list(self.hands)
        return seats[(seats.index(player) + self.direction) % len(seats)]
