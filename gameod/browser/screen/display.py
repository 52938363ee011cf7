"""The two canvases that a game is drawn on: WebGL below, and a pygame surface above."""

import sys
from typing import Any

from gameod.browser.screen.stand_in import batch, pygame
from gameod.ui.painter import Painter
from gameod.ui.sketch_painter import SketchPainter
from gameod.ui.toolkit.canvas import Canvas

LEAST_SKETCH_UNIT = 0.85
"""In CSS pixels, so that the names and the banner round a sketch can be read on a phone."""


def aspect_of(painter: Painter) -> float:
    """The width over the height that its picture should have on an upright phone."""
    width, height = painter.sketch.size if isinstance(painter, SketchPainter) else (4, 3)
    return width / height


class Display:
    def __init__(self, canvases: Any) -> None:
        self._gl_canvas = canvases.gl
        self._gpu: Any = None
        self._density = 1.0
        self._surface = pygame.Surface._window(960, 540)

    def resize(self, width: int, height: int, density: float) -> None:
        """`density` is the pixels to one of CSS."""
        self._density = density
        size = max(width, 1), max(height, 1)
        if size != self._surface.get_size():
            self._surface = pygame.Surface._window(*size)

    def begin_frame(self, painter: Painter) -> Canvas | None:
        """None while the GPU is lost. Raises ValueError if a 3D game finds no WebGL 2."""
        self._surface.fill((0, 0, 0, 0))
        if isinstance(painter, SketchPainter):
            canvas = Canvas(self._surface)
            canvas.scale = max(canvas.scale, LEAST_SKETCH_UNIT * self._density)
            canvas.width, canvas.height = (side / canvas.scale for side in self._surface.get_size())
            return canvas
        if "gameod.drawing" not in sys.modules:
            return Canvas(self._surface)
        if not self._gpu:
            from gameod.browser.screen.webgl import WebGl  # here, since it needs numpy

            self._gpu = WebGl(self._gl_canvas)
        gpu = self._gpu.begin_frame(self._surface.get_size())
        return gpu and Canvas(self._surface, gpu=gpu)

    def end_frame(self) -> None:
        batch.flush()
