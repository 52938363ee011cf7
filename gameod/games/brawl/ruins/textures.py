"""The ruins' textures. Each repeats without a seam."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gameod.packs import Pixels

Field = NDArray[np.float64]


def clouds(side: int, grain: float, seed: int) -> Field:
    """Noise with a deviation of 1, in blots of about `grain` pixels."""
    waves = np.fft.fftfreq(side)
    keep = np.exp(-((np.hypot(waves[:, None], waves) * grain) ** 2))
    field: Field = np.fft.ifft2(np.fft.fft2(_chances(side, side, seed) - 0.5) * keep).real
    return (field - float(field.mean())) / float(field.std())


def ground() -> Pixels:
    """Sixteen metres of paving, with sand blown over it."""
    y, x = np.ogrid[:512, :512]
    paving = _courses(512, 32, 32, 1, staggered=False) * (1 + 0.03 * clouds(512, 7, 2))
    ripples = np.sin((x + 2 * y) * np.pi / 16 + 2.2 * clouds(512, 70, 3))
    sand = 1 + 0.03 * ripples + 0.012 * clouds(512, 4, 4)
    drift = np.clip(0.45 + 0.9 * clouds(512, 130, 5) + 0.22 * clouds(512, 12, 6), 0, 1)
    return _mixed(_dyed(paving, (186, 146, 112)), _dyed(sand, (220, 174, 120)), drift)


def masonry() -> Pixels:
    """Four metres of wall, from its top to its foot, with a painted frieze."""
    y, x = np.ogrid[:256, :256]
    stone = _courses(256, 32, 64, 7) * (1 + 0.035 * clouds(256, 5, 8) + 0.04 * clouds(256, 40, 9))
    stone *= 1 - 0.28 * np.clip((y - 226) / 30, 0, 1)
    zigzag = np.abs(np.abs(x % 32 - 15.5) + 72 - y) < 3.5
    frieze = np.where(zigzag[..., None], (250, 214, 130), (34, 140, 150)) * stone[..., None]
    worn = np.clip(2.2 + 1.3 * clouds(256, 14, 10), 0, 1) * ((y > 66) & (y < 93))
    return _mixed(_dyed(stone, (246, 222, 186)), frieze, worn)


def crate() -> Pixels:
    y, x = np.ogrid[:128, :128]
    grain = 1 + 0.05 * clouds(128, 3, 11)[:1] + 0.03 * clouds(128, 10, 12)
    planks = grain * (0.7 + 0.15 * _chances(1, 8, 13).repeat(16, 1)) * (1 - 0.4 * (x % 16 < 1))
    edge = np.minimum(np.minimum(x, 127 - x), np.minimum(y, 127 - y))
    inside = np.minimum(edge - 12, np.abs(x - y) - 9)
    wood = np.where(inside < 0, grain.T, planks * np.clip(0.5 + inside / 7, 0, 1))
    corner = (np.minimum(x, 127 - x) < 15) & (np.minimum(y, 127 - y) < 15)
    return _mixed(_dyed(wood, (214, 146, 84)), _dyed(grain, (96, 100, 116)), corner)


def glyphs() -> Pixels:
    """A plinth's side: a carved panel of mirrored signs."""
    y, x = np.ogrid[:128, :128]
    half = _chances(16, 8, 14) > 0.5
    half[::4] = half[:, 3::4] = False
    signs = np.pad(np.hstack([half[:, ::-1], half]).repeat(5, 0).repeat(5, 1), 24)
    edge = np.minimum(np.minimum(x, 127 - x), np.minimum(y, 127 - y))
    sunk = ((edge > 12) & (edge < 17)) | signs
    lip = np.roll(sunk, 1, 0) & ~sunk
    stone = (0.93 + 0.035 * clouds(128, 5, 15) + 0.1 * lip) * (1 - 0.25 * (y / 128) ** 6)
    return _mixed(_dyed(stone, (246, 222, 186)), _dyed(stone, (150, 104, 78)), sunk)


def _courses(side: int, high: int, long: int, seed: int, staggered: bool = True) -> Field:
    """Stones of uneven shade, with dark joints and a lit upper edge."""
    y, x = np.ogrid[:side, :side]
    x = (x + staggered * (y // high % 2) * long // 2) % side
    shade = 0.86 + 0.16 * _chances(side // high, side // long, seed)[y // high, x // long]
    joint = np.minimum(y % high, x % long)
    courses: Field = shade * np.select([joint < 1, joint < 2, joint < 3], [0.58, 0.8, 1.06], 1)
    return courses


def _chances(rows: int, columns: int, seed: int) -> Field:
    return np.random.RandomState(seed).random_sample((rows, columns))  # numpy never changes these


def _dyed(shade: Field, colour: ArrayLike) -> Field:
    dyed: Field = np.multiply.outer(shade, np.asarray(colour, float))
    return dyed


def _mixed(under: Field, over: Field, cover: ArrayLike) -> Pixels:
    colours = under + (over - under) * np.asarray(cover, float)[..., None]
    pixels = np.full((*colours.shape[:2], 4), 255, np.uint8)
    pixels[..., :3] = colours.clip(0, 255)
    return pixels
