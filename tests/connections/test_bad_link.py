"""A bad link comes out as asked, measured on the simulator's clock."""

import statistics
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.cli.main import main
from gameod.connections.bad_link import MAX_HELD, QUEUE_SECONDS, BadLink, BadLinkNode
from gameod.net.link.congestion_control import IP_HEADERS
from gameod.net.node import Close, Datagram, Dial, Write
from gameod.testing import Conditions, Network


class End:
    """Notes when each thing comes."""

    def __init__(self, network):
        self._network, self.todo = network, []
        self.datagrams, self.pieces, self.secured_at, self.closed_at = [], [], None, None

    def accept(self, now, host):
        return 1

    def secured(self, stream, security, now):
        self.secured_at = self._network.now

    def received(self, stream, data, now):
        self.pieces.append((self._network.now, data))

    def closed(self, stream, reason, now):
        self.closed_at = self._network.now

    def backpressure(self, stream, full, now):
        pass

    def datagram(self, data, source, now):
        self.datagrams.append(self._network.now)

    def tick(self, now):
        return now + 1

    def actions(self):
        todo, self.todo = self.todo, []
        return todo


class Pair:
    def __init__(self, outward=True, **asked):
        self.network = network = Network(0, Conditions(latency=0))
        self.near, far = End(network), End(network)
        link = BadLink(**asked)
        self._hosts = {
            self.near: network.start("a", 1, lambda t: BadLinkNode(self.near, link, Random(0), t)),
            far: network.start("b", 1, lambda _: far),
        }
        self.sender, self.receiver = (self.near, far) if outward else (far, self.near)
        self.to = self._hosts[self.receiver].place
        self.do(Dial(1, "b", 1), by=self.near)
        network.run(3)
        self.began = network.now

    def do(self, *actions, by=None):
        (by or self.sender).todo += actions
        self.network.poll(self._hosts[by or self.sender])


each_way = pytest.mark.parametrize("outward", [True, False])


@each_way
def test_delay_jitter_and_loss(outward):
    pair = Pair(outward, latency_ms=100, jitter_ms=40, loss_percent=10)
    pair.do(*[Datagram(b"x", pair.to)] * 2000, Write(1, b"x"))
    pair.network.run(1)
    delays = [at - pair.began for at in pair.receiver.datagrams]
    assert len(delays) == pytest.approx(1800, abs=40)
    assert (min(delays), max(delays)) == pytest.approx((0.05, 0.07), abs=0.001)
    assert statistics.fmean(delays) == pytest.approx(0.06, abs=0.001)
    assert 0.05 <= pair.receiver.pieces[0][0] - pair.began <= 0.071
    assert 0.2 <= pair.near.secured_at <= 0.241


@each_way
def test_streams_and_datagrams_share_the_rate_and_a_long_queue_drops_datagrams(outward):
    pair = Pair(outward, rate_kbit=800)
    pair.do(*[Write(1, bytes(10_000))] * 10, *[Datagram(bytes(1000 - IP_HEADERS), pair.to)] * 500)
    pair.network.run(9)
    assert pair.receiver.pieces[-1][0] - pair.began == pytest.approx(1, abs=0.02)
    assert len(pair.receiver.datagrams) == pytest.approx(100, abs=2)
    assert pair.receiver.datagrams[-1] - pair.began == pytest.approx(QUEUE_SECONDS, abs=0.02)


@settings(max_examples=20)
@given(st.booleans(), st.lists(st.binary(min_size=1)), st.integers(0, 500), st.integers(0, 100))
def test_a_stream_arrives_whole_and_in_order_before_its_close(outward, pieces, ms, loss):
    pair = Pair(outward, latency_ms=100, jitter_ms=ms, loss_percent=loss, rate_kbit=ms and 64)
    pair.do(*(Write(1, piece) for piece in pieces), Close(1))
    pair.network.run(5)
    assert [data for _, data in pair.receiver.pieces] == pieces
    assert all(at <= pair.receiver.closed_at for at, _ in pair.receiver.pieces)


def test_a_stream_that_outruns_the_link_is_closed():
    pair = Pair(False, latency_ms=100)
    for _ in range(18):  # far faster than the link's delay, but slowly enough for the stream
        pair.do(Write(1, bytes(MAX_HELD // 8)))
        pair.network.run(0.001)
    pair.network.run(1)
    assert len(pair.near.pieces) == 8
    assert pair.near.closed_at
    assert pair.sender.closed_at


@pytest.mark.parametrize("option", ["--loss=101", "--latency=-1", "--rate=nan", "--jitter=5ms"])
def test_a_value_out_of_range_is_refused(option, capsys):
    with pytest.raises(SystemExit):
        main(["bots", "127.0.0.1:9", option])
    assert "must be a number from 0 to" in capsys.readouterr().err
    with pytest.raises(ValueError, match="loss_percent must be from 0 to 100"):
        BadLink(loss_percent=101)
