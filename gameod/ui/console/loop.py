"""Runs a console in a window."""

import time
from collections.abc import Sequence

import pygame

from gameod.connections.commentary import Commentator
from gameod.connections.console import ConsoleConnection
from gameod.ui.console.screen import ConsoleScreen
from gameod.ui.toolkit.canvas import CENTRE
from gameod.ui.toolkit.controls import Controls
from gameod.ui.toolkit.palette import MUTED, NIGHT
from gameod.ui.toolkit.window import Window

FRAME_SECONDS = 1 / 30
"""It draws two pictures, and often shares a machine with the master."""


class ConsoleLoop:
    """`step` raises ValueError for a game that cannot be shown, and Malformed."""

    def __init__(
        self,
        connection: ConsoleConnection,
        window: Window,
        directing: bool,
        commentator: Commentator | None,
        slides: Sequence[tuple[str, bytes]],
    ) -> None:
        self._connection, self._window, self._controls = connection, window, Controls()
        self._directing, self._commentator, self._slides = directing, commentator, slides
        self.screen: ConsoleScreen | None = None
        self.running = True
        self._began = time.perf_counter()
        self._busy = 0.0
        window.set_title("gameod: director" if directing else "gameod: commentator")

    def step(self) -> None:
        console = self._connection.console
        self._poll(max(self._began + FRAME_SECONDS - time.perf_counter(), 0))
        before, self._began = self._began, time.perf_counter()
        if console.buffer and not (self.screen and self.screen.controls.buffer is console.buffer):
            slides = self.screen.controls.slides if self.screen else self._slides
            self.screen = ConsoleScreen(
                console, console.buffer, self._directing, self._commentator, slides
            )
        self._take_input()
        canvas = self._window.canvas()
        if self.screen and console.buffer:
            self.screen.draw(canvas, min(self._began - before, 0.1), self._busy)
        else:
            canvas.surface.fill(NIGHT)
            words = "Waiting for the master relay to reach its match…"
            canvas.text(words, (canvas.width / 2, canvas.height / 2), 18, MUTED, CENTRE)
        self._window.show()
        self._busy = (time.perf_counter() - self._began) / 2

    def _poll(self, wait: float) -> None:
        self._connection.poll(wait)
        if self._commentator:
            self._commentator.tick()

    def _take_input(self) -> None:
        screen = self.screen
        typing = bool(screen and screen.field)
        for event in self._window.pump.events(self._poll):
            pressed = self._controls.feed(event)
            if event.type == pygame.QUIT:
                self.running = False
            elif pressed == "F11":
                self._window.toggle_full_screen()
                self._controls.release()
            elif screen and (typing or event.type != pygame.TEXTINPUT):
                screen.handle(event, pressed)
        self._window.set_typing(bool(screen and screen.field))
