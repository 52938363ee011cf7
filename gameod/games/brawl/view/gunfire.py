"""What shots look like: tracers, flashes and sparks."""

import math
from typing import NamedTuple

import numpy as np
import pygame

from gameod.drawing import Camera, Floats, Sparks, View
from gameod.games.brawl.ruins.plan import METRE
from gameod.games.brawl.state import LANCE, WEAPONS
from gameod.games.brawl.view.cast import Cast, DrawnFighter
from gameod.games.brawl.view.weapon import draw_flash, muzzle
from gameod.painter import GOLD, WHITE, Colour, Frame

PIECES = 24
"""Of a tracer. Each is hidden or shown as a whole."""


class Tracer(NamedTuple):
    """The streak that one shot leaves."""

    start: Floats
    end: Floats
    colour: Colour
    heavy: bool
    since: float
    own: bool
    """Whether it keeps to the muzzle of the weapon in view."""

    @property
    def seconds(self) -> float:
        return 0.3 if self.heavy else 0.11


class Gunfire:
    def __init__(self) -> None:
        self.sparks = Sparks()
        self._tracers: list[Tracer] = []

    def update(self, frame: Frame, cast: Cast, camera: Camera, inside: DrawnFighter | None) -> None:
        self.sparks.advance(frame.seconds)
        self._tracers = [each for each in self._tracers if cast.now - each.since < each.seconds]
        for player, shot in cast.shots:
            actor, heavy = cast.actors[player], shot.weapon == LANCE
            if actor is inside:
                start = muzzle(camera)
            else:
                gun = complex(1, -0.2) * np.exp(1j * math.radians(actor.body.yaw / 10))
                start = np.array([actor.x + gun.real, actor.y + gun.imag, 1.34])
            x, y, z = end = np.array([shot.x, shot.y, shot.z]) / METRE
            self._tracers.append(Tracer(start, end, actor.colour, heavy, cast.now, actor is inside))
            if shot.victim or math.dist(start, end) < WEAPONS[shot.weapon].range / METRE - 3:
                colour = actor.colour if shot.victim else GOLD
                self.sparks.spray(x, y, colour, 22 if heavy else 9, 5, max(z, 0))
        for actor, since in cast.wrecks:
            if since == cast.now:
                self.sparks.spray(actor.x, actor.y, actor.colour, 80, 9, 1.2)

    def draw(self, surface: pygame.Surface, camera: Camera, view: View, now: float) -> None:
        for tracer in self._tracers:
            held = tracer._replace(start=muzzle(camera)) if tracer.own else tracer
            _draw_tracer(surface, camera, view, held, (now - tracer.since) / tracer.seconds)
        self.sparks.draw(surface, camera, view)


def _draw_tracer(
    surface: pygame.Surface, camera: Camera, view: View, tracer: Tracer, age: float
) -> None:
    first = 0 if tracer.heavy else age * 0.6
    points = tracer.start + np.outer(
        np.linspace(first, 1, PIECES + 1) ** 2, tracer.end - tracer.start
    )
    points = points[camera.depth(points) > 0.6]
    if len(points) > 1:
        shown = view.shows((points[1:] + points[:-1]) / 2)
        pixels = camera.project(points)
        along = pixels[-1] - pixels[0]
        across = along[::-1] * (1, -1) / max(float(np.hypot(*along)), 1e-6)
        radius = (0.07 if tracer.heavy else 0.025) * (1 - age) * camera.focal / camera.depth(points)
        for share, colour in ((1, tracer.colour), (0.4, WHITE)):
            side = np.outer(radius.clip(0.9, 14) * share, across)
            left, right = pixels - side, pixels + side
            for quad in np.stack([left[:-1], left[1:], right[1:], right[:-1]], 1)[shown].tolist():
                pygame.draw.polygon(surface, colour, quad)
    if (
        age * tracer.seconds < 0.05
        and camera.depth(tracer.start) > 3
        and view.shows(tracer.start[None])[0]
    ):
        draw_flash(surface, camera, tracer.start, 0.35, tracer.colour, tracer.since)
