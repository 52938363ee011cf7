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


class Sparks:
    """Sparks in flight. Call `advance`, and `add_to` or `draw`, in each frame."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(1)
        self._sparks = np.empty((0, 10))  # position, velocity, colour, seconds left
        self._waves: list[tuple[float, float, Colour, float]] = []

    def spray(
        self, x: float, y: float, colour: Colour, count: int, speed: float, z: float = 0.6
    ) -> None:
        new = np.empty((count, 10))
        new[:, :3] = x, y, z
        new[:, 3:6] = self._random.normal((0, 0, speed / 2), speed / 2, (count, 3))
        new[:, 6:9] = np.array(colour) + self._random.random((count, 1)) ** 2 * 220
        new[:, 9] = self._random.uniform(0.02, 0.075, count) * speed
        self._sparks = np.vstack([self._sparks, new])[-MOST_SPARKS:]

    def explode(self, x: float, y: float, colour: Colour) -> None:
        self.spray(x, y, colour, 130, 20)
        self._waves = [*self._waves[-7:], (x, y, colour, 0)]

    def advance(self, seconds: float) -> None:
        self._sparks[:, 9] -= seconds
        sparks = self._sparks = self._sparks[self._sparks[:, 9] > 0]
        sparks[:, :3] += sparks[:, 3:6] * seconds
        sparks[:, 3:6] *= 0.35**seconds
        sparks[:, 5] -= 22 * seconds
        sparks[sparks[:, 2] < 0, 2:6:3] *= -0.6
        waves = [(x, y, colour, age + seconds / WAVE_SECONDS) for x, y, colour, age in self._waves]
        self._waves = [wave for wave in waves if wave[3] < 1]

    def add_to(self, draw_list: DrawList) -> None:
        for x, y, colour, age in self._waves:
            wave = ring(x, y, WAVE_METRES * age**0.5)
            draw_list.particles(*wave, mix(colour, BLACK, age**2 * 0.8), width=3)
            draw_list.flare((x, y, 1), FLASH_METRES * (0.6 + age), colour, (1 - age) ** 2)
        if len(sparks := self._sparks):
            colours = np.minimum(sparks[:, 6:9], 255) * np.minimum(0.25 + sparks[:, 9:] * 2, 1)
            draw_list.particles(sparks[:, :3], sparks[:, :3] - sparks[:, 3:6] * 0.05, colours)

    def draw(self, surface: pygame.Surface, camera: Camera, view: View | None = None) -> None:
        """In software, without the sparks that are behind something in `view`."""
        draw_list = DrawList(camera)
        self.add_to(draw_list)
        draw_effects(surface, draw_list, view or View())
