"""Makes a complete shot from a framing and its actors, for a director that is a person."""

import math
from collections.abc import Mapping

from gameod.broadcast.cues import Framing, Shot
from gameod.director.crane import REACH, Figure, direction

AHEAD = 0.8
"""How far in front of its subject a camera that stands still is set up, in a shot's reaches."""


def mark_at(x: float, y: float) -> tuple[int, int]:
    return round(10 * x), round(10 * y)


def stage(framing: Framing, actors: tuple[int, ...], figures: Mapping[int, Figure]) -> Shot:
    """A good shot of these actors, as they stand now. A two-shot of one takes in the nearest."""
    actors = tuple(actor for actor in actors if actor in figures) or actors
    if not actors or actors[0] not in figures:
        return Shot(framing, actors)
    subject, others = figures[actors[0]], figures.keys() - {actors[0]}
    nearest = min(others, key=lambda p: math.dist(figures[p][:2], subject[:2]), default=None)
    if framing is Framing.TWO_SHOT and len(actors) == 1 and nearest is not None:
        actors += (nearest,)
    if framing in (Framing.CHASE, Framing.TWO_SHOT):
        return Shot(framing, actors)
    company = actors[1] if len(actors) > 1 else nearest
    towards = (
        subject.facing + 40 if company is None else direction(subject[:2], figures[company][:2])
    )
    mark = None
    if framing in (Framing.FIXED, Framing.ZOOM):
        ahead, facing = AHEAD * REACH * subject.size, math.radians(subject.facing)
        mark = mark_at(subject.x + ahead * math.cos(facing), subject.y + ahead * math.sin(facing))
    return Shot(framing, actors, round(towards + 20) % 360, mark=mark)
