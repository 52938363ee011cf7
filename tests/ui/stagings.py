"""Small scenes, and pictures of them."""

import numpy as np
import pygame

from gameod.content.delivery.library import Library
from gameod.content.pack.builder import PackBuilder
from gameod.content.pack.scene import Part
from gameod.games.racing.arena.forms import panel, skin, turned
from gameod.ui.render.camera import Camera
from gameod.ui.render.world import Content

SIZE = 160, 90
RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)
BLACK = 0, 0, 0
EYE = Camera(SIZE, (0, 0, 5), 0, 0)
"""Looks along the x axis."""


def image(rows, side=1):
    """Of colours, each so many pixels across."""
    colours = [[(*colour, 255)[:4] for colour in row] for row in rows]
    return np.array(colours, np.uint8).repeat(side, 0).repeat(side, 1)


def board(pack, colour=WHITE, texture=None, half=2, low=3, high=7, **more):
    """An upright, glowing rectangle."""
    shape = pack.mesh(panel(half, (0, high), (0, low)))
    part = Part(shape, texture, int.from_bytes(bytes([*colour, 255])), glows=True, **more)
    return pack.model([part], y_up=False)


def ball(pack, rings=24):
    angles = np.linspace(0, np.pi, rings)
    grid = turned(np.stack([np.sin(angles), np.cos(angles)], 1), 2 * rings)
    return pack.model([Part(pack.mesh(skin(grid)))], y_up=False)


def content_of(pack):
    return Content(Library.of(pack.build() if isinstance(pack, PackBuilder) else pack))


def settled(content, draw, seconds=0):
    """The last of enough frames to decode all that `draw(surface)` asks for."""
    quiet = 0
    for _ in range(5000):
        content.begin_frame(seconds, busy=0.0125)
        surface = pygame.Surface(SIZE, depth=32)
        draw(surface)
        content.end_frame()
        if (quiet := 0 if content.decoding else quiet + 1) == 2:
            return surface
    raise AssertionError("the decoding does not end")


def picture(content, camera=EYE, seconds=0, **options):
    return settled(content, lambda s: content.render(camera, **options).draw(s), seconds)


def colour_at(surface, point, camera=EYE):
    """Which channels are lit there."""
    x, y = camera.project(point).astype(int)
    return tuple(255 * (channel > 100) for channel in surface.get_at((x, y))[:3])


def lit(surface):
    """(rows, columns)"""
    return pygame.surfarray.array3d(surface).any(2).T
