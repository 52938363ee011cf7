"""The menus: start, join, settings, and the one within a match."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from gameod.net.address import MAX_PASTED, Address
from gameod.net.text import NAME_LIMIT, checked_name
from gameod.ui.app import guests_page, host_page
from gameod.ui.app.game_list import GameList
from gameod.ui.app.keys_page import KeysPage
from gameod.ui.app.match_screen import MatchScreen
from gameod.ui.app.session import Session
from gameod.ui.toolkit import window
from gameod.ui.toolkit.menu import Menu
from gameod.ui.toolkit.text_field import PASSWORD_LIMIT, Field
from gameod.ui.toolkit.widgets import ON_OFF, Choice, Row, Swatches, Tabs

if TYPE_CHECKING:
    from gameod.ui.app.app import App

CACHE_SIZES = 0, 50, 200, 500, 1000, 2000, 5000


def start(app: "App") -> Menu:
    name = Field("Name", value=app.settings.name, limit=NAME_LIMIT, hint="type a name")

    def then(action: Callable[[], object]) -> Callable[[], None]:
        def go() -> None:
            app.settings.name = checked_name(name.value)
            action()

        return app.guarded(go)

    def rows() -> list[Row]:
        pages: dict[str, Callable[[App], Menu]] = {
            "Play alone": host_page.alone,
            "Host a game": host_page.HostPage,
            "Join a game": join,
            "Find a game": GameList,
        }
        return [
            *games,
            name,
            Swatches("Colour", app.settings, "colour"),
            *(Row(label, then(partial(app.open, page))) for label, page in pages.items()),
            Row("Settings", then(partial(app.open, settings))),
            Row("Quit", then(app.quit) if name.value.strip() else app.quit),
        ]

    captions = {game: game.replace("_", " ").capitalize() for game in app.offered}
    games = [Tabs("Game", app, "chosen_game", captions)] if len(captions) > 1 else []
    menu = Menu("", rows, app.painter_type.tagline)
    menu.focus_on("Play alone")
    return menu


def join(app: "App") -> Menu:
    def go() -> None:
        if not address.value.strip():
            raise ValueError("paste an invite, or type host:port")
        where = Address.parse(address.value)
        is_plain = address.value.strip() in (where.host, str(where))
        address.value = app.settings.address = str(where) if is_plain else where.invite
        app.join(where, password=password.value.strip(), invites=[app.settings.address])

    def paste() -> None:
        address.value = window.paste() or address.value

    def rows() -> list[Row]:
        own = *host_page.own_rows(app), host_page.mirror_row(app)
        return [*first, Row("Join", begin), *own, Row("Back", app.back)]

    begin = app.guarded(go)
    hint = "an invite, or host:port"
    address = Field("Address", begin, app.settings.address, limit=MAX_PASTED // 8, hint=hint)
    address.select_all()
    password = Field("Password", begin, limit=PASSWORD_LIMIT, hint="if it has one", secret=True)
    first = address, Row("Paste an invite", paste), password
    return Menu("Join a game", rows)


def settings(app: "App") -> Menu:
    sizes = sorted({*CACHE_SIZES, app.settings.cache_mb})

    def rows() -> list[Row]:
        chosen = app.settings
        return [
            Choice("Volume", chosen, "volume", {v: f"{v} %" for v in range(0, 101, 10)}),
            Choice("Key hints", chosen, "hints", ON_OFF),
            Choice(
                "Content cache",
                chosen,
                "cache_mb",
                {mb: f"{mb:,} MB" if mb else "Off" for mb in sizes},
            ),
            Choice("Help others", chosen, "share", {True: "Share my upload", False: "Off"}),
            Row("Full screen", app.toggle_full_screen, f"{ON_OFF[chosen.full_screen]}  (F11)"),
            Row("Keys and gamepad", partial(app.open, KeysPage)),
            Row("Back", app.back),
        ]

    return Menu("Settings", rows)


def pause(app: "App") -> Menu:
    def rows() -> list[Row]:
        ready = [app.match.ready_row()] if isinstance(app.match, MatchScreen) else []
        options = Row("Settings", partial(app.open, settings))
        return [Row("Resume", app.back), *ready, options, *in_room(app)]

    if isinstance(app.session, Session) and app.session.alone:
        return Menu("Paused", rows)
    menu = Menu("Menu", rows, "The game goes on meanwhile.")
    menu.status = partial(guests_page.status_lines, app)
    return menu


def in_room(app: "App") -> list[Row]:
    """The rows that the lobby and the menu of a match share."""
    rows, session = guests_page.invite_rows(app), app.session
    if isinstance(session, Session) and session.hosting:
        show = partial(app.open, partial(guests_page.GuestsPage, session=session))
        rows.append(Row("Your guests", show, str(len(session.guests) or "none yet")))
    return [*rows, Row("Leave", partial(app.warn_before, app.leave))]
