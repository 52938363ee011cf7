"""Sends players the live timeline: each body's newest event, and its critical ones."""

import bisect
from collections import defaultdict
from collections.abc import Iterable, Mapping
from operator import attrgetter

from attrs import Factory, define
from msgspec import Raw

from gameod.net.link.link import MAX_PAYLOAD, Link
from gameod.net.message import encode
from gameod.protocol.events import Move
from gameod.protocol.trails import MAX_OVERTAKEN, write_trail

MAX_MOVES = 8
"""Of one body in one update. The effect of older ones arrives with the settled changes."""
TRACE_OF_LOSS = 1e-4
"""A link repeats things unasked while it is young, and for some ten seconds after a loss."""
YOUNG_SECONDS = 2.0
_SPACE = MAX_PAYLOAD - 40
"""For trails. The rest is for an update's own fields."""
_NO_TRAIL = Raw()
_TICK = attrgetter("tick")

Batch = dict[int, Raw]
"""Trails, by their bodies' players."""


@define(eq=False, weakref_slot=False)
class Baseline:
    """The newest event of a body in one update, shared by all who have acknowledged that."""

    player: int
    number: int
    move: Move | None
    """None for a player who has only been sent the body's placement, after that update."""


class SharedUpdate(dict[Baseline, Raw]):
    """The live timeline at one update: the trail, if any, that a player with a baseline lacks.

    Each is encoded when it is first asked for, and once for all players.
    """

    def __init__(
        self,
        number: int,
        tick: int,
        age: int,
        fresh: Mapping[int, list[Move]],
        live: Mapping[int, list[Move]],
        distant: list[int],
    ) -> None:
        """`fresh` has each body's events since the last update, and `live` its unsettled ones."""
        self.number, self.tick, self.age = number, tick, age
        self.distant = Raw(encode(distant))
        self.space = _SPACE - len(self.distant)
        self.baselines: dict[int, Baseline] = {}
        """What each body's trail leads to."""
        self.fresh, self._live = fresh, live

    def __missing__(self, baseline: Baseline) -> Raw:
        player = baseline.player
        trail = _NO_TRAIL
        if moves := self._moves_after(baseline):
            back = self.number - baseline.number
            trail = Raw(write_trail(moves, self.tick, baseline.move, back))
            if player not in self.baselines:
                self.baselines[player] = Baseline(player, self.number, moves[-1])
        self[baseline] = trail
        return trail

    def _moves_after(self, baseline: Baseline) -> list[Move]:
        """The body's newest event, after the critical ones before it."""
        live = self._live.get(baseline.player, [])
        fresh = self.fresh.get(baseline.player, [])
        moves = live if len(live) > len(fresh) else fresh
        known = baseline.move
        if known and moves and known.epoch == moves[-1].epoch:
            moves = moves[bisect.bisect_right(moves, known.tick, key=_TICK) :]
        if len(moves) <= 1:
            return moves
        critical = [move for move in moves[:-1] if move.critical]
        return [*critical, moves[-1]][-MAX_MOVES:]


class Baselines:
    """What each player has acknowledged of each body that it has been sent.

    They are kept by body. An update then reads a few tables through, where it would otherwise
    read a little of every player's, and wait for memory each time.
    """

    def __init__(self) -> None:
        self.number = 0
        """Of the last update."""
        self.by_body: dict[int, dict[UpdateSender, Baseline]] = {}
        self._placements: dict[int, Baseline] = {}
        """Of the bodies that have been placed for anyone since that update."""

    def next_number(self) -> int:
        self.number += 1
        self._placements.clear()
        return self.number

    def place(self, player: int, sender: "UpdateSender") -> None:
        if player not in self._placements:
            self._placements[player] = Baseline(player, self.number, move=None)
        self.by_body.setdefault(player, {})[sender] = self._placements[player]

    def remove(self, player: int, sender: "UpdateSender") -> None:
        del self.by_body[player][sender]
        if not self.by_body[player]:
            del self.by_body[player]

    def news(self, update: SharedUpdate) -> "defaultdict[UpdateSender, Batch]":
        """For each player, the trails of those of its bodies that have just changed."""
        batches: defaultdict[UpdateSender, Batch] = defaultdict(dict)
        for player in update.fresh:
            if baselines := self.by_body.get(player):
                for sender, baseline in baselines.items():
                    if trail := update[baseline]:  # a track that starts afresh repeats its events
                        batches[sender][player] = trail
        return batches


