"""What the bots see in one tick. Only the cars that some bot looks towards are worked out."""

import math

from gameod.game import TICK_RATE
from gameod.games.racing.course import LiveRace, finished_walls
from gameod.games.racing.state import Car, Wall
from gameod.games.racing.traffic import whereabouts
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
        race.traffic.renew(nearby.tracks, nearby.tick)

    def nearest_rival(self, me: int, x: int, y: int, radius: int) -> Car | None:
        """Of those within the radius, and some beyond."""
        tracks, tick = self._nearby.tracks, self._nearby.tick
        gaps = {}
        for player in set(self.race.traffic.near((x - radius, y - radius, x + radius, y + radius))):
            if player in tracks and self.race.are_rivals(me, player):
                car, distance = whereabouts(tracks[player], tick)
                dx, dy = HEADINGS[car.heading]
                gaps[player] = math.hypot(car.x + dx * distance - x, car.y + dy * distance - y)
        return tracks[min(gaps, key=gaps.__getitem__)].at(tick) if gaps else None

    def room(self, me: int, line: Line, speed: int, most: int) -> int:
        """How far a player's car could drive along a line, up to `most`."""
        room = self._room_to_the_rim(line, speed, most)
        if room <= 0:
            return 0
        nearby = self._nearby
        x0, y0, _ = line
        x1, y1 = line.point(room)
        walls: list[tuple[Wall | Car, int]] = [
            (wall, wall.numerator // wall.denominator)
            for wall in nearby.scenery.near((x0, y0, x1, y1, 0))
        ]
        left, right = (x0, x1) if x0 < x1 else (x1, x0)
        bottom, top = (y0, y1) if y0 < y1 else (y1, y0)
        for player in self.race.traffic.near((left, bottom, right, top)):
            if track := nearby.tracks.get(player):
                car, distance = whereabouts(track, nearby.tick)
                growth = 0 if player == me else ANTICIPATION * car.speed
                walls.append((car, distance + growth))
                if track.states[0][1].corners != car.corners:
                    unsettled = finished_walls(player, track, car)
                    walls += [(wall, wall.numerator) for wall in unsettled]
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
