"""A QR code, for a phone's camera to read from the window."""

from functools import lru_cache

import pygame
import segno

from gameod.ui.toolkit.canvas import Canvas, Point
from gameod.ui.toolkit.palette import BLACK, WHITE


def draw_qr_code(canvas: Canvas, text: str, centre: Point, most: float) -> None:
    """It is at `most` so many units wide, with a whole number of pixels to a module."""
    image = _image(text, round(most * canvas.scale))
    canvas.surface.blit(image, image.get_rect(center=canvas.pixels((*centre, 0, 0)).topleft))


@lru_cache(2)
def _image(text: str, most: int) -> pygame.Surface:
    """A screen is not scratched, so it takes the least error correction, and larger modules."""
    rows = list(segno.make(text, error="l", micro=False).matrix_iter())
    small = pygame.Surface((len(rows), len(rows)))
    for y, row in enumerate(rows):
        for x, is_dark in enumerate(row):
            small.set_at((x, y), BLACK if is_dark else WHITE)
    return pygame.transform.scale_by(small, max(most // len(rows), 1))
