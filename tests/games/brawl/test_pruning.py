import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.games.brawl import Brawl
from gameod.games.brawl.ruins.plan import GIFTS, Gift
from gameod.games.brawl.state import BLASTER, LANCE, Fire, Order
from gameod.testing import check_game
from tests.games.brawl.staging import Staged, X, Y, scripted, told

CHARGE = next(at for gift, at in GIFTS if gift is Gift.CHARGE)


class Eager(Staged):
    def obsolete(self, run, nearby):
        return True


def wandering(headings, every):
    def script(player, tick):
        heading = headings[(tick // every + player) % len(headings)]
        if tick % every == 0:
            return Order(10 * heading, 0, heading, 100)
        return Fire((BLASTER, LANCE)[player % 2], 10 * heading) if tick % 11 == 1 else None

    return script


@settings(max_examples=15)
@given(
    st.sampled_from([CHARGE, (X + 6000, Y)]),
    st.lists(st.tuples(st.integers(-2200, 2200), st.integers(-2200, 2200)), min_size=2, max_size=2),
    st.lists(st.integers(0, 359), min_size=2, max_size=6, unique=True),
    st.integers(2, 12),
    st.sampled_from([15, 40]),
)
def test_pruning_changes_no_outcome_by_a_pickup_or_the_beacons_edge(
    at, offsets, ways, every, ticks
):
    places = [(at[0] + x, at[1] + y, 0) for x, y in offsets]
    backlog = scripted(places, 160, wandering(ways, every))
    assert backlog.outcomes(pruned=True, ticks=ticks, phase=7) == backlog.single_server


@pytest.mark.parametrize(
    ("start", "kind"), [((CHARGE[0] - 3000, CHARGE[1]), "pickup"), ((X - 12_000, Y), "point")]
)
def test_without_the_envelope_it_would(start, kind):
    careful, eager = (
        scripted([(*start, 0)], 135, wandering([5, 355], 3), game) for game in (Staged, Eager)
    )
    assert told(careful, kind)
    assert careful.outcomes(phase=7) == careful.single_server
    assert careful.dropped > careful.events / 2
    assert eager.outcomes(phase=7) != eager.single_server


@pytest.mark.slow
def test_it_passes_the_authors_check():
    check_game(Brawl, rules=["match_seconds=4", "pause_seconds=0"], stories=5, seconds=5)
