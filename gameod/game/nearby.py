"""What a mirror or a client knows of a match now: the settled world and the live bodies."""

import bisect
from collections.abc import Callable, Mapping
from operator import itemgetter
from typing import Any, Generic, NamedTuple

from attrs import Factory, define, field

from gameod.game.step import TICK_RATE, Body, Player, T, World
from gameod.space.scenery import Scenery

CHECKPOINT_TICKS = 2 * TICK_RATE
"""A track keeps a body so far back, so that an `advance` that loops stays quick on an idle one."""


class Pose(NamedTuple):
    """Where a body is, in the game's own units, and its facing in degrees from the x axis."""

    x: float
    y: float
    facing: float = 0
    radius: float = 0


@define
class Track(Generic[Body]):
    """One body on the live timeline."""

    _advance: Callable[[Body, int], Body]
    epoch: int
    """Rises when the body is spawned, or gets a new home."""
    states: list[tuple[int, Body]]
    """(tick, body), oldest first: the last settled event, and those that are not yet settled."""
    resting: bool = False
    """Whether the body stands still, waiting for a new home."""
    heard: int = 0
    """On a mirror, the last tick for which `at` is certain and not a prediction."""
    _checkpoint: tuple[Body, int, Body] | None = field(
        init=False, default=None, eq=False, repr=False
    )
    """A body, a number of ticks, and the body after them."""
    _past: list[tuple[int, Body]] = field(init=False, factory=list, eq=False, repr=False)
    """The states before `states`, for a game with `rewind_ticks`."""

    def at(self, tick: int) -> Body:
        """The newest state up to `tick`, carried forward to it."""
        for since, body in reversed(self.states):
            if since <= tick:
                if self.resting or since == tick:
                    return body
                if tick - since < 2 * CHECKPOINT_TICKS:
                    return self._advance(body, tick - since)
                return self._advance_far(body, tick - since)
        for since, body in reversed(self._past):
            if since <= tick:
                return self._advance_far(body, tick - since)
        return (self._past or self.states)[0][1]

    def _advance_far(self, body: Body, ticks: int) -> Body:
        origin, done, advanced = self._checkpoint or (body, 0, body)
        if origin is not body or done >= ticks:
            done, advanced = 0, body
        if ticks - done >= 2 * CHECKPOINT_TICKS:
            advanced = self._advance(advanced, ticks - CHECKPOINT_TICKS - done)
            done = ticks - CHECKPOINT_TICKS
            self._checkpoint = body, done, advanced
        return self._advance(advanced, ticks - done)

    def _add(self, tick: int, body: Body, replacing: bool = False) -> None:
        """Put an event in its place: after any of the same tick, or `replacing` that."""
        self._wake(tick)
        states = self.states
        if tick > states[-1][0]:
            states.append((tick, body))
        elif replacing:
            index = bisect.bisect_left(states, tick, key=itemgetter(0))
            is_known = states[index][0] == tick
            states[index : index + is_known] = [(tick, body)]
        else:
            bisect.insort(states, (tick, body), key=itemgetter(0))

    def _settle(self, tick: int, rewind: int = 0) -> list[tuple[int, Body]]:
        """Drop and return the states not needed from `tick` on, but for a `rewind`."""
        dropped = []
        while len(self.states) > 1 and self.states[1][0] <= tick:
            dropped.append(self.states.pop(0))
        if rewind and dropped:
            past = self._past
            past += dropped
            while len(past) > 1 and past[1][0] <= tick - rewind:
                del past[0]
        return dropped

    def _wake(self, tick: int) -> None:
        """An event is to come at `tick`. The state before it stays, as any other event's does."""
        if self.resting:
            self.states[:], self.resting = [(tick - 1, self.states[-1][1])], False


@define
class Nearby(Generic[World, Body]):
    """What a mirror or a client knows now: the settled world and the live bodies. Read only."""

    tick: int
    world: World
    scenery: Scenery[Any]
    players: Mapping[int, Player] = Factory(dict)
    tracks: dict[int, Track[Body]] = Factory(dict)
    distant: Mapping[int, Pose] = Factory(dict)
    """For a player with a scope in a `coarse` game: roughly where every body was of late."""
    away: dict[int, Player] = field(kw_only=True, factory=dict)
    """Those who have left `players` and are awaited."""
    profiles: Mapping[int, Any] = field(kw_only=True, factory=dict)
    """The settled profiles, by player. A client has only its own, and a spectator none."""
    _derived: dict[object, Any] = field(init=False, factory=dict)

    def derived(self, build: "Callable[[Nearby[World, Body]], T]") -> T:
        """`build(self)`, kept for other callers until the framework moves on."""
        if build not in self._derived:
            self._derived[build] = build(self)
        result: T = self._derived[build]
        return result

    def _move_on(self, tick: int) -> None:
        self.tick = tick
        self._derived.clear()