@define(eq=False, weakref_slot=False)
class UpdateSender:
    """Sends one player what it lacks, and follows the link's receipts."""

    _link: Link
    _baselines: Baselines
    _offset: int
    """An update's number on this link is its own and this."""
    last_number: int = 0
    """That on this link of the last update sent, if any."""
    _bodies: dict[int, None] = Factory(dict)
    """Those that have been placed."""
    _owed: dict[int, None] = Factory(dict)
    """Those whose news was lost or has had to wait, the longest waiting first."""
    _acknowledged: int | None = None
    """The player's own body, unless some of its events are on their way."""

    def begin(self, player: int) -> None:
        """A body's track has started afresh."""
        self._baselines.place(player, self)
        self._bodies[player] = self._owed[player] = None

    def forget(self, player: int) -> None:
        if player in self._bodies:
            del self._bodies[player]
            self._baselines.remove(player, self)

    def close(self) -> None:
        for player in list(self._bodies):
            self.forget(player)

    def receipt(self, update: SharedUpdate, players: Iterable[int], delivered: bool) -> None:
        """An update that came very late counts as lost, since the client may not have read it."""
        number, by_body = update.number, self._baselines.by_body
        is_read = delivered and number + self._offset >= self.last_number - MAX_OVERTAKEN
        for player in players:
            baselines = by_body.get(player)
            if baselines and (baseline := baselines.get(self)) and baseline.number < number:
                if is_read:
                    baselines[self] = update.baselines[player]
                else:
                    self._owed[player] = None

    def send(
        self, update: SharedUpdate, batch: Batch, me: int | None, applied: int, now: float
    ) -> None:
        """Send what is owed and then the news in `batch`, and repeat the rest if there is room."""
        link, owed = self._link, self._owed
        link.repeats = link.congestion.loss > TRACE_OF_LOSS or now - link.began < YOUNG_SECONDS
        while link.ready(now):
            if me != self._acknowledged and me is not None:
                owed[me] = None  # prediction needs its events beside `applied`
            if owed:
                batch = self._trails(update, owed) | batch
                owed.clear()
            room = update.space - sum(map(len, batch.values()))
            if room < 0:
                batch = self._first_of(batch, me, update.space)
            elif link.repeats:
                self._repeat(update, batch, room - max(update.space - link.spare(now), 0))
            self._acknowledged = None if me in batch else me
            self.last_number = number = update.number + self._offset
            age = None if owed else update.age
            payload = encode((update.tick, age, applied, number, [*batch.values()], update.distant))
            link.send(now, payload, (self, update, (*batch,)) if batch else None)
            if not owed:
                return
            batch = {}
        owed.update(dict.fromkeys(batch))

    def _trails(self, update: SharedUpdate, players: Iterable[int]) -> Batch:
        """Of those of these bodies that the player lacks news of."""
        by_body = self._baselines.by_body
        return {
            player: trail
            for player in players
            if player in self._bodies and (trail := update[by_body[player][self]])
        }

    def _first_of(self, batch: Batch, me: int | None, space: int) -> Batch:
        """The player's own body, and as many others as fit, but at least one. The rest are owed."""
        first = {me: batch.pop(me)} if me in batch else {}
        size = sum(map(len, first.values()))
        least = len(first) + 1
        for player, trail in batch.items():
            size += len(trail)
            if size <= space or len(first) < least:
                first[player] = trail
            else:
                self._owed[player] = None
        return first

    def _repeat(self, update: SharedUpdate, batch: Batch, room: int) -> None:
        for player, trail in self._trails(update, self._bodies).items():
            if player not in batch and len(trail) <= room:
                batch[player] = trail
                room -= len(trail)
