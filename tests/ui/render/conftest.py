from contextlib import closing

import pytest

from gameod.ui.render.displays import Offscreen
from gameod.ui.render.gpu import uploads
from gameod.ui.render.software import materials
from gameod.ui.render.world import content
from tests.ui.stagings import SIZE


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """Each frame takes in all that it can, so that a picture needs few on any machine."""
    monkeypatch.setattr(content, "DECODING_SECONDS", 60)
    monkeypatch.setattr(content, "FIRST_DECODING_SECONDS", 60)
    monkeypatch.setattr(uploads, "UPLOAD_SECONDS", 60)
    monkeypatch.setattr(materials, "REFRESH_SECONDS", 60)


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
