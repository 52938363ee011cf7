"""The rows of a menu: buttons and choices."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from attrs import define, field

from gameod.ui.toolkit.canvas import CENTRE, RIGHT, Box, Canvas
from gameod.ui.toolkit.palette import ACCENT, MUTED, NIGHT, PLAYERS, TEXT, WHITE

ON_OFF = {True: "On", False: "Off"}
PAD = 14
MOST_TABS = 3
VALUE, VALUE_END = 0.36, 0.965
"""Where a row's value begins and ends, as a share of its width."""
LABEL_GAP = 4
"""The least space between a label and its value."""

T = TypeVar("T")


def _nothing() -> None:
    pass


@define
class Row:
    """A button, with an optional `value` at its right."""

    label: str
    press: Callable[[], object] = _nothing
    value: str = ""
    help: str = field(default="", kw_only=True)
    """Takes the place of the menu's note while the row has the focus."""

    def adjust(self, step: int) -> None:
        """Left or right was pressed."""

    def click(self, share: float) -> None:
        """The mouse was pressed, this far along the row."""
        self.press()

    def draw(self, canvas: Canvas, box: Box, focused: bool) -> None:
        x, y, width, height = box
        size = min(16, height * 0.58)
        is_button = type(self).draw_value is Row.draw_value
        room = width - 2 * PAD if is_button else width * VALUE - PAD - LABEL_GAP
        colour = WHITE if focused else TEXT
        canvas.text(self.label, (x + PAD, y + height / 2), size, colour, fit=room)
        self.draw_value(canvas, (x + width * VALUE, y, width * (1 - VALUE) - PAD, height), focused)

    def draw_value(self, canvas: Canvas, box: Box, focused: bool) -> None:
        x, y, width, height = box
        colour = ACCENT if focused else MUTED
        canvas.text(self.value, (x + width, y + height / 2), 12, colour, RIGHT, fit=width)


class Choice(Row):
    """Sets an attribute of `target` to one of `options`, which maps each value to its caption."""

    def __init__(
        self, label: str, target: object, name: str, options: Mapping[Any, str], help: str = ""
    ) -> None:
        super().__init__(label, lambda: self.adjust(1), help=help)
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


def _option_at(share: float, count: int) -> int:
    """Which of so many options, side by side, lies this far along a row."""
    return min(int((share - VALUE) / (VALUE_END - VALUE) * count), count - 1)


class Tabs(Choice):
    """A choice that shows its options side by side, if they are few."""

    def click(self, share: float) -> None:
        values = list(self._options)
        if len(values) > MOST_TABS:
            super().click(share)
        elif share > VALUE:
            self.choose(values[_option_at(share, len(values))])

    def draw_value(self, canvas: Canvas, box: Box, focused: bool) -> None:
        if len(self._options) > MOST_TABS:
            super().draw_value(canvas, box, focused)
            return
        x, y, width, height = box
        step, taken = width / len(self._options), getattr(self._target, self._name)
        for index, (value, caption) in enumerate(self._options.items()):
            if value == taken:
                canvas.panel((x + index * step, y + 4, step, height - 8), ACCENT, 70, ACCENT)
            at = x + (index + 0.5) * step, y + height / 2
            canvas.text(caption, at, 15, WHITE if value == taken else MUTED, CENTRE, fit=step - 6)


class Swatches(Choice):
    """A choice of colour."""

    def __init__(self, label: str, target: object, name: str) -> None:
        super().__init__(label, target, name, dict.fromkeys(range(len(PLAYERS)), ""))

    def click(self, share: float) -> None:
        if share > VALUE:
            self.choose(_option_at(share, len(PLAYERS)))

    def draw_value(self, canvas: Canvas, box: Box, focused: bool) -> None:
        x, y, width, height = box
        step = width / len(PLAYERS)
        for index, colour in enumerate(PLAYERS):
            chosen = index == self.chosen % len(PLAYERS)
            tall = 24 if chosen else 11
            swatch = x + index * step + 1, y + (height - tall) / 2, step - 2, tall
            canvas.panel(swatch, colour, 255 if chosen else 190, WHITE if chosen else None)


class Pager:
    """Shows a long list in a menu, `size` items at a time."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._turns = 0

    def page(self, items: Sequence[T]) -> tuple[Sequence[T], list[Row]]:
        """The items to show, and the row that leads to the next page if there is more than one."""
        pages = math.ceil(len(items) / self._size)
        if pages <= 1:
            return items, []
        page = self._turns % pages
        shown = items[page * self._size : (page + 1) * self._size]
        return shown, [Row("More", self._turn, f"page {page + 1} of {pages}")]

    def _turn(self) -> None:
        self._turns += 1


def dim(canvas: Canvas, opacity: int) -> None:
    """Darken all of it, for a menu or a card. The panel's round corners lie outside."""
    canvas.panel((-9, -9, canvas.width + 18, canvas.height + 18), NIGHT, opacity)
