import json

import pygame
import pytest

from gameod.daemons.local import LocalMirrors
from gameod.online import Browsing
from gameod.ui.app.app import App
from gameod.ui.toolkit import window
from tests.processes import until
from tests.ui.seats import button, down, give, tap, typed


def choose(app, label):
    for _ in range(20):
        if app.menu.focused.label == label:
            return give(app, *tap("RETURN"))
        give(app, *tap("DOWN"))
    raise AssertionError(f"there is no row {label!r}")


def test_an_action_has_two_keys_and_a_button(app):
    for label in ("Settings", "Keys and gamepad", "90° left"):
        choose(app, label)
    give(app, *tap("ESCAPE", "RIGHT", "RETURN", "J", "RETURN"), *button(pygame.CONTROLLER_BUTTON_X))
    app.step()
    assert app.controls.bindings["hard_left"] == ["Q", "J", "pad:x"]
    give(app, *tap("LEFT", "DELETE"))
    app.step()
    assert app.controls.bindings["hard_left"] == ["J", "pad:x"]


def test_a_name_and_rebound_keys_persist(tmp_path):
    with App() as app:
        give(app, *tap("UP", "UP"), typed("ż你"))
        for label in ("Settings", "Keys and gamepad", "Steer left"):
            choose(app, label)
        give(app, *tap("E"))
    assert json.loads((tmp_path / "settings.json").read_bytes())["version"] == 1
    with App() as app:
        assert app.settings.name == "Playerż你"
        assert app.controls.bindings["left"] == ["E", "A", "pad:stick_left"]
        assert "E" not in app.controls.bindings["hard_right"]


@pytest.mark.parametrize(
    "text", ['{"version": 1, "na', '{"version": 2}', '{"version":1,"bots":-1}']
)
def test_settings_that_cannot_be_read_are_named_and_kept(tmp_path, text):
    (tmp_path / "settings.json").write_text(text)
    with App() as app:
        assert "settings.json" in app.menu.problem
        give(app, *tap("UP", "RIGHT"))
        assert app.settings.colour == 1
    assert (tmp_path / "settings.json").read_text() == text


def test_a_name_with_an_invisible_character_is_refused(app):
    give(app, *tap("UP", "UP"), typed("\u200b"))
    choose(app, "Play alone")
    assert "U+200B" in app.menu.problem


def test_a_gamepad_works_the_menus(app):
    give(app, *button(pygame.CONTROLLER_BUTTON_DPAD_DOWN), *button(pygame.CONTROLLER_BUTTON_A))
    assert app.menu.title == "Host a game"
    give(app, *button(pygame.CONTROLLER_BUTTON_B))
    assert app.menu.focused.label == "Host a game"


def test_the_mouse_passes_over_a_field_but_does_not_interrupt_typing_in_it(app):
    def over(*rows):
        for row in rows:
            give(app, pygame.event.Event(pygame.MOUSEMOTION, pos=app.menu._boxes[row].center))
        return app.menu.focused.label

    app.step()
    assert over(0, 1) == "Colour"
    assert over(0) == "Name"
    give(app, typed("a"))
    assert over(1) == "Name"


@pytest.mark.slow
def test_the_browser_lists_a_directorys_games_to_watch_and_to_join(app, monkeypatch):
    def wait(condition):
        until(condition, lambda: app.problem, pause=lambda _: app.step())

    def pick(kind):
        wait(lambda: sum(bool(e.address) for e in app.menu._browsing.entries) == 2)
        while getattr(getattr(app.menu.focused, "entry", None), "kind", "") != kind:
            give(app, *tap("DOWN"))
        give(app, *tap("RETURN"))
        wait(lambda: app.match)

    with LocalMirrors(bots=2, content="none", broadcast=True, title="<b>Łódź</b>") as servers:
        until(servers.ready)
        choose(app, "Find a game")
        give(app, typed(servers.directory.invite), *tap("RETURN"))
        pick("watch")
        assert app.match.viewing.title == "<b>Łódź</b>"
        give(app, *tap("ESCAPE"))
        choose(app, "Leave")
        choose(app, "Find a game")
        app.step()
        pick("join")
        assert app.match.client.me is not None
        give(app, *tap("ESCAPE"))
        choose(app, "Leave")
        choose(app, "Find a game")
        with monkeypatch.context() as patch:  # as before the directory has answered
            patch.setattr(Browsing, "entries", [])
            choose(app, "Quick join")
        assert "no open match of racing" in app.menu.problem.lower()
        wait(lambda: any(e.address and e.kind == "join" for e in app.menu._browsing.entries))
        choose(app, "Quick join")
        wait(lambda: app.match and app.match.client.me is not None)


def test_joining_by_a_pasted_invite_through_to_a_rematch(app):
    def wait(condition):
        until(condition, lambda: app.problem, pause=lambda _: app.step())

    rules = "round_seconds=1", "match_points=1", "pause_seconds=0", "min_people=1", "arena_size=30"
    with LocalMirrors(bots=2, password="sesame", rules=rules) as servers:
        until(servers.ready)
        assert window.copy(servers.invites()[0])
        choose(app, "Join a game")
        assert window.copy(f"Come to “{window.paste().replace('#', '%23')}”, all of you!")
        give(app, down("V", mod=pygame.KMOD_LCTRL), *tap("RETURN"))
        wait(lambda: not app.session)
        assert "password" in app.menu.problem
        give(app, *tap("DOWN", "DOWN"), typed("sesame"), *tap("RETURN"))
        wait(lambda: app.match and app.match.in_lobby)
        give(app, *tap("RETURN"))
        wait(lambda: app.match.ready_row().label == "Rematch")
        give(app, *tap("ESCAPE"))
        choose(app, "Leave")
        assert (app.session, app.menu.title, app.running) == (None, "", True)
