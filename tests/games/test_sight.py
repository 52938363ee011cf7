"""What racing's bots see is what is there."""

from hypothesis import given
from hypothesis import strategies as st

from gameod.game import Track
from gameod.games.racing import Racing
from gameod.games.racing.state import MAX_SPEED, METRE, MIN_SPEED, Car
from gameod.games.racing.traffic import MARGIN, Traffic, whereabouts

PLACES = st.integers(-100 * METRE, 500 * METRE)
TICKS = st.integers(0, 40)
CARS = st.builds(
    Car,
    PLACES,
    PLACES,
    heading=st.integers(0, 359),
    distance=st.integers(0, 200_000),
    speed=st.integers(MIN_SPEED, MAX_SPEED),
    hold=TICKS,
)
STATES = st.dictionaries(TICKS, CARS, min_size=1, max_size=3).map(lambda d: sorted(d.items()))
TRACKS = st.builds(Track, st.just(Racing().advance), st.just(0), STATES, resting=st.booleans())


@given(TRACKS, TICKS)
def test_a_car_is_seen_where_its_track_has_it(track, tick):
    car, distance = whereabouts(track, tick)
    assert (car.line, distance) == (track.at(tick).line, track.at(tick).distance)


@given(st.lists(TRACKS, max_size=4), TICKS, st.tuples(PLACES, PLACES), st.tuples(PLACES, PLACES))
def test_the_cars_near_a_box_are_those_whose_walls_and_margin_reach_it(tracks, tick, xs, ys):
    def reaches(track):
        points = [track.at(tick).position, *((car.x, car.y) for _, car in track.states)]
        return all(
            min(along) - MARGIN <= max(sides) and max(along) + MARGIN >= min(sides)
            for along, sides in zip(zip(*points, strict=True), (xs, ys), strict=True)
        )

    traffic = Traffic()
    traffic.renew(dict(enumerate(tracks)), tick)
    found = traffic.near((min(xs), min(ys), max(xs), max(ys)))
    assert sorted(found) == [player for player, track in enumerate(tracks) if reaches(track)]
