"""Decides what one viewer is sent next.

Every base record in sight goes first, then those that a turn or a step would bring into sight,
then their refinements, and last the same for the rest of the viewer scope. A clip that the viewer
plays goes before the refinements, and the other clips go last. Nothing is queued ahead of need: a
plan is a generator over what has been sent, so a new one can start at any time.
"""

import enum
import heapq
from collections.abc import Generator, Iterator
from typing import NamedTuple

from gameod.content.codecs.unit import Kind
from gameod.content.delivery.messages import (
    Covered,
    Described,
    Finished,
    Look,
    Named,
    Record,
    Supply,
)
from gameod.content.delivery.pack_index import PackIndex
from gameod.content.delivery.viewer_scope import CENTRAL, Region, Sight, optimal

Plan = Iterator[Supply | None]
"""None stands for a wait, until the viewer has said which of the mentioned units it has."""


class Method(enum.Enum):
    """The GameOD paper's ways to send content. All but the first are for comparison."""

    PRIORITISED = "A"
    WHOLE_OBJECTS = "B"
    UNORDERED = "C"
    UNORDERED_IN_VIEW = "C1"
    """The paper says that C sends the visible objects, which may mean only the first region."""
    BASES_ONLY = "D"


class _Item(NamedTuple):
    """A unit that the viewer may need, and how it is seen."""

    unit: bytes
    sight: Sight
    thing: int | None = None
    """The index of the thing that shows it. Without one, it is sent whole."""


