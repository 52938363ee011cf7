"""Draws text and panels in layout units, which scale with the window."""

from collections.abc import Sequence
from functools import lru_cache

import pygame

from gameod.ui.toolkit import marks, text
from gameod.ui.toolkit.layer import Layer
from gameod.ui.toolkit.palette import ACCENT, BLACK, NIGHT, TEXT, WHITE, Colour, mix

Point = tuple[float, float]
Box = tuple[float, float, float, float]
Spans = Sequence[tuple[str, Colour]]
"""Pieces of one line, each with its colour."""

LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0


class Canvas:
    """A surface that is at least 960 units wide and 540 high, whatever its pixels."""

    def __init__(
        self, surface: pygame.Surface, gpu: object = None, layer: Layer | None = None
    ) -> None:
        """With a `gpu`, pictures in 3D lie under it. Drawing the first of them moves what the
        canvas has to the transparent `layer`, if it is given one."""
        self._surface, self.gpu, self._layer = surface, gpu, layer
        self._whole: Canvas | None = None
        self._box = surface.get_rect()
        """Within the whole."""
        self.uncovered = False
        """Whether some picture of the GPU's shows through."""
        self.wordless = False
        """Whether text is left out, as behind a menu."""
        self.scale = min(surface.get_width() / 960, surface.get_height() / 540)
        self.width = surface.get_width() / self.scale
        self.height = surface.get_height() / self.scale

    @property
    def surface(self) -> pygame.Surface:
        """Ask for it again after drawing in 3D. A GPU must then take all of it anew in that
        frame, whereas the methods here cost only what has changed since the last frame."""
        if self._layer and self.uncovered:
            return self._layer.surface
        if self._whole and self._whole.uncovered != self.uncovered:
            self.uncovered = True
            self._surface = self._whole.surface.subsurface(self._box)
        return self._surface

    @property
    def viewport(self) -> tuple[int, int, int, int]:
        """Its pixels as OpenGL counts them, from the window's bottom left."""
        box = self._box
        return box.left, (self._whole or self)._box.height - box.bottom, box.width, box.height

    def part(self, box: pygame.Rect) -> "Canvas":
        """A canvas of some of these pixels, as for one player of a split screen."""
        whole = self._whole or self
        box = box.move(self._box.topleft).clip(self._box)
        part = Canvas(whole.surface.subsurface(box), self.gpu)
        part._whole, part._box, part.uncovered = whole, box, whole.uncovered
        return part

    def uncover(self) -> None:
        """Make all of it transparent, so that the GPU's picture shows."""
        whole = self._whole or self
        was_uncovered = whole.uncovered
        whole.uncovered = True
        if whole._layer and self._box == whole._box:
            whole._layer.clear()
            return
        if whole._layer and not was_uncovered:
            whole.surface.blit(whole._surface, (0, 0))
        whole.surface.fill((0, 0, 0, 0), self._box)

    def pixels(self, box: Box) -> pygame.Rect:
        return pygame.Rect([round(side * self.scale) for side in box])

    def text(
        self,
        words: str,
        at: Point,
        size: float = 14,
        colour: Colour = TEXT,
        align: float = LEFT,
        fit: float = 2000,
        slanted: bool = False,
    ) -> float:
        """Draw a line with its middle at the height of `at`, within `fit`. Returns its width."""
        image = text.render(words, round(size * self.scale), colour, slanted)
        if image.get_width() > fit * self.scale:
            shown = text.wrap(words, round(size * self.scale), round((fit - size) * self.scale))[0]
            image = text.render(shown + "…", round(size * self.scale), colour, slanted)
        self._place(image, at, align)
        return image.get_width() / self.scale

    def measure(self, words: str, size: float, colour: Colour = TEXT) -> float:
        return text.render(words, round(size * self.scale), colour, False).get_width() / self.scale

    def wrap(self, words: str, size: float, width: float) -> Sequence[str]:
        return text.wrap(words, round(size * self.scale), round(width * self.scale))

    def label(self, spans: Spans, at: Point, size: float = 13, align: float = LEFT) -> None:
        """A line on a dark strip, which can be read over anything."""
        self._place(_label(tuple(spans), size, self.scale), at, align)

    def headline(self, words: str, at: Point, size: float, colour: Colour = ACCENT) -> None:
        """Large, glowing, centred words."""
        halo, letters = _glowing(words, round(size * self.scale), colour, self._box.width)
        self._place(halo, at, CENTRE)
        self._place(letters, at, CENTRE)

    def panel(
        self, box: Box, colour: Colour = NIGHT, opacity: int = 200, edge: Colour | None = None
    ) -> None:
        rect = self.pixels(box)
        self._add(marks.Blit(_panel(rect.size, colour, opacity, edge, self.scale), rect.topleft))

    def blit(self, image: pygame.Surface, corner: Point) -> None:
        """An image at its own size in pixels. Do not draw on the image afterwards."""
        x, y = corner
        self._add(marks.Blit(image, (round(x * self.scale), round(y * self.scale))))

    def rectangle(self, box: Box, colour: Colour, width: float = 0) -> None:
        """Filled, or only its edge if that has a `width`."""
        x, y, across, down = self.pixels(box)
        stroke = self.stroke(width) if width else 0
        self._add(marks.Rectangle(_ink(colour), (x, y, across, down), stroke))

    def disc(self, at: Point, radius: float, colour: Colour, width: float = 0) -> None:
        centre = at[0] * self.scale, at[1] * self.scale
        stroke = self.stroke(width) if width else 0
        self._add(marks.Disc(_ink(colour), centre, radius * self.scale, stroke))

    def polygon(self, points: Sequence[Point], colour: Colour) -> None:
        corners = tuple((x * self.scale, y * self.scale) for x, y in points)
        if len(corners) < 3:
            raise ValueError("a polygon needs at least 3 points")
        self._add(marks.Polygon(_ink(colour), corners))

    def stroke(self, width: float) -> int:
        return max(1, round(width * self.scale))

    def _place(self, image: pygame.Surface, at: Point, align: float) -> None:
        if self.wordless:
            return
        x = at[0] * self.scale - image.get_width() * align
        y = at[1] * self.scale - image.get_height() / 2
        self._add(marks.Blit(image, (round(x), round(y))))

    def _add(self, mark: marks.Mark) -> None:
        if self._layer and self.uncovered:
            self._layer.add(mark)
        else:
            mark.draw(self.surface)


