"""Gives master relays the settled match, from where each of them left off."""

from collections import deque
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from gameod.net.address import Address
from gameod.net.delta import DeltaSeries
from gameod.net.handshake import Farewell
from gameod.net.link.link import Link
from gameod.net.message import Malformed, encode
from gameod.protocol.mirror_master import FeedUpdate, MasterHello, Motion, read_from_master
from gameod.protocol.mirror_player import Announced, Changes, MirrorList
from gameod.protocol.outcomes import announce
from gameod.protocol.relay_tree import Tree
from gameod.server.cluster.match import MatchState
from gameod.server.events.packer import LARGE_BODY_BYTES
from gameod.server.masters.history import FeedHistory, WorldUpdate
from gameod.server.players.changes import ChangeTracker, no_changes
from gameod.server.simulation.settled_tick import SettledTick

UNSEEN = -1
"""The weight of an outcome that is sent late, without its actors or its picture."""


class _LineHead(msgspec.Struct):
    """The fields that every line of the match log has."""

    type: str
    room: str
    tick: int
    match: str
    seq: int


def _announce_late(line: bytes, details: bytes) -> Announced:
    """Only the standard fields are taken from the line, since the game's may be private."""
    head = msgspec.json.decode(line, type=_LineHead)
    source = head.room, head.match, head.seq
    return Announced(head.type, head.tick, [], UNSEEN, details, source)


class MasterSession:
    """A master relay's seat. It takes none from the players, and the match does not know of it."""

    def __init__(self, hello: MasterHello, link: Link, host: str) -> None:
        self.link, self._host, self.tree = link, host, Tree()
        self.match, self.tick, self.count = hello.match, hello.tick, hello.count
        self.queue: deque[WorldUpdate] | None = None
        self.world = b""
        """The last that was sent on this link."""
        self.motions = DeltaSeries()
        self.mirror_list: MirrorList | None = None
        self.gone = False
        self.current_at = link.began
        """When its arena was last the room's."""
        link.listener = self

    @property
    def place(self) -> str:
        return str(Address(*self.link.path)) if isinstance(self.link.path, tuple) else self._host

    def payload(self, data: bytes, now: float) -> None:
        raise Malformed("a master relay sends no payloads")

    def message(self, data: bytes, now: float) -> None:
        self.tree = read_from_master(data)

    def receipt(self, label: Any, delivered: bool) -> None:
        """Nothing is labelled."""

    def ended(self, farewell: Farewell, now: float) -> None:
        self.gone = True


class Feed:
    """Keeps the last seconds' updates, and sends each once a majority has its outcomes.

    Begin it just after the tracker's difference is taken.
    """

    def __init__(
        self, state: MatchState, tracker: ChangeTracker, public_body: Callable[[bytes], bytes]
    ) -> None:
        self._match, self._timeline, self._match_log = state.match, state.timeline, state.match_log
        self._tracker, self._public_body = tracker, public_body
        self._history = FeedHistory(state.timeline.tick, tracker.world, tracker.delta)
        self._motions: list[Motion] = []
        self._news: list[Announced] = []

    def add(self, settled: SettledTick) -> None:
        """Call it before the next tick is settled, while its outcomes end the match log."""
        public = self._public_body
        self._motions += ((m.player, m.tick, public(m.state), m.critical) for m in settled.moves)
        first = self._match_log.count - len(settled.outcomes) + 1
        for seq, outcome in enumerate(settled.outcomes, first):
            source = self._match_log.room, self._match, seq
            self._news.append(replace(announce(outcome), source=source))

    def update(self, changes: Changes | None, masters: list[MasterSession], frontier: int) -> None:
        """`changes` is the tracker's difference, taken just now."""
        tick, world = self._timeline.tick, self._tracker.world
        if changes or self._history.tick < tick:
            motions = [m for m in self._motions if not changes or m[0] not in changes.bodies]
            motions = self._tracker.shown_motions(motions)
            changes = changes and replace(changes, world=None, news=[*self._news])
            update = FeedUpdate(tick, self._match_log.count, changes, motions)
            self._history.add(update, world)
            self._motions, self._news = [], []
            for master in masters:
                if master.queue is not None:
                    master.queue.append(WorldUpdate(update, world))
        for master in masters:
            if master.queue is None:
                master.queue = self._resume(master)
            while master.queue and master.queue[0].update.count <= self._match_log.confirmed:
                self._send(master, master.queue.popleft(), frontier)

    def _send(self, master: MasterSession, kept: WorldUpdate, frontier: int) -> None:
        update, changes = kept.update, kept.update.changes
        if master.match == self._match and update.tick < master.tick:
            return  # another mirror has taken it further
        whole = changes is not None and changes.match is not None
        if whole or kept.world != master.world:
            changes = changes or no_changes(update.tick)
            changes = replace(changes, world=self._tracker.delta(master.world, kept.world))
            master.world = kept.world
        elif changes:
            changes = replace(changes, world=None)
        update = replace(update, changes=changes, age=frontier - update.tick)
        if any(len(state) > LARGE_BODY_BYTES for _, _, state, _ in update.motions):
            packed = master.motions.pack(encode(update.motions))
            update = replace(update, motions=[], packed_motions=packed)
        master.link.send_message(update)
        master.match, master.tick, master.count = self._match, update.tick, update.count

    def _resume(self, master: MasterSession) -> deque[WorldUpdate]:
        match_log, same = self._match_log, master.match == self._match
        if same and master.tick >= self._history.floor:
            queue = deque(self._history.after(master.tick))
            if changes := self._tracker.restatement():
                update = FeedUpdate(changes.tick, match_log.count, changes, [])
                queue.append(WorldUpdate(update, self._tracker.world))
            return queue
        missed = match_log.count - (master.count if same else 0) if master.match else 0
        lines = match_log.history.after(match_log.count - missed)
        news: list[Any] = [_announce_late(line.text, line.details) for line in lines]
        whole = replace(self._tracker.whole(), news=news)
        update = FeedUpdate(whole.tick, match_log.count, whole, [])
        return deque([WorldUpdate(update, self._tracker.world)])
