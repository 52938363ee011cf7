import hashlib
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gameod import space

WIDE = st.floats(-1e5, 1e5)
POSITIVE = st.floats(1e-9, 1e9)
ARGUMENTS = {
    "sin": [WIDE],
    "cos": [WIDE],
    "tan": [st.floats(-9, 9)],
    "atan": [WIDE],
    "asin": [st.floats(-1, 1)],
    "acos": [st.floats(-1, 1)],
    "atan2": [WIDE.map(lambda y: y + 0.0), WIDE.map(lambda x: x + 0.0)],
    "hypot": [WIDE, WIDE],
    "dist": [st.tuples(WIDE, WIDE)] * 2,
    "exp": [st.floats(-2000, 700)],
    "log": [POSITIVE],
    "power": [POSITIVE, st.floats(-9, 9)],
}


@pytest.mark.parametrize("name", ARGUMENTS)
@given(st.data())
def test_each_agrees_with_the_maths_library(name, data):
    arguments = [data.draw(strategy) for strategy in ARGUMENTS[name]]
    expected = getattr(math, name, math.pow)(*arguments)
    assert getattr(space, name)(*arguments) == pytest.approx(expected, rel=2e-14, abs=1e-20)


def test_the_usual_cases_are_exact():
    assert (space.sin(0), space.cos(0), space.sin(math.pi / 2), space.cos(math.pi)) == (0, 1, 1, -1)
    assert (space.atan2(0, 0), space.atan2(-0.0, -1), space.hypot(3, 4)) == (0, math.pi, 5)
    assert (space.power(-2, 3), space.power(0, 0.5), space.power(2, -2)) == (-8, 0, 0.25)
    assert abs(space.sin(1e300)) <= 1


def test_the_bits_never_change_since_mirrors_and_recordings_rely_on_them():
    numbers = [n / 7 for n in range(1, 200)]
    functions = space.sin, space.cos, space.atan, space.exp, space.log
    text = " ".join(function(x).hex() for function in functions for x in numbers)
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "59a1d44293ed7343"


def test_dice_throw_floats_evenly():
    dice = space.Dice(1)
    throws = [dice.uniform_float(-1, 3) for _ in range(4000)]
    assert {type(throw) for throw in throws} == {float}
    assert len(set(throws)) == len(throws)
    for low in range(-1, 3):
        assert 900 < sum(low <= throw < low + 1 for throw in throws) < 1100
