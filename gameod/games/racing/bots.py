"""Drivers of three skills. They keep clear of walls, cut across rivals and make for the zone.

They steer as people do: by right angles or half of one, and only a few times a second.
"""

import functools
import math
from typing import NamedTuple

from gameod.game import Bot
from gameod.games.racing.course import LiveRace
from gameod.games.racing.sight import Sight
from gameod.games.racing.state import MAX_SPEED, METRE, MIN_SPEED, Car, Drive
from gameod.games.racing.zone import in_zone
from gameod.space.geometry import HEADINGS, UNIT, Line

NAMES = (
    *("Vega", "Rook", "Juno", "Flint", "Nova", "Kestrel", "Echo", "Bolt"),
    *("Lyra", "Onyx", "Piper", "Rigel", "Sable", "Tango", "Wren", "Zephyr"),
    *("Altair", "Blaze", "Cinder", "Dash", "Ember", "Fable", "Gale", "Halo"),
    *("Indigo", "Jet", "Koda", "Lumen", "Mica", "Nimbus", "Orion", "Pixel"),
    *("Quill", "Rocket", "Sirius", "Talon", "Umber", "Vesper", "Willow", "Xenon"),
    *("Yarrow", "Zinc", "Atlas", "Brisk", "Comet", "Drift", "Elara", "Fuse"),
    *("Glint", "Hex", "Ion", "Jade", "Kite", "Lynx", "Mistral", "Neon"),
    *("Opal", "Prism", "Quartz", "Rune", "Spark", "Thistle", "Volt", "Wisp"),
)
SIGHT = 60_000
"""Millimetres."""
CORNER_GAP = 4000
"""Millimetres in which a slow car can turn a corner."""
BRAKING_TICKS = 45
"""A bot keeps to a speed at which the floor ahead lasts so long."""
ROOM_TO_ATTACK = 35
"""Ticks of free floor without which a bot takes no turn that it does not need."""
SHORTEST_LEG = 10_000
"""Millimetres between such turns."""
PREY_RANGE = 70 * METRE
ZONE_SPEED = 260
"""In the zone, floor is scarce."""


class Style(NamedTuple):
    """How well a bot drives."""

    alertness: float
    """The chance at each thought that it is looking."""
    reaction: int
    """Ticks before a wall at which it begins to look for a way out."""
    turn_ticks: int
    """The fewest between two turns."""
    top_speed: int
    turns: tuple[int, ...]
    hunger: float
    """The chance at each look of going for another car."""
    foresight: int
    """The corners beyond which it looks."""


STYLES = {
    1: Style(0.35, 17, 18, 480, (90, -90), 0.08, foresight=0),
    2: Style(0.7, 18, 14, 640, (90, -90), 0.12, foresight=1),
    3: Style(1.0, 16, 11, MAX_SPEED, (90, -90, 45, -45), 0.12, foresight=3),
}


_command = functools.cache(Drive)
"""There are few, and they never change."""


def drive(bot: Bot[Car], nearby: LiveRace) -> Drive | None:
    style = STYLES[bot.skill]
    if bot.body.hold or bot.random.random() > style.alertness:
        return None
    turn, throttle = _Driver(bot, style, nearby.derived(Sight)).decide()
    return _command(turn, throttle) if turn or throttle else None


