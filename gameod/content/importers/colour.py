"""Colour spaces. Packs hold sRGB; glTF's factors and MTL's colours are in linear light."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from gameod.content.codecs.mesh.arrays import Floats

SRGB_CHROMATICITIES = (0.3127, 0.3290, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
"""The x and y of white, red, green and blue, in the order of PNG's cHRM chunk."""
_BRIGHTEST = 1e6


def linear_to_srgb(values: ArrayLike) -> Floats:
    """From 0 to 1, by the curve of IEC 61966-2-1."""
    linear = np.nan_to_num(np.asarray(values, np.float64)).clip(0, 1)
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def srgb_to_linear(values: ArrayLike) -> Floats:
    srgb = np.asarray(values, np.float64)
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def from_linear(red: float, green: float, blue: float, alpha: float = 1.0) -> int:
    """A colour in linear light, from 0 to 1, as 0xRRGGBBAA in sRGB."""
    rgba = np.append(linear_to_srgb([red, green, blue]), np.nan_to_num(alpha).clip(0, 1))
    return int.from_bytes(np.rint(255 * rgba).astype(np.uint8).tobytes())


def emission(linear: ArrayLike) -> tuple[int, float]:
    """Light of any brightness, as 0xRRGGBB in sRGB and a strength of at least 1."""
    light = np.nan_to_num(np.asarray(linear, np.float64)).clip(0, _BRIGHTEST)
    strength = max(float(light.max()), 1)
    red, green, blue = light / strength
    return from_linear(red, green, blue) >> 8, strength


def to_linear(colour: int) -> list[float]:
    *rgb, alpha = (byte / 255 for byte in colour.to_bytes(4))
    return [*srgb_to_linear(rgb).tolist(), alpha]


def to_srgb_primaries(chromaticities: Sequence[float]) -> Floats:
    """The matrix that takes linear RGB with these primaries to sRGB's. White stays white."""
    from_xyz = np.linalg.inv(_to_xyz(SRGB_CHROMATICITIES))
    matrix: Floats = from_xyz @ _to_xyz(chromaticities)
    matrix /= matrix.sum(1, keepdims=True)
    return matrix


def _to_xyz(chromaticities: Sequence[float]) -> Floats:
    x, y = np.reshape(chromaticities, (4, 2)).T
    xyz = np.array([x, y, 1 - x - y])
    white, primaries = xyz[:, 0] / y[0], xyz[:, 1:]
    matrix: Floats = primaries * np.linalg.solve(primaries, white)
    return matrix
