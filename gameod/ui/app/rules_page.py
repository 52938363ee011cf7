"""The menu in which a host changes the game's rules."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from gameod import classes
from gameod.catalog import read_rules
from gameod.rules import MAX_TEXT, as_text, choices_of
from gameod.ui.toolkit.menu import Menu
from gameod.ui.toolkit.text_field import Field
from gameod.ui.toolkit.widgets import ON_OFF, Choice, Row

if TYPE_CHECKING:
    from gameod.ui.app.app import App

RULES_A_PAGE = 10


def rules_rows(app: "App") -> list[Row]:
    """The row that leads to the menu, if the game has rules."""
    if not classes.sent_fields(app.game.rules_type):
        return []
    changed = f"{len(app.rules)} changed" if app.rules else ""
    return [Row("Rules", app.guarded(lambda: app.open(rules_menu)), changed)]


def rules_menu(app: "App") -> Menu:
    usual = read_rules(app.game, app.painter_type.hosting_rules)
    present = read_rules(app.game, [*app.painter_type.hosting_rules, *app.rules])
    rows: list[Row] = []
    texts: dict[str, Callable[[], str]] = {}
    first = 0

    def keep() -> None:
        typed = {name: text().strip() for name, text in texts.items()}
        changed = [f"{n}={text}" for n, text in typed.items() if text != as_text(getattr(usual, n))]
        read_rules(app.game, [*app.painter_type.hosting_rules, *changed])
        app.rules = changed
        app.back()

    def turn_page() -> None:
        nonlocal first
        first = first + RULES_A_PAGE if first + RULES_A_PAGE < len(rows) else 0

    done = app.guarded(keep)
    for name, hint in classes.field_types(app.game.rules_type).items():
        row, texts[name] = _row(name, hint, getattr(present, name), done)
        rows.append(row)
    more = [Row("More rules", turn_page)] if len(rows) > RULES_A_PAGE else []
    last = [*more, Row("Use these rules", done), Row("Cancel", app.back)]
    return Menu("Rules", lambda: [*rows[first : first + RULES_A_PAGE], *last])


def _row(
    name: str, hint: Any, value: Any, done: Callable[[], None]
) -> tuple[Row, Callable[[], str]]:
    """With a function that gives the text of its value."""
    label = name.replace("_", " ").capitalize()
    if choices := choices_of(hint):
        chosen = SimpleNamespace(value=value)
        captions = {choice: as_text(choice).replace("_", " ") for choice in choices}
        row = Choice(label, chosen, "value", ON_OFF if hint is bool else captions)
        return row, lambda: as_text(chosen.value)
    field = Field(label, done, as_text(value), limit=MAX_TEXT)
    return field, lambda: field.value
