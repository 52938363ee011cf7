"""The envelope test: whether a stretch of a car's path can matter to any outcome."""

from gameod.game import Run
from gameod.games.racing.course import Course, LiveRace
from gameod.games.racing.state import ACCELERATION, MAX_SPEED, Car
from gameod.games.racing.whereabouts import Whereabouts
from gameod.games.racing.zone import crosses_the_edge
from gameod.space.geometry import UNIT, within

# A heading's vector is rounded, so it may be a little longer than UNIT.
_STEP = UNIT + 1


def farthest(car: Car, ticks: int) -> int:
    """No commands take a car more millimetres than this. Its first push counts its idle ticks."""
    flat_out = ticks * car.speed + ACCELERATION * (ticks * car.idle + ticks * (ticks - 1) // 2)
    return min(flat_out, ticks * MAX_SPEED)


def envelope_is_clear(run: Run[Car], nearby: LiveRace) -> bool:
    """Whether the car touches nothing during the run, and nothing can touch that stretch.

    Cars that crashed meanwhile count through their walls, which end where they crashed. The
    edges of obstacles are walls too. The zone's edge counts, as cars are counted on either side.
    """
    (_, first), (until, last) = run.events[0], run.events[-1]
    line, start, end = first.line, first.distance, last.distance
    race = nearby.world
    inset = race.inset(until)
    if not all(inset < at < race.size - inset for at in (*first.position, *last.position)):
        return False
    if race.zone_radius and crosses_the_edge(race, line, start, end):
        return False
    tracks, whereabouts = nearby.tracks, nearby.derived(_whereabouts)
    near = whereabouts.near(line.stretch(start, end), until, MAX_SPEED * _STEP)
    cars = {player: tracks[player].at(tracks[player].heard) for player in near if player in tracks}
    for player, car in cars.items():
        unheard = until - tracks[player].heard
        if unheard > 0 and player != run.player:
            reach = farthest(car, unheard) * _STEP
            if within(*car.position, reach, line, start, end):
                return False
    return Course(nearby, cars).touch(run.player, first.corners, line, start, end) is None


def _whereabouts(nearby: LiveRace) -> Whereabouts:
    nearby.world.whereabouts.update(nearby.tracks)
    return nearby.world.whereabouts
