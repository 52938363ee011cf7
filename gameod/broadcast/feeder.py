"""Feeds subscribers the same signed bytes: a relay's audience, or a sharing spectator's few."""

import hmac
from collections import OrderedDict
from collections.abc import Callable, Sequence
from random import Random

from attrs import Factory, define

from gameod.broadcast.packets import Kind, Packet
from gameod.broadcast.places import MAX_RELAYS, Places
from gameod.broadcast.stock import FROM_START, Stock
from gameod.broadcast.words import (
    LEASE_SECONDS,
    MAX_LINEAGE,
    TAG_BYTES,
    Answer,
    Ask,
    Bye,
    Cookie,
    Offer,
    Word,
    write_word,
)
from gameod.wire.budget import Budget
from gameod.wire.link import Path
from gameod.wire.node import Place
from gameod.wire.tree import MAX_COUNT

COOKIE_SECONDS = 60
REPAIR_RATE, REPAIR_BURST = 32_000, 256_000
"""Bytes a second, and at once, that one subscriber may ask for."""
MAX_PUSHED = 128
"""Packets of one key or chunk that are sent unasked. The rest would overflow a socket's buffer."""
BULK_RATE, BULK_BURST = 2_000_000, 16_000_000
"""As for repairs, but of a key or a chunk that is larger than that."""
MAX_RECOVERIES = 256
"""That one request is believed to add."""

Send = Callable[[bytes, Sequence[Path]], None]


@define(eq=False)
class Subscriber:
    path: Path
    nonce: bytes
    repairs: Budget
    bulk: Budget
    expires: float = 0
    fed: bool = False
    offer: Offer | None = None
    cookie: tuple[float, bytes] = (-1, b"")
    """The last that was made for it, with its period, so that a renewal needs no hashing."""
    recovered: int = MAX_COUNT
    """Its last report. The first adds nothing, since another relay may have counted that."""
    key: dict[int, Packet] = Factory(dict)
    """The one that it is fetching, which on a narrow link takes longer than the stock keeps it."""

    @property
    def relay(self) -> bool:
        return self.offer is not None and self.offer.relay


