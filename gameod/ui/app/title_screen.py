"""What is behind a game's menus: its own backdrop, or a match among its bots."""

import re
import time
from collections.abc import Iterable
from random import Random

from gameod.catalog import read_rules
from gameod.client.client import Client
from gameod.content.delivery.library import Library
from gameod.daemons.common.arena import kept_pack
from gameod.game import TICK_RATE, AnyGame, Game, Outcome
from gameod.net.address import DEFAULT_PORT, Address
from gameod.runtime.files.user_folder import home
from gameod.server.server import Server
from gameod.server.settings import ServerSettings
from gameod.testing.network import Network
from gameod.ui.painter import Frame, Painter
from gameod.ui.render.world import Content
from gameod.ui.toolkit.canvas import Canvas
from gameod.ui.toolkit.controls import Controls
from gameod.ui.toolkit.palette import NIGHT, Colours
from gameod.ui.toolkit.sound import Speaker
from gameod.ui.toolkit.widgets import dim

BOTS = 3
BEST_SKILL = 3
MATCH_SECONDS = 600
"""It then begins anew, since the simulated network keeps all that is logged."""
VEIL = 90
"""The opacity of what dims the backdrop, so that the menu can be read over any."""


def title_of(game: AnyGame) -> str:
    """By default the name of its class, in words."""
    return game.title or re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(game).__name__)


def has_bots(game: AnyGame) -> bool:
    """Otherwise they would only stand about."""
    kind = type(game)
    return kind.think is not Game.think or kind.think_without_body is not Game.think_without_body


class TitleScreen:
    def __init__(self, game: AnyGame, painter: type[Painter]) -> None:
        self._game = game
        self._painter = painter()
        self._demo: _Demo | None = None

    def draw(self, canvas: Canvas, seconds: float) -> None:
        if self._demo and self._demo.seconds > MATCH_SECONDS:
            self._painter, self._demo = type(self._painter)(), None
        if self._painter.backdrop(canvas, seconds):
            return
        self._demo = self._demo or _Demo(self._game, self._painter.hosting_rules)
        canvas.surface.fill(NIGHT)
        if frame := self._demo.advance(seconds, self._painter):
            wordless = canvas.part(canvas.surface.get_rect())
            wordless.wordless = True
            began = time.perf_counter()
            self._painter.draw(wordless, frame)
            self._demo.busy = time.perf_counter() - began
            frame.content.end_frame()
        dim(canvas, opacity=VEIL)


class _Demo:
    """A server and a player who is a bot, on a simulated network, so that no socket is opened."""

    def __init__(self, game: AnyGame, rules: Iterable[str]) -> None:
        self._game = game
        self._network = network = Network(Random().getrandbits(32))
        pack = kept_pack(game, home() / "host")
        settings = ServerSettings(
            game=game,
            game_name="demo",
            rules=read_rules(game, rules),
            name="a",
            port=DEFAULT_PORT,
            fingerprint=Network.fingerprint("a"),
            bots=BOTS * has_bots(game),
            content=pack,
        )
        network.start("a", DEFAULT_PORT, lambda now: Server(settings, Random(), now))
        self._player = network.start(
            "player",
            1,
            lambda now: Client(
                Address("a"),
                now,
                name="Player",
                random=Random(),
                ready=True,
                skill=BEST_SKILL,
                games=lambda _: game,
                content=Library() if pack else None,
            ),
        )
        self._content = Content(self._player.node.content)
        self._colours = Colours()
        self._controls = Controls()
        self._preferences: dict[str, float] = {}
        self._speaker = Speaker()
        self._speaker.volume = 0
        self.busy = 0.0
        """The seconds that the last picture took, by which the level of detail is chosen."""

    @property
    def seconds(self) -> float:
        return self._network.now

    def advance(self, seconds: float, painter: Painter) -> Frame | None:
        """None until the player has a seat."""
        self._network.run(seconds)
        self._network.poll(self._player)
        client = self._player.node
        if not client.nearby or client.me is None or client.problem:
            return None
        self._colours.assign(client.nearby.players, chosen=painter.colours(client.nearby))
        picture = client.picture()
        self._content.begin_frame(picture.tick / TICK_RATE, self.busy)
        return Frame(
            nearby=client.nearby,
            picture=picture,
            me=client.me,
            colours=self._colours,
            controls=self._controls,
            speaker=self._speaker,
            view=painter.views[0],
            seconds=seconds,
            outcomes=[item for item in client.news() if isinstance(item, Outcome)],
            content=self._content,
            scores=self._game.scores(client.nearby.world),
            cues=client.cues(),
            is_backdrop=True,
            preferences=self._preferences,
        )
