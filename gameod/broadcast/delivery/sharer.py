"""A spectator's part in peer assistance: it feeds a few others, within an upload budget."""

from collections.abc import Sequence
from random import Random

from gameod.broadcast.delivery.publisher import Publisher
from gameod.broadcast.format.frames import CHUNK_SECONDS
from gameod.broadcast.format.packets import PacketKind, SignedPacket
from gameod.broadcast.format.subscription_protocol import MAX_PEER_DEPTH, Ask, ControlMessage, Offer
from gameod.net.endpoint import Endpoint
from gameod.net.link.congestion_control import IP_HEADERS
from gameod.net.link.link import Path
from gameod.net.node import Fanout, Place
from gameod.net.token_bucket import TokenBucket

MAX_CHILDREN = 4
UPLOAD_MARGIN = 1.5
"""A child is taken only with so much upload to spare, so that a busy minute drops none."""
MAX_TOKENS = 16
USUAL_RATE = 3000.0
"""Bytes a second that a broadcast is taken to need until it has been measured."""
RATE_SECONDS = 20
"""The time constant of that measure."""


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
        streams = min(self._upload / self._rate, UPLOAD_MARGIN * MAX_CHILDREN)
        publisher.above = above
        publisher.room = max(min(publisher.room, int(streams)), int(streams / UPLOAD_MARGIN))
        publisher.tick(now)
        while len(publisher.subscriptions) > publisher.room:
            publisher.remove(next(iter(publisher.subscriptions)))
        below = (
            each.offer.height if each.offer else 0 for each in publisher.subscriptions.values()
        )
        height = min(max(below, default=-1) + 1, MAX_PEER_DEPTH)
        return Offer(
            publisher.id,
            relay=False,
            room=publisher.free,
            above=above,
            height=height,
            content=content,
        )

    def expect(self, place: Place, token: bytes) -> None:
        self._tokens = dict.fromkeys([*self._tokens, token][-MAX_TOKENS:])
        self._send(bytes([PacketKind.PEER_CONTENT]), [place])  # opens this end's NAT

    def hear(self, message: ControlMessage, path: Path, now: float) -> None:
        if isinstance(message, Ask):
            welcome = path in self.publisher.subscriptions or message.token in self._tokens
            if not welcome or (message.offer and message.offer.relay):
                return
        self.publisher.hear(message, path, now)

    def publish(self, packet: SignedPacket, now: float) -> None:
        if packet.kind == PacketKind.CHUNK:
            seconds = CHUNK_SECONDS if packet.part == 0 else 0
            self._rate += (len(packet.raw) + IP_HEADERS - self._rate * seconds) / RATE_SECONDS
            self.publisher.publish(packet, now)

    def _send(self, data: bytes, paths: Sequence[Path]) -> None:
        self._endpoint.act(Fanout(data, [path for path in paths if not isinstance(path, int)]))
