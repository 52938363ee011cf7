"""The screen of a player in a room: steering, the game's picture, the lobby and chat."""

import functools
from collections.abc import Callable

import pygame

from gameod.client.client import Client
from gameod.client.picture import Chat
from gameod.game import TICK_RATE
from gameod.ui import hud, network_overlay
from gameod.ui.chat_box import ChatBox
from gameod.ui.lobby import draw_lobby
from gameod.ui.network_overlay import NetworkOverlay
from gameod.ui.notices import CHAT_CHIME, HELD, PLAYER_BANNERS, STALE_TICKS
from gameod.ui.painter import Frame, Lobby, Painter, next_view
from gameod.ui.render.world import Content
from gameod.ui.render.world.overlay import StreamingOverlay
from gameod.ui.toolkit.canvas import CENTRE, Canvas
from gameod.ui.toolkit.controls import Controls
from gameod.ui.toolkit.menu import Menu
from gameod.ui.toolkit.palette import GOLD, Colours
from gameod.ui.toolkit.settings import UserSettings
from gameod.ui.toolkit.sound import Speaker
from gameod.ui.toolkit.widgets import Row


class MatchScreen:
    """`more_rows` are what the lobby offers besides being ready and chatting."""

    def __init__(
        self,
        client: Client,
        painter: Painter,
        controls: Controls,
        speaker: Speaker,
        settings: UserSettings,
        more_rows: Callable[[], list[Row]] = list,
    ) -> None:
        self.client, self.painter = client, painter
        self._controls, self._speaker, self._settings = controls, speaker, settings
        self._hud, self._colours = hud.Hud(painter), Colours()
        self.content = Content(client.content)
        self._frame: Frame | None = None
        self._lobby: Lobby | None = None
        self._chat: ChatBox | None = None
        self.network: NetworkOverlay | None = None
        self.view = settings.view if settings.view in painter.views else painter.views[0]
        self.alone = False
        """Whether the network is of no interest, since the server is for this window alone."""
        self.is_out = False
        """As the painter said of the last frame."""
        self._first: MatchScreen | None = None
        self.lobby_menu = Menu(
            "", lambda: [self.ready_row(), Row("Chat", self._open_chat), *more_rows()]
        )

    def follow(self, first: "MatchScreen") -> None:
        """Be a further part of a split screen, with the content and the colours of the first."""
        self._first, self.content, self._colours = first, first.content, first._colours
        self._hud.is_split = first._hud.is_split = True

    @property
    def typing(self) -> bool:
        return self._chat is not None

    @property
    def in_lobby(self) -> bool:
        return self._lobby is not None

    @property
    def ready(self) -> bool:
        nearby, me = self.client.nearby, self.client.me
        return bool(nearby and me is not None and me in nearby.players and nearby.players[me].ready)

    def ready_row(self) -> Row:
        if self._lobby:
            labels = "Rematch" if self._lobby.rematch else "Ready", "Not ready"
        else:
            labels = "Join the next round", "Sit out from the next round"
        return Row(labels[self.ready], lambda: self.client.set_ready(not self.ready))

    def handle(self, event: pygame.event.Event, pressed: str | None) -> bool:
        """Returns whether the player wants the menu."""
        bindings = self._controls.bindings
        if self._chat:
            if not self._chat.handle(event, pressed):
                self._chat = None
        elif pressed in ("ESCAPE", "pad:start"):
            return True
        elif self._lobby and self.lobby_menu.handle(event, pressed):
            pass
        elif pressed in bindings["chat"]:
            self._open_chat()
        elif pressed in bindings["team_chat"] and self.client.on_a_team:
            say = functools.partial(self.client.say, team=True)
            self._chat = ChatBox(say, hint="To your team: Enter sends, Esc cancels")
        elif pressed in bindings["view"]:
            self.view = self._settings.view = next_view(self.painter, self.view)
        elif pressed in bindings["streaming"]:
            self._hud.overlay = None if self._hud.overlay else StreamingOverlay()
        elif pressed in bindings["network"] and self.client.game:
            self.network = None if self.network else NetworkOverlay(self.client.game)
        return False

    def steer(self) -> None:
        client, frame = self.client, self._frame
        shown = frame.picture.bodies.get(client.me) if frame and client.me is not None else None
        for command in self.painter.commands(self._controls, client.own_tick, shown and shown.body):
            client.command(command)
        for action in self.painter.take_actions():
            client.act(action)

    def draw(self, canvas: Canvas, seconds: float, covered: bool = False, busy: float = 0) -> None:
        """`covered` leaves out what a menu would be drawn over. `busy` is the last frame's work."""
        client, nearby = self.client, self.client.nearby
        assert nearby, "a match is shown only once its state has come"
        if not self._first:
            self._colours.assign(nearby.players, chosen=self.painter.colours(nearby))
        self._hud.on_a_team = client.on_a_team
        picture, outcomes = client.picture(), []
        for item in client.news():
            if isinstance(item, Chat):
                if not self._first:
                    self._hud.hear(item)
                self._speaker.play(CHAT_CHIME)
            elif picture.tick - item.tick < STALE_TICKS:
                outcomes.append(item)
        first = self._frame is None
        self.content.begin_frame(picture.tick / TICK_RATE, busy)
        frame = self._frame = Frame(
            nearby=nearby,
            picture=picture,
            me=client.me,
            colours=self._colours,
            controls=self._controls,
            speaker=self._speaker,
            view=self.view,
            seconds=seconds,
            outcomes=outcomes,
            content=self.content,
            scores=client.game.scores(nearby.world) if client.game else {},
            cues=client.cues(),
            preferences=self._settings.preferences,
        )
        self._lobby = self.painter.lobby(frame)
        self.is_out = not self._lobby and self.painter.is_out(frame)
        if first and not self._lobby:
            client.set_ready(True)  # whoever joins a match under way has come to play
        figures = None if self.alone or self._first else client.figures
        self._hud.draw(canvas, frame, figures, self._settings.hints)
        if self.network:
            self.network.measure(nearby, client.figures, client.updates, seconds)
            self.network.draw(canvas, (canvas.width - hud.MARGIN - network_overlay.WIDTH, 38))
        if not covered:
            self._draw_notices(canvas, frame)
            self._draw_chat(canvas, frame)

    def _draw_notices(self, canvas: Canvas, frame: Frame) -> None:
        scores, middle = frame.scores, canvas.width / 2
        if self._lobby:
            bottom = draw_lobby(canvas, frame, self._lobby, scores)
            self.lobby_menu.draw(canvas, bottom + 6, canvas.height - 4)
        elif not (self.ready or frame.me in scores or frame.me in frame.picture.bodies):
            line = "You are sitting out. Join the next round from the menu."
            canvas.label([(line, GOLD)], (middle, canvas.height - 80), 14, CENTRE)
        if self.client.held:
            canvas.label([(HELD, GOLD)], (middle, 22 if self._lobby else 70), 15, CENTRE)
        if banner := PLAYER_BANNERS.get(self.client.status):
            canvas.label([(banner, GOLD)], (middle, canvas.height * 0.42), 22, CENTRE)

    def _draw_chat(self, canvas: Canvas, frame: Frame) -> None:
        width = min(380, canvas.width / 2 - 235) if self._lobby else 380
        self._hud.draw_chat(canvas, frame, self.typing, width)
        if self._chat:
            x, y = hud.MARGIN, canvas.height - 143
            self._chat.draw(canvas, (x, y), width, refusal_at=(x, y + 40))

    def _open_chat(self) -> None:
        self._chat = ChatBox(self.client.say, hint="Enter sends, Esc cancels")
