"""What one lent port passes on, and what it does not."""

from random import Random

from hypothesis import given
from hypothesis import strategies as st

from gameod.gateway import wire
from gameod.gateway.lease import IDLE_SECONDS, Lease, Quota, Traffic
from gameod.net.link.cipher import MAX_DATAGRAM

HOST, ANN, BOB = ("192.0.2.1", 4000), ("198.51.100.1", 5000), ("2001:db8::7", 6000)


class Stream:
    closed = False

    def close(self):
        self.closed = True


class Port:
    def __init__(self, **quota):
        self.offers, self._sent, self.traffic = [], [], Traffic()
        self.lease = Lease(
            7500,
            Quota(**quota),
            self.traffic,
            Random(1),
            0,
            tell_host=lambda offer: self.offers.append(offer) or True,
            is_crowded=lambda _: False,
        )
        self.lease.confirm(self.keepalive(HOST))

    def send(self, data, sender, now=0):
        self._sent.clear()
        self.lease.forward([(data, sender)], lambda *sent: self._sent.append(sent), now)
        return list(self._sent)

    def keepalive(self, sender):
        ((answer, place),) = self.send(wire.keepalive(self.lease.token), sender)
        assert (len(answer), place) == (wire.KEEPALIVE_BYTES, sender)
        return answer.removeprefix(self.lease.token)

    def connect(self, place):
        self.lease.offer(stream := Stream(), place, 0)
        assert stream.closed or self.lease.claim(self.offers[-1].ticket) is stream
        return stream

    def header(self, place):
        return wire.header(self.lease.token, place)


@given(st.ip_addresses(), st.integers(0, 65535))
def test_a_header_names_its_place_and_leaves_a_datagram_within_any_ipv6_path(ip, port):
    place = str(getattr(ip, "ipv4_mapped", None) or ip), port
    header = wire.header(bytes(8), place)
    assert wire.place_in(header) == place
    assert len(header) + MAX_DATAGRAM + 48 <= 1280


def test_udp_passes_only_to_and_from_addresses_that_have_connected():
    port = Port()
    assert port.send(b"forged", ANN) == port.send(port.header(ANN) + b"flood", HOST) == []
    port.connect((ANN[0], 1))
    assert port.send(port.header(ANN) + b"unasked", HOST) == []
    assert port.send(b"command", ANN) == [(port.header(ANN) + b"command", HOST)]
    assert port.send(port.header(ANN) + b"update", HOST) == [(b"update", ANN)]
    assert port.send(bytes(8) + port.header(ANN)[8:] + b"no token", HOST) == []
    assert port.send(port.header(ANN) + b"not the host", BOB) == []
    assert port.traffic.strays == 5


def test_a_keepalive_moves_the_host_only_once_its_cookie_comes_by_tls():
    port, elsewhere = Port(), ("203.0.113.9", 53)
    port.connect(ANN)
    cookie = port.keepalive(elsewhere)
    port.lease.confirm(bytes(8))
    assert port.send(b"command", ANN)[0][1] == HOST
    port.lease.confirm(cookie)
    assert port.send(b"command", ANN)[0][1] == elsewhere


def test_a_visitor_who_has_gone_is_forgotten_and_one_whom_the_host_ignores_is_closed():
    port, ignored = Port(), Stream()
    port.lease.release(port.connect(ANN))
    port.lease.offer(ignored, BOB, 0)
    assert port.send(b"command", ANN)
    for second in range(2 * IDLE_SECONDS + 3):
        port.lease.review(second)
    assert port.send(port.header(ANN) + b"late", HOST) == port.send(b"late", ANN) == []
    assert (ignored.closed, port.lease.connections, port.lease.flows) == (True, 0, 0)


def test_neither_a_flood_nor_a_download_takes_the_other_players_share():
    port = Port(rate=100_000)
    port.connect(ANN)
    port.connect(BOB)
    passed = sum(len(port.send(bytes(1000), BOB)) for _ in range(500))
    assert 20 <= passed <= 25
    downloaded = 0
    while port.lease.charge(1000, inward=False, now=0):
        downloaded += 1000
    assert downloaded == 50_000
    assert not port.lease.charge(1_000_000, inward=False, now=0), "many streams read at once"
    assert port.send(b"command", ANN)
    updates = sum(len(port.send(port.header(ANN) + bytes(910), HOST)) for _ in range(500))
    assert updates == 50
    assert port.send(port.header(ANN) + bytes(910), HOST, now=0.1)
    resumed = next(tenth for tenth in range(1, 999) if port.lease.charge(0, False, tenth / 10))
    assert 100 < resumed < 110


def test_an_address_that_fills_the_port_makes_way_for_others():
    port = Port(connections=4)
    hogs = [port.connect(BOB) for _ in range(6)]
    assert [stream.closed for stream in hogs] == [False] * 4 + [True] * 2
    assert [bool(port.send(b"x", (BOB[0], number))) for number in range(1, 6)] == [1, 1, 1, 1, 0]
    assert not port.connect(ANN).closed
    assert port.send(b"command", ANN)
    assert (hogs[3].closed, port.lease.connections, port.lease.flows) == (True, 4, 4)
