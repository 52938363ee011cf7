"""A texture laid on the ground in perspective. Each row of the picture is a straight line on it."""

import math
from functools import lru_cache

import numpy as np
import pygame

from gameod.ui.render.camera import Camera
from gameod.ui.render.software.texture_atlas import MIPS, PITCH, TextureAtlas, widened

MOST_PIXELS = 950_000, 240_000
"""Without and with thrift. A larger floor is sampled at every second or third pixel."""
BAND = 20_000
"""Pixels worked on together, so that they stay in the processor's cache."""


class FloorPainter:
    def __init__(self, atlas: TextureAtlas) -> None:
        self._atlas = atlas
        self._view: object = None
        self._kept: pygame.Surface | None = None

    def draw(
        self,
        surface: pygame.Surface,
        camera: Camera,
        box: pygame.Rect,
        slot: int,
        tile: float,
        brightest: int,
        thrifty: bool,
    ) -> None:
        """Fills `box`, which lies below the horizon, with tiles of so many metres."""
        x, y, height = camera.position
        side = round(tile * camera.focal / height, 2)
        view = (
            camera.size,
            camera.yaw,
            camera.pitch,
            side,
            slot,
            self._atlas.editions[slot],
            brightest,
        )
        if view != self._view or (camera.yaw, camera.pitch) != (90, -90) or side > 2 * box.height:
            self._view, self._kept = view, None
            _lay(surface, camera, box, self._atlas, slot, tile, brightest, thrifty)
            return
        # A map at a steady scale only slides, so one picture, larger by a tile, serves every frame.
        if self._kept is None:
            size = camera.size[0] + math.ceil(side), camera.size[1] + math.ceil(side)
            above = Camera.above(size, size[0] / 2, -size[1] / 2, size[1])
            self._kept = pygame.Surface(size, 0, surface)
            _lay(self._kept, above, self._kept.get_rect(), self._atlas, slot, side, brightest)
        corner = (np.array([x, -y]) / tile * side - np.array(camera.size) / 2) % side
        surface.blit(self._kept, box, box.move(np.rint(corner).tolist()))


def _lay(
    surface: pygame.Surface,
    camera: Camera,
    box: pygame.Rect,
    atlas: TextureAtlas,
    slot: int,
    tile: float,
    brightest: int,
    thrifty: bool = False,
) -> None:
    zoom = math.ceil(math.sqrt(math.prod(surface.get_size()) / MOST_PIXELS[thrifty]))
    size = -(-box.width // zoom), -(-box.height // zoom)
    rows = box.top + (np.arange(size[1]) + 0.5) * zoom - camera.size[1] / 2
    rays = camera.forward + np.outer(rows / camera.focal, camera.axes[1])
    fall = np.maximum(-rays[:, 2:], 1e-4)
    depth = camera.position[2] / fall
    across = depth / camera.focal * zoom / tile
    first = (box.left + zoom / 2 - camera.size[0] / 2) / zoom
    step = across * camera.right[:2] * (1, -1)
    start = (camera.position[:2] + rays[:, :2] * depth) / tile * (1, -1) + step * first
    # As fractions of 32 bits, the coordinates wrap round by themselves.
    start, step = ((part % 1 * 2**32).astype(np.int64).astype(np.uint32) for part in (start, step))
    # A pixel covers more ground away from the camera than across. The level is a compromise.
    texels = across / np.minimum(fall, 1) ** 0.7 * atlas.mips[1:, slot * MIPS].max()
    levels = (np.log2(texels / zoom**0.3) + 0.4).clip(0, MIPS - 1).astype(np.intp)
    mips = atlas.mips.take(slot * MIPS + levels, 1)
    origin, (across_bits, down_bits) = mips[0], (32 - np.log2(mips[1:])).astype(np.uint32)
    origin = origin.astype(np.uint32)
    mean = int(atlas.texels[atlas.mips[0, slot * MIPS + MIPS - 1]])
    peak = max(mean.to_bytes(4)[1:])
    pixels = pygame.surfarray.pixels2d(surface.subsurface(box)).T
    x, count = np.arange(size[0], dtype=np.uint32), BAND // size[0] + 1
    for top in range(0, size[1], count):
        band = slice(top, top + count)
        u, v = step[band, :1] * x, step[band, 1:] * x
        u += start[band, :1]
        v += start[band, 1:]
        u >>= across_bits[band]
        v >>= down_bits[band]
        v *= PITCH
        v += u
        v += origin[band]
        atlas.texels.take(v, out=u, mode="clip")
        if peak > brightest:
            shade = _shade(surface.get_size(), 255 * brightest // peak)
            image = pygame.image.frombuffer(u.data, u.shape[::-1], "BGRA")
            image.blit(shade, (0, 0), special_flags=pygame.BLEND_RGB_MULT)
        wide = widened(u.reshape(-1), zoom).reshape(len(u), -1)[:, : box.width]
        for row in range(zoom):
            rows = pixels[top * zoom + row : (top + count) * zoom : zoom]
            rows[:] = wide[: len(rows)]


@lru_cache(1)
def _shade(size: tuple[int, int], level: int) -> pygame.Surface:
    return pygame.image.frombuffer(bytes([level]) * (4 * size[0] * size[1]), size, "BGRA")
