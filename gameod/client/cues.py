"""Hands each cue on once, however often its tick is predicted."""

from collections import deque

from gameod.game import TICK_RATE, Outcome

MAX_CUES = 1024
SHIFT_TICKS = TICK_RATE // 2
"""A late input moves a cue by less than this. A like one that is further off is another."""
STALE_TICKS = TICK_RATE
"""A cue that is so far behind the picture would only confuse."""


class Cues:
    """A cue that was predicted stands for the next like one, predicted again or settled.

    Cues are alike if their types and actors are. Their ticks and details may differ a little, since
    a prediction may have been a little wrong.
    """

    def __init__(self) -> None:
        self._fresh: deque[Outcome] = deque(maxlen=MAX_CUES)
        self._predicted: deque[Outcome] = deque(maxlen=MAX_CUES)
        """Those that the present prediction has made, and that are not yet settled."""
        self._undone: deque[Outcome] = deque(maxlen=MAX_CUES)
        """Those that were handed on, and then rolled back or not settled as they were predicted."""
        self._shift, self._shift_until = SHIFT_TICKS, 0.0

    def allow_for(self, depth: float, tick: float) -> None:
        """The present is `depth` beyond the settled tick. After a failover, cues move so far."""
        if depth + SHIFT_TICKS / 2 >= self._shift:
            self._shift, self._shift_until = round(depth + SHIFT_TICKS / 2), tick + 2 * depth
        elif tick > self._shift_until:
            self._shift = SHIFT_TICKS

    def take(self, tick: float) -> list[Outcome]:
        fresh = [cue for cue in self._fresh if cue.tick > tick - STALE_TICKS]
        self._fresh.clear()
        return fresh

    def roll_back(self) -> None:
        self._undone += self._predicted
        self._predicted.clear()

    def predicted(self, cues: list[Outcome]) -> None:
        self._hand_on(cues, self._undone)
        self._predicted += cues

    def settled(self, cues: list[Outcome], tick: int) -> None:
        """These are all the cues up to `tick`."""
        if not (cues or self._predicted or self._undone):
            return
        left = deque([*self._undone, *self._predicted])
        self._hand_on(cues, left)
        standing = {id(cue) for cue in self._predicted if cue.tick > tick}
        self._predicted.clear()
        self._undone.clear()
        for cue in left:
            if id(cue) in standing:
                self._predicted.append(cue)
            elif cue.tick > tick - self._shift:
                self._undone.append(cue)

    def _hand_on(self, cues: list[Outcome], played: deque[Outcome]) -> None:
        """Exact repeats go first, so that a new cue does not take the place of one."""
        changed = []
        for cue in cues:
            if cue in played:
                played.remove(cue)
            else:
                changed.append(cue)
        for cue in changed:
            if like := [other for other in played if self._is_like(cue, other)]:
                played.remove(min(like, key=lambda other: _difference(cue, other)))
            else:
                self._fresh.append(cue)

    def _is_like(self, cue: Outcome, other: Outcome) -> bool:
        same = cue.type == other.type and cue.actors == other.actors
        return same and abs(cue.tick - other.tick) <= self._shift


def _difference(cue: Outcome, other: Outcome) -> tuple[bool, int]:
    return cue.details != other.details, abs(cue.tick - other.tick)
