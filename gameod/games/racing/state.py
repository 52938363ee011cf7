"""What a race consists of.

Positions are micrometres, distances millimetres, and speeds millimetres a tick. A car's position
is its last corner plus a whole distance along its heading, so its wall is exactly straight.
"""

import enum
from fractions import Fraction
from typing import Annotated, Any, Literal, NamedTuple

from attrs import Attribute, Factory, define, field, frozen

from gameod.game import Between, Extent, Player
from gameod.games.racing.lookout import Lookout
from gameod.games.racing.maps import SIDE, Map
from gameod.games.racing.traffic import Traffic
from gameod.games.racing.whereabouts import Whereabouts
from gameod.space import Dice
from gameod.space.geometry import HEADINGS, UNIT, Exact, Line

METRE = 1000 * UNIT
CELL = 16 * METRE

MIN_SPEED = 200
START_SPEED = 400
MAX_SPEED = 800
ACCELERATION = 5
BRAKING = 10
TURN_LOSS = 1
"""Speed lost for each degree of a turn."""
MAX_TURN = 179
MAX_IDLE = 6
"""One push of the throttle counts for the ticks since the last, up to this many."""

MAX_CARS = 4000
"""As many as a room can have seats."""

OBSTACLE = 0
"""The owner of the walls that are the edges of obstacles. No player has this number."""

Heading = Annotated[int, range(360)]


def _between(low: int, high: int, *, or_zero: bool = False) -> Any:
    def check(_: object, rule: "Attribute[int]", value: int) -> None:
        if not (low <= value <= high or (or_zero and value == 0)):
            raise ValueError(f"the rule {rule.name} must be from {low} to {high}, not {value}")

    return check


@frozen
class Rules:
    """What a host may set."""

    arena_size: int = field(default=0, validator=_between(20, 10_000, or_zero=True))
    """Metres; 0 lets the arena grow with the field."""
    round_seconds: int = field(default=90, validator=_between(1, 3600))
    countdown_seconds: Annotated[int, Between(0, 60)] = 3
    pause_seconds: Annotated[int, Between(0, 600)] = 5
    lobby_seconds: int = field(default=20, validator=_between(0, 3600))
    """How long people who are ready wait for those who are not."""
    win_points: Annotated[int, Between(0, 1000)] = 5
    cut_points: Annotated[int, Between(0, 1000)] = 2
    match_points: Annotated[int, Between(1, 1_000_000)] = 30
    min_players: int = field(default=2, validator=_between(1, MAX_CARS))
    min_people: int = field(default=0, validator=_between(0, MAX_CARS))
    """Ready players, other than the servers' own bots, that a round needs."""
    map: Map = Factory(Map)
    mode: Literal["survival", "zone"] = "survival"
    teams: Literal[0, 2, 3, 4] = 0
    zone_seconds: Annotated[int, Between(1, 600)] = 10
    """For which a side must hold the zone to win a round."""


@frozen
class Choices:
    """What a player may choose on joining."""

    team: Annotated[int, Between(0, 4)] = 0
    """0 for whichever is short of players."""


@frozen
class Drive:
    """A command. `turn` is in degrees to the left; `throttle` is 1 to speed up, -1 to brake."""

    turn: int = 0
    throttle: int = 0


class Car(NamedTuple):
    """A player's body. A tuple is made in under half the time of a frozen class's instance."""

    x: int
    y: int
    heading: Heading
    distance: int = 0
    """From the last corner, which is (x, y)."""
    speed: Annotated[int, range(MIN_SPEED, MAX_SPEED + 1)] = START_SPEED
    corners: int = 0
    hold: int = 0
    """Ticks of countdown left."""
    idle: int = 0
    """Ticks since the throttle was last used."""

    @property
    def line(self) -> Line:
        return Line(self.x, self.y, self.heading)

    @property
    def position(self) -> tuple[int, int]:
        dx, dy = HEADINGS[self.heading]
        return self.x + dx * self.distance, self.y + dy * self.distance


