"""Who hits what within one tick, decided exactly.

Times are fractions of the tick. Of two cars that reach a point, the later one crashes and a tie
kills both. Nothing here depends on players' ids, except whom to name when two share the blame.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from attrs import define

from gameod.game import Step
from gameod.games.racing.state import CELL, Car, Race, Wall, stretch
from gameod.space.geometry import HEADINGS, UNIT, Exact, Line, crossing, first_touch, offset_along


class Crash(NamedTuple):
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
    walls: list[Wall]
    others: list[int]
    crashed: bool = False

    def time_at(self, distance: Exact) -> Exact:
        return Fraction(distance - self.start) / self.speed if distance > self.start else 0

    def crash(self, time: Exact, cause: str, blame: int | None) -> Crash:
        return Crash(time, cause, blame, self.start + self.speed * time)


def crashes(race: Race, step: Step[Car]) -> list[tuple[int, Crash]]:
    """This tick's crashes, earliest first."""
    sweeps = _sweeps(race, step)
    rim = race.inset(step.tick), race.inset(step.tick + 1)
    suspects = [sweep for sweep in sweeps.values() if _may_crash(sweep, sweeps, race.size, rim[1])]
    found: list[tuple[int, Crash]] = []
    # A crash shortens a wall, which may spare a later car: so take the earliest, and look again.
    while candidates := [
        (sweep, min(contacts, key=_precedence))
        for sweep in suspects
        if not sweep.crashed and (contacts := list(_contacts(sweep, sweeps, race.size, rim)))
    ]:
        earliest = min(crash.time for _, crash in candidates)
        for sweep, crash in candidates:
            if crash.time == earliest:
                sweep.end, sweep.crashed = crash.distance, True
                found.append((sweep.player, crash))
    return found


def _precedence(crash: Crash) -> tuple[Exact, str, int]:
    return crash.time, crash.cause, crash.blame or 0


def _sweeps(race: Race, step: Step[Car]) -> dict[int, _Sweep]:
    heads, sweeps = race.heads, {}
    for player, car in step.bodies.items():
        line = car.line
        speed = 0 if car.hold or player in step.resting else car.speed
        end = car.distance + speed
        filed_line, filed = heads.filed.get(player, (None, 0))
        if filed_line != line:
            heads.grid.discard(player)
            filed = 0
        if filed <= end:
            reach = end + CELL // UNIT // 2
            heads.grid.add(player, stretch(line, filed, reach))
            heads.filed[player] = line, reach
        sweeps[player] = _Sweep(player, line, car.distance, speed, end, [], [])
    for sweep in sweeps.values():
        if sweep.speed:
            extent = stretch(sweep.line, sweep.start, sweep.start + sweep.speed)
            sweep.walls = step.scenery.near(extent)
            sweep.others = [p for p in heads.grid.near(extent) if p != sweep.player and p in sweeps]
    return sweeps


def _may_crash(sweep: _Sweep, sweeps: dict[int, _Sweep], size: int, inset: int) -> bool:
    """A quick test in integers that clears nearly every car."""
    line, start, end = sweep.line, sweep.start, sweep.start + sweep.speed
    x, y = line.point(end)
    if not (inset < x < size - inset and inset < y < size - inset):
        return True
    for wall in sweep.walls:
        if first_touch(line, start, end, wall.line, wall.length) is not None:
            return True
    for player in sweep.others:
        if first_touch(line, start, end, sweeps[player].line, sweeps[player].end) is not None:
            return True
    return False


def _contacts(
    sweep: _Sweep, sweeps: dict[int, _Sweep], size: int, rim: tuple[int, int]
) -> Iterator[Crash]:
    inset, closing = rim[0], rim[1] - rim[0]
    for at, unit in zip(sweep.line.point(sweep.start), HEADINGS[sweep.line.heading], strict=True):
        for gap, towards in ((at - inset, -unit), (size - inset - at, unit)):
            rate = towards * sweep.speed + closing
            if gap <= max(rate, 0):
                yield sweep.crash(Fraction(gap, rate) if gap > 0 else 0, "rim", None)
    for wall in sweep.walls:
        touch = first_touch(sweep.line, sweep.start, sweep.end, wall.line, wall.length)
        if touch is not None:
            yield sweep.crash(sweep.time_at(touch), "wall", wall.owner)
    for player in sweep.others:
        if crash := _meeting(sweep, sweeps[player]):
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
