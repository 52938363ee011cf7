"""A line of text that is edited as anywhere else: with a cursor, a selection and the clipboard."""

import re
import sys
import time

import pygame
from attrs import define, field

from gameod.ui.toolkit import window
from gameod.ui.toolkit.canvas import Box, Canvas
from gameod.ui.toolkit.controls import key_of
from gameod.ui.toolkit.palette import ACCENT, MUTED, NIGHT, mix
from gameod.ui.toolkit.widgets import Row

PASSWORD_LIMIT = 128
TEXT_SIZE = 15
DOUBLE_CLICK_SECONDS = 0.4
_COMMAND = pygame.KMOD_CTRL | pygame.KMOD_GUI
_BY_WORDS = pygame.KMOD_ALT if sys.platform == "darwin" else pygame.KMOD_CTRL
_SELECTED = mix(NIGHT, ACCENT, 0.5)
_STEPS = {"LEFT": -1, "RIGHT": 1, "BACKSPACE": -1, "DELETE": 1}


@define
class Field(Row):
    """Its text is `value`. That of a `secret` is neither shown nor copied."""

    limit: int = 300
    hint: str = ""
    secret: bool = False
    _cursor: int = field(init=False, default=sys.maxsize)
    _anchor: int = field(init=False, default=sys.maxsize)
    """The other end of the selection. Both may lie past the end, since `value` may be set."""
    _undone: str | None = field(init=False, default=None)
    _drawn: tuple[Canvas, float] | None = field(init=False, default=None)
    """Where the text last began, for the mouse."""
    _scroll: float = field(init=False, default=0)
    _clicked_at: float = field(init=False, default=0)

    def select_all(self) -> None:
        self._anchor = 0
        self._cursor = len(self.value)

    def adjust(self, step: int) -> None:
        start, end = self._selection
        if start == end:
            self._move(start + step)
        else:
            self._move(start if step < 0 else end)

    def edit(self, event: pygame.event.Event) -> None:
        if event.type == pygame.TEXTINPUT:
            self._replace(event.text)
        elif event.type == pygame.KEYDOWN:
            self._key(event)
        elif event.type == pygame.MOUSEBUTTONDOWN:
            self._mouse_down(event.pos[0])
        elif event.type == pygame.MOUSEMOTION and getattr(event, "buttons", (0,))[0]:
            self._move(self._index_at(event.pos[0]), select=True)

    @property
    def _selection(self) -> tuple[int, int]:
        start, end = sorted(min(each, len(self.value)) for each in (self._cursor, self._anchor))
        return start, end

    @property
    def _shown(self) -> str:
        return "•" * len(self.value) if self.secret else self.value

    def _move(self, index: int, select: bool = False) -> None:
        self._cursor = max(0, min(index, len(self.value)))
        if not select:
            self._anchor = self._cursor

    def _replace(self, text: str) -> None:
        """Put it in place of the selection, as far as it fits."""
        start, end = self._selection
        text = text[: max(self.limit - len(self.value) + end - start, 0)]
        if text or start < end:
            self._undone = self.value
        self.value = self.value[:start] + text + self.value[end:]
        self._move(start + len(text))

    def _key(self, event: pygame.event.Event) -> None:
        key, shift = key_of(event) or "", bool(event.mod & pygame.KMOD_SHIFT)
        if key in ("HOME", "END"):
            self._move(0 if key == "HOME" else len(self.value), select=shift)
        elif key in _STEPS:
            self._step(key, event.mod)
        elif key == "INSERT" and shift:
            self._shortcut("V")
        elif event.mod & _COMMAND and not event.mod & pygame.KMOD_ALT:  # AltGr is Ctrl and Alt
            is_latin = ord("a") <= event.key <= ord("z")
            self._shortcut(chr(event.key).upper() if is_latin else key)

    def _step(self, key: str, modifiers: int) -> None:
        start, end = self._selection
        target = self._beside(_STEPS[key], modifiers)
        if key in ("BACKSPACE", "DELETE"):
            if start == end:
                self._move(target, select=True)
            self._replace("")
        elif modifiers & (pygame.KMOD_SHIFT | _BY_WORDS | pygame.KMOD_GUI):
            self._move(target, select=bool(modifiers & pygame.KMOD_SHIFT))
        else:
            self.adjust(_STEPS[key])

    def _beside(self, step: int, modifiers: int) -> int:
        """The next character's place from the cursor, or the next word's, or the line's end."""
        cursor, text = min(self._cursor, len(self.value)), self._shown
        if modifiers & pygame.KMOD_GUI:
            return cursor + step * len(text)
        if not modifiers & _BY_WORDS:
            return cursor + step
        word = re.match(r"\W*\w*", text[cursor:] if step > 0 else text[:cursor][::-1])
        return cursor + step * len(word[0] if word else "")

    def _shortcut(self, letter: str) -> None:
        start, end = self._selection
        if letter == "A":
            self.select_all()
        elif letter == "V" and (pasted := window.paste()):
            self._replace(pasted)
        elif letter == "Z" and self._undone is not None:
            self.value, self._undone = self._undone, self.value
            self._move(len(self.value))
        elif letter in ("C", "X") and start < end and not self.secret:
            copied = window.copy(self.value[start:end])
            if copied and letter == "X":
                self._replace("")

    def _mouse_down(self, pixel: int) -> None:
        index, now = self._index_at(pixel), time.monotonic()
        if now - self._clicked_at < DOUBLE_CLICK_SECONDS and index == self._cursor:
            words = re.finditer(r"\w+|\W+", self._shown)
            spans = (word.span() for word in words if word.start() <= index <= word.end())
            self._anchor, self._cursor = next(spans, (0, 0))
        else:
            self._move(index, select=bool(pygame.key.get_mods() & pygame.KMOD_SHIFT))
        self._clicked_at = now

    def _index_at(self, pixel: int) -> int:
        if not self._drawn:
            return len(self.value)
        canvas, start = self._drawn
        x, text = pixel / canvas.scale - start, self._shown
        return min(range(len(text) + 1), key=lambda index: abs(_width(canvas, text[:index]) - x))

    def draw_value(self, canvas: Canvas, box: Box, focused: bool) -> None:
        x, y, width, height = box
        text, middle = self._shown, y + height / 2
        cursor = _width(canvas, text[: self._cursor])
        farthest = max(_width(canvas, text) - width + 4, 0)
        self._scroll = min(max(self._scroll, cursor - width + 4), cursor, farthest) * focused
        left = x - self._scroll
        self._drawn = canvas, left
        surface = canvas.surface
        surface.set_clip(canvas.pixels(box))
        start, end = (_width(canvas, text[:index]) for index in self._selection)
        if focused and start < end:
            surface.fill(_SELECTED, canvas.pixels((left + start, middle - 10, end - start, 20)))
        if text:
            canvas.text(text, (left, middle), TEXT_SIZE, fit=10_000 if focused else width)
        else:
            canvas.text(self.hint, (x + 5, middle), 13, MUTED)
        if focused and time.monotonic() % 1 < 0.6:
            surface.fill(ACCENT, canvas.pixels((left + cursor, middle - 9, 2, 18)))
        surface.set_clip(None)


def _width(canvas: Canvas, text: str) -> float:
    return canvas.measure(text, TEXT_SIZE)
