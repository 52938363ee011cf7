"""The menus that start a server: play alone, and host a game."""

from typing import TYPE_CHECKING, Any

from gameod.gateway.wire import DEFAULT_PORT as GATEWAY_PORT
from gameod.net.address import Address
from gameod.protocol.secrets import has_secrets
from gameod.runtime.frozen import files_folder
from gameod.server.friends import objection
from gameod.ui.app.rules_page import choices_rows, rules_rows
from gameod.ui.app.split_keys import MAX_PLAYERS, can_split
from gameod.ui.app.title_screen import has_bots
from gameod.ui.lobby import SKILLS
from gameod.ui.toolkit.menu import Menu
from gameod.ui.toolkit.settings import MOST_BOTS
from gameod.ui.toolkit.text_field import PASSWORD_LIMIT, Field
from gameod.ui.toolkit.widgets import ON_OFF, Choice, Row

if TYPE_CHECKING:
    from gameod.ui.app.app import App

_PLAYERS_HERE = {1: "1", **{n: f"{n}, in split screen" for n in range(2, MAX_PLAYERS + 1)}}
_ROUTES = {
    "lan": "This network",
    "router": "The internet, by my router",
    "gateway": "The internet, by a gateway",
}
_ROUTE_NOTES = {
    "lan": "Friends on your network can join. For others, change “Guests from”.",
    "router": "Your router is asked to open the port while you host. Guests see your IP address.",
    "gateway": "A gateway passes the game on where a router cannot, and is unable to read it.",
}
_WEB_HELP = (
    "Friends join by a link or a QR code, with nothing to install. They are sent the game's code. "
    "The first time, this downloads Python for browsers from npm and PyPI."
)
_FRIENDS_HELP = "Guests who agree keep a copy of the match, so that it goes on if you leave."


def alone(app: "App") -> Menu:
    app.settings.bots = max(app.settings.bots, 1)
    start = Row("Start", app.guarded(lambda: app.join(app.servers(), ready=True)))

    def rows() -> list[Row]:
        return [start, *_bots(app, 1), *rules_rows(app), *own_rows(app), Row("Back", app.back)]

    return Menu("Play alone", rows)


class HostPage(Menu):
    width = 480

    def __init__(self, app: "App") -> None:
        super().__init__("Host a game", self._list)
        self._app = app
        self._begin = begin = app.guarded(self._start)
        self.route = "lan"
        self.web = False
        self.friends = False
        self._password = Field(
            "Password", begin, limit=PASSWORD_LIMIT, hint="optional", secret=True
        )
        self._port = Field("Port", begin, str(app.settings.port), limit=5)
        self._gateway = Field("Gateway", begin, hint="its invite, or host:port")
        self._gateway_secret = Field("Its secret", begin, hint="if it asks one", secret=True)

    def _list(self) -> list[Row]:
        app = self._app
        self.note = _ROUTE_NOTES[self.route]
        return [
            Row("Start hosting", self._begin),
            self._password,
            Choice("Guests from", self, "route", _ROUTES),
            *([self._gateway, self._gateway_secret] if self.route == "gateway" else []),
            *self._web_rows(),
            Choice("List on the LAN", app.settings, "announce", ON_OFF),
            self._port,
            *self._friends_rows(),
            *_bots(app, 0),
            *rules_rows(app),
            *own_rows(app),
            Row("Back", app.back),
        ]

    def _web_rows(self) -> list[Row]:
        """A built program lacks what it would have to send."""
        return [] if files_folder() else [Choice("Browsers too", self, "web", ON_OFF, _WEB_HELP)]

    def _friends_rows(self) -> list[Row]:
        game = self._app.game
        if objection(game, is_allowed=True):
            return []
        risk = "They would see the game's secrets." if has_secrets(game) else "Trust them."
        help = f"{_FRIENDS_HELP} {risk}"
        return [Choice("Guests' mirrors", self, "friends", {False: "Off", True: "Allowed"}, help)]

    def _start(self) -> None:
        app, port = self._app, self._port.value.strip()
        if not (port.isdecimal() and 0 < int(port) < 65536):
            raise ValueError("the port must be a number from 1 to 65535")
        app.settings.port, password = int(port), self._password.value.strip()
        servers = app.servers(
            public=True,
            port=app.settings.port,
            password=password,
            lan=app.settings.announce,
            title=f"{app.settings.name}'s game",
            friends=self.friends,
            web=self.web,
            **self._route_options(),
        )
        app.join(servers, password=password)

    def _route_options(self) -> dict[str, Any]:
        if self.route != "gateway":
            return {"router": self.route == "router"}
        if not self._gateway.value.strip():
            raise ValueError("paste the gateway's invite, or type its host:port")
        secret = self._gateway_secret.value.strip()
        return {
            "gateway": Address.parse(self._gateway.value, GATEWAY_PORT),
            "gateway_secret": secret,
        }


def own_rows(app: "App") -> list[Row]:
    """What is a player's to choose, whoever's server it is."""
    rows = choices_rows(app)
    if can_split(app.game, app.painter_type):
        help = "Each has a part of the keyboard, or takes a gamepad by pressing its button."
        rows.append(Choice("Players here", app, "players_here", _PLAYERS_HERE, help))
    return rows


def mirror_row(app: "App") -> Row:
    """A guest's consent."""
    help = (
        "Helps the match go on if its host leaves. It opens a port here, takes some of your "
        "processor and upload, and shows the other players your IP address."
    )
    return Choice("Run a mirror", app, "runs_mirror", ON_OFF, help)


def _bots(app: "App", least: int) -> list[Row]:
    if not has_bots(app.game):
        return []
    counts = {count: str(count or "None") for count in range(least, MOST_BOTS + 1)}
    return [
        Choice("Bots", app.settings, "bots", counts),
        Choice("Their skill", app.settings, "bot_skill", SKILLS),
    ]
