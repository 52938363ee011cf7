import pytest
from hypothesis import given
from hypothesis import strategies as st

from gameod.game import Player
from gameod.protocol.codec.game_codec import Codec, WrongType

players = st.builds(Player, st.sampled_from(["ada", "bob"]), ready=st.booleans())


@given(st.lists(st.tuples(st.integers(1, 3), st.none() | players), max_size=12))
def test_a_roster_that_is_changed_in_place_is_encoded_as_it_now_is(changes):
    codec, roster = Codec(dict[int, Player]), {}
    for number, player in changes:
        if player is None:
            roster.pop(number, None)
        else:
            roster[number] = player
        assert list(codec.decode(codec.encode(roster)).items()) == list(roster.items())


def test_a_roster_with_something_else_in_it_is_refused_every_time():
    codec, roster = Codec(dict[int, Player]), {1: "ada"}
    for _ in range(2):
        with pytest.raises(WrongType):
            codec.encode(roster)
