"""The stand-in's `Rect`, `Vector2`, `Color` and constants give what pygame's do."""

import operator

import pygame
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.browser.standins import pygame as stand_in
from gameod.browser.standins.pygame.colordict import THECOLORS

pytestmark = pytest.mark.skipif(
    getattr(pygame, "IS_CE", False), reason="pygame-ce rounds differently from pygame"
)

numbers = st.integers(-40, 40) | st.integers(-160, 160).map(lambda quarters: quarters / 4)
points = st.tuples(numbers, numbers)
sides = st.integers(0, 40)
boxes = st.tuples(numbers, numbers, sides, sides)
shares = st.integers(-2, 10).map(lambda eighths: eighths / 8)
colours = st.tuples(*[st.integers(0, 255)] * 4)
few = settings(max_examples=25)


def plain(value):
    if hasattr(value, "__len__"):
        return [each for part in value for each in plain(part)]
    return [value]


def result(module, kind, start, use):
    """What `use` returns or raises, and what it leaves in the value."""
    value = getattr(module, kind)(start)
    try:
        returned = use(value)
    except (ValueError, ZeroDivisionError) as error:
        return [type(error).__name__]
    return [*plain(returned), *plain(value)]


def assert_alike(kind, start, use, tolerance=1e-9):
    expected = result(pygame, kind, start, use)
    assert result(stand_in, kind, start, use) == pytest.approx(expected, abs=tolerance)


RECT_METHODS = {
    **dict.fromkeys(("move", "move_ip", "inflate", "inflate_ip", "collidepoint"), points),
    **dict.fromkeys(("clamp", "clamp_ip", "clip", "union", "union_ip", "update"), boxes),
    **dict.fromkeys(("contains", "colliderect"), boxes),
    **dict.fromkeys(("collidelist", "collidelistall", "unionall"), st.lists(boxes, max_size=4)),
    "scale_by": st.sampled_from([0.5, 1, 1.5, 2, 3]),
}


@few
@given(start=boxes, arguments=st.fixed_dictionaries(RECT_METHODS))
def test_the_methods_of_a_rect(start, arguments):
    for name, argument in arguments.items():
        assert_alike("Rect", start, operator.methodcaller(name, argument))


@given(start=st.tuples(numbers, numbers, numbers, numbers), point=points)
def test_the_attributes_of_a_rect(start, point):
    lines = "x y w h left top right bottom centerx centery width height"
    corners = (
        "topleft midtop topright midleft center midright bottomleft midbottom bottomright size"
    )
    for names, value in (lines, point[0]), (corners, point):
        for name in names.split():
            assert_alike("Rect", start, operator.attrgetter(name))
            assert_alike("Rect", start, lambda rect, n=name, v=value: setattr(rect, n, v))
    assert_alike("Rect", start, operator.methodcaller("normalize"))
    assert repr(stand_in.Rect(start)) == repr(pygame.Rect(start))


@given(size=st.tuples(*[st.integers(1, 2000)] * 2), room=st.tuples(*[st.integers(1, 2000)] * 4))
def test_a_rect_is_fitted(size, room):
    # pygame divides in single precision, so it is sometimes a pixel short.
    assert_alike("Rect", (0, 0, *size), operator.methodcaller("fit", room), tolerance=1)


@pytest.mark.parametrize(
    "line", [(0, 15, 40, 15), (0, 0, 40, 40), (12, 12, 14, 18), (0, 0, 40, 0), (15, 40, 15, 0)]
)
def test_a_line_is_clipped(line):
    assert_alike("Rect", (10, 10, 10, 10), operator.methodcaller("clipline", line))


VECTOR_METHODS = {
    **dict.fromkeys(("dot", "cross", "distance_to", "distance_squared_to"), st.tuples(points)),
    **dict.fromkeys(("angle_to", "reflect", "reflect_ip", "project"), st.tuples(points)),
    **dict.fromkeys(("length", "length_squared", "normalize", "normalize_ip"), st.just(())),
    **dict.fromkeys(("as_polar", "is_normalized", "copy"), st.just(())),
    **dict.fromkeys(("rotate", "rotate_ip"), st.tuples(st.integers(-48, 48).map(lambda n: n * 15))),
    **dict.fromkeys(("rotate_rad", "scale_to_length", "clamp_magnitude"), st.tuples(sides)),
    **dict.fromkeys(("move_towards", "move_towards_ip"), st.tuples(points, numbers)),
    "from_polar": st.tuples(points),
    "lerp": st.tuples(points, shares),
}


@few
@given(start=points, arguments=st.fixed_dictionaries(VECTOR_METHODS))
def test_the_methods_of_a_vector(start, arguments):
    for name, values in arguments.items():
        assert_alike("Vector2", start, operator.methodcaller(name, *values))


@given(start=points, other=points, number=numbers)
def test_the_arithmetic_of_a_vector(start, other, number):
    for operation in operator.add, operator.sub, operator.mul, operator.iadd, operator.eq:
        assert_alike("Vector2", start, lambda vector, op=operation: op(vector, other))
    for operation in operator.mul, operator.truediv, operator.floordiv, operator.imul:
        assert_alike("Vector2", start, lambda vector, op=operation: op(vector, number))
    assert_alike("Vector2", start, lambda vector: other - vector)
    assert_alike("Vector2", start, lambda vector: number * -vector)
    assert_alike("Vector2", start, lambda vector: vector.elementwise() * type(vector)(other))
    assert_alike("Vector2", start, bool)
    assert repr(stand_in.Vector2(start)) == repr(pygame.Vector2(start))


@given(start=colours, other=colours, share=shares)
def test_colours(start, other, share):
    assert_alike("Color", start, operator.methodcaller("lerp", other, share))
    assert_alike("Color", start, operator.attrgetter("hsva", "hsla"), tolerance=1e-6)
    assert_alike("Color", start, operator.methodcaller("grayscale"))
    hsva = other[0], other[1] % 101, other[2] % 101, 100
    assert_alike("Color", start, lambda colour: setattr(colour, "hsva", hsva), tolerance=1)
    assert_alike("Color", start, lambda colour: setattr(colour, "hsla", hsva), tolerance=1)
    for operation in operator.add, operator.sub, operator.mul, operator.floordiv, operator.eq:
        assert_alike("Color", start, lambda colour, op=operation: op(colour, type(colour)(other)))


def test_the_names_of_colours():
    assert pygame.colordict.THECOLORS.items() <= THECOLORS.items()
    for name in "Light Sky Blue", "#0d1016", "#11223344", "0xFF8000", 0x11223344:
        assert tuple(stand_in.Color(name)) == tuple(pygame.Color(name))
    for wrong in "reed", "#12345", (256, 0, 0), (1, 2), None:
        with pytest.raises(ValueError, match="invalid color"):
            stand_in.Color(wrong)


def test_the_constants():
    ours = {name: value for name, value in vars(stand_in).items() if isinstance(value, int)}
    assert ours == {name: getattr(pygame, name) for name in ours}
    assert {name for name in dir(pygame) if name.startswith(("K_", "KSCAN_"))} <= ours.keys()
