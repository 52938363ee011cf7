"""One member's copy of a match: its view, every event log, and the two timelines."""

from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from attrs import Factory, define

from gameod.game import TICK_RATE, AnyGame
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.events import Event, Member, Range
from gameod.protocol.mirror_mirror import ClusterView, Decision, Snapshot, Sync, Vote
from gameod.protocol.store import Lease
from gameod.rules import change_rules
from gameod.server.cluster.checksums import CHECKSUM_TICKS, Checksums
from gameod.server.cluster.match_log import MatchLog
from gameod.server.cluster.recent_news import RecentNews
from gameod.server.cluster.view_change import ViewChange
from gameod.server.disk import uses_store
from gameod.server.events.event_log import EventLog
from gameod.server.events.packer import Packer
from gameod.server.events.pruning import Pruner
from gameod.server.settings import ServerSettings
from gameod.server.simulation.live_timeline import LiveTimeline
from gameod.server.simulation.settled_tick import SettledTick
from gameod.server.simulation.settled_timeline import SettledTimeline

ITEMS_PER_LOAD = 400
"""Of a snapshot's scenery: a few milliseconds' work, so that a joining mirror is never silent."""
DESCRIBED_LINES = 4
"""Of the match log, in the report of a mismatch."""


@define(eq=False)
class MatchState:
    """What a member has once it has founded the match, or been sent a snapshot."""

    match: str
    timeline: SettledTimeline
    live: LiveTimeline
    match_log: MatchLog
    lease: Lease
    """That under which the room is saved."""
    news: RecentNews = Factory(lambda: RecentNews({}))


def first_timeline(
    game: AnyGame, codecs: GameCodecs, rules: Any, decision: Decision
) -> SettledTimeline:
    """What a match begins with. `rules` are the server's, and `decision` is of the first view."""
    if decision.state:
        return SettledTimeline.restore(game, codecs, decision.state)
    return SettledTimeline.start(game, codecs, change_rules(rules, decision.rules), decision.seed)


