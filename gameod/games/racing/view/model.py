"""The car's shape, in metres. Its origin is the tip of its nose, which is the point that collides.

A wall has no thickness and a car may pass it by a hair, so the car is a narrow blade.
"""

from itertools import pairwise

from gameod.drawing import Solid

LENGTH, WIDTH, HEIGHT = 3.6, 0.8, 2.2
"""A pack's model is made to fit this. It is taller than a wall, so as to show over its own."""
SHELL, STRIPE, GLASS, FLAME = (0.12, 0.88, 0.8), (1, 0, 1), (0.05, 0.08, 0.9), (0.3, 0.9, 1)

Paint = tuple[float, float, float]
Face = tuple[list[tuple[float, float, float]], Paint]
Rib = tuple[float, float, float, float]
"""Where along the car, half its width below and above, and its top."""


def _hull(ribs: list[Rib], tops: list[Paint]) -> Solid:
    """A skin over ribs from tail to nose."""
    rings = [
        [(x, -below, 0.05), (x, -above, top), (x, above, top), (x, below, 0.05)]
        for x, below, above, top in ribs
    ]
    faces: list[Face] = [(rings[0], FLAME)]
    for (back, front), top in zip(pairwise(rings), tops, strict=True):
        for k, paint in enumerate((SHELL, top, SHELL)):
            faces.append(([back[k], front[k], front[k + 1], back[k + 1]], paint))
    return Solid([corners for corners, _ in faces], [paint for _, paint in faces])


_TAIL: Rib = -LENGTH, WIDTH / 2, 0.12, 1.9
_NOSE: Rib = 0, 0.02, 0.02, 0.3
CAR = _hull(
    [_TAIL, (-2.2, WIDTH / 2, 0.2, 1.7), (-1.1, 0.28, 0.14, 1), _NOSE], [STRIPE, GLASS, STRIPE]
)
DISTANT_CAR = _hull([_TAIL, _NOSE], [SHELL])
