"""Lines that are drawn in bulk."""

import numpy as np
import pygame
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.ui.render.software import line_drawing

SIZE = 61, 40
WHITE = np.array([0xFFFFFF], np.uint32)
POINTS = st.tuples(st.floats(-2, SIZE[0] + 2), st.floats(-2, SIZE[1] + 2))


def column(point):
    return np.array(point, float)[:, None]


def painted(draw, a, b, *args):
    surface = pygame.Surface(SIZE, depth=32)
    draw(surface, column(a), column(b), *args)
    return pygame.surfarray.array3d(surface)[..., 0]


@settings(max_examples=60)
@given(POINTS, POINTS, st.integers(1, 4))
def test_a_line_stays_by_its_segment_and_never_wraps_round_an_edge(a, b, width):
    start, along = complex(*a), complex(*b) - complex(*a)
    for red in (
        painted(line_drawing.solid, a, b, WHITE, width),
        painted(line_drawing.smooth, a, b, (255, 0, 0), (0, 0, 0)),
        painted(line_drawing.upright, a, b, WHITE, np.array([width])),
    ):
        x, y = np.nonzero(red)
        offsets = x + 0.5 + (y + 0.5) * 1j - start
        shares = ((offsets * along.conjugate()).real / max(abs(along) ** 2, 1e-9)).clip(0, 1)
        assert (abs(offsets - shares * along) < width + 4).all()


def test_a_line_is_unbroken_and_of_its_width_either_way_round():
    for a, b in ((5, 8), (50, 30)), ((50, 30), (5, 8)):
        assert (painted(line_drawing.solid, a, b, WHITE, 3) > 0).sum(1)[5:51].tolist() == [3] * 46
    steep = painted(line_drawing.solid, (20, 5), (30, 35), WHITE, 2)
    assert (steep > 0).sum(0)[5:36].tolist() == [2] * 31


def test_a_smooth_line_has_the_same_light_in_every_column():
    red = painted(line_drawing.smooth, (5, 8), (50, 19), (240, 0, 0), (0, 0, 0))
    assert np.abs(red.sum(1)[5:51].astype(int) - 240).max() <= 2
    assert len(np.unique(red)) > 10


def test_the_top_of_a_near_band_covers_the_foot_of_a_far_one():
    surface, colours = pygame.Surface(SIZE, depth=32), np.array([1, 2], np.uint32)
    a, b = np.array([(0, 0), (20.5, 22.5)]), np.array([(60, 60), (20.5, 22.5)])
    line_drawing.upright(surface, a, b, colours, np.array([3, 4]))
    assert pygame.surfarray.array2d(surface)[30, 17:24].tolist() == [0, 1, 2, 2, 2, 2, 0]
