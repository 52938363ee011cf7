"""The pictures that a director lays over the match."""

import io
import math
from collections.abc import Callable
from functools import lru_cache

import pygame
from PIL import Image

from gameod.broadcast.format.cues import Cue
from gameod.broadcast.format.images import Images
from gameod.broadcast.viewer.playhead import Playhead
from gameod.ui.toolkit.canvas import Canvas

BOX = 480, 250
"""The most of the canvas that a picture covers."""
REACH = 300, 20
"""The chunks before and after a position in which its picture's pieces are looked for."""


@lru_cache(1)
def _load(data: bytes) -> pygame.Surface | None:
    try:
        with Image.open(io.BytesIO(data)) as image:
            return pygame.image.frombytes(image.convert("RGBA").tobytes(), image.size, "RGBA")
    except (OSError, SyntaxError, ValueError):
        return None


class Slides:
    """`load` decodes a picture, or returns None if it cannot, or cannot yet."""

    def __init__(self, load: Callable[[bytes], pygame.Surface | None] = _load) -> None:
        self._load = load
        self.images = Images()
        self._searched: tuple[bytes, range] = b"", range(0)
        self._shown: tuple[object, pygame.Surface | None] = None, None

    def draw(self, canvas: Canvas, playhead: Playhead, cue: Cue) -> None:
        """Nothing, until all of the cue's picture has come."""
        if not cue.image or not (data := self.images.get(cue.image) or self._search(playhead, cue)):
            return
        box = canvas.pixels((0, 0, *BOX))
        if self._shown[0] != (cue.image, box.size):
            if not (image := self._load(data)):
                return
            self._shown = (cue.image, box.size), _fitted(image, box, canvas.scale)
        if surface := self._shown[1]:
            canvas.surface.blit(surface, surface.get_rect(center=canvas.surface.get_rect().center))

    def _search(self, playhead: Playhead, cue: Cue) -> bytes | None:
        number, (name, done) = math.floor(playhead.position), self._searched
        start = done.stop if name == cue.image and number in done else number - REACH[0]
        stop = start
        for each in range(start, number + REACH[1]):
            if layers := playhead.layers(each):
                stop = each + 1
                if layers.image:
                    self.images.add(layers.image)
        self._searched = cue.image, range(number - REACH[0], stop)
        return self.images.get(cue.image)


def _fitted(image: pygame.Surface, box: pygame.Rect, scale: float) -> pygame.Surface:
    """A small picture keeps its size in the canvas's units."""
    factor = min(scale, box.width / image.get_width(), box.height / image.get_height())
    size = [math.ceil(side * factor) for side in image.get_size()]
    return pygame.transform.smoothscale(image, size)
