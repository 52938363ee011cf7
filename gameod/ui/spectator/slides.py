"""The pictures that lie over the match: a director's slides, and the broadcaster's logo."""

import io
import math
from collections.abc import Callable
from functools import lru_cache

import pygame
from PIL import Image

from gameod.broadcast.format.images import Images
from gameod.broadcast.viewer.playhead import Playhead
from gameod.ui.toolkit.canvas import Canvas

BOX = 480, 250
"""The most of the canvas that a picture covers."""
LOGO_BOX, LOGO_LEFT, LOGO_ABOVE = (110, 56), 14, 62
"""The logo stands at the bottom left, so far above the foot as to clear the timeline."""
REACH = 300, 20
"""The chunks before and after a position in which its picture's pieces are looked for."""


@lru_cache(2)
def _load(data: bytes) -> pygame.Surface | None:
    try:
        with Image.open(io.BytesIO(data)) as image:
            return pygame.image.frombytes(image.convert("RGBA").tobytes(), image.size, "RGBA")
    except (OSError, SyntaxError, ValueError):
        return None


class Slides:
    """`load` decodes a picture, or returns None if it cannot, or cannot yet."""

    def __init__(
        self, load: Callable[[bytes], pygame.Surface | None] = _load, is_logo: bool = False
    ) -> None:
        self._load, self._is_logo = load, is_logo
        self.images = Images()
        self._searched: tuple[bytes, range] = b"", range(0)
        self._shown: tuple[object, pygame.Surface | None] = None, None

    def draw(self, canvas: Canvas, playhead: Playhead, name: bytes) -> None:
        """Nothing, until all of the picture of this name has come."""
        if not name or not (data := self.images.get(name) or self._search(playhead, name)):
            return
        box = canvas.pixels((0, 0, *(LOGO_BOX if self._is_logo else BOX)))
        if self._shown[0] != (name, box.size):
            if not (image := self._load(data)):
                return
            self._shown = (name, box.size), _fitted(image, box, canvas.scale)
        if not (surface := self._shown[1]):
            return
        if self._is_logo:
            corner = canvas.pixels((LOGO_LEFT, canvas.height - LOGO_ABOVE, 0, 0)).topleft
            canvas.surface.blit(surface, surface.get_rect(bottomleft=corner))
        else:
            canvas.surface.blit(surface, surface.get_rect(center=canvas.surface.get_rect().center))

    def _search(self, playhead: Playhead, name: bytes) -> bytes | None:
        number, (searched, done) = math.floor(playhead.position), self._searched
        start = done.stop if name == searched and number in done else number - REACH[0]
        stop = start
        for each in range(start, number + REACH[1]):
            if layers := playhead.layers(each):
                stop = each + 1
                if layers.image:
                    self.images.add(layers.image)
        self._searched = name, range(number - REACH[0], stop)
        return self.images.get(name)


def _fitted(image: pygame.Surface, box: pygame.Rect, scale: float) -> pygame.Surface:
    """A small picture keeps its size in the canvas's units."""
    factor = min(scale, box.width / image.get_width(), box.height / image.get_height())
    size = [math.ceil(side * factor) for side in image.get_size()]
    return pygame.transform.smoothscale(image, size)
