"""Sends one player the live timeline: each body's newest event, and its critical ones."""

from collections.abc import Iterable, Mapping

from attrs import define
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


@define(eq=False, weakref_slot=False)
class Baseline:
    """The newest event of a body in one update, shared by all who have acknowledged that."""

    player: int
    number: int
    move: Move | None
    """None for a player who has only been sent the body's placement, after that update."""


class SharedUpdate(dict[Baseline | None, Raw]):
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
        self.baselines: dict[int, Baseline] = {}
        """What each body's trail leads to."""
        self._fresh, self._live = fresh, live
        self[None] = _NO_TRAIL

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
        fresh = self._fresh.get(baseline.player, [])
        moves = live if len(live) > len(fresh) else fresh
        known = baseline.move
        if known and moves and known.epoch == moves[-1].epoch:
            moves = [move for move in moves if move.tick > known.tick]
        if len(moves) <= 1:
            return moves
        critical = [move for move in moves[:-1] if move.critical]
        return [*critical, moves[-1]][-MAX_MOVES:]


class UpdateSender:
    """Knows, from the link's receipts, what one player has of each body, and sends the rest."""

    def __init__(self, link: Link, offset: int) -> None:
        """An update's number on this link is its own and `offset`."""
        self._link, self._offset = link, offset
        self.last_number = 0
        """That on this link of the last update sent, if any."""
        self._baselines: dict[int, Baseline] = {}
        """Of each body that the player has been sent."""
        self._owed: dict[int, None] = {}
        """The bodies that may have news, the longest waiting first."""
        self._acknowledged: int | None = None
        """The player's own body, unless some of its events are on their way."""

    def begin(self, baseline: Baseline) -> None:
        """A body's track has started afresh."""
        self._baselines[baseline.player] = baseline
        self._owed[baseline.player] = None

    def forget(self, player: int) -> None:
        self._baselines.pop(player, None)
        self._owed.pop(player, None)

    def receipt(self, update: SharedUpdate, players: Iterable[int], delivered: bool) -> None:
        """An update that came very late counts as lost, since the client may not have read it."""
        number, baselines = update.number, self._baselines
        is_read = delivered and number + self._offset >= self.last_number - MAX_OVERTAKEN
        for player in players:
            if player in baselines and baselines[player].number < number:
                if is_read:
                    baselines[player] = update.baselines[player]
                else:
                    self._owed[player] = None

    def send(
        self, update: SharedUpdate, changed: Iterable[int], me: int | None, applied: int, now: float
    ) -> None:
        """Send what the player lacks, oldest first, and repeat the rest if there is room."""
        link, owed, baseline_of = self._link, self._owed, self._baselines.get
        link.repeats = link.congestion.loss > TRACE_OF_LOSS or now - link.began < YOUNG_SECONDS
        for player in changed:
            owed[player] = None
        while link.ready(now):
            if me is not None and me != self._acknowledged:
                owed[me] = None  # prediction needs its events beside `applied`
            batch = {player: trail for player in owed if (trail := update[baseline_of(player)])}
            owed.clear()
            space = _SPACE - len(update.distant)
            size = sum(map(len, batch.values()))
            if size > space:
                batch = self._first_of(batch, me, space)
            elif link.repeats:
                self._repeat(update, batch, min(space, link.spare(now)) - size)
            self._acknowledged = None if me in batch else me
            self.last_number = number = update.number + self._offset
            age = None if owed else update.age
            payload = encode((update.tick, age, applied, number, [*batch.values()], update.distant))
            link.send(now, payload, (self, update, batch) if batch else None)
            if not owed:
                return

    def _first_of(self, batch: dict[int, Raw], me: int | None, space: int) -> dict[int, Raw]:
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

    def _repeat(self, update: SharedUpdate, batch: dict[int, Raw], room: int) -> None:
        for player, baseline in self._baselines.items():
            if player not in batch and 0 < len(trail := update[baseline]) <= room:
                batch[player] = trail
                room -= len(trail)
