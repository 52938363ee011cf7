"""Plain files as units."""

import zlib
from random import Random

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gameod.content.codecs.files import FileDecoder, decode_file, encode_file
from gameod.content.codecs.unit import Kind, seal
from gameod.net.message import Malformed
from tests.content.samples import damaged

BODIES = encode_file(Random(0).randbytes(3000) + bytes(3000))


@given(st.binary(), st.integers(0, 9000), st.integers(0, 600_000))
@example(b"", 0, 0)
@example(b"", 0, 2**18)
@example(b"", 0, 2**22)
def test_any_file_comes_back_byte_for_byte(start, noise, zeros):
    data = start + bytes(zeros) + Random(noise).randbytes(noise)
    bodies = seal(Kind.FILE, encode_file(data)).bodies()
    assert decode_file(bodies) == data
    assert len(bodies[0]) <= 150


def test_part_of_a_file_is_never_given_as_the_whole():
    decoder = FileDecoder(BODIES[0])
    for body in BODIES[1:]:
        assert not decoder.complete
        with pytest.raises(Malformed, match="cut short"):
            decoder.data()
        decoder.refine(body)
    assert len(decoder.data()) == decoder.size == 6000


@given(st.data())
def test_damage_gives_malformed_or_a_file_of_the_stated_size(data):
    bodies, index = list(BODIES), data.draw(st.integers(0, len(BODIES) - 1))
    bodies[index] = data.draw(damaged(bodies[index]))
    try:
        assert len(decode_file(bodies)) == int.from_bytes(bodies[0][:4])
    except Malformed:
        assert bodies != BODIES


@pytest.mark.parametrize("size", [10, 2**20, 2**31])
def test_a_record_that_inflates_too_far_is_refused(size):
    with pytest.raises(Malformed):
        FileDecoder(size.to_bytes(4) + zlib.compress(bytes(2**20), wbits=-15))
