import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gameod.server.players.proximity import near_pairs

PLACES = st.tuples(st.integers(-9, 9), st.integers(-9, 9))
SIZES = st.tuples(st.integers(0, 12), st.integers(0, 12))


@given(st.lists(PLACES, min_size=1), st.lists(st.tuples(PLACES, SIZES), min_size=1))
def test_the_sweep_finds_the_pairs_that_measuring_all_would(points, shapes):
    boxes = [(x, y, x + width, y + height) for (x, y), (width, height) in shapes]
    gaps = [
        (point, box, max(x0 - x, 0, x - x1) ** 2 + max(y0 - y, 0, y - y1) ** 2)
        for point, (x, y) in enumerate(points)
        for box, (x0, y0, x1, y1) in enumerate(boxes)
    ]
    near = near_pairs(np.array(points, float), np.array(boxes, float), radius=5)
    assert sorted(zip(*near, strict=True)) == [pair for pair in gaps if pair[2] <= 25]
