"""Who hits what within one tick, decided exactly.

Times are fractions of the tick. Of two cars that reach a point, the later one crashes and a tie
kills both. Nothing here depends on players' ids, except whom to name when two share the blame.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from attrs import define

from gameod.game import Step
from gameod.games.racing.state import OBSTACLE, Car, Race, Wall
from gameod.space.geometry import HEADINGS, Exact, Line, crossing, first_touch, offset_along


class Crash(NamedTuple):
    """When in the tick a car hits something, and who is to blame."""

    time: Exact
    cause: str
    blame: int | None
    distance: Exact
    """From the car's last corner."""


@define
class _Sweep:
    """A car's movement in this tick, which a crash cuts short."""

    player: int
    line: Line
    start: int
    speed: int
    end: Exact
    crashed: bool = False

    def time_at(self, distance: Exact) -> Exact:
        return Fraction(distance - self.start) / self.speed if distance > self.start else 0

    def crash(self, time: Exact, cause: str, blame: int | None) -> Crash:
        return Crash(time, cause, blame, self.start + self.speed * time)


class _Suspect(NamedTuple):
    """A car that would touch something if nobody crashed, and what it would touch."""

    sweep: _Sweep
    walls: list[Wall]
    others: list[_Sweep]


def crashes(race: Race, step: Step[Car]) -> list[tuple[int, Crash]]:
    """This tick's crashes, earliest first."""
    rim = race.inset(step.tick), race.inset(step.tick + 1)
    suspects = _suspects(race, step, rim)
    found: list[tuple[int, Crash]] = []
    # A crash shortens a wall, which may spare a later car: so take the earliest, and look again.
    while candidates := [
        (suspect.sweep, min(contacts, key=_precedence))
        for suspect in suspects
        if not suspect.sweep.crashed and (contacts := list(_contacts(*suspect, race.size, rim)))
    ]:
        earliest = min(crash.time for _, crash in candidates)
        for sweep, crash in candidates:
            if crash.time == earliest:
                sweep.end, sweep.crashed = crash.distance, True
                found.append((sweep.player, crash))
    return found


def _precedence(crash: Crash) -> tuple[Exact, str, int]:
    return crash.time, crash.cause, crash.blame or 0


def _suspects(race: Race, step: Step[Car], rim: tuple[int, int]) -> list[_Suspect]:
    """A quick test in integers, of the few cars that the lookout has not cleared."""
    endangered = race.lookout.endangered(step, race.size, rim[0], race.rim_speed)
    sweeps: dict[int, _Sweep] = {}
    suspects, inset, far = [], rim[1], race.size - rim[1]

    def sweep_of(player: int) -> _Sweep:
        if player not in sweeps:
            car = step.bodies[player]
            speed = 0 if car.hold or player in step.resting else car.speed
            sweeps[player] = _Sweep(player, car.line, car.distance, speed, car.distance + speed)
        return sweeps[player]

    for sweep in map(sweep_of, endangered):
        line, start, end = sweep.line, sweep.start, sweep.start + sweep.speed
        extent = _, _, x, y, _ = line.stretch(start, end)
        walls, others = [], []
        for wall in step.scenery.near(extent):
            if first_touch(line, start, end, wall.line, wall.length) is not None:
                walls.append(wall)
        for other in map(sweep_of, race.lookout.grid.near(extent)):
            touch = first_touch(line, start, end, other.line, other.end)
            if other is not sweep and touch is not None:
                others.append(other)
        if walls or others or not (inset < x < far and inset < y < far):
            suspects.append(_Suspect(sweep, walls, others))
    if len(suspects) > 1:
        order = list(step.bodies)
        suspects.sort(key=lambda suspect: order.index(suspect.sweep.player))
    return suspects


def _contacts(
    sweep: _Sweep, walls: list[Wall], others: list[_Sweep], size: int, rim: tuple[int, int]
) -> Iterator[Crash]:
    inset, closing = rim[0], rim[1] - rim[0]
    for at, unit in zip(sweep.line.point(sweep.start), HEADINGS[sweep.line.heading], strict=True):
        for gap, towards in ((at - inset, -unit), (size - inset - at, unit)):
            rate = towards * sweep.speed + closing
            if gap <= max(rate, 0):
                yield sweep.crash(Fraction(gap, rate) if gap > 0 else 0, "rim", None)
    for wall in walls:
        touch = first_touch(sweep.line, sweep.start, sweep.end, wall.line, wall.length)
        if touch is not None and wall.owner == OBSTACLE:
            yield sweep.crash(sweep.time_at(touch), "obstacle", None)
        elif touch is not None:
            yield sweep.crash(sweep.time_at(touch), "wall", wall.owner)
    for other in others:
        if crash := _meeting(sweep, other):
            yield crash


def _meeting(sweep: _Sweep, other: _Sweep) -> Crash | None:
    """The crash of `sweep` into the other car, or into the wall that it is laying."""
    touch = first_touch(sweep.line, sweep.start, sweep.end, other.line, other.end)
    if touch is None:
        return None
    time = sweep.time_at(touch)
    if cross := crossing(sweep.line, other.line):
        theirs = other.time_at(cross[1])
    else:
        origin = offset_along(sweep.line, other.line)
        assert origin is not None, "parallel lines that touch are one line"
        if sweep.line.heading == other.line.heading:
            return sweep.crash(time, "wall", other.player)
        met = (origin - other.start - sweep.start) / (sweep.speed + other.speed)
        if other.speed and met > 0 and other.start + other.speed * met <= other.end:
            return sweep.crash(met, "car", other.player) if met <= 1 else None
        theirs = other.time_at(other.end)
    if theirs > time:
        return None
    return sweep.crash(time, "car" if theirs == time and time else "wall", other.player)
