from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.broadcast.delivery import reed_solomon
from gameod.broadcast.delivery.fec import FecReceiver, FecSender
from gameod.broadcast.format.packets import PacketKind, Signer, check, read_programme
from gameod.client.picture import Status
from gameod.errors import ServiceError
from gameod.net.address import Address
from gameod.runtime.multicast import Multicast
from tests.broadcast.shows import GROUP, assert_saw_the_log, show, watching


@given(st.integers(1, 150), st.integers(0, 106), st.integers(1, 40), st.integers(0, 2**32))
def test_any_k_of_n_shards_restore_the_block(k, extra, size, seed):
    random = Random(seed)
    data = [random.randbytes(size) for _ in range(k)]
    checks = reed_solomon.parity(data, extra)
    kept = random.sample(range(k + extra), k)
    some = {i: data[i] for i in kept if i < k}, {i - k: checks[i - k] for i in kept if i >= k}
    assert reed_solomon.restore(k, *some) == data


@settings(max_examples=25)
@given(st.lists(st.integers(1, 9000), min_size=10, max_size=10), st.floats(0, 3), st.integers())
def test_packets_of_any_size_come_out_of_shuffled_and_repeated_shards(sizes, ratio, seed):
    signer, shards, random = Signer("", Random(1)), [], Random(seed)
    programme = signer.programme("", "", 0, b"")
    fec_sender = FecSender(programme, GROUP, lambda shard, _: shards.append(shard), ratio)
    chunks = [signer.packets(PacketKind.CHUNK, n, bytes(size)) for n, size in enumerate(sizes)]
    for number, chunk in enumerate(chunks):
        fec_sender.chunk(chunk, 0.2 * number)
    fec_sender.tick(99)
    catcher, found = FecReceiver(programme[1:3]), []
    order = sorted(enumerate(shards * 2), key=lambda e: e[0] % len(shards) + 30 * random.random())
    for _, shard in order:
        found += catcher.take(shard, ("m", 1), 0)
    assert set(found) == {packet.raw for chunk in chunks for packet in chunk}


@given(st.data())
def test_an_altered_packet_never_passes(data):
    signer = Signer("", Random(1))
    key = read_programme(signer.programme("", "", 0, b"")).key
    [packet] = signer.packets(PacketKind.CHUNK, 7, b"a frame")
    at, flip = data.draw(st.integers(0, len(packet.raw) - 1)), data.draw(st.integers(1, 255))
    altered = packet.raw[:at] + bytes([packet.raw[at] ^ flip]) + packet.raw[at + 1 :]
    assert (check(key, packet.raw), check(key, altered), check(key, packet.raw[:at])) == (
        packet, None, None,
    )  # fmt: skip


def unicast_bytes(c, seconds):
    before = c.master.node.publisher.bytes_sent
    c.run(seconds)
    return c.master.node.publisher.bytes_sent - before


def test_a_spectator_moves_between_multicast_and_the_relay_without_a_gap():
    c = show(group=GROUP)
    host = watching(c, link={"multicast_loss": 1})
    for filtered in (1, 0, 1, 0):
        c.network.change("m", "s1", multicast_loss=filtered)
        c.run(5)
        assert host.node.transport == ("unicast" if filtered else "multicast")
        assert (unicast_bytes(c, 2) > 1000) == filtered
    assert_saw_the_log(c, host)


@pytest.mark.parametrize(
    "link",
    [{"multicast_loss": 0.4}, {"loss": 0.2}, {"loss": 0.1, "burst": 4}, {"duplicates": 0.5}],
    ids=str,
)
@pytest.mark.parametrize("multicast", [True, False])
@pytest.mark.slow
def test_what_parity_cannot_mend_is_repaired_in_time(link, multicast):
    c = show(group=GROUP)
    host = watching(c, link={"latency": 0.02, "jitter": 0.03}, multicast=multicast)
    c.network.change("m", "s1", **link)
    c.run(30)
    assert_saw_the_log(c, host)


def alone(c):
    """Watches with no way back to the relay."""
    key = c.master.node.programme.key.hex()
    host = c.watch(Address(*GROUP, fingerprint=key))
    assert c.network.run_until(lambda: host.node.nearby, 4.5)
    return host


def test_parity_alone_mends_a_fifth_lost():
    c = show(group=GROUP)
    c.network.change("m", "s1", loss=0.2)
    host = alone(c)
    c.run(30)
    assert_saw_the_log(c, host)
    assert (c.network.bytes_sent("s1", "m"), host.node.transport) == (0, "multicast")


def test_what_comes_before_the_programme_is_kept():
    c = show(group=GROUP)
    address = Address(*GROUP, fingerprint=c.master.node.programme.key.hex())
    for number in range(1, 13):
        c.network.change("m", f"s{number}", loss=0.2)
        c.watch(address)
        c.run(0.17)
    c.run(8)
    assert [host.node.frozen_frames for host in c.spectators] == [0] * 12
    assert all(host.node.frames for host in c.spectators)


def test_a_mistyped_interface_is_refused():
    with pytest.raises(ServiceError, match="no interface nowhere0"):
        Multicast("nowhere0")
    assert Multicast("127.0.0.1").interface


@pytest.mark.parametrize("repair", [True, False])
def test_after_a_10_second_blackout_it_resumes(repair):
    c = show(group=GROUP)
    host = watching(c) if repair else alone(c)
    c.run(6)
    c.network.change("m", "s1", up=False)
    c.run(10)
    assert host.node.status is Status.MOVING
    c.network.change("m", "s1", up=True)
    c.run(8)
    if not repair:
        host.node.news()
    c.run(8)
    assert_saw_the_log(c, host, frozen=(8 if repair else 14) * 60)


def test_repeated_foreign_and_forged_shards_are_never_shown():
    c, random, old = show(group=GROUP), Random(1), []
    c.relay("foreign", group=GROUP, delay=1)

    def forge(data, source, target):
        if data[0] == PacketKind.SHARD and source[0] == "m":
            old.append(data)
            at = random.randrange(1, len(data))
            altered = data[:at] + random.randbytes(1) + data[at + 1 :]
            return random.choices([data, altered, random.choice(old)], [90, 5, 5])[0]
        return data

    c.network.tamper = forge
    host = watching(c)
    c.run(30)
    assert_saw_the_log(c, host)
    assert len(old) > 500


def test_a_relay_may_multicast_into_its_own_lan():
    c = show()
    c.relay("lan", "m", group=GROUP)
    c.run(5)
    host = watching(c, "lan")
    c.run(10)
    assert host.node.transport == "multicast"
    assert_saw_the_log(c, host)
