"""A column of rows, worked by keyboard, mouse or gamepad."""

import time
from collections.abc import Callable, Sequence

import pygame

from gameod.ui.toolkit.canvas import CENTRE, Canvas
from gameod.ui.toolkit.controls import key_of
from gameod.ui.toolkit.palette import ACCENT, ALARM, EDGE, MUTED, NIGHT, Colour, mix
from gameod.ui.toolkit.text_field import Field
from gameod.ui.toolkit.widgets import Row

WIDTH = 400
NOTE_WIDTH = 840

_MOVES = {
    name: move
    for move, names in {
        "up": ("UP", "pad:up", "pad:stick_up"),
        "down": ("DOWN", "TAB", "pad:down", "pad:stick_down"),
        "left": ("LEFT", "pad:left", "pad:stick_left"),
        "right": ("RIGHT", "pad:right", "pad:stick_right"),
        "press": ("RETURN", "KP_ENTER", "pad:a"),
        "back": ("ESCAPE", "pad:b", "pad:start"),
    }.items()
    for name in names
}


def move_of(event: pygame.event.Event, pressed: str | None) -> str | None:
    """What an event means in a menu. A held arrow repeats; other keys do not."""
    if event.type == pygame.KEYDOWN and key_of(event) in ("UP", "DOWN", "LEFT", "RIGHT"):
        pressed = key_of(event)
    return _MOVES.get(pressed or "")


def move_is_the_menus(event: pygame.event.Event, move: str | None) -> bool:
    """Otherwise the event is for a text field, as the arrow keys are with their modifiers."""
    return bool(move) and not (move in ("left", "right") and event.type == pygame.KEYDOWN)


class Menu:
    """`rows` is asked afresh each time, so that rows can show what has changed."""

    width = WIDTH

    def __init__(
        self, title: str, rows: Callable[[], Sequence[Row]], note: str = "", focus: int = 0
    ) -> None:
        self.title, self.note, self._rows, self._focus = title, note, rows, focus
        self.problem = ""
        self.status: Callable[[], Sequence[tuple[str, Colour]]] = list
        """Gives sentences that stand under the note."""
        self.capture: Callable[[str], None] | None = None
        """If set, it takes the next key or button in place of the menu."""
        self._boxes: list[pygame.Rect] = []
        self._hovering = False
        """Whether the focus is where it is only because the mouse passed."""

    @property
    def focused(self) -> Row:
        rows = self._rows()
        return rows[min(self._focus, len(rows) - 1)]

    def focus_on(self, label: str) -> None:
        labels = [row.label for row in self._rows()]
        self._focus, self._hovering = labels.index(label), False

    def poll(self, wait: float) -> None:
        """Pass the time until the next frame."""
        time.sleep(wait)

    def close(self) -> None:
        """It is no longer shown."""

    def handle(self, event: pygame.event.Event, pressed: str | None) -> str | None:
        """Returns the move that was made, if any. Going `back` is left to the caller."""
        if self.capture:
            if pressed:
                capture, self.capture = self.capture, None
                capture(pressed)
            return None
        row, move = self.focused, move_of(event, pressed)
        if event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN):
            return self._point(event)
        if pressed or event.type == pygame.TEXTINPUT:
            self._hovering = False
        if move in ("up", "down"):
            self._focus = (self._focus + (1 if move == "down" else -1)) % len(self._rows())
        elif isinstance(row, Field) and not move_is_the_menus(event, move):
            row.edit(event)
        elif move in ("left", "right"):
            row.adjust(1 if move == "right" else -1)
        elif move == "press":
            self.problem = ""
            row.press()
        return move

    def _point(self, event: pygame.event.Event) -> str | None:
        if event.type == pygame.MOUSEMOTION and getattr(event, "buttons", (0,))[0]:
            if isinstance(row := self.focused, Field):  # a drag, which selects
                row.edit(event)
            return None
        for index, box in enumerate(self._boxes):
            if not box.collidepoint(event.pos):
                continue
            if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
                self._focus, self.problem, self._hovering = index, "", False
                if isinstance(row := self.focused, Field):
                    row.edit(event)
                else:
                    row.click((event.pos[0] - box.x) / box.width)
                return "press"
            if self._hovering or not isinstance(self.focused, Field):  # never interrupt typing
                self._focus, self._hovering = index, True
        return None

    def draw(self, canvas: Canvas, top: float, bottom: float) -> None:
        """The rows from `top` down, then the problem or the note, all above `bottom`."""
        rows, x = self._rows(), (canvas.width - self.width) / 2
        self._boxes, focus = [], min(self._focus, len(rows) - 1)
        first = (self.problem, ALARM) if self.problem else (rows[focus].help or self.note, MUTED)
        lines = [
            (line, colour)
            for words, colour in (first, *self.status())
            for line in (canvas.wrap(words, 14, NOTE_WIDTH) if words else ())
        ]
        least_lines = 2 if any(row.help for row in rows) else 1  # so that the rows stay in place
        pitch = min(38, (bottom - top - 23 * max(len(lines), least_lines) - 8) / len(rows))
        for index, row in enumerate(rows):
            box, focused = (x, top + index * pitch, self.width, pitch * 0.89), index == focus
            fill: Colour = mix(NIGHT, ACCENT, 0.22) if focused else NIGHT
            canvas.panel(box, fill, 225, ACCENT if focused else EDGE)
            row.draw(canvas, box, focused)
            self._boxes.append(canvas.pixels(box))
        for index, line in enumerate(lines):
            at = canvas.width / 2, top + len(rows) * pitch + 16 + 23 * index
            canvas.label([line], at, 14, CENTRE)
