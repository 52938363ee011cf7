"""A host's menus during the match: inviting, the guests, and ending it for all."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from gameod.net.address import Address
from gameod.ui.app.session import Session
from gameod.ui.toolkit import window
from gameod.ui.toolkit.canvas import CENTRE, Canvas
from gameod.ui.toolkit.menu import Menu
from gameod.ui.toolkit.palette import ALARM, GOOD, MUTED, TEXT, Colour
from gameod.ui.toolkit.qr_code import draw_qr_code
from gameod.ui.toolkit.widgets import Pager, Row

if TYPE_CHECKING:
    from gameod.ui.app.app import App

GUESTS_A_PAGE = 5
QR_SIZE = 200
QR_RAISED = 76
"""Above the first row, so that it ends before the notes under even the shortest menu."""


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
        self._pager = Pager(GUESTS_A_PAGE)
        self._shown_link = 0

    def _list(self) -> list[Row]:
        app = self._app
        if self._servers.report.answer != self._answer:
            self._answer = self._servers.report.answer
            self.note = f"{self._answer.partition(';')[0]}."
        guests, more = self._pager.page(self._session.guests)
        rows = [*invite_rows(app), *self._link_rows(), Row("To the game", app.close_menus)]
        for name in guests:
            rows.append(Row(name, partial(app.open, partial(self._guest, name)), "kick or mute…"))
        return rows + more

    @property
    def _link(self) -> str:
        links = self._session.links
        return links[self._shown_link % len(links)] if links else ""

    def _link_rows(self) -> list[Row]:
        if not (link := self._link):
            return []
        rows = [Row("Copy the link for browsers", self._copy_link, str(Address.parse(link)))]
        if len(self._session.links) > 1:
            rows.append(Row("Link to this machine's next address", self._next_link))
        return rows

    def _copy_link(self) -> None:
        self.note = (
            "Copied the link. Send it to a friend." if window.copy(self._link) else self._link
        )

    def _next_link(self) -> None:
        self._shown_link += 1

    def draw(self, canvas: Canvas, top: float, bottom: float) -> None:
        super().draw(canvas, top, bottom)
        if self._link:
            x = (canvas.width + self.width + QR_SIZE) / 2 + 20
            draw_qr_code(canvas, self._link, (x, top + QR_SIZE / 2 - QR_RAISED), QR_SIZE)
            canvas.text("Scan to join", (x, top - QR_RAISED - 8), 14, TEXT, CENTRE)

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
