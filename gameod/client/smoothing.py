"""Interpolation and error smoothing: how a body on screen follows a trajectory that events change.

A body is drawn on its trajectory, between two ticks, at its own motion timer. A late event moves
that timer to where the true path parts from the drawn one. The timer then runs at double speed
until it meets the reference's, or at half if it is ahead, so a late jump is still drawn whole.

No offset is ever added to a path. A body that was drawn off its true path goes straight from
there to a place on it, a little further on.
"""

import math
from collections.abc import Callable, Iterable
from itertools import zip_longest
from typing import Any

from gameod.client.picture import Shown
from gameod.client.trajectory import State, Trajectory, states_of
from gameod.game import TICK_RATE, AnyGame, Track

MAX_DIFFERENCE = 2 * TICK_RATE
"""A timer further out than this is set rather than run."""
MAX_REPLAY = 3 * TICK_RATE // 2
"""How much of the past is kept, and may be drawn again."""
STALL_TICKS = TICK_RATE
"""After a frame this long nobody remembers the last, so the body is drawn where it is."""
MAX_AHEAD = TICK_RATE // 2
FAR_AHEAD = 4
"""Ticks. Half steps alone fall behind the corrections of a distant body that brakes hard."""
REJOIN_TICKS_PER_STEP = 3
"""A body rejoins its path this many ticks on for each step that it is off, so at a flat angle."""
NEAR_REJOIN_TICKS = 8
"""But within so many, to cut little off a corner, unless it would then fall far behind."""
REJOIN_SPEED = 2.4
"""In the body's own speeds: enough for a timer at double speed and a cut corner together."""
SLOWEST_REJOIN_TICKS = 30
"""A slow body rejoins its path faster than that, so as to take no longer than this."""
DRAWN_WITHIN_STEPS = 2
"""A place that the body was drawn so near to counts as drawn: it is one frame at 30 a second."""
ON_PATH = 1e-3
"""Game units are whole, so less than this is an error of rounding."""


def timer_step(difference: float, frame: float) -> float:
    """How far a timer that is `difference` ahead runs in a frame. The last step lands exactly."""
    slowest = frame / (4 if difference > FAR_AHEAD else 2)
    return max(slowest, min(frame - difference, 2 * frame))