def _ink(colour: Colour) -> marks.Ink:
    """Any colour that pygame takes. A bad one fails here, and not when the frame is shown."""
    return tuple(pygame.Color(colour))


@lru_cache(96)
def _label(spans: Spans, size: float, scale: float) -> pygame.Surface:
    images = [text.render(words, round(size * scale), colour, False) for words, colour in spans]
    em = size * scale
    width = sum(image.get_width() for image in images) + em * (0.3 * len(spans) + 0.7)
    label, x = _panel((round(width), round(em * 1.6)), NIGHT, 205, None, scale).copy(), em / 2
    for image in images:
        label.blit(image, (round(x), round(em * 0.8 - image.get_height() / 2)))
        x += image.get_width() + em * 0.3
    return label


@lru_cache(96)
def _panel(
    size: tuple[int, int], colour: Colour, opacity: int, edge: Colour | None, scale: float
) -> pygame.Surface:
    panel, radius = pygame.Surface(size, pygame.SRCALPHA), round(5 * scale)
    pygame.draw.rect(panel, (*colour, opacity), panel.get_rect(), 0, radius)
    if edge:
        pygame.draw.rect(panel, edge, panel.get_rect(), max(1, round(scale)), radius)
    return panel


@lru_cache(16)
def _glowing(
    words: str, size: int, colour: Colour, widest: int
) -> tuple[pygame.Surface, pygame.Surface]:
    size = min(size, size * widest * 9 // 10 // max(text.render(words, size, BLACK).get_width(), 1))
    letters = text.render(words, size, mix(colour, WHITE, 0.8), True)
    box = letters.get_rect().inflate(size + 1, size + 1)
    halo = pygame.Surface(box.size, pygame.SRCALPHA)
    halo.fill((*colour, 0))
    halo.blit(text.render(words, size, colour, True), (size // 2, size // 2))
    small = pygame.transform.smoothscale_by(halo, min(7 / max(size, 1), 1))
    for _ in range(2):
        small = pygame.transform.smoothscale_by(small, 2)
    halo = pygame.transform.smoothscale(small, box.size)
    halo.fill(colour, special_flags=pygame.BLEND_RGB_MAX)  # scaling may have darkened it
    return halo, letters
