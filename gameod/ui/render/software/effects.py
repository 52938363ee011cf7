"""Lines, beams, flares and what is held, in software."""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import compress, groupby

import numpy as np
import pygame

from gameod.ui.render.camera import Camera
from gameod.ui.render.draw_list import LINE_ROWS, Beam, DrawList, Held, HeldPart, Light, Lines
from gameod.ui.render.software import shapes
from gameod.ui.render.software.models import View
from gameod.ui.toolkit.palette import BLACK, WHITE, Colour, mix

BEAM_PIECES = 24
"""Each is hidden or shown as a whole."""
FEW_GROUPS = 3
SPRITE = 160
DOT_SIDE = 12
"""A smaller flare is a plain dot."""


def draw_lines(
    surface: pygame.Surface, camera: Camera, groups: Iterable[Lines], view: View | None = None
) -> None:
    """Without those whose middle is behind something in `view`."""
    for a, b, colours, width in _joined(groups):
        if view and not view.is_empty and len(a) and not (shown := view.shows((a + b) / 2)).all():
            colours = np.broadcast_to(np.asarray(colours, float), a.shape)[shown]
            a, b = a[shown], b[shown]
        pixels = max(1, round(width * surface.get_height() / LINE_ROWS))
        shapes.lines(surface, camera, a, b, colours, pixels)


def _joined(groups: Iterable[Lines]) -> Iterator[Lines]:
    """Many small groups of one width are drawn faster as one."""
    for width, alike in groupby(groups, lambda group: group.width):
        run = list(alike)
        if len(run) <= FEW_GROUPS:
            yield from run
            continue
        colours = [np.full(group.a.shape, group.colours, float) for group in run]
        starts, ends = [group.a for group in run], [group.b for group in run]
        yield Lines(np.concatenate(starts), np.concatenate(ends), np.concatenate(colours), width)


def draw_effects(surface: pygame.Surface, draw_list: DrawList, view: View) -> None:
    camera = draw_list.camera
    for beam in draw_list.beams:
        _draw_beam(surface, camera, beam, view)
    flares = [
        (each, spot) for each in draw_list.flares if (spot := camera.spot(each.at, each.radius / 2))
    ]
    if flares:
        shown = view.shows(np.array([flare.at for flare, _ in flares], float))
        for flare, (x, y, depth) in compress(flares, shown.tolist()):
            _draw_flare(surface, flare, (x, y), 2 * flare.radius * camera.focal / depth)
    draw_lines(surface, camera, draw_list.streaks, view)


def draw_held(surface: pygame.Surface, camera: Camera, held: Held) -> None:
    """It is drawn once, finely, and then only moved about."""
    image, (x, y) = _held_picture(held.parts, held.tint, camera.size, round(camera.focal))
    surface.blit(image, (x + held.shift[0] * camera.focal, y + held.shift[1] * camera.focal))


def _draw_beam(surface: pygame.Surface, camera: Camera, beam: Beam, view: View) -> None:
    starts, ends, _ = camera.clip(np.array([beam.start], float), np.array([beam.end], float))
    if not len(starts):
        return
    # Pieces of one length in the picture.
    first, last = camera.depth([starts[0], ends[0]]).tolist()
    nearness = np.linspace(1 / first, 1 / last, BEAM_PIECES + 1)
    shares = np.linspace(0, 1, BEAM_PIECES + 1) * nearness[-1] / nearness
    points = starts + np.outer(shares, ends - starts)
    shown = view.shows((points[1:] + points[:-1]) / 2)
    pixels = camera.project(points)
    along = pixels[-1] - pixels[0]
    across = along[::-1] * (1, -1) / max(float(np.hypot(*along)), 1e-6)
    radii = (beam.radius * camera.focal * nearness).clip(0.9, camera.size[1] / 38)
    for share, colour in ((1, beam.colour), (0.4, WHITE)):
        side = np.outer(radii * share, across)
        left, right = pixels - side, pixels + side
        for quad in np.stack([left[:-1], left[1:], right[1:], right[:-1]], 1)[shown].tolist():
            pygame.draw.polygon(surface, colour, quad)


def _draw_flare(
    surface: pygame.Surface, flare: Light, at: tuple[float, float], across: float
) -> None:
    side, strength = round(min(across, surface.get_height())), min(max(flare.strength, 0), 1)
    if side < DOT_SIDE:
        colour = mix(BLACK, mix(flare.colour, WHITE, 0.5), strength)
        pygame.draw.circle(surface, colour, at, max(1.5, side / 4))
        return
    light = _sprite(tuple(flare.colour))
    if strength < 1:
        light = light.copy()
        light.blit(_grey(round(255 * strength)), (0, 0), special_flags=pygame.BLEND_RGB_MULT)
    light = pygame.transform.scale(light, (side, side))
    surface.blit(light, light.get_rect(center=at), special_flags=pygame.BLEND_RGB_ADD)


def _grey(level: int) -> pygame.Surface:
    """Blitting this is several times faster than a fill that multiplies."""
    surface = pygame.Surface((SPRITE, SPRITE), depth=32)
    surface.fill((level, level, level))
    return surface


@lru_cache(32)
def _sprite(colour: Colour) -> pygame.Surface:
    across = np.linspace(-1, 1, SPRITE)
    heat = np.maximum(1 - np.hypot(across, across[:, None]), 0)[..., None]
    surface = pygame.Surface((SPRITE, SPRITE), depth=32)
    pixels = np.minimum(2 * heat**2 * colour + 500 * heat**4, 255)
    pygame.surfarray.blit_array(surface, pixels.astype(np.uint8))
    return surface


@lru_cache(4)
def _held_picture(
    parts: tuple[HeldPart, ...], tint: Colour, size: tuple[int, int], focal: int
) -> tuple[pygame.Surface, tuple[int, int]]:
    """And where its top left corner belongs. It is drawn twice as large, for smooth edges."""
    width, height = 2 * size[0], 2 * size[1]
    eyes = Camera((width, height), (0, 0, 0), 0, 0, 2 * math.degrees(math.atan2(height, 4 * focal)))
    large = pygame.Surface((width, height), depth=32)
    for solid, position in parts:
        solid.draw(large, eyes, position, tint, yaw=0)
    large.set_colorkey((0, 0, 0))
    cut = large.get_bounding_rect()
    image = pygame.Surface(cut.size, pygame.SRCALPHA)
    image.blit(large, (0, 0), cut)
    return pygame.transform.smoothscale_by(image, 0.5), (cut.x // 2, cut.y // 2 + 2)
