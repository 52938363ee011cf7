"""Sends one player the live timeline: each body's newest event, and its critical ones."""

from collections.abc import Collection, Iterable, Mapping

from msgspec import Raw

from gameod.wire.codec import encode
from gameod.wire.events import Move
from gameod.wire.link import MAX_PAYLOAD, Link

MAX_MOVES = 8
"""Of one body in one update. The effect of older ones arrives with the settled changes."""
TRACE_OF_LOSS = 1e-4
"""A link repeats things unasked while it is young, and for some ten seconds after a loss."""
YOUNG_SECONDS = 2.0
_SPACE = MAX_PAYLOAD - 32


def _due(moves: list[Move]) -> Raw:
    if len(moves) > 1:
        moves = [*[move for move in moves[:-1] if move.critical][1 - MAX_MOVES :], moves[-1]]
    return Raw(encode(moves))


class Edition:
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
        self.fresh = {player: _due(moves) for player, moves in fresh.items()}
        """What each body has done since the last edition."""
        self._since, self._live = fresh, live
        self._whole: dict[int, Raw] = {}

    def whole(self, player: int) -> Raw:
        """For one who may have missed earlier editions."""
        if player not in self._whole:
            moves = max(self._live.get(player, []), self._since.get(player, []), key=len)
            self._whole[player] = _due(moves)
        return self._whole[player]


class Updates:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._unacked: dict[int, int] = {}
        """For each body that the player may lack news of, the edition of its last change."""
        self._owed: dict[int, int] = {}
        """Those to send, the longest waiting first, each with the one edition it lacks or 0."""

    def receipt(self, number: int, players: list[int], delivered: bool) -> None:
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
        self, edition: Edition, changed: Collection[int], me: int | None, applied: int, now: float
    ) -> None:
        """Send what the player lacks, oldest first, and repeat the rest if there is room."""
        link, unacked, owed, number = self._link, self._unacked, self._owed, edition.number
        for player in changed:
            owed[player] = 0 if player in unacked else number
            unacked[player] = number
        link.repeats = link.pacer.loss > TRACE_OF_LOSS or now - link.began < YOUNG_SECONDS
        fresh, space = edition.fresh, _SPACE - len(edition.distant)
        while link.ready(now):
            batch: dict[int, Raw] = {}
            if me in unacked:  # prediction needs these beside `applied`
                batch[me] = fresh[me] if owed.pop(me, 0) == number else edition.whole(me)
            size, least = sum(map(len, batch.values())), len(batch) + 1
            for player, lacks in list(owed.items()):
                moves = fresh[player] if lacks == number else edition.whole(player)
                size += len(moves)
                if size > space and len(batch) >= least:
                    break
                batch[player] = moves
                del owed[player]
            if not owed and link.repeats:
                self._repeat(edition, batch, min(space, link.spare(now)) - size)
            age = None if owed else edition.age
            payload = encode((edition.tick, age, applied, [*batch.values()], edition.distant))
            link.send(now, payload, (self, number, [*batch]) if batch else None)
            if not owed:
                return

    def _repeat(self, edition: Edition, batch: dict[int, Raw], room: int) -> None:
        for player in self._unacked:
            if player not in batch and len(moves := edition.whole(player)) <= room:
                batch[player], room = moves, room - len(moves)
