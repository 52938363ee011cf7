"""Content on a lossy link, where TCP holds the stream up for each retransmission."""

import statistics

import pytest
from attrs import evolve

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
