"""What shots look like: tracers, flashes and sparks."""

import math
from typing import NamedTuple

import numpy as np

from gameod.drawing import Camera, DrawList, Floats, Sparks
from gameod.games.brawl.ruins.plan import METRE
from gameod.games.brawl.state import LANCE, WEAPONS
from gameod.games.brawl.view.cast import Cast, DrawnFighter
from gameod.games.brawl.view.weapon import FLASH_SECONDS, muzzle
from gameod.painter import GOLD, Colour, Frame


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

    def add_to(self, draw_list: DrawList, now: float) -> None:
        for tracer in self._tracers:
            start = muzzle(draw_list.camera) if tracer.own else tracer.start
            age = (now - tracer.since) / tracer.seconds
            tail = start + (tracer.end - start) * (0 if tracer.heavy else (0.6 * age) ** 2)
            radius = (0.07 if tracer.heavy else 0.025) * (1 - age)
            draw_list.beam(tail.tolist(), tracer.end.tolist(), radius, tracer.colour)
            if not tracer.own and now - tracer.since < FLASH_SECONDS:
                draw_list.flare(start.tolist(), 0.7, tracer.colour)
        self.sparks.add_to(draw_list)
