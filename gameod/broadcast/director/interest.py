"""Whom to film when nothing notable is near: bodies that are close, face and can see each other."""

import math
from collections.abc import Mapping

import numpy as np

from gameod.broadcast.director.camera import EYE_LEVEL, Actor
from gameod.broadcast.director.lookahead import Life, Lookahead

NEAR = 25
"""In radii: at this gap a pair is half as interesting as one that touches."""
PAIRS = 6
"""So many of the best are checked for what stands between them."""
FACING_WEIGHT = 2
"""That the subject faces the other counts so many times as much as the reverse."""
COUNTERPART = 3 * NEAR
"""In radii: beyond this, the subject is filmed alone."""
MAX_COMPARED = 256
"""Bodies, of which every pair gets a score. Of a larger crowd only one neighbourhood is seen."""


def most_interesting(
    lookahead: Lookahead,
    lives: list[Life],
    position: float,
    favour: Mapping[int, float],
    height: float,
) -> tuple[Life, ...]:
    """A subject, and its counterpart if it has one near. `favour` multiplies. Raises Blind."""
    if len(lives) == 1:
        return (lives[0],)
    actors = [lookahead.actor(life, position) for life in lives]
    if len(lives) > MAX_COMPARED:
        chosen = _neighbourhood(actors, [favour.get(life.player, 1) for life in lives], position)
        lives, actors = [lives[index] for index in chosen], [actors[index] for index in chosen]
    places = np.array([complex(f.x, f.y) for f in actors])
    sizes = np.array([f.size for f in actors])
    gaps = places[None, :] - places[:, None]
    facing = (1 + np.cos(np.angle(gaps) - np.radians([[f.facing] for f in actors]))) / 2
    scores = (1 + FACING_WEIGHT * facing + facing.T) / (1 + np.abs(gaps) / (NEAR * sizes[:, None]))
    scores *= np.array([[favour.get(life.player, 1)] for life in lives])
    np.fill_diagonal(scores, -math.inf)
    subjects, others = np.divmod(np.argsort(-scores, None, "stable")[:PAIRS], len(lives))
    points = np.column_stack([places.real, places.imag, EYE_LEVEL * sizes])
    positions = np.full(len(subjects), position)
    hidden = lookahead.obstacles.clearance(points[subjects], points[others], positions) < height
    best = np.argmax(scores[subjects, others] * (1 - hidden / 2))
    subject, other = subjects[best], others[best]
    near = abs(gaps[subject, other]) < COUNTERPART * sizes[subject]
    return (lives[subject], lives[other]) if near else (lives[subject],)


def _neighbourhood(actors: list[Actor], favours: list[float], position: float) -> list[int]:
    """The indexes of those nearest to the most favoured, who among equals changes with time."""
    favourites = np.flatnonzero(np.array(favours) == max(favours))
    centre = actors[favourites[int(position) % len(favourites)]]
    distances = [math.hypot(actor.x - centre.x, actor.y - centre.y) for actor in actors]
    return sorted(range(len(actors)), key=distances.__getitem__)[:MAX_COMPARED]
