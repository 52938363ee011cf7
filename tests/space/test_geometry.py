import math
from fractions import Fraction

from hypothesis import given
from hypothesis import strategies as st

from gameod.space.geometry import HEADINGS, UNIT, Line, first_touch, within
from gameod.space.grid import Grid
from gameod.space.scenery import Scenery

headings = st.integers(0, 359)
places = st.integers(-50_000, 50_000)


def test_no_heading_is_near_a_tie_in_rounding():
    for degrees in range(360):
        exact = UNIT * math.cos(math.radians(degrees))
        assert abs(exact - HEADINGS[degrees][0]) < 0.4999
        assert HEADINGS[degrees - 180] == tuple(-unit for unit in HEADINGS[degrees])


@given(places, places, headings, headings, st.integers(1, 900), st.integers(0, 900))
def test_a_path_touches_a_wall_exactly_where_they_were_made_to_meet(x, y, a, b, here, there):
    if a % 180 == b % 180:
        b = (b + 1) % 360
    path = Line(*Line(x, y, a).point(-here), a)
    wall = Line(*Line(x, y, b).point(-there), b)
    assert first_touch(path, here - 1, here, wall, there) == here
    assert first_touch(path, here, here + 900, wall, there) is None
    assert first_touch(path, 0, here - Fraction(1, 10**9), wall, there) is None
    assert first_touch(path, 0, here, wall, there - Fraction(1, 10**9)) is None


@given(headings, st.booleans(), st.integers(-40, 40), st.integers(0, 30), st.integers(1, 30))
def test_a_path_along_a_wall_touches_its_nearest_point(heading, reverse, origin, length, end):
    path = Line(0, 0, heading)
    wall = Line(*path.point(origin), (heading + 180 * reverse) % 360)
    covered = [origin + (-step if reverse else step) for step in range(length + 1)]
    ahead = [at for at in covered if 0 < at <= end]
    assert first_touch(path, 0, end, wall, length) == (max(min(covered), 0) if ahead else None)


@given(places, places, headings, st.integers(0, 40))
def test_within_agrees_with_the_nearest_of_many_points(x, y, heading, end):
    line = Line(0, 0, heading)
    gap = min(math.dist((x, y), line.point(step / 8)) for step in range(8 * end + 1))
    assert within(x, y, math.ceil(gap), line, 0, end)
    assert gap < 200 or not within(x, y, int(gap) - 100, line, 0, end)


@given(*[places] * 4, st.fractions(0, 1, max_denominator=50), st.integers(0, 9000))
def test_the_grid_finds_a_segment_from_any_point_on_it(x0, y0, x1, y1, along, radius):
    grid = Grid(7000)
    grid.add(1, (x0, y0, x1, y1, radius))
    x, y = math.floor(x0 + (x1 - x0) * along), math.floor(y0 + (y1 - y0) * along) + radius
    assert grid.near((x, y, x, y, 0)) == [1]
    assert grid.near((90_000, 90_000, 90_001, 90_001, 0)) == []
    grid.discard(1)
    assert grid.near((x, y, x, y, 0)) == []


def test_scenery_moves_an_item_that_is_put_again():
    scenery = Scenery(10, lambda x: (x, 0, x, 0, 0))
    scenery.put(1, 5)
    generation = scenery.generation
    scenery.put(1, 500)
    assert (scenery.near((5, 0, 5, 0, 0)), scenery.near((500, 0, 500, 0, 0))) == ([], [500])
    assert scenery.generation > generation


def test_scenery_holds_and_finds_an_item_of_any_size():
    scenery, vast = Scenery(10, lambda extent: extent), 2**62
    items = (5, 5, 5, 5, 0), (0, 0, vast, 0, 0), (0, -vast, 0, 0, 0), (0, 0, 0, 0, vast)
    for key, item in enumerate(items):
        scenery.put(key, item)
    assert scenery.near((0, 0, 0, 0, 0)) == scenery.near((0, 0, vast, vast, 0)) == list(items)
    scenery.remove(1)
    assert items[1] not in scenery.near((0, 0, 0, 0, 0))
    scenery.clear()
    assert scenery.near((0, 0, 0, 0, 0)) == []


def test_a_grid_keeps_nothing_of_the_cells_that_have_emptied():
    grid = Grid(10)
    grid.add(-1, (0, 0, 0, 0, 0))
    for key in range(100):
        grid.add(key, (10 * key, 0, 10 * key + 25, 5, 3))
        grid.discard(key)
    assert grid.near((0, 0, 1000, 0, 20)) == [-1]
    assert list(grid._keys) == [(0, 0)]
