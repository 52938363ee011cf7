"""Congestion control, seen from outside: a link carries a load over the simulated network."""

from statistics import fmean

import pytest

from gameod.net.link.link import Link
from gameod.net.node import Datagram
from gameod.net.timing import ProcessingDelay
from gameod.testing import Conditions, Network

LATENCY = 0.04


class End:
    """Offers `burst` payloads twenty times a second, and sends those that the link is ready for."""

    def __init__(self, network, place, size, burst, now):
        self.size, self.burst, self.arrivals = size, burst, []
        self._network, self._actions, self._ticks, self._waiting = network, [], 0, 0
        self.slack = ProcessingDelay()
        self.link = Link(
            bytes(32),
            place,
            lambda data, path: self._actions.append(Datagram(data, path)),
            now,
            rtt=2 * LATENCY,
            message_limit=1 << 20,
            challenge_key=b"key",
            slack=self.slack,
        )
        self.link.listener = self

    def tick(self, now):
        self._ticks += 1
        if self._ticks % 3 == 0:
            self._waiting = self.burst
        while self._waiting and self.link.ready(now):
            self._waiting -= 1
            self.link.send(now, f"{self._network.now:<{self.size}.4f}".encode())
        self.link.flush(now)
        return now + 1 / 60

    def datagram(self, data, source, now):
        self.link.receive(data, source, now)

    def actions(self):
        actions, self._actions = self._actions, []
        return actions

    def payload(self, data, now):
        self.arrivals.append(self._network.now - float(data))


class Path:
    def __init__(self, size=500, burst=4, back=20, **conditions):
        self.network = network = Network(1, Conditions(latency=LATENCY, **conditions))
        self.far = network.start("far", 1, lambda now: End(network, None, back, 1, now)).node
        self.host = network.start("near", 1, lambda now: End(network, ("far", 1), size, burst, now))
        self.near = self.host.node

    def change(self, **conditions):
        self.network.change("near", "far", **conditions)

    def run(self, seconds):
        """Also notes the bytes a second that were sent, and each payload's delay."""
        before, self.far.arrivals = self.network.bytes_sent("near", "far"), []
        self.network.run(seconds)
        self.rate = (self.network.bytes_sent("near", "far") - before) / seconds
        self.delays = sorted(self.far.arrivals)
        self.share = len(self.delays) / (20 * self.near.burst * seconds)
        return self


@pytest.mark.parametrize("loss", [0, 0.1])
@pytest.mark.parametrize("rate", [2500, 8000, 30_000])
def test_a_narrow_link_is_filled_but_its_queue_stays_short(rate, loss):
    path = Path(rate=rate, loss=loss).run(6).run(20)
    assert 0.85 * rate < path.rate < 1.02 * rate
    unqueued = LATENCY + 580 / rate
    assert fmean(path.delays) < unqueued + 0.03 + 100 / rate
    assert path.delays[-1] < unqueued + 0.12 + 600 / rate


def test_a_link_that_narrows_both_ways_at_once_never_queues_for_long_or_seems_silent():
    path = Path(burst=1, back=500).run(3)
    path.change(rate=4000)
    assert not path.network.run_until(lambda: path.near.link.silent(path.host.now), 3)
    assert max(path.far.arrivals) < 1.2
    assert fmean(path.run(5).delays) < 0.25


@pytest.mark.parametrize("seconds", [3, 3.15, 3.3])
def test_one_of_a_thousand_links_is_seldom_measured_until_it_narrows(seconds):
    path = Path(burst=1)
    path.near.slack.share_among(1000)
    timing, measured = path.run(seconds).near.link.timing, set()
    path.change(jitter=0.002)
    for _ in range(40):
        path.run(0.05)
        measured.add(timing.rtt)
    assert 3 <= len(measured) <= 6
    path.change(rate=4000)
    assert not path.network.run_until(lambda: path.near.link.silent(path.host.now), 3)
    assert max(path.far.arrivals) < 1.5
    assert fmean(path.run(5).delays) < 0.25


def test_a_link_that_widens_is_soon_used_in_full():
    path = Path(rate=4000).run(10)
    assert path.run(2).share < 0.1
    path.change(rate=0)
    assert path.run(7).run(2).share > 0.98


def test_large_datagrams_that_cross_at_once_show_that_a_link_has_widened():
    path = Path(size=30, rate=1200).run(10)
    path.change(rate=0)
    path.near.size = 500
    assert path.run(4).run(2).share > 0.98


def test_a_wide_link_is_found_from_the_starting_rate():
    assert Path(size=1000, burst=20).run(2).run(1).share > 0.98


def test_time_on_the_wire_is_not_taken_for_a_queue():
    path = Path(size=1000, burst=1, rate=25_000).run(3).run(15)
    assert path.share > 0.99
    assert path.delays[-1] < LATENCY + 0.06


@pytest.mark.parametrize("conditions", [{"loss": 0.25}, {"jitter": 0.03}, {"jitter": 0.2}])
def test_random_loss_and_jitter_do_not_slow_a_wide_link(conditions):
    path = Path(burst=2, **conditions).run(8).run(15)
    assert path.rate > 0.9 * 40 * 570


@pytest.mark.parametrize("latency", [0.07, 0.15, 0.4])
def test_a_longer_route_is_not_taken_for_a_queue_for_long(latency):
    path = Path(burst=2).run(6)
    path.change(latency=latency)
    assert path.run(5).share > 0.5
    assert path.run(2).run(3).share > 0.95


@pytest.mark.parametrize("busy", ["near", "far", None])
def test_delay_that_an_end_owns_up_to_is_not_taken_for_a_queue(busy):
    path = Path(burst=1).run(3)
    if busy:
        getattr(path, busy).slack.note(0.1, path.host.now)
    path.change(latency=LATENCY + 0.09)
    assert (path.run(0.6).near.link.congestion.rate > 60_000) == bool(busy)


def test_a_link_that_drops_instead_of_queueing_is_not_flooded():
    path = Path(rate=8000, buffer=0.01).run(10).run(20)
    assert path.rate > 0.6 * 8000
    assert path.near.link.congestion.rate < 2.5 * 8000


def test_a_dead_link_is_only_probed_and_is_used_again_at_once():
    path = Path().run(3)
    path.change(up=False)
    sent = path.run(1).near.link.bytes_sent
    assert path.run(2).near.link.bytes_sent - sent < 2 * 1000
    path.change(up=True)
    assert path.run(0.4).run(1).share > 0.9
