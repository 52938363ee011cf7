from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.net.link.cipher import MAX_DATAGRAM, Cipher
from gameod.net.link.link import MAX_PAYLOAD, Link
from gameod.net.link.reliable_channel import CHUNK_OVERHEAD, Receiver, Sender
from gameod.net.message import Malformed, encode

CLIENT, SERVER, ELSEWHERE = ("client", 1), ("server", 2), ("elsewhere", 3)


class End:
    def __init__(self, place, first_number):
        self.outbox, self.messages, self.payloads, self.receipts = [], [], [], {}
        self.link = Link(
            bytes(32),
            place,
            lambda datagram, path: self.outbox.append((datagram, path)),
            0,
            rtt=0.01,
            message_limit=1 << 20,
            challenge_key=b"known to one end",
            first_number=first_number,
        )
        self.link.listener = self

    def payload(self, data, now):
        self.payloads.append(data)

    def message(self, data, now):
        self.messages.append(data)

    def receipt(self, label, delivered):
        self.receipts[label] = delivered

    def take(self):
        taken, self.outbox = self.outbox, []
        return taken


class Pair:
    def __init__(self, first_number=1, always=False):
        self._always = always
        self.client, self.server = End(SERVER, first_number), End(None, first_number)
        self.now, self.address, self.largest = 0, CLIENT, 0
        self._flying = []

    def run(self, seconds, delays=lambda: [0]):
        """`delays` gives, for each datagram, the delay of each copy that arrives."""
        for _ in range(round(seconds * 50)):
            self.now += 0.02
            for end, other in ((self.client, self.server), (self.server, self.client)):
                if self._always or self.now >= end.link.flush_at:
                    end.link.flush(self.now)
                for datagram, path in end.take():
                    self.largest = max(self.largest, len(datagram))
                    source = self.address if end is self.client else SERVER
                    if path in (SERVER, self.address):
                        self._flying += [(self.now + d, other, datagram, source) for d in delays()]
            due = sorted((f for f in self._flying if f[0] <= self.now), key=lambda f: f[0])
            self._flying = [f for f in self._flying if f[0] > self.now]
            for _, end, datagram, source in due:
                end.link.receive(datagram, source, self.now)
        return self


@settings(max_examples=25)
@given(
    st.lists(st.integers(0, 5000), max_size=8),
    st.randoms(use_true_random=True),
    st.sampled_from([0, 0.2, 0.4]),
    st.sampled_from([1, 2**8 - 3, 2**16 - 3, 2**32 - 3, 2**62]),
)
def test_messages_arrive_once_and_in_order_through_loss_repeats_and_reordering(
    sizes, random, loss, first_number
):
    pair, messages = Pair(first_number), [random.randbytes(size) for size in sizes]
    for message in messages:
        pair.client.link.send_message(message)
        pair.server.link.send_message(message)
    pair.run(20, lambda: [random.random() / 5 for _ in range(2) if random.random() ** 2 > loss])
    assert pair.server.messages == pair.client.messages == messages
    assert pair.largest <= MAX_DATAGRAM


@given(
    st.lists(st.binary(max_size=300), max_size=30),
    st.lists(st.integers(0, 400), min_size=1, max_size=5),
)
def test_chunks_keep_to_their_space_and_hold_each_message_once(messages, spaces):
    sender, receiver, received = Sender(), Receiver(300), []
    for message in messages:
        sender.put(message)
    for space in [*spaces, 100] * 150:
        chunks = sender.take(space)
        assert sum(len(data) + CHUNK_OVERHEAD for _, data in chunks) <= space
        received += receiver.take(chunks)
        for number, _ in chunks:
            sender.delivered(number)
    assert received == messages
    assert sender.unsent_bytes == 0


@pytest.mark.parametrize(
    "chunks",
    [[[bytes(101), b""]], [[bytes(60)], [bytes(41)]], [[b"", bytes(60)], [bytes(41), b""]]],
)
def test_a_message_is_refused_as_soon_as_it_is_over_the_limit(chunks):
    with pytest.raises(Malformed, match="over the limit of 100"):
        Receiver(100).take([(number, encode(pieces)) for number, pieces in enumerate(chunks)])


@pytest.mark.parametrize("data", [b"", encode([]), encode([1]), encode(b"x"), b"\x91\xc4\x05x"])
def test_a_chunk_that_is_no_array_of_pieces_is_refused(data):
    with pytest.raises(Malformed):
        Receiver(100).take([(0, data)])