class Match:
    """Takes this mirror's events and the others', and settles the ticks that no cut can undo."""

    def __init__(
        self,
        settings: ServerSettings,
        codecs: GameCodecs,
        room: str,
        me: Member,
        decision: Decision,
        send: Callable[[Member, Vote], None],
    ) -> None:
        self.me, self.id = me, decision.view.match
        self.state: MatchState | None = None
        self._game, self._codecs, self._observer = settings.game, codecs, settings.observer
        self._room, self._send = room, send
        self._read_body = codecs.read_body
        self._tag = int(self.id[:4], 16)
        """Stands for the id in each `Sync`."""
        pruner = Pruner(settings.game, settings.policy, self._read_body)
        self._log = EventLog(decision.view.at - 1)
        self.packer = Packer(self._log, pruner, settings.observer.packed)
        self.checksums = Checksums(settings.game, codecs, self.id, pruner.may_drop)
        self._snapshot: Snapshot | None = None
        self._restoring: SettledTimeline | None = None
        self._safe = 0
        """What `settleable` last was. It never falls."""
        self._next_held: dict[Member, int] = {}
        """What each has reported as held for the next view, if that is as it has promised early."""
        self.event_logs = {member: EventLog(piece.hi) for member, piece in decision.ranges}
        """In order of name. A newcomer's begin where the decision ends."""
        self.view_change = ViewChange(me, decision.view, self.event_logs, send)
        self.install(decision)
        if decision.view.number == 1:
            timeline = first_timeline(settings.game, codecs, settings.rules, decision)
            self._begin(timeline, MatchLog(room, self.id, count=0, lines=[]), decision.lease)

    def _begin(self, timeline: SettledTimeline, match_log: MatchLog, lease: Lease) -> MatchState:
        public_body = self._codecs.public_body
        live = LiveTimeline(self._game, self._read_body, public_body, timeline, self.event_logs)
        self.state = MatchState(self.id, timeline, live, match_log, lease)
        self.packer.live_at = live.as_heard
        return self.state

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
        """The last tick that this mirror and a quorum hold, so that no cut can undo it.

        What a member says it holds stops growing with its first promise. So of any quorum that
        holds a tick, one reports it to whoever drafts the next view, which then cuts no earlier.
        """
        if self.view_change.promised is None:
            self._held[self.me] = self._lowest_frontier()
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
    def agreed(self) -> int:
        """The last tick at which a quorum is known to have had this mirror's settled state."""
        settled = self.state.timeline.tick if self.state else 0
        return self.checksums.agreed(self.view, self.me, settled)

    def _lowest_frontier(self) -> int:
        return min(self.event_logs[member].frontier for member in self.view.members)

    @property
    def _held_by_all(self) -> int:
        return min(self._held.get(member, self._decided) for member in self.view.members)

    def mean_age(self, time: float, own: bool = False) -> float:
        """The mean age in seconds of the others' frontiers, and of this mirror's too if `own`."""
        frontiers = [self.event_logs[m].frontier for m in self.view.members if own or m != self.me]
        return time - sum(frontiers) / len(frontiers) / TICK_RATE if frontiers else 0

    # Views

    def install(self, decision: Decision) -> None:
        view, event_logs = decision.view, self.event_logs
        promises = self.view_change.early.promises.items()
        self._promised_early = {m for m, vote in promises if vote.keep == list(view.members)}
        """Those whose early promise was for this view, so that their `next_held` counts in it."""
        self.decision = decision
        self.view: ClusterView = view
        for member, piece in decision.ranges:
            self._merged(member, event_logs[member].merge(piece))
        for member in sorted({member for member, _ in decision.ranges}.difference(view.members)):
            cut = event_logs[member].frontier
            event_logs[member].cut(view.at, decision.survivors)
            self._merged(member, event_logs[member].between(cut, view.at).events)
        for member in view.members:
            event_logs.setdefault(member, EventLog(view.at - 1))
        for member in sorted(event_logs):  # in place, since the live timeline shares it
            event_logs[member] = event_logs.pop(member)
        self.view_change = ViewChange(self.me, view, event_logs, self._send)
        carried = {m: held for m, held in self._next_held.items() if m in self._promised_early}
        self._next_held = {}
        self._held = {**carried, self.me: self._lowest_frontier()}
        """The lowest frontier that each member has reported in this view."""
        ends = {member: piece.hi for member, piece in decision.ranges}
        self._decided = min(ends.values(), default=0)
        """Every member holds this much of every log, from the decision itself."""
        self._snapshot = self._restoring = None
        self.packer.invalidate()
        for member in view.members:
            self._merged(member, event_logs[member].take_ready())
        if self.state:
            self.state.match_log.keep_only(view.members)
        self.checksums.keep_only(view.members)
        self._observer.installed(decision)

    # Events

    def publish(self, tick: int, events: list[Event]) -> None:
        piece = Range(self.frontier, tick, events)
        self._log.merge(piece)
        self.event_logs[self.me].merge(piece)
        self.packer.invalidate()
        if events:
            self._observer.published(self.id, self.me, events)
            if self.state:
                self.state.live.add(self.me, events)

    def status(self, member: Member) -> Sync:
        kept = self.view_change.early.kept_by(self.me)
        return Sync(
            match=self._tag,
            view=self.view.number,
            held=self._held[self.me],
            ack=self.event_logs[member].frontier,
            next_held=min((self.event_logs[each].frontier for each in kept), default=0),
        )

    def accepts(self, member: Member, sync: Sync) -> bool:
        return sync.match == self._tag and member in self.view.members

    def receive(self, member: Member, sync: Sync) -> list[Event]:
        """Take a datagram's payload, and return the events that it adds."""
        if sync.view == self.view.number:
            self._held[member] = max(sync.held, self._held.get(member, 0))
            if sync.next_held > self._next_held.get(member, 0):
                self._next_held[member] = sync.next_held
        elif sync.view == self.view.number - 1 and member in self._promised_early:
            self._held[member] = max(sync.next_held, self._held.get(member, 0))
        if sync.range is None:
            return []
        self.event_logs[member].offer(sync.range)
        if member in self.view_change.frozen:  # it may be cut at the frontier that was promised
            return []
        return self._merged(member, self.event_logs[member].take_ready())

    def _merged(self, member: Member, events: list[Event]) -> list[Event]:
        self.packer.invalidate()
        if events:
            self._observer.merged(self.id, self.me, member, events)
            if self.state:
                self.state.live.add(member, events)
        return events

    def stop_pruning(self) -> None:
        self.packer.pruning = False
        self.checksums.pruned_until = self.frontier

    # Settling

    def settle(self, out_of_time: Callable[[], bool]) -> Iterator[SettledTick]:
        """Settles at least one tick, if it can."""
        limit = self.settleable
        if not self.state and self._snapshot:
            self._restore(self._snapshot, limit)
        state = self.state
        if not state or state.timeline.tick >= limit:
            return
        timeline, match_log = state.timeline, state.match_log
        is_checked = len(self.view.members) > 1 or uses_store(self._game)  # saves use those ticks
        lines = {}
        while timeline.tick < limit:
            next_checksum = timeline.tick - timeline.tick % CHECKSUM_TICKS + CHECKSUM_TICKS
            timeline.skip_to(min(limit, next_checksum) if is_checked else limit, self.event_logs)
            settled = timeline.step(self.event_logs)
            self.checksums.settled(timeline, self.view)
            if settled.placed:
                state.live.replace(sorted(settled.placed))
                self._observer.placed(self.id, self.me, timeline, settled.placed)
            for outcome in (*settled.unannounced, *settled.outcomes):
                line = match_log.add(outcome)
                lines[match_log.count] = line
            state.news.add(timeline.tick, settled.news(timeline.tick))
            yield settled
            if out_of_time():
                break
        self._observer.settled(self.id, self.me, timeline.tick, lines)
        state.live.forget_settled()
        self.packer.invalidate()
        self._forget(timeline.tick)

    def _forget(self, settled: int) -> None:
        """Keep what is unsettled, and whatever some member may lack: a ballot may need it."""
        floor = min(settled, self._held_by_all)
        self._log.forget(floor)
        for member, log in list(self.event_logs.items()):
            log.forget(floor)
            if log.ends is not None and log.ends <= settled:
                del self.event_logs[member]

    # Snapshots

    def snapshot(self) -> Snapshot | None:
        """None until the state has reached this view, where a newcomer's event logs begin."""
        if not self.state or self.state.timeline.tick < self.view.at:
            return None
        timeline, match_log = self.state.timeline, self.state.match_log
        pending = [(m, s.between(timeline.tick, s.frontier)) for m, s in self.event_logs.items()]
        lines = match_log.history.after(0)
        return Snapshot(
            view=self.view.number,
            state=timeline.snapshot(),
            pending=pending,
            count=match_log.count,
            lines=[(line.text, line.digest) for line in lines],
            details=[line.details for line in lines],
            news=self.state.news.snapshot(),
            lease=self.state.lease,
        )

    def offer_snapshot(self, snapshot: Snapshot) -> None:
        if not self.state and not self._snapshot and snapshot.view == self.view.number:
            self._snapshot = snapshot

    def _restore(self, snapshot: Snapshot, limit: int) -> None:
        """Use the snapshot once no cut can fall before the end of its pending events.

        It replaces the events before it too, so no member may still lack any of those.
        """
        game, codecs = self._game, self._codecs
        timeline = self._restoring or SettledTimeline.begin_restoring(game, codecs, snapshot.state)
        self._restoring = timeline
        if not timeline.load_scenery(ITEMS_PER_LOAD):
            return
        everyone = self._held_by_all
        if any(piece.hi > limit or piece.lo > everyone for _, piece in snapshot.pending):
            return
        for member, piece in snapshot.pending:
            self.event_logs[member].overwrite(piece)
        match_log = MatchLog(self._room, self.id, snapshot.count, snapshot.lines, snapshot.details)
        state = self._begin(timeline, match_log, snapshot.lease)
        state.news = RecentNews(snapshot.news)
        self._snapshot = self._restoring = None

    def describe(self) -> str:
        """The settled state as JSON, for the log of a mismatch."""
        assert self.state
        timeline, match_log = self.state.timeline, self.state.match_log
        lines = match_log.history.after(match_log.count - DESCRIBED_LINES)
        state = {
            "tick": timeline.tick,
            "world": repr(timeline.world),
            "bodies": {player: repr(body) for player, body in timeline.bodies.items()},
            "outcomes": [msgspec.Raw(line.text) for line in lines],
        }
        return msgspec.json.encode(state).decode()
