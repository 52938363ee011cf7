"""What a brawl consists of. Lengths are millimetres, and an aim is in tenths of a degree."""

import enum
from typing import Annotated, Any, NamedTuple

from attrs import Attribute, Factory, define, field, frozen

from gameod.game import TICK_RATE, Between, Nearby
from gameod.games.brawl.ruins.plan import METRE, PLAZAS, SIDE, TILE, Gift, Place
from gameod.space import Dice

SCOPE = 64 * METRE

SPEED = 115
"""In a tick."""
STRIDE = 30
"""The ticks for which one order keeps a fighter walking. It bounds the work of `advance`."""
GIRTH = 400
"""Half the side of the square that a fighter takes up."""
INSIDE = range(TILE + GIRTH, SIDE - TILE - GIRTH + 1)
"""Where the rampart lets a fighter stand, along either axis."""
EYES, TALL = 1600, 1900
FULL_TURN, MAX_PITCH = 3600, 600

HEALTH, HEALING = 100, 40
REACH = 1200
"""A pickup is taken from within this, along each axis."""
CHARGE_TICKS = 12 * TICK_RATE
SHIELD_TICKS = 2 * TICK_RATE
RETURN_TICKS = {Gift.HEALTH: 15 * TICK_RATE, Gift.CHARGE: 40 * TICK_RATE}
BEACON_RADIUS = 7 * METRE
PULSE_TICKS = 2 * TICK_RATE
"""The beacon gives a point at each multiple of this tick."""


class Weapon(NamedTuple):
    """The figures of one kind of weapon."""

    name: str
    damage: int
    reload: int
    range: int
    knock: int
    """How far it throws its victim back."""


BLASTER, LANCE = 1, 2
WEAPONS = {
    BLASTER: Weapon("blaster", 15, 10, 40 * METRE, 0),
    LANCE: Weapon("lance", 55, 66, 56 * METRE, 700),
}
PATIENCE = 6
"""A shot may come so many ticks too soon, as after a late one. The next then waits longer."""
REWIND = 24
"""The most ticks that a victim is taken back: what a player lags by at a ping of 250 ms."""


def _rule(default: int, least: int, most: int) -> Any:
    def check(_: object, rule: "Attribute[int]", value: int) -> None:
        if value not in range(least, most + 1):
            raise ValueError(f"the rule {rule.name} must be from {least} to {most}, not {value}")

    return field(default=default, validator=check)


@frozen
class Rules:
    """What a host may set."""

    match_points: Annotated[int, Between(1, 1_000_000)] = 120
    match_seconds: Annotated[int, Between(1, 86_400)] = 300
    frag_points: Annotated[int, Between(0, 1000)] = 5
    beacon_seconds: int = _rule(50, 1, 86_400)
    """How long the beacon stays in one plaza."""
    respawn_seconds: Annotated[int, Between(0, 60)] = 3
    pause_seconds: int = _rule(5, 0, 600)
    """The least time between two matches."""
    lobby_seconds: int = _rule(20, 0, 3600)
    """How long people who are ready wait for those who are not."""
    min_people: int = _rule(0, 0, 4000)
    """Ready players, other than the servers' own bots, that a match needs."""


@frozen
class Order:
    """A command: aim so, and walk along `heading` (degrees) at `pace` per cent."""

    yaw: int = 0
    pitch: int = 0
    heading: int = 0
    pace: int = 0


@frozen
class Sighting:
    """How a shooter saw a player: as its news stood at tick `heard`, carried on to tick `seen`."""

    player: int
    heard: int
    seen: int


@frozen
class Fire:
    """The action that a player gives. `mark` is whom it hits on that player's screen."""

    weapon: Annotated[int, range(BLASTER, LANCE + 1)]
    yaw: int = 0
    pitch: Annotated[int, range(-MAX_PITCH, MAX_PITCH + 1)] = 0
    mark: Sighting | None = None


@frozen
class Shot:
    """As the shooter's home decided it, and where it ended."""

    number: int
    weapon: Annotated[int, range(BLASTER, LANCE + 1)]
    victim: int
    """The `life` that it hit, or 0."""
    x: int
    y: int
    z: int


@frozen
class Fired:
    """What the home makes of a `Fire`. If it counts, it is also the effect that shows the shot."""

    life: int
    yaw: int
    shot: Shot


@frozen
class Knock:
    """The effect of a hit."""

    dx: int
    dy: int


@frozen
class Fighter:
    """A player's body."""

    life: int
    """No two bodies of a room have the same, so a late hit never hurts a player's next one."""
    x: Annotated[int, INSIDE]
    y: Annotated[int, INSIDE]
    yaw: int = 0
    pitch: Annotated[int, range(-MAX_PITCH, MAX_PITCH + 1)] = 0
    dx: Annotated[int, range(-SPEED, SPEED + 1)] = 0
    dy: Annotated[int, range(-SPEED, SPEED + 1)] = 0
    stride: Annotated[int, range(STRIDE + 1)] = 0
    """Ticks of walking left."""
    reload: int = 0
    shot: Shot | None = None
    """The latest."""


@frozen
class Pickup:
    """An item of scenery that gives health or charge, and comes back after a while."""

    gift: Gift
    x: int
    y: int
    due: int = 0
    """It is there from this tick on."""


@define
class Standing:
    """What the settled step knows of a player. Everyone must agree on health, so it is here."""

    score: int = 0
    health: int = 0
    due: int = 0
    """The tick of the next spawn or, for one who has a body, of the next shot."""
    shielded: int = 0
    charged: int = 0
    """These two are the ticks until which each lasts."""


class Phase(enum.IntEnum):
    LOBBY = 0
    FIGHT = 1


@define
class Bout:
    """The world. It goes to everyone, so it holds nobody's position."""

    rules: Rules
    dice: Dice
    phase: Phase = Phase.LOBBY
    since: int = 0
    """The tick at which this phase began; 0 before the first match."""
    due: int | None = None
    """The tick at which the lobby stops waiting."""
    plaza: Annotated[int, range(len(PLAZAS))] = len(PLAZAS) // 2
    lives: int = 0
    standings: dict[int, Standing] = Factory(dict)
    champion: int | None = None

    @property
    def beacon(self) -> Place:
        return PLAZAS[self.plaza]

    @property
    def ends(self) -> int:
        return self.since + self.rules.match_seconds * TICK_RATE

    def beacon_stays(self, tick: int) -> int:
        """For how many ticks more; 0 in the tick in which it moves."""
        return (self.since - tick) % (self.rules.beacon_seconds * TICK_RATE)


LiveBout = Nearby[Bout, Fighter]
