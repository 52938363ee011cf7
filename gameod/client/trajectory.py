"""Where a body has been and is going, as far as its known events say. A place is x + yj."""

import bisect
import math
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from gameod.game import CHECKPOINT_TICKS, AnyGame, Track

TELEPORT_RATIO = 10
"""A step longer than the body, and this many times the steps beside it, is a teleport."""
GAP_TICKS_PER_STEP = 4
"""A gap left by dropped events is closed over this many ticks for each step of its length."""
MAX_GAP_TICKS = 12
"""Events are dropped for no longer than this in one frame of a broadcast."""
MAX_PAUSE_TICKS = 6
"""How long a body may hang at a turning point, as whole units make it at the top of an arc."""
MAX_CACHED = 128


class State(NamedTuple):
    """A body as one event left it."""

    tick: int
    body: Any
    resting: bool = False


def states_of(track: Track[Any]) -> list[State]:
    """Only the last state of a resting track rests: the others led up to it."""
    states = [State(tick, body) for tick, body in track.states]
    if track.resting:
        states[-1] = states[-1]._replace(resting=True)
    return states


class Trajectory:
    """`states` are in order of their ticks. Before the first, the body stands at the first."""

    def __init__(self, game: AnyGame, states: Sequence[State]) -> None:
        self._game = game
        self.states = states
        self._places: dict[int, complex] = {}
        self._gaps: dict[int, int] = {}
        """By the tick of a state, over how many ticks the gap before it is closed."""
        self._lasting: dict[int, Track[Any]] = {}
        """A track for each state that has lasted long, since a track advances those cheaply."""

    def revised(self, states: Sequence[State], changed: int) -> "tuple[Trajectory, int]":
        """With states that differ from tick `changed` on; and the first place that may differ."""
        new = Trajectory(self._game, states)
        kept = range(states[0].tick, changed)
        new._lasting = {tick: track for tick, track in self._lasting.items() if tick in kept}
        first = min(self._first_affected(changed), new._first_affected(changed))
        new._places = {tick: place for tick, place in self._places.items() if tick < first}
        return new, first

    def body(self, tick: int) -> Any:
        return self._advanced(self.states[max(self._index(tick), 0)], tick)

    def position(self, time: float) -> complex:
        """Between two ticks the body moves straight, unless it teleports."""
        tick = math.floor(time)
        if time == tick or self.teleports(tick):
            return self.place(tick)
        return self.place(tick) + self.step(tick) * (time - tick)

    def place(self, tick: int) -> complex:
        if tick not in self._places:
            if len(self._places) >= MAX_CACHED:
                self._places.clear()
            self._places[tick] = self._find_place(tick)
        return self._places[tick]

    def step(self, tick: int) -> complex:
        """The movement from this tick to the next."""
        return self.place(tick + 1) - self.place(tick)

    def speed(self, tick: int) -> float:
        return 0 if self.teleports(tick) else abs(self.step(tick))

    def teleports(self, tick: int) -> bool:
        """Whether the body gets to its place at the next tick without passing what lies between."""
        length = abs(self.step(tick))
        if length <= TELEPORT_RATIO * abs(self.step(tick - 1)):
            return False
        return self._is_teleport(length, abs(self.step(tick + 1)), self.body(tick))

    def turning_points(self, first: int, last: int) -> Iterator[int]:
        """The ticks from `first` to `last` at which x or y turns back, as at the top of a jump."""
        before = 0j
        for tick in range(first - MAX_PAUSE_TICKS, last + 1):
            step = self.step(tick)
            if tick >= first and (step.real * before.real < 0 or step.imag * before.imag < 0):
                yield tick
            before = complex(step.real or before.real, step.imag or before.imag)

    def _find_place(self, tick: int) -> complex:
        """An event may lie off the path of the one before it, if others between were dropped.

        The body then goes straight to it from where it was a little earlier.
        """
        index = self._index(tick)
        state = self.states[max(index, 0)]
        following = self.states[index + 1] if 0 <= index < len(self.states) - 1 else None
        if following and following.tick - tick < MAX_GAP_TICKS:
            start = self._gap_start(state, following)
            if start < tick:
                origin = self._place_from(state, start)
                target = self._place_from(following, following.tick)
                return origin + (target - origin) * (tick - start) / (following.tick - start)
        return self._place_from(state, tick)

    def _first_affected(self, tick: int) -> int:
        """The first tick whose place depends on the states from `tick` on."""
        index = self._index(tick - 1)
        if index < 0:
            return tick - MAX_GAP_TICKS
        if index == len(self.states) - 1:
            return tick
        return min(tick, self._gap_start(self.states[index], self.states[index + 1]) + 1)

    def _gap_start(self, state: State, following: State) -> int:
        if following.tick not in self._gaps:
            self._gaps[following.tick] = self._gap_ticks(state, following)
        return max(following.tick - self._gaps[following.tick], state.tick)

    def _gap_ticks(self, state: State, following: State) -> int:
        tick = following.tick
        expected = self._place_from(state, tick)
        found = self._place_from(following, tick)
        if found == expected:
            return 0
        speed = max(
            abs(expected - self._place_from(state, tick - 1)),
            abs(self._place_from(following, tick + 1) - found),
        )
        gap = abs(found - expected)
        if not speed or self._is_teleport(gap, speed, following.body):
            return 0
        return min(math.ceil(GAP_TICKS_PER_STEP * gap / speed), MAX_GAP_TICKS)

    def _is_teleport(self, distance: float, speed: float, body: Any) -> bool:
        return distance > TELEPORT_RATIO * speed and distance > 2 * self._game.pose(body).radius

    def _index(self, tick: int) -> int:
        return bisect.bisect_right(self.states, tick, key=itemgetter(0)) - 1

    def _advanced(self, state: State, tick: int) -> Any:
        if state.resting or tick <= state.tick:
            return state.body
        if tick - state.tick < 2 * CHECKPOINT_TICKS:
            return self._game.advance(state.body, tick - state.tick)
        if state.tick not in self._lasting:
            self._lasting[state.tick] = Track(self._game.advance, 0, [(state.tick, state.body)])
        return self._lasting[state.tick].at(tick)

    def _place_from(self, state: State, tick: int) -> complex:
        pose = self._game.pose(self._advanced(state, tick))
        return complex(pose.x, pose.y)
