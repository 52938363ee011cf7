"""A spectator's part in peer assistance: it feeds a few others, within an upload budget."""

from collections.abc import Sequence
from random import Random

from gameod.broadcast.feeder import Feeder
from gameod.broadcast.packets import Kind, Packet
from gameod.broadcast.words import MAX_PEER_DEPTH, Ask, Offer, Word
from gameod.wire.budget import Budget
from gameod.wire.link import Path
from gameod.wire.node import Fanout, Place
from gameod.wire.pacing import IP_HEADERS
from gameod.wire.switchboard import Switchboard

STREAMS = 4
MAX_TOKENS = 16
USUAL_RATE = 3000.0
"""Bytes a second that a broadcast is taken to need until it has been measured."""


class Sharer:
    """Only those whom the relay has introduced are fed."""

    def __init__(self, board: Switchboard, random: Random, upload: float, budget: Budget) -> None:
        self._board, self._upload = board, upload
        self.feeder = Feeder(self._send, 0, random, budget)
        self._tokens: dict[bytes, None] = {}
        self._rate = USUAL_RATE

    def offer(self, above: list[int], content: bool, now: float) -> Offer:
        feeder = self.feeder
        fit = min(self._upload / self._rate, 1.5 * STREAMS)  # a child is taken only with a margin
        feeder.above, feeder.room = above, max(min(feeder.room, int(fit)), int(fit / 1.5))
        feeder.tick(now)
        while len(feeder.subscribers) > feeder.room:
            feeder.remove(next(iter(feeder.subscribers)))
        below = (each.offer.height if each.offer else 0 for each in feeder.subscribers.values())
        height = min(max(below, default=-1) + 1, MAX_PEER_DEPTH)
        return Offer(feeder.id, False, feeder.free, above, height, content)

    def expect(self, place: Place, token: bytes) -> None:
        self._tokens = dict.fromkeys([*self._tokens, token][-MAX_TOKENS:])
        self._send(bytes([Kind.SWAP]), [place])  # opens this end's NAT

    def hear(self, word: Word, path: Path, now: float) -> None:
        if isinstance(word, Ask):
            welcome = path in self.feeder.subscribers or word.token in self._tokens
            if not welcome or (word.offer and word.offer.relay):
                return
        self.feeder.hear(word, path, now)

    def publish(self, packet: Packet) -> None:
        if packet.kind == Kind.CHUNK:
            self._rate += (len(packet.raw) + IP_HEADERS - (packet.part == 0) * self._rate / 5) / 20
            self.feeder.publish(packet)

    def _send(self, data: bytes, paths: Sequence[Path]) -> None:
        self._board.act(Fanout(data, [path for path in paths if not isinstance(path, int)]))
