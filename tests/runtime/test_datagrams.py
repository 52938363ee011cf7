"""A UDP socket behaves the same with batched system calls and without."""

import contextlib
import threading

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gameod.runtime import mmsg
from gameod.runtime.datagrams import DatagramSocket, bound
from tests.processes import until
from tests.runtime.nodes import needs_ipv6

HOSTS = ["127.0.0.1", pytest.param("::1", marks=needs_ipv6)]


class NoLoop:
    """The test reads each socket itself."""

    def add_reader(self, udp):
        pass

    remove_reader = cancel = add_reader


class End:
    def __init__(self, host):
        sock = bound(host, 0)
        self.place, self.heard = sock.getsockname()[:2], []
        self.udp = DatagramSocket(sock, self.heard.extend, NoLoop())
        self.close = self.udp.close

    def hear(self, count):
        until(lambda: self.udp.doRead() or len(self.heard) >= count)
        heard = list(self.heard)
        self.heard.clear()
        return heard


@contextlib.contextmanager
def ends(host, count):
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(contextlib.closing(End(host))) for _ in range(count)]


@pytest.fixture(params=["batched", "one by one"], autouse=True)
def calls(request, monkeypatch):
    if request.param == "one by one":
        monkeypatch.setattr(mmsg, "AVAILABLE", False)
    elif not mmsg.AVAILABLE:
        pytest.skip("only Linux has sendmmsg")


@pytest.mark.parametrize("host", HOSTS)
@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from([1, 12, 63, 64, 65, 150]), st.randoms(use_true_random=True))
def test_each_datagram_reaches_its_place_whole_in_order_and_with_its_source(host, count, random):
    with ends(host, 3) as (sender, *receivers):
        sizes = [random.choice([0, 1, 300, 1200]) for _ in range(count)]
        datagrams = [(random.randbytes(size), random.choice(receivers).place) for size in sizes]
        assert sender.udp.send(datagrams) == []
        for receiver in receivers:
            own = [(data, sender.place) for data, place in datagrams if place == receiver.place]
            assert receiver.hear(len(own)) == own


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("position", [0, 5, 64, 70])
def test_a_datagram_that_cannot_be_sent_is_returned_and_spoils_no_other(host, position):
    with ends(host, 2) as (sender, receiver):
        good = [(b"%d" % number, receiver.place) for number in range(70)]
        other_family = "127.0.0.1" if ":" in host else "::1"
        for bad in (bytes(70_000), receiver.place), (b"x", (host, 0)), (b"x", (other_family, 9)):
            assert sender.udp.send([*good[:position], bad, *good[position:]]) == [bad]
            assert receiver.hear(len(good)) == [(data, sender.place) for data, _ in good]


def test_two_threads_do_not_mix_their_datagrams():
    rounds_right = []

    def echo(mark):
        with ends("127.0.0.1", 1) as (end,):
            datagrams = [(mark * (1 + number), end.place) for number in range(40)]
            for _ in range(100):
                end.udp.send(datagrams)
                rounds_right.append(end.hear(len(datagrams)) == datagrams)

    threads = [threading.Thread(target=echo, args=(mark,)) for mark in (b"a", b"bb")]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert rounds_right == [True] * 200
