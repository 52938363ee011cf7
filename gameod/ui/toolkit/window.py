"""The window and the clipboard."""

import ctypes
import gc
import math
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pygame
from pygame._sdl2 import controller

from gameod.errors import ServiceError, explained
from gameod.ui.toolkit.canvas import Canvas
from gameod.ui.toolkit.display import SMALLEST, Display, close_window, library_chatter_hidden
from gameod.ui.toolkit.event_pump import EventPump
from gameod.ui.toolkit.palette import NIGHT, PLAYERS
from gameod.ui.toolkit.settings import UserSettings
from gameod.ui.toolkit.sound import Speaker

LEAST_SIZE = 640, 360
"""In a smaller window the menus cannot be read."""
MAX_WINDOW_ID = 100
"""SDL numbers its windows from 1, and each change of mode may make another."""
FRAME_PIXELS = 8, 40
"""Room for the border and the title bar that a window manager adds."""

# pygame-ce has calls for text. pygame takes bytes of a named type.
_SCRAP: Any = pygame.scrap
_TEXT = "text/plain;charset=utf-8"
_ENCODING, _END = ("utf-16-le", "\0") if sys.platform == "win32" else ("utf-8", "")
"""On Windows that type is CF_UNICODETEXT, whatever its name says."""


class Tile(NamedTuple):
    """One of several windows that share the desktop. The first has the `number` 0."""

    number: int
    total: int
    title: str

    def box(self, desktop: tuple[int, int], wanted: tuple[int, int]) -> pygame.Rect:
        """Its cell of a grid, made no larger than `wanted` and of the same shape."""
        columns = math.ceil(math.sqrt(self.total))
        rows = math.ceil(self.total / columns)
        border, title_bar = FRAME_PIXELS
        cell = pygame.Rect(0, 0, desktop[0] // columns - border, desktop[1] // rows - title_bar)
        box = pygame.Rect((0, 0), wanted)
        if not cell.contains(box):
            box = box.fit(cell)
        row, column = divmod(self.number, columns)
        box.topleft = column * (box.width + border), row * (box.height + title_bar) + title_bar
        return box


@cache
def freeze_imports() -> None:
    """Hide all that has been made so far from the garbage collector, once in a process.

    A full collection would otherwise search every module's objects, for as long as several frames.
    """
    gc.freeze()


class Window:
    """Raises ServiceError if there is no display."""

    def __init__(
        self, settings: UserSettings, tile: Tile | None = None, display: Display | None = None
    ) -> None:
        self._settings, self._typing = settings, True
        self._tile = tile
        self._title = "gameod"
        self.display = display or Display()
        if sys.platform == "linux" and not os.environ.get("WAYLAND_DISPLAY"):
            # Else SDL shows each frame through OpenGL, which is slow without a GPU.
            os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
        try:
            with library_chatter_hidden():
                pygame.display.init()
                self.speaker = Speaker()
            driver = pygame.display.get_driver()
            if driver in ("offscreen", "dummy") and not os.environ.get("SDL_VIDEODRIVER"):
                raise pygame.error("there is no display (SDL_VIDEODRIVER=dummy runs without one)")
            self._open()
        except pygame.error as error:
            raise ServiceError(f"cannot open a window: {error}") from error
        with suppress(RuntimeError):  # no gamepads, then
            controller.init()
        self.pump = EventPump()
        freeze_imports()

    @property
    def surface(self) -> pygame.Surface:
        return self.display.surface

    def canvas(self) -> Canvas:
        """What to draw the next frame on."""
        if self.display.lost:
            self.remember_size()
            self._open()
        return self.display.canvas()

    def set_title(self, title: str) -> None:
        self._title = title
        pygame.display.set_caption(f"{title}: {self._tile.title}" if self._tile else title)

    def show(self) -> None:
        self.display.show()

    def picture(self) -> pygame.Surface:
        """A copy of the last frame."""
        return self.display.picture()

    @property
    def muted(self) -> bool:
        """Of several windows, only the one that has the keys is heard."""
        return self._tile is not None and not pygame.key.get_focused()

    def toggle_full_screen(self) -> None:
        self.remember_size()
        self._settings.full_screen = not self._settings.full_screen
        if not self._settings.full_screen:  # a window that was full screen keeps that size
            close_window()
        self._open()

    def remember_size(self) -> None:
        if not self._settings.full_screen and self.display.size != self._opened:
            self._settings.window = self.display.size

    def set_typing(self, typing: bool) -> None:
        """While nobody types, an input method must not take the keys."""
        if typing != self._typing:
            self._typing = typing
            (pygame.key.start_text_input if typing else pygame.key.stop_text_input)()

    def set_pointer(self, shown: bool, wanted: bool) -> bool:
        """Returns whether the mouse is captured: if it is `wanted`, and the window has the keys.

        SDL then reports its motion without end, since it is both hidden and confined.
        """
        captured = wanted and pygame.key.get_focused()
        if captured != pygame.event.get_grab():
            pygame.event.set_grab(captured)
        pygame.mouse.set_visible(shown or (wanted and not captured))
        return captured

    def save_picture(self, path: Path) -> None:
        with explained(f"cannot write {path}"), path.open("wb") as file:
            pygame.image.save(self.picture(), file, "png")

    def close(self) -> None:
        self.pump.close()
        controller.quit()
        pygame.mixer.quit()
        pygame.display.quit()

    def _open(self) -> None:
        desktop = pygame.display.get_desktop_sizes()[0]
        if self._settings.full_screen:
            self.display.open(desktop, pygame.FULLSCREEN)
        else:
            size = list(map(max, SMALLEST, self._settings.window))
            if pygame.display.get_driver() != "dummy":
                size = list(map(min, map(max, LEAST_SIZE, size), desktop))
            if self._tile:
                box = self._tile.box(desktop, self._settings.window)
                os.environ["SDL_VIDEO_WINDOW_POS"] = f"{box.left},{box.top}"
                size = list(map(max, SMALLEST, box.size))
            self.display.open((size[0], size[1]), pygame.RESIZABLE)
            with suppress(OSError, AttributeError):  # a pygame that is built on another SDL
                _set_least_size(*map(min, LEAST_SIZE, size))
        self.set_title(self._title)
        pygame.display.set_icon(_icon())
        self._opened = self.display.size
        pygame.key.set_repeat(350, 35)
        pygame.key.start_text_input()
        self._typing = True


def copy(text: str) -> bool:
    try:
        if hasattr(_SCRAP, "put_text"):
            _SCRAP.put_text(text)
        else:
            _SCRAP.init()
            _SCRAP.put(_TEXT, (text + _END).encode(_ENCODING))
    except pygame.error:
        return False
    return True


def paste() -> str:
    try:
        if hasattr(_SCRAP, "get_text"):
            text = _SCRAP.get_text()
        else:
            _SCRAP.init()
            text = (_SCRAP.get(_TEXT) or b"").decode(_ENCODING, "replace").partition("\0")[0]
    except pygame.error:
        return ""
    return " ".join(text[:8192].split())


def _set_least_size(width: int, height: int) -> None:
    """pygame has no call for it, but has loaded SDL, which has."""
    sdl = ctypes.CDLL("SDL2.dll" if sys.platform == "win32" else pygame.display.__file__)
    sdl.SDL_GetWindowFromID.restype = ctypes.c_void_p
    for number in range(1, MAX_WINDOW_ID):
        if window := sdl.SDL_GetWindowFromID(number):
            sdl.SDL_SetWindowMinimumSize(ctypes.c_void_p(window), width, height)


def _icon() -> pygame.Surface:
    icon = pygame.Surface((64, 64))
    icon.fill(NIGHT)
    pygame.draw.lines(icon, PLAYERS[0], False, [(56, 12), (12, 12), (12, 52), (34, 52)], 8)
    pygame.draw.lines(icon, PLAYERS[1], False, [(28, 32), (52, 32), (52, 56)], 8)
    return icon
