"""Feeds subscribers the same signed bytes: a relay's audience, or a sharing spectator's few."""

import hmac
from collections import OrderedDict
from collections.abc import Callable, Sequence
from random import Random

from attrs import Factory, define

from gameod.broadcast.delivery.admission import MAX_RELAYS, Admission
from gameod.broadcast.delivery.packet_history import FROM_START, PacketHistory
from gameod.broadcast.format.packets import PacketKind, SignedPacket, bundled
from gameod.broadcast.format.subscription_protocol import (
    LEASE_SECONDS,
    MAX_LINEAGE,
    MAX_OTHERS,
    TAG_BYTES,
    Answer,
    Ask,
    Bye,
    ControlMessage,
    Cookie,
    Offer,
    write_control,
)
from gameod.net.link.link import Path
from gameod.net.node import Place
from gameod.net.token_bucket import TokenBucket
from gameod.protocol.relay_tree import MAX_COUNT

COOKIE_SECONDS = 60
REPAIR_RATE, REPAIR_BURST = 32_000, 256_000
"""Bytes a second, and at once, that one subscriber may ask for."""
MAX_PUSHED = 128
"""Packets of one keyframe or chunk that are sent unasked. More would overflow a socket buffer."""
BULK_RATE, BULK_BURST = 2_000_000, 16_000_000
"""As for repairs, but of a keyframe or a chunk that is larger than that."""
MAX_RECOVERIES = 256
"""That one request is believed to add."""
CROWD = 5000
"""More subscribers than this get two chunks in a datagram, since each datagram costs CPU time."""
MAX_WAIT_SECONDS = 0.3
"""For the second of the two. A subscriber asks for a chunk that is 0.5 s late."""

Send = Callable[[bytes, Sequence[Path]], None]


@define(eq=False)
class Subscription:
    """One subscriber's lease, as its publisher sees it."""

    path: Path
    nonce: bytes
    repairs: TokenBucket
    bulk: TokenBucket
    expires: float = 0
    fed: bool = False
    offer: Offer | None = None
    cookie: tuple[float, bytes] = (-1, b"")
    """The last that was made for it, with its period, so that a renewal needs no hashing."""
    recovered: int = MAX_COUNT
    """Its last report. The first adds nothing, since another relay may have counted that."""
    keyframe: dict[int, SignedPacket] = Factory(dict)
    """The one that it is fetching. On a narrow link that outlasts the history's copy."""

    @property
    def relay(self) -> bool:
        return self.offer is not None and self.offer.relay


