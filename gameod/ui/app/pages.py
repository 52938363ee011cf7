"""The menus: start, play alone, host, join, settings, keys, and the one within a match."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from gameod.net.address import Address
from gameod.net.text import NAME_LIMIT, checked_name
from gameod.ui.app.game_list import GameList
from gameod.ui.app.match_screen import MatchScreen
from gameod.ui.app.rules_page import rules_rows
from gameod.ui.lobby import SKILLS
from gameod.ui.toolkit import window
from gameod.ui.toolkit.controls import Action, caption, is_pad
from gameod.ui.toolkit.menu import Menu
from gameod.ui.toolkit.settings import MOST_BOTS
from gameod.ui.toolkit.text_field import PASSWORD_LIMIT, Field
from gameod.ui.toolkit.widgets import ON_OFF, Choice, Row, Swatches

if TYPE_CHECKING:
    from gameod.ui.app.app import App

CACHE_SIZES = 0, 50, 200, 500, 1000, 2000, 5000
KEYS_A_PAGE = 15


def start(app: "App") -> Menu:
    name = Field("Name", value=app.settings.name, limit=NAME_LIMIT, hint="type a name")

    def then(action: Callable[[], object]) -> Callable[[], None]:
        def go() -> None:
            app.settings.name = checked_name(name.value)
            action()

        return app.guarded(go)

    def rows() -> list[Row]:
        pages: dict[str, Callable[[App], Menu]] = {
            "Play alone": alone,
            "Host a game": host,
            "Join a game": join,
            "Find a game": GameList,
        }
        return [
            name,
            Swatches("Colour", app.settings, "colour"),
            *(Row(label, then(partial(app.open, page))) for label, page in pages.items()),
            Row("Settings", then(partial(app.open, settings))),
            Row("Quit", then(app.quit) if name.value.strip() else app.quit),
        ]

    return Menu("", rows, app.painter_type.tagline, focus=2)


def alone(app: "App") -> Menu:
    app.settings.bots = max(app.settings.bots, 1)
    go = app.guarded(lambda: app.join(app.servers(), ready=True))
    return Menu(
        "Play alone", lambda: [Row("Start", go), *_bots(app, 1), *rules_rows(app), _back(app)]
    )


def host(app: "App") -> Menu:
    def go() -> None:
        if not (port.value.strip().isdecimal() and 0 < int(port.value) < 65536):
            raise ValueError("the port must be a number from 1 to 65535")
        app.settings.port, secret = int(port.value), password.value.strip()
        servers = app.servers(
            public=True,
            port=app.settings.port,
            password=secret,
            lan=app.settings.announce,
            title=f"{app.settings.name}'s game",
        )
        app.join(servers, password=secret, invites=servers.invites())

    begin = app.guarded(go)
    password = Field("Password", begin, limit=PASSWORD_LIMIT, hint="optional", secret=True)
    port = Field("Port", begin, str(app.settings.port), limit=5)
    announce = Choice("List on the LAN", app.settings, "announce", ON_OFF)
    note = "Friends on your network can join. From the internet, forward this port (TCP and UDP)."
    first = Row("Start hosting", begin), password, port, announce
    return Menu("Host a game", lambda: [*first, *_bots(app, 0), *rules_rows(app), _back(app)], note)


def join(app: "App") -> Menu:
    def go() -> None:
        if not address.value.strip():
            raise ValueError("paste an invite, or type host:port")
        where = Address.parse(address.value)
        app.settings.address = address.value.strip()
        app.join(where, password=password.value.strip(), invites=[app.settings.address])

    def paste() -> None:
        address.value = window.paste()[: address.limit] or address.value

    begin = app.guarded(go)
    address = Field("Address", begin, app.settings.address, hint="an invite, or host:port")
    password = Field("Password", begin, limit=PASSWORD_LIMIT, hint="if it has one", secret=True)
    rows = [address, Row("Paste an invite", paste), password, Row("Join", begin), _back(app)]
    return Menu("Join a game", lambda: rows)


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
            Row("Keys and gamepad", partial(app.open, keys)),
            _back(app),
        ]

    return Menu("Settings", rows)


def keys(app: "App") -> Menu:
    help_line = "Choose an action, then press its new key or button."
    bindings, asked = app.controls.bindings, list[Action]()
    listed, size = app.actions, KEYS_A_PAGE
    pages = deque(enumerate((listed[at : at + size] for at in range(0, len(listed), size)), 1))

    def ask(action: Action) -> None:
        asked[:] = [action]
        menu.capture, menu.note = partial(rebind, action), "Esc keeps the present keys."

    def rebind(action: Action, new: str) -> None:
        asked.clear()
        menu.note = help_line
        if new in ("ESCAPE", "pad:start"):
            return
        for other in app.actions:
            if new in bindings[other.name] and other is not action:
                app.settings.keys[other.name] = [old for old in bindings[other.name] if old != new]
                menu.note = f"{caption(new)} was taken from “{other.label}”."
        kept = [old for old in bindings[action.name] if is_pad(old) != is_pad(new)]
        app.settings.keys[action.name] = sorted([new, *kept], key=is_pad)

    def rows() -> list[Row]:
        def shown(action: Action) -> str:
            bound = bindings.get(action.name, ())
            keyboard, pad = (
                ", ".join(caption(name) for name in bound if is_pad(name) == wanted)
                for wanted in (False, True)
            )
            inputs = (keyboard or "no key") + (f"   ·   pad: {pad}" if pad else "")
            return "press a key or a button…" if action in asked else inputs

        number, page = pages[0]
        more = Row("More", partial(pages.rotate, -1), f"page {number} of {len(pages)}")
        actions = [Row(action.label, partial(ask, action), shown(action)) for action in page]
        restore = Row("Restore the defaults", app.settings.keys.clear)
        return [*([more] if len(pages) > 1 else []), *actions, restore, _back(app)]

    menu = Menu("Keys", rows, help_line)
    return menu


def pause(app: "App") -> Menu:
    def rows() -> list[Row]:
        ready = [app.match.ready_row()] if isinstance(app.match, MatchScreen) else []
        options = Row("Settings", partial(app.open, settings))
        return [Row("Resume", app.back), *ready, options, *in_room(app)]

    return Menu("Menu", rows, "The game goes on meanwhile.")


def in_room(app: "App") -> list[Row]:
    """The rows that the lobby and the menu of a match share."""

    def copy() -> None:
        menu = app.menu or (isinstance(app.match, MatchScreen) and app.match.lobby_menu)
        if menu:
            menu.note = "Copied: send it to a friend." if window.copy(invites[0]) else invites[0]
        invites.append(invites.pop(0))  # the next press offers the machine's next address

    invites = app.session.invites if app.session else []
    rows = [Row("Copy the invite", copy, str(Address.parse(invites[0])))] if invites else []
    return [*rows, Row("Leave", app.leave)]


def _bots(app: "App", least: int) -> list[Row]:
    counts = {count: str(count or "None") for count in range(least, MOST_BOTS + 1)}
    return [
        Choice("Bots", app.settings, "bots", counts),
        Choice("Their skill", app.settings, "bot_skill", SKILLS),
    ]


def _back(app: "App") -> Row:
    return Row("Back", app.back)
