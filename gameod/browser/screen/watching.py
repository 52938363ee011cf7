"""A spectator of a broadcast or a recording. The page shows the scores, timeline and chat."""

import asyncio
import io
import math
from typing import Any

from gameod.broadcast.format.images import Images
from gameod.broadcast.format.recording import read_recording
from gameod.broadcast.viewer.playhead import Playhead
from gameod.broadcast.viewer.recording_player import RecordingPlayer
from gameod.broadcast.viewer.spectator import Spectator
from gameod.browser.driver import WebConnection
from gameod.browser.host import Host
from gameod.browser.screen.commentary import Commentary
from gameod.browser.screen.input import PageInput
from gameod.browser.screen.stand_in import pygame
from gameod.browser.screen.standings import news, standings
from gameod.client.picture import Status
from gameod.game import TICK_RATE
from gameod.net.message import Malformed
from gameod.net.text import CHAT_LIMIT, printable
from gameod.ui.hud import actions_beside
from gameod.ui.notices import SPECTATOR_BANNERS
from gameod.ui.painter import Painter, next_view
from gameod.ui.render.world import Content
from gameod.ui.spectator import keys
from gameod.ui.spectator.broadcast_picture import BroadcastPicture
from gameod.ui.spectator.camera_choice import CameraChoice
from gameod.ui.spectator.cameras import DRAG_DEGREES, WHEEL_CLIMB
from gameod.ui.spectator.commands import RUN_UP, commands, weighty_marks
from gameod.ui.spectator.remarks import speaker_name
from gameod.ui.spectator.slides import Slides
from gameod.ui.spectator.statistics import draw_statistics
from gameod.ui.toolkit.canvas import Canvas
from gameod.ui.toolkit.sound import Speaker

SURVEY_CHUNKS = 60
"""Of a recording, searched for marks in each poll."""
MOST_MARKS = 120
"""The weightiest so many are put on the timeline."""
CHAT_CHUNKS = 50
"""After a jump, only the remarks of the last so many chunks are shown."""


def open_recording(host: Host, data: bytes, password: str) -> RecordingPlayer:
    """Raises ValueError with a line for the user."""
    recording = read_recording(io.BytesIO(data), password)
    if not recording.seconds:
        raise ValueError(f"{recording.flaw or 'nothing was broadcast'}: no frame is whole")
    player = RecordingPlayer(recording, host.game_named)
    player.closes = False
    return player


class _SlideLoader:
    """Returns None until the browser has decoded the picture."""

    def __init__(self) -> None:
        self._data = b""
        self._decoding: asyncio.Future[None] | None = None

    def __call__(self, data: bytes) -> Any:
        if data != self._data or not self._decoding:
            pygame.image._forget(self._data)
            self._data = data
            self._decoding = asyncio.ensure_future(pygame.image._decode(data))
        try:
            return pygame.image.load(io.BytesIO(data)) if self._decoding.done() else None
        except pygame.error:
            return None


def _slides(is_logo: bool) -> Slides:
    slides = Slides(_SlideLoader(), is_logo)
    # The usual check needs Pillow. The master has made it, and the browser's decoder is sandboxed.
    slides.images = Images(check=lambda file: True)
    return slides


