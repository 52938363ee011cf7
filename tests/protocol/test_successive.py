"""Decoding only the fields that changed gives what decoding the whole state does."""

from typing import Annotated

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gameod.game import Between, Player
from gameod.net.message import Malformed, encode
from gameod.protocol.codec.game_codec import Codec, RecordedCodec
from gameod.protocol.codec.successive import SuccessiveDecoder


@attrs.define
class Table:
    seats: dict[int, Player]
    _pot: float = attrs.field(validator=attrs.validators.ge(0))
    turn: Annotated[int, Between(0, 3)] = attrs.field(kw_only=True, default=0)
    cache: list[int] = attrs.field(init=False, factory=list)


SEATS = st.dictionaries(st.integers(1, 2), st.builds(Player, st.sampled_from(["ada", "bo"])))
TABLES = st.builds(Table, SEATS, st.sampled_from([0, 0.0, -0.0, 1]), turn=st.integers(0, 3))
FALSE = [[{}, -1, 0], [{}, 0, 4], [{}, 0], [{}, 0, 0, 0], [{1: 2}, 0, 0], {}, None]


@given(st.lists(TABLES | st.sampled_from(FALSE)))
def test_each_state_is_read_or_refused_whatever_came_before(tables):
    codec = Codec(Table)
    decoder = SuccessiveDecoder(Table, codec)
    for table in tables:
        if isinstance(table, Table):
            assert repr(decoder.decode(codec.encode(table))) == repr(table)
        else:
            with pytest.raises(Malformed):
                decoder.decode(encode(table))


def test_a_field_that_has_not_changed_is_not_made_again():
    codec = Codec(Table)
    decoder = SuccessiveDecoder(Table, codec)
    first, second = (decoder.decode(codec.encode(Table({1: Player("ada")}, n))) for n in (1, 2))
    assert first.seats is second.seats
    assert first != second


def test_a_union_and_an_earlier_recording_are_read():
    either = Codec(Table | Player)
    ada = Player("ada")
    assert SuccessiveDecoder(Table | Player, either).decode(either.encode(ada)) == ada
    recorded = RecordedCodec(Table, "world", public=True)
    assert SuccessiveDecoder(Table, recorded).decode(encode([{}, 5])) == Table({}, 5)
