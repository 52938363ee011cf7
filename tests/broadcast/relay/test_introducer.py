"""A relay's matchmaking, among more sharers than it looks at for any one seeker."""

from collections import Counter
from random import Random

from gameod.broadcast.delivery.publisher import COOKIE_SECONDS, Publisher
from gameod.broadcast.format.subscription_protocol import (
    Answer,
    Ask,
    Cookie,
    Meet,
    Offer,
    Role,
    Seek,
    read_control,
)
from gameod.broadcast.relay.introducer import Introducer

SHARERS = [("127.0.0.1", port) for port in range(1, 401)]


class FakeRelay:
    def __init__(self):
        self.publisher = Publisher(
            lambda data, _: self.said.append(read_control(data)), 9999, Random(1)
        )
        self.introducer, self.said = Introducer(self.publisher, Random(2)), []

    def say(self, place, cookie, now=1.0, **what):
        self.said, ask = [], Ask(bytes(8), cookie, True, **what)
        if subscription := self.publisher.hear(ask, place, now):
            self.introducer.hear(subscription, ask, now)
        return self.said

    def join(self, place, **what):
        return self.say(place, self.say(place, bytes(8))[0].cookie, **what)

    def parents(self, host, count):
        words = [w for n in range(count) for w in self.join((host, 2000 + n), seek=Seek.PEER)]
        return Counter(w.place for w in words if isinstance(w, Meet) and w.role is Role.PARENT)


def test_each_place_at_a_sharer_is_given_once_and_none_of_one_who_left():
    relay = FakeRelay()
    for place in SHARERS:
        relay.join(place, offer=Offer(place[1], False, 2, content=place[1] == 1))
    assert relay.introducer.has_content
    for place in SHARERS[::2]:
        relay.publisher.remove(place)
    relay.introducer.tick(1.5)
    assert not relay.introducer.has_content
    assert not relay.parents("::1", 5)
    assert relay.parents("127.0.0.1", 450) == dict.fromkeys(SHARERS[1::2], 2)


def test_a_subscribers_cookie_is_replaced_in_time_and_serves_nobody_else():
    relay, (place, other) = FakeRelay(), SHARERS[:2]
    cookie = relay.say(place, bytes(8))[0].cookie

    def kinds(where, now):
        return [type(word) for word in relay.say(where, cookie, now)]

    assert kinds(place, 1.0) == kinds(place, 2.0) == [Answer]
    assert kinds(other, 2.0) == [Cookie]
    assert kinds(place, COOKIE_SECONDS + 1.0) == [Cookie, Answer]
    assert kinds(place, 2 * COOKIE_SECONDS + 1.0) == [Cookie]
