"""Cuts a mirror's takes into frames, one for each 200 ms of the master's own time."""

from collections import deque

from msgspec.structs import replace

from gameod.broadcast.format.frames import CHUNK_TICKS, BroadcastFrame, Cut
from gameod.game import TICK_RATE
from gameod.protocol.mirror_master import FeedUpdate, Motion
from gameod.protocol.mirror_player import Changes

JITTER_TICKS = 6
"""How far frames stay behind what they may show, so that each gets its twelve ticks."""
OFF_AIR_FRAMES = 10
GAP_TICKS = TICK_RATE
"""A whole state that leaps further ahead in the same match has left out a part of it."""


class FrameCutter:
    """A take is due `hold` seconds after its tick, which hides a change of mirror."""

    def __init__(self, hold: float) -> None:
        self.match, self.tick, self.count = "", 0, 0
        """How far the takes have come."""
        self._hold = hold
        self._takes: deque[tuple[float, FeedUpdate]] = deque()
        self._air: int | None = None
        self._idle = 0
        self._has_gap = False
        self._inherited: Changes | None = None
        """The state to begin with, if the first take is not a whole one."""

    @property
    def idle(self) -> bool:
        """Whether the match has stopped coming."""
        return self._idle >= OFF_AIR_FRAMES

    @property
    def has_takes(self) -> bool:
        return bool(self._takes)

    def is_complete(self, at: float) -> bool:
        """Whether no take that is still to come can change the frame that is cut at this time."""
        return bool(self._takes) and self._takes[-1][0] > at

    def take_gap(self) -> bool:
        """Whether a part of the match has been missed since the last call."""
        has_gap, self._has_gap = self._has_gap, False
        return has_gap

    def continue_from(self, last: "FrameCutter", state: Changes) -> None:
        """`state` is the match after all that `last` has cut."""
        self.match, self.tick, self.count = last.match, last.tick, last.count
        self._inherited = last._inherited or (state if last.match else None)

    def add(self, take: FeedUpdate, now: float) -> None:
        """Takes from two mirrors may overlap. Changes can be made twice, but news only once."""
        changes, whole = take.changes, _is_whole(take)
        if changes and changes.match is not None and changes.match != self.match:
            self.match, self.tick, self.count = changes.match, take.tick, 0
        elif take.tick < self.tick + (not whole and not changes) or not self.match:
            return
        elif whole and take.tick > self.tick + GAP_TICKS:
            self._has_gap = True
        if changes:
            fresh = max(take.count - self.count, 0)
            changes = replace(changes, news=changes.news[-fresh:] if fresh else [])
        motions = [motion for motion in take.motions if motion[1] > self.tick]
        due = now - max(take.age, 0) / TICK_RATE + self._hold
        if self._inherited and not whole:
            lateness = min((take.tick - self.tick) / TICK_RATE, 1)
            self._takes.append(
                (due - lateness, FeedUpdate(self.tick, self.count, self._inherited, []))
            )
        self._inherited = None
        self.tick, self.count = take.tick, max(take.count, self.count)
        self._takes.append((due, FeedUpdate(take.tick, take.count, changes, motions)))

    def cut(self, now: float) -> BroadcastFrame | None:
        """The next frame; None until there is a match to show."""
        takes: list[FeedUpdate] = []
        if self._takes and self._takes[0][0] <= now and _is_whole(self._takes[0][1]):
            takes.append(self._takes.popleft()[1])
            self._air = takes[0].tick - JITTER_TICKS
        if self._air is None:
            return None
        limit, barrier = self._limit(now)
        behind = limit - self._air - CHUNK_TICKS - JITTER_TICKS
        step = CHUNK_TICKS + (behind // 4 if behind > JITTER_TICKS else 0)
        air = limit if barrier and behind <= 0 else min(self._air + step, limit)
        self._idle = 0 if air > self._air or takes else self._idle + 1
        self._air = max(air, self._air, *(take.tick for take in takes))
        while self._takes and not _is_whole(take := self._takes[0][1]) and take.tick <= self._air:
            if self._takes[0][0] > now:
                break
            takes.append(self._takes.popleft()[1])
        return BroadcastFrame(self._air, _cuts(takes), not self.idle)

    def _limit(self, now: float) -> tuple[int, bool]:
        """The last tick that may be shown, and whether a whole state comes next."""
        limit = self._air or 0
        for due, take in self._takes:
            if due > now or _is_whole(take):
                return limit, due <= now
            limit = max(limit, take.tick)
        return limit, False


def _is_whole(take: FeedUpdate) -> bool:
    return take.changes is not None and take.changes.match is not None


def _cuts(takes: list[FeedUpdate]) -> list[Cut]:
    """Keeps each body's critical events and its last, and gathers changes of scenery alone."""
    last = {motion[0]: motion for take in takes for motion in take.motions}
    cuts: list[Cut] = []
    motions: list[Motion] = []
    scenery: dict[int, bytes | None] = {}
    for take in takes:
        changes = take.changes or _NOTHING
        motions = [motion for motion in motions if motion[0] not in changes.bodies]
        motions += (m for m in take.motions if m[3] or m is last[m[0]])
        scenery = {**({} if changes.cleared else scenery), **changes.scenery}
        if take is takes[-1] or replace(changes, tick=0, scenery={}) != _NOTHING:
            changes = replace(changes, tick=0, scenery=scenery)
            kept = [(player, take.tick - tick, state) for player, tick, state, _ in motions]
            cuts.append(Cut(take.tick, kept, None if changes == _NOTHING else changes))
            motions, scenery = [], {}
    return cuts


_NOTHING = Changes(0, None, None, {}, {}, False, {}, [])
