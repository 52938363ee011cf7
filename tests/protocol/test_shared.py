"""The clients of one process share what they decode, where none of them can change it."""

import tracemalloc
import weakref

from attrs import define, frozen
from hypothesis import given
from hypothesis import strategies as st

from gameod.games.racing import Racing
from gameod.net.memo import ENTRY_BYTES, Memo
from gameod.protocol.codec.game_codec import Codec
from gameod.protocol.codec.shared import shared_codecs, shared_decoder
from gameod.testing import Cluster


@define
class Bag:
    coins: int


@frozen
class Painting:
    pixels: bytes


def test_two_clients_hold_one_copy_of_a_car_and_each_its_own_world():
    c = Cluster(Racing(), 1)
    one, other = (c.join("a").node for _ in range(2))
    assert c.network.run_until(lambda: all(n.nearby and n.nearby.tracks for n in (one, other)), 10)
    c.run(0.2)
    ours, theirs = (client.nearby.tracks[one.me].states[0][1] for client in (one, other))
    assert ours is theirs
    assert one.nearby.world.scores is not other.nearby.world.scores


def test_a_change_to_a_decoded_value_reaches_no_other_reader():
    codec = Codec(Bag)
    decode, data = shared_decoder(codec), codec.encode(Bag(1))
    decode(data).coins = 2
    assert decode(data) == Bag(1)


def test_the_old_versions_of_a_large_item_are_not_kept():
    codec = Codec(Painting)
    decode = shared_decoder(codec)
    tracemalloc.start()
    try:
        for shade in range(100):
            painting = Painting(bytes([shade]) * 100_000)
            assert decode(codec.encode(painting)) == painting
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 1_000_000


@given(st.lists(st.integers(0, 400)))
def test_a_memo_gives_its_functions_results_and_stays_within_its_capacity(sizes):
    capacity = 400
    memo = Memo(bytes, lambda size, _: size, capacity)
    for size in sizes:
        assert memo[size] == bytes(size)
        assert (size in memo) == (ENTRY_BYTES + size <= capacity)
        assert sum(ENTRY_BYTES + kept for kept in memo) <= capacity


def test_a_game_that_nobody_plays_is_not_kept():
    game = Racing()
    codecs, kept = shared_codecs(game), weakref.ref(game)
    assert shared_codecs(game) is codecs
    del game, codecs
    assert kept() is None
