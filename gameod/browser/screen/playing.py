"""A player in a room: steering and the picture. The page shows the lobby, chat and scores."""

from collections import deque
from typing import Any

from gameod.browser.driver import WebConnection
from gameod.browser.host import Host
from gameod.browser.screen.input import PageInput
from gameod.browser.screen.standings import news, standings
from gameod.client.client import Client
from gameod.client.picture import Chat
from gameod.game import TICK_RATE, Outcome
from gameod.ui.hud import actions_beside, player_hints
from gameod.ui.notices import CHAT_CHIME, HELD, PLAYER_BANNERS, STALE_TICKS
from gameod.ui.painter import Frame, Painter, next_view
from gameod.ui.render.world import Content
from gameod.ui.toolkit.canvas import Canvas
from gameod.ui.toolkit.palette import Colours
from gameod.ui.toolkit.sound import Speaker

MOST_OUTCOMES = 256


class Playing:
    def __init__(
        self,
        host: Host,
        connection: WebConnection[Client],
        painter: Painter,
        page_input: PageInput,
        speaker: Speaker,
    ) -> None:
        self.painter = painter
        self._host, self._connection, self._client = host, connection, connection.client
        self._input, self._speaker = page_input, speaker
        self._content = Content(self._client.content)
        self._colours = Colours()
        self._view = painter.views[0]
        self._preferences: dict[str, float] = {}
        self._frame: Frame | None = None
        self._outcomes: deque[Outcome] = deque(maxlen=MOST_OUTCOMES)
        page_input.bind(actions_beside(painter.actions))

    @property
    def problem(self) -> str:
        return self._client.problem or ""

    @property
    def can_draw(self) -> bool:
        return self._client.nearby is not None and self._client.me is not None

    @property
    def _is_ready(self) -> bool:
        me = self._client.nearby and self._client.nearby.players.get(self._client.me or 0)
        return bool(me and me.ready)

    def leave(self) -> None:
        self._connection.close()

    def say(self, text: str, team: bool) -> None:
        self._client.say(text, team=team)

    def obey(self, order: str, value: Any) -> None:
        if order == "ready":
            self._client.set_ready(bool(value))
        elif order == "view":
            self._view = next_view(self.painter, self._view)

    def poll(self) -> None:
        """Call a few times a second, even while no frame is drawn."""
        self._take_news()

    def _take_news(self) -> None:
        for item in self._client.news():
            if not isinstance(item, Chat):
                self._outcomes.append(item)
                continue
            kind = "operator" if item.player == 0 else "team" if item.team else "player"
            colour = self._colours[item.player]
            self._host.send("chat", name=item.name, text=item.text, kind=kind, colour=colour)
            self._speaker.play(CHAT_CHIME)

    def draw(self, canvas: Canvas, seconds: float, busy: float) -> None:
        self.steer()
        if not self.can_draw:
            return
        self._take_news()
        is_first = self._frame is None
        frame = self._frame = self._next_frame(seconds, busy)
        self.painter.draw(canvas, frame)
        self._content.end_frame()
        for spans in news(self.painter, frame):
            self._host.send("news", spans=spans)
        in_lobby = self.painter.lobby(frame) is not None
        if is_first and not in_lobby:
            self._client.set_ready(True)  # whoever joins a match under way has come to play
        controls = self._input.controls
        controls.muted = in_lobby
        controls.captured = self.painter.mouse_look and not in_lobby
        controls.pointing = not (self.painter.mouse_look or in_lobby)
        controls.text_input.set_active(self.painter.typing and not in_lobby)

    def steer(self) -> None:
        self._connection.tick()
        if not self.can_draw:
            return
        client, controls = self._client, self._input.controls
        if "view" in controls.taps:
            self.obey("view", None)
        shown = self._frame.picture.bodies.get(client.me) if self._frame and client.me else None
        for command in self.painter.commands(controls, client.own_tick, shown and shown.body):
            client.command(command)
        for action in self.painter.take_actions():
            client.act(action)

    def _next_frame(self, seconds: float, busy: float) -> Frame:
        client, nearby = self._client, self._client.nearby
        assert nearby is not None and client.game is not None
        self._colours.assign(nearby.players, chosen=self.painter.colours(nearby))
        picture = client.picture()
        outcomes = [each for each in self._outcomes if picture.tick - each.tick < STALE_TICKS]
        self._outcomes.clear()
        self._content.begin_frame(picture.tick / TICK_RATE, busy)
        return Frame(
            nearby=nearby,
            picture=picture,
            me=client.me,
            colours=self._colours,
            controls=self._input.controls,
            speaker=self._speaker,
            view=self._view,
            seconds=seconds,
            outcomes=outcomes,
            content=self._content,
            scores=client.game.scores(nearby.world),
            cues=client.cues(),
            preferences=self._preferences,
        )

    def state(self) -> dict[str, Any]:
        """For `page/match.js`."""
        client, frame = self._client, self._frame
        banner = PLAYER_BANNERS.get(client.status, HELD if client.held else "")
        if not frame:
            return {"banner": banner}
        ready = self._is_ready
        return {
            **standings(self.painter, frame, frame.me),
            "shown": True,
            "banner": banner,
            "hints": self._input.hints(player_hints(self.painter, client.on_a_team)),
            "ready": ready,
            "sittingOut": not (
                ready or frame.me in frame.scores or frame.me in frame.picture.bodies
            ),
            "teams": client.on_a_team,
            "typing": self._input.controls.text_input.active,
            "ping": round(client.figures.ping_ms),
        }
