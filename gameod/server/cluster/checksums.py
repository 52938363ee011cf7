"""Compares the settled state between mirrors, so that a difference shows before any outcome."""

import zlib
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any

import msgspec

from gameod.classes import field_types
from gameod.game import AnyGame, Player
from gameod.net.message import decoder, encode
from gameod.protocol.codec.game_codec import Codec, GameCodecs
from gameod.protocol.events import Member
from gameod.protocol.mirror_mirror import Checksum, ClusterView
from gameod.server.simulation.admin_state import AdminState
from gameod.server.simulation.seat import Seat
from gameod.server.simulation.settled_timeline import SettledTimeline
from gameod.space.scenery import Scenery

CHECKSUM_TICKS = 29
"""Half a second. Prime, or it would always fall at the end of a range, where pruning is exact."""
KEPT_CHECKSUMS = 64
"""Half a minute's. A mirror that is further behind than that has been cut."""
ITEMS_A_TICK = 500
"""Of scenery: about two milliseconds of work."""
_CRC_BYTES = 4
_UNKNOWN = bytes(_CRC_BYTES)
"""Stands for a checksum that is not ready, and differs from none."""
_split_fields = decoder(list[msgspec.Raw])
_SEATS, _ADMIN_STATE = Codec(dict[int, Seat]), Codec(AdminState)


class _SceneryChecksum:
    """The sum of the items' checksums, so that a change costs only its own size."""

    def __init__(self, item: Codec[Any]) -> None:
        self._item = item
        self._checksums: dict[int, int] = {}
        self._sum = 0
        self._stale: set[int] = set()

    @property
    def checksum(self) -> bytes:
        return _UNKNOWN if self._stale else _crc(encode(self._sum))

    def update(self, scenery: Scenery[Any], *, due: bool) -> None:
        """A few changes wait until a checksum is `due`. Very many are spread over the ticks."""
        changed = scenery._take_unchecked()
        if changed is None:
            self._checksums.clear()
            self._sum = 0
            self._stale = set(scenery)
        else:
            self._stale |= changed
        if not due and len(self._stale) <= ITEMS_A_TICK:
            return
        for _ in range(min(len(self._stale), 2 * ITEMS_A_TICK if due else ITEMS_A_TICK)):
            key = self._stale.pop()
            self._sum -= self._checksums.pop(key, 0)
            if key in scenery:
                checksum = zlib.crc32(encode((key, self._item.encode(scenery[key]))))
                self._checksums[key] = checksum
                self._sum += checksum


def _crc(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CRC_BYTES)


