"""Text is edited with the keys and the mouse as in any other program."""

import pygame
import pytest
from pygame.event import Event

from gameod.ui.toolkit import window
from gameod.ui.toolkit.canvas import Canvas
from gameod.ui.toolkit.menu import Menu
from gameod.ui.toolkit.settings import UserSettings
from gameod.ui.toolkit.text_field import Field
from tests.ui.seats import down, typed

MODIFIERS = {"ctrl": pygame.KMOD_LCTRL, "shift": pygame.KMOD_LSHIFT}


@pytest.fixture(autouse=True)
def display():
    opened = window.Window(UserSettings())
    yield
    opened.close()


def after(keys, text="one two three", **options):
    field = Field("Text", value=text, **options)
    menu = Menu("", lambda: [field])
    for word in keys.split():
        *modifiers, name = word.split("+")
        mod = sum(MODIFIERS[each] for each in modifiers)
        menu.handle(typed(name[1:]) if name[0] == "'" else down(name, mod=mod), None)
    return field.value


@pytest.mark.parametrize(
    ("keys", "value"),
    [
        ("LEFT LEFT 'x", "one two thrxee"),
        ("HOME DELETE END BACKSPACE", "ne two thre"),
        ("ctrl+BACKSPACE", "one two "),
        ("HOME ctrl+DELETE", " two three"),
        ("ctrl+LEFT ctrl+LEFT 'x ctrl+RIGHT 'y", "one xtwoy three"),
        ("shift+LEFT shift+LEFT BACKSPACE", "one two thr"),
        ("ctrl+shift+LEFT '3", "one two 3"),
        ("shift+HOME LEFT 'x", "xone two three"),
        ("ctrl+A 'x", "x"),
        ("ctrl+A DELETE ctrl+Z", "one two three"),
        ("ctrl+shift+LEFT ctrl+X HOME ctrl+V", "threeone two "),
        ("ctrl+A ctrl+C END shift+INSERT", "one two threeone two three"),
    ],
)
def test_keys(keys, value):
    assert after(keys) == value


def test_what_does_not_fit_is_left_out_and_nothing_else_is_lost():
    window.copy("123456")
    assert after("HOME RIGHT ctrl+V 'x", "ab", limit=5) == "a123b"


def test_a_password_is_not_copied_and_does_not_show_its_words():
    window.copy("before")
    assert after("ctrl+A ctrl+C ctrl+X", secret=True) == "one two three"
    assert window.paste() == "before"
    assert after("ctrl+BACKSPACE", secret=True) == ""


def test_the_mouse_places_the_cursor_and_selects():
    field, canvas = Field("Text", value="one two three"), Canvas(pygame.Surface((960, 540)))
    menu = Menu("", lambda: [field])
    menu.draw(canvas, 100, 500)

    def at(before):
        return 424 + canvas.measure(before, 15), 110

    menu.handle(Event(pygame.MOUSEBUTTONDOWN, button=1, pos=at("one")), None)
    menu.handle(Event(pygame.MOUSEMOTION, buttons=(1, 0, 0), pos=at("one two")), None)
    menu.handle(typed(","), None)
    assert field.value == "one, three"
    for _ in range(2):
        menu.handle(Event(pygame.MOUSEBUTTONDOWN, button=1, pos=at("one, th")), None)
    menu.handle(typed("3"), None)
    assert field.value == "one, 3"
