"""Sends one player the live timeline: each body's newest event, and its critical ones."""

from collections.abc import Collection, Iterable, Mapping

from msgspec import Raw

from gameod.net.link.link import MAX_PAYLOAD, Link
from gameod.net.message import encode
from gameod.protocol.events import Move

MAX_MOVES = 8
"""Of one body in one update. The effect of older ones arrives with the settled changes."""
TRACE_OF_LOSS = 1e-4
"""A link repeats things unasked while it is young, and for some ten seconds after a loss."""
YOUNG_SECONDS = 2.0
_SPACE = MAX_PAYLOAD - 32
"""For trails. The rest is for an update's own fields."""


def _trail(moves: list[Move], tick: int) -> Raw:
    """A `Trail`, or nothing if there are no moves."""
    if not moves:
        return Raw()
    last = moves[-1]
    trail = last.player, last.epoch, tick - last.tick, last.state
    if len(moves) > 1 and (earlier := [(tick - m.tick, m.state) for m in moves[:-1] if m.critical]):
        return Raw(encode((*trail, earlier[1 - MAX_MOVES :])))
    return Raw(encode(trail))


class SharedUpdate:
    """The live timeline at one update, encoded once for all players."""

    def __init__(
        self,
        number: int,
        tick: int,
        age: int,
        fresh: Mapping[int, list[Move]],
        live: Mapping[int, list[Move]],
        distant: list[int],
    ) -> None:
        self.number, self.tick, self.age, self.distant = number, tick, age, Raw(encode(distant))
        self.fresh = {player: _trail(moves, tick) for player, moves in fresh.items()}
        """What each body has done since the last update."""
        self._since, self._live = fresh, live
        self._whole: dict[int, Raw] = {}

    def whole(self, player: int) -> Raw:
        """For one who may have missed earlier updates."""
        if player not in self._whole:
            moves = max(self._live.get(player, []), self._since.get(player, []), key=len)
            self._whole[player] = _trail(moves, self.tick)
        return self._whole[player]


class UpdateSender:
    """Knows, from the link's receipts, of which bodies one player may lack news."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._unacked: dict[int, int] = {}
        """For each body that the player may lack news of, the update of its last change."""
        self._owed: dict[int, int] = {}
        """Those to send, the longest waiting first, each with the one update it lacks or 0."""

    def receipt(self, number: int, players: Iterable[int], delivered: bool) -> None:
        unacked = self._unacked
        for player in players:
            if player in unacked and unacked[player] <= number:
                if delivered:
                    del unacked[player]
                    self._owed.pop(player, None)
                else:
                    self._owed[player] = 0

    def begin(self, players: Iterable[int], number: int) -> None:
        """These bodies' tracks have started afresh."""
        for player in players:
            self._unacked[player], self._owed[player] = number, 0

    def forget(self, players: Iterable[int]) -> None:
        for player in players:
            self._unacked.pop(player, None)
            self._owed.pop(player, None)

    def send(
        self,
        update: SharedUpdate,
        changed: Collection[int],
        me: int | None,
        applied: int,
        now: float,
    ) -> None:
        """Send what the player lacks, oldest first, and repeat the rest if there is room."""
        link, unacked, owed, number = self._link, self._unacked, self._owed, update.number
        link.repeats = link.congestion.loss > TRACE_OF_LOSS or now - link.began < YOUNG_SECONDS
        if not (owed or link.repeats) and link.ready(now):  # as nearly always, on a sound link
            trails, fresh = [], update.fresh
            for player in changed:
                trails.append(update.whole(player) if player in unacked else fresh[player])
            if me in unacked and me not in changed and (own := update.whole(me)):
                trails.append(own)
            payload = encode((update.tick, update.age, applied, trails, update.distant))
            if len(payload) <= MAX_PAYLOAD:
                for player in changed:
                    unacked[player] = number
                link.send(now, payload, (self, number, changed) if changed else None)
                return
        for player in changed:
            owed[player] = 0 if player in unacked else number
            unacked[player] = number
        self._catch_up(update, me, applied, now)

    def _catch_up(self, update: SharedUpdate, me: int | None, applied: int, now: float) -> None:
        link, unacked, owed, number = self._link, self._unacked, self._owed, update.number
        fresh, whole, space = update.fresh, update.whole, _SPACE - len(update.distant)
        while link.ready(now):
            batch = {p: fresh[p] if lacks == number else whole(p) for p, lacks in owed.items()}
            if me in unacked and me not in batch:  # prediction needs these beside `applied`
                batch[me] = whole(me)
            size = sum(map(len, batch.values()))
            if size > space:
                batch = self._first_of(batch, me, space)
            else:
                owed.clear()
                if link.repeats:
                    self._repeat(update, batch, min(space, link.spare(now)) - size)
            age = None if owed else update.age
            trails = [*filter(None, batch.values())]
            payload = encode((update.tick, age, applied, trails, update.distant))
            link.send(now, payload, (self, number, [*batch]) if batch else None)
            if not owed:
                return

    def _first_of(self, batch: dict[int, Raw], me: int | None, space: int) -> dict[int, Raw]:
        """The player's own body, and as many others as fit, but at least one."""
        first = {me: batch.pop(me)} if me in batch else {}
        size, least = sum(map(len, first.values())), len(first) + 1
        for player, trail in batch.items():
            size += len(trail)
            if size > space and len(first) >= least:
                break
            first[player] = trail
        for player in first:
            self._owed.pop(player, None)
        return first

    def _repeat(self, update: SharedUpdate, batch: dict[int, Raw], room: int) -> None:
        for player in self._unacked:
            if player not in batch and len(moves := update.whole(player)) <= room:
                batch[player], room = moves, room - len(moves)
