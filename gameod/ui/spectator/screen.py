"""The screen of a spectator: a broadcast or a recording, drawn by the game's own painter."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import pygame

from gameod.broadcast.viewer.playhead import Playhead
from gameod.broadcast.viewer.recording_player import RecordingPlayer
from gameod.broadcast.viewer.spectator import Spectator
from gameod.net.message import Malformed
from gameod.net.text import printable
from gameod.ui import hud
from gameod.ui.chat_box import ChatBox
from gameod.ui.notices import SPECTATOR_BANNERS
from gameod.ui.painter import Frame, Painter, next_view
from gameod.ui.render.world import Content
from gameod.ui.render.world.overlay import WIDTH, StreamingOverlay
from gameod.ui.spectator import graphics, keys
from gameod.ui.spectator.broadcast_picture import BroadcastPicture
from gameod.ui.spectator.camera_choice import CameraChoice
from gameod.ui.spectator.cameras import DRAG_DEGREES, WHEEL_CLIMB
from gameod.ui.spectator.commands import commands
from gameod.ui.spectator.statistics import draw_statistics
from gameod.ui.spectator.timeline import Timeline
from gameod.ui.spectator.voice import Voice
from gameod.ui.toolkit.canvas import CENTRE, Box, Canvas, Spans
from gameod.ui.toolkit.controls import Action, Controls, key_of
from gameod.ui.toolkit.palette import ALARM, GOLD, GOOD, MUTED, TEXT
from gameod.ui.toolkit.settings import UserSettings
from gameod.ui.toolkit.sound import Speaker

BANNER_SECONDS = 0.7
"""A shorter freeze is not worth a banner."""
REPEATING_ACTIONS = "watch_back", "watch_on"
"""They are done again for as long as their key is held."""
POINTER_SECONDS = 3
HINT_SECONDS = 10
"""The hints go so long after the last key or move of the mouse."""


class SpectatorScreen:
    """A `kiosk` shows the director's picture, with nothing that invites a key."""

    actions: Sequence[Action] = keys.ACTIONS

    def __init__(
        self,
        viewing: Spectator | RecordingPlayer,
        painter: Painter,
        controls: Controls,
        speaker: Speaker,
        settings: UserSettings,
        kiosk: bool = False,
        name: str = "",
    ) -> None:
        self.viewing, self.painter, self.game = viewing, painter, viewing.game
        self._controls, self._speaker, self._settings = controls, speaker, settings
        self.content, self._library = Content(viewing.content), viewing.content
        self.broadcast_picture = BroadcastPicture(painter, self.content, speaker)
        self.camera_choice = CameraChoice(self.broadcast_picture, controls)
        self._timeline = Timeline(viewing)
        self.view = painter.views[0]
        self._kiosk, self._name, self._voice = kiosk, name or settings.name, Voice()
        self._overlay: StreamingOverlay | None = None
        self._chat: ChatBox | None = None
        self._rows: Mapping[int, Box] = {}
        self._statistics, self._scale = False, 1.0
        self._troubled, self._idle, self._mouse_still = 0.0, 0.0, math.inf

    @property
    def typing(self) -> bool:
        return self._chat is not None

    @property
    def in_lobby(self) -> bool:
        """Whether the mouse's pointer is wanted."""
        return self._mouse_still < POINTER_SECONDS

    @property
    def outdated(self) -> bool:
        """Whether the broadcast that this was made for is lost, or another has taken its place."""
        viewing = self.viewing
        same = viewing.game is self.game and viewing.content is self._library
        return bool(viewing.problem) or not (same and viewing.nearby)

    def close(self) -> None:
        self._voice.close()

    # Input

    def handle(self, event: pygame.event.Event, pressed: str | None) -> bool:
        """Returns whether the spectator wants the menu."""
        before = self._handling
        if self._chat:
            if not self._chat.handle(event, pressed):
                self._chat = None
        elif pressed in ("ESCAPE", "pad:start"):
            return True
        elif not self._timeline.handle(event):
            self._point(event)
            repeated = key_of(event) if event.type == pygame.KEYDOWN else None
            for action, inputs in self._controls.bindings.items():
                key = (repeated or pressed) if action in REPEATING_ACTIONS else pressed
                if key in inputs and (command := self._commands().get(action)):
                    command()
        if isinstance(self.viewing, RecordingPlayer) and self._handling != before:
            self.viewing.closes = False  # whoever moves about in it may want to go back at its end
        if event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN):
            self._mouse_still = self._idle = 0
        elif pressed:
            self._idle = 0
        return False

    def steer(self) -> None:
        """A spectator sends no commands."""

    @property
    def _handling(self) -> tuple[float, ...]:
        return self.viewing.seconds, self.viewing.speed, self.viewing.paused

    def _commands(self) -> Mapping[str, Callable[[], object]]:
        return {
            **commands(self.viewing, self.camera_choice),
            "watch_statistics": self._toggle_statistics,
            "streaming": self._toggle_overlay,
            "view": self._next_view,
            "chat": self._open_chat,
        }

    def _toggle_statistics(self) -> None:
        self._statistics = not self._statistics

    def _toggle_overlay(self) -> None:
        self._overlay = None if self._overlay else StreamingOverlay()

    def _next_view(self) -> None:
        self.view = next_view(self.painter, self.view)

    def _open_chat(self) -> None:
        if isinstance(self.viewing, Spectator):
            say = partial(self.viewing.say, self._name)
            self._chat = ChatBox(say, hint="To spectators only. Enter sends")

    def _point(self, event: pygame.event.Event) -> None:
        free_camera = self.camera_choice.free_camera
        if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            at = [side / self._scale for side in event.pos]
            for player, box in self._rows.items():
                if pygame.Rect(box).collidepoint(at):
                    self.camera_choice.follow(player)
        elif free_camera and event.type == pygame.MOUSEMOTION and any(event.buttons):
            free_camera.look(*(step * DRAG_DEGREES / self._scale for step in event.rel))
        elif free_camera and event.type == pygame.MOUSEWHEEL:
            free_camera.climb(-WHEEL_CLIMB * event.y)

    # Drawing

    def draw(self, canvas: Canvas, seconds: float, covered: bool = False, busy: float = 0) -> None:
        """`covered` leaves out what a menu would be drawn over. `busy` is the last frame's work."""
        viewing, self._scale, self.camera_choice.view = self.viewing, canvas.scale, self.view
        self._mouse_still, self._idle = self._mouse_still + seconds, self._idle + seconds
        try:
            if (playhead := viewing.playhead()) and (
                frame := self.camera_choice.draw(canvas, playhead, seconds, busy)
            ):
                self._voice.volume = self._speaker.volume
                self._voice.play(
                    playhead.layers, playhead.position, 0 if viewing.paused else viewing.speed
                )
                if not covered:
                    self._draw_graphics(canvas, playhead, frame)
        except Malformed as error:
            viewing.problem = printable(f"the broadcast cannot be shown: {error}")
        behind = isinstance(viewing, Spectator) and viewing.behind
        banner = None if behind else SPECTATOR_BANNERS.get(viewing.status)
        self._troubled = self._troubled + seconds if banner else 0
        if banner and self._troubled > BANNER_SECONDS and not covered:
            canvas.label([(banner, GOLD)], (canvas.width / 2, canvas.height * 0.72), 22, CENTRE)
        if self._overlay:
            at = canvas.width - hud.MARGIN - WIDTH, 38
            self._overlay.draw(canvas, self.content, at, seconds)

    def _draw_graphics(self, canvas: Canvas, playhead: Playhead, frame: Frame) -> None:
        viewing, painter, camera_choice = self.viewing, self.painter, self.camera_choice
        live, everyone = isinstance(viewing, Spectator), bool(self._controls.level("scores"))
        self._rows = graphics.draw_graphics(
            canvas,
            painter,
            frame,
            playhead,
            self._status(),
            camera_choice.replay,
            everyone,
            title=viewing.title,
            outcomes=viewing.outcomes_so_far(),
        )
        y, moved = canvas.height - 25, viewing.paused or viewing.seconds < viewing.span[1]
        hinted = self._idle < HINT_SECONDS and not (self._timeline.pointed_at and self.in_lobby)
        if self._settings.hints and not self._kiosk and hinted:
            cameras, time = keys.hints(camera_choice.mode, live, self._controls.on_pad)
            hud.draw_hints(canvas, self._controls, cameras, y - 44, menu=False)
            hud.draw_hints(canvas, self._controls, time, y - 25)
        if not self._kiosk and (moved or not live or self.in_lobby):
            self._timeline.draw(canvas, y, painter, frame, self.in_lobby)
        else:
            self._timeline.hide()
        if legend := camera_choice.legend():
            canvas.label(legend, (hud.MARGIN, y - 27), 13)
        self._draw_chat(canvas, playhead)
        if self._statistics:
            title = "Statistics, since you tuned in" if live else "Statistics, up to here"
            draw_statistics(canvas, painter, frame, viewing.outcomes_so_far(), title)

    def _draw_chat(self, canvas: Canvas, playhead: Playhead) -> None:
        x, y, width = hud.MARGIN, canvas.height - 108, graphics.CHAT_WIDTH
        graphics.draw_chat(canvas, playhead, y - 14, 60 if self._chat else hud.CHAT_SECONDS)
        if self._chat:
            self._chat.draw(canvas, (x, y), width, refusal_at=(x + width + 22, y + 13))

    def _status(self) -> Spans:
        viewing = self.viewing
        title = [(viewing.title[:24] + " ", TEXT)] if viewing.title else []
        if viewing.paused or viewing.speed != 1:
            pace = "PAUSED" if viewing.paused else f"SPEED {viewing.speed:g}"
            return [*title, (pace, GOLD)]
        if isinstance(viewing, RecordingPlayer):
            return [*title, ("RECORDING", GOLD)]
        if viewing.behind:
            return [*title, (f"{graphics.clock(viewing.behind)} BEHIND LIVE", GOLD)]
        if self.camera_choice.replay:
            return title
        if self._kiosk or not self.in_lobby:
            return [*title, ("LIVE", ALARM)]
        way = "a peer" if viewing.fed_by_peer else viewing.transport.replace("unicast", "a relay")
        feeding = [(f"feeding {viewing.feeding}", GOOD)] if viewing.feeding else []
        return [("LIVE", ALARM), (f"{viewing.delay:.0f} s behind, by {way}", MUTED), *feeding]
