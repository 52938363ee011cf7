"""Cuts a mirror's updates into frames, one for each 200 ms of the master's own time."""

from collections import deque

from msgspec.structs import replace

from gameod.broadcast.format.frames import CHUNK_TICKS, BroadcastFrame, Cut
from gameod.broadcast.format.standby_protocol import FeedPosition
from gameod.game import TICK_RATE
from gameod.protocol.mirror_master import FeedUpdate, Motion
from gameod.protocol.mirror_player import Changes

JITTER_TICKS = 6
"""How far frames stay behind what they may show, so that each gets its twelve ticks."""
OFF_AIR_FRAMES = 10
"""Two seconds without progress are an outage, and not jitter."""
GAP_TICKS = TICK_RATE
"""A whole state that leaps further ahead in the same match has left out a part of it."""


class FrameCutter:
    """An update is due `hold` seconds after its tick, which hides a change of mirror."""

    def __init__(self, hold: float) -> None:
        self.match, self.tick, self.count = "", 0, 0
        """How far the updates have come."""
        self.position: FeedPosition = "", 0, 0
        """How far they have been cut."""
        self._hold = hold
        self._updates: deque[tuple[float, FeedUpdate]] = deque()
        self._shown: int | None = None
        self._idle = 0
        self._has_gap = False
        self._inherited: Changes | None = None
        """The state to begin with, if the first update is not a whole one."""

    @property
    def idle(self) -> bool:
        """Whether the match has stopped coming."""
        return self._idle >= OFF_AIR_FRAMES

    @property
    def has_updates(self) -> bool:
        return bool(self._updates)

    def is_complete(self, at: float) -> bool:
        """Whether no update that is still to come can change the frame that is cut at this time."""
        return bool(self._updates) and self._updates[-1][0] > at

    def pop_gap(self) -> bool:
        """Whether a part of the match has been missed since the last call."""
        has_gap, self._has_gap = self._has_gap, False
        return has_gap

    def continue_from(self, last: "FrameCutter", state: Changes) -> None:
        """`state` is the match after all that `last` has cut."""
        self.match, self.tick, self.count = last.match, last.tick, last.count
        self.position = last.match, last.tick, last.count
        self._inherited = last._inherited or (state if last.match else None)

    def resume(self, position: FeedPosition, shown: int) -> None:
        """Go on after a frame that another master has cut, and that ends at the tick `shown`."""
        self.position = self.match, self.tick, self.count = position
        self._shown, self._inherited = shown, None

    def add(self, update: FeedUpdate, now: float) -> None:
        """Updates from two mirrors may overlap. Changes can be made twice, but news only once."""
        changes, whole = update.changes, _is_whole(update)
        is_known = update.tick < self.tick if changes else update.tick <= self.tick
        if changes and changes.match is not None and changes.match != self.match:
            self.match = changes.match
            self.tick = update.tick
            self.count = 0
        elif is_known or not self.match:
            return
        elif whole and update.tick > self.tick + GAP_TICKS:
            self._has_gap = True
        if changes:
            fresh = max(update.count - self.count, 0)
            changes = replace(changes, news=changes.news[-fresh:] if fresh else [])
        motions = [motion for motion in update.motions if motion[1] > self.tick]
        due = now - max(update.age, 0) / TICK_RATE + self._hold
        if self._inherited and not whole:
            lateness = min((update.tick - self.tick) / TICK_RATE, 1)
            self._updates.append(
                (due - lateness, FeedUpdate(self.tick, self.count, self._inherited, []))
            )
        self._inherited = None
        self.tick, self.count = update.tick, max(update.count, self.count)
        self._updates.append((due, FeedUpdate(update.tick, self.count, changes, motions)))

    def cut(self, now: float) -> BroadcastFrame | None:
        """The next frame; None until there is a match to show."""
        updates: list[FeedUpdate] = []
        if self._updates and self._updates[0][0] <= now and _is_whole(self._updates[0][1]):
            updates.append(self._updates.popleft()[1])
            self._shown = updates[0].tick - JITTER_TICKS
        if self._shown is None:
            return None
        limit, barrier = self._limit(now)
        behind = limit - self._shown - CHUNK_TICKS - JITTER_TICKS
        step = CHUNK_TICKS + (behind // 4 if behind > JITTER_TICKS else 0)
        shown = limit if barrier and behind <= 0 else min(self._shown + step, limit)
        self._idle = 0 if shown > self._shown or updates else self._idle + 1
        self._shown = max(shown, self._shown, *(update.tick for update in updates))
        while (
            self._updates
            and not _is_whole(update := self._updates[0][1])
            and update.tick <= self._shown
        ):
            if self._updates[0][0] > now:
                break
            updates.append(self._updates.popleft()[1])
        for update in updates:
            match = update.changes and update.changes.match
            self.position = match or self.position[0], update.tick, update.count
        return BroadcastFrame(self._shown, _cuts(updates), not self.idle)

    def _limit(self, now: float) -> tuple[int, bool]:
        """The last tick that may be shown, and whether a whole state comes next."""
        limit = self._shown or 0
        for due, update in self._updates:
            if due > now or _is_whole(update):
                return limit, due <= now
            limit = max(limit, update.tick)
        return limit, False


def _is_whole(update: FeedUpdate) -> bool:
    return update.changes is not None and update.changes.match is not None


def _cuts(updates: list[FeedUpdate]) -> list[Cut]:
    """Keeps each body's critical events and its last, and gathers changes of scenery alone."""
    last = {motion[0]: motion for update in updates for motion in update.motions}
    cuts: list[Cut] = []
    motions: list[Motion] = []
    scenery: dict[int, bytes | None] = {}
    for update in updates:
        changes = update.changes or _NOTHING
        motions = [motion for motion in motions if motion[0] not in changes.bodies]
        motions += (m for m in update.motions if m[3] or m is last[m[0]])
        scenery = {**({} if changes.cleared else scenery), **changes.scenery}
        if update is updates[-1] or replace(changes, tick=0, scenery={}) != _NOTHING:
            changes = replace(changes, tick=0, scenery=scenery)
            kept = [(player, update.tick - tick, state) for player, tick, state, _ in motions]
            cuts.append(Cut(update.tick, kept, None if changes == _NOTHING else changes))
            motions, scenery = [], {}
    return cuts


_NOTHING = Changes(0, None, None, {}, {}, False, {}, [])