class Publisher:
    """`budget`, if given, holds back repairs once all that is sent has used it up."""

    def __init__(
        self, send: Send, room: int, random: Random, budget: TokenBucket | None = None
    ) -> None:
        self.id = random.getrandbits(32)
        self.history = PacketHistory()
        self.room = room
        self.above: list[int] = []
        self.relays_above: list[Place] = []
        """The ids of all who feed this one, and where the nearest relays among them are."""
        self.subscriptions: OrderedDict[Path, Subscription] = OrderedDict()
        """In the order in which their leases end."""
        self.relays: dict[Path, Subscription] = {}
        self.bytes_sent = self.repairs = self.recoveries = 0
        self.chat = True
        self.trusts_relays = False
        """Whether the relays below have proved a secret, so that spectators may be sent there."""
        self.admission: Admission | None = None
        """A relay's limits for each address."""
        self._send = send
        self._budget = budget
        self._secret = random.randbytes(32)
        self._fed: list[Path] | None = None
        self._waiting: list[bytes] = []
        self._waiting_since = 0.0

    @property
    def spectators(self) -> int:
        return len(self.subscriptions) - len(self.relays)

    @property
    def free(self) -> int:
        """Places here and below."""
        below = sum(self._room_below().values())
        return min(max(self.room - self.spectators, 0) + below, MAX_COUNT)

    def publish(self, packet: SignedPacket, now: float) -> None:
        if packet.part >= MAX_PUSHED:
            return
        if packet.kind == PacketKind.KEYFRAME:
            self.send(packet.raw, list(self.relays))
            return
        if not self._waiting:
            self._waiting_since = now
        self._waiting.append(packet.raw)
        if len(self.subscriptions) <= CROWD or packet.chunk % 2:
            self._send_waiting()

    def _send_waiting(self) -> None:
        if self._fed is None:
            self._fed = [path for path, each in self.subscriptions.items() if each.fed]
        for datagram in bundled(self._waiting):
            self.send(datagram, self._fed)
        self._waiting.clear()

    def send(self, data: bytes, paths: Sequence[Path]) -> None:
        self.bytes_sent += len(data) * len(paths)
        if self._budget:
            self._budget.spend(len(data) * len(paths))
        if paths:
            self._send(data, paths)

    def tick(self, now: float) -> None:
        if self._waiting and now - self._waiting_since > MAX_WAIT_SECONDS:
            self._send_waiting()
        while self.subscriptions:
            first = next(iter(self.subscriptions.values()))
            if first.expires >= now:
                break
            self.remove(first.path)

    def remove(self, path: Path) -> None:
        self.relays.pop(path, None)
        if self.subscriptions.pop(path, None):
            self._fed = None
        if self.admission:
            self.admission.release(path)

    def hear(self, message: ControlMessage, path: Path, now: float) -> Subscription | None:
        """Returns the subscriber whose lease this renews."""
        known = self.subscriptions.get(path)
        if isinstance(message, Bye) and known and known.nonce == message.nonce:
            self.remove(path)
        if not isinstance(message, Ask):
            return None
        period = now // COOKIE_SECONDS
        kept = known and known.cookie[0] == period and known.cookie[1]
        cookie = kept or self._cookie(path, period)
        if not hmac.compare_digest(message.cookie, cookie):
            self.send(write_control(Cookie(message.nonce, cookie)), [path])  # smaller than any Ask
            if not hmac.compare_digest(message.cookie, self._cookie(path, period - 1)):
                return None
        if known and known.relay != message.relay:
            self.remove(path)
            known = None
        why = self.admission.claim(message, path, now) if self.admission and not known else ""
        subscription = None if why else self._admit(message, path, known, now)
        above = [*self.above, self.id][-MAX_LINEAGE:]
        others = self.relays_above[:MAX_OTHERS] if subscription else [] if why else self._below()
        held = self.history.oldest, self.history.newest_chunk
        answer = Answer(message.nonce, bool(subscription), *held, above, others, self.chat, why)
        self.send(write_control(answer), [path])
        if subscription:
            subscription.cookie = period, cookie
            if message.seqs or message.keyframe or subscription.keyframe:
                self._repair(subscription, message, now)
            standby = self.history.standby
            if standby and message.standby is not None and message.standby < standby.seq:
                self.send(standby.raw, [path])
        return subscription

    def _admit(
        self, ask: Ask, path: Path, known: Subscription | None, now: float
    ) -> Subscription | None:
        full = len(self.relays) >= MAX_RELAYS if ask.relay else self.spectators >= self.room
        loop = ask.offer is not None and ask.offer.id in (*self.above, self.id)
        if loop or (full and not known):
            self.remove(path)
            return None
        each = known or Subscription(
            path=path,
            nonce=ask.nonce,
            repairs=TokenBucket(REPAIR_RATE, REPAIR_BURST, now),
            bulk=TokenBucket(BULK_RATE, BULK_BURST, now),
        )
        if each.fed != ask.fed:
            self._fed = None
        each.nonce, each.fed, each.offer = ask.nonce, ask.fed, ask.offer
        if ask.recovered is not None:
            self.recoveries += min(max(ask.recovered - each.recovered, 0), MAX_RECOVERIES)
            each.recovered = ask.recovered
        each.expires = now + LEASE_SECONDS
        self.subscriptions[path] = each
        self.subscriptions.move_to_end(path)
        if ask.relay:
            self.relays[path] = each
        return each

    def _below(self) -> list[Place]:
        room = self._room_below()
        paths = sorted(room, key=lambda path: -room[path])
        return [path for path in paths if room[path] and not isinstance(path, int)][:MAX_OTHERS]

    def _room_below(self) -> dict[Path, int]:
        relays = self.relays.values() if self.trusts_relays else ()
        return {relay.path: relay.offer.room for relay in relays if relay.offer}

    def _repair(self, subscription: Subscription, ask: Ask, now: float) -> None:
        missed = self.history.packets(ask.seqs)
        for number, packet in enumerate(missed + self._keyframe_for(subscription, ask)):
            own = subscription.bulk if packet.parts > MAX_PUSHED else subscription.repairs
            if not own.allows(now) or (self._budget and not self._budget.allows(now)):
                return
            own.spend(len(packet.raw))
            self.repairs += number < len(missed)
            self.send(packet.raw, [subscription.path])

    def _keyframe_for(self, subscription: Subscription, ask: Ask) -> list[SignedPacket]:
        """One who asks for a keyframe that is gone starts again as a newcomer."""
        kept, subscription.keyframe = subscription.keyframe, {}
        if not ask.keyframe:
            return []
        chunk, parts = ask.keyframe
        same = any(packet.chunk == chunk for packet in kept.values())
        if parts and (keyframe := kept if same else self.history.keyframe_parts(chunk)):
            subscription.keyframe = keyframe
            return [keyframe[part] for part in parts if part in keyframe]
        if welcome := self.history.welcome(from_start=chunk == FROM_START):
            subscription.keyframe = self.history.keyframe_parts(welcome[0].chunk)
        return welcome

    def _cookie(self, path: Path, period: float) -> bytes:
        return hmac.digest(self._secret, f"{path} {period}".encode(), "sha256")[:TAG_BYTES]
