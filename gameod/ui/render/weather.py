"""The light that a scene stands in, and the haze that it fades into."""

from typing import NamedTuple

import numpy as np

from gameod.ui.render.camera import Floats
from gameod.ui.render.sky import HAZE
from gameod.ui.toolkit.palette import Colour

Triple = tuple[float, float, float]

HAZE_METRES = 520
BRIGHTEST = 0.88
"""A white face stays short of white, where the stage's glow would wash it out."""


class Weather(NamedTuple):
    """Light is red, green and blue, from 0 to 1. The defaults are a night in a lit city."""

    haze: Colour = HAZE
    ambient: Triple = (0.43, 0.42, 0.53)
    lamps: tuple[tuple[Triple, Triple], ...] = (
        ((0.42, 0.36, 0.83), (0.46, 0.46, 0.36)),
        ((-0.3, -0.92, 0.25), (0.36, 0.2, 0.22)),
        ((-0.9, 0.4, 0.15), (0.12, 0.24, 0.26)),
    )
    """The direction towards each, and its light. The first casts the shadows; a GPU heeds four."""
    sight: float | None = None
    """The metres at which a fog hides everything. Without one, a thin haze hides nothing."""

    def light(self, normals: Floats) -> Floats:
        """From (3, n) in the world's axes, to (3, n)."""
        towards, colours = np.reshape(self.lamps, (-1, 2, 3)).transpose(1, 0, 2)
        light = np.array(self.ambient)[:, None] + colours.T @ np.maximum(towards @ normals, 0)
        capped: Floats = np.minimum(light, BRIGHTEST)
        return capped

    def fog(self, metres: Floats) -> Floats:
        """How much of what is so far away is hidden, from 0 to 1."""
        return np.minimum(metres / (self.sight or np.inf), 1) ** 2.5

    @property
    def shade(self) -> Triple:
        """What a shadow leaves of the floor's light. The first lamp casts the shadows."""
        lights = [[part * max(towards[2], 0) for part in light] for towards, light in self.lamps]
        wholes = map(sum, zip(self.ambient, *lights, strict=True))
        suns = lights[0] if lights else (0, 0, 0)
        red, green, blue = (1 - sun / (whole or 1) for sun, whole in zip(suns, wholes, strict=True))
        return red, green, blue


NIGHT = Weather()
