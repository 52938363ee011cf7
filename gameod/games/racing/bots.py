"""Drivers of three skills: they keep clear of walls and cut across other cars."""

import math
from typing import NamedTuple

from gameod.game import TICK_RATE, Bot
from gameod.games.racing.course import Course, LiveRace
from gameod.games.racing.state import MAX_SPEED, METRE, MIN_SPEED, Car, Drive
from gameod.space.geometry import HEADINGS, UNIT, Line

SIGHT = 60_000
"""Millimetres."""
PREY_RANGE = 110 * METRE


class Style(NamedTuple):
    """How well a bot drives."""

    alertness: float
    """The chance of noticing a wall at each thought."""
    reaction: int
    """Ticks before a wall at which it begins to look for a way out."""
    top_speed: int
    turns: tuple[int, ...]
    hunger: float
    """The chance at each thought of going for another car."""
    foresight: bool
    """Whether it looks beyond the next corner, and at where other cars are about to be."""


STYLES = {
    1: Style(0.35, 14, 540, (90,), 0.05, foresight=False),
    2: Style(0.6, 14, 680, (45, 90, 135), 0.2, foresight=False),
    3: Style(0.95, 14, MAX_SPEED, (20, 45, 90, 135, 165), 0.35, foresight=True),
}


def drive(bot: Bot[Car], nearby: LiveRace) -> Drive | None:
    if bot.body.hold:
        return None
    turn, throttle = _Driver(bot, nearby).decide()
    return Drive(turn, throttle) if turn or throttle else None


class _Driver:
    """One bot's decision in one tick."""

    def __init__(self, bot: Bot[Car], nearby: LiveRace) -> None:
        self.me, self.car, self.random = bot.player, bot.body, bot.random
        self.style = STYLES[bot.skill]
        self.x, self.y = self.car.position
        self.course = nearby.derived(Course.predicted)
        race = nearby.world
        self.size, self.inset = race.size, race.inset(nearby.tick)
        self.closing = (race.inset(nearby.tick + TICK_RATE) - self.inset) / TICK_RATE
        self.rivals = [
            (x - self.x, y - self.y, self.course.cars[player])
            for player, (x, y) in self.course.positions.items()
            if abs(x - self.x) < PREY_RANGE and abs(y - self.y) < PREY_RANGE and player != self.me
        ]

    def decide(self) -> tuple[int, int]:
        speed, style = self.car.speed, self.style
        ahead = self._room(0)
        reaction = style.reaction * (2 if self.closing else 1)
        if ahead < reaction * speed and self.random.random() < style.alertness:
            return self._escape(ahead), -1
        turn = self._hunt() if self.random.random() < style.hunger else 0
        if turn and self._room(turn) < 35 * speed:
            turn = 0
        wanted = max(MIN_SPEED, min(style.top_speed, ahead // 45))
        return turn, (wanted > speed + 10) - (wanted < speed - 30)

    def _room(self, turn: int) -> int:
        """How far the car could drive after a turn."""
        line = Line(self.x, self.y, (self.car.heading + turn) % 360)
        room = self._clearance(line)
        return min(room, self._right_of_way(line)) if self.style.foresight else room

    def _clearance(self, line: Line) -> int:
        room = SIGHT
        creep = self.closing / self.car.speed  # of the rim, for each millimetre driven
        for at, unit in zip(line[:2], HEADINGS[line.heading], strict=True):
            for gap, towards in ((at - self.inset, -unit), (self.size - self.inset - at, unit)):
                if towards + creep > 0:
                    room = min(room, int(gap / (towards + creep)))
        if room <= 0:
            return 0
        touch = self.course.touch(self.me, self.car.corners + 1, line, 0, room)
        return room if touch is None else int(touch)

    def _right_of_way(self, line: Line) -> int:
        """How far along `line` it is to the first point that another car will reach sooner."""
        room, (ux, uy) = SIGHT, HEADINGS[line.heading]
        for dx, dy, rival in self.rivals:
            vx, vy = HEADINGS[rival.heading]
            if across := ux * vy - uy * vx:
                mine, theirs = (dx * vy - dy * vx) // across, (dx * uy - dy * ux) // across
                if mine > 0 and 0 < theirs / rival.speed < mine / self.car.speed + 3:
                    room = min(room, mine)
        return room

    def _escape(self, ahead: int) -> int:
        def merit(turn: int) -> float:
            room = self._room(turn)
            if self.style.foresight and room > 2000:
                heading = self.car.heading + turn
                x, y = Line(self.x, self.y, heading % 360).point(room * 3 // 4)
                sides = (self._clearance(Line(x, y, (heading + side) % 360)) for side in (90, -90))
                room += min(max(sides), 3 * room)
            return room * (1 - abs(turn) / 900) * self.random.uniform(0.9, 1.1)

        best = max((side * turn for turn in self.style.turns for side in (1, -1)), key=merit)
        return best if self._room(best) > ahead else 0

    def _hunt(self) -> int:
        """A turn across the nearest car's path if this car would be there first, or after it."""
        if self.car.distance < 8000:
            return 0
        if self.rivals:
            dx, dy, rival = min(self.rivals, key=lambda near: near[0] ** 2 + near[1] ** 2)
            vx, vy = (unit * rival.speed for unit in HEADINGS[rival.heading])
            for ticks in (15, 25, 40, 60, 90):
                x, y = dx + vx * ticks, dy + vy * ticks
                if 2 * METRE < math.hypot(x, y) < self.car.speed * UNIT * (ticks - 4) * 0.9:
                    return self._turn_towards(x, y)
            x, y = dx + vx * 90, dy + vy * 90
        if not self.rivals or self.closing:
            x, y = self.size // 2 - self.x, self.size // 2 - self.y
        turn = self._turn_towards(x, y)
        return turn if abs(turn) > 40 and self.random.random() < 0.25 else 0

    def _turn_towards(self, dx: int, dy: int) -> int:
        turn = (round(math.degrees(math.atan2(dy, dx))) - self.car.heading + 180) % 360 - 180
        options = (side * angle for angle in (0, *self.style.turns) for side in (1, -1))
        return min(options, key=lambda option: abs(option - turn))
