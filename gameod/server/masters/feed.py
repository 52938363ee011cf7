"""Gives master relays the settled match, from where each of them left off."""

from collections import deque
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from gameod.game import TICK_RATE
from gameod.net.address import Address
from gameod.net.delta import DeltaSeries
from gameod.net.handshake import Farewell
from gameod.net.link import Link
from gameod.net.message import Malformed, encode
from gameod.protocol.mirror_master import FeedUpdate, MasterHello, Motion, read_from_master
from gameod.protocol.mirror_player import Announced, Changes, MirrorList
from gameod.protocol.relay_tree import Tree
from gameod.server.cluster.event_sender import LARGE_BODY_BYTES
from gameod.server.players.changes import ChangeTracker
from gameod.server.simulation.settled_timeline import SettledTick

KEPT_TICKS = 15 * TICK_RATE
"""A master that comes from another mirror within this time misses nothing at all."""
MAX_KEPT_WORLD_BYTES = 32 << 20
"""That time is shorter where the worlds of its takes would come to more than this."""
UNSEEN = -1
"""The weight of an outcome that is sent late, without its actors or its picture."""


class _LineHead(msgspec.Struct):
    type: str
    room: str
    tick: int
    match: str
    seq: int


def _announced(line: bytes, details: bytes, *, actors: list[int], weight: int) -> Announced:
    """Only the standard fields are taken from the line, since the game's may be private."""
    head = msgspec.json.decode(line, type=_LineHead)
    source = head.room, head.match, head.seq
    return Announced(head.type, head.tick, actors, weight, details, source)


class _Kept(NamedTuple):
    take: FeedUpdate
    world: bytes
    """As it was after the take, whether or not that changed it."""

    @property
    def new_bytes(self) -> int:
        changes = self.take.changes
        return len(changes.world or b"") if changes else 0


class MasterSession:
    """A master relay's seat. It takes none from the players, and the match does not know of it."""

    def __init__(self, hello: MasterHello, link: Link, host: str) -> None:
        self.link, self._host, self.tree = link, host, Tree()
        self.match, self.tick, self.count = hello.match, hello.tick, hello.count
        self.queue: deque[_Kept] | None = None
        self.world = b""
        """The last that was sent on this link."""
        self.motions = DeltaSeries()
        self.told: MirrorList | None = None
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
    """Lasts as long as one copy of the match."""

    def __init__(self, match: str, tracker: ChangeTracker) -> None:
        self._match, self._tracker, self._match_log = match, tracker, tracker.state.match_log
        self._takes: deque[_Kept] = deque()
        self._world_bytes = 0
        self._floor: int | None = None
        """The tick after which `_takes` has everything."""
        self._motions: list[Motion] = []
        self._news: list[Announced] = []

    def add(self, settled: SettledTick) -> None:
        public = self._tracker.state.public_body
        self._motions += ((m.player, m.tick, public(m.state), m.critical) for m in settled.moves)
        for outcome, line in zip(settled.outcomes, settled.lines, strict=True):
            details = msgspec.json.encode(dict(outcome.details))
            actors = list(outcome.actors)
            self._news.append(_announced(line, details, actors=actors, weight=outcome.weight))

    def update(self, changes: Changes | None, masters: list[MasterSession], frontier: int) -> None:
        """`changes` is the gatherer's difference, taken just now."""
        tick, takes = self._tracker.state.timeline.tick, self._takes
        if self._floor is None:
            self._floor = tick
        if changes or not takes or takes[-1].take.tick < tick:
            motions = [m for m in self._motions if not changes or m[0] not in changes.bodies]
            changes = changes and replace(changes, news=[*self._news])
            take = FeedUpdate(tick, self._match_log.count, changes, motions)
            takes.append(_Kept(take, self._tracker.world))
            self._world_bytes += takes[-1].new_bytes
            self._motions, self._news = [], []
            for master in masters:
                if master.queue is not None:
                    master.queue.append(takes[-1])
        while takes[0].take.tick < tick - KEPT_TICKS or self._world_bytes > MAX_KEPT_WORLD_BYTES:
            oldest = takes.popleft()
            self._floor = oldest.take.tick
            self._world_bytes -= oldest.new_bytes
        for master in masters:
            if master.queue is None:
                master.queue = self._resume(master, self._floor)
            while master.queue and master.queue[0].take.count <= self._match_log.confirmed:
                self._send(master, master.queue.popleft(), frontier)

    def _send(self, master: MasterSession, kept: _Kept, frontier: int) -> None:
        take, changes = kept.take, kept.take.changes
        if master.match == self._match and take.tick < master.tick:
            return  # another mirror has taken it further
        whole = changes is not None and changes.match is not None
        if whole or kept.world is not master.world:
            changes = changes or Changes(take.tick, None, None, {}, {}, False, {}, [])
            changes = replace(changes, world=self._tracker.delta(master.world, kept.world))
            master.world = kept.world
        elif changes:
            changes = replace(changes, world=None)
        take = replace(take, changes=changes, age=frontier - take.tick)
        if any(len(state) > LARGE_BODY_BYTES for _, _, state, _ in take.motions):
            packed = master.motions.pack(encode(take.motions))
            take = replace(take, motions=[], packed_motions=packed)
        master.link.send_message(take)
        master.match, master.tick, master.count = self._match, take.tick, take.count

    def _resume(self, master: MasterSession, floor: int) -> deque[_Kept]:
        match_log, same = self._match_log, master.match == self._match
        if same and master.tick >= floor:
            return deque(kept for kept in self._takes if kept.take.tick > master.tick)
        missed = match_log.count - (master.count if same else 0) if master.match else 0
        kept = list(zip(match_log.lines, match_log.details, strict=True))
        news: list[Any] = [
            _announced(line, details, actors=[], weight=UNSEEN)
            for (line, _), details in (kept[-missed:] if missed > 0 else [])
        ]
        whole = replace(self._tracker.whole(), news=news)
        return deque(
            [_Kept(FeedUpdate(whole.tick, match_log.count, whole, []), self._tracker.world)]
        )
