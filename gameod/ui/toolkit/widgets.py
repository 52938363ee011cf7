"""The rows of a menu: buttons, choices and text fields."""

import time
from collections.abc import Callable, Mapping
from typing import Any

import pygame
from attrs import define, field

from gameod.ui.toolkit import window
from gameod.ui.toolkit.canvas import CENTRE, RIGHT, Box, Canvas
from gameod.ui.toolkit.controls import key_of
from gameod.ui.toolkit.palette import ACCENT, MUTED, PLAYERS, TEXT, WHITE

ON_OFF = {True: "On", False: "Off"}
PASSWORD_LIMIT = 128
PAD = 14
VALUE = 0.36
"""Where a row's value begins, as a share of its width."""
LABEL_GAP = 4
"""The least space between a label and its value."""


def _nothing() -> None:
    pass


@define
class Row:
    """A button, with an optional `value` at its right."""

    label: str
    press: Callable[[], object] = _nothing
    value: str = ""

    def adjust(self, step: int) -> None:
        """Left or right was pressed."""

    def click(self, share: float) -> None:
        """The mouse was pressed, this far along the row."""
        self.press()

    def draw(self, canvas: Canvas, box: Box, focused: bool) -> None:
        x, y, width, height = box
        size = min(16, height * 0.58)
        room = width * VALUE - PAD - LABEL_GAP if isinstance(self, Choice | Field) else width
        colour = WHITE if focused else TEXT
        canvas.text(self.label, (x + PAD, y + height / 2), size, colour, fit=room)
        self.draw_value(canvas, (x + width * VALUE, y, width * (1 - VALUE) - PAD, height), focused)

    def draw_value(self, canvas: Canvas, box: Box, focused: bool) -> None:
        x, y, width, height = box
        colour = ACCENT if focused else MUTED
        canvas.text(self.value, (x + width, y + height / 2), 12, colour, RIGHT, fit=width)


class Choice(Row):
    """Sets an attribute of `target` to one of `options`, which maps each value to its caption."""

    def __init__(self, label: str, target: object, name: str, options: Mapping[Any, str]) -> None:
        super().__init__(label, lambda: self.adjust(1))
        self._target, self._name, self._options = target, name, options
        self.chosen = getattr(target, name)

    def choose(self, value: object) -> None:
        self.chosen = value
        setattr(self._target, self._name, value)

    def adjust(self, step: int) -> None:
        values = list(self._options)
        place = values.index(self.chosen) if self.chosen in values else 0
        self.choose(values[(place + step) % len(values)])

    def click(self, share: float) -> None:
        self.adjust(-1 if VALUE < share < (1 + VALUE) / 2 else 1)

    def draw_value(self, canvas: Canvas, box: Box, focused: bool) -> None:
        x, y, width, height = box
        middle, colour = y + height / 2, ACCENT if focused else MUTED
        caption = self._options.get(self.chosen) or str(self.chosen)
        canvas.text(caption, (x + width / 2, middle), 15, TEXT, CENTRE)
        for tip, base in ((x + 2, x + 9), (x + width - 2, x + width - 9)):
            canvas.polygon([(tip, middle), (base, middle - 5), (base, middle + 5)], colour)


class Swatches(Choice):
    """A choice of colour."""

    def __init__(self, label: str, target: object, name: str) -> None:
        super().__init__(label, target, name, dict.fromkeys(range(len(PLAYERS)), ""))

    def click(self, share: float) -> None:
        if share > VALUE:
            self.choose(
                min(int((share - VALUE) / (0.965 - VALUE) * len(PLAYERS)), len(PLAYERS) - 1)
            )

    def draw_value(self, canvas: Canvas, box: Box, focused: bool) -> None:
        x, y, width, height = box
        step = width / len(PLAYERS)
        for index, colour in enumerate(PLAYERS):
            chosen = index == self.chosen % len(PLAYERS)
            tall = 24 if chosen else 11
            swatch = x + index * step + 1, y + (height - tall) / 2, step - 2, tall
            canvas.panel(swatch, colour, 255 if chosen else 190, WHITE if chosen else None)


@define
class Field(Row):
    """A line of text, which is `value`."""

    limit: int = 300
    hint: str = ""
    secret: bool = False
    _after: int = field(init=False, default=0)  # characters to the right of the cursor

    def adjust(self, step: int) -> None:
        self._after = max(0, min(self._after - step, len(self.value)))

    def click(self, share: float) -> None:
        self._after = 0

    def edit(self, event: pygame.event.Event) -> None:
        head, tail = self._halves(self.value)
        if event.type == pygame.TEXTINPUT:
            head += event.text
        elif event.type == pygame.KEYDOWN:
            key, command = key_of(event), event.mod & (pygame.KMOD_CTRL | pygame.KMOD_GUI)
            if (
                command
                and not event.mod & pygame.KMOD_ALT
                and (key == "V" or event.key == ord("v"))
            ):
                head += window.paste()
            elif key == "BACKSPACE":
                head = "" if command else head[:-1]
            elif key == "DELETE":
                tail = tail[1:]
            elif key in ("HOME", "END"):
                head, tail = ("", self.value) if key == "HOME" else (self.value, "")
        self.value, self._after = head[: self.limit - len(tail)] + tail, len(tail)

    def draw_value(self, canvas: Canvas, box: Box, focused: bool) -> None:
        x, y, width, height = box
        head, tail = self._halves("•" * len(self.value) if self.secret else self.value)
        cursor, middle = canvas.measure(head, 15), y + height / 2
        start = x - max(0, cursor - width + 4) * focused
        canvas.surface.set_clip(canvas.pixels(box))
        if self.value:
            canvas.text(head + tail, (start, middle), 15, fit=10_000 if focused else width)
        else:
            canvas.text(self.hint, (x + 5, middle), 13, MUTED)
        if focused and time.monotonic() % 1 < 0.6:
            canvas.surface.fill(ACCENT, canvas.pixels((start + cursor + 1, middle - 9, 2, 18)))
        canvas.surface.set_clip(None)

    def _halves(self, text: str) -> tuple[str, str]:
        cursor = max(len(text) - self._after, 0)
        return text[:cursor], text[cursor:]