class _Driver:
    """One bot's decision in one tick."""

    def __init__(self, bot: Bot[Car], style: Style, sight: Sight) -> None:
        self.me, self.car, self.random = bot.player, bot.body, bot.random
        self.style, self.sight, self.race = style, sight, sight.race
        self.x, self.y = self.car.position

    def decide(self) -> tuple[int, int]:
        """The turn and the throttle."""
        car, style = self.car, self.style
        ahead = self._room(0, most=BRAKING_TICKS * min(car.speed + 40, style.top_speed))
        reaction = style.reaction * (2 if self.sight.closing else 1)
        may_turn = car.distance >= style.turn_ticks * car.speed
        if ahead < reaction * car.speed:
            return self._escape(ahead) if may_turn else 0, -1
        turn = self._plan() if may_turn else 0
        if turn and not self._is_safe(turn):
            turn = 0
        wanted = max(MIN_SPEED, ahead // BRAKING_TICKS)
        if self.race.zone_radius and in_zone(self.race, (self.x, self.y)):
            wanted = min(wanted, ZONE_SPEED)
        return turn, (wanted > car.speed + 10) - (wanted < car.speed - 30)

    def _line(self, turn: int) -> Line:
        return Line(self.x, self.y, (self.car.heading + turn) % 360)

    def _room(self, turn: int, most: int = SIGHT) -> int:
        return self.sight.room(self.me, self._line(turn), self.car.speed, most)

    def _escape(self, ahead: int) -> int:
        """The best turn away from a wall, if any has more room than going on."""
        rooms = {turn: self._room(turn) for turn in self.style.turns}
        merits = {turn: self._merit(turn, room) for turn, room in rooms.items() if room > ahead}
        return max(merits, key=merits.__getitem__, default=0)

    def _merit(self, turn: int, room: int) -> float:
        merit = self._range(turn, room) + room / 8
        wants_centre = self.race.zone_radius or self.sight.closing
        if wants_centre and abs(self._bearing(*self._to_the_centre()) - turn) < 90:
            merit *= 1.6
        return merit * self.random.uniform(0.9, 1.1)

    def _range(self, turn: int, room: int) -> float:
        """How far from here a turn could lead, by the wider way at each corner, up to `SIGHT`."""
        line, farthest = self._line(turn), float(room)
        for _ in range(self.style.foresight):
            if farthest >= SIGHT or room < CORNER_GAP:
                break
            x, y = line.point(room - CORNER_GAP // 2)
            sides = [Line(x, y, (line.heading + side) % 360) for side in (90, -90)]
            rooms = {side: self.sight.room(self.me, side, self.car.speed, SIGHT) for side in sides}
            line = max(sides, key=rooms.__getitem__)
            room = rooms[line]
            farthest = max(farthest, math.dist(line.point(room), (self.x, self.y)) / UNIT)
        return min(farthest, SIGHT)

    def _is_safe(self, turn: int) -> bool:
        room = self._room(turn)
        if self.race.zone_radius:
            return room >= ROOM_TO_ATTACK * self.car.speed
        return room >= ROOM_TO_ATTACK * self.car.speed and self._range(turn, room) >= SIGHT

    def _plan(self) -> int:
        """A turn that no wall calls for."""
        if self.race.zone_radius:
            return self._seek_the_zone()
        if self.car.distance < SHORTEST_LEG or self.random.random() > self.style.hunger:
            return 0
        return self._hunt()

    def _seek_the_zone(self) -> int:
        """Make for the zone, and then turn before each stretch would leave it."""
        soon = self._line(0).point(self.style.reaction * self.car.speed)
        if in_zone(self.race, soon):
            wants_prey = self.random.random() < self.style.hunger / 2
            return self._cut_across() if wants_prey and self.car.distance > SHORTEST_LEG else 0
        if self.car.distance < SHORTEST_LEG and not in_zone(self.race, (self.x, self.y)):
            return 0
        bearing = self._bearing(*self._to_the_centre())
        return 0 if abs(bearing) < 65 else int(math.copysign(90, bearing))

    def _hunt(self) -> int:
        """Cut across the nearest rival, or else close in on it or on the centre."""
        if turn := self._cut_across():
            return turn
        if self.random.random() > 0.25:
            return 0
        prey = None if self.sight.closing else self._prey()
        return self._turn_towards(*(self._ahead_of(prey, 90) if prey else self._to_the_centre()))

    def _cut_across(self) -> int:
        """A turn across the nearest rival's path, if this car would be there first."""
        if prey := self._prey():
            for ticks in (25, 40, 60, 90):
                x, y = self._ahead_of(prey, ticks)
                if 2 * METRE < math.hypot(x, y) < self.car.speed * UNIT * (ticks - 12):
                    return self._turn_towards(x, y)
        return 0

    def _prey(self) -> Car | None:
        return self.sight.nearest_rival(self.me, self.x, self.y, PREY_RANGE)

    def _ahead_of(self, rival: Car, ticks: int) -> tuple[int, int]:
        """From this car to where a rival will be."""
        x, y = rival.position
        dx, dy = HEADINGS[rival.heading]
        return x + dx * rival.speed * ticks - self.x, y + dy * rival.speed * ticks - self.y

    def _to_the_centre(self) -> tuple[int, int]:
        return self.race.size // 2 - self.x, self.race.size // 2 - self.y

    def _bearing(self, dx: int, dy: int) -> int:
        """Degrees to the left of the car's heading."""
        return (round(math.degrees(math.atan2(dy, dx))) - self.car.heading + 180) % 360 - 180

    def _turn_towards(self, dx: int, dy: int) -> int:
        bearing = self._bearing(dx, dy)
        return min((0, *self.style.turns), key=lambda turn: abs(turn - bearing))
