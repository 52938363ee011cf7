"""One member's copy of a match: its view, every stream, and the two timelines."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from gameod.game import TICK_RATE
from gameod.protocol.events import Event, Member, Range
from gameod.protocol.game_codec import GameCodecs
from gameod.protocol.mirror_mirror import Decision, Snapshot, Sync, View, Vote
from gameod.server.cluster.checksums import Checksums
from gameod.server.cluster.event_log import EventLog
from gameod.server.cluster.event_sender import pack
from gameod.server.cluster.match_log import MatchLog
from gameod.server.cluster.pruning import Pruner
from gameod.server.cluster.view_change import ViewChange
from gameod.server.settings import ServerSettings
from gameod.server.simulation.live_timeline import LiveTimeline
from gameod.server.simulation.settled_timeline import SettledTick, SettledTimeline

ITEMS_PER_LOAD = 400
"""Of a snapshot's scenery: a few milliseconds' work, so that a joining mirror is never silent."""


class MatchState:
    """What a member has once it has founded the match, or been sent a snapshot."""

    def __init__(self, match: "Match", timeline: SettledTimeline, match_log: MatchLog) -> None:
        self.timeline, self.match_log = timeline, match_log
        self.public_body = match.public_body
        game, streams = match.settings.game, match.streams
        self.live = LiveTimeline(game, match.read_body, match.public_body, timeline, streams)


class Match:
    def __init__(
        self,
        settings: ServerSettings,
        codecs: GameCodecs,
        room: str,
        me: Member,
        decision: Decision,
        send: Callable[[Member, Vote], None],
    ) -> None:
        self.settings, self.me = settings, me
        self.id = decision.view.match
        self.streams: dict[Member, EventLog] = {}
        self.state: MatchState | None = None
        self.read_body: Callable[[bytes], Any] = functools.lru_cache(4096)(codecs.body.decode)
        self.public_body = codecs.public_body
        self._codecs, self._room, self._send = codecs, room, send
        self._tag = int(self.id[:4], 16)
        self._pruner = Pruner(settings.game, settings.policy, self.read_body)
        self.checksums = Checksums(settings.game, codecs, self.id, self._pruner.may_drop)
        self._packed: dict[tuple[int, int], list[Range]] = {}
        self._snapshot: Snapshot | None = None
        self._restoring: SettledTimeline | None = None
        self._safe = 0
        for member, piece in decision.ranges:  # a newcomer's streams begin where the decision ends
            self.streams[member] = EventLog(piece.hi)
        self.install(decision)
        self._log = EventLog(decision.view.at - 1)
        """This mirror's own events, never pruned."""
        if decision.view.number == 1:
            world = settings.game.start(settings.rules, decision.seed)
            timeline = SettledTimeline(settings.game, codecs, world)
            self.state = MatchState(self, timeline, MatchLog(room, self.id, 0, []))

    @property
    def frontier(self) -> int:
        """The last tick that this mirror has published."""
        return self._log.frontier

    @property
    def floor(self) -> int:
        """A tick up to which every member has this mirror's events."""
        return self._log.floor

    @property
    def settleable(self) -> int:
        """The last tick that this mirror and a quorum hold, so that no cut can undo it."""
        if self.view_change.promised is None:
            streams = self.streams
            self._held[self.me] = min(streams[member].frontier for member in self.view.members)
        mine = self._held[self.me]
        if mine <= self._safe:
            return self._safe
        for tick in sorted({min(held, mine) for held in self._held.values()}, reverse=True):
            if tick <= self._safe:
                break
            if self.view.is_quorum({member for member, held in self._held.items() if held >= tick}):
                self._safe = tick
        return self._safe

    @property
    def unsettled(self) -> int:
        """Ticks that could be settled now, and are not."""
        return max(self.settleable - self.state.timeline.tick, 0) if self.state else 0

    @property
    def _held_by_all(self) -> int:
        return min(self._held.get(member, self._decided) for member in self.view.members)

    def mean_age(self, time: float, own: bool = False) -> float:
        """The mean age in seconds of the others' frontiers, and of this mirror's too if `own`."""
        frontiers = [self.streams[m].frontier for m in self.view.members if own or m != self.me]
        return time - sum(frontiers) / len(frontiers) / TICK_RATE if frontiers else 0

    # Views

    def install(self, decision: Decision) -> None:
        view, streams = decision.view, self.streams
        self.decision = decision
        self.view: View = view
        for member, piece in decision.ranges:
            self._took(member, streams[member].merge(piece))
        for member in sorted({member for member, _ in decision.ranges}.difference(view.members)):
            cut = streams[member].frontier
            streams[member].cut(view.at, decision.survivors)
            self._took(member, streams[member].between(cut, view.at).events)
        for member in view.members:
            streams.setdefault(member, EventLog(view.at - 1))
        ordered = sorted(streams.items(), key=lambda item: item[0])
        streams.clear()
        streams.update(ordered)
        self.view_change: ViewChange = ViewChange(self.me, view, streams, self._send)
        self._held = {self.me: min(streams[member].frontier for member in view.members)}
        ends = {member: piece.hi for member, piece in decision.ranges}
        self._decided = min(ends.values(), default=0)
        """Every member holds this much of every stream, from the decision itself."""
        self._snapshot = self._restoring = None
        self._packed.clear()
        for member in view.members:
            self._took(member, streams[member].take_ready())
        if self.state:
            self.state.match_log.keep_only(view.members)
        self.checksums.keep_only(view.members)
        self.settings.observer.installed(decision)

    # Events

    def publish(self, tick: int, events: list[Event]) -> None:
        piece = Range(self.frontier, tick, events)
        self._log.merge(piece)
        self.streams[self.me].merge(piece)
        self._packed.clear()
        if events:
            self.settings.observer.published(self.id, self.me, events)
            if self.state:
                self.state.live.add(self.me, events)

    def status(self, member: Member) -> Sync:
        return Sync(self._tag, self.view.number, self._held[self.me], self.streams[member].frontier)

    def accepts(self, member: Member, sync: Sync) -> bool:
        return sync.match == self._tag and member in self.view.members

    def receive(self, member: Member, sync: Sync) -> list[Event]:
        """Take a datagram's payload, and return the events that it adds."""
        if sync.view == self.view.number:
            self._held[member] = max(sync.held, self._held.get(member, 0))
        if sync.range is None:
            return []
        self.streams[member].offer(sync.range)
        if member in self.view_change.frozen:
            return []
        return self._took(member, self.streams[member].take_ready())

    def parts(self, lo: int, hi: int) -> list[Range]:
        """This mirror's events from `lo`, pruned and packed; shared by peers that ask the same."""
        if (lo, hi) not in self._packed:
            if self.state and not self._packed:
                self.state.live.as_heard(self.frontier)
            self._packed[lo, hi] = pack(lo, hi, self._pruned)
        return self._packed[lo, hi]

    def _pruned(self, lo: int, hi: int) -> list[Event]:
        events = self._log.between(lo, hi).events
        if not self.state or not events:
            return events
        pruning = self.checksums.pruned_until is None
        kept = self._pruner.prune(events, self.state.live.nearby) if pruning else events
        self.settings.observer.packed(len(events), len(kept))
        return kept

    def _took(self, member: Member, events: list[Event]) -> list[Event]:
        self._packed.clear()  # the tracks, or how far they are certain, have changed
        if events:
            self.settings.observer.merged(self.id, self.me, member, events)
            if self.state:
                self.state.live.add(member, events)
        return events

    # Settling

    def settle(self, out_of_time: Callable[[], bool]) -> Iterator[SettledTick]:
        """Settles at least one tick, if it can."""
        limit = self.settleable
        state = self.state or self._restore(limit)
        if not state or state.timeline.tick >= limit:
            return
        timeline, match_log = state.timeline, state.match_log
        lines = {}
        while timeline.tick < limit:
            settled = timeline.step(self.streams)
            self.checksums.settled(timeline, self.view)
            if settled.placed:
                state.live.replace(sorted(settled.placed))
            for outcome in settled.unannounced:
                line = match_log.add(outcome)
                lines[match_log.count] = line
            for outcome in settled.outcomes:
                settled.lines.append(match_log.add(outcome))
                lines[match_log.count] = settled.lines[-1]
            yield settled
            if out_of_time():
                break
        self.settings.observer.settled(self.id, self.me, timeline.tick, lines)
        state.live.forget_settled()
        self._packed.clear()
        self._forget(timeline.tick)

    def _forget(self, settled: int) -> None:
        """Keep what is unsettled, and whatever some member may lack: a ballot may need it."""
        floor = min(settled, self._held_by_all)
        self._log.forget(floor)
        for member, stream in list(self.streams.items()):
            stream.forget(floor)
            if stream.ends is not None and stream.ends <= settled:
                del self.streams[member]

    # Snapshots

    def snapshot(self) -> Snapshot | None:
        """None until the state has reached this view, where a newcomer's streams begin."""
        if not self.state or self.state.timeline.tick < self.view.at:
            return None
        timeline, match_log = self.state.timeline, self.state.match_log
        pending = [(m, s.between(timeline.tick, s.frontier)) for m, s in self.streams.items()]
        state = timeline.snapshot()
        return Snapshot(
            view=self.view.number,
            state=state,
            pending=pending,
            count=match_log.count,
            lines=list(match_log.lines),
            details=list(match_log.details),
        )

    def offer_snapshot(self, snapshot: Snapshot) -> None:
        if not self.state and not self._snapshot and snapshot.view == self.view.number:
            self._snapshot = snapshot

    def _restore(self, limit: int) -> MatchState | None:
        """Use the snapshot once no cut can fall before the end of its pending events.

        It replaces the events before it too, so no member may still lack any of those.
        """
        if not (snapshot := self._snapshot):
            return None
        game, codecs = self.settings.game, self._codecs
        timeline = self._restoring or SettledTimeline.begin_restoring(game, codecs, snapshot.state)
        self._restoring = timeline
        if not timeline.load_scenery(ITEMS_PER_LOAD):
            return None
        everyone = self._held_by_all
        if any(piece.hi > limit or piece.lo > everyone for _, piece in snapshot.pending):
            return None
        for member, piece in snapshot.pending:
            self.streams[member].overwrite(piece)
        match_log = MatchLog(self._room, self.id, snapshot.count, snapshot.lines, snapshot.details)
        self.state = MatchState(self, timeline, match_log)
        self._snapshot = self._restoring = None
        return self.state

    def describe(self) -> str:
        """The settled state as JSON, for the log of a mismatch."""
        assert self.state
        timeline, lines = self.state.timeline, list(self.state.match_log.lines)[-4:]
        state = {
            "tick": timeline.tick,
            "world": repr(timeline.world),
            "bodies": {player: repr(body) for player, body in timeline.bodies.items()},
            "outcomes": [msgspec.Raw(line) for line, _ in lines],
        }
        return msgspec.json.encode(state).decode()
