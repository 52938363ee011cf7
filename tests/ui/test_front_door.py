"""Each game's own title and menus, and what its host can do."""

import sys

import numpy as np
import pygame
import pytest
import segno

from gameod.daemons.hosting.pipe import HostReport
from gameod.daemons.local import LocalMirrors
from gameod.launch import launch
from gameod.online import Status, connect
from gameod.ui import notices
from gameod.ui.app.app import App
from gameod.ui.app.session import Session
from gameod.ui.app.title_screen import title_of
from gameod.ui.toolkit import window
from gameod.ui.toolkit.canvas import Canvas
from gameod.ui.toolkit.palette import ALARM
from tests.ui.runners import GAME, LaneSketch, wait, world_of
from tests.ui.seats import give, tap, typed
from tests.ui.test_menus import choose


def corner(app):
    return tuple(app.window.picture().get_at((3, 3)))[:3]


def test_a_program_without_arguments_opens_on_its_title_over_its_own_game(monkeypatch):
    def run(app):
        wait(app, lambda: corner(app)[1] > 100)
        seen.append((title_of(app.game), app.menu.focused.label, app.session))

    seen = []
    monkeypatch.setattr(App, "run", run)
    monkeypatch.setattr("gameod.cli.commands.play.exit_on_sigterm", lambda: None)
    monkeypatch.setattr(sys, "argv", ["runners.py"])
    with pytest.raises(SystemExit, match="0"):
        launch(GAME)
    assert seen == [("Lane Runners", "Play alone", None)]


def test_a_sketch_may_draw_its_own_backdrop(monkeypatch):
    monkeypatch.setattr(LaneSketch, "backdrop", lambda self, screen, seconds: screen.fill("red"))
    with App(GAME) as app:
        app.step()
        assert corner(app)[0] > 240


def test_each_offered_game_can_be_chosen_and_a_broken_one_says_why():
    with App(offered=["racing", "brawl", "absent"]) as app:
        choose(app, "Game")
        assert (app.game_name, "beacon" in app.menu.note) == ("brawl", True)
        give(app, *tap("RIGHT"))
        assert (app.game_name, "not installed" in app.menu.problem) == ("brawl", True)


@pytest.fixture
def hosting(monkeypatch):
    """As *Host a game*, but the server listens on loopback alone."""
    monkeypatch.setattr(Session, "hosting", True)
    monkeypatch.setattr(LocalMirrors, "private", False)
    with App(GAME) as app:
        servers = app.servers
        app.servers = lambda **options: servers(**{**options, "public": False, "port": 0})
        for label in "Host a game", "Your choices":
            choose(app, label)
        give(app, *tap("BACKSPACE"), typed("7"), *tap("RETURN"))
        choose(app, "Start hosting")
        wait(app, lambda: app.match and app.menu.title == "Your guests")
        yield app


def test_a_host_invites_kicks_and_is_warned_before_ending_it_for_others(hosting):
    def guest(name):
        connection = connect(app.session.invites[0], name=name)
        wait(app, lambda: name in app.session.guests or connection.client.problem)
        return connection

    app = hosting
    wait(app, lambda: world_of(app).places == {app.match.client.me: 7})
    with guest("bo") as bo, guest("cy") as cy:
        choose(app, "bo")
        choose(app, "Kick, and keep out of this game")
        wait(app, lambda: bo.client.status is Status.CLOSED and app.session.guests == ["cy"])
        with guest("bo") as again:
            assert "banned" in again.client.problem
        give(app, pygame.event.Event(pygame.QUIT))
        assert (app.running, app.menu.title) == (True, "End the game?")
        assert "cy" in app.menu.note
        choose(app, "Keep playing")
        choose(app, "cy")
        choose(app, "Kick")
        wait(app, lambda: cy.client.status is Status.CLOSED and not app.session.guests)
    give(app, pygame.event.Event(pygame.QUIT))
    assert not app.running


def test_players_see_that_a_referee_holds_the_match(seat, monkeypatch):
    def labels_after(verb):
        seat.cluster.admin("a", verb)
        seat.cluster.run(2)
        labels.clear()
        seat.frame()
        return labels

    labels = []
    monkeypatch.setattr(Canvas, "label", lambda self, spans, *_: labels.append(spans[0][0]))
    assert notices.HELD in labels_after("hold")
    assert notices.HELD not in labels_after("start")


def test_a_host_is_told_plainly_when_the_router_cannot_be_opened(hosting, monkeypatch):
    words = "Guests from the internet cannot join: no router answered."
    report = HostReport(internet=words, internet_failed=True, outlives_host=True)
    monkeypatch.setattr(LocalMirrors, "report", report)
    assert hosting.menu.status() == [(words, ALARM)]
    with connect(hosting.session.invites[0], name="bo"):
        wait(hosting, lambda: hosting.session.guests)
        give(hosting, pygame.event.Event(pygame.QUIT))
        assert not hosting.running, "there is no warning, since the match would go on"


def test_the_hosts_choices_reach_the_server_and_a_guest_runs_no_mirror_unasked(monkeypatch):
    sessions = []
    with App(GAME) as app:
        monkeypatch.setattr(app, "begin", sessions.append)
        for label in "Host a game", "Guests from", "Start hosting":
            choose(app, label)
        for label in "Guests from", "Guests' mirrors", "Start hosting":
            choose(app, label)
        assert "gateway" in app.menu.problem
        give(app, *tap("DOWN", "DOWN", "DOWN"), typed("gate.test:9"), *tap("RETURN"))
        assert "Set a password" in app.menu.problem
        give(app, *tap("UP", "UP"), typed("sesame"), *tap("RETURN"))
        app.back()
        choose(app, "Join a game")
        give(app, typed("host.test"))
        for label in "Join", "Run a mirror", "Join":
            choose(app, label)
    by_router, by_gateway = (session.servers.options for session in sessions[:2])
    assert (by_router.router, by_router.gateway, by_router.friends) == (True, None, False)
    assert (by_gateway.router, str(by_gateway.gateway)) == (False, "gate.test:9")
    assert by_gateway.friends is True
    assert [bool(session.mirror) for session in sessions[2:]] == [False, True]


def test_a_host_of_browsers_is_shown_their_link_as_a_qr_code(hosting, monkeypatch):
    link = hosting.session.servers.addresses[0].link()
    monkeypatch.setattr(LocalMirrors, "links", lambda _: [link])
    wait(hosting, lambda: hosting.session.links)
    choose(hosting, "Copy the link for browsers")
    assert window.paste() == link
    red = pygame.surfarray.array_red(hosting.window.picture())[690:, 30:240].T
    rows, columns = np.nonzero(red == 255)
    shown = red[rows.min() : rows.max() : 4, columns.min() : columns.max() : 4] == 0
    assert shown.tolist() == [list(map(bool, row)) for row in segno.make(link, "l").matrix_iter()]