class Schedule:
    """If `exhaustive`, the rest of the scene follows once the viewer scope is served."""

    def __init__(self, pack_index: PackIndex, method: Method, exhaustive: bool) -> None:
        self._pack_index, self.method, self._exhaustive = pack_index, method, exhaustive
        self.finished = False
        self.in_scope = 0
        self.sent: dict[bytes, int] = {}
        """How many records of each unit the viewer has, or is about to get."""
        self.mentions: list[bytes] = list(pack_index.opening.setting.preload.values())
        """Units newly made known to the viewer, for the sender to put in `cleared` in time."""
        self.cleared: set[bytes] = set()
        self._named = dict.fromkeys(self.mentions)
        self._asked: list[str] = []
        self._playing: dict[bytes, None] = {}
        self._described: set[int] = set()
        self._covered = False
        self._begun: list[_Item] = []
        """Half an object is of no use to method B, so a new plan first finishes the last."""

    def have(self, unit: bytes, records: int) -> None:
        """A viewer that has a model tells of its parts in the same breath."""
        if unit in self._pack_index.units:
            if unit not in self.sent:
                self._mention_parts(unit)
            self.sent[unit] = max(records, self.sent.get(unit, 0))

    def want(self, name: str) -> None:
        self._asked.append(name)
        self.finished = False

    def play(self, clip: bytes) -> bool:
        """Returns whether that changes the plan."""
        unit = self._pack_index.units.get(clip)
        if not unit or unit.kind is not Kind.CLIP or clip in self._playing:
            return False
        self._playing[clip] = None
        self.cleared.add(clip)  # the viewer has told what it holds of it, before it asked
        return True

    def plan(self, look: Look, guessed: bool, bandwidth: float, seconds: float) -> Plan:
        """`guessed` says that the viewer has not yet told where it is."""
        while self._asked:
            name = self._asked.pop(0)
            if unit := self._pack_index.scene.names.get(name):
                self._named[unit] = None
                self.mentions.append(unit)
            yield Named(name, unit)
        if self.finished:
            return
        first, second, third = self._queues(look, seconds)
        if self.method is Method.WHOLE_OBJECTS:
            for item in (*self._begun, *first, *second, *third):
                self._begun = [item]
                yield from self._bases([item])
                yield from self._refinements([item._replace(thing=None)], look, bandwidth)
            return
        yield from self._bases(first)
        if not guessed and not self._covered:
            self._covered = True
            yield Covered()
        yield from self._whole(list(self._playing), look, bandwidth)
        yield from self._bases(second)
        yield from self._refinements(first, look, bandwidth)
        yield from self._refinements(second, look, bandwidth)
        yield from self._bases(third)
        yield from self._refinements(third, look, bandwidth)
        if self.method is Method.PRIORITISED:
            yield from self._refinements(self._textures(first), look, bandwidth)
        yield from self._whole(self._spare_clips([*first, *second, *third]), look, bandwidth)
        if self._exhaustive and not guessed:
            rest = [_Item(t.model, CENTRAL, i) for i, t in enumerate(self._pack_index.scene.things)]
            yield from self._bases(rest)
            yield from self._refinements([i._replace(thing=None) for i in rest], look, bandwidth)
            yield from self._whole(self._spare_clips(rest), look, bandwidth)
            self.finished = not self._asked
            if self.finished:
                yield Finished()

    def _queues(self, look: Look, seconds: float) -> list[list[_Item]]:
        queues: list[list[_Item]] = [[_Item(unit, CENTRAL) for unit in self._named], [], []]
        seen, things = self._pack_index.seen(look, seconds), self._pack_index.scene.things
        self.in_scope = len(seen)
        unordered = self.method in (Method.UNORDERED, Method.UNORDERED_IN_VIEW)
        if self.method is Method.UNORDERED_IN_VIEW:
            seen = [each for each in seen if each[0].region is Region.VISIBLE]
        for sight, index in sorted(seen, key=lambda each: each[1]) if unordered else seen:
            region = Region.VISIBLE if unordered else sight.region
            queues[region - 1].append(_Item(things[index].model, sight, index))
        return queues

    def _textures(self, items: list[_Item]) -> list[_Item]:
        """Whole, since an image shows a pass only once it has all come, and the last is long."""
        parts = (unit for item in items for unit in self._pack_index.parts(item.unit))
        return [_Item(u, CENTRAL) for u in parts if self._pack_index.units[u].kind is Kind.TEXTURE]

    def _spare_clips(self, items: list[_Item]) -> list[bytes]:
        models = dict.fromkeys(item.unit for item in items)
        return [clip for model in models for clip in self._pack_index.spare_clips(model)]

    def _whole(self, clips: list[bytes], look: Look, bandwidth: float) -> Plan:
        units = self._pack_index.units
        items = [_Item(c, CENTRAL) for c in clips if self.sent.get(c, 0) < len(units[c].records)]
        yield from self._bases(items)
        yield from self._refinements(items, look, bandwidth)

    def _mention_parts(self, unit: bytes) -> None:
        self.mentions += self._pack_index.parts(unit) + self._pack_index.spare_clips(unit)

    def _bases(self, items: list[_Item]) -> Plan:
        while items:
            waiting = []
            for item in items:
                if not (yield from self._base(item)):
                    waiting.append(item)
            if items := waiting:
                yield None

    def _base(self, item: _Item) -> Generator[Supply, None, bool]:
        """Returns whether the item can now be drawn."""
        if item.thing is not None and item.thing not in self._described:
            self._described.add(item.thing)
            self.mentions.append(item.unit)
            yield Described(item.thing, self._pack_index.scene.things[item.thing])
        for unit in (item.unit, *self._pack_index.parts(item.unit)):
            if unit not in self.sent:
                if unit not in self.cleared:
                    return False
                self._mention_parts(unit)
                yield self._record(unit)
            sealed = self._pack_index.units[unit]
            while sealed.kind is Kind.RIG and self.sent[unit] < len(sealed.records):
                yield self._record(unit)  # a rig is of no use in part
        return True

    def _refinements(self, items: list[_Item], look: Look, bandwidth: float) -> Plan:
        """One record of each unit in turn. A shared unit is as good as its best thing needs."""
        goals: dict[bytes, int] = {}
        for item in items if self.method is not Method.BASES_ONLY else ():
            for unit in self._pack_index.parts(item.unit) or (item.unit,):
                goal = len(self._pack_index.units[unit].records)
                if item.thing is not None and self.sent[unit] < goal:
                    goal = optimal(goal, item.sight, bandwidth, look.capacity / 100)
                if self.sent[unit] < goal:
                    goals[unit] = max(goal, goals.get(unit, 0))
        turns = sorted((self.sent[unit], order, unit) for order, unit in enumerate(goals))
        while turns:
            _, order, unit = heapq.heappop(turns)
            if self.sent[unit] < goals[unit]:
                yield self._record(unit)
                heapq.heappush(turns, (self.sent[unit], order, unit))

    def _record(self, unit: bytes) -> Record:
        count = self.sent.get(unit, 0)
        self.sent[unit] = count + 1
        return Record(self._pack_index.units[unit].records[count])
