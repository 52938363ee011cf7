"""Sends one player the live timeline: each body's newest event, and its critical ones."""

from collections.abc import Iterable, Mapping

from gameod.wire.codec import encode
from gameod.wire.events import Move
from gameod.wire.link import MAX_PAYLOAD, Link
from gameod.wire.play import Update

MAX_MOVES = 8
"""Of one body in one update. The effect of older ones arrives with the settled changes."""
_MOVE_OVERHEAD = 22
_SPACE = MAX_PAYLOAD - 32

Mark = tuple[int, int]
"""The epoch and tick of a body's event."""


def _size(moves: list[Move]) -> int:
    return sum(len(move.state) + _MOVE_OVERHEAD for move in moves)


class Updates:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._acked: dict[int, Mark] = {}
        self._sent: dict[int, Mark] = {}

    def receipt(self, marks: dict[int, Mark], delivered: bool) -> None:
        for player, mark in marks.items():
            if delivered:
                self._acked[player] = max(mark, self._acked.get(player, mark))
            elif self._sent.get(player) == mark:
                del self._sent[player]

    def forget(self, players: Iterable[int]) -> None:
        for player in players:
            self._acked.pop(player, None)
            self._sent.pop(player, None)

    def send(
        self, header: Update, live: Mapping[int, list[Move]], me: int | None, now: float
    ) -> None:
        """Send what the player lacks, oldest first, and repeat the rest if there is room."""
        own: list[Move] = []
        fresh: list[tuple[Mark, list[Move]]] = []
        repeats: list[list[Move]] = []
        for player, moves in live.items():
            acked = self._acked.get(player, (-1, 0))
            if not moves or (mark := (moves[-1].epoch, moves[-1].tick)) <= acked:
                continue
            critical = [m for m in moves[:-1] if m.critical and (m.epoch, m.tick) > acked]
            due = [*critical[1 - MAX_MOVES :], moves[-1]]
            if player == me:
                own = due
            elif self._sent.get(player) == mark:
                repeats.append(due)
            else:
                fresh.append(((acked[1], player), due))
        fresh.sort(key=lambda entry: entry[0], reverse=True)
        while True:
            batch, size = list(own), _size(own)  # prediction needs these beside `applied`
            while fresh and (size + _size(fresh[-1][1]) <= _SPACE or len(batch) == len(own)):
                size += _size(fresh[-1][1])
                batch += fresh.pop()[1]
            for due in repeats if not fresh else ():
                if size + _size(due) <= min(_SPACE, self._link.pacer.spare(now)):
                    size += _size(due)
                    batch += due
            self._transmit(
                Update(header.tick, None if fresh else header.age, header.applied, batch), now
            )
            if not fresh or not self._link.ready(now):
                return

    def _transmit(self, update: Update, now: float) -> None:
        marks = {move.player: (move.epoch, move.tick) for move in update.moves}
        self._sent.update(marks)
        self._link.send(now, encode(update), (self, marks) if marks else None)
