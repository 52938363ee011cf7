from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.net.link.cipher import MAX_DATAGRAM
from gameod.net.link.link import MAX_PAYLOAD
from tests.net.test_link import Pair


def offering(pair, seconds, ends, delays=lambda: [0]):
    """Returns whether either end ever took the other for silent."""
    suspected = False
    for _ in range(round(seconds * 10)):
        for end in ends:
            end.link.offer_sleep()
        pair.run(0.1, delays)
        suspected |= pair.client.link.silent(pair.now) or pair.server.link.silent(pair.now)
    return suspected


def sleeping():
    pair = Pair()
    offering(pair, 4, [pair.client, pair.server])
    return pair


def sent(pair):
    return pair.client.link.cipher.counter + pair.server.link.cipher.counter


def test_a_link_sends_once_a_second_only_if_both_ends_offer():
    pair = Pair().run(3)
    before = sent(pair)
    assert not offering(pair, 10, [pair.server])
    assert sent(pair) - before > 150

    offering(pair, 1, [pair.client, pair.server])
    before = sent(pair)
    assert not offering(pair, 10, [pair.client, pair.server])
    assert 18 <= sent(pair) - before <= 20


def test_the_first_datagram_of_an_end_that_wakes_wakes_the_other():
    pair, woken = sleeping(), []
    pair.server.link.sleep.on_wake = lambda _: woken.append(list(pair.server.messages))
    pair.client.link.wake(pair.now)
    pair.client.link.send_message(b"news")
    assert pair.run(0.02).server.messages == [b"news"]
    assert woken == [[]]
    assert not offering(pair, 1, [])


def test_a_dead_link_wakes_and_is_found_silent_although_sleep_is_still_offered():
    pair = sleeping()
    offering(pair, 4, [pair.client, pair.server], delays=list)
    assert pair.client.link.silent(pair.now)
    assert pair.server.link.silent(pair.now)


@settings(max_examples=20)
@given(st.randoms(use_true_random=True))
def test_scattered_losses_make_no_end_suspect_the_other(random):
    pair = Pair().run(2)
    lost_last = [False]

    def delays():
        lost_last[0] = not lost_last[0] and random.random() < 0.1
        return [] if lost_last[0] else [random.random() / 20]

    for _ in range(4):
        assert not offering(pair, 1 + 5 * random.random(), [pair.client, pair.server], delays)
        random.choice([pair.client, pair.server]).link.wake(pair.now)


def test_the_offer_fits_beside_the_largest_payload():
    pair = Pair(2**63)
    offering(pair, 4, [pair.client, pair.server])
    pair.client.link.cipher.missing = 2**64 - 2
    pair.client.link.send(2.0**40, bytes(MAX_PAYLOAD))
    assert len(pair.client.take()[0][0]) <= MAX_DATAGRAM
