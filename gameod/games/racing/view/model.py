"""The car's shape, in metres. Its origin is the point that lays the wall."""

from itertools import pairwise

from gameod.drawing import Solid

BODY, TRIM, DARK, GLASS = (0.95, 0.04, 0), (0.3, 0.62, 0), (0.1, 0.1, 0), (0.08, 0.1, 0.9)
LAMP, FLAME = (0.7, 0.35, 1), (0.3, 0.9, 1)
NOSE = 2.3

Paint = tuple[float, float, float]
Face = tuple[list[tuple[float, float, float]], Paint]


def _hull(
    y: float, ribs: list[tuple[float, ...]], tops: list[Paint], side: Paint, tail: Paint
) -> list[Face]:
    """A skin over ribs from tail to nose: (x, half width below and above, bottom, top)."""
    rings = [
        [(x, y - below, low), (x, y - above, high), (x, y + above, high), (x, y + below, low)]
        for x, below, above, low, high in ribs
    ]
    faces = [(rings[0], tail), (rings[-1][::-1], FLAME)]
    for (back, front), top in zip(pairwise(rings), tops, strict=True):
        for k, paint in enumerate((side, top, side)):
            faces.append(([back[k], front[k], front[k + 1], back[k + 1]], paint))
    return faces


def _solid(faces: list[Face]) -> Solid:
    return Solid([corners for corners, _ in faces], [paint for _, paint in faces])


_RIBS: list[tuple[float, ...]] = [
    (-1.1, 0.55, 0.22, 0.25, 0.8),
    (-0.2, 0.72, 0.3, 0.2, 1.15),
    (0.9, 0.66, 0.36, 0.2, 0.72),
    (NOSE, 0.28, 0.16, 0.2, 0.32),
]
_POD: list[tuple[float, ...]] = [
    (-1.45, 0.3, 0.2, 0.15, 0.62),
    (-0.4, 0.34, 0.2, 0.1, 0.68),
    (1.0, 0.1, 0.05, 0.15, 0.25),
]
CAR = _solid(
    _hull(0, _RIBS, [TRIM, GLASS, TRIM], BODY, DARK)
    + _hull(1.0, _POD, [BODY, TRIM], DARK, FLAME)
    + _hull(-1.0, _POD, [BODY, TRIM], DARK, FLAME)
)
DISTANT_CAR = _solid(_hull(0, [(-1.4, 1.3, 0.5, 0.1, 1.2), _RIBS[-1]], [FLAME], LAMP, LAMP))
