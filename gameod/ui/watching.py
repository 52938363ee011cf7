"""The screen of a spectator: a broadcast or a recording, drawn by the game's own painter."""

from collections.abc import Callable

import pygame

from gameod.client.picture import Status
from gameod.client.projector import Projector
from gameod.client.spectator import Spectator
from gameod.game import TICK_RATE, Outcome
from gameod.ui import hud
from gameod.ui.canvas import CENTRE, Canvas, Spans
from gameod.ui.controls import Controls
from gameod.ui.lobby import draw_lobby
from gameod.ui.match import STALE_TICKS, switch_display
from gameod.ui.painter import Frame, Painter
from gameod.ui.palette import ALARM, GOLD, GOOD, MUTED, TEXT, Colours
from gameod.ui.settings import Settings
from gameod.ui.sound import Speaker
from gameod.ui.world import Content

BANNERS = {
    Status.WAITING: "The match is off the air. Waiting for it…",
    Status.MOVING: "Lost the broadcast. Looking for it…",
}
BANNER_SECONDS = 0.7
"""A shorter freeze is not worth a banner."""


class Watching:
    """`witness` is given every outcome that is shown."""

    typing = in_lobby = False

    def __init__(
        self,
        viewing: Spectator | Projector,
        painter: Painter,
        controls: Controls,
        speaker: Speaker,
        settings: Settings,
        witness: Callable[[Outcome], object],
    ) -> None:
        self.viewing, self.painter, self.game = viewing, painter, viewing.game
        self._controls, self._speaker, self._settings = controls, speaker, settings
        self._hud, self._colours, self._witness = hud.Hud(painter), Colours(), witness
        self.content, self._library = Content(viewing.content), viewing.content
        self.view = settings.view if settings.view in painter.views else painter.views[0]
        self._troubled = 0.0

    @property
    def outdated(self) -> bool:
        """Whether another broadcast has taken the place of the one that this was made for."""
        viewing = self.viewing
        return not (
            viewing.nearby and viewing.game is self.game and viewing.content is self._library
        )

    def handle(self, event: pygame.event.Event, pressed: str | None) -> bool:
        """Returns whether the spectator wants the menu."""
        self.view = switch_display(pressed, self._controls, self._hud, self._settings, self.view)
        return pressed in ("ESCAPE", "pad:start")

    def steer(self) -> None:
        """The painter reads the keys that choose whom to follow."""

    def draw(self, canvas: Canvas, seconds: float, covered: bool = False, busy: float = 0) -> None:
        viewing, nearby = self.viewing, self.viewing.nearby
        assert nearby, "a broadcast is shown only once it has a picture"
        self._colours.assign(nearby.players, None)
        picture, outcomes = viewing.picture(), []
        for outcome in viewing.news():
            self._witness(outcome)
            if outcome.weight >= 0 and 0 <= picture.tick - outcome.tick + 3 < STALE_TICKS:
                outcomes.append(outcome)
        self.content.begin_frame(picture.tick / TICK_RATE, busy)
        parts = self._colours, self._controls, self._speaker, self.view
        frame = Frame(nearby, picture, None, *parts, seconds, outcomes, self.content)
        self._hud.draw(canvas, frame, self._status(), self._settings.hints)
        banner = BANNERS.get(viewing.status)
        self._troubled = self._troubled + seconds if banner else 0
        if covered:
            return
        if lobby := self.painter.lobby(frame):
            draw_lobby(canvas, frame, lobby, self.painter.scores(frame))
        if banner and self._troubled > BANNER_SECONDS:
            canvas.label([(banner, GOLD)], (canvas.width / 2, canvas.height * 0.72), 22, CENTRE)

    def _status(self) -> Spans:
        viewing = self.viewing
        title = [(viewing.title[:30] + "  ", TEXT)] if viewing.title else []
        if isinstance(viewing, Projector):
            played, length = _clock(viewing.seconds), _clock(viewing.recording.seconds)
            return [*title, ("RECORDING", GOLD), (f"{played} of {length}", MUTED)]
        way = "a peer" if viewing.fed_by_peer else viewing.transport.replace("unicast", "a relay")
        feeding = [(f"  feeding {viewing.feeding}", GOOD)] if viewing.feeding else []
        return [
            *title,
            ("LIVE", ALARM),
            (f"{viewing.delay:.0f} s behind, by {way}", MUTED),
            *feeding,
        ]


def _clock(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"
