"""Functions of floats that give the same bits on every machine, as those of `math` do not.

IEEE 754 fixes the result of + - * / and the square root, and Python never fuses or reorders
them. These are series in those alone, good to about 15 digits. Angles are in radians.
"""

import math
from collections.abc import Iterable, Sequence

_HALF_PI = math.pi / 2
_HALF_PI_PARTS = 1686629713 / 2**30, 6.077100506506192e-11
"""Their sum has 86 bits of it. The first is so short that its product with a count is exact."""
_LARGE_ANGLE = 1e6
"""Beyond this that product would be rounded."""
_LN2 = 0.6931471805599453
_LN2_PARTS = 2977044471 / 2**32, 1.9082149292705877e-10
_LEAST_EXPONENT = -800.0
"""`exp` of less than this is 0.0."""

# Coefficients, the highest power first, of as many terms as reach the 16th digit.
_SINE = [(-1) ** n / math.factorial(2 * n + 1) for n in reversed(range(9))]
_COSINE = [(-1) ** n / math.factorial(2 * n) for n in reversed(range(9))]
_ARC_TANGENT = [(-1) ** n / (2 * n + 1) for n in reversed(range(11))]
_EXPONENTIAL = [1 / math.factorial(n) for n in reversed(range(14))]
_LOGARITHM = [2 / (2 * n + 1) for n in reversed(range(11))]


def _polynomial(coefficients: Sequence[float], x: float) -> float:
    total = 0.0
    for coefficient in coefficients:
        total = total * x + coefficient
    return total


def _sine(angle: float, quarters_ahead: int) -> float:
    if not -_LARGE_ANGLE < angle < _LARGE_ANGLE:
        angle = math.fmod(angle, math.tau)  # which is exact
    quarters = round(angle / _HALF_PI)
    rest = angle - quarters * _HALF_PI_PARTS[0] - quarters * _HALF_PI_PARTS[1]
    quarters += quarters_ahead
    if quarters % 2:
        value = _polynomial(_COSINE, rest * rest)
    else:
        value = rest * _polynomial(_SINE, rest * rest)
    return -value if quarters % 4 >= 2 else value


def sin(x: float) -> float:
    return _sine(float(x), 0)


def cos(x: float) -> float:
    return _sine(float(x), 1)


def tan(x: float) -> float:
    return sin(x) / cos(x)


def _small_arc_tangent(tangent: float) -> float:
    """Of a tangent from 0 to 1. Halving the angle twice makes the series short."""
    for _ in range(2):
        tangent /= 1 + math.sqrt(1 + tangent * tangent)
    return 4 * tangent * _polynomial(_ARC_TANGENT, tangent * tangent)


def atan2(y: float, x: float) -> float:
    """The sign of a zero plays no part, and `atan2(0, 0)` is 0."""
    across, up = abs(float(x)), abs(float(y))
    if up > across:
        angle = _HALF_PI - _small_arc_tangent(across / up)
    else:
        angle = _small_arc_tangent(up / across) if up else 0.0
    if x < 0:
        angle = math.pi - angle
    return -angle if y < 0 else angle


def atan(x: float) -> float:
    return atan2(x, 1)


def asin(x: float) -> float:
    return atan2(x, math.sqrt((1 - x) * (1 + x)))


def acos(x: float) -> float:
    return atan2(math.sqrt((1 - x) * (1 + x)), x)


def hypot(*coordinates: float) -> float:
    """For lengths up to 1e150, past which their squares overflow."""
    total = 0.0
    for coordinate in map(float, coordinates):
        total += coordinate * coordinate
    return math.sqrt(total)


def dist(p: Iterable[float], q: Iterable[float]) -> float:
    return hypot(*(a - b for a, b in zip(p, q, strict=True)))


def exp(x: float) -> float:
    x = max(float(x), _LEAST_EXPONENT)
    doublings = round(x / _LN2)
    rest = x - doublings * _LN2_PARTS[0] - doublings * _LN2_PARTS[1]
    return math.ldexp(_polynomial(_EXPONENTIAL, rest), doublings)


def log(x: float) -> float:
    """The natural logarithm."""
    if x <= 0:
        raise ValueError(f"{x} has no logarithm")
    fraction, doublings = math.frexp(x)
    if fraction < math.sqrt(0.5):
        fraction, doublings = 2 * fraction, doublings - 1
    ratio = (fraction - 1) / (fraction + 1)
    return doublings * _LN2 + ratio * _polynomial(_LOGARITHM, ratio * ratio)


def power(base: float, exponent: float) -> float:
    """In place of `base ** exponent`."""
    base, whole = float(base), math.floor(abs(exponent))
    fraction = abs(float(exponent)) - whole
    if exponent < 0:
        base = 1 / base
    result = 1.0
    if fraction:
        result = exp(fraction * log(base)) if base else 0.0
    while whole:
        if whole % 2:
            result *= base
        base *= base
        whole //= 2
    return result
