"""The menus of whoever starts a server: play alone, host, the guests, and ending it for all."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from gameod.net.address import Address
from gameod.ui.app.rules_page import choices_rows, rules_rows
from gameod.ui.app.session import Session
from gameod.ui.app.split_keys import MAX_PLAYERS, can_split
from gameod.ui.app.title_screen import has_bots
from gameod.ui.lobby import SKILLS
from gameod.ui.toolkit import window
from gameod.ui.toolkit.menu import Menu
from gameod.ui.toolkit.settings import MOST_BOTS
from gameod.ui.toolkit.text_field import PASSWORD_LIMIT, Field
from gameod.ui.toolkit.widgets import ON_OFF, Choice, Row

if TYPE_CHECKING:
    from gameod.ui.app.app import App

GUESTS_A_PAGE = 6
_PLAYERS_HERE = {1: "1", **{n: f"{n}, in split screen" for n in range(2, MAX_PLAYERS + 1)}}


def alone(app: "App") -> Menu:
    app.settings.bots = max(app.settings.bots, 1)
    start = Row("Start", app.guarded(lambda: app.join(app.servers(), ready=True)))

    def rows() -> list[Row]:
        return [start, *_bots(app, 1), *rules_rows(app), *own_rows(app), Row("Back", app.back)]

    return Menu("Play alone", rows)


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
        app.join(servers, password=secret)
        app.open(GuestsPage)

    def rows() -> list[Row]:
        return [*first, *_bots(app, 0), *rules_rows(app), *own_rows(app), Row("Back", app.back)]

    begin = app.guarded(go)
    password = Field("Password", begin, limit=PASSWORD_LIMIT, hint="optional", secret=True)
    port = Field("Port", begin, str(app.settings.port), limit=5)
    announce = Choice("List on the LAN", app.settings, "announce", ON_OFF)
    note = "Friends on your network can join. From the internet, forward this port (TCP and UDP)."
    first = Row("Start hosting", begin), password, port, announce
    return Menu("Host a game", rows, note)


def own_rows(app: "App") -> list[Row]:
    """What is a player's to choose, whoever's server it is."""
    rows = choices_rows(app)
    if can_split(app.game, app.painter_type):
        rows.append(Choice("Players here", app, "players_here", _PLAYERS_HERE))
    return rows


def _bots(app: "App", least: int) -> list[Row]:
    if not has_bots(app.game):
        return []
    counts = {count: str(count or "None") for count in range(least, MOST_BOTS + 1)}
    return [
        Choice("Bots", app.settings, "bots", counts),
        Choice("Their skill", app.settings, "bot_skill", SKILLS),
    ]


def invite_rows(app: "App") -> list[Row]:
    """Pressing again offers the machine's next address."""
    session = app.session
    if not (session and session.invites):
        return []
    invite = session.invites[app.invites_copied % len(session.invites)]

    def copy() -> None:
        app.tell(
            f"Copied the invite to {where}. Send it to a friend." if window.copy(invite) else invite
        )
        app.invites_copied += 1

    where = str(Address.parse(invite))
    return [Row("Copy the invite", copy, where)]


class GuestsPage(Menu):
    """How to invite friends, and who has come."""

    def __init__(self, app: "App") -> None:
        super().__init__("Your guests", self._list, "Send friends the invite.")
        assert isinstance(app.session, Session) and app.session.servers
        self._app = app
        self._session = app.session
        self._servers = app.session.servers
        self._answer = self._servers.report.answer
        self._page = 0

    def _list(self) -> list[Row]:
        app, guests = self._app, self._session.guests
        if self._servers.report.answer != self._answer:
            self._answer = self._servers.report.answer
            self.note = f"{self._answer[:1].upper()}{self._answer[1:]}."
        pages = max(-(-len(guests) // GUESTS_A_PAGE), 1)
        page = self._page % pages
        rows = [*invite_rows(app), Row("To the game", app.close_menus)]
        for name in guests[page * GUESTS_A_PAGE :][:GUESTS_A_PAGE]:
            rows.append(Row(name, partial(app.open, partial(self._guest, name)), "kick or mute…"))
        if pages > 1:
            rows.append(Row("More", self._turn, f"page {page + 1} of {pages}"))
        return rows

    def _turn(self) -> None:
        self._page += 1

    def _guest(self, name: str, app: "App") -> Menu:
        def order(label: str, *words: str) -> Row:
            def give() -> None:
                self._servers.admin(*words)
                app.back()

            return Row(label, give)

        rows = [
            order("Kick", "kick", name),
            order("Kick, and keep out of this game", "ban", name),
            order("Mute their chat", "mute", name),
            order("Unmute", "unmute", name),
            Row("Back", app.back),
        ]
        return Menu(name, lambda: rows)


class EndWarning(Menu):
    """Asks before the host does what ends the match for the guests too."""

    def __init__(self, guests: list[str], end: Callable[[], None], app: "App") -> None:
        rows = [Row("Keep playing", app.back), Row("End the game for everyone", end)]
        who = guests[0] if len(guests) == 1 else f"your {len(guests)} guests"
        note = f"The game runs on this machine, so it would end for {who} too."
        super().__init__("End the game?", lambda: rows, note)
