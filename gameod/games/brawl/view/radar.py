"""A round map of what is near, turned so that the camera faces up."""

import math
from functools import cache, lru_cache

import pygame

from gameod.drawing import Camera
from gameod.games.brawl.ruins.plan import METRE, OBSTACLES, SIDE, TILE, Form
from gameod.games.brawl.state import BEACON_RADIUS
from gameod.games.brawl.view.cast import Cast
from gameod.games.brawl.view.scene import pickups_near
from gameod.games.brawl.view.shapes import BEACON, GIFT_COLOURS
from gameod.painter import MUTED, NIGHT, WHITE, Canvas, Frame, Point

RADIUS = 64
METRES = 40
"""From its middle to its edge."""
_DOTS = 2
"""Of the map, in a metre."""


def draw_radar(canvas: Canvas, frame: Frame, cast: Cast, camera: Camera) -> None:
    x, y = frame.viewpoint.focus if frame.viewpoint else camera.position[:2].tolist()
    middle = complex(canvas.width - RADIUS - 14, canvas.height - RADIUS - 14)
    turn = complex(math.sin(math.radians(camera.yaw)), math.cos(math.radians(camera.yaw)))

    def place(other_x: float, other_y: float) -> Point:
        """What is beyond the edge is put on it."""
        offset = (complex(other_x - x, other_y - y) * turn).conjugate() / METRES
        at = middle + offset * RADIUS / max(abs(offset), 1)
        return at.real, at.imag

    ground = _disc(x, y, camera.yaw, round(2 * RADIUS * canvas.scale))
    canvas.blit(ground, (middle.real - RADIUS, middle.imag - RADIUS))
    canvas.disc(place(x, y), RADIUS + 1, MUTED, 1.5)
    beacon = [at / METRE for at in frame.nearby.world.beacon]
    if math.dist(beacon, (x, y)) < METRES - BEACON_RADIUS / METRE:
        canvas.disc(place(*beacon), BEACON_RADIUS / METRE / METRES * RADIUS, BEACON, 1.5)
    else:
        canvas.disc(place(*beacon), 5.5, BEACON, 2)
    for pickup in pickups_near(frame, x, y, METRES):
        canvas.disc(place(pickup.x / METRE, pickup.y / METRE), 2, GIFT_COLOURS[pickup.gift])
    for player, actor in cast.actors.items():
        if player != frame.me and math.dist((actor.x, actor.y), (x, y)) < METRES:
            canvas.disc(place(actor.x, actor.y), 4.5, WHITE if actor.body.reload else NIGHT)
            canvas.disc(place(actor.x, actor.y), 3.3, actor.colour)
    if frame.me:
        arrow = (middle + corner for corner in (-6j, 4 + 4j, 2j, -4 + 4j))
        canvas.polygon([(corner.real, corner.imag) for corner in arrow], WHITE)


def _disc(x: float, y: float, yaw: float, side: int) -> pygame.Surface:
    near = pygame.Surface((2 * METRES * _DOTS,) * 2, pygame.SRCALPHA)
    near.fill((*NIGHT, 190))
    corner = (METRES - x) * _DOTS, (METRES + y - SIDE / METRE) * _DOTS
    near.blit(_map(), corner, special_flags=pygame.BLEND_RGBA_MAX)
    turned = pygame.transform.rotozoom(near, 90 - yaw, side / near.get_width())
    disc = _round(side).copy()
    disc.blit(turned, turned.get_rect(center=disc.get_rect().center), None, pygame.BLEND_RGBA_MIN)
    return disc


@cache
def _map() -> pygame.Surface:
    tile, side = TILE * _DOTS // METRE, SIDE * _DOTS // METRE
    image = pygame.Surface((side, side), pygame.SRCALPHA)
    for form, column, row, width, depth, _ in OBSTACLES:
        colour = (92, 84, 92) if form is Form.PARAPET else (170, 146, 124)
        image.fill(colour, (column * tile, side - (row + depth) * tile, width * tile, depth * tile))
    return image


@lru_cache(1)
def _round(side: int) -> pygame.Surface:
    mask = pygame.Surface((side, side), pygame.SRCALPHA)
    pygame.draw.circle(mask, WHITE, (side / 2, side / 2), side / 2)
    return mask