class Checksums:
    """Of one mirror in one match. `prunes` says whether events may ever be dropped."""

    def __init__(self, game: AnyGame, codecs: GameCodecs, match: str, prunes: bool) -> None:
        self.pruned_until: int | None = None if prunes else 0
        """The last tick of which this mirror may have dropped events; None while it prunes."""
        self._codecs, self._match = codecs, match
        self._exact_bodies = not prunes
        self._names = [f"world.{name}" for name in field_types(game.world_type)]
        self._names += ["seats", "players", "the admin state", "bodies", "scenery"]
        self._names += ["profiles"]
        self._scenery = _SceneryChecksum(codecs.item)
        self._players = Codec(dict[int, Player])
        self._own: dict[int, bytes] = {}
        self._received: dict[Member, deque[Checksum]] = {}
        """Reports that this mirror has not yet caught up with."""
        self._others_pruned_until: dict[Member, int | None] = {}
        self._differing: dict[int, dict[Member, bytes]] = defaultdict(dict)
        """By tick, what each member has that has not the same."""
        self._disputed: set[Member] = set()
        self._matched: dict[Member, int] = {}
        """The last tick at which each member had the same."""

    @property
    def disputed(self) -> bool:
        return bool(self._disputed)

    def agreed(self, view: ClusterView, me: Member, settled: int) -> int:
        """The last tick at which a quorum is known to have had this mirror's state."""
        ticks = {**self._matched, me: settled}
        for tick in sorted(ticks.values(), reverse=True):
            if view.is_quorum({member for member in ticks if ticks[member] >= tick}):
                return tick
        return 0

    @property
    def latest(self) -> Checksum | None:
        tick = next(reversed(self._own), None)
        if tick is None:
            return None
        return Checksum(self._match, tick, self._own[tick], self.pruned_until)

    @property
    def others_stopped_pruning(self) -> bool:
        return any(tick is not None for tick in self._others_pruned_until.values())

    def settled(self, timeline: SettledTimeline, view: ClusterView) -> None:
        """Called after each tick."""
        if len(view.members) == 1:
            timeline.scenery._stop_checking()
            return
        due = timeline.tick % CHECKSUM_TICKS == 0
        self._scenery.update(timeline.scenery, due=due)
        if not due:
            return
        self._own[timeline.tick] = self._parts(timeline)
        if len(self._own) > KEPT_CHECKSUMS:
            oldest = next(iter(self._own))
            del self._own[oldest]
            self._differing.pop(oldest, None)

    def receive(self, member: Member, report: Checksum) -> None:
        if report.match == self._match:
            self._received.setdefault(member, deque(maxlen=KEPT_CHECKSUMS)).append(report)
            self._others_pruned_until[member] = report.pruned_until

    def compare(self) -> Iterator[tuple[Member, int, list[str]]]:
        """Each member whose state has begun to differ, with the tick and the fields."""
        newest = next(reversed(self._own), -1)
        for member, reports in self._received.items():
            while reports and reports[0].tick <= newest:
                report = reports.popleft()
                own = self._own.get(report.tick)
                if own is None:
                    continue
                if fields := self._differing_fields(own, report.parts):
                    self._differing[report.tick][member] = report.parts
                    if member not in self._disputed:
                        self._disputed.add(member)
                        yield member, report.tick, fields
                else:
                    self._disputed.discard(member)
                    self._matched[member] = report.tick

    def outvoted(self, view: ClusterView) -> bool:
        """Whether this mirror is the one to be repaired.

        A difference that pruning made may pass, so only a tick after the end of pruning counts.
        """
        if not self._differing:
            return False
        pruned_until = 0
        for tick in self.pruned_until, *self._others_pruned_until.values():
            if tick is None:
                return False
            pruned_until = max(pruned_until, tick)
        return any(
            view.outvotes(differing)
            for tick, differing in self._differing.items()
            if tick > pruned_until
        )

    def keep_only(self, members: tuple[Member, ...]) -> None:
        """A new view begins. A difference that lasts will show again."""
        self._differing.clear()
        self._disputed.intersection_update(members)
        for member in self._received.keys() - members:
            del self._received[member], self._others_pruned_until[member]
            self._matched.pop(member, None)

    def _parts(self, timeline: SettledTimeline) -> bytes:
        """One for each of `_names`. Pruned bodies are inexact, so only who has one counts."""
        codecs = self._codecs
        fields = _split_fields(codecs.world.encode(timeline.world))
        bodies: object = sorted(timeline.bodies)
        if self._exact_bodies:
            bodies = {p: codecs.body.encode(body) for p, body in sorted(timeline.bodies.items())}
        others = (
            _SEATS.encode(timeline.seats),
            self._players.encode(timeline.players),
            _ADMIN_STATE.encode(timeline.admin_state),
            encode(bodies),
        )
        parts = [*map(_crc, [*fields, *others]), self._scenery.checksum]
        if codecs.game.profile_type:
            parts.append(_crc(encode(timeline.profiles.checksum())))
        return b"".join(parts)

    def _differing_fields(self, ours: bytes, theirs: bytes) -> list[str]:
        differing = []
        for index, name in enumerate(self._names):
            part = slice(index * _CRC_BYTES, (index + 1) * _CRC_BYTES)
            if ours[part] != theirs[part] and _UNKNOWN not in (ours[part], theirs[part]):
                differing.append(name)
        return differing
