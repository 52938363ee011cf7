"""The menu of games to join or watch, from a directory or the local network."""

from functools import partial
from typing import TYPE_CHECKING

from gameod.connections.browsing import Browsing, Entry, browse
from gameod.directory.quick import best_match
from gameod.ui.app.host_page import mirror_row, own_rows
from gameod.ui.toolkit.canvas import RIGHT, Box, Canvas
from gameod.ui.toolkit.menu import Menu
from gameod.ui.toolkit.palette import ACCENT, GOLD, GOOD, MUTED, TEXT, WHITE
from gameod.ui.toolkit.text_field import PASSWORD_LIMIT, Field
from gameod.ui.toolkit.widgets import ON_OFF, PAD, Choice, Pager, Row

if TYPE_CHECKING:
    from gameod.ui.app.app import App

GAMES_A_PAGE = 5


class _Listed(Row):
    """One game's row in the menu."""

    def __init__(self, entry: Entry, choose: "partial[None]") -> None:
        super().__init__(entry.title or entry.game, choose)
        self.entry = entry

    def draw(self, canvas: Canvas, box: Box, focused: bool) -> None:
        (x, y, width, height), entry = box, self.entry
        middle, joins = y + height / 2, entry.kind == "join"
        canvas.text(entry.kind.upper(), (x + PAD, middle), 11, GOOD if joins else GOLD)
        used = canvas.text(self.label, (x + 64, middle), 15, WHITE if focused else TEXT, fit=220)
        canvas.text(
            f"room {entry.room}", (x + 74 + used, middle), 12, MUTED, fit=width - 350 - used
        )
        crowd = f"{entry.players} of {entry.seats}" if joins else f"{entry.spectators} watching"
        reach = "full" if entry.full else "…" if entry.rtt is None else f"{1000 * entry.rtt:.0f} ms"
        facts = [
            entry.game[:12],
            *["password"] * entry.password,
            *["LAN"] * entry.lan,
            crowd,
            reach,
        ]
        colour = ACCENT if focused else MUTED
        canvas.text("  ·  ".join(facts), (x + width - PAD, middle), 12, colour, RIGHT, fit=250)


class GameList(Menu):
    """Nothing is contacted but the directory that is typed and, if it is switched on, the LAN."""

    width = 740

    def __init__(self, app: "App") -> None:
        super().__init__("Find a game", self._list)
        self._app, self._game = app, app.game_name
        self._pager = Pager(GAMES_A_PAGE)
        look = app.guarded(self._look)
        self._directory = Field(
            "Directory", look, app.settings.directory, hint="host:port, then Enter"
        )
        self._password = Field("Password", limit=PASSWORD_LIMIT, hint="if it has one", secret=True)
        self._browsing: Browsing | None = None
        self._lan: bool | None = None

    def poll(self, wait: float) -> None:
        if self._lan != self._app.settings.search_lan:
            self._app.guarded(self._look)()
        if not (browsing := self._browsing):
            self.note = "Type a directory's address, or search your local network."
            super().poll(wait)
            return
        browsing.poll(wait)
        waiting = "" if self._entries else "No games yet." if browsing.settled else "Looking…"
        self.note = browsing.problem or waiting

    def close(self) -> None:
        if self._browsing:
            self._browsing.close()
        self._browsing = self._lan = None

    def _look(self) -> None:
        self.close()
        settings, typed = self._app.settings, self._directory.value.strip()
        self._lan = settings.search_lan
        if typed or self._lan:
            self._browsing = browse(typed or None, self._lan)
        settings.directory = typed

    @property
    def _entries(self) -> list[Entry]:
        """A game's own program lists that game alone."""
        app, entries = self._app, self._browsing.entries if self._browsing else []
        return [entry for entry in entries if app.offered or entry.game == self._game]

    def _list(self) -> list[Row]:
        entries, more = self._pager.page(self._entries)
        rows = [self._directory, Choice("Local network", self._app.settings, "search_lan", ON_OFF)]
        rows.append(Row("Quick join", self._join_any, "the best open match"))
        rows += (_Listed(entry, partial(self._choose, entry)) for entry in entries)
        own = *own_rows(self._app), mirror_row(self._app)
        return [*rows, *more, self._password, *own, Row("Back", self._app.back)]

    def _join_any(self) -> None:
        game = self._game
        if not self._browsing:
            self._app.complain("type a directory's address and Enter, or search your local network")
        elif entry := best_match(self._browsing.entries, game):
            self._choose(entry)
        else:
            self._app.complain(f"no open match of {game} is listed just now")

    def _choose(self, entry: Entry) -> None:
        app, password, address = self._app, self._password.value.strip(), entry.address
        if address is None:
            app.complain("that one is full" if entry.full else "that one cannot be reached")
        elif entry.password and not password:
            app.complain("that one needs a password: type it below first")
        else:
            password = password if entry.password else ""
            self.close()
            begin = (
                app.watch if entry.kind == "watch" else partial(app.join, invites=[address.invite])
            )
            app.guarded(partial(begin, address, password=password))()
