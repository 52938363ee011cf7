"""How a window's pictures reach the screen. This one does without a GPU."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pygame

from gameod.ui.toolkit.canvas import Canvas

SMALLEST = 240, 135
RECONNECT_TRIES, RECONNECT_SECONDS = 100, 0.05


class Display:
    renderer = "software"
    """What drew the last frame."""
    driver_seconds = 0.0
    """Of the last frame's time, what OpenGL's driver took."""
    lost = False
    """Whether the window must be opened anew."""

    def open(self, size: tuple[int, int], flags: int) -> None:
        pygame.display.set_mode(size, flags)

    @property
    def size(self) -> tuple[int, int]:
        return self.surface.get_size()

    @property
    def surface(self) -> pygame.Surface:
        """A window too small for a layout shows nothing."""
        surface = pygame.display.get_surface()
        if surface and surface.get_width() >= SMALLEST[0] and surface.get_height() >= SMALLEST[1]:
            return surface
        return pygame.Surface(SMALLEST)

    def canvas(self) -> Canvas:
        """For the next frame."""
        return Canvas(self.surface)

    def show(self) -> None:
        pygame.display.flip()

    def picture(self) -> pygame.Surface:
        """A copy of the last frame."""
        picture = self.surface.copy()
        picture.set_clip(None)
        return picture


def close_window() -> None:
    """So that the next is a new one. Raises pygame.error if the display has gone.

    An X server starts afresh when its last client leaves, and meanwhile turns clients away. SDL
    then falls back on a driver that shows nothing, unless it has been told which to use.
    """
    driver = pygame.display.get_driver()
    for _ in range(RECONNECT_TRIES):
        with library_chatter_hidden(), suppress(pygame.error):
            pygame.display.quit()
            pygame.display.init()
            if pygame.display.get_driver() == driver:
                return
        time.sleep(RECONNECT_SECONDS)
    raise pygame.error("the display has gone")


@contextmanager
def library_chatter_hidden() -> Iterator[None]:
    """ALSA, Wayland and Mesa write lines to standard error for each device that they miss."""
    kept = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
