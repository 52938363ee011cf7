from contextlib import closing

import pytest

from gameod.ui.render.displays import Offscreen
from tests.ui.stagings import SIZE


@pytest.fixture(scope="module")
def gl():
    """Mesa compiles shaders for seconds, so the tests that take this are slow."""
    with closing(Offscreen(SIZE, "gl")) as screen:
        if not screen.screen:
            pytest.skip("needs OpenGL without a window, as Mesa's EGL gives it")
        yield screen


@pytest.fixture
def software():
    return Offscreen(SIZE, "software")


@pytest.fixture(params=["software", pytest.param("gl", marks=pytest.mark.slow)])
def screen(request):
    return request.getfixturevalue(request.param)
