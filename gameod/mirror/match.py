"""One member's copy of a match: its view, every stream, and the two timelines."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from gameod.game import TICK_RATE
from gameod.mirror.ballots import Ballots
from gameod.mirror.checksums import Checksums
from gameod.mirror.ledger import Ledger
from gameod.mirror.live import Live
from gameod.mirror.outbox import pack
from gameod.mirror.pruning import Pruner
from gameod.mirror.settings import Settings
from gameod.mirror.settlement import Settled, Settlement
from gameod.mirror.stream import Stream
from gameod.wire.codec import GameCodecs
from gameod.wire.events import Event, Member, Range
from gameod.wire.mirroring import Decision, Snapshot, Sync, View, Vote

ITEMS_PER_LOAD = 400
"""Of a snapshot's scenery: a few milliseconds' work, so that a joining mirror is never silent."""


class State:
    """What a member has once it has founded the match, or been sent a snapshot."""

    def __init__(self, match: "Match", settlement: Settlement, ledger: Ledger) -> None:
        self.settlement, self.ledger = settlement, ledger
        self.public_body = match.public_body
        game, streams = match.settings.game, match.streams
        self.live = Live(game, match.read_body, match.public_body, settlement, streams)


class Match:
    def __init__(
        self,
        settings: Settings,
        codecs: GameCodecs,
        room: str,
        me: Member,
        decision: Decision,
        send: Callable[[Member, Vote], None],
    ) -> None:
        self.settings, self.me = settings, me
        self.id = decision.view.match
        self.streams: dict[Member, Stream] = {}
        self.state: State | None = None
        self.read_body: Callable[[bytes], Any] = functools.lru_cache(4096)(codecs.body.decode)
        self.public_body = codecs.public_body
        self._codecs, self._room, self._send = codecs, room, send
        self._tag = int(self.id[:4], 16)
        self._pruner = Pruner(settings.game, settings.policy, self.read_body)
        self.checksums = Checksums(settings.game, codecs, self.id, self._pruner.may_drop)
        self._packed: dict[tuple[int, int], list[Range]] = {}
        self._snapshot: Snapshot | None = None
        self._restoring: Settlement | None = None
        self._safe = 0
        for member, piece in decision.ranges:  # a newcomer's streams begin where the decision ends
            self.streams[member] = Stream(piece.hi)
        self.install(decision)
        self._log = Stream(decision.view.at - 1)
        """This mirror's own events, never pruned."""
        if decision.view.number == 1:
            world = settings.game.start(settings.rules, decision.seed)
            settlement = Settlement(settings.game, codecs, world)
            self.state = State(self, settlement, Ledger(room, self.id, 0, []))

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
        if self.ballots.promised is None:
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
        return max(self.settleable - self.state.settlement.tick, 0) if self.state else 0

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
            streams.setdefault(member, Stream(view.at - 1))
        ordered = sorted(streams.items(), key=lambda item: item[0])
        streams.clear()
        streams.update(ordered)
        self.ballots: Ballots = Ballots(self.me, view, streams, self._send)
        self._held = {self.me: min(streams[member].frontier for member in view.members)}
        ends = {member: piece.hi for member, piece in decision.ranges}
        self._decided = min(ends.values(), default=0)
        """Every member holds this much of every stream, from the decision itself."""
        self._snapshot = self._restoring = None
        self._packed.clear()
        for member in view.members:
            self._took(member, streams[member].take_ready())
        if self.state:
            self.state.ledger.keep_only(view.members)
        self.checksums.keep_only(view.members)
        self.settings.witness.installed(decision)

    # Events

    def publish(self, tick: int, events: list[Event]) -> None:
        piece = Range(self.frontier, tick, events)
        self._log.merge(piece)
        self.streams[self.me].merge(piece)
        self._packed.clear()
        if events:
            self.settings.witness.published(self.id, self.me, events)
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
        if member in self.ballots.frozen:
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
        self.settings.witness.packed(len(events), len(kept))
        return kept

    def _took(self, member: Member, events: list[Event]) -> list[Event]:
        self._packed.clear()  # the tracks, or how far they are certain, have changed
        if events:
            self.settings.witness.merged(self.id, self.me, member, events)
            if self.state:
                self.state.live.add(member, events)
        return events

    # Settling

    def settle(self, out_of_time: Callable[[], bool]) -> Iterator[Settled]:
        """Settles at least one tick, if it can."""
        limit = self.settleable
        state = self.state or self._restore(limit)
        if not state or state.settlement.tick >= limit:
            return
        settlement, ledger = state.settlement, state.ledger
        lines = {}
        while settlement.tick < limit:
            settled = settlement.step(self.streams)
            self.checksums.settled(settlement, self.view)
            if settled.placed:
                state.live.replace(sorted(settled.placed))
            for outcome in settled.unannounced:
                line = ledger.add(outcome)
                lines[ledger.count] = line
            for outcome in settled.outcomes:
                settled.lines.append(ledger.add(outcome))
                lines[ledger.count] = settled.lines[-1]
            yield settled
            if out_of_time():
                break
        self.settings.witness.settled(self.id, self.me, settlement.tick, lines)
        state.live.forget_settled()
        self._packed.clear()
        self._forget(settlement.tick)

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
        if not self.state or self.state.settlement.tick < self.view.at:
            return None
        settlement, ledger = self.state.settlement, self.state.ledger
        pending = [(m, s.between(settlement.tick, s.frontier)) for m, s in self.streams.items()]
        state = settlement.snapshot()
        return Snapshot(
            view=self.view.number,
            state=state,
            pending=pending,
            count=ledger.count,
            lines=list(ledger.lines),
            details=list(ledger.details),
        )

    def offer_snapshot(self, snapshot: Snapshot) -> None:
        if not self.state and not self._snapshot and snapshot.view == self.view.number:
            self._snapshot = snapshot

    def _restore(self, limit: int) -> State | None:
        """Use the snapshot once no cut can fall before the end of its pending events.

        It replaces the events before it too, so no member may still lack any of those.
        """
        if not (snapshot := self._snapshot):
            return None
        game, codecs = self.settings.game, self._codecs
        settlement = self._restoring or Settlement.begin_restoring(game, codecs, snapshot.state)
        self._restoring = settlement
        if not settlement.load_scenery(ITEMS_PER_LOAD):
            return None
        everyone = self._held_by_all
        if any(piece.hi > limit or piece.lo > everyone for _, piece in snapshot.pending):
            return None
        for member, piece in snapshot.pending:
            self.streams[member].overwrite(piece)
        ledger = Ledger(self._room, self.id, snapshot.count, snapshot.lines, snapshot.details)
        self.state = State(self, settlement, ledger)
        self._snapshot = self._restoring = None
        return self.state

    def describe(self) -> str:
        """The settled state as JSON, for the log of a mismatch."""
        assert self.state
        settlement, lines = self.state.settlement, list(self.state.ledger.lines)[-4:]
        state = {
            "tick": settlement.tick,
            "world": repr(settlement.world),
            "bodies": {player: repr(body) for player, body in settlement.bodies.items()},
            "outcomes": [msgspec.Raw(line) for line, _ in lines],
        }
        return msgspec.json.encode(state).decode()
