"""Obeys the page, paces the frames, and keeps the page told of the match.

The messages are listed in `page/main.js`.
"""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import msgspec

from gameod import classes
from gameod.browser.host import Host
from gameod.browser.screen.display import Display, aspect_of
from gameod.browser.screen.input import PageInput, set_layout
from gameod.browser.screen.playing import Playing
from gameod.browser.screen.stand_in import pygame
from gameod.game import AnyGame
from gameod.net.text import CHAT_LIMIT, NAME_LIMIT
from gameod.rules import as_text, choices_of
from gameod.ui.sketch_painter import painter_of
from gameod.ui.toolkit.palette import PLAYERS
from gameod.ui.toolkit.sound import Speaker

if TYPE_CHECKING:
    from gameod.browser.screen.watching import Watching

Message = dict[str, Any]

STATE_SECONDS = 0.1
"""Between messages that tell the page of the scores, the lobby and the connection."""
SHORTEST_FRAME = 0.01
"""A faster screen than 100 Hz gets a frame for every second or third of its own."""
HIDDEN_SECONDS = 1
"""With no frame for so long, the tab is in the background."""
LONGEST_FRAME = 0.1
"""What a game is told of a stall, so that its animations do not jump."""


class App:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._painter_type = painter_of(host.game)
        self._display = Display(host.canvases)
        self._input = PageInput()
        self._speaker = Speaker()
        self._match: Playing | Watching | None = None
        self._told = b""
        self._began = self._busy = 0.0
        handlers: dict[str, Callable[[Message], object]] = {
            "join": self._refusable(self._join),
            "watch": self._refusable(self._watch),
            "recording": self._refusable(self._open_recording),
            "leave": lambda _: self._leave(),
            "say": self._say,
            "order": self._obey,
            "input": lambda message: self._input.add(message["inputs"]),
            "layout": lambda message: set_layout(message["characters"]),
            "resize": lambda message: self._display.resize(*message["size"]),
        }
        for kind, handler in handlers.items():
            host.on(kind, handler)
        host.each_frame(self._frame)
        host.every(STATE_SECONDS, self._poll)
        host.send(
            "game",
            tagline=self._painter_type.tagline,
            colours=PLAYERS,
            choices=_choices(host.game),
            limits={"name": NAME_LIMIT, "chat": CHAT_LIMIT},
        )

    # The page's messages

    def _refusable(
        self, begin: Callable[[Message], "Playing | Watching"]
    ) -> Callable[[Message], None]:
        def handle(message: Message) -> None:
            self._leave()
            try:
                self._match = begin(message)
            except ValueError as error:
                self._host.send("over", problem=str(error))
            else:
                self._describe_controls(self._match)

        return handle

    def _join(self, message: Message) -> Playing:
        connection = self._host.connect(
            name=message["name"],
            colour=message["colour"],
            password=message["password"],
            room_password=message["roomPassword"],
            choices=message["choices"],
        )
        return Playing(self._host, connection, self._painter_type(), self._input, self._speaker)

    def _watch(self, message: Message) -> "Watching":
        from gameod.browser.screen.watching import Watching  # here, to spare a player its imports

        connection = self._host.watch(password=message["password"])
        parts = self._painter_type(), self._input, self._speaker
        return Watching(self._host, connection, *parts, message["name"])

    def _open_recording(self, message: Message) -> "Watching":
        from gameod.browser.screen.watching import Watching, open_recording

        player = open_recording(self._host, bytes(message["data"]), message["password"])
        painter = painter_of(player.game or self._host.game)()
        return Watching(self._host, player, painter, self._input, self._speaker, "")

    def _leave(self) -> None:
        match, self._match, self._told = self._match, None, b""
        if match:
            match.leave()
            pygame.mixer.stop()

    def _say(self, message: Message) -> None:
        try:
            if self._match:
                self._match.say(message["text"], message["team"])
        except ValueError as error:
            self._host.send("unsaid", problem=str(error), text=message["text"])

    def _obey(self, message: Message) -> None:
        if self._match:
            self._match.obey(message["order"], message.get("value"))

    def _describe_controls(self, match: "Playing | Watching") -> None:
        painter, playing = match.painter, isinstance(match, Playing)
        hinted = {name for names in painter.hints.values() for name in names}
        own = [action.name for action in painter.actions] if playing else []
        self._host.send(
            "controls",
            actions=[
                {"name": action.name, "label": action.label, "inputs": action.inputs}
                for action in self._input.actions
            ],
            touchable=[name for name in own if name in hinted or not hinted],
            mouseLook=playing and painter.mouse_look,
            pointer=not playing or painter.pointer,
            hidden=list(painter.hidden),
            views=len(painter.views),
            aspect=aspect_of(painter),
        )

    # Timers

    def _frame(self) -> None:
        now = time.perf_counter()
        seconds = now - self._began
        if seconds < SHORTEST_FRAME or not (self._match and self._match.can_draw):
            return
        self._began = now
        self._speaker.next_frame()
        self._input.next_frame(self._display.density)
        try:
            canvas = self._display.begin_frame(self._match.painter, seconds, self._busy)
        except ValueError as error:
            self._end(str(error))
            return
        if canvas:
            self._match.draw(canvas, min(seconds, LONGEST_FRAME), self._busy)
        self._display.end_frame()
        self._send_sounds()
        self._busy = time.perf_counter() - now

    def _poll(self) -> None:
        if self._match and self._match.problem:
            self._end(self._match.problem)
        elif self._match:
            self._steer_unseen()
            self._match.poll()
            state = msgspec.json.encode(self._match.state(), enc_hook=int)
            if state != self._told:
                self._told = state
                self._host.send("state", json=state.decode())
        self._send_sounds()

    def _steer_unseen(self) -> None:
        """The keys that were held when the tab was hidden must still be released."""
        is_hidden = time.perf_counter() - self._began > HIDDEN_SECONDS
        if is_hidden and isinstance(self._match, Playing) and self._input.is_waiting:
            self._input.next_frame(self._display.density)
            self._match.steer()

    def _end(self, problem: str) -> None:
        self._leave()
        self._host.send("over", problem=problem)

    def _send_sounds(self) -> None:
        orders = pygame.mixer._orders
        if orders:
            self._host.send("sounds", orders=[orders.popleft() for _ in range(len(orders))])


def _choices(game: AnyGame) -> list[dict[str, Any]]:
    """What the form asks besides a name. One with no `options` is typed."""
    if not game.choices_type:
        return []
    usual = game.choices_type()
    return [
        {
            "name": name,
            "value": as_text(getattr(usual, name)),
            "options": [as_text(option) for option in choices_of(hint) or ()],
        }
        for name, hint in classes.field_types(game.choices_type).items()
    ]
