"""Explosions: bouncing sparks, a flash and a shock wave."""

import numpy as np
import pygame

from gameod.ui.render.camera import Camera
from gameod.ui.render.draw_list import DrawList
from gameod.ui.render.geometry import ring
from gameod.ui.render.software.effects import draw_effects
from gameod.ui.render.software.models import View
from gameod.ui.toolkit.palette import BLACK, Colour, mix

MOST_SPARKS = 500
WAVE_SECONDS = 0.7
WAVE_METRES, FLASH_METRES = 16, 6
"""Their radii."""

# The rows of the table of sparks. A life is the seconds left.
_POSITION, _VELOCITY, _COLOUR, _LIFE = slice(0, 3), slice(3, 6), slice(6, 9), 9


class Sparks:
    """Sparks in flight. Call `advance`, and `add_to` or `draw`, in each frame."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(1)
        self._sparks = np.empty((_LIFE + 1, 0))
        """A column for each, since numpy is slow along short rows."""
        self._waves: list[tuple[float, float, Colour, float]] = []

    def spray(
        self, x: float, y: float, colour: Colour, count: int, speed: float, z: float = 0.6
    ) -> None:
        new = np.empty((count, _LIFE + 1))
        new[:, _POSITION] = x, y, z
        new[:, _VELOCITY] = self._random.normal((0, 0, speed / 2), speed / 2, (count, 3))
        new[:, _COLOUR] = np.array(colour) + self._random.random((count, 1)) ** 2 * 220
        new[:, _LIFE] = self._random.uniform(0.02, 0.075, count) * speed
        self._sparks = np.concatenate([self._sparks, new.T], axis=1)[:, -MOST_SPARKS:]

    def explode(self, x: float, y: float, colour: Colour) -> None:
        self.spray(x, y, colour, 130, 20)
        self._waves = [*self._waves[-7:], (x, y, colour, 0)]

    def advance(self, seconds: float) -> None:
        self._sparks[_LIFE] -= seconds
        self._sparks = self._sparks.compress(self._sparks[_LIFE] > 0, axis=1)
        position, velocity = self._sparks[_POSITION], self._sparks[_VELOCITY]
        position += velocity * seconds
        velocity *= 0.35**seconds
        velocity[2] -= 22 * seconds
        bounce = np.where(position[2] < 0, -0.6, 1.0)
        position[2] *= bounce
        velocity[2] *= bounce
        waves = [(x, y, colour, age + seconds / WAVE_SECONDS) for x, y, colour, age in self._waves]
        self._waves = [wave for wave in waves if wave[3] < 1]

    def add_to(self, draw_list: DrawList) -> None:
        for x, y, colour, age in self._waves:
            wave = ring(x, y, WAVE_METRES * age**0.5)
            draw_list.particles(*wave, mix(colour, BLACK, age**2 * 0.8), width=3)
            draw_list.flare((x, y, 1), FLASH_METRES * (0.6 + age), colour, (1 - age) ** 2)
        if (sparks := self._sparks).size:
            colours = np.minimum(sparks[_COLOUR], 255) * np.minimum(0.25 + sparks[_LIFE] * 2, 1)
            tails = sparks[_POSITION] - sparks[_VELOCITY] * 0.05
            draw_list.particles(sparks[_POSITION].T, tails.T, colours.T)

    def draw(self, surface: pygame.Surface, camera: Camera, view: View | None = None) -> None:
        """In software, without the sparks that are behind something in `view`."""
        draw_list = DrawList(camera)
        self.add_to(draw_list)
        draw_effects(surface, draw_list, view or View())