@frozen
class Wall:
    """What a car laid between two corners, or between its last corner and its crash."""

    owner: int
    index: int
    x: int
    y: int
    heading: Heading
    numerator: int
    denominator: Annotated[int, range(1, 2**63)] = 1
    """The length is a fraction where the wall ends in a crash."""

    @classmethod
    def behind(cls, owner: int, car: Car, length: Exact) -> "Wall":
        return cls(
            owner, car.corners, car.x, car.y, car.heading, length.numerator, length.denominator
        )

    @classmethod
    def between(cls, owner: int, car: Car, turned: Car) -> "Wall":
        """The wall from the corner of `car` to that of `turned`, its next."""
        dx, dy = Line(0, 0, car.heading).point(1)
        length = ((turned.x - car.x) * dx + (turned.y - car.y) * dy) // (dx * dx + dy * dy)
        return cls.behind(owner, car, max(length, 0))

    @property
    def key(self) -> int:
        return wall_key(self.owner, self.index)

    @property
    def line(self) -> Line:
        return Line(self.x, self.y, self.heading)

    @property
    def length(self) -> Exact:
        if self.denominator == 1:
            return self.numerator
        return Fraction(self.numerator, self.denominator)

    @property
    def extent(self) -> Extent:
        return self.line.stretch(0, -(-self.numerator // self.denominator))


def wall_key(owner: int, index: int) -> int:
    return owner << 18 | index  # the longest round has fewer ticks, so fewer corners, than this


class Phase(enum.IntEnum):
    LOBBY = 0
    """Before a match, and after one: waiting for players to be ready."""
    RACING = 1
    """From the start of the countdown to the end of the round."""
    PAUSE = 2
    """After a round. The winner drives on, but nothing counts."""


@define
class Race:
    """The world. A side is a team's number or, without teams, a player's.

    Earlier recordings lack the later fields, so a new one goes last and has a default.
    """

    rules: Rules
    dice: Dice
    phase: Phase = Phase.LOBBY
    round: int = 0
    """Counts on from one match to the next."""
    first_round: int = 1
    """The round with which this match began."""
    size: int = 0
    go: int = 0
    """The tick at which the countdown ends."""
    closing: int = 0
    """The tick at which the rim begins to close."""
    rim_speed: int = 0
    ended: int | None = None
    """The tick at which this round ended."""
    due: int | None = None
    """The tick at which the pause ends, or at which the lobby stops waiting."""
    racers: dict[int, Player] = Factory(dict)
    """Who started this round, including any who have left since."""
    scores: dict[int, int] = Factory(dict)
    winner: int | None = None
    """The side that won this round."""
    champion: int | None = None
    """The side that won the match, from its last round until the next match starts."""
    teams: dict[int, Annotated[int, Between(1, 4)]] = Factory(dict)
    """Each racer's team. Empty in a race of all against all."""
    team_scores: dict[int, int] = Factory(dict)
    wishes: dict[int, int] = Factory(dict)
    """The teams that players have chosen."""
    holder: int | None = None
    """The side that held the zone at the last count."""
    held: dict[int, int] = Factory(dict)
    """The ticks for which each side has held the zone in this round, the latest holder last."""
    lookout: Lookout = field(init=False, factory=Lookout, eq=False, repr=False)
    traffic: Traffic = field(init=False, factory=Traffic, eq=False, repr=False)
    whereabouts: Whereabouts = field(init=False, factory=Whereabouts, eq=False, repr=False)

    @property
    def zone_radius(self) -> int:
        """The zone is a disc in the centre. This is 0 in a mode that has none."""
        return self.rules.map.zone * self.size // SIDE if self.rules.mode == "zone" else 0

    def side(self, player: int) -> int:
        return self.teams.get(player, player)

    def are_rivals(self, one: int, other: int) -> bool:
        return self.side(one) != self.side(other)

    def inset(self, tick: int) -> int:
        """How far the rim has closed in from each side by the start of `tick`."""
        if self.ended is not None:
            tick = min(tick, self.ended + 1)
        return max(tick - self.closing, 0) * self.rim_speed
