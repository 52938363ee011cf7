"""What the bots see in one tick. Only the cars that some bot looks towards are worked out."""

from gameod.game import TICK_RATE
from gameod.games.racing.course import LiveRace, fresh_walls
from gameod.games.racing.state import Car
from gameod.space.geometry import HEADINGS, Line, first_touch

ANTICIPATION = 12
"""Ticks by which a bot expects another car's wall to have grown."""


class Sight:
    def __init__(self, nearby: LiveRace) -> None:
        self.race = race = nearby.world
        self._nearby = nearby
        self._inset = race.inset(nearby.tick)
        self.closing = (race.inset(nearby.tick + TICK_RATE) - self._inset) / TICK_RATE
        """The rim's speed."""
        self._cars: dict[int, Car] = {}
        self._walls: dict[int, list[tuple[Line, int]]] = {}
        race.traffic.renew(nearby.tracks, nearby.tick)

    def cars_near(self, x: int, y: int, radius: int) -> dict[int, Car]:
        """Those within the radius, and some beyond."""
        players = self.race.traffic.near((x - radius, y - radius, x + radius, y + radius))
        return {player: self._car(player) for player in players if player in self._nearby.tracks}

    def room(self, me: int, line: Line, speed: int, most: int) -> int:
        """How far a player's car could drive along a line, up to `most`."""
        room = self._room_to_the_rim(line, speed, most)
        if room <= 0:
            return 0
        extent = line.stretch(0, room)
        x0, y0, x1, y1 = map(int, extent[:4])
        walls = [
            (wall.line, wall.numerator // wall.denominator)
            for wall in self._nearby.scenery.near(extent)
        ]
        for player in self.race.traffic.near((min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))):
            if track := self._nearby.tracks.get(player):
                car = self._car(player)
                growth = 0 if player == me else ANTICIPATION * car.speed
                walls.append((car.line, car.distance + growth))
                if track.states[0][1].corners != car.corners:
                    walls += self._unsettled_walls(player)
        for wall, length in walls:
            if (touch := first_touch(line, 0, room, wall, length)) is not None:
                room = touch.numerator // touch.denominator
        return room

    def _room_to_the_rim(self, line: Line, speed: int, room: int) -> int:
        creep = self.closing / speed  # of the rim, for each millimetre driven
        near, far = self._inset, self.race.size - self._inset
        x, y, heading = line
        dx, dy = HEADINGS[heading]
        for gap, towards in (x - near, -dx), (far - x, dx), (y - near, -dy), (far - y, dy):
            if gap < room * (towards + creep):
                room = int(gap / (towards + creep)) if gap > 0 else 0
        return room

    def _car(self, player: int) -> Car:
        if player not in self._cars:
            self._cars[player] = self._nearby.tracks[player].at(self._nearby.tick)
        return self._cars[player]

    def _unsettled_walls(self, player: int) -> list[tuple[Line, int]]:
        if player not in self._walls:
            *walls, _ = fresh_walls(player, self._nearby.tracks[player], self._car(player))
            self._walls[player] = [(wall.line, wall.numerator) for wall in walls]
        return self._walls[player]
