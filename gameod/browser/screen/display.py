"""The two canvases that a game is drawn on: WebGL below, and a pygame surface above."""

import math
import sys
from typing import Any

from gameod.browser.screen.stand_in import batch, pygame
from gameod.ui.painter import Painter
from gameod.ui.sketch_painter import SketchPainter
from gameod.ui.toolkit.canvas import Canvas

LEAST_SKETCH_UNIT = 0.85
"""In CSS pixels, so that the names and the banner round a sketch can be read on a phone."""
MOST_PIXELS = 1920 * 1200
MOST_DENSITY = 2
"""A picture is stretched over a screen that is larger or finer than these."""

SLOW_RATE, SMOOTH_RATE = 25, 50
"""Frames a second."""
STEP, LEAST_SHARE = 0.8, 0.5
JUDGED_SECONDS = 2
RETRY_SECONDS = 20
"""After so long at the smooth rate, a finer picture is tried."""
PAUSE_SECONDS = 3
"""A longer gap is a time in a background tab, and says nothing of the GPU."""


def aspect_of(painter: Painter) -> float:
    """The width over the height that its picture should have on an upright phone."""
    width, height = painter.sketch.size if isinstance(painter, SketchPainter) else (4, 3)
    return width / height


class Resolution:
    """Lowers a 3D picture's resolution while the GPU cannot keep up, as a phone's may not."""

    def __init__(self) -> None:
        self.share = 1.0
        """Of the pixels along each side."""
        self._frames = 0
        self._seconds = self._busy = self._smooth_for = 0.0

    def note(self, seconds: float, busy: float) -> None:
        """A frame came `seconds` after the last, which kept Python `busy` for a part of that."""
        if seconds > PAUSE_SECONDS:
            return
        self._frames += 1
        self._seconds += seconds
        self._busy += busy
        if self._seconds < JUDGED_SECONDS:
            return
        rate = self._frames / self._seconds
        self._smooth_for = self._smooth_for + self._seconds if rate > SMOOTH_RATE else 0
        if rate < SLOW_RATE and self._busy < self._seconds / 2:
            self.share = max(self.share * STEP, LEAST_SHARE)
        elif self._smooth_for > RETRY_SECONDS:
            self.share, self._smooth_for = min(self.share / STEP, 1), 0
        self._frames, self._seconds, self._busy = 0, 0, 0


class Display:
    def __init__(self, canvases: Any) -> None:
        self.density = 1.0
        """Pixels of the picture to one of CSS."""
        self._gl_canvas = canvases.gl
        self._webgl: Any = None
        self._resolution = Resolution()
        self._css_size = 960, 540
        self._best_density = 1.0
        self._surface = pygame.Surface._window(1, 1)

    def resize(self, width: int, height: int, screen_density: float) -> None:
        """In CSS pixels."""
        width, height = self._css_size = max(width, 1), max(height, 1)
        affordable = math.sqrt(MOST_PIXELS / (width * height))
        self._best_density = min(screen_density, MOST_DENSITY, affordable)

    def begin_frame(self, painter: Painter, seconds: float, busy: float) -> Canvas | None:
        """None while the GPU is lost. Raises ValueError if a 3D game finds no WebGL 2."""
        if self._webgl:
            self._resolution.note(seconds, busy)
        self.density = self._best_density * self._resolution.share
        size = tuple(math.ceil(side * self.density) for side in self._css_size)
        if size != self._surface.get_size():
            self._surface = pygame.Surface._window(*size)
        self._surface.fill((0, 0, 0, 0))
        if isinstance(painter, SketchPainter):
            canvas = Canvas(self._surface)
            canvas.scale = max(canvas.scale, LEAST_SKETCH_UNIT * self.density)
            canvas.width, canvas.height = (side / canvas.scale for side in size)
            return canvas
        if "gameod.drawing" not in sys.modules:
            return Canvas(self._surface)
        if not self._webgl:
            from gameod.browser.screen.webgl import WebGl  # here, since it needs numpy

            self._webgl = WebGl(self._gl_canvas)
        gpu = self._webgl.begin_frame(size)
        return Canvas(self._surface, gpu) if gpu else None

    def end_frame(self) -> None:
        batch.flush()
