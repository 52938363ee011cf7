"""Where titles and menus go in the window."""

from gameod.game import AnyGame
from gameod.ui.app.backdrop import draw_logo
from gameod.ui.app.title_screen import title_of
from gameod.ui.toolkit.canvas import CENTRE, Canvas
from gameod.ui.toolkit.menu import Menu
from gameod.ui.toolkit.palette import MUTED, TEXT

HEIGHT = 540
"""The least that a canvas has. In a taller one all stays in the middle."""


def _top(canvas: Canvas) -> float:
    return (canvas.height - HEIGHT) / 2


def _draw_title(canvas: Canvas, game: AnyGame | None) -> None:
    if game:
        canvas.headline(title_of(game), (canvas.width / 2, _top(canvas) + 90), 76)
    else:
        draw_logo(canvas, _top(canvas) + 100)


def draw_start(canvas: Canvas, game: AnyGame, menu: Menu) -> None:
    _draw_title(canvas, game)
    menu.draw(canvas, _top(canvas) + 166, _top(canvas) + HEIGHT - 4)


def draw_page(canvas: Canvas, menu: Menu) -> None:
    canvas.headline(menu.title, (canvas.width / 2, _top(canvas) + 62), 44)
    menu.draw(canvas, _top(canvas) + 108, _top(canvas) + HEIGHT - 4)


def draw_waiting(canvas: Canvas, game: AnyGame | None, doing: str, cancels: bool) -> None:
    _draw_title(canvas, game)
    x, y = canvas.width / 2, _top(canvas) + 330
    *lines, last = canvas.wrap(doing, 18, canvas.width - 240)
    for row, line in enumerate(lines):
        canvas.label([(line, TEXT)], (x, y + 30 * row), 18, CENTRE)
    spans = [(f"{last}…", TEXT), *[("Esc cancels", MUTED)] * cancels]
    canvas.label(spans, (x, y + 30 * len(lines)), 18, CENTRE)
