"""The menus in which a host changes the game's rules, and a player makes their choices."""

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from gameod import classes
from gameod.catalog import read_rule_file
from gameod.rules import MAX_TEXT, as_text, choices_of, make_rules, read_settings, rule_name
from gameod.ui.toolkit.menu import Menu
from gameod.ui.toolkit.text_field import Field
from gameod.ui.toolkit.widgets import ON_OFF, Choice, Row

if TYPE_CHECKING:
    from gameod.ui.app.app import App

ROWS_A_PAGE = 10


def rules_rows(app: "App") -> list[Row]:
    """The row that leads to the menu, if the game has rules."""
    return _way_to(app, "Rules", app.game.rules_type, app.painter_type.hosting_rules, app.rules)


def choices_rows(app: "App") -> list[Row]:
    """Likewise, for such as a team."""
    kind = app.game.choices_type
    return _way_to(app, "Your choices", kind, (), app.choices) if kind else []


def _way_to(
    app: "App", title: str, kind: type, given: Sequence[str], changed: list[str]
) -> list[Row]:
    if not classes.sent_fields(kind):
        return []
    show = app.guarded(lambda: app.open(lambda _: _menu(app, title, kind, given, changed)))
    return [Row(title, show, f"{len(changed)} changed" if changed else "")]


def _menu(app: "App", title: str, kind: type, given: Sequence[str], changed: list[str]) -> Menu:
    """`changed` has each `NAME=VALUE` that differs from those `given`, and is changed in place."""

    def read(settings: Sequence[str]) -> Any:
        return make_rules(kind, read_settings(kind, [*given, *settings], read_rule_file))

    usual, present = read([]), read(changed)
    as_typed = {rule_name(setting): setting for setting in changed}
    rows: list[Row] = []
    texts: dict[str, Callable[[], str]] = {}
    first = 0

    def keep() -> None:
        settings = []
        for name, text in ((name, text().strip()) for name, text in texts.items()):
            if name in as_typed and text == as_text(getattr(present, name)):
                settings.append(as_typed[name])  # which may name a file, and not its value
            elif text != as_text(getattr(usual, name)):
                settings.append(f"{name}={text}")
        read(settings)
        changed[:] = settings
        app.back()

    def turn_page() -> None:
        nonlocal first
        first = first + ROWS_A_PAGE if first + ROWS_A_PAGE < len(rows) else 0
        menu.focus_on("More")

    done = app.guarded(keep)
    for name, hint in classes.field_types(kind).items():
        row, texts[name] = _row(name, hint, getattr(present, name), done)
        rows.append(row)
    more = [Row("More", turn_page)] if len(rows) > ROWS_A_PAGE else []
    last = [*more, Row("Use these", done), Row("Cancel", app.back)]
    menu = Menu(title, lambda: [*rows[first : first + ROWS_A_PAGE], *last])
    menu.width = 480
    return menu


def _row(
    name: str, hint: Any, value: Any, done: Callable[[], None]
) -> tuple[Row, Callable[[], str]]:
    """With a function that gives the text of its value."""
    label = name.replace("_", " ").capitalize()
    if choices := choices_of(hint):
        chosen = SimpleNamespace(value=as_text(value))
        captions = {as_text(each): as_text(each).replace("_", " ") for each in (*choices, value)}
        switch = {as_text(state): words for state, words in ON_OFF.items()}
        row = Choice(label, chosen, "value", switch if hint is bool else captions)
        return row, lambda: chosen.value
    field = Field(label, done, as_text(value), limit=MAX_TEXT)
    return field, lambda: field.value
