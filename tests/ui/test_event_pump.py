import threading

import pygame
import pytest

from gameod.ui.toolkit.settings import UserSettings
from gameod.ui.toolkit.window import Window


@pytest.fixture
def pump(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    window = Window(UserSettings())
    window.pump.events(None)
    yield window.pump
    window.close()


@pytest.fixture
def released(monkeypatch):
    """SDL is blocked, as by a drag, until this is set."""
    released, wait = threading.Event(), pygame.event.wait
    monkeypatch.setattr(pygame.event, "wait", lambda ms: released.wait(60) and wait(ms))
    return released


def test_the_connection_is_polled_while_sdl_is_blocked_and_no_event_is_lost(pump, released):
    polls = []

    def poll(wait):
        polls.append(wait)
        if len(polls) == 3:
            released.set()

    for key in (pygame.K_a, pygame.K_b):
        pygame.event.post(pygame.event.Event(pygame.KEYUP, key=key))
    assert [event.key for event in pump.events(poll)] == [pygame.K_a, pygame.K_b]
    assert len(polls) >= 3
    assert pump.events(None) == []


def test_what_polling_raises_reaches_the_main_thread(pump, released):
    def poll(wait):
        released.set()
        raise ValueError("from the connection")

    with pytest.raises(ValueError, match="from the connection"):
        pump.events(poll)
