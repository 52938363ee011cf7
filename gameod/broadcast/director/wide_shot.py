"""Frames all the ground that is in play, which the director infers: it knows no arena's size."""

import itertools
import math
from collections.abc import Sequence

from msgspec.structs import replace

from gameod.broadcast.director.camera import Actor, CameraRig, mark_at, surround
from gameod.broadcast.director.lookahead import Lookahead
from gameod.broadcast.director.shot_cost import size_in
from gameod.broadcast.format.cues import CameraShot, Cue, Framing

PITCH = 48
BEYOND_THE_STARTS = 1.12
"""Bodies start some way inside an arena, so it is taken to be so much wider than they stand."""
AIM_SHORT = 0.22
"""Of the ground's half side. The near half of the ground takes more of the picture."""
WIDENING, MOST_WIDENINGS = 1.04, 60

Box = tuple[float, float, float, float]
"""The least x and y, and the greatest, in metres."""


def ground_in_play(lookahead: Lookahead, position: float) -> Box | None:
    """Where the bodies started, where they are, and the scenery. Raises Blind."""
    lives = lookahead.alive(position, position)
    if not lives:
        return None
    actors = {life.player: lookahead.actor(life, position) for life in lives}
    x, y, _, radius = lookahead.starting_ground(position) or surround(actors)
    radius *= BEYOND_THE_STARTS
    points = [(x - radius, y - radius), (x + radius, y + radius)]
    points += [actor[:2] for actor in actors.values()]
    points += lookahead.obstacles.corners(position)
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def wide_shot(ground: Box, chunks: int, bearing: int, sweep: int) -> CameraShot:
    """From as near as holds the ground's corners while the camera turns for so many chunks."""
    left, bottom, right, top = ground
    corners = [Actor(x, y, 0, 0) for x, y in itertools.product((left, right), (bottom, top))]
    half = max(right - left, top - bottom) / 2
    mark = mark_at((left + right) / 2, (bottom + top) / 2 - AIM_SHORT * half)
    shot = CameraShot(Framing.OVERHEAD, (), bearing, PITCH, math.ceil(15 * half), mark, sweep)
    for _ in range(MOST_WIDENINGS):
        if _holds(shot, corners, chunks):
            break
        shot = replace(shot, reach=math.ceil(shot.reach * WIDENING))
    return shot


def _holds(shot: CameraShot, corners: Sequence[Actor], chunks: int) -> bool:
    views = (CameraRig().viewpoint(Cue(0, shot), position, {}) for position in (0, chunks))
    return all(size_in(view, corner) > 0 for view in views for corner in corners)
