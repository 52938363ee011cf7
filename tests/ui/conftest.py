import pytest

from gameod.ui.app.app import App
from tests.ui.seats import Seat


@pytest.fixture(autouse=True)
def headless(monkeypatch, tmp_path):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    monkeypatch.setenv("GAMEOD_HOME", str(tmp_path))


@pytest.fixture
def app():
    with App() as app:
        yield app


@pytest.fixture
def seat():
    seat = Seat()
    yield seat
    seat.window.close()
