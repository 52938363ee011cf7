"""A relay's matchmaking: which sharing spectator is to feed whom, or give them content."""

from collections.abc import Iterable, Iterator
from itertools import islice
from random import Random

from attrs import define

from gameod.broadcast.delivery.publisher import Publisher, Subscription
from gameod.broadcast.format.subscription_protocol import (
    MAX_PEER_DEPTH,
    Ask,
    Meet,
    Role,
    Seek,
    write_control,
)
from gameod.net.node import Place
from gameod.protocol.introductions import CONTENT_PEERS, introductions

SAMPLE = 16
"""A parent is the best placed of so many that fit, drawn at random."""
MOST_LOOKS = 128
"""Sharers that are considered for one requester, however many there are."""
PAUSE_SECONDS = 1.5
"""Between two introductions of one requester for the same purpose."""
MAX_UNTAKEN = 3
SHUN_SECONDS = 120.0
"""A sharer whom so many in a row did not reach is offered to nobody for this long."""


@define(eq=False)
class _Sharer:
    """A spectator who offers to feed others, and how its introductions have gone."""

    subscription: Subscription
    room: int = 0
    """As it last said."""
    promised: int = 0
    """Introductions since then."""
    untaken: int = 0
    """Introductions since one led to a child."""
    shunned_until: float = 0


class _Pool:
    """A set from which some can be drawn at random, in a time that does not grow with it."""

    def __init__(self) -> None:
        self._members: list[_Sharer] = []
        self._indices: dict[_Sharer, int] = {}

    def __len__(self) -> int:
        return len(self._members)

    def keep(self, sharer: _Sharer, member: bool) -> None:
        if member and sharer not in self._indices:
            self._indices[sharer] = len(self._members)
            self._members.append(sharer)
        elif not member and sharer in self._indices:
            self._swap(self._indices[sharer], len(self._members) - 1)
            del self._indices[self._members.pop()]

    def shuffled(self, random: Random) -> Iterator[_Sharer]:
        for index in range(len(self._members)):
            self._swap(index, random.randrange(index, len(self._members)))
            yield self._members[index]

    def _swap(self, a: int, b: int) -> None:
        members = self._members
        members[a], members[b] = members[b], members[a]
        self._indices[members[a]], self._indices[members[b]] = a, b


class Introducer:
    def __init__(self, publisher: Publisher, random: Random) -> None:
        self._publisher, self._random = publisher, random
        self._sharers: dict[Place, _Sharer] = {}
        self._with_room, self._with_content = (_Pool(), _Pool()), (_Pool(), _Pool())
        """Those who can take a child, and those who have content: on IPv4, and on IPv6."""
        self._served: dict[tuple[Place, Seek], float] = {}
        self._swept_at = 0.0

    @property
    def has_content(self) -> bool:
        return any(self._with_content)

    def hear(self, subscription: Subscription, ask: Ask, now: float) -> None:
        place = subscription.path
        if isinstance(place, int) or subscription.relay:
            return
        if ask.offer:
            sharer = self._sharers.setdefault(place, _Sharer(subscription, ask.offer.room))
            if ask.offer.room < sharer.room:
                sharer.untaken, sharer.shunned_until = 0, 0
            sharer.subscription = subscription
            sharer.room = ask.offer.room
            sharer.promised = 0
            with_room = sharer.room > 0 and now >= sharer.shunned_until
            self._update_pools(sharer, place, with_room, ask.offer.content)
        if ask.seek:
            self._seek_for(subscription, place, ask, now)

    def _seek_for(self, subscription: Subscription, place: Place, ask: Ask, now: float) -> None:
        for seek, find in (Seek.PEER, self._find_parent), (Seek.CONTENT, self._find_content_peers):
            if ask.seek & seek and now >= self._served.get((place, seek), 0):
                self._served[place, seek] = now + PAUSE_SECONDS
                find(subscription, place, now)

    def tick(self, now: float) -> None:
        if now - self._swept_at > 1:
            self._swept_at, present = now, self._publisher.subscriptions
            for place in [place for place in self._sharers if place not in present]:
                self._update_pools(self._sharers.pop(place), place, False, False)
            self._served = {key: at for key, at in self._served.items() if at > now}

    def _update_pools(
        self, sharer: _Sharer, place: Place, with_room: bool, has_content: bool
    ) -> None:
        self._with_room[":" in place[0]].keep(sharer, with_room)
        self._with_content[":" in place[0]].keep(sharer, has_content)

    def _others(self, pool: _Pool, place: Place, now: float) -> Iterator[_Sharer]:
        for sharer in islice(pool.shuffled(self._random), MOST_LOOKS):
            if sharer.subscription.path != place and now >= sharer.shunned_until:
                yield sharer

    def _find_parent(self, requester: Subscription, place: Place, now: float) -> None:
        """Sharers go high in the trees, where they make more room; the rest go low."""
        own = requester.offer
        deepest = MAX_PEER_DEPTH - (1 + max(own.height, 1) if own else 1)
        pool = self._with_room[":" in place[0]]
        depths = (
            (len(offer.above), sharer)
            for sharer in self._others(pool, place, now)
            if (offer := sharer.subscription.offer)
            and len(offer.above) <= deepest
            and not (own and own.id in offer.above)
        )
        if not (some := list(islice(depths, SAMPLE))):
            return
        _, parent = min(some, key=lambda each: each[0] if own else -each[0])
        parent.promised, parent.untaken = parent.promised + 1, parent.untaken + 1
        if parent.untaken >= MAX_UNTAKEN:
            parent.shunned_until = now + SHUN_SECONDS * (parent.untaken - MAX_UNTAKEN + 1)
        pool.keep(parent, parent.room > parent.promised and now >= parent.shunned_until)
        self._introduce(requester, Role.CHILD, [parent.subscription], Role.PARENT)

    def _find_content_peers(self, requester: Subscription, place: Place, now: float) -> None:
        others = self._others(self._with_content[":" in place[0]], place, now)
        able = (sharer.subscription for sharer in others if sharer.subscription.offer)
        self._introduce(
            requester, Role.CONTENT_PEER, islice(able, CONTENT_PEERS), Role.CONTENT_PEER
        )

    def _introduce(
        self, requester: Subscription, role: Role, peers: Iterable[Subscription], peers_role: Role
    ) -> None:
        for told, other, token in introductions(requester, peers, self._random):
            assert not isinstance(other.path, int)
            meet = Meet(told.nonce, role if other is requester else peers_role, other.path, token)
            self._publisher.send(write_control(meet), [told.path])
