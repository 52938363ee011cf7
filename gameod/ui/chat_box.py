"""The line in which a player or a spectator types a chat message."""

from collections.abc import Callable

import pygame

from gameod.net.text import CHAT_LIMIT
from gameod.ui.toolkit.canvas import Canvas, Point
from gameod.ui.toolkit.menu import move_is_the_menus, move_of
from gameod.ui.toolkit.palette import ACCENT, ALARM
from gameod.ui.toolkit.text_field import Field

HEIGHT = 26


class ChatBox:
    """Stays open, with the reason, if `say` refuses the text by raising ValueError."""

    def __init__(self, say: Callable[[str], object], hint: str) -> None:
        self._say = say
        self._field = Field("", limit=CHAT_LIMIT, hint=hint)
        self._refusal = ""

    def handle(self, event: pygame.event.Event, pressed: str | None) -> bool:
        """Returns whether it is still open."""
        move = move_of(event, pressed)
        if not move_is_the_menus(event, move):
            self._field.edit(event)
        elif move in ("left", "right"):
            self._field.adjust(1 if move == "right" else -1)
        elif move in ("press", "back"):
            try:
                if move == "press" and self._field.value.strip():
                    self._say(self._field.value)
                return False
            except ValueError as error:
                self._refusal = str(error)
        return True

    def draw(self, canvas: Canvas, at: Point, width: float, refusal_at: Point) -> None:
        x, y = at
        canvas.panel((x, y, width + 16, HEIGHT), opacity=230, edge=ACCENT)
        self._field.draw_value(canvas, (x + 8, y, width, HEIGHT), focused=True)
        if self._refusal:
            canvas.label([(self._refusal, ALARM)], refusal_at)
