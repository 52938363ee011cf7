"""The race's instruments: speed and name tags."""

import math
from functools import lru_cache

import pygame

from gameod.drawing import Camera
from gameod.game import TICK_RATE
from gameod.games.racing.state import MAX_SPEED
from gameod.games.racing.view.layout import Layout, Racer
from gameod.games.racing.view.model import HEIGHT
from gameod.painter import (
    CENTRE,
    MARGIN,
    MUTED,
    TEXT,
    WHITE,
    Canvas,
    Colour,
    Frame,
    mix,
)

MARKS = 18
UNLIT = (36, 42, 74)
FINENESS = 3
"""A mark is drawn so much larger and then shrunk, for smooth edges."""


def draw_speed(canvas: Canvas, racer: Racer) -> None:
    x, y = MARGIN + 54, canvas.height - MARGIN - 46
    lit = max(0, math.ceil(racer.car.speed / MAX_SPEED * MARKS - 0.5))
    canvas.blit(_dial(lit, racer.colour, canvas.scale), (MARGIN, y - 54))
    kmh = racer.car.speed * TICK_RATE * 3.6 / 1000
    canvas.text(f"{kmh:.0f}", (x, y), 28, TEXT, CENTRE, slanted=True)
    canvas.text("km/h", (x, y + 26), 11, MUTED, CENTRE)


@lru_cache(MARKS + 1)
def _dial(lit: int, own: Colour, scale: float) -> pygame.Surface:
    dial = _face(scale).copy()
    for mark in range(MARKS):
        colour = mix(own, WHITE, (mark / MARKS) ** 3) if mark < lit else UNLIT
        dial.blit(*_mark(mark, colour, scale))
    return dial


@lru_cache(2)
def _face(scale: float) -> pygame.Surface:
    canvas = Canvas(pygame.Surface((round(108 * scale), round(100 * scale)), pygame.SRCALPHA))
    canvas.scale = scale
    canvas.panel((0, 0, 108, 100), opacity=170)
    return canvas.surface


@lru_cache(8 * MARKS)
def _mark(mark: int, colour: Colour, scale: float) -> tuple[pygame.Surface, tuple[int, int]]:
    """Its image, and the pixel of the dial at which that goes."""
    first, last = (math.radians(215 - 250 * (mark + part) / MARKS) for part in (0.15, 0.85))
    corners = (first, 45), (last, 45), (last, 38), (first, 38)
    xs = [(54 + radius * math.cos(turn)) * scale for turn, radius in corners]
    ys = [(54 - radius * math.sin(turn)) * scale for turn, radius in corners]
    left, top = int(min(xs)), int(min(ys))
    width, height = int(max(xs)) - left + 2, int(max(ys)) - top + 2
    large = pygame.Surface((FINENESS * width, FINENESS * height), pygame.SRCALPHA)
    large.fill((*colour, 0))
    outline = [((x - left) * FINENESS, (y - top) * FINENESS) for x, y in zip(xs, ys, strict=True)]
    pygame.draw.polygon(large, colour, outline)
    return pygame.transform.smoothscale(large, (width, height)), (left, top)


def draw_tags(canvas: Canvas, frame: Frame, layout: Layout, camera: Camera) -> None:
    """Names over the cars in view, the nearest first, leaving out any that would overlap."""
    spots, taken = [], list[pygame.Rect]()
    for player, racer in layout.racers.items():
        if player in frame.nearby.players and (
            spot := camera.spot((racer.x, racer.y, HEIGHT + 0.4))
        ):
            spots.append((player not in (frame.me, *frame.followed), spot[2], player, spot[:2]))
    names_all = frame.viewpoint is not None and not frame.followed  # as in a wide shot
    for minor, depth, player, pixel in sorted(spots):
        racer, mine = layout.racers[player], player == frame.me
        is_remote = minor and camera.pitch > -90 and depth > 130
        if (mine and not racer.car.hold) or (is_remote and not names_all):
            continue
        name = "YOU" if mine else frame.nearby.players[player].name
        x, y = (at / canvas.scale for at in pixel)
        y -= 12 if camera.pitch > -90 else -34 if racer.car.heading == 90 else 22
        if frame.viewpoint and camera.pitch > -90:  # from high up, a car reaches above its roof
            y -= HEIGHT * camera.forward[2] ** 2 * camera.focal / depth / canvas.scale
        width = canvas.measure(name, 11 if minor else 14, racer.colour)
        box = pygame.Rect(x - width / 2 - 5, y - 8, width + 10, 16)
        if box.collidelist(taken) < 0:
            taken.append(box)
            canvas.label([(name, racer.colour)], (x, y), 11 if minor else 14, CENTRE)
