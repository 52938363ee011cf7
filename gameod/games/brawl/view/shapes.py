"""What the game draws without the pack: pickups, the beacon, and stand-ins for what is to come."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from gameod.drawing import Facets, Figure, Floats
from gameod.games.brawl.ruins.plan import Gift
from gameod.painter import Colour

GIFT_COLOURS = {Gift.HEALTH: (40, 235, 110), Gift.CHARGE: (215, 70, 255)}
BEACON = (70, 235, 255)

_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
CUBE = _CORNERS[
    [(4, 6, 7, 5), (0, 1, 3, 2), (2, 3, 7, 6), (0, 4, 5, 1), (1, 5, 7, 3), (0, 2, 6, 4)]
]
"""Six sides of four corners."""
_HALVES = CUBE[:, [(0, 1, 2), (0, 2, 3)]].reshape(12, 3, 3)
_RING = (1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)
_GEM = np.array([(_RING[(k - up) % 4], _RING[k], (0, 0, up)) for k in range(4) for up in (1, -1)])

# A row a box: its middle and size; the height of its joint, and how far that swings with the
# legs and with the aim; its shares of the player's colour and of white; and its glow.
_LIMBS = [
    (0, 0.15, 0.72, 0.22, 0.21, 0.48, 0.95, 1, 0, 0.75, 0.05, 0),
    (-0.02, 0.15, 0.3, 0.18, 0.18, 0.42, 0.95, 1.15, 0, 0.1, 0.2, 0),
    (0.04, 0.15, 0.07, 0.36, 0.21, 0.14, 0.95, 1.15, 0, 0.75, 0.05, 0),
    (0, 0.37, 1.47, 0.3, 0.22, 0.22, 1.4, 0, 0.3, 0.3, 0.7, 0.3),
    (0.17, 0.33, 1.27, 0.46, 0.14, 0.15, 1.4, 0, 1, 0.1, 0.2, 0),
]
_TRUNK = [
    (0, 0, 1.02, 0.28, 0.46, 0.22, 1, 0, 0, 0.1, 0.2, 0),
    (0, 0, 1.33, 0.38, 0.56, 0.44, 1, 0, 0.1, 1, 0, 0.72),
    (-0.27, 0, 1.35, 0.18, 0.38, 0.46, 1, 0, 0.1, 0.15, 0.25, 0),
    (0.19, 0, 1.4, 0.04, 0.16, 0.1, 1, 0, 0.1, 0.3, 0.8, 1),
    (0, 0, 1.74, 0.34, 0.32, 0.31, 1.6, 0, 0.6, 0.45, 0.55, 0.3),
    (0.14, 0, 1.75, 0.1, 0.28, 0.12, 1.6, 0, 0.6, 0.1, 0.03, 0),
    (0.56, -0.2, 1.34, 0.74, 0.12, 0.16, 1.4, 0, 1, 0, 0.2, 0),
    (0.95, -0.2, 1.34, 0.08, 0.09, 0.1, 1.4, 0, 1, 0.8, 0.3, 1),
]
_RIG = np.vstack([_LIMBS, np.multiply(_LIMBS, (1, -1, 1, 1, 1, 1, 1, -1, 1, 1, 1, 1)), _TRUNK])


def boxes(middles: ArrayLike, sizes: ArrayLike, colours: ArrayLike, glow: float = 0) -> Facets:
    corners = _HALVES * np.reshape(sizes, (-1, 1, 1, 3)) + np.reshape(middles, (-1, 1, 1, 3))
    paint = np.broadcast_to(np.asarray(colours, float), (len(corners), 3)).repeat(12, 0)
    return Facets(corners.reshape(-1, 3, 3), paint, np.full(len(paint), glow))


def stand_in(figure: Figure, pitch: float = 0, step: float = 0, fallen: float = 0) -> Facets:
    """A fighter made of boxes. `step` is the legs' swing in radians; `fallen` is from 0 to 1."""
    parts = _bent(step * _RIG[:, 7] + math.radians(pitch) * _RIG[:, 8])
    parts[..., 2] -= 0.5 * (1 - math.cos(step))
    tipped = (parts[..., 0] + 1j * parts[..., 2]) * np.exp(1.4j * fallen**2)
    parts[..., 0], parts[..., 2] = tipped.real, tipped.imag
    return _dressed(_placed(parts, figure.at, figure.yaw), figure.tint, figure.flash)


def pickup(gift: Gift, x: float, y: float, seconds: float) -> Facets:
    at, colour = (x, y, 0.85 + 0.12 * math.sin(3 * seconds + x)), GIFT_COLOURS[gift]
    if gift is Gift.CHARGE:
        return gem(at, 0.4, colour, 150 * seconds)
    cross = boxes([(0, 0, 0)] * 2, [(0.24, 0.8, 0.26), (0.23, 0.26, 0.8)], colour, 0.7)
    return cross._replace(corners=_placed(cross.corners, at, 110 * seconds))


def gem(at: Sequence[float], radius: float, colour: Colour, yaw: float) -> Facets:
    corners = _placed(_GEM * (radius, radius, 1.6 * radius), at, yaw)
    whiteness = np.array([0.55, 0, 0.1, 0.3] * 2)[:, None]
    return Facets(corners, colour + (255 - np.array(colour)) * whiteness, np.full(8, 0.95))


def _bent(angles: Floats) -> Floats:
    """The rig's triangles, box by box, each turned forwards and up about its joint."""
    parts: Floats = _HALVES * _RIG[:, None, None, 3:6] + _RIG[:, None, None, :3]
    joint = _RIG[:, 6, None, None]
    bent = (parts[..., 0] + 1j * (parts[..., 2] - joint)) * np.exp(1j * angles)[:, None, None]
    parts[..., 0], parts[..., 2] = bent.real, bent.imag + joint
    return parts


def _placed(corners: Floats, at: Sequence[float], yaw: float) -> Floats:
    cos, sin = math.cos(math.radians(yaw)), math.sin(math.radians(yaw))
    turned = corners.reshape(-1, 3) @ np.array([(cos, sin, 0), (-sin, cos, 0), (0, 0, 1)])
    return np.reshape(turned + np.asarray(at), (-1, 3, 3))


def _dressed(corners: Floats, colour: Colour, flash: float) -> Facets:
    paint = np.minimum(_RIG[:, 9:10] * colour + _RIG[:, 10:11] * 255, 255)
    paint += (255 - paint) * flash
    return Facets(corners, paint.repeat(12, 0), np.maximum(_RIG[:, 11], flash).repeat(12))
