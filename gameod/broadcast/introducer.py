"""A relay's matchmaking: which sharing spectator is to feed whom, or give them content."""

from random import Random

from attrs import define

from gameod.broadcast.feeder import Feeder, Subscriber
from gameod.broadcast.words import MAX_PEER_DEPTH, TAG_BYTES, Ask, Meet, Role, Seek, write_word
from gameod.wire.node import Place

SAMPLE = 16
SWAPPERS = 3
PAUSE_SECONDS = 1.5
"""Between two introductions of one seeker."""
MAX_UNTAKEN = 3
SHUN_SECONDS = 120.0
"""A sharer whom so many in a row did not reach is offered to nobody for this long."""


@define
class _Sharer:
    subscriber: Subscriber
    room: int = 0
    """As it last said."""
    promised: int = 0
    """Introductions since then."""
    untaken: int = 0
    """Introductions since one led to a child."""
    shunned_until: float = 0


class Introducer:
    def __init__(self, feeder: Feeder, random: Random) -> None:
        self._feeder, self._random = feeder, random
        self._sharers: dict[Place, _Sharer] = {}
        self._served: dict[Place, float] = {}
        self._swept_at = 0.0

    @property
    def has_content(self) -> bool:
        return any(
            s.subscriber.offer and s.subscriber.offer.content for s in self._sharers.values()
        )

    def hear(self, subscriber: Subscriber, ask: Ask, now: float) -> None:
        place = subscriber.path
        if isinstance(place, int) or subscriber.relay:
            return
        if ask.offer:
            sharer = self._sharers.setdefault(place, _Sharer(subscriber, ask.offer.room))
            if ask.offer.room < sharer.room:
                sharer.untaken, sharer.shunned_until = 0, 0
            sharer.subscriber, sharer.room, sharer.promised = subscriber, ask.offer.room, 0
        if ask.seek and now >= self._served.get(place, 0):
            self._served[place] = now + PAUSE_SECONDS
            if ask.seek & Seek.PEER:
                self._find_parent(subscriber, place, now)
            if ask.seek & Seek.CONTENT:
                self._find_swappers(subscriber, place, now)

    def tick(self, now: float) -> None:
        if now - self._swept_at > 1:
            self._swept_at, present = now, self._feeder.subscribers
            self._sharers = {place: s for place, s in self._sharers.items() if place in present}
            self._served = {place: at for place, at in self._served.items() if at > now}

    def _others(self, place: Place, now: float) -> list[_Sharer]:
        return [
            sharer
            for other, sharer in self._sharers.items()
            if other != place
            and now >= sharer.shunned_until
            and (":" in other[0]) == (":" in place[0])
        ]

    def _find_parent(self, seeker: Subscriber, place: Place, now: float) -> None:
        """Sharers go high in the trees, where they make more room; the rest go low."""
        own = seeker.offer
        deepest = MAX_PEER_DEPTH - (1 + max(own.height, 1) if own else 1)
        depths = [
            (len(offer.above), sharer)
            for sharer in self._others(place, now)
            if (offer := sharer.subscriber.offer)
            and sharer.room > sharer.promised
            and len(offer.above) <= deepest
            and not (own and own.id in offer.above)
        ]
        if not depths:
            return
        some = self._random.sample(depths, min(SAMPLE, len(depths)))
        _, parent = min(some, key=lambda each: each[0] if own else -each[0])
        parent.promised, parent.untaken = parent.promised + 1, parent.untaken + 1
        if parent.untaken >= MAX_UNTAKEN:
            parent.shunned_until = now + SHUN_SECONDS * (parent.untaken - MAX_UNTAKEN + 1)
        self._introduce(parent.subscriber, Role.PARENT, seeker, Role.CHILD)

    def _find_swappers(self, seeker: Subscriber, place: Place, now: float) -> None:
        subscribers = (sharer.subscriber for sharer in self._others(place, now))
        able = [each for each in subscribers if each.offer and each.offer.content]
        for swapper in self._random.sample(able, min(SWAPPERS, len(able))):
            self._introduce(swapper, Role.SWAPPER, seeker, Role.SWAPPER)

    def _introduce(self, sharer: Subscriber, role: Role, seeker: Subscriber, other: Role) -> None:
        token = self._random.randbytes(TAG_BYTES)
        for told, part, of in ((sharer, other, seeker), (seeker, role, sharer)):
            assert not isinstance(of.path, int)
            self._feeder.send(write_word(Meet(told.nonce, part, of.path, token)), [told.path])
