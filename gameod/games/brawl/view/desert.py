"""The sky, the ground, and the dust in which they meet."""

import math
from functools import cache

import numpy as np

from gameod.drawing import Floats, Floor, Sky, Weather
from gameod.games.brawl.ruins.pack import GROUND_METRES
from gameod.games.brawl.ruins.plan import METRE
from gameod.games.brawl.ruins.textures import clouds
from gameod.games.brawl.state import SCOPE

DUST, SAND, ZENITH = (240, 190, 150), (205, 162, 116), (38, 62, 132)
SUN = 0.74, 0.45, 0.5
EVENING = Weather(
    DUST,
    ambient=(0.44, 0.41, 0.52),
    lamps=((SUN, (0.62, 0.52, 0.3)), ((-0.6, 0.3, 0.74), (0.14, 0.13, 0.14))),
    sight=SCOPE / METRE,
)
"""Its fog ends where the scope does, so nobody is seen to appear."""
SKY_TOP = 1.2
"""The tangent of the angle above which the sky is plain."""
GROUND = Floor("ground", tile=GROUND_METRES, colour=SAND, grid=(4, DUST))


@cache
def evening_sky() -> Sky:
    bearing = np.linspace(0, -math.tau, 1024, endpoint=False)[:, None]
    up = np.linspace(SKY_TOP, 0, 200)
    stops = {0: DUST, 0.06: DUST, 0.2: (226, 166, 156), 0.5: (120, 130, 184), SKY_TOP: ZENITH}
    sky = np.stack([np.interp(up, list(stops), part) for part in zip(*stops.values(), strict=True)])
    sky = sky.T[None].repeat(len(bearing), 0)

    def cover(share: Floats, colour: tuple[int, int, int]) -> None:
        sky[:] += (np.array(colour) - sky) * share.clip(0, 1)[..., None]

    noise = clouds(256, 40, 20) + 0.4 * clouds(256, 10, 21)
    streaks = np.tile(noise, (4, 1))[:, (np.sqrt(up) * 700).astype(int) % 256]
    cover((streaks - 0.5).clip(0, 1.4) * 0.4 * np.sin(up.clip(0, 0.8) * 3.9) ** 2, (255, 214, 196))
    aside = (bearing - math.atan2(SUN[1], SUN[0]) + math.pi) % math.tau - math.pi
    from_sun = np.hypot(aside, up - 0.42)
    cover(0.9 * np.exp(-from_sun * 5) * np.minimum(up * 8, 1), (255, 232, 180))
    cover((0.05 - from_sun) * 90, (255, 252, 236))
    for seed, tall, colour in ((0, 0.17, (196, 146, 156)), (100, 0.12, (176, 122, 132))):
        ridge = np.interp(np.arange(1024) / 4, np.arange(256), noise[seed], period=256)[:, None]
        top = tall * (0.85 + 0.3 * np.tanh(1.5 * ridge) + 0.04 * ridge)
        cover(((top - up) * 170).clip(0, 1) * ((up - 0.03) * 7).clip(0, 1), colour)
    pixels = np.full((len(up), len(bearing), 4), 255, np.uint8)
    pixels[..., :3] = sky.swapaxes(0, 1)
    return Sky(pixels, SKY_TOP)
