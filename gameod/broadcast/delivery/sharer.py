"""A spectator's part in peer assistance: it feeds a few others, within an upload budget."""

from collections.abc import Sequence
from random import Random

from gameod.broadcast.delivery.publisher import Publisher
from gameod.broadcast.format.packets import PacketKind, SignedPacket
from gameod.broadcast.format.subscription_protocol import MAX_PEER_DEPTH, Ask, ControlMessage, Offer
from gameod.net.congestion_control import IP_HEADERS
from gameod.net.endpoint import Endpoint
from gameod.net.link import Path
from gameod.net.node import Fanout, Place
from gameod.net.token_bucket import TokenBucket

STREAMS = 4
MAX_TOKENS = 16
USUAL_RATE = 3000.0
"""Bytes a second that a broadcast is taken to need until it has been measured."""


class Sharer:
    """Only those whom the relay has introduced are fed."""

    def __init__(
        self, endpoint: Endpoint, random: Random, upload: float, budget: TokenBucket
    ) -> None:
        self._endpoint, self._upload = endpoint, upload
        self.publisher = Publisher(self._send, 0, random, budget)
        self._tokens: dict[bytes, None] = {}
        self._rate = USUAL_RATE

    def offer(self, above: list[int], content: bool, now: float) -> Offer:
        publisher = self.publisher
        fit = min(self._upload / self._rate, 1.5 * STREAMS)  # a child is taken only with a margin
        publisher.above, publisher.room = above, max(min(publisher.room, int(fit)), int(fit / 1.5))
        publisher.tick(now)
        while len(publisher.subscriptions) > publisher.room:
            publisher.remove(next(iter(publisher.subscriptions)))
        below = (
            each.offer.height if each.offer else 0 for each in publisher.subscriptions.values()
        )
        height = min(max(below, default=-1) + 1, MAX_PEER_DEPTH)
        return Offer(publisher.id, False, publisher.free, above, height, content)

    def expect(self, place: Place, token: bytes) -> None:
        self._tokens = dict.fromkeys([*self._tokens, token][-MAX_TOKENS:])
        self._send(bytes([PacketKind.PEER_CONTENT]), [place])  # opens this end's NAT

    def hear(self, message: ControlMessage, path: Path, now: float) -> None:
        if isinstance(message, Ask):
            welcome = path in self.publisher.subscriptions or message.token in self._tokens
            if not welcome or (message.offer and message.offer.relay):
                return
        self.publisher.hear(message, path, now)

    def publish(self, packet: SignedPacket) -> None:
        if packet.kind == PacketKind.CHUNK:
            self._rate += (len(packet.raw) + IP_HEADERS - (packet.part == 0) * self._rate / 5) / 20
            self.publisher.publish(packet)

    def _send(self, data: bytes, paths: Sequence[Path]) -> None:
        self._endpoint.act(Fanout(data, [path for path in paths if not isinstance(path, int)]))
