"""Two to four players in one window, each with a connection, controls and a part of the picture."""

from collections.abc import Sequence

import pygame

from gameod.client.client import Client
from gameod.ui.app.match_screen import MatchScreen
from gameod.ui.app.split_keys import split_bindings
from gameod.ui.sketch_painter import SketchPainter
from gameod.ui.toolkit.canvas import CENTRE, Canvas
from gameod.ui.toolkit.controls import Controls
from gameod.ui.toolkit.palette import MUTED, NIGHT
from gameod.ui.toolkit.settings import UserSettings
from gameod.ui.toolkit.sound import Speaker

GAP = 2
"""Pixels between two parts."""
CLAIMING_TILT = 16_000
"""Of a stick's 32,767. Less may be the drift of a gamepad that nobody holds."""
_PAD_EVENTS = pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLERBUTTONUP, pygame.CONTROLLERAXISMOTION
_SHARED_EVENTS = (
    pygame.KEYDOWN,
    pygame.KEYUP,
    pygame.WINDOWFOCUSLOST,
    pygame.CONTROLLERDEVICEREMOVED,
)


def parts_of(size: tuple[int, int], count: int, stacked: bool) -> list[pygame.Rect]:
    """Two lie one above the other if `stacked`. Three leave the fourth quarter empty."""
    columns, rows = (2, 2) if count > 2 else (1, 2) if stacked else (2, 1)
    width = (size[0] - GAP * (columns - 1)) // columns
    height = (size[1] - GAP * (rows - 1)) // rows
    places = (divmod(number, columns) for number in range(count))
    return [
        pygame.Rect(column * (width + GAP), row * (height + GAP), width, height)
        for row, column in places
    ]


class SplitScreen:
    """The `first` player has the menus, the chat, the mouse and the sound. The others follow them
    in being ready, and in the choice of view.
    """

    def __init__(
        self, first: MatchScreen, others: Sequence[Client], settings: UserSettings
    ) -> None:
        self._first = first
        self._clients = others
        self._settings = settings
        self._controls = [Controls() for _ in others]
        self._screens: dict[int, MatchScreen] = {}
        """By the player's place in `others`, once they have a seat."""
        self._pads: dict[int, int] = {}
        """The player, from 0, of each gamepad that has been used."""
        self._in_menus: set[tuple[int, bool, int]] = set()
        """Others' buttons and axes that work the first player's menus, until they are let go."""
        self._silent = Speaker()
        self._silent.volume = 0
        self._told_ready: dict[int, bool] = {}

    def bind(self, first: Controls) -> None:
        """Call it in each frame, once the first player's have been bound as if they were alone."""
        actions, changed = self._first.painter.actions, self._settings.keys
        first.bindings.update(split_bindings(actions, 1, changed))
        for player, controls in enumerate(self._controls, 2):
            controls.bindings.update(split_bindings(actions, player, changed))
            controls.next_frame()

    def take(self, event: pygame.event.Event, muted: bool) -> bool:
        """Returns whether the event is another's alone, as of their gamepad."""
        for controls in self._controls:
            controls.muted = muted
            if event.type in _SHARED_EVENTS:
                controls.feed(event)
        if event.type == pygame.CONTROLLERDEVICEREMOVED:
            self._pads.pop(event.instance_id, None)
        if event.type not in _PAD_EVENTS or not (player := self._player_of(event)):
            return False
        pressed = self._controls[player - 1].feed(event)
        is_axis = event.type == pygame.CONTROLLERAXISMOTION
        part = player, is_axis, event.axis if is_axis else event.button
        if pressed and (muted or self._first.in_lobby or pressed == "pad:start"):
            self._in_menus.add(part)
        is_for_menus = part in self._in_menus
        if event.type == pygame.CONTROLLERBUTTONUP or self._is_centred(event):
            self._in_menus.discard(part)
        return not is_for_menus

    def steer(self, muted: bool) -> None:
        for controls in self._controls:
            controls.muted = muted
        for index, client in enumerate(self._clients):
            if index not in self._screens and client.nearby and client.me is not None:
                self._screens[index] = self._new_screen(client, self._controls[index])
            if self._told_ready.get(index) != self._first.ready:
                self._told_ready[index] = self._first.ready
                client.set_ready(self._first.ready)
        for screen in self._screens.values():
            screen.view = self._first.view
            screen.steer()

    @property
    def is_out(self) -> bool:
        return all(screen.is_out for screen in (self._first, *self._screens.values()))

    def draw(self, canvas: Canvas, seconds: float, covered: bool, busy: float) -> None:
        """The lobby is the same for all, so it has the whole window."""
        if self._first.in_lobby:
            self._first.draw(canvas, seconds, covered, busy)
            return
        stacked = not isinstance(self._first.painter, SketchPainter)
        first, *others = parts_of(canvas.surface.get_size(), len(self._clients) + 1, stacked)
        canvas.surface.fill(NIGHT)
        self._first.draw(canvas.part(first), seconds, covered, busy)
        for index, rect in enumerate(others):
            part = canvas.part(rect)
            if screen := self._screens.get(index):
                screen.draw(part, seconds, covered or screen.in_lobby, busy)
            else:
                part.text("Joining…", (part.width / 2, part.height / 2), 30, MUTED, CENTRE)

    def _new_screen(self, client: Client, controls: Controls) -> MatchScreen:
        painter = type(self._first.painter)()
        screen = MatchScreen(client, painter, controls, self._silent, self._settings)
        screen.follow(self._first)
        return screen

    def _player_of(self, event: pygame.event.Event) -> int:
        """Gamepads go to the last players first, whose keys are the hardest to reach."""
        pad = getattr(event, "instance_id", 0)
        if pad not in self._pads and not self._is_centred(event):
            free = set(range(len(self._clients) + 1)) - set(self._pads.values())
            self._pads[pad] = max(free, default=0)
        return self._pads.get(pad, 0)

    @staticmethod
    def _is_centred(event: pygame.event.Event) -> bool:
        return event.type == pygame.CONTROLLERAXISMOTION and abs(event.value) < CLAIMING_TILT