class Feeder:
    """`budget`, if given, holds back repairs once all that is sent has used it up."""

    def __init__(self, send: Send, room: int, random: Random, budget: Budget | None = None) -> None:
        self.id = random.getrandbits(32)
        self.stock = Stock()
        self.room = room
        self.above: list[int] = []
        self.uphill: list[Place] = []
        """The ids of all who feed this one, and where the nearest relays among them are."""
        self.subscribers: OrderedDict[Path, Subscriber] = OrderedDict()
        """In the order in which their leases end."""
        self.relays: dict[Path, Subscriber] = {}
        self.bytes_sent = self.repairs = self.recoveries = 0
        self.chat = True
        self.trusts_relays = False
        """Whether the relays below have proved a secret, so that spectators may be sent there."""
        self.places: Places | None = None
        """A relay's limits for each address."""
        self._send, self._budget, self._secret = send, budget, random.randbytes(32)
        self._fed: list[Path] | None = None

    @property
    def spectators(self) -> int:
        return len(self.subscribers) - len(self.relays)

    @property
    def free(self) -> int:
        """Places here and below."""
        below = sum(self._room_below().values())
        return min(max(self.room - self.spectators, 0) + below, MAX_COUNT)

    def publish(self, packet: Packet) -> None:
        if packet.part >= MAX_PUSHED:
            return
        if packet.kind == Kind.KEY:
            self.send(packet.raw, list(self.relays))
            return
        if self._fed is None:
            self._fed = [path for path, each in self.subscribers.items() if each.fed]
        self.send(packet.raw, self._fed)

    def send(self, data: bytes, paths: Sequence[Path]) -> None:
        self.bytes_sent += len(data) * len(paths)
        if self._budget:
            self._budget.spend(len(data) * len(paths))
        if paths:
            self._send(data, paths)

    def tick(self, now: float) -> None:
        while self.subscribers and (first := next(iter(self.subscribers.values()))).expires < now:
            self.remove(first.path)

    def remove(self, path: Path) -> None:
        self.relays.pop(path, None)
        if self.subscribers.pop(path, None):
            self._fed = None
        if self.places:
            self.places.release(path)

    def hear(self, word: Word, path: Path, now: float) -> Subscriber | None:
        """Returns the subscriber whose lease this renews."""
        known = self.subscribers.get(path)
        if isinstance(word, Bye) and known and known.nonce == word.nonce:
            self.remove(path)
        if not isinstance(word, Ask):
            return None
        period = now // COOKIE_SECONDS
        kept = known and known.cookie[0] == period and known.cookie[1]
        cookie = kept or self._cookie(path, period)
        if not hmac.compare_digest(word.cookie, cookie):
            self.send(write_word(Cookie(word.nonce, cookie)), [path])  # smaller than any Ask
            if not hmac.compare_digest(word.cookie, self._cookie(path, period - 1)):
                return None
        if known and known.relay != word.relay:
            self.remove(path)
            known = None
        why = self.places.claim(word, path, now) if self.places and not known else ""
        subscriber = None if why else self._admit(word, path, known, now)
        above = [*self.above, self.id][-MAX_LINEAGE:]
        others = self.uphill[:4] if subscriber else [] if why else self._below()
        held = self.stock.oldest, self.stock.newest_chunk
        answer = Answer(word.nonce, bool(subscriber), *held, above, others, self.chat, why)
        self.send(write_word(answer), [path])
        if subscriber:
            subscriber.cookie = period, cookie
            if word.seqs or word.key or subscriber.key:
                self._repair(subscriber, word, now)
        return subscriber

    def _admit(
        self, ask: Ask, path: Path, known: Subscriber | None, now: float
    ) -> Subscriber | None:
        full = len(self.relays) >= MAX_RELAYS if ask.relay else self.spectators >= self.room
        loop = ask.offer is not None and ask.offer.id in (*self.above, self.id)
        if loop or (full and not known):
            self.remove(path)
            return None
        each = known or Subscriber(
            path=path,
            nonce=ask.nonce,
            repairs=Budget(REPAIR_RATE, REPAIR_BURST, now),
            bulk=Budget(BULK_RATE, BULK_BURST, now),
        )
        if each.fed != ask.fed:
            self._fed = None
        each.nonce, each.fed, each.offer = ask.nonce, ask.fed, ask.offer
        if ask.recovered is not None:
            self.recoveries += min(max(ask.recovered - each.recovered, 0), MAX_RECOVERIES)
            each.recovered = ask.recovered
        each.expires = now + LEASE_SECONDS
        self.subscribers[path] = each
        self.subscribers.move_to_end(path)
        if ask.relay:
            self.relays[path] = each
        return each

    def _below(self) -> list[Place]:
        room = self._room_below()
        paths = sorted(room, key=lambda path: -room[path])
        return [path for path in paths if room[path] and not isinstance(path, int)][:4]

    def _room_below(self) -> dict[Path, int]:
        relays = self.relays.values() if self.trusts_relays else ()
        return {relay.path: relay.offer.room for relay in relays if relay.offer}

    def _repair(self, subscriber: Subscriber, ask: Ask, now: float) -> None:
        missed = self.stock.packets(ask.seqs)
        for number, packet in enumerate(missed + self._key_for(subscriber, ask)):
            own = subscriber.bulk if packet.parts > MAX_PUSHED else subscriber.repairs
            if not own.allows(now) or (self._budget and not self._budget.allows(now)):
                return
            own.spend(len(packet.raw))
            self.repairs += number < len(missed)
            self.send(packet.raw, [subscriber.path])

    def _key_for(self, subscriber: Subscriber, ask: Ask) -> list[Packet]:
        """One who asks for a key that is gone starts again as a newcomer."""
        kept, subscriber.key = subscriber.key, {}
        if not ask.key:
            return []
        chunk, parts = ask.key
        same = any(packet.chunk == chunk for packet in kept.values())
        if parts and (key := kept if same else self.stock.key_parts(chunk)):
            subscriber.key = key
            return [key[part] for part in parts if part in key]
        if welcome := self.stock.welcome(from_start=chunk == FROM_START):
            subscriber.key = self.stock.key_parts(welcome[0].chunk)
        return welcome

    def _cookie(self, path: Path, period: float) -> bytes:
        return hmac.digest(self._secret, f"{path} {period}".encode(), "sha256")[:TAG_BYTES]