class Watching:
    def __init__(
        self,
        host: Host,
        source: WebConnection[Spectator] | RecordingPlayer,
        painter: Painter,
        page_input: PageInput,
        speaker: Speaker,
        name: str,
    ) -> None:
        self.painter = painter
        self._host, self._source, self._name = host, source, name
        self._viewing = source if isinstance(source, RecordingPlayer) else source.client
        self._input, self._speaker = page_input, speaker
        self._commentary = Commentary()
        self._library = self._viewing.content
        self._cameras = self._new_cameras()
        self._statistics = False
        self._heard = -math.inf
        """The last chunk whose remarks the page has."""
        page_input.bind(actions_beside(keys.ACTIONS))
        page_input.controls.muted = False
        page_input.controls.captured = True

    def _new_cameras(self) -> CameraChoice:
        picture = BroadcastPicture(self.painter, Content(self._library), self._speaker)
        picture.slides = _slides(is_logo=False)
        picture.logo = _slides(is_logo=True)
        return CameraChoice(picture, self._input.controls)

    @property
    def problem(self) -> str:
        return self._viewing.problem or ""

    @property
    def can_draw(self) -> bool:
        return self._viewing.nearby is not None

    def leave(self) -> None:
        self._commentary.stop()
        if not isinstance(self._source, RecordingPlayer):
            self._source.close()

    def say(self, text: str, team: bool) -> None:
        if isinstance(self._viewing, Spectator):
            self._viewing.say(self._name, text)

    def obey(self, order: str, value: Any) -> None:
        if order == "seek":
            self._viewing.seek(value)
        elif order == "follow":
            self._cameras.follow(value)
        elif order == "watch_statistics":
            self._statistics = not self._statistics
        elif order == "view":
            self._cameras.view = next_view(self.painter, self._cameras.view)
        elif command := commands(self._viewing, self._cameras).get(order):
            command()

    def poll(self) -> None:
        self._viewing.news()
        if isinstance(self._viewing, RecordingPlayer):
            self._viewing.survey(SURVEY_CHUNKS)

    def draw(self, canvas: Canvas, seconds: float, busy: float) -> None:
        viewing = self._viewing
        for action in self._input.controls.taps:
            self.obey(action, None)
        if camera := self._cameras.free_camera:
            camera.look(*(step * DRAG_DEGREES for step in self._input.controls.motion))
            camera.climb(-WHEEL_CLIMB * self._input.controls.wheel)
        if isinstance(self._source, RecordingPlayer):
            self._source.advance(seconds)
        else:
            self._source.tick()
        if viewing.content is not self._library:
            self._library = viewing.content
            self._cameras, self._heard = self._new_cameras(), -math.inf
        try:
            if playhead := viewing.playhead():
                self._show(canvas, playhead, seconds, busy)
        except Malformed as error:
            viewing.problem = printable(f"the broadcast cannot be shown: {error}")

    def _show(self, canvas: Canvas, playhead: Playhead, seconds: float, busy: float) -> None:
        frame = self._cameras.draw(canvas, playhead, seconds, busy)
        if frame and not self._cameras.replay:
            for spans in news(self.painter, frame):
                self._host.send("news", spans=spans)
        if frame and self._statistics:
            outcomes = self._viewing.outcomes_so_far()
            draw_statistics(canvas, self.painter, frame, outcomes, "Statistics so far")
        self._commentary.play(playhead, 0 if self._viewing.paused else self._viewing.speed)
        present = math.floor(playhead.position)
        for chunk in range(int(max(self._heard + 1, present - CHAT_CHUNKS)), present + 1):
            layers = playhead.layers(chunk)
            for remark in layers.remarks if layers else ():
                name, text = speaker_name(remark.name, playhead), printable(remark.text, CHAT_LIMIT)
                self._host.send("chat", name=printable(name), text=text, kind="spectator")
        is_live = isinstance(self._viewing, Spectator)
        self._heard = max(self._heard, present) if is_live else present

    def state(self) -> dict[str, Any]:
        """For `page/match.js` and `page/transport.js`."""
        viewing, cameras, frame = self._viewing, self._cameras, self._cameras.frame
        live = isinstance(viewing, Spectator)
        if not frame:
            if isinstance(viewing, Spectator) and viewing.status is Status.WAITING:
                return {"banner": f"{viewing.holdup}…"}
            return {"banner": "Tuning in…"}
        behind = viewing.behind if isinstance(viewing, Spectator) else 0
        camera_hints, time_hints = keys.hints(cameras.mode, live, self._input.controls.on_pad)
        marks = sorted(weighty_marks(viewing), key=lambda mark: -mark.outcome.weight)[:MOST_MARKS]
        return {
            **standings(self.painter, frame, next(iter(frame.followed), None)),
            "shown": True,
            "banner": "" if behind else SPECTATOR_BANNERS.get(viewing.status, ""),
            "hints": self._input.hints(camera_hints | time_hints),
            "watch": {
                "title": viewing.title,
                "live": live,
                "behind": behind,
                "clock": frame.picture.tick / TICK_RATE,
                "seconds": viewing.seconds,
                "span": viewing.span,
                "paused": viewing.paused,
                "speed": viewing.speed,
                "camera": cameras.mode.value,
                "replay": cameras.replay,
                "legend": cameras.legend(),
                "marks": [(max(mark.at - RUN_UP, 0), mark.outcome.type) for mark in marks],
            },
        }
