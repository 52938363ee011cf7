from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gameod.net.deflate import deflate
from gameod.net.delta import apply_delta, make_delta
from gameod.net.message import Malformed, encode


def noise(random, size):
    return random.randbytes(size)


def zeros(random, size):
    return bytes(size)


def tiles(random, size):
    """Four kinds, and mostly the first."""
    return random.randbytes(size).translate(bytes([0] * 220 + [1, 2, 3] * 12))


def records(random, size):
    return encode([(n, random.randrange(500), "tree", True) for n in range(size // 14)])


KINDS = [noise, zeros, tiles, records]
splices = st.tuples(st.floats(0, 1), st.integers(0, 3000), st.binary(max_size=40))


@given(st.sampled_from(KINDS), st.integers(0, 20_000), st.lists(splices, max_size=8))
def test_a_delta_gives_the_new_bytes_and_costs_about_what_was_put_in(kind, size, changes):
    before = after = kind(Random(size), size)
    for place, removed, inserted in changes:
        at = int(place * len(after))
        after = after[:at] + inserted + after[at + removed :]
    delta = make_delta(before, after)
    assert apply_delta(before, delta) == after
    assert len(delta) < 1100 * (len(changes) + 1)


@given(st.sampled_from(KINDS), st.sampled_from(KINDS), st.integers(0, 5000), st.integers(0, 5000))
def test_unrelated_states_round_trip(old_kind, new_kind, old_size, new_size):
    before, after = old_kind(Random(1), old_size), new_kind(Random(2), new_size)
    assert apply_delta(before, make_delta(before, after)) == after


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [34_000, 4_000_000])
def test_the_size_follows_the_change(kind, size):
    random = Random(0)
    before = kind(random, size)
    for count, removed, inserted in [
        (1, 1, 1),  # a byte changes
        (1, 1, 3),  # a number grows
        (1, 0, 100),
        (1, 100, 0),
        (20, 1, 1),
        (20, 1, 3),
        (20, 100, 0),
        (3, size // 10, 0),
    ]:
        after = bytearray(before)
        for _ in range(count):
            at = random.randrange(len(after))
            after[at : at + removed] = random.randbytes(inserted)
        delta = make_delta(before, bytes(after))
        assert apply_delta(before, delta) == after
        assert len(delta) <= 30 + count * (inserted + 40), (count, removed, inserted)


@pytest.mark.parametrize(
    "edits", [[(b"", -1, 1)], [(b"", 0, 2**20 + 1)], [(b"", 0, -1)], [(b"", 0)], "text"]
)
def test_an_impossible_delta_is_refused(edits):
    before = bytes(2**20)
    with pytest.raises(Malformed):
        apply_delta(before, deflate(before[-32_000:], encode(edits)))


def test_a_delta_cannot_make_a_state_of_any_size():
    before = bytes(2**20)
    edits = [(b"", 0, 2**20)] + [(b"", -(2**20), 2**20)] * 1000
    with pytest.raises(Malformed, match="more than 16 MiB"):
        apply_delta(before, deflate(before[-32_000:], encode(edits)))
