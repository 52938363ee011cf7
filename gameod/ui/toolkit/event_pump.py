"""Takes the window's events, and keeps the network going while the system holds them back."""

import threading
import time
from collections.abc import Callable

import pygame

from gameod.runtime.reactor import cancel_drag_timer

BLOCKED_SECONDS = 0.03
"""Taking events is normally a matter of microseconds. Two frames mean that it is blocked."""
POLL_SECONDS = 0.01
"""The longest that the main thread then waits for its turn."""

Poll = Callable[[float], object]


class EventPump:
    """Windows and macOS do not return from SDL's event pump while a window is dragged or resized.

    A second thread polls the connection meanwhile. It does so only while the main thread is inside
    `events`, so the two never use the connection at once. Unlike the reactor's drag timer, this
    also works on macOS, and while a button in the title bar is held down.
    """

    def __init__(self) -> None:
        self._poll: Poll | None = None
        self._began = 0.0
        self._polling = threading.Lock()
        self._failure: Exception | None = None
        self._closed = threading.Event()
        threading.Thread(target=self._watch, name="event pump", daemon=True).start()

    def events(self, poll: Poll | None) -> list[pygame.event.Event]:
        """As `pygame.event.get`. `poll` must not call pygame, and what it raises is raised here."""
        cancel_drag_timer()
        # Unlike `get`, `wait` lets other threads run. With an event queued, it pumps only once.
        pygame.event.post(pygame.event.Event(pygame.USEREVENT))
        self._began = time.perf_counter()
        self._poll = poll
        try:
            first = pygame.event.wait(1)
        finally:
            self._poll = None
            with self._polling:
                failure, self._failure = self._failure, None
        if failure:
            raise failure
        events = [first, *pygame.event.get(pump=False)]
        return [event for event in events if event.type not in (pygame.USEREVENT, pygame.NOEVENT)]

    def close(self) -> None:
        self._closed.set()

    def _watch(self) -> None:
        while not self._closed.wait(BLOCKED_SECONDS):
            with self._polling:
                try:
                    self._poll_while_blocked()
                except Exception as failure:
                    self._failure = failure
                    self._poll = None

    def _poll_while_blocked(self) -> None:
        while (poll := self._poll) and time.perf_counter() - self._began > BLOCKED_SECONDS:
            poll(POLL_SECONDS)
