"""The rough poses of the bodies beyond a player's scope."""

from hypothesis import given
from hypothesis import strategies as st

from gameod.client.distant import DistantPoses
from gameod.game import Pose

PLAYERS = {1, 2, 3, 5, 8}
PLACES = st.dictionaries(st.integers(1, 9), st.tuples(st.integers(-5, 5), st.integers(-5, 5)))


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9), PLACES)))
def test_each_update_replaces_its_range_of_players(updates):
    distant, expected = DistantPoses(PLAYERS, step=10), {}
    for first, end, places in updates:
        covered = range(first, end or 10)
        numbers = [n for p in covered if p in places for n in (p, *places[p])]
        distant.take([first, end, *numbers])
        expected = {player: pose for player, pose in expected.items() if player not in covered}
        for player in PLAYERS.intersection(covered, places):
            expected[player] = Pose(*(10 * at + 5 for at in places[player]))
        assert dict(distant) == expected
        assert (len(distant), bool(distant)) == (len(expected), bool(expected))


@given(st.lists(st.lists(st.integers(-1, 9), max_size=11)))
def test_whatever_a_mirror_sends_each_player_has_at_most_one_pose(updates):
    distant = DistantPoses(PLAYERS, step=10)
    for numbers in updates:
        distant.take(numbers)
    assert list(distant) == sorted(dict(distant)) == [p for p in range(9) if p in distant]
