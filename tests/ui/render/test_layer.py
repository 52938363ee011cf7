"""The canvas over a GPU's picture is redrawn in parts, and must look as if drawn anew."""

from types import SimpleNamespace

import numpy as np
import pygame
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.ui.render import displays
from gameod.ui.toolkit.canvas import Canvas

SIZE = 240, 135


def image(flags=pygame.SRCALPHA, alpha=255, key=None):
    made = pygame.Surface((40, 30), flags, 32)
    made.fill((200, 90, 30, 140))
    made.fill((10, 20, 250, 255), (5, 5, 9, 9))
    made.set_alpha(alpha)
    made.set_colorkey(key)
    return made


IMAGES = image(), image(alpha=90), image(flags=0), image(flags=0, key=(10, 20, 250))
DRAWINGS = (
    lambda canvas, x, y: canvas.label([("Round 1", (255, 0, 0))], (x, y), 40),
    lambda canvas, x, y: canvas.headline("Go", (x, y), 60),
    lambda canvas, x, y: canvas.panel((x, y, 300, 120), opacity=120),
    lambda canvas, x, y: canvas.disc((x, y), 50.5, "green", width=9),
    lambda canvas, x, y: canvas.rectangle((x, y, 90, 5), [0, 9, 200], width=12),
    lambda canvas, x, y: canvas.polygon([(x, y), (x + 81, y + 33), (x - 9, y + 70)], (9, 99, 9)),
    *(lambda canvas, x, y, each=each: canvas.blit(each, (x, y)) for each in IMAGES),
    lambda canvas, x, y: pygame.draw.line(canvas.surface, "red", (x / 4, y / 4), (0, 130), 3),
    lambda canvas, x, y: canvas.part(pygame.Rect(100, 20, 120, 90)).disc((x, y), 200, "blue"),
    lambda canvas, x, y: canvas.part(pygame.Rect(20, 20, 120, 90)).uncover(),
    lambda canvas, x, y: canvas.uncover(),
)


class Overlay:
    """Stands for the device, and keeps what it is sent."""

    size = 0, 0

    def resize(self, size):
        self.size, self.rows_sent = size, 0
        self.pixels = np.full((size[1], size[0]), 0xDEADBEEF, np.uint32)

    def write_overlay(self, rows, pixels):
        self.pixels[rows.start : rows.stop] = np.frombuffer(pixels, np.uint32).reshape(-1, SIZE[0])
        self.rows_sent += len(rows)


def new_screen():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(displays, "Gpu", lambda device: SimpleNamespace())
        return displays.GlScreen(Overlay())


def show(screen, drawings, in_3d=True):
    canvas = screen.canvas(SIZE)
    if in_3d:
        canvas.uncover()
    else:
        canvas.surface.fill("white")
    for draw, x, y in drawings:
        draw(canvas, x, y)
    screen.send_canvas()


def visible(pixels):
    return np.where(pixels >> 24, pixels, 0)


drawings = st.tuples(st.sampled_from(DRAWINGS), st.floats(-60, 980), st.floats(-60, 560))


@settings(max_examples=60)
@given(st.lists(drawings, min_size=1, max_size=7), st.data())
def test_whatever_came_before_the_device_has_what_a_new_surface_would(pool, data):
    screen = new_screen()
    for _ in range(4):
        if data.draw(st.integers(0, 9)) == 9:
            show(screen, [], in_3d=False)
        chosen = data.draw(st.lists(st.sampled_from(pool), max_size=7))
        show(screen, chosen)
        plain = Canvas(pygame.Surface(SIZE, pygame.SRCALPHA))
        plain.uncover()
        for draw, x, y in chosen:
            draw(plain, x, y)
        wanted = pygame.surfarray.array2d(plain.surface).T.view(np.uint32)
        assert (visible(screen.device.pixels) == visible(wanted)).all()


def test_only_the_rows_of_what_changed_are_sent():
    screen, (label, _, panel, *_) = new_screen(), DRAWINGS
    sent = []
    for x in (500, 500, 520):
        show(screen, [(panel, 0, 0), (label, x, 400)])
        sent.append(screen.device.rows_sent)
    assert np.diff([0, *sent]).tolist() == [135, 0, 16]


def test_a_bad_shape_or_colour_fails_where_the_painter_draws_it():
    canvas = new_screen().canvas(SIZE)
    canvas.uncover()
    with pytest.raises(ValueError, match="3 points"):
        canvas.polygon([(0, 0), (9, 9)], (0, 0, 0))
    with pytest.raises(ValueError, match="color"):
        canvas.disc((9, 9), 5, (300, 0, 0))
