"""Content on a lossy link, where TCP holds the stream up for each retransmission."""

import statistics
from collections import deque
from random import Random

import pytest
from attrs import evolve

from gameod.content.delivery.flow_control import USUAL, FlowControl
from gameod.content.delivery.stalls import MEMORY_SECONDS, Stalls
from gameod.testing import Conditions
from tests.content.scenes import BROADBAND, Draft, serving, viewer

RTT, GAP = 0.04, 0.002
FIBRE = Conditions(latency=RTT / 2, rate=2_500_000)


def credits(stalls, delays):
    """Whether each of a row of writes, `GAP` apart and so much delayed, counts as held up."""
    return [
        stalls.held_up(delay, RTT, 0, number * GAP + RTT + delay)
        for number, delay in enumerate(delays)
    ]


def test_all_that_waited_for_a_lost_segment_was_held_up():
    stalls, waits = Stalls(), [0.05 - number * GAP for number in range(20)]
    held = credits(stalls, [0] * 5 + waits + [0] * 20)
    assert held[:25] == [False] * 5 + [True] * 20
    assert not any(held[32:])
    assert stalls.expected(1)
    assert not stalls.expected(1 + MEMORY_SECONDS)


def test_a_queue_that_grows_is_no_stall():
    stalls = Stalls()
    assert not any(credits(stalls, [0.005 * number for number in range(100)]))
    assert not stalls.expected(1)


def test_a_jump_that_stays_is_soon_believed():
    stalls = Stalls()
    held = credits(stalls, [0] * 5 + [0.1] * 300)
    assert held[5]
    assert not any(held[200:])
    assert not stalls.expected(1)


def test_the_credits_that_end_a_long_stall_are_no_queue():
    stalls = Stalls()
    assert not stalls.held_up(0, RTT, 0, now=0)
    assert stalls.held_up(0.05, RTT, 0, now=0.1)
    assert all(stalls.held_up(0.5 - number * GAP, RTT, 0, now=0.6) for number in range(100))
    assert not stalls.held_up(0, RTT, 0, now=0.6 + RTT)
    assert stalls.expected(1)


def rate_between_busy_machines(seed, seconds=10):
    """Over a lossy link that never queues. Each end is held up for up to 14 ms at a time."""
    random, flow, coming = Random(seed), FlowControl(RTT, now=0), deque()
    now = 0
    while now < seconds:
        while coming and coming[0][0] <= now:
            flow.credit(coming.popleft()[1], now)
        delay = RTT + random.uniform(0, 0.014)
        while flow.ready(now):
            flow.wrote(USUAL, now)
            is_lost = random.random() < 0.02
            coming.append((now + delay + is_lost * 1.25 * RTT, flow.sent))
        now += random.uniform(0, 0.014)
    return flow.acked / seconds


def test_the_jitter_of_busy_machines_is_not_taken_for_a_queue():
    assert statistics.median(map(rate_between_busy_machines, range(9))) > 2 * BROADBAND.rate


def downloading(link, seconds):
    draft = Draft()
    draft.preload["large"] = draft.noise(round(link.rate * seconds / 1500))
    c = serving(draft.pack())
    return c, *viewer(c, link, skill=2)


def rate_and_ping(c, host, library, seconds):
    pings, before = [], library.bytes_received
    for _ in range(10 * seconds):
        c.run(0.1)
        pings.append(host.node.figures.ping_ms)
    return (library.bytes_received - before) / seconds, statistics.mean(pings)


@pytest.mark.parametrize("link", [BROADBAND, FIBRE], ids=["broadband", "fibre"])
def test_content_fills_a_lossy_link_and_delays_play_by_under_20_ms(link):
    c, host, library = downloading(evolve(link, loss=0.01), seconds=6)
    c.run(2)
    rate, ping = rate_and_ping(c, host, library, seconds=4)
    assert rate > 0.8 * link.rate
    assert ping < 1000 * RTT + 20


def test_content_yields_when_a_lossy_link_narrows():
    c, host, library = downloading(evolve(BROADBAND, loss=0.02, rate=1_000_000), seconds=5)
    c.run(3)
    c.network.change("a", host.name, rate=BROADBAND.rate)
    c.run(4)
    rate, ping = rate_and_ping(c, host, library, seconds=2)
    assert rate > 0.2 * BROADBAND.rate
    assert ping < 1000 * RTT + 30
