import pytest
from hypothesis import given
from hypothesis import strategies as st

from gameod.protocol.codec.game_codec import Codec
from gameod.space import Fixed, TileMap

ROOM = TileMap(
    """
    ......
    ..#...
    ......
    """,
    tile=10,
)
maps = st.lists(st.text("...#", min_size=6, max_size=6), min_size=6, max_size=6).map(
    lambda rows: TileMap(rows, 10)
)
speeds = st.integers(-4, 4) | st.integers(-40, 40)
ticks = st.integers(0, 40)


def walls_under(tiles, x, y, radius):
    columns = range((x - radius) // 10, (x + radius - 1) // 10 + 1)
    rows = range((y - radius) // 10, (y + radius - 1) // 10 + 1)
    return {(column, row) for column in columns for row in rows if tiles.is_wall(column, row)}


def creep(tiles, x, y, dx, dy, radius):
    """One tick, a unit at a time."""
    for step_x, step_y, count in ((dx > 0) - (dx < 0), 0, dx), (0, (dy > 0) - (dy < 0), dy):
        for _ in range(abs(count)):
            if not walls_under(tiles, x + step_x, y + step_y, radius):
                x, y = x + step_x, y + step_y
    return x, y


@given(maps, st.integers(0, 5), st.integers(0, 5), speeds, speeds, ticks, st.integers(1, 5))
def test_it_goes_where_creeping_would(tiles, column, row, dx, dy, count, radius):
    tiles = tiles.with_tile(column, row, ".")
    start = place = 10 * column + 5, 10 * row + 5
    for _ in range(count):
        place = creep(tiles, *place, dx, dy, radius)
    assert tiles.slide(*start, dx, dy, count, radius) == place


@pytest.mark.parametrize("kind", [int, float, Fixed])
@given(maps, st.tuples(*[st.floats(0, 60)] * 2, *[st.floats(-15, 15)] * 2), ticks, ticks)
def test_two_slides_equal_one_from_anywhere(kind, tiles, numbers, first, second):
    x, y, dx, dy = map(kind, numbers)
    halfway = tiles.slide(x, y, dx, dy, first, (3, 7))
    whole = tiles.slide(x, y, dx, dy, first + second, (3, 7))
    assert tiles.slide(*halfway, dx, dy, second, (3, 7)) == whole
    assert {type(number) for number in whole} == {kind}


def test_no_speed_passes_a_wall_and_a_long_time_costs_nothing():
    assert ROOM.slide(5, 15, 10**18, 0, 1, 4) == (16, 15)
    assert ROOM.slide(5.0, 15.0, 0.001, 0.0, 10**12, 4) == (16, 15)


def test_it_slides_along_a_wall_and_round_its_corner():
    assert ROOM.slide(15, 15, 2, 1, 5, 4) == (16, 20)
    assert ROOM.slide(15, 15, 2, 1, 99, 4) == (56, 26)


def test_a_map_can_be_part_of_a_body():
    codec, opened = Codec(TileMap), ROOM.with_tile(2, 1, ".")
    assert codec.decode(codec.encode(opened)).slide(5, 15, 3, 0, 99, 4) == (56, 15)


def test_a_ragged_map_is_refused():
    with pytest.raises(ValueError, match="row 1 of the map has 2 tiles, and row 0 3"):
        TileMap("... ..", 10)
