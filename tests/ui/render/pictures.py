"""Pictures of draw lists, on either back end."""

import numpy as np
import pygame

from gameod.drawing import Content, DrawList, Renderer
from tests.ui.stagings import EYE


def settled(screen, content, draw, seconds=0):
    """Rows of RGB: the last of enough frames to take in all that `draw(canvas)` asks for."""
    quiet = 0
    for _ in range(5000):
        content.pace.capacity = 1
        content.begin_frame(seconds, busy=0)
        draw(screen.canvas())
        content.end_frame()
        quiet = 0 if content.decoding else quiet + 1
        if quiet == 2:
            return pixels_of(screen)
    raise AssertionError("the decoding does not end")


def pixels_of(screen):
    was_gl = screen.screen is not None
    picture = screen.picture()
    assert (screen.screen is not None) == was_gl, "OpenGL failed"
    return pygame.surfarray.array3d(picture).swapaxes(0, 1).astype(int)


def drawn(screen, draw_list=None, content=None, seconds=0):
    draw_list, content, renderer = draw_list or DrawList(EYE), content or Content(), Renderer()
    return settled(screen, content, lambda c: renderer.draw(c, content, draw_list), seconds)


def at(pixels, point, camera=EYE):
    x, y = camera.project(point).astype(int)
    return tuple(pixels[y, x].tolist())


def hue(pixels, point, camera=EYE):
    """Which channels are lit there."""
    return tuple(255 * (channel > 100) for channel in at(pixels, point, camera))


def bright(pixels):
    return np.max(pixels, axis=2) > 40