class Smoother:
    """Draws one life of one body. If not `timed`, as for the player's own, it is never late."""

    def __init__(
        self,
        game: AnyGame,
        track: Track[Any],
        reference: float,
        *,
        timed: bool = True,
        step: Callable[[float, float], float] = timer_step,
    ) -> None:
        self._game, self._timed, self._step = game, timed, step
        self._heard = list(track.states), track.resting
        self._path = Trajectory(game, states_of(track))
        self._timer = self._reference = reference
        self._drawn = self._path.position(reference)
        self._rejoin: int | None = None
        """While the body is off its path, the tick whose place it is heading for."""
        self._rejoin_speed = 0.0

    def show(
        self, track: Track[Any], reference: float, earlier: Iterable[tuple[int, Any]] = ()
    ) -> Shown[Any]:
        """The body in the next frame. `earlier` are states that the track has lately let go."""
        if (track.states, track.resting) != self._heard:
            self._heard = list(track.states), track.resting
            between = range(self._path.states[0].tick, track.states[0][0])
            older = [State(tick, body) for tick, body in earlier if tick in between]
            self._revise([*older, *states_of(track)])
        frame = max(reference - self._reference, 0)
        difference = self._timer - (reference - frame)
        self._reference = reference
        if frame >= STALL_TICKS or abs(difference) >= MAX_DIFFERENCE:
            self._put_on_path(reference)
        elif self._timed:
            self._run_to(self._next_time(difference, frame), frame)
        else:
            self._run_to(reference, frame)
        body = self._path.body(math.floor(self._timer))
        facing = self._game.pose(body).facing
        return Shown(body, self._timer, self._drawn.real, self._drawn.imag, facing)

    def _next_time(self, difference: float, frame: float) -> float:
        """A body that is catching up, or rejoining its path, steps over no turning point."""
        time = self._timer + self._step(difference, frame)
        usual = self._timer + frame
        if self._rejoin is not None and time > self._rejoin:
            return next(self._path.turning_points(self._rejoin, math.floor(time)), time)
        if time > usual + ON_PATH:
            return next(self._path.turning_points(math.ceil(usual), math.floor(time)), time)
        return time

    def _run_to(self, time: float, frame: float) -> None:
        if self._rejoin is None:
            self._put_on_path(time)
            return
        arrives = time >= self._rejoin
        way = self._path.position(max(time, self._rejoin)) - self._drawn
        share = 1 if arrives else max(time - self._timer, 0) / (self._rejoin - self._timer)
        wanted, most = abs(way) * share, self._rejoin_speed * frame
        if wanted <= most and arrives:
            self._put_on_path(time)
            return
        slowed = most / wanted if wanted > most else 1
        self._drawn += way * share * slowed
        if self._timed:
            self._timer += (min(time, self._rejoin) - self._timer) * slowed
        else:
            self._timer = time
            if arrives:
                self._plan_rejoin()

    def _put_on_path(self, time: float) -> None:
        self._timer = time
        self._drawn = self._path.position(time)
        self._rejoin = None
        self._rejoin_speed = 0

    def _revise(self, states: list[State]) -> None:
        """Take the newest states. What came before them is remembered, to be replayed from."""
        old, now = self._path, math.floor(self._timer)
        oldest = math.floor(self._reference) - MAX_REPLAY
        states = [*(state for state in old.states if state.tick < states[0].tick), *states]
        changed = _first_change(old.states, states)
        while len(states) > 1 and states[1].tick <= min(oldest, now):
            del states[0]
        if changed is None:
            old.states = states
            return
        new, first = old.revised(states, changed)
        self._path = new
        ticks = range(max(first, oldest), now + 2)
        parted = next((tick - 1 for tick in ticks if new.place(tick) != old.place(tick)), None)
        if parted is not None:
            if self._timed:
                self._timer = self._resume_time(old, parted)
            off_path = abs(new.position(self._timer) - self._drawn) > ON_PATH
            if off_path and self._follow_teleport(old, parted, now):
                return
        if parted is not None or self._rejoin is not None:
            self._plan_rejoin(speed=old.speed(now))

    def _follow_teleport(self, old: Trajectory, parted: int, now: int) -> bool:
        """Nothing lies between the two ends of a teleport, so the body does not slide there."""
        for tick in range(parted, now + 1):
            if self._path.teleports(tick) or old.teleports(tick):
                self._put_on_path(tick + 1 if self._timed else self._timer)
                return True
        return False

    def _resume_time(self, old: Trajectory, parted: int) -> float:
        """Where the true path first passes the drawn body, or a turning point not yet drawn."""
        new, now = self._path, math.floor(self._timer)
        time = _first_approach(new, self._drawn, parted, math.floor(self._reference) + MAX_AHEAD)
        near = DRAWN_WITHIN_STEPS * old.speed(now)
        for tick in new.turning_points(parted + 1, math.floor(time)):
            drawn = (old.place(earlier) for earlier in range(parted, now + 1))
            if all(abs(new.place(tick) - place) > near for place in drawn):
                return tick - 1
        return time

    def _plan_rejoin(self, speed: float = 0) -> None:
        """The body is on its path again by the next turning point, so that it is drawn there."""
        path, now = self._path, math.floor(self._timer)
        error = abs(path.position(self._timer) - self._drawn)
        if error <= ON_PATH:
            self._put_on_path(self._timer)
            return
        speed = max(speed, path.speed(now), path.speed(now + 1))
        last = now + (_rejoin_ticks(error / speed) if speed else NEAR_REJOIN_TICKS)
        last = next(path.turning_points(now + 1, last), last)
        self._rejoin = next((tick for tick in range(now, last) if path.teleports(tick)), last)
        if self._rejoin == now:
            self._put_on_path(self._timer)
            return
        top_speed = max(REJOIN_SPEED * speed, speed + error / SLOWEST_REJOIN_TICKS)
        self._rejoin_speed = max(self._rejoin_speed, top_speed)


def _rejoin_ticks(steps_off: float) -> int:
    near = min(REJOIN_TICKS_PER_STEP * steps_off, NEAR_REJOIN_TICKS)
    far = min(2 * (steps_off - NEAR_REJOIN_TICKS), MAX_REPLAY / 2)
    return math.ceil(max(near, far))


def _first_change(old: Iterable[State], new: Iterable[State]) -> int | None:
    for pair in zip_longest(old, new):
        if pair[0] != pair[1]:
            return min(state.tick for state in pair if state)
    return None


def _first_approach(path: Trajectory, place: complex, first: int, last: int) -> float:
    """The time from `first` at which the path stops coming nearer to a place."""
    time, least = float(first), abs(path.place(first) - place)
    for tick in range(first, last):
        start, step = path.place(tick), path.step(tick)
        if not step:
            continue
        share = max(0, min(((place - start) / step).real, 1))
        distance = abs(start + step * share - place)
        if distance >= least or path.teleports(tick):
            break
        time, least = tick + share, distance
    return time
