"""A game's own small models: triangles in plain colours, and solids that can be placed."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pygame
from numpy.typing import ArrayLike

from gameod.ui.render.camera import Camera, Floats
from gameod.ui.toolkit.palette import Colour

_SUN = np.array([0.35, 0.45, 0.82])
_HALVES = [(0, 1, 2), (0, 2, 3)]


class Facets(NamedTuple):
    """A game's own triangles, in plain colours. They need no content, so they are always there."""

    corners: Floats
    """(n, 3, 3): in metres, anticlockwise from outside."""
    colours: Floats
    """(n, 3): from 0 to 255."""
    glows: Floats
    """(n,): the least light on each, from 0 to 1."""

    @classmethod
    def joined(cls, parts: Sequence["Facets"]) -> "Facets":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))


class Solid:
    """Flat-shaded quadrilaterals, each anticlockwise when seen from outside, with x forwards.

    A face's paint is (share of the tint, share of white, share that shines without light).
    """

    def __init__(self, faces: ArrayLike, paints: ArrayLike) -> None:
        self._faces, self._paints = np.array(faces, float), np.array(paints, float)
        corners = self._faces.transpose(1, 0, 2)
        normals = np.cross(corners[2] - corners[0], corners[3] - corners[1])
        self._normals = normals / np.linalg.norm(normals, axis=1, keepdims=True)
        self.radius = float(np.linalg.norm(self._faces, axis=2).max())
        self._corners = self._faces[:, _HALVES].reshape(-1, 3)
        self._triangle_paints = self._paints.repeat(2, axis=0)

    def facets(
        self, position: ArrayLike, tint: Colour, yaw: float, roll: float = 0, scale: float = 1
    ) -> Facets:
        corners = self._corners @ (_axes(yaw, roll) * scale) + np.asarray(position, float)
        paints = self._triangle_paints
        colours = np.minimum(paints[:, :2] @ np.array([tint, (255, 255, 255)]), 255)
        return Facets(corners.reshape(-1, 3, 3), colours, paints[:, 2])

    def draw(
        self,
        surface: pygame.Surface,
        camera: Camera,
        position: Sequence[float],
        tint: Colour,
        yaw: float,
        roll: float = 0,
        scale: float = 1,
    ) -> None:
        if not camera.spot(position, self.radius * scale):
            return
        axes = _axes(yaw, roll)
        faces, normals = self._faces @ axes * scale + np.asarray(position), self._normals @ axes
        sight = faces.sum(axis=1) / 4 - camera.position
        order = np.argsort(-(sight * sight).sum(axis=1))
        order = order[(sight * normals).sum(axis=1)[order] < 0]
        tinted, white, shining = self._paints[order].T
        light = np.maximum(0.55 + 0.5 * (normals[order] @ _SUN), shining)
        colours = (tinted[:, None] * tint + white[:, None] * 255) * light[:, None]
        inks = np.minimum(colours, 255).astype(int).tolist()
        for ink, outline in zip(inks, camera.project(faces[order]).tolist(), strict=True):
            pygame.draw.polygon(surface, ink, outline)


def _axes(yaw: float, roll: float) -> Floats:
    cos, sin = math.cos(math.radians(yaw)), math.sin(math.radians(yaw))
    up, side = math.cos(math.radians(roll)), math.sin(math.radians(roll))
    return np.array([(cos, sin, 0), (-sin * up, cos * up, side), (sin * side, -cos * side, up)])
