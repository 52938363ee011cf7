"""A large audience gets two chunks in a datagram."""

from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.broadcast.delivery import publisher
from gameod.broadcast.format.packets import MAX_PACKET, PacketKind, bundled, unbundled
from tests.broadcast.shows import assert_saw_the_log, show, watching


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, MAX_PACKET), max_size=8))
def test_bundles_keep_every_packet_in_order_and_fit_a_datagram(sizes):
    packets = [bytes([PacketKind.CHUNK]) * size for size in sizes]
    datagrams = list(bundled(packets))
    assert [packet for datagram in datagrams for packet in unbundled(datagram)] == packets
    assert all(len(datagram) <= MAX_PACKET for datagram in datagrams)


def test_a_crowd_gets_half_as_many_datagrams_and_asks_for_no_repairs(monkeypatch):
    monkeypatch.setattr(publisher, "CROWD", 0)
    c = show(director=None, warm=5)
    host = watching(c)
    c.run(1)
    relay, kinds = c.master.node.publisher, []
    repairs, first = relay.repairs, relay.history.newest_chunk
    c.network.tamper = lambda data, _, to: (to[0] == "s1" and kinds.append(data[0])) or data
    c.run(8)
    with_chunks = kinds.count(PacketKind.CHUNK) + kinds.count(PacketKind.BUNDLE)
    assert with_chunks < 0.6 * (relay.history.newest_chunk - first)
    assert relay.repairs == repairs
    assert_saw_the_log(c, host)
