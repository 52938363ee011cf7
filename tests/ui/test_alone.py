"""A game alone stands still behind its menu, and hurries while the player is out."""

import time

import pytest

from gameod.game import TICK_RATE
from gameod.online import connect
from gameod.runtime.variable_speed import VariableSpeedLoop
from gameod.ui.app.app import SKIP_SPEED, App
from tests.ui.runners import GAME, wait, world_of
from tests.ui.seats import down, give, tap
from tests.ui.test_menus import choose


@pytest.fixture
def app():
    with App(GAME) as app:
        app.settings.window = 320, 180
        choose(app, "Play alone")
        choose(app, "Start")
        wait(app, lambda: app.match and world_of(app).ticks)
        yield app


def pass_seconds(app, seconds):
    end = time.monotonic() + seconds
    wait(app, lambda: time.monotonic() > end)


def test_the_menu_stops_the_server_and_the_player_alike(app):
    give(app, *tap("ESCAPE"))
    assert (app.menu.title, app.match.alone) == ("Paused", True)
    app.step()
    paused_at = app.match.client.own_tick
    pass_seconds(app, 2)
    # What was on its way may still correct the clock, but by far less than the pause has lasted.
    assert app.match.client.own_tick < paused_at + TICK_RATE
    assert world_of(app).ticks < paused_at + TICK_RATE
    choose(app, "Resume")
    wait(app, lambda: world_of(app).ticks > paused_at + TICK_RATE)


def test_it_runs_fast_once_the_player_is_out_unless_someone_else_comes(app):
    give(app, down("RIGHT"))
    wait(app, lambda: app.session.speed == SKIP_SPEED)
    with connect(app.session.servers.addresses[0], name="bo"):
        wait(app, lambda: app.session.guests == ["bo"])
        give(app, *tap("ESCAPE"))
        assert (app.session.speed, app.menu.title, app.match.alone) == (1, "Menu", False)


def test_a_process_that_hears_late_of_a_pause_comes_to_the_same_time(monkeypatch):
    moment = [time.perf_counter()]
    early, late = VariableSpeedLoop(), VariableSpeedLoop()
    monkeypatch.setattr(time, "perf_counter", lambda: moment[0])
    moment[0] += 10
    apart, paused = early.now() - late.now(), moment[0]
    early.set_speed(0, paused)
    moment[0] += 1
    ran_to = late.now()
    late.set_speed(0, paused)
    assert late.now() == ran_to
    for loop in early, late:
        loop.set_speed(4, moment[0])
    before = early.now()
    moment[0] += 1
    assert early.now() - before == pytest.approx(4)
    assert early.now() - late.now() == pytest.approx(apart, abs=1e-4)