@settings(max_examples=15)
@given(st.integers(), st.sampled_from([0, 0.3]))
def test_flushing_only_from_flush_at_sends_all_that_flushing_always_does(seed, loss):
    def history(always):
        random, pair, states = Random(seed), Pair(always=always), []
        links = pair.client.link, pair.server.link
        for _ in range(40):
            link, size = random.choice(links), random.choice([1, 500, 30_000])
            match random.choice(["message", "payload", "sleep", "sleep", "wake"]):
                case "message":
                    link.send_message(bytes(size))
                case "payload" if link.ready(pair.now):
                    link.send(pair.now, random.randbytes(size), len(states))
                case "sleep":
                    link.offer_sleep()
                case "wake":
                    link.wake(pair.now)
            pair.run(random.choice([0.02, 0.1, 1]), lambda: [0.03] * (random.random() >= loss))
            states += [(link.bytes_sent, dict(link.listener.receipts)) for link in links]
        return states

    assert history(always=False) == history(always=True)


@pytest.mark.parametrize("wrap", [2**8, 2**16, 2**32])
def test_a_channel_may_idle_while_the_counters_pass_a_power_of_two(wrap):
    pair = Pair(wrap - 10)
    pair.client.link.send_message(b"before")
    pair.run(5).client.link.send_message(b"after")
    assert pair.client.link.cipher.counter > wrap
    assert pair.run(1).server.messages == [b"before", b"after"]


def test_a_link_whose_millisecond_clock_passes_32_bits_keeps_its_time():
    pair = Pair()
    pair.client.link.began = -(2**32 / 1000 - 1)
    pair.run(3)
    assert pair.server.link.their_time(pair.now) == pytest.approx(2**32 / 1000 + 2, abs=0.02)


def test_the_largest_payload_beside_the_largest_counters_fits_a_datagram():
    pair = Pair(2**63).run(1)
    link = pair.client.link
    link.cipher.missing = 2**64 - 2
    link.send_message(bytes(5000))
    link.send(2.0**40, bytes(MAX_PAYLOAD))
    link.send(2.0**40, bytes(300))
    assert [1150 < len(datagram) <= MAX_DATAGRAM for datagram, _ in pair.client.take()] == [1, 1]


def test_each_payload_gets_a_receipt_of_its_fate():
    pair = Pair().run(1)
    pair.client.link.send(pair.now, b"lost", "first")
    pair.client.take()
    pair.client.link.send(pair.now, b"kept", "second")
    assert pair.run(1).client.receipts == {"first": False, "second": True}
    assert pair.server.payloads == [b"kept"]


@given(st.permutations(range(100)), st.randoms(use_true_random=True))
def test_no_datagram_is_opened_twice(order, random):
    sender, receiver = Cipher(bytes(32), True), Cipher(bytes(32), False)
    sealed = [sender.seal(bytes([number])) for number in range(100)]
    opened = []
    for index, number in enumerate(order):
        fresh = number + 1 > receiver.newest - 64
        assert (receiver.open(sealed[number]) is not None) == fresh
        opened.append(receiver.open(sealed[random.choice(order[: index + 1])]))
    assert opened == [None] * 100


def test_a_forged_counter_does_not_move_the_replay_window():
    sender, receiver = Cipher(bytes(32), True), Cipher(bytes(32), False)
    genuine = sender.seal(b"hello")
    for at in range(len(genuine)):
        assert receiver.open(genuine[:at] + bytes([genuine[at] ^ 128]) + genuine[at + 1 :]) is None
    assert receiver.open(genuine) == (1, b"hello")


def test_each_direction_and_each_connection_has_its_own_key():
    ciphers = [
        Cipher(binding, side) for binding in (bytes(32), b"1" * 32) for side in (True, False)
    ]
    sealed = [cipher.seal(bytes(16)) for cipher in ciphers]
    assert len({datagram[12:28] for datagram in sealed}) == 4
    assert ciphers[0].open(sealed[0]) is None


def test_a_new_address_is_challenged_and_then_followed():
    pair = Pair().run(1)
    pair.address = ELSEWHERE
    pair.server.link.send_message(b"still here")
    assert pair.run(1).client.messages == [b"still here"]
    assert pair.server.link.path == ELSEWHERE


@pytest.mark.parametrize("established", [False, True])
def test_an_unproven_address_gets_no_more_bytes_than_it_sent(established):
    pair = Pair().run(1 if established else 0)
    pair.server.link.send_message(Random(0).randbytes(50_000))
    for _ in range(20):
        pair.now += 0.05
        pair.client.link.send(pair.now)
        [(datagram, _)] = pair.client.take()
        pair.server.link.receive(datagram, ELSEWHERE, pair.now)
        pair.server.link.flush(pair.now)
        [reply] = [reply for reply, path in pair.server.take() if path == ELSEWHERE]
        assert len(reply) <= len(datagram)
    assert pair.server.link.path == (CLIENT if established else None)
