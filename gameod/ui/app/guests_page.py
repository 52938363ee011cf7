"""A host's menus during the match: inviting, the guests, and ending it for all."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from gameod.net.address import Address
from gameod.ui.app.session import Session
from gameod.ui.toolkit import window
from gameod.ui.toolkit.menu import Menu
from gameod.ui.toolkit.palette import ALARM, GOOD, MUTED, Colour
from gameod.ui.toolkit.widgets import Row

if TYPE_CHECKING:
    from gameod.ui.app.app import App

GUESTS_A_PAGE = 5


def invite_rows(app: "App") -> list[Row]:
    """Pressing again offers the machine's next address."""
    session = app.session
    if not (isinstance(session, Session) and session.invites):
        return []
    invite = session.invites[session.invites_copied % len(session.invites)]
    where = str(Address.parse(invite))

    def copy() -> None:
        app.tell(
            f"Copied the invite to {where}. Send it to a friend." if window.copy(invite) else invite
        )
        session.invites_copied += 1

    return [Row("Copy the invite", copy, where)]


def status_lines(app: "App", brief: bool = False) -> list[tuple[str, Colour]]:
    """Whether guests can come from the internet, and whether the match would outlast its host."""
    if not (isinstance(app.session, Session) and (report := app.session.report)):
        return []
    lines = [
        (report.internet, ALARM if report.internet_failed else GOOD if report.invite else MUTED),
        (report.friends, GOOD if report.outlives_host else MUTED),
    ]
    return [line for line in lines if line[0]][: 1 if brief else None]


class GuestsPage(Menu):
    """How to invite friends, and who has come."""

    def __init__(self, app: "App", session: Session) -> None:
        super().__init__("Your guests", self._list, "Send friends the invite.")
        assert session.servers
        self.status = partial(status_lines, app)
        self._app = app
        self._session = session
        self._servers = session.servers
        self._answer = self._servers.report.answer
        self._page = 0

    def _list(self) -> list[Row]:
        app, guests = self._app, self._session.guests
        if self._servers.report.answer != self._answer:
            self._answer = self._servers.report.answer
            self.note = f"{self._answer.partition(';')[0]}."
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
        def order(label: str, verb: str) -> Row:
            def give() -> None:
                self._servers.admin(verb, name)
                app.back()

            return Row(label, give)

        rows = [
            order("Kick", "kick"),
            order("Kick, and keep out of this game", "ban"),
            order("Mute their chat", "mute"),
            order("Unmute", "unmute"),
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
