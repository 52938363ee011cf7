"""Sines and arc tangents from integer series, as maths libraries differ in their last digits."""

import math

from gameod.space.fixed import ONE, Fixed, Number, nearest, parts

FINE = 1 << 48
_PI = 884279719003555
"""In parts of FINE."""


def cos_sin(degrees: Number) -> tuple[int, int]:
    """In parts of FINE, and exact at each right angle."""
    quarters, rest = divmod(parts(degrees), 90 * ONE)
    angle, term, sums = rest * _PI // (180 * ONE), FINE, [0, 0, 0, 0]
    for power in range(22):
        sums[power % 4] += term
        term = term * angle // (FINE * (power + 1))
    cos, sin = sums[0] - sums[2], sums[1] - sums[3]
    return ((cos, sin), (-sin, cos), (-cos, -sin), (sin, -cos))[quarters % 4]


def angle_of(x: int, y: int) -> Fixed:
    """Degrees from the x axis towards the y axis, from -180 to 180."""
    if not y:
        return Fixed(180 * (x < 0))
    across, up = abs(x) * FINE, abs(y) * FINE
    for _ in range(3):  # halving the angle makes the series short
        across += math.isqrt(across * across + up * up)
    tangent = term = up * FINE // across
    total = 0
    for power in range(1, 20, 2):
        total += term // power if power % 4 == 1 else -(term // power)
        term = term * tangent * tangent // (FINE * FINE)
    degrees = Fixed.of_parts(nearest(8 * total * 180 * ONE, _PI))
    degrees = 180 - degrees if x < 0 else degrees
    return -degrees if y < 0 else degrees
