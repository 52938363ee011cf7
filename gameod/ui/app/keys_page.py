"""The menu in which each action is given its keys and its button."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import pygame

from gameod.ui.app.split_keys import MAX_PLAYERS, can_split, setting_name, split_bindings
from gameod.ui.toolkit.canvas import CENTRE, Box, Canvas
from gameod.ui.toolkit.controls import Action, caption, is_pad
from gameod.ui.toolkit.menu import Menu
from gameod.ui.toolkit.palette import ACCENT, GOLD, MUTED, TEXT
from gameod.ui.toolkit.widgets import VALUE, Choice, Pager, Row

if TYPE_CHECKING:
    from gameod.ui.app.app import App

KEYS_A_PAGE = 12
COLUMNS = 3
QUARTERS = 1, 1, 2
"""The width of each column."""
PAD_COLUMN = 2
"""The first two are for keys, or buttons of the mouse."""
HELP = "Choose a key, a second key or a gamepad's button, and press the new one. Delete clears it."
_PLAYERS = {0: "One player", **{n: f"Split screen, player {n}" for n in range(1, MAX_PLAYERS + 1)}}


def _columns(inputs: Sequence[str]) -> list[list[str]]:
    keys = [name for name in inputs if not is_pad(name)]
    return [keys[:1], keys[1:], [name for name in inputs if is_pad(name)]]


class _ActionRow(Row):
    def __init__(self, page: "KeysPage", action: Action, ask: Callable[[], None]) -> None:
        super().__init__(action.label, ask)
        self._page = page
        self.action = action

    def adjust(self, step: int) -> None:
        self._page.column = (self._page.column + step) % COLUMNS

    def click(self, share: float) -> None:
        column = int((share - VALUE) / (1 - VALUE) * sum(QUARTERS))
        self._page.column = max(0, min(column, COLUMNS - 1))
        self.press()

    def draw_value(self, canvas: Canvas, box: Box, focused: bool) -> None:
        x, y, width, height = box
        page, quarter = self._page, width / sum(QUARTERS)
        for column, names in enumerate(_columns(page.bindings[self.action.name])):
            words, ink = ", ".join(map(caption, names)) or "-", TEXT if names else MUTED
            left, cell = x + column * quarter, QUARTERS[column] * quarter
            if column == PAD_COLUMN and names:
                words, ink = f"pad: {words}", MUTED
            if focused and column == page.column:
                canvas.panel((left, y + 2, cell, height - 4), ACCENT, 60)
                words, ink = ("press it…", GOLD) if page.capture else (words, TEXT)
            at = left + cell / 2, y + height / 2
            canvas.text(words, at, 12, ink, CENTRE, fit=cell - 6)


class KeysPage(Menu):
    width = 620

    def __init__(self, app: "App") -> None:
        super().__init__("Keys", self._list, HELP)
        self._app = app
        self._pager = Pager(KEYS_A_PAGE)
        self.column = 0
        self.player = 1 if app.split else 0
        """From 1 for a player of a split screen, who has keys of their own."""

    @property
    def bindings(self) -> Mapping[str, Sequence[str]]:
        app = self._app
        if self.player:
            return split_bindings(self._actions, self.player, app.settings.keys)
        return {each.name: app.settings.keys.get(each.name, each.inputs) for each in app.actions}

    @property
    def _actions(self) -> Sequence[Action]:
        return self._app.painter_class.actions if self.player else self._app.actions

    def handle(self, event: pygame.event.Event, pressed: str | None) -> str | None:
        row = self.focused
        if pressed in ("DELETE", "BACKSPACE") and isinstance(row, _ActionRow) and not self.capture:
            self._put(row.action, self.column, [])
            return "press"
        return super().handle(event, pressed)

    def _list(self) -> list[Row]:
        app = self._app
        shown, more = self._pager.page(self._actions)
        rows: list[Row] = []
        if can_split(app.game, app.painter_type):
            rows.append(Choice("Whose keys", self, "player", _PLAYERS))
        rows += more
        rows += (_ActionRow(self, action, partial(self._ask, action)) for action in shown)
        return [*rows, Row("Restore the defaults", self._restore), Row("Back", app.back)]

    def _restore(self) -> None:
        for action in self._actions:
            self._app.settings.keys.pop(setting_name(action, self.player), None)

    def _ask(self, action: Action) -> None:
        self.capture = partial(self._rebind, action)
        self.note = "Esc keeps the present keys."

    def _rebind(self, action: Action, new: str) -> None:
        self.note = HELP
        if new in ("ESCAPE", "pad:start"):
            return
        column = PAD_COLUMN if is_pad(new) else self.column % PAD_COLUMN
        for other in self._actions:
            if other.name != action.name and new in (bound := self.bindings[other.name]):
                self._keep(other, [old for old in bound if old != new])
                self.note = f"{caption(new)} was taken from “{other.label}”."
        self._put(action, column, [new])

    def _put(self, action: Action, column: int, names: list[str]) -> None:
        columns = _columns(self.bindings[action.name])
        columns[column] = names
        self._keep(action, list(dict.fromkeys(name for each in columns for name in each)))

    def _keep(self, action: Action, inputs: list[str]) -> None:
        self._app.settings.keys[setting_name(action, self.player)] = inputs
